package sluice.store;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * Reads RocksDB's own write-ahead log or a manifest, which it frames alike: blocks of 32 KB that hold checksummed fragments.
 * RocksDB's own reader cannot say where a flaw is, skips sound records after one, and loops for ever on some.
 */
final class LogFile {
    /**
     * What a reading found.
     *
     * @param soundBytes the length of the file up to the first record that cannot be read
     * @param garbled whether that record has a type which no write, whole or torn, can have left
     * @param hasRecordsAfterFlaw whether whole records follow it, so that it was not the last write
     */
    record Condition(int soundBytes, boolean garbled, boolean hasRecordsAfterFlaw) {}

    private static final int BLOCK_BYTES = 32 << 10;

    /** A checksum of four bytes, a length of two and a type of one. */
    private static final int HEADER_BYTES = 7;

    private static final int WHOLE = 1;
    private static final int FIRST = 2;
    private static final int LAST = 4;

    /** Names the log before this one, and holds no data. */
    private static final int PREVIOUS_LOG = 130;

    private static final int CHECKSUM_MASK = 0xA282EAD8;

    private LogFile() {}

    /** Passes on every record that can be read, also those after a flaw. */
    static Condition read(Path file, Consumer<byte[]> reader) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return read(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()), reader);
        }
    }

    /** The bytes up to the first record that cannot be read. */
    static byte[] soundPart(byte[] file) {
        return Arrays.copyOf(file, read(ByteBuffer.wrap(file), record -> {}).soundBytes());
    }

    private static Condition read(ByteBuffer bytes, Consumer<byte[]> reader) {
        bytes.order(ByteOrder.LITTLE_ENDIAN);
        ByteArrayOutputStream record = null;
        int soundBytes = 0;
        boolean flawed = false;
        boolean garbled = false;
        boolean hasRecordsAfterFlaw = false;
        for (int at = 0; at + HEADER_BYTES <= bytes.limit(); ) {
            int type = Byte.toUnsignedInt(bytes.get(at + HEADER_BYTES - 1));
            boolean known = type <= LAST || type == PREVIOUS_LOG;
            if (!known || !isFragment(bytes, at)) {
                garbled |= !flawed && !known;
                flawed = true;
                record = null;
                at++;
                continue;
            }
            byte[] data = new byte[bytes.getChar(at + Integer.BYTES)];
            bytes.get(at + HEADER_BYTES, data);
            at += HEADER_BYTES + data.length;
            record = type == WHOLE || type == FIRST ? new ByteArrayOutputStream() : record;
            if (record != null) {
                record.writeBytes(data);
            }
            if (record != null && (type == WHOLE || type == LAST)) {
                reader.accept(record.toByteArray());
                record = null;
                hasRecordsAfterFlaw |= flawed;
                soundBytes = flawed ? soundBytes : at;
            }
            at += leftInBlock(at) < HEADER_BYTES ? leftInBlock(at) : 0;
        }
        return new Condition(soundBytes, garbled, hasRecordsAfterFlaw);
    }

    /** The file's bytes with one more small record, in a block of its own. */
    static byte[] append(byte[] file, byte[] record) {
        int at = file.length + leftInBlock(file.length) % BLOCK_BYTES;
        ByteBuffer longer = ByteBuffer.wrap(Arrays.copyOf(file, at + HEADER_BYTES + record.length))
                .order(ByteOrder.LITTLE_ENDIAN);
        longer.position(at + Integer.BYTES)
                .putChar((char) record.length)
                .put((byte) WHOLE)
                .put(record);
        return longer.putInt(at, checksum(longer, at, record.length)).array();
    }

    private static boolean isFragment(ByteBuffer bytes, int at) {
        int length = bytes.getChar(at + Integer.BYTES);
        return bytes.get(at + HEADER_BYTES - 1) != 0
                && HEADER_BYTES + length <= Math.min(leftInBlock(at), bytes.limit() - at)
                && bytes.getInt(at) == checksum(bytes, at, length);
    }

    private static int checksum(ByteBuffer bytes, int at, int length) {
        CRC32C typeAndData = new CRC32C();
        typeAndData.update(bytes.slice(at + HEADER_BYTES - 1, 1 + length));
        return Integer.rotateRight((int) typeAndData.getValue(), 15) + CHECKSUM_MASK;
    }

    private static int leftInBlock(int at) {
        return BLOCK_BYTES - at % BLOCK_BYTES;
    }
}
