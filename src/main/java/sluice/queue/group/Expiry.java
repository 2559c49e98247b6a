package sluice.queue.group;

import static java.util.Objects.requireNonNull;

import sluice.queue.log.Chunk;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.progress.Failure;
import sluice.record.ShardClock;
import sluice.setting.Units;

/**
 * Expires what is past the group's ttl or its own Message Expiry, whether or not anyone consumes. Stale messages mostly
 * stand at the head, which is checked on every tick; a slower pass over the whole backlog finds those out of order. Deadlines are wall times.
 */
final class Expiry {
    private static final int CHUNKS_PER_SLICE = 64;

    /** Publishers wait for a slice, so it ends with the chunk in which it has expired this many. */
    private static final int EXPIRED_PER_SLICE = 1000;

    private static final int EXPIRED_PER_TICK_OF_PASS = 10_000;
    private static final int REDRIVEN_PER_TICK_OF_PASS = 256;

    /** A pass is followed by a rest this many times as long. */
    private static final int REST_FACTOR = 10;

    private static final long NOT_PASSING = -1;

    private final GroupState group;

    private long expired;
    private long headCursor;
    private long passCursor = NOT_PASSING;
    private long redrivenCursor;
    private long passBeganMs;
    private long passEarliestMs;
    private long restUntilMs;

    Expiry(GroupState group) {
        this.group = group;
    }

    /** The ttl has changed, or old messages have become unfinished. */
    void reconsider() {
        group.progress.setEarliestExpiry(0);
        restUntilMs = 0;
        headCursor = 0;
        passCursor = NOT_PASSING;
    }

    void appended(StoredMessage message) {
        expect(Math.min(message.expiresAtMs(), staleAtMs(message.eventTimeMs())));
    }

    void redriven(StoredMessage message) {
        expect(Math.min(message.expiresAtMs(), staleAtMs(group.context.wallMs())));
    }

    /** Whether the message is past its time by the system clock. It is not delivered then. */
    boolean isOverdue(StoredMessage message, Failure failure) {
        return deadlineMs(message, failure) <= group.context.wallMs();
    }

    /** Whether it is overdue only by time that the clock has yet to confirm. It then waits, and does not expire. */
    boolean isInDoubt(StoredMessage message, Failure failure) {
        ShardClock clock = group.context.clock();
        if (clock.unconfirmedMs() == 0 || !isOverdue(message, failure)) {
            return false;
        }
        boolean timedByShard = message.eventTimeMs() == message.receivedAtMs() && failure.copy() == null;
        long doubtMs = timedByShard ? clock.unconfirmedDowntimeSince(message.receivedAtMs()) : clock.unconfirmedMs();
        return deadlineMs(message, failure) + doubtMs > clock.wallMs();
    }

    private long deadlineMs(StoredMessage message, Failure failure) {
        return Math.min(message.expiresAtMs(), staleAtMs(message.offset(), message.eventTimeMs(), failure));
    }

    /** When the ttl takes a message. */
    long staleAtMs(long offset, long eventTimeMs, Failure failure) {
        return group.spec.ttlMs() == Units.INFINITE
                ? Units.INFINITE
                : staleAtMs(ttlFromMs(offset, eventTimeMs, failure));
    }

    /** When a message's ttl begins. A redrive, or a replay of what had expired, restarts it. */
    long ttlFromMs(long offset, long eventTimeMs, Failure failure) {
        long restartedAtMs = Math.max(failure.redrivenAtMs(), group.progress.reprievedAtMs(offset));
        return restartedAtMs == 0
                ? eventTimeMs
                : Math.max(eventTimeMs, group.context.clock().toWall(restartedAtMs));
    }

    private long staleAtMs(long eventTimeMs) {
        return group.spec.ttlMs() == Units.INFINITE ? Units.INFINITE : eventTimeMs + group.spec.ttlMs();
    }

    /** The shard time at which something may next expire. */
    long dueAtMs(long nowMs) {
        long earliestMs = passCursor == NOT_PASSING ? group.progress.earliestExpiryMs() : 0;
        return earliestMs == Units.INFINITE ? Units.INFINITE : nowMs + Math.max(0, earliestMs - group.context.wallMs());
    }

