package sluice.mqtt.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** Reads MQTT's data types from a part of a buffer, and never beyond it. */
final class Input {
    /** From {@link #variableIntIfWhole}. */
    static final int INCOMPLETE = -1;

    private final ByteBuf buffer;
    private final int end;
    private int position;

    Input(ByteBuf buffer, int from, int end) {
        this.buffer = buffer;
        this.position = from;
        this.end = end;
    }

    int position() {
        return position;
    }

    int remaining() {
        return end - position;
    }

    boolean hasMore() {
        return position < end;
    }

    /** Steps over the next bytes, and returns a reader of them alone. */
    Input section(int length) {
        return new Input(buffer, take(length), position);
    }

    int oneByte() {
        return buffer.getUnsignedByte(take(1));
    }

    int twoBytes() {
        return buffer.getUnsignedShort(take(2));
    }

    long fourBytes() {
        return buffer.getUnsignedInt(take(4));
    }

    int variableInt() {
        int value = variableIntIfWhole();
        if (value == INCOMPLETE) {
            throw tooShort();
        }
        return value;
    }

    int variableIntIfWhole() {
        int value = 0;
        for (int shift = 0; hasMore(); shift += 7) {
            int next = oneByte();
            value |= (next & 0x7F) << shift;
            if (next < 0x80) {
                return value;
            }
            if (shift == 21) {
                throw Violation.malformed("A variable-length number is longer than four bytes.");
            }
        }
        return INCOMPLETE;
    }

    int packetId() {
        int id = twoBytes();
        if (id == 0) {
            throw Violation.protocolError("A packet identifier cannot be 0.");
        }
        return id;
    }

    byte[] binary() {
        return bytes(twoBytes());
    }

    byte[] rest() {
        return bytes(remaining());
    }

    String text() {
        return textOf(binary());
    }

    static String textOf(byte[] bytes) {
        boolean ascii = true;
        for (byte each : bytes) {
            if (each == 0) {
                throw Violation.malformed("A string holds a NUL character.");
            }
            ascii &= each > 0;
        }
        try {
            return ascii
                    ? new String(bytes, ISO_8859_1)
                    : UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
        } catch (CharacterCodingException e) {
            throw Violation.malformed("A string is not valid UTF-8.");
        }
    }

    private byte[] bytes(int length) {
        int from = take(length);
        byte[] bytes = new byte[length];
        buffer.getBytes(from, bytes);
        return bytes;
    }

    private int take(int length) {
        if (length > remaining()) {
            throw tooShort();
        }
        position += length;
        return position - length;
    }

    private static Violation tooShort() {
        return Violation.malformed("The packet ends in the middle of a field.");
    }
}
