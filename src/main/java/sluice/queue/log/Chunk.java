package sluice.queue.log;

import sluice.record.ByteReader;
import sluice.record.ShardClock;
import sluice.setting.Units;

/**
 * Consecutive messages stored as one value: a summary, a table of arrival times and sizes, then the messages. Searching
 * by time and expiring need only the first two. Arrivals are stored in shard time, and messages come out in wall time.
 */
public final class Chunk {
    private final byte[] stored;
    private final ShardClock clock;
    private final long firstOffset;
    private final long endPosition;
    private final long minEventTimeMs;
    private final long maxEventTimeMs;
    private final long earliestExpiryMs;
    private final long[] arrivalsMs;
    private final int[] starts;

    Chunk(long lastOffset, byte[] stored, ShardClock clock) {
        this.clock = clock;
        this.stored = stored;
        ByteReader in = new ByteReader(stored);
        int count = in.getVarInt();
        firstOffset = lastOffset - count + 1;
        endPosition = in.getVar();
        minEventTimeMs = in.getVar();
        maxEventTimeMs = minEventTimeMs + in.getVar();
        long expiry = in.getVar();
        earliestExpiryMs = expiry == 0 ? Units.INFINITE : expiry;
        arrivalsMs = new long[count];
        starts = new int[count + 1];
        for (int i = 0; i < count; i++) {
            arrivalsMs[i] = (i == 0 ? 0 : arrivalsMs[i - 1]) + in.getVar();
            starts[i + 1] = starts[i] + in.getVarInt();
        }
        for (int i = 0; i <= count; i++) {
            starts[i] += in.position();
        }
    }

    public long firstOffset() {
        return firstOffset;
    }

    public long lastOffset() {
        return firstOffset + arrivalsMs.length - 1;
    }
    /** An event time is a device's own, or follows the arrival time, and these two bounds hold for both sorts. */
    public long minEventTimeMs() {
        return minEventTimeMs + Math.min(0, wallOffsetMs());
    }

    public long maxEventTimeMs() {
        return maxEventTimeMs + Math.max(0, wallOffsetMs());
    }

    public long earliestExpiryMs() {
        return earliestExpiryMs == Units.INFINITE ? Units.INFINITE : earliestExpiryMs + Math.min(0, wallOffsetMs());
    }

    private long wallOffsetMs() {
        return clock.toWall(arrivalsMs[0]) - arrivalsMs[0];
    }

    long arrivalMs(long offset) {
        return arrivalsMs[index(offset)];
    }

    /** The first offset that arrived at or after a time, which must not be later than the last arrival. */
    long offsetAt(long timeMs) {
        int index = 0;
        while (arrivalsMs[index] < timeMs) {
            index++;
        }
        return firstOffset + index;
    }

    public StoredMessage message(long offset) {
        return StoredMessage.read(
                offset, clock.toWall(arrivalMs(offset)), new ByteReader(stored, starts[index(offset)]));
    }

    public Lane lane(long offset) {
        ByteReader in = new ByteReader(stored, starts[index(offset)]);
        return StoredMessage.readLane(in.getByte(), in);
    }

    /** The bytes of all messages that the log ever took before this offset, which may be one past the last. */
    long position(long offset) {
        return endPosition - (stored.length - starts[index(offset)]);
    }

    public int weight() {
        return 200 + stored.length + 12 * arrivalsMs.length;
    }

    private int index(long offset) {
        return (int) (offset - firstOffset);
    }
}
