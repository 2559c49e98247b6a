package sluice.mqtt.wire;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.message.MessageLimits;
import sluice.session.Subscription;
import sluice.setting.Text;

/** Cuts one connection's bytes into packets. The first must be a CONNECT, whose protocol level governs the rest. */
public final class PacketReader {
    /** The level until a CONNECT has named one that is known. */
    public static final int UNKNOWN_LEVEL = 0;

    private static final int DUP = 0x08;
    /** In the protocol level of MQTT 3, Mosquitto's way to say that the client is a bridge from another broker. */
    private static final int BRIDGE = 0x80;

    private static final List<Packet.RetainHandling> RETAIN_HANDLINGS = List.of(Packet.RetainHandling.values());
    private static final Set<Property> IN_CONNECT = EnumSet.of(
            Property.SESSION_EXPIRY,
            Property.RECEIVE_MAXIMUM,
            Property.MAXIMUM_PACKET_SIZE,
            Property.TOPIC_ALIAS_MAXIMUM,
            Property.REQUEST_RESPONSE_INFORMATION,
            Property.REQUEST_PROBLEM_INFORMATION,
            Property.AUTHENTICATION_METHOD,
            Property.AUTHENTICATION_DATA);
    private static final Set<Property> IN_WILL = ofMessageAnd(Property.WILL_DELAY);
    private static final Set<Property> IN_PUBLISH = ofMessageAnd(Property.TOPIC_ALIAS, Property.SUBSCRIPTION_ID);
    private static final Set<Property> IN_ACK = EnumSet.of(Property.REASON_STRING);
    private static final Set<Property> IN_SUBSCRIBE = EnumSet.of(Property.SUBSCRIPTION_ID);
    private static final Set<Property> IN_DISCONNECT =
            EnumSet.of(Property.SESSION_EXPIRY, Property.REASON_STRING, Property.SERVER_REFERENCE);

    private static final int MAX_REMEMBERED_TOPIC_BYTES = 128;

    private final int maxPacketBytes;
    private int level = UNKNOWN_LEVEL;
    private boolean bridge;
    private String clientId = "";
    private String lastTopic = "";
    private byte[] lastTopicBytes = {};

    public PacketReader(int maxPacketBytes) {
        this.maxPacketBytes = maxPacketBytes;
    }

    public int level() {
        return level;
    }

    /** The one that the CONNECT named, even if the rest of it was refused; otherwise empty. */
    public String clientId() {
        return clientId;
    }

    public static boolean startsWithPublishing(ByteBuf bytes) {
        int type = bytes.getUnsignedByte(bytes.readerIndex()) >> 4;
        return type == PacketType.PUBLISH.firstByte() >> 4 || type == PacketType.PUBREL.firstByte() >> 4;
    }

    /** Whether a buffer that is not empty starts with a PUBLISH. */
    public static boolean startsWithPublish(ByteBuf bytes) {
        return bytes.getUnsignedByte(bytes.readerIndex()) >> 4 == PacketType.PUBLISH.firstByte() >> 4;
    }

    /** The size that the next packet announces, in a buffer that is not empty; 0 until its header has come. */
    public static int nextSize(ByteBuf bytes) {
        Input in = new Input(bytes, bytes.readerIndex() + 1, bytes.writerIndex());
        int length = in.variableIntIfWhole();
        return length == Input.INCOMPLETE ? 0 : in.position() - bytes.readerIndex() + length;
    }

    /**
     * Takes the next packet from a buffer that is not empty; null, taking nothing, until all of it has come.
     *
     * @throws Violation as soon as the bytes cannot be a packet
     */
    public @Nullable Packet read(ByteBuf bytes) {
        Input in = new Input(bytes, bytes.readerIndex(), bytes.writerIndex());
        int firstByte = in.oneByte();
        PacketType type = checkType(firstByte);
        int length = in.variableIntIfWhole();
        if (length == Input.INCOMPLETE) {
            return null;
        }
        int size = in.position() - bytes.readerIndex() + length;
        if (size > maxPacketBytes) {
            throw new Violation(Reason.PACKET_TOO_LARGE, MessageLimits.tooLarge("A packet", size, maxPacketBytes));
        }
        if (in.remaining() < length) {
            return null;
        }
        Input body = in.section(length);
        Packet packet = body(type, firstByte, body);
        if (body.hasMore()) {
            throw Violation.malformed("The " + type + " has " + body.remaining() + " bytes too many.");
        }
        bytes.skipBytes(size);
        return packet;
    }

