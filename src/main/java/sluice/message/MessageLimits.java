package sluice.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.memory.MemoryBudget;
import sluice.setting.Text;

/** The limits on a message, which are the same over MQTT, REST, the webhook and sources. {@link Topics} has those on its topic. */
public final class MessageLimits {
    /** A payload of 1MB, with its topic and header. */
    public static final int DEFAULT_MAX_BYTES = 1025 << 10;

    public static final int MAX_USER_PROPERTIES = 1000;

    /** Of a client id or a user name. */
    public static final int MAX_NAME_CHARS = 1024;

    private MessageLimits() {}

    /** Which limit a message is past, as a sentence; null if none. */
    public static @Nullable String problem(Message message, int maxBytes) {
        long bytes = packetBytes(message);
        if (bytes > maxBytes) {
            return tooLarge("The message for " + Text.quote(message.topic()), bytes, maxBytes);
        }
        if (message.properties().userProperties().size() > MAX_USER_PROPERTIES) {
            return "A message may have " + MAX_USER_PROPERTIES + " user properties at most.";
        }
        Sender sender = message.sender();
        // A source that is not told the client id puts the topic in its place.
        if (sender.clientId().length() > MAX_NAME_CHARS && !sender.clientId().equals(message.topic())) {
            return "A client id may have " + MAX_NAME_CHARS + " characters at most.";
        }
        return Objects.requireNonNullElse(sender.username(), "").length() > MAX_NAME_CHARS
                ? "A user name may have " + MAX_NAME_CHARS + " characters at most."
                : null;
    }

    public static String tooLarge(String subject, long packetBytes, int maxBytes) {
        String cap = maxBytes == MemoryBudget.largestMessageBytes() ? ", the most that this heap allows" : "";
        return subject + " takes " + packetBytes + " bytes in MQTT, and mqtt.max_packet_size is " + maxBytes + cap
                + ".";
    }

    /** The size of the smallest PUBLISH packet that carries it. */
    private static long packetBytes(Message message) {
        int properties = message.properties().wireBytes();
        long rest = 2L + message.topic().getBytes(UTF_8).length + (message.qos() > 0 ? 2 : 0);
        rest += (properties > 0 ? withLength(properties) : 0) + message.payload().length;
        return 1 + withLength(rest);
    }

    private static long withLength(long bytes) {
        return bytes + (bytes < 1 << 7 ? 1 : bytes < 1 << 14 ? 2 : bytes < 1 << 21 ? 3 : 4);
    }

    /** Why no client may publish to a well-formed topic, as a clause; null if any may. */
    public static @Nullable String reservation(String topic) {
        if (topic.startsWith("$sluice/")) {
            return "$sluice/ is for outcomes";
        }
        if (ClientEvent.covers(topic)) {
            return "only the server publishes client events";
        }
        return topic.startsWith("$queue/") || topic.startsWith("$share/")
                ? "it is for subscribing. Publish to a topic that matches the filter"
                : null;
    }
}
