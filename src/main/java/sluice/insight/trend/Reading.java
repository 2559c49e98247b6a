package sluice.insight.trend;

import sluice.queue.group.Activity;
import sluice.queue.progress.Totals;

/**
 * What is remembered of a group at one moment.
 *
 * @param consumers those that work: neither stuck nor benched
 * @param capacity the messages a second that a consumer could at least do, going by latencies; 0 if unknown
 * @param serviceMs how long a message took once it was started; 0 if unknown
 * @param serviceSeen false if buffers hid that time, so that it is only the least that fits the rate
 */
public record Reading(
        long atMs,
        Totals totals,
        Activity.Counts activity,
        long ready,
        int consumers,
        Bound bound,
        double capacity,
        double serviceMs,
        boolean serviceSeen) {

    /** What held waiting work back. */
    enum Bound {
        CONSUMERS,
        KEYS,
        /** A limit, a pause or the breaker, or no work waited. */
        OTHER
    }

    /** One that says nothing of the consumers' speed. */
    Reading(long atMs, Totals totals, Activity.Counts activity, long ready, int consumers, Bound bound) {
        this(atMs, totals, activity, ready, consumers, bound, 0, 0, false);
    }

    /** Whether work waited and only the consumers' speed held it back. */
    public boolean pressed() {
        return bound == Bound.CONSUMERS;
    }

    /** Messages that left the lag by being dealt with, not by being lost or skipped. */
    public long handled() {
        return totals.acked() + totals.ignored() + totals.dead() + totals.superseded();
    }

    /** False if the shard has reopened in between, and begun its counts again. */
    public boolean follows(Reading earlier) {
        return activity.deliveries() >= earlier.activity.deliveries() && totals.finished() >= earlier.totals.finished();
    }

    /** Rises while consumers fall behind, even if expiry or a limit keeps the lag flat. Resets do not move it. */
    long debt() {
        return totals.enqueued() - handled();
    }
}
