package sluice.queue.group;

import org.jspecify.annotations.Nullable;
import sluice.queue.order.Work;

/** What a group has done since the server started. Rates and latencies come from the difference of two copies. */
public final class Activity {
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
    /** By how many deliveries the consumer held. */
    final LatencyBands byConsumer = new LatencyBands();
    /** By how many the whole group held, for the deliveries that waited in no consumer's buffer. */
    final LatencyBands byGroup = new LatencyBands();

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
        byConsumer.add(lease.depth, tookMs);
        if (lease.depth == 1) {
            byGroup.add(lease.groupDepth, tookMs);
        }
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
}
