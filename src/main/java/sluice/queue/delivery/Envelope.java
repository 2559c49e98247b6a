package sluice.queue.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.setting.Json;
import sluice.setting.Times;

/** A message as JSON, for HTTP and for MQTT clients that cannot see properties. */
public final class Envelope {
    /**
     * Binary data such as a file of zeros can be valid UTF-8, and six times as long in JSON. The heap has no room for that with
     * the largest messages, so past this size it goes as base64. No message within the default limit gets there.
     */
    private static final long MAX_INFLATED_BYTES = 8 << 20;

    private Envelope() {}

    public static ObjectNode of(Delivery delivery) {
        return of(delivery.queue(), delivery.id(), delivery.stored())
                .put("attempt", delivery.attempt())
                .put("receipt", delivery.receipt().toString());
    }

    /** For listings, which never show a receipt. */
    public static ObjectNode of(String queue, MessageId id, StoredMessage stored) {
        Message message = stored.message();
        ObjectNode out = Json.object().put("id", id.toString()).put("dedupe_id", stored.dedupeId());
        out.put("queue", queue)
                .put("offset", stored.offset())
                .put("topic", message.topic())
                .put("key", stored.key());
        putLane(stored.lane(), out);
        return putContent(message, out)
                .put("received_at", Times.format(stored.receivedAtMs()))
                .put("event_time", Times.format(stored.eventTimeMs()));
    }

    /** Adds the sender, the QoS, the payload, the user properties, and what a request or a reply carries. */
    public static ObjectNode putContent(Message message, ObjectNode out) {

        out.put("clientid", message.sender().clientId()).put("qos", message.qos());
        putBytes("payload", message.payload(), out);
        MessageProperties properties = message.properties();
        if (properties.responseTopic() != null) {
            out.put("response_topic", properties.responseTopic());
        }
        if (properties.correlationData() != null) {
            putBytes("correlation_data", properties.correlationData(), out);
        }
        ObjectNode userProperties = out.putObject("user_properties");
        properties.userProperties().forEach(property -> userProperties.put(property.name(), property.value()));
        return out;
    }

    private static void putBytes(String name, byte[] bytes, ObjectNode out) {
        String text = asText(bytes);
        out.put(name, text != null ? text : Base64.getEncoder().encodeToString(bytes))
                .put(name + "_encoding", text != null ? "plain" : "base64");
    }

    /** Null if they are to go as base64. */
    private static @Nullable String asText(byte[] bytes) {
        if (bytes.length > MAX_INFLATED_BYTES / 6 && isInflated(bytes, escapedBytes(bytes))) {
            return null;
        }
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException binary) {
            return null;
        }
    }

    /** Adds nothing for the default lane, which every message has on most queues. */
    public static void putLane(Lane lane, ObjectNode out) {
        if (!lane.equals(Lane.DEFAULT)) {
            out.put("priority", lane.priority());
        }
        if (!lane.tenant().isEmpty()) {
            out.put("tenant", lane.tenant());
        }
    }

    /** Roughly what a payload takes in JSON. */
    public static long jsonBytes(byte[] payload) {
        long escaped = escapedBytes(payload);
        return isInflated(payload, escaped) ? payload.length * 4L / 3 : escaped;
    }

    private static boolean isInflated(byte[] payload, long escapedBytes) {
        return escapedBytes > Math.max(MAX_INFLATED_BYTES, 2L * payload.length);
    }

    /** JSON spells a quote, a backslash, a tab or a line end in two bytes, and nearly every other control character in six. */
    private static long escapedBytes(byte[] payload) {
        long bytes = payload.length;
        for (byte each : payload) {
            if (each == '"' || each == '\\' || each == '\n' || each == '\r' || each == '\t') {
                bytes++;
            } else if ((each & 0xE0) == 0) {
                bytes += 5;
            }
        }
        return bytes;
    }
}
