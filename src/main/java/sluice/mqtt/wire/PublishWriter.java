package sluice.mqtt.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.record.ByteWriter;
import sluice.session.Outgoing;

/** Writes PUBLISH packets for one client, and gives the first topics that it sends an alias if the client takes any. */
public final class PublishWriter {
    private static final int MAX_ALIASED_CHARS = 256;

    /** The property, and a byte more in each of two lengths. */
    private static final int MAX_ALIAS_BYTES = 5;

    /** Room for those of a delivery from a queue. */
    private static final int USUAL_PROPERTY_BYTES = 128;

    private final Peer peer;
    private final Supplier<ByteBuf> buffer;
    private final Consumer<byte[]> payloads;
    private final Map<String, Integer> aliases = new HashMap<>(0);

    /** @param payloads sends a payload after what is in the buffer */
    public PublishWriter(Peer peer, Supplier<ByteBuf> buffer, Consumer<byte[]> payloads) {
        this.payloads = payloads;
        this.peer = peer;
        this.buffer = buffer;
    }

    /** Returns false, and writes nothing, if the packet is larger than the client takes. */
    public boolean write(Outgoing outgoing, int packetId, boolean duplicate, long nowMs) {
        Message message = outgoing.message();
        byte[] topic = message.topic().getBytes(UTF_8);
        ByteWriter properties = peer.isMqtt5() ? properties(outgoing, nowMs) : null;
        int length = length(outgoing, topic, properties);
        int spare = peer.maxPacketBytes() - 1 - Encoding.withLength(length);
        if (spare < 0 || length > Encoding.MAX_VARIABLE_INT - MAX_ALIAS_BYTES) {
            return false;
        }
        if (properties != null && peer.maxAliases() > 0 && spare >= MAX_ALIAS_BYTES) {
            topic = aliases.containsKey(message.topic()) ? new byte[0] : topic;
            Encoding.property(properties, Property.TOPIC_ALIAS, aliasOf(message.topic()));
            length = length(outgoing, topic, properties);
        }

        int flags = (duplicate ? 8 : 0) | outgoing.qos() << 1 | (outgoing.retain() ? 1 : 0);
        ByteWriter head = new ByteWriter(1 + Encoding.withLength(length) - message.payload().length);
        Encoding.binary(head.putByte(PacketType.PUBLISH.firstByte() | flags).putVar(length), topic);
        if (outgoing.qos() > 0) {
            Encoding.twoBytes(head, packetId);
        }
        if (properties != null) {
            head.putVar(properties.size()).putRaw(properties);
        }
        buffer.get().writeBytes(head.toBytes());
        payloads.accept(message.payload());
        return true;
    }

    private @Nullable Integer aliasOf(String topic) {
        if (aliases.size() < peer.maxAliases() && topic.length() <= MAX_ALIASED_CHARS) {
            aliases.putIfAbsent(topic, aliases.size() + 1);
        }
        return aliases.get(topic);
    }

    private static int length(Outgoing outgoing, byte[] topic, @Nullable ByteWriter properties) {
        return 2
                + topic.length
                + (outgoing.qos() > 0 ? 2 : 0)
                + (properties == null ? 0 : Encoding.withLength(properties.size()))
                + outgoing.message().payload().length;
    }

    private static ByteWriter properties(Outgoing outgoing, long nowMs) {
        ByteWriter out = new ByteWriter(USUAL_PROPERTY_BYTES);
        MessageProperties properties = outgoing.message().properties();
        Encoding.property(out, Property.PAYLOAD_FORMAT, payloadFormat(properties));
        Encoding.property(out, Property.MESSAGE_EXPIRY, secondsLeft(outgoing, nowMs));
        Encoding.property(out, Property.CONTENT_TYPE, properties.contentType());
        Encoding.property(out, Property.RESPONSE_TOPIC, properties.responseTopic());
        Encoding.property(out, Property.CORRELATION_DATA, properties.correlationData());
        for (Integer id : outgoing.subscriptionIds()) {
            Encoding.property(out, Property.SUBSCRIPTION_ID, id);
        }
        for (MessageProperties.UserProperty pair : properties.userProperties()) {
            Encoding.property(out, Property.USER_PROPERTY, pair);
        }
        return out;
    }

    private static @Nullable Integer payloadFormat(MessageProperties properties) {
        return properties.payloadFormat() == MessageProperties.ABSENT ? null : properties.payloadFormat();
    }

    /** The interval as it was published, less the whole seconds that the message has waited. */
    private static @Nullable Long secondsLeft(Outgoing outgoing, long nowMs) {
        long published = outgoing.message().properties().expirySeconds();
        if (published == MessageProperties.ABSENT) {
            return null;
        }
        return Math.min(published, Math.max(1, (outgoing.expiresAtMs() - nowMs + 999) / 1000));
    }
}
