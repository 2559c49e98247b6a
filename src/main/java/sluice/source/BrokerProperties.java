package sluice.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.message.MessageLimits;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.Topics;

/**
 * The MQTT 5 properties of a packet from a broker. Brokers pass on properties that MQTT forbids, so one that is not
 * valid is left out: it must neither end the connection nor reach Sluice's own subscribers.
 */
final class BrokerProperties {
    static final int SERVER_KEEP_ALIVE = 0x13;
    static final int REASON_STRING = 0x1F;

    private static final int PAYLOAD_FORMAT = 0x01;
    private static final int MESSAGE_EXPIRY = 0x02;
    private static final int CONTENT_TYPE = 0x03;
    private static final int RESPONSE_TOPIC = 0x08;
    private static final int CORRELATION_DATA = 0x09;
    private static final int USER_PROPERTY = 0x26;

    private final Map<Integer, Object> values = new HashMap<>();
    private final List<UserProperty> userProperties = new ArrayList<>();
    private @Nullable String leftOut;

    /** Reads the length of the properties and then each property; none if the packet has ended. */
    static BrokerProperties read(DataInputStream packet) throws IOException {
        BrokerProperties properties = new BrokerProperties();
        int length = packet.available() == 0 ? 0 : Packets.readVariableInt(packet);
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(packet.readNBytes(length)));
        try {
            while (in.available() > 0) {
                properties.readOne(in);
            }
        } catch (IOException unknownOrCutShort) {
            properties.leftOut = "properties that cannot be read";
        }
        return properties;
    }

    private void readOne(DataInputStream in) throws IOException {
        int id = Packets.readVariableInt(in);
        switch (id) {
            case PAYLOAD_FORMAT, 0x24, 0x25, 0x28, 0x29, 0x2A -> values.put(id, (long) in.readUnsignedByte());
            case SERVER_KEEP_ALIVE, 0x21, 0x22, 0x23 -> values.put(id, (long) in.readUnsignedShort());
            case MESSAGE_EXPIRY, 0x11, 0x27 -> values.put(id, Integer.toUnsignedLong(in.readInt()));
            case 0x0B -> values.put(id, (long) Packets.readVariableInt(in));
            case CONTENT_TYPE, RESPONSE_TOPIC, CORRELATION_DATA, REASON_STRING, 0x12, 0x15, 0x16, 0x1A, 0x1C ->
                values.put(id, binary(in));
            case USER_PROPERTY -> {
                String name = asText(binary(in));
                String value = asText(binary(in));
                if (name == null || value == null) {
                    leftOut = "a user property that is not valid text";
                } else if (!MqttText.isOwnProperty(name)
                        && userProperties.size() <= MessageLimits.MAX_USER_PROPERTIES) {
                    // One past the limit is enough to have the message rejected.
                    userProperties.add(new UserProperty(name, value));
                }
            }
            default -> throw new IOException("unknown property");
        }
    }

    static byte[] binary(DataInputStream in) throws IOException {
        byte[] bytes = new byte[in.readUnsignedShort()];
        in.readFully(bytes);
        return bytes;
    }

    /** Null unless it is UTF-8 with no NUL. */
    static @Nullable String asText(byte[] bytes) {
        String text = utf8(bytes);
        return text == null || text.indexOf('\0') >= 0 ? null : text;
    }

    private static @Nullable String utf8(byte[] bytes) {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            return null;
        }
    }

    long number(int id, long fallback) {
        return values.get(id) instanceof Long number ? number : fallback;
    }

    @Nullable
    String text(int id) {
        return values.get(id) instanceof byte[] bytes ? asText(bytes) : null;
    }

    /** The properties that are stored and delivered with the message. */
    MessageProperties ofMessage(byte[] payload) {
        if (values.isEmpty() && userProperties.isEmpty()) {
            return MessageProperties.NONE;
        }
        int format = (int) number(PAYLOAD_FORMAT, MessageProperties.ABSENT);
        if (format > 1 || (format == 1 && utf8(payload) == null)) {
            format = MessageProperties.ABSENT;
            leftOut = "a payload_format that does not fit its payload";
        }
        String contentType = text(CONTENT_TYPE);
        if (contentType == null && values.containsKey(CONTENT_TYPE)) {
            leftOut = "a content_type that is not valid text";
        }
        String responseTopic = text(RESPONSE_TOPIC);
        if (values.containsKey(RESPONSE_TOPIC)
                && (responseTopic == null || Topics.problemWithName(responseTopic) != null)) {
            responseTopic = null;
            leftOut = "a response_topic that cannot be published to";
        }
        return new MessageProperties(
                format,
                number(MESSAGE_EXPIRY, MessageProperties.ABSENT),
                contentType,
                responseTopic,
                (byte[]) values.get(CORRELATION_DATA),
                List.copyOf(userProperties));
    }

    /** The last thing that was left out; null if nothing was. */
    @Nullable
    String leftOut() {
        return leftOut;
    }
}
