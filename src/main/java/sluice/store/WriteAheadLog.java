package sluice.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A single server's journal: each batch is synced here before RocksDB gets it. RocksDB's own log would do the same, but
 * it appends to new files, so each of its syncs also has to record the file's growth. Under load this one overwrites
 * files that it has used before. Safe on any thread.
 */
final class WriteAheadLog {
    /** A start replays about this much at most, and under load two such files take turns. */
    static final long SEGMENT_BYTES = 64 << 20;

    private record Open(WalSegment segment, FileChannel file) {}

    /** Records are gathered here. Given an array, a channel would copy it, and keep a buffer as large as its largest write. */
    private static final ThreadLocal<ByteBuffer> BUFFERS =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(256 << 10));

    private static final SecureRandom SALTS = new SecureRandom();

    private final Path directory;

    /** The oldest first. */
    private final Deque<WalSegment> segments;

    private @Nullable Open open;
    private long last;
    private long lastSealed;
    private long appendedBytes;

    /** The tables hold every record up to this one, so a segment that begins by it may be overwritten. */
    private long released;

    /** @param last the number of the last record that the directory holds or has held */
    WriteAheadLog(Path directory, long last) throws IOException {
        this.directory = directory;
        this.last = last;
        lastSealed = last;
        segments = new ArrayDeque<>(WalSegment.list(directory));
    }

    /** Returns the record's number once it is synced. After a failure the store must be reopened. */
    synchronized long append(long messages, Batch batch) throws IOException {
        Open current = open != null ? open : begin();
        write(current.segment().record(last + 1, messages, BatchFormat.parts(batch)), current.file());
        current.file().force(false);
        return ++last;
    }

    private void write(List<byte[]> parts, FileChannel file) throws IOException {
        ByteBuffer buffer = BUFFERS.get().clear();
        for (byte[] part : parts) {
            for (int at = 0; at < part.length; ) {
                if (!buffer.hasRemaining()) {
                    drain(buffer, file);
                }
                int length = Math.min(part.length - at, buffer.remaining());
                buffer.put(part, at, length);
                at += length;
            }
        }
        drain(buffer, file);
    }

    private void drain(ByteBuffer buffer, FileChannel file) throws IOException {
        for (buffer.flip(); buffer.hasRemaining(); ) {
            appendedBytes += file.write(buffer);
        }
        buffer.clear();
    }

    private Open begin() throws IOException {
        WalSegment next = WalSegment.in(directory, last + 1, SALTS.nextLong());
        if (!segments.isEmpty() && segments.element().first() <= released) {
            Files.move(segments.element().file(), next.file(), StandardCopyOption.ATOMIC_MOVE);
            segments.remove();
        }
        segments.add(next);
        open = new Open(next, FileChannel.open(next.file(), StandardOpenOption.CREATE, StandardOpenOption.WRITE));
        Disk.sync(directory);
        return open;
    }

    synchronized boolean isSegmentFull() throws IOException {
        return open != null && open.file().position() >= SEGMENT_BYTES;
    }

    /** Ends the present segment, so that the next record begins another. Returns the number of the last record. */
    synchronized long seal() throws IOException {
        Open ended = open;
        open = null;
        lastSealed = last;
        if (ended != null) {
            ended.file().close();
        }
        return last;
    }

    /** The number of the last record before the present segment. */
    synchronized long lastSealed() {
        return lastSealed;
    }

    /** Since it was opened. */
    synchronized long appendedBytes() {
        return appendedBytes;
    }

    synchronized boolean isEmpty() {
        return segments.isEmpty();
    }

    /**
     * Gives up the sealed segments up to this record, which the tables hold.
     *
     * @param reuse whether to keep the newest of them, to be overwritten
     */
    void release(long number, boolean reuse) throws IOException {
        List<WalSegment> unused = new ArrayList<>();
        synchronized (this) {
            released = number;
            // A segment that a crash or a failure left without a record begins after the last, and must go too.
            boolean releasesAll = open == null && number == last;
            long count = segments.stream()
                    .filter(each -> releasesAll || each.first() <= number)
                    .count();
            for (; count > (reuse ? 1 : 0); count--) {
                unused.add(segments.remove());
            }
        }
        // Outside the lock, since deleting a large file would hold up a commit.
        for (WalSegment segment : unused) {
            Files.deleteIfExists(segment.file());
        }
    }
}
