package sluice.message;

import java.time.ZoneId;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Text;
import sluice.setting.Times;
import sluice.setting.Units;

/**
 * Reads the ways in which a message asks to be published later: a topic under {@code $delayed/}, or a user property.
 * What cannot be read throws an {@link IllegalArgumentException} with a sentence for the publisher.
 *
 * @param zone that of a time which names none
 */
public record Scheduling(ZoneId zone, long maxDelayMs) {
    public static final String DELAY = "sluice-delay";
    public static final String DELIVER_AT = "sluice-deliver-at";
    public static final String KEY = "sluice-key";
    public static final long DEFAULT_MAX_DELAY_MS = Units.durationMs("366d");
    public static final int MAX_KEY_CHARS = 1024;

    private static final String PREFIX = "$delayed/";
    private static final long LARGEST_MAX_DELAY_MS = Units.durationMs("3660d");

    /** EMQX reads a number up to this as seconds to wait, and a larger one as a time no further than this from now. */
    private static final long MAX_INTERVAL_SECONDS = 42_949_669;

    /** Reads {@code max_delay} from the {@code scheduled} block. */
    public static long parseMaxDelayMs(Fields scheduled) {
        long maxDelayMs = scheduled.durationMs("max_delay", DEFAULT_MAX_DELAY_MS, 0);
        if (maxDelayMs > LARGEST_MAX_DELAY_MS) {
            throw scheduled.bad("max_delay", "may be " + Units.duration(LARGEST_MAX_DELAY_MS) + " at most.");
        }
        scheduled.finish();
        return maxDelayMs;
    }

    /** Whether the message asks to be scheduled, rightly or not. An outcome under {@code $sluice/} never does. */
    public static boolean isAskedBy(Message message) {
        MessageProperties properties = message.properties();
        return message.topic().startsWith(PREFIX)
                || ((properties.userProperty(DELAY) != null || properties.userProperty(DELIVER_AT) != null)
                        && !message.topic().startsWith("$sluice/"));
    }

    /** The topic that the message will be published to. One that is not well formed is returned as it is. */
    public static String realTopic(String topic) {
        int slash = topic.startsWith(PREFIX) ? topic.indexOf('/', PREFIX.length()) : -1;
        return slash < 0 || slash == topic.length() - 1 ? topic : topic.substring(slash + 1);
    }

    /** The message as it will be published. It no longer asks to be scheduled, and its age begins then. */
    public static Message whenDue(Message message) {
        MessageProperties given = message.properties();
        MessageProperties properties = given.withUserProperties(given.userProperties().stream()
                .filter(property ->
                        !property.name().equals(DELAY) && !property.name().equals(DELIVER_AT))
                .toList());
        return new Message(
                realTopic(message.topic()),
                message.payload(),
                message.qos(),
                message.retain(),
                message.sender(),
                properties,
                message.sourceId(),
                null);
    }

    /** The key by which a scheduled message is found and cancelled. */
    public static @Nullable String keyOf(Message message) {
        String key = message.properties().userProperty(KEY);
        return key == null || key.isEmpty() ? null : key;
    }

    /** Null if the message does not ask to be scheduled. */
    public @Nullable Due read(Message message, long nowMs) {
        if (!isAskedBy(message)) {
            return null;
        }
        String delay = message.properties().userProperty(DELAY);
        String time = message.properties().userProperty(DELIVER_AT);
        boolean byTopic = message.topic().startsWith(PREFIX);
        if ((byTopic ? 1 : 0) + (delay != null ? 1 : 0) + (time != null ? 1 : 0) > 1) {
            throw new IllegalArgumentException(
                    "A message may have only one of a topic under " + PREFIX + ", a delay and a time.");
        }
        checkTopicAndKey(message);
        if (delay != null) {
            return naming(DELAY, () -> delay(delay));
        }
        return time != null
                ? naming(DELIVER_AT, () -> time(time, nowMs))
                : naming(Text.quote(message.topic()), () -> fromTopic(message.topic(), nowMs));
    }

    public Due delay(String written) {
        return withinLimit(Due.after(Units.durationMs(written)), written, 0);
    }

    public Due time(String written, long nowMs) {
        return withinLimit(
                Due.at(Times.read(written, zone, nowMs).plusNanos(999_999).toEpochMilli()), written, nowMs);
    }

    private Due fromTopic(String topic, long nowMs) {
        String written = topic.substring(PREFIX.length(), topic.indexOf('/', PREFIX.length()));
        if (written.isEmpty() || written.length() > 15 || !written.chars().allMatch(c -> c >= '0' && c <= '9')) {
            throw new IllegalArgumentException(
                    Text.quote(written) + " is not a number of seconds, or a time in epoch seconds.");
        }
        long seconds = Long.parseLong(written);
        if (seconds > MAX_INTERVAL_SECONDS && seconds < nowMs / 1000 - MAX_INTERVAL_SECONDS) {
            throw new IllegalArgumentException(written + " is too large for a delay, which may be "
                    + MAX_INTERVAL_SECONDS + " seconds, and as a time it is " + Times.format(1000 * seconds) + ".");
        }
        return withinLimit(new Due(seconds > MAX_INTERVAL_SECONDS, 1000 * seconds), written, nowMs);
    }

    private Due withinLimit(Due due, String written, long nowMs) {
        if (due.ms() - (due.absolute() ? nowMs : 0) > maxDelayMs) {
            throw new IllegalArgumentException(Text.quote(written)
                    + " is further ahead than scheduled.max_delay, which is " + Units.duration(maxDelayMs) + ".");
        }
        return due;
    }

    private static void checkTopicAndKey(Message message) {
        String topic = realTopic(message.topic());
        if (topic.startsWith(PREFIX)) {
            throw new IllegalArgumentException(Text.quote(message.topic()) + " is refused: write " + PREFIX
                    + "<seconds>/<topic>, with a topic that is not under " + PREFIX + ".");
        }
        String reservation = topic.startsWith("$SYS/")
                ? "topics under $SYS/ belong to the server"
                : MessageLimits.reservation(topic);
        if (reservation != null) {
            throw new IllegalArgumentException(Text.quote(topic) + " is refused: " + reservation + ".");
        }
        String key = keyOf(message);
        if (key != null && key.length() > MAX_KEY_CHARS) {
            throw new IllegalArgumentException(
                    "The " + KEY + " of a scheduled message may have " + MAX_KEY_CHARS + " characters at most.");
        }
    }

    private static Due naming(String subject, Supplier<Due> reader) {
        try {
            return reader.get();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(subject + ": " + e.getMessage(), e);
        }
    }
}
