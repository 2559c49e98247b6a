package sluice.setting;

import java.math.BigDecimal;
import java.text.Normalizer;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Points in time as users and devices write them, and as Sluice returns them. */
public final class Times {
    /** An earlier time from a device is its uptime, or a clock that was never set. */
    public static final Instant EARLIEST_PLAUSIBLE = Instant.ofEpochSecond(978_307_200);

    private static final Duration PLAUSIBLY_AHEAD = Duration.ofDays(20 * 365);

    /** Stands in for the present where the server's own clock is not set. It is the start of 2026. */
    public static final long EARLIEST_PRESENT_MS = 1_767_225_600_000L;

    private static final int MAX_CHARS = 100;
    private static final Pattern NUMBER = Pattern.compile("\\d{1,20}(\\.\\d{1,20})?([eE]\\+?\\d{1,2})?");
    private static final Pattern CALENDAR_DIGITS = Pattern.compile(
            "(2[01]\\d\\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\\d|3[01]))(\\d\\d|\\d{4}|\\d{6}(?:\\d{3}|\\.\\d{1,9})?)?");

    /** Runs of white space, the zone's name in brackets that JavaScript adds, and the uptime that Go adds. */
    private static final Pattern FILLER = Pattern.compile("\\s{2,}|\\t|(?<=[-+]\\d{4}) \\(.*\\)$| m=[-+][\\d.]+$");

    private static final Pattern DOTTED_AM_PM = Pattern.compile("(?i)(?<=\\d ?)([ap])\\. ?m\\.");

    /** .NET's JSON form. Its number is in UTC whatever offset follows. */
    private static final Pattern DOT_NET = Pattern.compile("/Date\\((\\d++)(?:[-+]\\d{4})?\\)/");

    private static final DateTimeFormatter RETURNED = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSSX", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private Times() {}

    /** RFC 3339 in UTC. */
    public static String format(long epochMs) {
        return RETURNED.format(Instant.ofEpochMilli(epochMs));
    }

    /**
     * Reads an epoch time in any unit, or a calendar time in any layout that has only one meaning.
     *
     * @param zone that of a time which names none
     * @param nearMs when the text arrived. It settles the hour that comes twice, and which numbers are plausible
     * @throws IllegalArgumentException with a sentence that quotes the text and names the cause
     */
    public static Instant read(String written, ZoneId zone, long nearMs) {
        String text = plain(Text.cut(written.trim(), MAX_CHARS));
        try {
            return NUMBER.matcher(text).matches()
                    ? ofNumber(new BigDecimal(text), zone, nearMs)
                    : WrittenTime.read(text, zone, Instant.ofEpochMilli(nearMs));
        } catch (DateTimeException e) {
            throw Problem.NOT_A_TIME.exception(Text.quote(written), String.valueOf(e.getMessage()));
        }
    }

    /** A time that an operator names: what {@link #read} takes, 0 for the very start, or a span back such as -10m. */
    public static long moment(String written, ZoneId zone, long nowMs) {
        String text = written.strip();
        if (text.startsWith("-")) {
            return nowMs - Units.durationMs(text.substring(1));
        }
        try {
            return text.equals("0") ? 0 : read(text, zone, nowMs).toEpochMilli();
        } catch (IllegalArgumentException e) {
            throw new BadValue(Wording.of(e).then(Problem.SPAN_BACK.with()));
        }
    }

    /** With ASCII for full-width signs, odd spaces and the digits of other scripts. */
    private static String plain(String text) {
        StringBuilder plain = new StringBuilder(Normalizer.normalize(text, Normalizer.Form.NFKC));
        for (int i = 0; i < plain.length(); i++) {
            if (Character.isDigit(plain.charAt(i))) {
                plain.setCharAt(i, Character.forDigit(Character.digit(plain.charAt(i), 10), 10));
            }
        }
        Matcher dotNet = DOT_NET.matcher(plain);
        return dotNet.matches()
                ? dotNet.group(1)
                : FILLER.matcher(DOTTED_AM_PM.matcher(plain).replaceAll("$1m"))
                        .replaceAll(" ")
                        .strip();
    }

    /** The plausible years span less than a factor of 1,000, so at most one epoch unit fits a number. */
    private static Instant ofNumber(BigDecimal number, ZoneId zone, long nearMs) {
        Instant present = Instant.ofEpochMilli(Math.max(nearMs, EARLIEST_PRESENT_MS));
        Instant latest = present.plus(PLAUSIBLY_AHEAD);
        Instant epoch = asEpoch(number, latest);
        if (epoch != null && epoch.isBefore(present.plus(Duration.ofDays(365)))) {
            return epoch;
        }
        Matcher digits = CALENDAR_DIGITS.matcher(number.stripTrailingZeros().toPlainString());
        if (digits.matches()) {
            String time = digits.group(2) == null ? "" : "T" + digits.group(2);
            if (time.length() != "Thh".length()) {
                Instant calendar = WrittenTime.read(digits.group(1) + time, zone, Instant.ofEpochMilli(nearMs));
                if (calendar.isBefore(latest)) {
                    return calendar;
                }
            } else if (Integer.parseInt(digits.group(2)) < 24) {
                throw new DateTimeException("is ambiguous: it could be epoch seconds, or a date and an hour");
            }
        }
        if (epoch == null) {
            throw new DateTimeException("is not a time: neither as an epoch time nor as yyyyMMddHHmmss does it lie"
                    + " between 2001 and 20 years from now");
        }
        return epoch;
    }

    private static @Nullable Instant asEpoch(BigDecimal number, Instant latest) {
        for (int places = 0; places <= 9; places += 3) {
            BigDecimal seconds = number.movePointLeft(places);
            if (seconds.compareTo(BigDecimal.valueOf(latest.getEpochSecond())) < 0) {
                Instant time =
                        Instant.ofEpochSecond(0, seconds.movePointRight(9).longValue());
                return time.isBefore(EARLIEST_PLAUSIBLE) ? null : time;
            }
        }
        return null;
    }
}
