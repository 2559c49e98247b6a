package sluice.queue.log;

import java.util.List;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.queue.mark.Pages;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;

/**
 * The messages that a queue holds: the offsets from {@link #first} up to {@link #next}, less the holes where one was
 * removed out of turn. Removing is bookkeeping; {@link #reclaim} gives the disk back. Its methods take and give
 * arrivals in shard time.
 */
public final class MessageLog {
    /** The group id under which the holes' pages are stored. */
    private static final int HOLES = 0;

    /** Below this, dropping last values one by one is cheaper than a range deletion. */
    private static final int MANY_MESSAGES = 1000;

    private final Records records;
    public final ShardClock clock;
    private final byte[] boundsKey;
    private final boolean lastValue;
    private final Chunks chunks;
    final Pages holes;
    final KeyIndex keys;
    private final Priorities priorities;
    private final LastValues lastValues;

    private long first;
    private long next;
    private long nextSaved;
    private long removedMessages;
    private long removedBytes;
    private long reclaimedBytes;
    private long lastArrivalMs;
    private boolean boundsChanged;

    public MessageLog(Records records, ShardClock clock, ChunkCache cache, int queueId, boolean lastValue) {
        this.records = records;
        this.clock = clock;
        this.lastValue = lastValue;
        boundsKey = Kind.LOG_BOUNDS.key().putInt(queueId).toBytes();
        chunks = new Chunks(records, clock, cache, queueId, lastValue);
        holes = new Pages(records, Kind.PAGE.key().putInt(queueId).putInt(HOLES).toBytes());
        keys = new KeyIndex(records, queueId);
        priorities = new Priorities(records, queueId);
        lastValues = new LastValues(records, queueId);
    }

    /** An append writes only its chunk, so the last chunk may know more than the bounds record. */
    public void load() {
        byte[] bounds = records.get(boundsKey);
        if (bounds != null) {
            ByteReader in = new ByteReader(bounds);
            first = in.getVar();
            next = in.getVar();
            chunks.resumeAt(in.getVar());
            removedMessages = in.getVar();
            removedBytes = in.getVar();
            reclaimedBytes = in.getVar();
            lastArrivalMs = in.getVar();
        }
        priorities.load();
        Chunk last = chunks.lastCommitted();
        if (last != null && last.lastOffset() >= next) {
            next = last.lastOffset() + 1;
            chunks.resumeAt(last.position(next));
            lastArrivalMs = last.arrivalMs(last.lastOffset());
        }
        nextSaved = next;
    }

    public long first() {
        return first;
    }

    public long next() {
        return next;
    }

    /** Messages before this offset are committed, or in the batch that is being committed. */
    public long nextSaved() {
        return nextSaved;
    }

    public long messages() {
        return next - removedMessages;
    }

    public long bytes() {
        return chunks.endPosition() - removedBytes;
    }

    /** 0 if nothing has arrived. */
    public long lastArrivalMs() {
        return lastArrivalMs;
    }

    public boolean isLastValue() {
        return lastValue;
    }

    public LastValues lastValues() {
        return lastValues;
    }

    public Priorities priorities() {
        return priorities;
    }

    public void setWatched(boolean watched) {
        chunks.setWatched(watched);
    }

    /** The message must carry the next offset, and an arrival time no earlier than the last. */
    public void append(StoredMessage message) {
        lastArrivalMs = clock.toShardTime(message.receivedAtMs());
        chunks.append(message, lastArrivalMs);
        priorities.set(message.offset(), message.lane().priority());
        records.countMessage();
        next++;
        if (message.key() != null && !lastValue) {
            keys.add(message.key(), message.offset());
        }
    }

    public boolean contains(long offset) {
        return offset >= first && offset < next && !(hasHoles() && holes.isFinished(offset));
    }

    /** The first offset held at or after this one, or {@link #next}. */
    public long nextHeld(long offset) {
        long from = Math.min(Math.max(offset, first), next);
        return hasHoles() ? holes.nextUnfinished(from, next) : from;
    }

    /** The slots of a page whose messages are held. */
    public RoaringBitmap held(long pageNumber) {
        RoaringBitmap slots = Page.slots(pageNumber, first, next);
        if (hasHoles()) {
            slots.andNot(holes.page(pageNumber).finished());
        }
        return slots;
    }

    public StoredMessage read(long offset) {
        return chunks.holding(offset, true).message(offset);
    }

    public Lane laneOf(long offset) {
        return chunks.holding(offset, true).lane(offset);
    }

    /** The chunk of an offset that is held, read without displacing what consumers have cached. */
    public Chunk glance(long offset) {
        return chunks.holding(offset, false);
    }

    public int bytesOf(long offset) {
        Chunk chunk = chunks.holding(offset, true);
        return (int) (chunk.position(offset + 1) - chunk.position(offset));
    }

    /** The bytes of a range whose every message is held. */
    public long bytesBetween(long from, long to) {
        return glance(to - 1).position(to) - glance(from).position(from);
    }

    /** Where the head's first so many bytes end, or the end of the head's chunk if that comes sooner. */
    public long endOfFirstBytes(long bytes) {
        Chunk chunk = chunks.holding(first, true);
        long end = first + 1;
        while (end <= chunk.lastOffset() && chunk.position(end) - chunk.position(first) < bytes) {
            end++;
        }
        return end;
    }

