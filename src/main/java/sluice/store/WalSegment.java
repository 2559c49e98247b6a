package sluice.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/**
 * One file of the {@link WriteAheadLog}, named {@code FIRST-SALT.wal} in hexadecimal. Part of the stored format.
 *
 * <p>A record begins at a multiple of 8 bytes. Its header is its number XOR the salt (8 bytes), {@link Entry#messages} (8),
 * the batch's length (4), and the CRC32C of those three and the batch (4).
 *
 * @param first the number of its first record
 * @param salt random, so that neither a record from the file's earlier use nor the bytes of a message can pass for a record
 */
record WalSegment(Path file, long first, long salt) {
    /**
     * @param number rises by one with each record of a store
     * @param messages how many the batches up to this one have put into queues
     * @param batch a write batch of RocksDB's
     */
    record Entry(long number, long messages, byte[] batch) {}

    /**
     * What a reading found.
     *
     * @param next the number of the first record that is missing or cannot be read
     * @param soundBytes where that record would begin
     * @param continues whether whole records follow it, so that it was not the last write
     */
    record Condition(long next, long soundBytes, boolean continues) {}

    private static final int HEADER_BYTES = 24;
    private static final int CHECKSUM_AT = 20;
    private static final int WINDOW_BYTES = 64 << 10;

    static WalSegment in(Path directory, long first, long salt) {
        HexFormat hex = HexFormat.of();
        return new WalSegment(
                directory.resolve(hex.toHexDigits(first) + "-" + hex.toHexDigits(salt) + ".wal"), first, salt);
    }

    /** The oldest first. */
    static List<WalSegment> list(Path directory) throws IOException {
        return Disk.list(directory).stream()
                .map(file -> file.getFileName().toString())
                .filter(name -> name.matches("[0-7][0-9a-f]{15}-[0-9a-f]{16}\\.wal"))
                .map(name -> in(
                        directory,
                        HexFormat.fromHexDigitsToLong(name, 0, 16),
                        HexFormat.fromHexDigitsToLong(name, 17, 33)))
                .toList();
    }

    /** Those whose records the tables may lack. A checkpoint ends a segment, so none lies on both sides of it. */
    static List<WalSegment> after(long checkpoint, Path directory) throws IOException {
        return list(directory).stream().filter(each -> each.first > checkpoint).toList();
    }

    /** Writes at the channel's position, and leaves that where the next record begins. */
    void write(FileChannel channel, Entry entry) throws IOException {
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES)
                .putLong(entry.number() ^ salt)
                .putLong(entry.messages())
                .putInt(entry.batch().length);
        header.putInt(checksum(header, entry.batch())).flip();
        int length = HEADER_BYTES + entry.batch().length;
        ByteBuffer[] parts = {header, ByteBuffer.wrap(entry.batch()), ByteBuffer.allocate(-length & 7)};
        for (long left = aligned(length); left > 0; ) {
            left -= channel.write(parts);
        }
    }

    /** Passes on every record that can be read, also those after a flaw. */
    Condition read(Consumer<Entry> reader) throws IOException {
        Condition found = new Condition(first, 0, false);
        try (FileChannel channel = FileChannel.open(file)) {
            long size = channel.size();
            for (long at = findHeader(channel, 0); at + HEADER_BYTES <= size; at = findHeader(channel, at)) {
                ByteBuffer header = read(channel, at, HEADER_BYTES);
                long number = header.getLong() ^ salt;
                long messages = header.getLong();
                int length = header.getInt();
                boolean fits = length >= 0 && length <= size - at - HEADER_BYTES;
                byte[] batch =
                        read(channel, at + HEADER_BYTES, fits ? length : 0).array();
                if (!fits || header.getInt() != checksum(header, batch)) {
                    at += Long.BYTES;
                    continue;
                }
                reader.accept(new Entry(number, messages, batch));
                at += aligned(HEADER_BYTES + (long) length);
                found = number == found.next() && !found.continues()
                        ? new Condition(number + 1, at, false)
                        : new Condition(found.next(), found.soundBytes(), true);
            }
        }
        return found;
    }

    /** The next place with a number that a record of this file could have; the file's end if there is none. */
    private long findHeader(FileChannel channel, long from) throws IOException {
        long at = from;
        // Nearly always the header is right there, so the first look is a small one.
        for (int bytes = Long.BYTES; ; bytes = WINDOW_BYTES) {
            ByteBuffer window = read(channel, at, bytes);
            if (window.remaining() < Long.BYTES) {
                return at;
            }
            for (; window.remaining() >= Long.BYTES; at += Long.BYTES) {
                if (Long.compareUnsigned((window.getLong() ^ salt) - first, at / HEADER_BYTES) <= 0) {
                    return at;
                }
            }
        }
    }

    /** Fewer bytes only at the end of the file. */
    private static ByteBuffer read(FileChannel channel, long at, int bytes) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(bytes);
        for (int read = 0; read >= 0 && buffer.hasRemaining(); ) {
            read = channel.read(buffer, at + buffer.position());
        }
        return buffer.flip();
    }

    private static int checksum(ByteBuffer header, byte[] batch) {
        CRC32C checksum = new CRC32C();
        checksum.update(header.array(), 0, CHECKSUM_AT);
        checksum.update(batch);
        return (int) checksum.getValue();
    }

    private static long aligned(long bytes) {
        return (bytes + 7) & -8;
    }
}
