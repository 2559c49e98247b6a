package sluice.queue.group;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.queue.order.Work;

/** What a group has done since the server started. Rates and latencies come from the difference of two copies. */
public final class Activity {
    /** Depths of 1, 2, up to 4, up to 8 and so on; the last band has no end. */
    private static final int BANDS = 16;

    /** Shared by all groups that have not delivered yet, of which there may be thousands. */
    private static final Counts NOTHING_YET = new Counts(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);

    /** Groups that have delivered fewer have too little to compare, and are spared the memory. */
    private static final int TIMED_FROM = 32;

    long deliveries;

    long redeliveries;
    long failures;
    long timeouts;
    long busies;
    long throttledRounds;
    long due;
    long late;

    private long answers;
    private long latencySumMs;
    private long retryAnswers;
    private long firstFailures;
    private long repeatFailures;
    private long crashes;
    private long crashedAtMs = Long.MIN_VALUE;
    private @Nullable SlowOrigins origins;
    /** For each band: answers, the sum of their depths and the sum of their latencies. */
    private long[] bands = {};

    /**
     * @param answers deliveries that ended in an outcome or a timeout, over which {@code latencySumMs} is summed
     * @param failures retries, rejects and timeouts
     * @param throttledRounds rounds of dispatch that the rate limit ended
     * @param retryAnswers answers for messages that had failed before
     * @param firstFailures retries and timeouts of messages that had not
     * @param repeatFailures retries and timeouts of messages that had
     * @param crashes losses of a consumer that had joined since the last one counted. Losing all of them once counts as one
     * @param due messages that have reached the group's deadline
     * @param late those of them that were neither acked nor ignored by then
     */
    public record Counts(
            long deliveries,
            long redeliveries,
            long answers,
            long latencySumMs,
            long failures,
            long timeouts,
            long busies,
            long throttledRounds,
            long retryAnswers,
            long firstFailures,
            long repeatFailures,
            long crashes,
            long due,
            long late) {}

    /** The answers to deliveries that were made while their consumer held about the same number. */
    public record Band(long answers, long depthSum, long latencySumMs) {}

    Activity() {}

    void delivered(Lease lease, Work work) {
        deliveries++;
        redeliveries += work.retry() ? 1 : 0;
        if (deliveries > TIMED_FROM) {
            origins = origins == null ? new SlowOrigins() : origins;
            lease.origin = origins.sample(work.message(), lease.secret, lease.deliveredAtMs);
        }
    }

    /** Call it while the lease is still among its consumer's. */
    void time(Lease lease, long nowMs) {
        if (lease.origin != null && origins != null) {
            origins.answered(lease.origin, nowMs - lease.deliveredAtMs, nowMs - lease.worker.runsFromMs(lease));
        }
    }

    SlowOrigins.@Nullable Slowest slowest() {
        return origins == null ? null : origins.slowest();
    }

    void lost(Worker worker, long nowMs) {
        if (worker.sinceMs >= crashedAtMs) {
            crashes++;
            crashedAtMs = nowMs;
        }
    }

    void answered(Lease lease, boolean success, long nowMs) {
        long tookMs = nowMs - lease.deliveredAtMs;
        answers++;
        latencySumMs += tookMs;
        retryAnswers += lease.retry ? 1 : 0;
        firstFailures += success || lease.retry ? 0 : 1;
        repeatFailures += !success && lease.retry ? 1 : 0;
        int at = 3 * Math.min(BANDS - 1, Integer.SIZE - Integer.numberOfLeadingZeros(lease.depth - 1));
        if (at >= bands.length) {
            bands = Arrays.copyOf(bands, at + 3);
        }
        bands[at]++;
        bands[at + 1] += lease.depth;
        bands[at + 2] += tookMs;
    }

    Counts counts() {
        return deliveries == 0 && throttledRounds == 0 && failures == 0 && crashes == 0 && due == 0
                ? NOTHING_YET
                : new Counts(
                        deliveries,
                        redeliveries,
                        answers,
                        latencySumMs,
                        failures,
                        timeouts,
                        busies,
                        throttledRounds,
                        retryAnswers,
                        firstFailures,
                        repeatFailures,
                        crashes,
                        due,
                        late);
    }

    List<Band> bands() {
        return IntStream.range(0, bands.length / 3)
                .mapToObj(band -> new Band(bands[3 * band], bands[3 * band + 1], bands[3 * band + 2]))
                .toList();
    }
}
