package sluice.mqtt.wire;

import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.function.Supplier;
import sluice.record.ByteWriter;
import sluice.setting.Text;

/** Writes every packet but PUBLISH, with as much of its reason as the client's version and limits allow. */
public final class ControlWriter {
    private static final int MAX_REASON_CHARS = 1000;

    private final Peer peer;
    private final Supplier<ByteBuf> buffer;

    public ControlWriter(Peer peer, Supplier<ByteBuf> buffer) {
        this.peer = peer;
        this.buffer = buffer;
    }

    public void accept(boolean sessionPresent, Map<Property, Object> properties) {
        if (peer.isMqtt5()) {
            buffer.get()
                    .writeBytes(packet(
                            PacketType.CONNACK,
                            new byte[] {(byte) (sessionPresent ? 1 : 0), 0},
                            properties,
                            new byte[0]));
        } else {
            header(PacketType.CONNACK, 2)
                    .writeByte(sessionPresent && peer.level() == 4 ? 1 : 0)
                    .writeByte(0);
        }
    }

    public void refuse(int code, String reason) {
        if (peer.level() == PacketReader.UNKNOWN_LEVEL && code != Reason.UNSUPPORTED_PROTOCOL_VERSION) {
            return; // there is no telling which form of CONNACK it could read
        }
        if (peer.isMqtt5()) {
            explained(PacketType.CONNACK, new byte[] {0, (byte) code}, reason, new byte[0]);
        } else if (Reason.asReturnCode(code) >= 0) {
            header(PacketType.CONNACK, 2).writeShort(Reason.asReturnCode(code));
        }
    }

    /** PUBACK, PUBREC, PUBREL or PUBCOMP. MQTT 3 has no code, so the caller must not send it a refusal. */
    public void ack(PacketType type, int packetId, int code, String reason) {
        if (code == Reason.SUCCESS || !peer.isMqtt5()) {
            buffer.get().writeInt(type.firstByte() << 24 | 2 << 16 | packetId);
        } else if (reason.isEmpty() || !peer.wantsReasons()) {
            header(type, 3).writeShort(packetId).writeByte(code);
        } else {
            explained(type, new byte[] {(byte) (packetId >> 8), (byte) packetId, (byte) code}, reason, new byte[0]);
        }
    }

    /** SUBACK or UNSUBACK, with a code for each filter. */
    public void answer(PacketType type, int packetId, byte[] codes, String reason) {
        if (peer.isMqtt5()) {
            explained(
                    type,
                    new byte[] {(byte) (packetId >> 8), (byte) packetId},
                    peer.wantsReasons() ? reason : "",
                    codes);
        } else if (type == PacketType.UNSUBACK) {
            header(type, 2).writeShort(packetId);
        } else {
            ByteBuf out = header(type, 2 + codes.length).writeShort(packetId);
            for (byte code : codes) {
                out.writeByte(Math.min(code & 0xFF, Reason.UNSPECIFIED_ERROR));
            }
        }
    }

    public void pingResponse() {
        header(PacketType.PINGRESP, 0);
    }

    /** Before MQTT 5 a server only closes the connection. */
    public void disconnect(int code, String reason) {
        if (peer.isMqtt5()) {
            explained(PacketType.DISCONNECT, new byte[] {(byte) code}, reason, new byte[0]);
        }
    }

    private void explained(PacketType type, byte[] head, String reason, byte[] tail) {
        String text = Text.cut(reason, MAX_REASON_CHARS);
        byte[] whole = packet(type, head, Map.of(Property.REASON_STRING, text), tail);
        boolean fits = !text.isEmpty() && whole.length <= peer.maxPacketBytes();
        buffer.get().writeBytes(fits ? whole : packet(type, head, Map.of(), tail));
    }

    private static byte[] packet(PacketType type, byte[] head, Map<Property, Object> properties, byte[] tail) {
        ByteWriter encoded = new ByteWriter(64);
        properties.forEach((property, value) -> Encoding.property(encoded, property, value));
        return start(type, head.length + Encoding.withLength(encoded.size()) + tail.length)
                .putRaw(head, 0, head.length)
                .putVar(encoded.size())
                .putRaw(encoded)
                .putRaw(tail, 0, tail.length)
                .toBytes();
    }

    private ByteBuf header(PacketType type, int length) {
        return buffer.get().writeBytes(start(type, length).toBytes());
    }

    private static ByteWriter start(PacketType type, int length) {
        return new ByteWriter(16).putByte(type.firstByte()).putVar(length);
    }
}
