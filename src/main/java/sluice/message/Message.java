package sluice.message;

import org.jspecify.annotations.Nullable;
import sluice.setting.Units;

/**
 * A message as it was published. Nobody changes the payload array.
 *
 * @param sourceId the id that an upstream system gave it, the last resort of deduplication
 * @param origin set where a repeat of the same hand-over must be recognised
 * @param upstreamAtMs when an upstream broker received it; zero if that is not known
 */
public record Message(
        String topic,
        byte[] payload,
        int qos,
        boolean retain,
        Sender sender,
        MessageProperties properties,
        @Nullable String sourceId,
        @Nullable Origin origin,
        long upstreamAtMs) {

    /** The session that handed a message over, and its number there. */
    public record Origin(String session, long sequence) {}

    private static final int OVERHEAD_BYTES = 160;
    private static final int USER_PROPERTY_BYTES = 120;
    private static final int HEAP_REGION_BYTES = 1 << 20;

    public Message(String topic, byte[] payload, int qos, boolean retain, Sender sender, MessageProperties properties) {
        this(topic, payload, qos, retain, sender, properties, null, null);
    }

    public Message(
            String topic,
            byte[] payload,
            int qos,
            boolean retain,
            Sender sender,
            MessageProperties properties,
            @Nullable String sourceId,
            @Nullable Origin origin) {
        this(topic, payload, qos, retain, sender, properties, sourceId, origin, 0);
    }

    public Message withProperties(MessageProperties others) {
        return new Message(topic, payload, qos, retain, sender, others, sourceId, origin, upstreamAtMs);
    }

    public Message withoutOrigin() {
        return new Message(topic, payload, qos, retain, sender, properties, sourceId, null, upstreamAtMs);
    }

    /** When its age begins: at the upstream broker if that is known, and never after its arrival here. */
    public long publishedAtMs(long receivedAtMs) {
        return upstreamAtMs == 0 ? receivedAtMs : Math.min(upstreamAtMs, receivedAtMs);
    }

    /** When its MQTT Message Expiry Interval runs out; {@link Units#INFINITE} without one. */
    public long expiresAtMs(long receivedAtMs) {
        long seconds = properties.expirySeconds();
        return seconds == MessageProperties.ABSENT ? Units.INFINITE : publishedAtMs(receivedAtMs) + 1000 * seconds;
    }

    /** Roughly its size, for the bounds on batches and pages. */
    public int weight() {
        return OVERHEAD_BYTES + topic.length() + payload.length + properties.wireBytes();
    }

    /** What it is charged in the memory budget. The G1 collector gives a large array whole regions of the heap. */
    public int memoryBytes() {
        int weight = weight();
        int rounded = weight < HEAP_REGION_BYTES / 2 ? weight : (weight / HEAP_REGION_BYTES + 1) * HEAP_REGION_BYTES;
        return rounded + USER_PROPERTY_BYTES * properties.userProperties().size();
    }
}