    private PacketType checkType(int firstByte) {
        PacketType type = PacketType.of(firstByte);
        if ((type == PacketType.CONNECT) != (level == UNKNOWN_LEVEL)) {
            throw Violation.protocolError("The first packet, and no other, must be a CONNECT.");
        }
        if (type != PacketType.CONNECT && type != PacketType.PUBLISH) {
            checkFixedFlags(type, firstByte);
        }
        return type;
    }

    /** MQTT 3.1 leaves bits unused where later versions reserve them, so its clients may set them as they like. */
    private void checkFixedFlags(PacketType type, int firstByte) {
        if (level != 3 && firstByte != type.firstByte()) {
            throw Violation.malformed("The reserved flags of the " + type + " are wrong.");
        }
    }

    private Packet body(PacketType type, int firstByte, Input in) {
        return switch (type) {
            case CONNECT -> connect(firstByte, in);
            case PUBLISH -> publish(firstByte, in);
            case PUBACK, PUBREC, PUBREL, PUBCOMP -> ack(type, in);
            case SUBSCRIBE -> subscribe(in);
            case UNSUBSCRIBE -> unsubscribe(in);
            case PINGREQ -> new Packet.Ping();
            case DISCONNECT -> new Packet.Disconnect(optionalCode(in), optionalProperties(in, IN_DISCONNECT));
            case AUTH -> throw Violation.protocolError("AUTH needs an Authentication Method, and none is supported.");
            case CONNACK, SUBACK, UNSUBACK, PINGRESP ->
                throw Violation.protocolError("Only a server sends " + type + ".");
        };
    }

    private Packet connect(int firstByte, Input in) {
        String protocol = in.text();
        int asked = in.oneByte();
        bridge = asked == (BRIDGE | 3) || asked == (BRIDGE | 4);
        level = protocolLevel(protocol, bridge ? asked & ~BRIDGE : asked);
        int flags = in.oneByte();
        int keepAlive = in.twoBytes();
        Properties properties = properties(in, IN_CONNECT);
        clientId = in.text();
        checkFixedFlags(PacketType.CONNECT, firstByte);
        boolean hasWill = (flags & 0x04) != 0;
        if (level != 3 && (flags & 0x01) != 0) {
            throw Violation.malformed("The CONNECT has its reserved flag set.");
        }
        if (level != 3 && !hasWill && (flags & 0x38) != 0) {
            throw Violation.malformed("The CONNECT has a will QoS or will retain flag, but no will.");
        }
        if (properties.has(Property.AUTHENTICATION_DATA) && !properties.has(Property.AUTHENTICATION_METHOD)) {
            throw Violation.protocolError("Authentication Data needs an Authentication Method.");
        }
        Packet.LastWill will = hasWill ? will(flags, in) : null;
        String username = isPresent(flags & 0x80, in) ? in.text() : null;
        byte[] password = isPresent(flags & 0x40, in) ? in.binary() : null;
        if (password != null && username == null && level < 5) {
            throw new Violation(
                    level == 3 ? Reason.BAD_USER_NAME_OR_PASSWORD : Reason.MALFORMED_PACKET,
                    "The CONNECT has a password but no user name.");
        }
        return new Packet.Connect(
                level, clientId, (flags & 0x02) != 0, keepAlive, username, password, will, properties);
    }

    /** In MQTT 3.1 a CONNECT may end before the user name or password that its flags announce. */
    private boolean isPresent(int flag, Input in) {
        return flag != 0 && (level != 3 || in.hasMore());
    }

    private static int protocolLevel(String name, int level) {
        if (!name.equals("MQTT") && !name.equals("MQIsdp")) {
            throw Violation.malformed("The protocol is " + Text.quote(name) + ", not MQTT.");
        }
        if (name.equals("MQTT") ? level != 4 && level != 5 : level != 3) {
            throw new Violation(
                    Reason.UNSUPPORTED_PROTOCOL_VERSION, name + " level " + level + " is not MQTT 3.1, 3.1.1 or 5.");
        }
        return level;
    }

