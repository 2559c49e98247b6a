package sluice.queue.log;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The chunks that a shard's queues wrote or read last, within one budget however many queues there are. */
public final class ChunkCache {
    private static final long BYTES_OF_ALL_SHARDS =
            Math.min(16L << 20, Runtime.getRuntime().maxMemory() / 16);

    /** Room for two ordinary chunks. A larger one than a shard's part is read from the store each time. */
    private static final long MIN_BYTES = 160 << 10;

    private record Position(int queueId, long lastOffset) implements Comparable<Position> {
        @Override
        public int compareTo(Position other) {
            return queueId != other.queueId
                    ? Integer.compare(queueId, other.queueId)
                    : Long.compare(lastOffset, other.lastOffset);
        }
    }

    private final TreeMap<Position, Chunk> chunks = new TreeMap<>();
    private final Deque<Position> oldestFirst = new ArrayDeque<>();
    private final long budgetBytes;
    private long bytes;
    private int lastQueueId;
    private @Nullable Chunk last;

    public ChunkCache(int shards) {
        budgetBytes = Math.max(MIN_BYTES, BYTES_OF_ALL_SHARDS / shards);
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

    void add(int queueId, Chunk chunk) {
        Position position = new Position(queueId, chunk.lastOffset());
        if (chunks.putIfAbsent(position, chunk) == null) {
            oldestFirst.add(position);
            bytes += chunk.weight();
        }
        while (bytes > budgetBytes) {
            last = null;
            bytes -= requireNonNull(chunks.remove(oldestFirst.remove())).weight();
        }
    }
}
