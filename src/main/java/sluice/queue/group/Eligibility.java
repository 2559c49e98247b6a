package sluice.queue.group;

import static java.util.Objects.requireNonNull;

import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.StoredMessage;
import sluice.queue.order.Candidates;
import sluice.queue.order.KeyOrder;
import sluice.queue.order.KeyRateLimiter;
import sluice.queue.order.Work;
import sluice.queue.progress.Failure;
import sluice.queue.spec.GroupSpec;

/** Decides whether an unfinished message may go out now, and counts the steps of a round. */
final class Eligibility implements Candidates {
    /** For a group without a deadline. */
    private static final long FRESH_MS = 1000;

    private static final int STEPS_PER_ROUND = 4000;

    /** Were out together when a connection was lost, so one of them may be what killed it. */
    final NavigableSet<Long> suspects = new TreeSet<>();

    /** Suspects that the rate limit of their key holds. They are suspects again once it releases them. */
    private final NavigableSet<Long> heldSuspects = new TreeSet<>();

    private final GroupState group;
    private final LongConsumer revisit;
    private long nowMs;
    private int steps;
    private long freshFrom;
    private long blocked;

    Eligibility(GroupState group, LongConsumer revisit) {
        this.group = group;
        this.revisit = revisit;
    }

    void beginRound(long atMs) {
        nowMs = atMs;
        steps = STEPS_PER_ROUND;
        if (group.progress.held() == 0) {
            heldSuspects.clear();
        }
    }

    void rewind() {
        freshFrom = 0;
        blocked = 0;
    }

    /** How often since the last rewind a message was behind another of its key. */
    long blocked() {
        return blocked;
    }

    @Override
    public boolean step() {
        return steps-- > 0;
    }

    @Override
    public boolean exhausted() {
        return steps < 0;
    }

    @Override
    public long freshFrom() {
        boolean any = group.spec.order() == GroupSpec.Order.FRESH_FIRST && group.log.lastArrivalMs() >= freshSinceMs();
        return any ? freshFrom : Long.MAX_VALUE;
    }

    /** With a deadline, a message is fresh while it has half of that left, so that few are passed over that could still meet it. */
    private long freshSinceMs() {
        Long deadlineMs = group.spec.deadlineMs();
        return nowMs - (deadlineMs == null ? FRESH_MS : deadlineMs / 2);
    }

    @Override
    public boolean isFresh(long offset) {
        boolean fresh = group.log.arrivalMs(offset) >= freshSinceMs();
        freshFrom = fresh ? freshFrom : group.log.offsetAt(freshSinceMs(), offset + 1);
        return fresh;
    }

    @Override
    public @Nullable Work available(long offset) {
        return available(offset, nowMs);
    }

    @Nullable
    Work suspect(long offset, long dueByMs) {
        Work work = group.progress.isUnfinished(offset) ? available(offset, dueByMs) : null;
        if (group.progress.isHeld(offset)) {
            heldSuspects.add(offset);
        }
        return work;
    }

    /** Returns whether the released message was a suspect. */
    boolean resumeSuspect(long offset) {
        return heldSuspects.remove(offset) && suspects.add(offset);
    }

    /** Null if it is out, not yet due, behind another of its key, perhaps expired, or over its key's rate limit. */
    private @Nullable Work available(long offset, long dueByMs) {
        if (group.leases.on(offset) != null
                || (!suspects.isEmpty() && suspects.contains(offset))
                || group.progress.isHeld(offset)) {
            return null;
        }
        boolean retry = group.progress.isWaiting(offset);
        Failure failure = retry ? group.retries.failureOf(offset) : Failure.NONE;
        if (failure.atMs() > dueByMs) {
            return null;
        }
        StoredMessage message = failure.copy() != null ? failure.copy() : group.log.read(offset);
        String key = message.key();
        if (key != null && group.spec.order() == GroupSpec.Order.PER_KEY && isBehind(key, offset)) {
            blocked++;
            return null;
        }
        Work work = new Work(message, failure, retry);
        return group.expiry.isInDoubt(message, failure) || (key != null && holdForKey(key, work)) ? null : work;
    }

    private boolean isBehind(String key, long offset) {
        if (group.leases.holdKey(key)) {
            return true;
        }
        long head = group.keyOrder.head(key);
        if (head == KeyOrder.NONE || head >= offset) {
            return false;
        }
        // If the one before it expired or was evicted, nobody has announced it, and busy consumers put off the rescan.
        if (group.progress.isReady(head)) {
            revisit.accept(head);
        }
        return true;
    }

    /** Returns whether the message has to wait. A redriven one already waits as a retry does, so it just waits longer. */
    private boolean holdForKey(String key, Work work) {
        KeyRateLimiter limiter = group.keyLimiter;
        long readyAtMs = limiter == null || !work.isFirstAttempt() ? nowMs : limiter.readyAtMs(key, nowMs);
        if (readyAtMs <= nowMs) {
            return false;
        }
        if (work.retry()) {
            group.retries.schedule(work.message().offset(), work.failure(), readyAtMs - nowMs, nowMs);
        } else {
            requireNonNull(limiter).hold(key, work.message().offset(), nowMs);
        }
        return true;
    }
}
