package sluice.queue.log;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;

/** Writes one queue's chunks and reads them back. */
final class Chunks {
    private static final int READ_AHEAD_CHUNKS = 128;
    private static final int READ_AHEAD_BYTES = 16 * 1024;

    private final Records records;
    private final ShardClock clock;
    private final ChunkCache cache;
    private final int queueId;
    private final byte[] prefix;
    private final boolean singles;
    private @Nullable ChunkWriter filling;
    private long fillingLastOffset;
    private long endPosition;
    private int usualBytes = 256;
    private boolean watched;

    /** @param singles one message a chunk, so that removing a message frees its disk */
    Chunks(Records records, ShardClock clock, ChunkCache cache, int queueId, boolean singles) {
        this.records = records;
        this.cache = cache;
        this.clock = clock;
        this.queueId = queueId;
        this.singles = singles;
        prefix = Kind.CHUNK.key().putInt(queueId).toBytes();
    }

    @Nullable
    Chunk lastCommitted() {
        Records.Entry entry = records.lastCommitted(prefix, Records.end(prefix));
        return entry == null ? null : chunk(entry);
    }

    /** The bytes of every message ever appended. */
    long endPosition() {
        return endPosition;
    }

    void resumeAt(long position) {
        endPosition = position;
    }

    /** Whether new chunks are likely to be read at once, and so worth caching. */
    void setWatched(boolean watched) {
        this.watched = watched;
    }

    void append(StoredMessage message, long arrivalMs) {
        if (filling != null && filling.bytes() + message.message().weight() > ChunkWriter.FULL_BYTES) {
            seal();
        }
        if (filling == null) {
            filling = new ChunkWriter(cache.takeBuffer(usualBytes));
        }
        endPosition += filling.add(message, arrivalMs);
        fillingLastOffset = message.offset();
        if (singles) {
            seal();
        }
    }

    void seal() {
        if (filling != null) {
            byte[] value = filling.finish(endPosition);
            usualBytes = Math.min(value.length + value.length / 4, ChunkWriter.FULL_BYTES);
            cache.returnBuffer(filling.messages);
            filling = null;
            records.put(key(fillingLastOffset), value);
            if (watched) {
                cache.add(queueId, new Chunk(fillingLastOffset, value, clock), false);
            }
        }
    }

    /** @param keep whether the caller reads on from here, so that caching and reading ahead pay */
    Chunk holding(long offset, boolean keep) {
        Chunk cached = cache.holding(queueId, offset);
        if (cached != null) {
            return cached;
        }
        List<Records.Entry> found = find(offset, keep);
        if (found.isEmpty() && filling != null) {
            seal();
            return holding(offset, keep);
        }
        Chunk chunk = found.isEmpty() ? null : chunk(found.get(0));
        if (chunk == null || chunk.firstOffset() > offset) {
            throw new IllegalStateException("queue " + queueId + " has no chunk for offset " + offset);
        }
        if (keep) {
            cache.add(queueId, chunk, true);
            found.subList(1, found.size()).forEach(entry -> cache.add(queueId, chunk(entry), true));
        }
        return chunk;
    }

    private List<Records.Entry> find(long offset, boolean readAhead) {
        byte[] key = key(offset);
        if (singles) {
            // A scan would wade through the deletions of superseded values.
            byte[] value = records.get(key);
            return value == null ? List.of() : List.of(new Records.Entry(key, value));
        }
        return records.scan(key, Records.end(prefix), readAhead ? READ_AHEAD_CHUNKS : 1, READ_AHEAD_BYTES);
    }

    void delete(Chunk chunk) {
        records.delete(key(chunk.lastOffset()));
    }

    void deleteBefore(long offset) {
        seal();
        records.deleteRange(prefix, key(offset));
    }

    private Chunk chunk(Records.Entry entry) {
        return new Chunk(entry.keyAfter(prefix).getLong(), entry.value(), clock);
    }

    private byte[] key(long lastOffset) {
        return ByteWriter.startingWith(prefix).putLong(lastOffset).toBytes();
    }
}
