package sluice.setting;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations and byte sizes as users write them. A bad one throws {@link IllegalArgumentException}. */
public final class Units {
    /** Stands for {@code infinity}. */
    public static final long INFINITE = Long.MAX_VALUE;

    /** A thousand years: far enough, and safe to add to a time. */
    private static final long MAX_DURATION_MS = Duration.ofDays(365_000).toMillis();

    private static final int MAX_CHARS = 64;
    private static final Pattern DIGITS = Pattern.compile("\\d+");
    private static final Pattern DURATION_PART = Pattern.compile("\\G(\\d+(?:\\.\\d+)?) ?(ms|[smhdwf]) ?");
    private static final Pattern SIZE = Pattern.compile("(\\d+) ?b?|(\\d+(?:\\.\\d+)?) ?([kmgt])i?b");
    private static final Map<String, Long> UNIT_MS = Map.of(
            "ms",
            1L,
            "s",
            1_000L,
            "m",
            60_000L,
            "h",
            3_600_000L,
            "d",
            86_400_000L,
            "w",
            604_800_000L,
            "f",
            1_209_600_000L);

    private Units() {}

    public static long durationMs(String written) {
        // Stored settings are plain milliseconds, and a start reads several for each group.
        if (!written.isEmpty() && written.length() < 12 && written.chars().allMatch(c -> c >= '0' && c <= '9')) {
            return Long.parseLong(written);
        }
        String text = normal(written);
        if (written.contains("M") && text.matches("[\\d.]+ ?m")) {
            throw Problem.MINUTES_OR_MONTHS.exception(Text.quote(written));
        }
        Matcher part = DURATION_PART.matcher(DIGITS.matcher(text).matches() ? text + "ms" : text);
        BigDecimal totalMs = BigDecimal.ZERO;
        int end = 0;
        while (part.find()) {
            long unitMs = requireNonNull(UNIT_MS.get(part.group(2)));
            totalMs = totalMs.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unitMs)));
            end = part.end();
        }
        if (end == 0 || end < text.length()) {
            throw Problem.NOT_A_DURATION.exception(Text.quote(written));
        }
        if (totalMs.compareTo(BigDecimal.valueOf(MAX_DURATION_MS)) > 0) {
            throw Problem.DURATION_TOO_LONG.exception(Text.quote(written));
        }
        return totalMs.longValue();
    }

    public static long bytes(String written) {
        Matcher size = SIZE.matcher(normal(written));
        if (!size.matches()) {
            throw Problem.NOT_A_SIZE.exception(Text.quote(written));
        }
        try {
            if (size.group(1) != null) {
                return Long.parseLong(size.group(1));
            }
            BigDecimal unit = BigDecimal.valueOf(1024).pow(1 + "kmgt".indexOf(size.group(3)));
            return new BigDecimal(size.group(2)).multiply(unit).toBigInteger().longValueExact();
        } catch (ArithmeticException | NumberFormatException e) {
            throw Problem.SIZE_TOO_LARGE.exception(Text.quote(written));
        }
    }

    /** Whether it is a number by itself. Zero is the same in every unit. */
    public static boolean lacksUnit(String written) {
        return written.strip().matches("-?0*[1-9]\\d*");
    }

    /** The shortest exact spelling, which {@link #durationMs} reads back. */
    public static String duration(long ms) {
        for (String unit : List.of("d", "h", "m", "s")) {
            long unitMs = requireNonNull(UNIT_MS.get(unit));
            if (ms > 0 && ms % unitMs == 0) {
                return ms / unitMs + unit;
            }
        }
        return ms + "ms";
    }

    private static String normal(String written) {
        return Text.cut(written.strip(), MAX_CHARS).toLowerCase(Locale.ROOT);
    }
}
