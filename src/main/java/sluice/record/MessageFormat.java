package sluice.record;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.Sender;

/** The stored form of a message: a word of flags, the topic, sender and payload, then the fields that are flagged. */
public final class MessageFormat {
    private static final int QOS = 0b11;
    private static final int RETAIN = 1 << 2;
    private static final int USERNAME = 1 << 3;
    private static final int USER_PROPERTIES = 1 << 4;
    private static final int EXPIRY = 1 << 5;
    private static final int PAYLOAD_FORMAT = 1 << 6;
    private static final int CONTENT_TYPE = 1 << 7;
    private static final int RESPONSE_TOPIC = 1 << 8;
    private static final int CORRELATION_DATA = 1 << 9;
    private static final int ORIGIN = 1 << 10;
    private static final int UPSTREAM_TIME = 1 << 11;
    private static final int ANY_PROPERTY =
            USER_PROPERTIES | EXPIRY | PAYLOAD_FORMAT | CONTENT_TYPE | RESPONSE_TOPIC | CORRELATION_DATA;

    private MessageFormat() {}

    public static void write(Message message, ByteWriter out) {
        MessageProperties properties = message.properties();
        String username = message.sender().username();
        Message.Origin origin = message.origin();
        out.putVar(message.qos()
                | (message.retain() ? RETAIN : 0)
                | (username != null ? USERNAME : 0)
                | (properties.userProperties().isEmpty() ? 0 : USER_PROPERTIES)
                | (properties.expirySeconds() != MessageProperties.ABSENT ? EXPIRY : 0)
                | (properties.payloadFormat() != MessageProperties.ABSENT ? PAYLOAD_FORMAT : 0)
                | (properties.contentType() != null ? CONTENT_TYPE : 0)
                | (properties.responseTopic() != null ? RESPONSE_TOPIC : 0)
                | (properties.correlationData() != null ? CORRELATION_DATA : 0)
                | (origin != null ? ORIGIN : 0)
                | (message.upstreamAtMs() != 0 ? UPSTREAM_TIME : 0));
        out.putText(message.topic()).putText(message.sender().clientId()).putBytes(message.payload());
        if (username != null) {
            out.putText(username);
        }
        writeProperties(properties, out);
        if (origin != null) {
            out.putText(origin.session()).putVar(origin.sequence());
        }
        if (message.upstreamAtMs() != 0) {
            out.putVar(message.upstreamAtMs());
        }
    }

    public static Message read(ByteReader in) {
        int flags = in.getVarInt();
        String topic = in.getText();
        String clientId = in.getText();
        byte[] payload = in.getBytes();
        Sender sender = new Sender(clientId, (flags & USERNAME) != 0 ? in.getText() : null, 0, null, 0);
        MessageProperties properties = (flags & ANY_PROPERTY) != 0 ? readProperties(flags, in) : MessageProperties.NONE;
        Message.Origin origin = (flags & ORIGIN) != 0 ? new Message.Origin(in.getText(), in.getVar()) : null;
        long upstreamAtMs = (flags & UPSTREAM_TIME) != 0 ? in.getVar() : 0;
        return new Message(
                topic, payload, flags & QOS, (flags & RETAIN) != 0, sender, properties, null, origin, upstreamAtMs);
    }

    /** For a message that has yet to be routed: the stored form, and then what only expressions and deduplication see. */
    public static void writeWhole(Message message, ByteWriter out) {
        write(message, out);
        Sender sender = message.sender();
        out.putByte(sender.protocolLevel()).putVar(sender.port());
        putOptional(sender.host(), out);
        putOptional(sender.account(), out);
        putOptional(message.sourceId(), out);
    }

    public static Message readWhole(ByteReader in) {
        Message stored = read(in);
        int protocolLevel = in.getByte();
        int port = in.getVarInt();
        Sender sender = new Sender(
                stored.sender().clientId(),
                stored.sender().username(),
                protocolLevel,
                getOptional(in),
                port,
                getOptional(in));
        return new Message(
                stored.topic(),
                stored.payload(),
                stored.qos(),
                stored.retain(),
                sender,
                stored.properties(),
                getOptional(in),
                stored.origin(),
                stored.upstreamAtMs());
    }

    private static void putOptional(@Nullable String text, ByteWriter out) {
        out.putByte(text == null ? 0 : 1);
        if (text != null) {
            out.putText(text);
        }
    }

    private static @Nullable String getOptional(ByteReader in) {
        return in.getByte() == 0 ? null : in.getText();
    }

    private static void writeProperties(MessageProperties properties, ByteWriter out) {
        if (properties.payloadFormat() != MessageProperties.ABSENT) {
            out.putByte(properties.payloadFormat());
        }
        if (properties.expirySeconds() != MessageProperties.ABSENT) {
            out.putVar(properties.expirySeconds());
        }
        if (properties.contentType() != null) {
            out.putText(properties.contentType());
        }
        if (properties.responseTopic() != null) {
            out.putText(properties.responseTopic());
        }
        if (properties.correlationData() != null) {
            out.putBytes(properties.correlationData());
        }
        if (!properties.userProperties().isEmpty()) {
            out.putVar(properties.userProperties().size());
            properties
                    .userProperties()
                    .forEach(property -> out.putText(property.name()).putText(property.value()));
        }
    }

    private static MessageProperties readProperties(int flags, ByteReader in) {
        return new MessageProperties(
                (flags & PAYLOAD_FORMAT) != 0 ? in.getByte() : MessageProperties.ABSENT,
                (flags & EXPIRY) != 0 ? in.getVar() : MessageProperties.ABSENT,
                (flags & CONTENT_TYPE) != 0 ? in.getText() : null,
                (flags & RESPONSE_TOPIC) != 0 ? in.getText() : null,
                (flags & CORRELATION_DATA) != 0 ? in.getBytes() : null,
                (flags & USER_PROPERTIES) != 0 ? readUserProperties(in) : List.of());
    }

    private static List<UserProperty> readUserProperties(ByteReader in) {
        List<UserProperty> properties = new ArrayList<>();
        for (int left = in.getVarInt(); left > 0; left--) {
            properties.add(new UserProperty(in.getText(), in.getText()));
        }
        return properties;
    }
}
