package sluice.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** Builds a key or a value. Fixed-width numbers are big-endian, so keys sort by them when they are not negative. */
public final class ByteWriter {
    private byte[] bytes;
    private int size;

    public ByteWriter(int capacity) {
        bytes = new byte[capacity];
    }

    public static ByteWriter startingWith(byte[] prefix) {
        return new ByteWriter(prefix.length + 24).putRaw(prefix, 0, prefix.length);
    }

    /** One array of all the parts, in order. */
    public static byte[] join(List<byte[]> parts) {
        ByteWriter out = new ByteWriter(lengthOf(parts));
        parts.forEach(part -> out.putRaw(part, 0, part.length));
        return out.toBytes();
    }

    public static int lengthOf(List<byte[]> parts) {
        int length = 0;
        for (byte[] part : parts) {
            length = Math.addExact(length, part.length);
        }
        return length;
    }

    /** Begins again in the same array. */
    public ByteWriter clear() {
        size = 0;
        return this;
    }

    public int capacity() {
        return bytes.length;
    }

    public ByteWriter putByte(int value) {
        reserve(1);
        bytes[size++] = (byte) value;
        return this;
    }

    public ByteWriter putInt(int value) {
        return putFixed(value, Integer.BYTES);
    }

    public ByteWriter putLong(long value) {
        return putFixed(value, Long.BYTES);
    }

    /** Seven bits a byte, low bits first: short for small numbers that are not negative. */
    public ByteWriter putVar(long value) {
        reserve((Long.SIZE - Long.numberOfLeadingZeros(value | 1) + 6) / 7);
        long rest = value;
        while ((rest & ~0x7FL) != 0) {
            bytes[size++] = (byte) (rest | 0x80);
            rest >>>= 7;
        }
        bytes[size++] = (byte) rest;
        return this;
    }

    /** The length, then the bytes. */
    public ByteWriter putBytes(byte[] value) {
        return putVar(value.length).putRaw(value, 0, value.length);
    }

    public ByteWriter putText(String value) {
        return putBytes(value.getBytes(UTF_8));
    }

    public ByteWriter putRaw(byte[] source, int from, int length) {
        reserve(length);
        System.arraycopy(source, from, bytes, size, length);
        size += length;
        return this;
    }

    public ByteWriter putRaw(ByteWriter source) {
        return putRaw(source.bytes, 0, source.size);
    }

    public int size() {
        return size;
    }

    /** Ends the writing: the result may be the writer's own array. */
    public byte[] toBytes() {
        return size == bytes.length ? bytes : Arrays.copyOf(bytes, size);
    }

    /** A copy of what has been written. The writing then begins again. */
    public byte[] takeBytes() {
        byte[] taken = Arrays.copyOf(bytes, size);
        clear();
        return taken;
    }

    private ByteWriter putFixed(long value, int width) {
        reserve(width);
        for (int shift = 8 * (width - 1); shift >= 0; shift -= 8) {
            bytes[size++] = (byte) (value >>> shift);
        }
        return this;
    }

    private void reserve(int more) {
        if (size + more > bytes.length) {
            bytes = Arrays.copyOf(bytes, Math.max(size + more, 2 * bytes.length));
        }
    }
}
