package sluice.insight.trend;

import org.jspecify.annotations.Nullable;

/** Follows the runs and pauses of a queue's arrivals, to tell a flow that has ended from a batch between runs. */
public final class Flow {
    /** @param rate the messages a second while it flowed */
    public record Stop(long silentMs, long flowedMs, double rate) {}

    private static final long MIN_RUN_MS = 60_000;
    private static final long DAY_MS = 86_400_000;
    private static final int MIN_IN_WINDOW = 20;

    private long startMs;
    private long startCount;
    private long lastMs;
    private long lastCount;

    /** The longest pause that arrivals have come back from, and the longest run before a pause. */
    private long pauseMs;

    private long earlierRunMs;

    Flow(long count, long nowMs) {
        begin(count, nowMs);
    }

    private void begin(long count, long nowMs) {
        startMs = nowMs;
        lastMs = nowMs;
        startCount = count;
        lastCount = count;
    }

    /** @param count all that the queue has been offered */
    void add(long count, long nowMs, Window window) {
        if (count == lastCount) {
            return;
        }
        if (count < lastCount || nowMs - lastMs > window.ms() / 2) {
            // The wait for the first message is no pause.
            pauseMs = lastCount == startCount && pauseMs == 0 ? 0 : Math.max(pauseMs, nowMs - lastMs);
            earlierRunMs = Math.max(earlierRunMs, lastMs - startMs);
            begin(count, nowMs);
        }
        lastMs = nowMs;
        lastCount = count;
        // A run that far outlasts the earlier ones is not another of the same batch.
        if (lastMs - startMs > Math.min(DAY_MS, Math.max(2 * earlierRunMs, window.memoryMs()))) {
            pauseMs = 0;
            earlierRunMs = 0;
        }
    }

    /** Null unless a steady flow has ended. That is news for as long as it had lasted, and at most a day. */
    @Nullable
    Stop stop(long count, long nowMs, Window window) {
        long flowedMs = lastMs - startMs;
        long silentMs = nowMs - lastMs;
        double rate = Stretch.share(1000 * (lastCount - startCount), flowedMs);
        boolean steady =
                flowedMs >= Math.max(MIN_RUN_MS, window.memoryMs()) && rate * window.ms() / 1000 >= MIN_IN_WINDOW;
        long patienceMs = Math.max(window.ms(), 2 * pauseMs);
        boolean silent = count == lastCount && silentMs >= patienceMs;
        return steady && silent && silentMs - patienceMs <= Math.min(DAY_MS, flowedMs)
                ? new Stop(silentMs, flowedMs, rate)
                : null;
    }
}
