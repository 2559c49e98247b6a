package sluice.queue.order;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/** The stored state of one key under a {@link KeyRateLimiter}. Times are shard times. */
final class KeyRate {
    /** The offsets between which the held messages of one priority lie. */
    record Held(long first, long last) {}

    /** When the limiter next looks at this key; 0 for a key that it does not know. */
    long dueAtMs;

    /** When its latest first attempts went out, oldest first. */
    final Deque<Long> sentAtMs = new ArrayDeque<>(2);

    final NavigableMap<Integer, Held> heldByPriority = new TreeMap<>();

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(24).putVar(dueAtMs).putVar(sentAtMs.size());
        long previous = 0;
        for (long timeMs : sentAtMs) {
            out.putVar(timeMs - previous);
            previous = timeMs;
        }
        heldByPriority.forEach(
                (priority, held) -> out.putByte(priority).putVar(held.first).putVar(held.last));
        return out.toBytes();
    }

    static KeyRate read(byte @Nullable [] stored) {
        KeyRate rate = new KeyRate();
        if (stored != null) {
            ByteReader in = new ByteReader(stored);
            rate.dueAtMs = in.getVar();
            long timeMs = 0;
            for (int left = in.getVarInt(); left > 0; left--) {
                timeMs += in.getVar();
                rate.sentAtMs.add(timeMs);
            }
            while (in.hasMore()) {
                rate.heldByPriority.put(in.getByte(), new Held(in.getVar(), in.getVar()));
            }
        }
        return rate;
    }
}
