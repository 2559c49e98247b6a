package sluice.queue.pacing;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/** At most so many messages in any span of the window's length. */
final class SlidingWindow implements RateLimiter {
    private static final class Slice {
        final long startMs;
        long lastMs;
        long count;

        Slice(long startMs) {
            this.startMs = startMs;
        }
    }

    private final long limit;
    private final long windowMs;
    private final long sliceMs;
    private final Deque<Slice> slices = new ArrayDeque<>();
    private long inWindow;

    /** @param maxSlices bounds memory. A message is remembered until its whole slice has left the window, so the limit holds */
    SlidingWindow(long limit, long windowMs, int maxSlices) {
        sliceMs = Math.max(1, windowMs / maxSlices);
        this.limit = limit;
        this.windowMs = windowMs;
    }

    /** Counts what another window has let through, too. */
    SlidingWindow after(@Nullable SlidingWindow earlier) {
        if (earlier != null) {
            earlier.slices.forEach(slice -> take(slice.lastMs, slice.count));
        }
        return this;
    }

    long room(long nowMs) {
        while (!slices.isEmpty() && slices.getFirst().lastMs + windowMs <= nowMs) {
            inWindow -= slices.removeFirst().count;
        }
        return limit - inWindow;
    }

    @Override
    public long readyAtMs(long nowMs) {
        return room(nowMs) > 0 ? nowMs : slices.getFirst().lastMs + windowMs;
    }

    @Override
    public void take(long nowMs) {
        take(nowMs, 1);
    }

    void take(long nowMs, long count) {
        if (slices.isEmpty() || nowMs - slices.getLast().startMs >= sliceMs) {
            slices.add(new Slice(nowMs));
        }
        slices.getLast().lastMs = nowMs;
        slices.getLast().count += count;
        inWindow += count;
    }

    /** Writes each slice by its age. */
    void write(ByteWriter out, long nowMs) {
        slices.forEach(slice -> out.putVar(nowMs - slice.lastMs).putVar(slice.count));
    }

    void read(ByteReader in, long writtenAtMs) {
        while (in.hasMore()) {
            take(writtenAtMs - in.getVar(), in.getVar());
        }
    }
}
