package sluice.queue.delivery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.setting.Json;
import sluice.setting.Times;

/** A message as JSON, for HTTP and for MQTT clients that cannot see properties. */
public final class Envelope {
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
        try {
            out.put(name, UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString())
                    .put(name + "_encoding", "plain");
        } catch (CharacterCodingException binary) {
            out.put(name, Base64.getEncoder().encodeToString(bytes)).put(name + "_encoding", "base64");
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

    /** Roughly what a payload takes in JSON, which spells a control character in six bytes. */
    public static long jsonBytes(byte[] payload) {
        long bytes = payload.length;
        for (byte each : payload) {
            bytes += (each & 0xE0) == 0 ? 5 : 0;
        }
        return bytes;
    }
}
