package sluice.queue.group;

import org.jspecify.annotations.Nullable;
import sluice.queue.order.Work;

/** One delivery that its consumer has not answered. */
final class Lease {
    final Worker worker;
    final long secret;
    final long offset;
    final @Nullable String key;
    final int attempt;
    final long deliveredAtMs;

    /** Whether the message had failed before. */
    final boolean retry;

    /** False once the message has been taken back or finished otherwise; the lease then only holds its slot and key. */
    boolean live = true;

    boolean timedOut;
    boolean probe;
    boolean solo;

    /** When the delivery just before it was settled. The lease runs from the latest such time at or before it. */
    long restartedAtMs;

    long extendedUntilMs;
    /** How many deliveries its consumer held with this one, of all the queue's parts. */
    int depth;
    /** How many the whole group held. */
    int groupDepth;

    long numberInWorker;
    long numberInGroup;

    /** Null unless the delivery is timed for {@link SlowOrigins}. */
    SlowOrigins.@Nullable Origin origin;

    @Nullable
    Lease earlier;

    @Nullable
    Lease later;

    Lease(Worker worker, long secret, Work work, long nowMs) {
        this.worker = worker;
        this.secret = secret;
        offset = work.message().offset();
        key = work.message().key();
        attempt = work.failure().attempts() + 1;
        retry = work.retry();
        deliveredAtMs = nowMs;
        restartedAtMs = nowMs;
    }
}
