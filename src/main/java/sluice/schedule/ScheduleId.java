package sluice.schedule;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/**
 * Names a scheduled message by its place in the index, so that finding it needs no index of ids.
 *
 * @param timeline see {@link DueTimeline}
 * @param dueMs on that timeline
 * @param number rises with each scheduled message, and keeps those that are due together in order
 */
public record ScheduleId(long timeline, long dueMs, long number) {
    private static final int RADIX = 36;
    private static final Pattern WRITTEN = Pattern.compile("([0-9a-z]{1,13})-([0-9a-z]{1,13})-([0-9a-z]{1,13})");

    /** Null if the text is not such an id. */
    public static @Nullable ScheduleId parse(String text) {
        Matcher parts = WRITTEN.matcher(text);
        try {
            return parts.matches()
                    ? new ScheduleId(
                            Long.parseLong(parts.group(1), RADIX),
                            Long.parseLong(parts.group(2), RADIX),
                            Long.parseLong(parts.group(3), RADIX))
                    : null;
        } catch (NumberFormatException tooLarge) {
            return null;
        }
    }

    public static ScheduleId read(ByteReader in) {
        return new ScheduleId(in.getLong(), in.getLong(), in.getLong());
    }

    public ByteWriter writeTo(ByteWriter out) {
        return out.putLong(timeline).putLong(dueMs).putLong(number);
    }

    /** For two ids of one timeline. */
    boolean isBefore(ScheduleId other) {
        return dueMs != other.dueMs ? dueMs < other.dueMs : number < other.number;
    }

    @Override
    public String toString() {
        return Long.toString(timeline, RADIX) + "-" + Long.toString(dueMs, RADIX) + "-" + Long.toString(number, RADIX);
    }
}
