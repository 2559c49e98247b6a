package sluice.queue.log;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The priority and tenant that a message was given when it arrived. Messages of one lane go out in their own order.
 *
 * @param tenant empty if the message has none
 */
public record Lane(int priority, String tenant) {
    public static final int MOST_URGENT = 1;
    public static final int ORDINARY = 3;
    public static final int LEAST_URGENT = 5;
    public static final Lane DEFAULT = new Lane(ORDINARY, "");

    private static final Pattern NUMBER = Pattern.compile("\\+?0*(\\p{Nd})(?:\\.0*)?");

    /** The length of an array that is indexed by priority. */
    public static final int SLOTS = LEAST_URGENT + 1;

    /** Reads a priority as senders write it: {@code 1}, {@code " 1"}, {@code 01}, {@code 1.0} or a digit of another script. */
    public static int priority(@Nullable String written) {
        Matcher number = written == null || written.length() == 1 ? null : NUMBER.matcher(written.strip());
        String digit = number != null && number.matches() ? number.group(1) : written;
        int priority = digit != null && digit.length() == 1 ? Character.digit(digit.charAt(0), 10) : ORDINARY;
        return priority >= MOST_URGENT && priority <= LEAST_URGENT ? priority : ORDINARY;
    }
}