    /** Returns whether the head has more to expire at once. */
    boolean sweepHead() {
        long wallMs = group.context.wallMs();
        if (wallMs < group.progress.earliestExpiryMs()) {
            return false;
        }
        long enough = expired + EXPIRED_PER_SLICE;
        for (int chunks = 0; chunks < CHUNKS_PER_SLICE && expired < enough; chunks++) {
            headCursor = group.progress.nextUnfinished(headCursor);
            if (headCursor >= group.log.next()) {
                return false;
            }
            Chunk chunk = group.log.glance(headCursor);
            sweep(chunk, headCursor);
            if (staleAtMs(chunk.maxEventTimeMs()) > wallMs
                    && group.progress.nextUnfinished(headCursor) <= chunk.lastOffset()) {
                return false;
            }
            headCursor = chunk.lastOffset() + 1;
        }
        return true;
    }

    /** Reads at least one chunk if any is due, and at most so many. Returns how many. */
    int continuePass(long nowMs, int allowance) {
        if (passCursor == NOT_PASSING) {
            if (group.context.wallMs() < group.progress.earliestExpiryMs() || nowMs < restUntilMs) {
                return 0;
            }
            passCursor = group.progress.floor();
            redrivenCursor = 0;
            passBeganMs = nowMs;
            passEarliestMs = Units.INFINITE;
        }
        long enough = expired + EXPIRED_PER_TICK_OF_PASS;
        boolean moreRedriven = sweepRedriven();
        for (int chunks = 0; ; chunks++) {
            passCursor = group.progress.nextUnfinished(passCursor);
            if (passCursor >= group.log.next()) {
                if (!moreRedriven) {
                    passCursor = NOT_PASSING;
                    group.progress.setEarliestExpiry(passEarliestMs);
                    restUntilMs = nowMs + REST_FACTOR * (nowMs - passBeganMs);
                }
                return chunks;
            }
            if (chunks >= Math.max(1, allowance) || expired >= enough) {
                return chunks;
            }
            Chunk chunk = group.log.glance(passCursor);
            sweep(chunk, passCursor);
            passCursor = chunk.lastOffset() + 1;
        }
    }

    /** These have their own copies, so no chunk may lead to them. Returns whether more may be left. */
    private boolean sweepRedriven() {
        for (int seen = 0; seen < REDRIVEN_PER_TICK_OF_PASS; seen++) {
            redrivenCursor = group.progress.nextRedriven(redrivenCursor);
            if (redrivenCursor >= group.log.next()) {
                return false;
            }
            Failure failure = group.retries.failureOf(redrivenCursor);
            expireOrExpect(requireNonNull(failure.copy()), failure);
            redrivenCursor++;
        }
        return true;
    }

    private void sweep(Chunk chunk, long from) {
        ShardClock clock = group.context.clock();
        long chunkEarliestMs = Math.min(chunk.earliestExpiryMs(), staleAtMs(chunk.minEventTimeMs()));
        if (chunkEarliestMs > clock.wallMs()) {
            expect(chunkEarliestMs);
            return;
        }
        boolean allStale = staleAtMs(chunk.maxEventTimeMs()) <= clock.wallMs() - clock.unconfirmedMs();
        for (long offset = from; offset <= chunk.lastOffset(); offset++) {
            if (!group.progress.isUnfinished(offset)) {
                continue;
            }
            boolean redriven = group.progress.waiting() > 0 && group.progress.has(Mark.REDRIVEN, offset);
            if (allStale && !redriven && group.progress.reprievedAtMs(offset) == 0 && group.leases.on(offset) == null) {
                expire(offset);
            } else {
                expireOrExpect(chunk.message(offset), redriven ? group.retries.failureOf(offset) : Failure.NONE);
            }
        }
    }

    private void expireOrExpect(StoredMessage message, Failure failure) {
        if (isOverdue(message, failure) && !isInDoubt(message, failure) && group.leases.on(message.offset()) == null) {
            expire(message.offset());
        } else {
            expect(deadlineMs(message, failure));
        }
    }

    private void expire(long offset) {
        expired++;
        group.finish(offset, Mark.EXPIRED);
        group.picker.finishedInBulk(group.context.nowMs());
    }

    private void expect(long deadlineMs) {
        if (deadlineMs < group.progress.earliestExpiryMs()) {
            group.progress.setEarliestExpiry(deadlineMs);
        }
        passEarliestMs = Math.min(passEarliestMs, deadlineMs);
    }
}
