package sluice.store;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import sluice.record.ByteWriter;

/**
 * One file of the {@link WriteAheadLog}, named {@code FIRST-SALT.wal} in hexadecimal. Part of the stored format.
 *
 * <p>A record is a header, a batch, and zeros up to a multiple of 8 bytes.
 * The header is its number XOR the salt (8 bytes), {@link Entry#messages} (8),
 * the batch's length (4), and the CRC32C of those three and the batch (4).
 *
 * @param first the number of its first record
 * @param salt random, so that neither a record from the file's earlier use nor the bytes of a message can pass for a record
 */
record WalSegment(Path file, long first, long salt) {
    /**
     * @param number rises by one with each record of a store
     * @param messages how many the batches up to this one have put into queues
     * @param batch in the {@link BatchFormat}
     */
    record Entry(long number, long messages, byte[] batch) {}

    /**
     * What a reading found.
     *
     * @param next the number of the first record that is missing or cannot be read
     * @param soundBytes where that record would begin
     * @param hasRecordsAfterFlaw whether whole records follow it, so that it was not the last write
     */
    record Condition(long next, long soundBytes, boolean hasRecordsAfterFlaw) {}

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

    /** A record as arrays to be written one after the other, for a batch that comes in parts. */
    List<byte[]> record(long number, long messages, List<byte[]> batch) {
        int length = ByteWriter.lengthOf(batch);
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES)
                .putLong(number ^ salt)
                .putLong(messages)
                .putInt(length);
        List<byte[]> parts = new ArrayList<>(batch.size() + 2);
        parts.add(header.putInt(checksum(header, batch)).array());
        parts.addAll(batch);
        parts.add(padding(length));
        return parts;
    }

    /** Passes on every record that can be read, also those after a flaw. */
    Condition read(Consumer<Entry> reader) throws IOException {
        Condition found = new Condition(first, 0, false);
        try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
            for (long at = findHeader(in, 0); at + HEADER_BYTES <= in.length(); at = findHeader(in, at)) {
                ByteBuffer header = ByteBuffer.wrap(read(in, at, HEADER_BYTES));
                long number = header.getLong() ^ salt;
                long messages = header.getLong();
                int length = header.getInt();
                boolean fits = length >= 0 && length <= in.length() - at - HEADER_BYTES;
                byte[] batch = read(in, at + HEADER_BYTES, fits ? length : 0);
                byte[] padding = padding(batch.length);
                if (!fits
                        || header.getInt() != checksum(header, List.of(batch))
                        || !Arrays.equals(padding, read(in, at + HEADER_BYTES + length, padding.length))) {
                    at += Long.BYTES;
                    continue;
                }
                reader.accept(new Entry(number, messages, batch));
                at += (long) HEADER_BYTES + length + padding.length;
                found = number == found.next() && !found.hasRecordsAfterFlaw()
                        ? new Condition(number + 1, at, false)
                        : new Condition(found.next(), found.soundBytes(), true);
            }
        }
        return found;
    }

    /** The next place with a number that a record there could have; the file's end if there is none. */
    private long findHeader(RandomAccessFile in, long from) throws IOException {
        long at = from;
        // Nearly always the header is right there, so the first look is a small one.
        for (int bytes = Long.BYTES; at + Long.BYTES <= in.length(); bytes = WINDOW_BYTES) {
            for (ByteBuffer window = ByteBuffer.wrap(read(in, at, bytes));
                    window.remaining() >= Long.BYTES;
                    at += Long.BYTES) {
                // Each record before this place takes at least a header's bytes, which bounds how many there are.
                if (Long.compareUnsigned((window.getLong() ^ salt) - first, at / HEADER_BYTES) <= 0) {
                    return at;
                }
            }
        }
        return at;
    }

    /** Fewer bytes only at the end of the file. */
    private static byte[] read(RandomAccessFile in, long at, int most) throws IOException {
        byte[] bytes = new byte[(int) Math.min(most, in.length() - at)];
        in.seek(at);
        in.readFully(bytes);
        return bytes;
    }

    private static int checksum(ByteBuffer header, List<byte[]> batch) {
        CRC32C checksum = new CRC32C();
        checksum.update(header.slice(0, CHECKSUM_AT));
        batch.forEach(checksum::update);
        return (int) checksum.getValue();
    }

    private static byte[] padding(int batchBytes) {
        return new byte[Math.floorMod(-batchBytes, Long.BYTES)];
    }
}