    private Packet.LastWill will(int flags, Input in) {
        Properties properties = properties(in, IN_WILL);
        return new Packet.LastWill(
                in.text(),
                in.binary(),
                qos(flags >> 3),
                (flags & 0x20) != 0,
                properties.ofMessage(),
                properties.number(Property.WILL_DELAY, 0));
    }

    private Packet publish(int firstByte, Input in) {
        int qos = qos(firstByte >> 1);
        if (qos == 0 && (firstByte & DUP) != 0 && level != 3) {
            throw Violation.malformed("A PUBLISH at QoS 0 cannot have the DUP flag.");
        }
        String topic = topic(in.binary());
        int packetId = qos == 0 ? 0 : in.packetId();
        Properties properties = properties(in, IN_PUBLISH);
        if (properties.has(Property.SUBSCRIPTION_ID)) {
            throw Violation.protocolError("A client's PUBLISH cannot have a Subscription Identifier.");
        }
        int alias = (int) properties.number(Property.TOPIC_ALIAS, Packet.Publish.NO_ALIAS);
        return new Packet.Publish(topic, in.rest(), qos, (firstByte & 1) != 0, packetId, alias, properties.ofMessage());
    }

    /** A sender mostly keeps to one topic. With the same string each time, whoever compares or hashes it has little to do. */
    private String topic(byte[] bytes) {
        if (bytes.length > MAX_REMEMBERED_TOPIC_BYTES) {
            return Input.textOf(bytes);
        }
        if (!Arrays.equals(bytes, lastTopicBytes)) {
            lastTopic = Input.textOf(bytes);
            lastTopicBytes = bytes;
        }
        return lastTopic;
    }

    private Packet ack(PacketType type, Input in) {
        int packetId = in.packetId();
        int code = optionalCode(in);
        String reason = optionalProperties(in, IN_ACK).text(Property.REASON_STRING);
        return new Packet.Ack(type, packetId, code, Objects.requireNonNullElse(reason, ""));
    }

    private Packet subscribe(Input in) {
        int packetId = in.packetId();
        int id = (int) properties(in, IN_SUBSCRIBE).number(Property.SUBSCRIPTION_ID, Subscription.NO_ID);
        return new Packet.Subscribe(packetId, new FilterList<>(in, each -> request(each.text(), each.oneByte(), id)));
    }

    private Packet.Request request(String filter, int optionsByte, int id) {
        int options = level == 3 ? optionsByte & 0b11 : optionsByte;
        if ((options & (level == 5 ? 0xC0 : 0xFC)) != 0) {
            throw Violation.malformed("A subscription has reserved option bits set.");
        }
        if (options >> 4 == 3 || (options & 0b11) == 3) {
            throw Violation.protocolError("A subscription's QoS and Retain Handling cannot be 3.");
        }
        Subscription subscription =
                new Subscription(filter, options & 0b11, (options & 4) != 0, (options & 8) != 0, id);
        if (subscription.isShared() && subscription.noLocal()) {
            throw Violation.protocolError("A shared subscription cannot have No Local.");
        }
        if (bridge) {
            // Its own messages would otherwise go round for ever, and the other broker would retain nothing.
            subscription = new Subscription(filter, subscription.qos(), !subscription.isShared(), true, id);
        }
        return new Packet.Request(subscription, RETAIN_HANDLINGS.get(options >> 4));
    }

    private Packet unsubscribe(Input in) {
        int packetId = in.packetId();
        properties(in, Set.of());
        return new Packet.Unsubscribe(packetId, new FilterList<>(in, Input::text));
    }

    private Properties properties(Input in, Set<Property> allowed) {
        return level == 5 ? Properties.read(in, allowed) : Properties.NONE;
    }

    private Properties optionalProperties(Input in, Set<Property> allowed) {
        return in.hasMore() ? properties(in, allowed) : Properties.NONE;
    }

    private int optionalCode(Input in) {
        return level == 5 && in.hasMore() ? in.oneByte() : Reason.SUCCESS;
    }

    private static int qos(int lowBits) {
        if ((lowBits & 0b11) == 3) {
            throw Violation.malformed("There is no QoS 3.");
        }
        return lowBits & 0b11;
    }

    private static Set<Property> ofMessageAnd(Property... others) {
        Set<Property> properties = EnumSet.range(Property.PAYLOAD_FORMAT, Property.CORRELATION_DATA);
        Collections.addAll(properties, others);
        return properties;
    }
}
