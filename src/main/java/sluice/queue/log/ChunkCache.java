package sluice.queue.log;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteWriter;

/**
 * The chunks that a shard's queues wrote or read last, within one budget however many queues there are. The budget is
 * large only while chunks have to be read from the store more than once, because the garbage collector has to copy all that
 * is here, which lengthens its pauses by about 10 ms at the largest size. The buffer in which the shard's next chunk is filled
 * is kept here too.
 */
public final class ChunkCache {
    private static final long BYTES_OF_ALL_SHARDS =
            Math.min(16L << 20, Runtime.getRuntime().maxMemory() / 16);

    /** Room for two ordinary chunks. A larger one than a shard's part is read from the store each time. */
    private static final long MIN_BYTES = 160 << 10;

    private static final long SMALL_BYTES = 1 << 20;
    private static final int REMEMBERED_EVICTIONS = 1024;

    /** The budget is halved once this many times its size has passed through with no chunk coming back. */
    private static final int SHRINK_AFTER = 16;

    private record Position(int queueId, long lastOffset) implements Comparable<Position> {
        @Override
        public int compareTo(Position other) {
            return queueId != other.queueId
                    ? Integer.compare(queueId, other.queueId)
                    : Long.compare(lastOffset, other.lastOffset);
        }
    }

    /** @param wasRead whether it came from the store, and not straight from the writer */
    private record Entry(Position position, boolean wasRead) {}

    private final TreeMap<Position, Chunk> chunks = new TreeMap<>();
    private final Deque<Entry> oldestFirst = new ArrayDeque<>();
    private final Set<Position> evicted = new LinkedHashSet<>();
    private final long maxBytes;
    private long budgetBytes;
    private long bytesSinceResize;
    private long bytes;
    private int lastQueueId;
    private @Nullable Chunk last;
    private @Nullable ByteWriter spare;

    public ChunkCache(int shards) {
        maxBytes = Math.max(MIN_BYTES, BYTES_OF_ALL_SHARDS / shards);
        resize(0);
    }

    @Nullable
    Chunk holding(int queueId, long offset) {
        if (last != null && queueId == lastQueueId && offset >= last.firstOffset() && offset <= last.lastOffset()) {
            return last;
        }
        Map.Entry<Position, Chunk> next = chunks.ceilingEntry(new Position(queueId, offset));
        if (next == null
                || next.getKey().queueId() != queueId
                || next.getValue().firstOffset() > offset) {
            return null;
        }
        lastQueueId = queueId;
        last = next.getValue();
        return last;
    }

    void add(int queueId, Chunk chunk, boolean wasRead) {
        Position position = new Position(queueId, chunk.lastOffset());
        if (chunks.putIfAbsent(position, chunk) == null) {
            oldestFirst.add(new Entry(position, wasRead));
            bytes += chunk.weight();
            bytesSinceResize += chunk.weight();
        }
        if (evicted.remove(position)) {
            resize(2 * budgetBytes);
        } else if (bytesSinceResize > SHRINK_AFTER * budgetBytes) {
            resize(budgetBytes / 2);
        }
        while (bytes > budgetBytes) {
            evictOldest();
        }
    }

    /** Somewhere to fill a chunk. The last such buffer is used again, since the processor's cache still has it. */
    ByteWriter takeBuffer(int expectedBytes) {
        ByteWriter buffer = spare != null ? spare : new ByteWriter(expectedBytes);
        spare = null;
        return buffer;
    }

    void returnBuffer(ByteWriter buffer) {
        if (spare == null && buffer.capacity() <= 2 * ChunkWriter.FULL_BYTES) {
            spare = buffer.clear();
        }
    }

    private void resize(long wantedBytes) {
        budgetBytes = Math.min(maxBytes, Math.max(SMALL_BYTES, wantedBytes));
        bytesSinceResize = 0;
    }

    private void evictOldest() {
        Entry oldest = oldestFirst.remove();
        last = null;
        bytes -= requireNonNull(chunks.remove(oldest.position())).weight();
        if (oldest.wasRead() && evicted.add(oldest.position()) && evicted.size() > REMEMBERED_EVICTIONS) {
            evicted.remove(evicted.iterator().next());
        }
    }
}
