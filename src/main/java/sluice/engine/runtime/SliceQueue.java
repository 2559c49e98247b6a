package sluice.engine.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import sluice.setting.Units;

/**
 * The slices of long jobs that wait for a shard's thread. While the shard has other requests, all jobs together get a
 * quarter of its time. That also spreads out the flushes and compactions that their writes cause.
 */
final class SliceQueue<T> {
    private static final int REST_FACTOR = 3;

    /** The shard counts as busy for this long after a request that is not a slice. */
    private static final long BUSY_FOR_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private final Deque<T> waiting = new ArrayDeque<>();
    private final LongSupplier nanoTime;
    private long busyUntilNs;
    private long restUntilNs;

    SliceQueue(LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        busyUntilNs = nanoTime.getAsLong();
        restUntilNs = busyUntilNs;
    }

    void add(T slice) {
        waiting.add(slice);
    }

    void noteOtherRequest(long nowNs) {
        busyUntilNs = nowNs + BUSY_FOR_NS;
    }

    /** How long it is until the next slice may run. */
    long dueInMs() {
        if (waiting.isEmpty()) {
            return Units.INFINITE;
        }
        long restNs = restUntilNs - nanoTime.getAsLong();
        return restNs <= 0 ? 0 : Math.max(1, TimeUnit.NANOSECONDS.toMillis(restNs));
    }

    void runNext(Consumer<T> runner) {
        long startNs = nanoTime.getAsLong();
        runner.accept(waiting.remove());
        long endNs = nanoTime.getAsLong();
        restUntilNs = busyUntilNs - startNs > 0 ? endNs + REST_FACTOR * (endNs - startNs) : endNs;
    }

    void drain(Consumer<T> refuser) {
        waiting.forEach(refuser);
        waiting.clear();
    }
}