    public long arrivalMs(long offset) {
        return chunks.holding(offset, true).arrivalMs(offset);
    }

    /** The offset that divides the messages which arrived before a time from the rest. */
    public long offsetAt(long timeMs) {
        return offsetAt(timeMs, first);
    }

    public long offsetAtWallTime(long wallMs) {
        return offsetAt(clock.toShardTime(wallMs));
    }

    /** As {@link #offsetAt(long)}, at or after an offset. It searches in growing strides, so an answer close by costs few reads. */
    public long offsetAt(long timeMs, long from) {
        long low = timeMs > lastArrivalMs ? next : Math.max(from, first);
        long high = next;
        for (long stride = 1; low < high; stride = Math.min(2 * stride, next)) {
            long probe = Math.min(low + stride - 1, (low + high) >>> 1);
            long held = nextHeld(probe);
            Chunk chunk = held < high ? glance(held) : null;
            if (chunk == null) {
                high = probe;
            } else if (chunk.arrivalMs(chunk.lastOffset()) < timeMs) {
                low = chunk.lastOffset() + 1;
            } else if (chunk.arrivalMs(chunk.firstOffset()) >= timeMs) {
                high = Math.min(probe, chunk.firstOffset());
            } else {
                return Math.max(low, chunk.offsetAt(timeMs));
            }
        }
        return low;
    }

    /** Offsets from {@code from} on that were written with this key, in order. Some may since have become holes. */
    public List<Long> offsetsOf(String key, long from, int limit) {
        if (!lastValue) {
            return keys.offsets(key, Math.max(from, first), next, limit);
        }
        LastValues.Latest latest = lastValues.get(key);
        return latest == null || latest.offset() < from ? List.of() : List.of(latest.offset());
    }

    /** Removes one message, wherever it stands. A superseded one leaves its key to its successor. */
    public void remove(long offset, Mark why) {
        Chunk chunk = chunks.holding(offset, !lastValue);
        String key =
                (lastValue && why != Mark.SUPERSEDED) ? chunk.message(offset).key() : null;
        if (key != null) {
            lastValues.remove(key);
        }
        holes.pageOf(offset).add(why, Page.slotOf(offset));
        removedMessages++;
        removedBytes += chunk.position(offset + 1) - chunk.position(offset);
        boundsChanged = true;
        if (nextHeld(chunk.firstOffset()) > chunk.lastOffset()) {
            chunks.delete(chunk);
        }
        first = nextHeld(first);
    }

    /** Removes messages from the head towards an offset, stopping early if that takes more than so many steps. Returns the steps. */
    public int dropBefore(long offset, int maxSteps) {
        if (offset >= next && (!lastValue || messages() > MANY_MESSAGES)) {
            dropAll();
        }
        int step = 0;
        for (; step < maxSteps && first < offset; step++) {
            if (lastValue) {
                remove(first, Mark.EVICTED);
            } else {
                dropStretch(hasHoles() ? holes.nextFinished(first, offset) : offset);
            }
        }
        return step;
    }

    private void dropStretch(long end) {
        long start = chunks.holding(first, true).position(first);
        removedBytes += chunks.holding(end - 1, true).position(end) - start;
        removedMessages += end - first;
        first = end;
        first = nextHeld(end);
        boundsChanged = true;
    }

    private void dropAll() {
        if (first < next) {
            first = next;
            removedMessages = next;
            removedBytes = chunks.endPosition();
            boundsChanged = true;
            if (lastValue) {
                lastValues.clear();
            }
        }
    }

    /** Every offset below the first is removed, so any further removal is a hole. */
    private boolean hasHoles() {
        return removedMessages > first;
    }

    /** What has been removed since the last {@link #reclaim}. */
    public long unreclaimedBytes() {
        return removedBytes - reclaimedBytes;
    }

    /** Deletes the records of everything before the first offset. */
    public void reclaim() {
        chunks.deleteBefore(first);
        keys.dropBefore(first, first == next);
        holes.prune(first);
        reclaimedBytes = removedBytes;
        boundsChanged = true;
    }

    /** Takes the figures that a {@link LogRepair} has counted. */
    void restate(long nextOffset, long messages, long bytes) {
        next = nextOffset;
        first = holes.nextUnfinished(first, next);
        removedMessages = next - messages;
        removedBytes = chunks.endPosition() - bytes;
        reclaimedBytes = 0;
        boundsChanged = true;
    }

    /** Writes the chunk that is being filled. */
    public void seal() {
        chunks.seal();
    }

    /** Writes what is still only in memory. */
    public void save() {
        nextSaved = next;
        chunks.seal();
        holes.save();
        priorities.save();
        if (boundsChanged) {
            boundsChanged = false;
            ByteWriter out = new ByteWriter(48).putVar(first).putVar(next).putVar(chunks.endPosition());
            out.putVar(removedMessages)
                    .putVar(removedBytes)
                    .putVar(reclaimedBytes)
                    .putVar(lastArrivalMs);
            records.put(boundsKey, out.toBytes());
        }
    }
}
