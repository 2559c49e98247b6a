package sluice.setting;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import java.net.UnknownHostException;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/** Puts users' text into messages and log lines. */
public final class Text {
    private static final int MAX_QUOTED_CHARS = 200;
    private static final int MAX_CAUSES = 10;

    private Text() {}

    /** Libraries wrap "Connection refused" in words of their own. */
    public static String deepestCause(Throwable failure) {
        String reason = failure.getClass().getSimpleName();
        Throwable cause = failure;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            String message = Objects.requireNonNullElse(cause.getMessage(), reason);
            reason = cause instanceof UnknownHostException ? "unknown host: " + message : message;
        }
        // Netty puts the name of the system call first.
        return reason.replaceFirst("^\\w+\\(\\.\\.\\) failed[^:]*: ", "");
    }

    /** In double quotes, cut short, with line breaks and other control characters escaped. */
    public static String quote(String text) {
        return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(cut(text, MAX_QUOTED_CHARS))) + '"';
    }

    public static String cut(String text, int maxChars) {
        if (text.length() <= maxChars) {
            return text;
        }
        int end = Character.isHighSurrogate(text.charAt(maxChars - 1)) ? maxChars - 1 : maxChars;
        return text.substring(0, end) + "...";
    }

    /** A sentence, with a leading space, that offers the nearest candidate; empty if none is near. */
    public static String didYouMean(String typed, Collection<String> candidates) {
        return nearest(typed, candidates)
                .map(nearest -> " " + Problem.DID_YOU_MEAN.with(quote(nearest)).english())
                .orElse("");
    }

    static Optional<String> nearest(String typed, Collection<String> candidates) {
        String wanted = cut(typed, MAX_QUOTED_CHARS).toLowerCase(Locale.ROOT);
        return candidates.stream()
                .min(Comparator.comparingInt(candidate -> distance(wanted, candidate)))
                .filter(nearest -> distance(wanted, nearest) <= Math.max(2, wanted.length() / 2));
    }

    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == Character.toLowerCase(to.charAt(j - 1)) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
