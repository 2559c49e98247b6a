package sluice.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/** An MQTT 5 packet from the server, read from front to back. {@link Out} builds one for the server. */
final class MqttPacket {
    static final int CONNECT = 1;
    static final int CONNACK = 2;
    static final int PUBLISH = 3;
    static final int PUBACK = 4;
    static final int SUBSCRIBE = 8;
    static final int SUBACK = 9;
    static final int PINGREQ = 12;
    static final int DISCONNECT = 14;

    static final int SERVER_KEEP_ALIVE = 0x13;
    static final int REASON_STRING = 0x1F;

    static final int USER_PROPERTY = 0x26;
    static final int MAXIMUM_PACKET_SIZE = 0x27;

    /** Those of a packet's properties that a worker has a use for. */
    static final class Properties {
        final Map<String, String> user = new LinkedHashMap<>();
        String reason = "";
        int keepAliveSeconds;
        int maxPacketBytes = Integer.MAX_VALUE;
    }

    /** The fields of a packet, or of its properties. */
    static final class Out {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Out oneByte(int value) {
            bytes.write(value);
            return this;
        }

        Out twoBytes(int value) {
            return oneByte(value >> 8).oneByte(value);
        }

        Out raw(byte[] value) {
            bytes.writeBytes(value);
            return this;
        }

        Out text(String value) {
            byte[] encoded = value.getBytes(UTF_8);
            return twoBytes(encoded.length).raw(encoded);
        }

        /** Adds other fields, with their length before them. */
        Out section(Out fields) {
            int length = fields.bytes.size();
            for (; length > 0x7F; length >>= 7) {
                oneByte((length & 0x7F) | 0x80);
            }
            return oneByte(length).raw(fields.bytes.toByteArray());
        }

        byte[] toPacket(int type) {
            int flags = type == SUBSCRIBE ? 2 : 0;
            return new Out().oneByte(type << 4 | flags).section(this).bytes.toByteArray();
        }
    }

    final int type;
    private final ByteBuffer body;

    private MqttPacket(int type, byte[] body) {
        this.type = type;
        this.body = ByteBuffer.wrap(body);
    }

    static MqttPacket read(DataInputStream in) throws IOException {
        int type = in.readUnsignedByte() >> 4;
        int length = 0;
        for (int shift = 0, next = 0x80; next > 0x7F; shift += 7) {
            if (shift > 21) {
                throw new IOException("it does not speak MQTT");
            }
            next = in.readUnsignedByte();
            length |= (next & 0x7F) << shift;
        }
        byte[] body = in.readNBytes(length);
        if (body.length < length) {
            throw new EOFException();
        }
        return new MqttPacket(type, body);
    }

    boolean hasMore() {
        return body.hasRemaining();
    }

    int oneByte() {
        return body.get() & 0xFF;
    }

    int twoBytes() {
        return body.getShort() & 0xFFFF;
    }

    String text() {
        int length = twoBytes();
        int start = body.position();
        body.position(start + length);
        return new String(body.array(), start, length, UTF_8);
    }

    byte[] rest() {
        return Arrays.copyOfRange(body.array(), body.position(), body.limit());
    }

    private int variableInt() {
        int value = 0;
        for (int shift = 0, next = 0x80; next > 0x7F; shift += 7) {
            next = oneByte();
            value |= (next & 0x7F) << shift;
        }
        return value;
    }

    Properties properties() {
        Properties found = new Properties();
        int length = hasMore() ? variableInt() : 0;
        for (int end = body.position() + length; body.position() < end; ) {
            int id = variableInt();
            switch (id) {
                case USER_PROPERTY -> found.user.put(text(), text());
                case REASON_STRING -> found.reason = text();
                case SERVER_KEEP_ALIVE -> found.keepAliveSeconds = twoBytes();
                case MAXIMUM_PACKET_SIZE -> found.maxPacketBytes = body.getInt();
                // The others are passed over, by their sizes in section 2.2.2.2 of MQTT 5.
                case 0x01, 0x24, 0x25, 0x28, 0x29, 0x2A -> oneByte();
                case 0x21, 0x22, 0x23 -> twoBytes();
                case 0x02, 0x11 -> body.getInt();
                case 0x0B -> variableInt();
                default -> text();
            }
        }
        return found;
    }
}
