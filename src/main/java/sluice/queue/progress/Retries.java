package sluice.queue.progress;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.mark.Mark;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Units;

/**
 * Messages that wait to be tried again: a row for each, and for each priority an index by due time. The marks say which rows are current,
 * so a reset or an eviction need not touch them; stale index entries go when they come due.
 */
public final class Retries {
    /** No retry is due. */
    public static final long NONE = -1;

    private final Records records;
    private final GroupKeys keys;
    private final Progress progress;
    private final @Nullable RetryIndex[] indexes = new RetryIndex[Lane.SLOTS];

    public Retries(Records records, GroupKeys keys, Progress progress) {
        this.records = records;
        this.keys = keys;
        this.progress = progress;
    }

    /** What is known of a message's failures. Only a waiting message has attempts that still count. */
    public Failure failureOf(long offset) {
        byte[] stored = records.get(rowKey(offset));
        Failure failure = stored == null ? Failure.NONE : Failure.read(offset, stored, progress.clock());
        return progress.isWaiting(offset) ? failure : new Failure(0, 0, 0, failure.history(), null);
    }

    /** Makes an unfinished message wait.  */
    public void schedule(long offset, Failure failure, long delayMs, long nowMs) {
        unschedule(offset, failure);
        progress.markWaiting(offset, failure.copy() == null ? Mark.RETRYING : Mark.REDRIVEN);
        long dueMs = nowMs + Math.max(1, delayMs);
        records.put(rowKey(offset), failure.at(dueMs, failure.copy()).toBytes(progress.clock()));
        addToIndex(dueMs, offset);
    }

    void addToIndex(long dueMs, long offset) {
        index(progress.priorities().of(offset)).add(dueMs, offset);
    }

    /** Gives a waiting message an attempt back. */
    public void refund(long offset) {
        Failure failure = failureOf(offset);
        records.put(
                rowKey(offset),
                failure.withAttempts(Math.max(0, failure.attempts() - 1)).toBytes(progress.clock()));
    }

    /** To be called before a message that has failed is finished. Its history stays as long as the log holds it. */
    public void retire(long offset, Failure failure, boolean keepHistory) {
        unschedule(offset, failure);
        if (progress.has(Mark.REDRIVEN, offset)) {
            records.delete(rowKey(offset));
        }
        if (keepHistory) {
            records.put(historyKey(offset), failure.at(0, null).toBytes(progress.clock()));
        }
    }

    /** The message has left the log out of turn. */
    public void forget(long offset) {
        if (records.get(historyKey(offset)) != null) {
            records.delete(historyKey(offset));
        }
    }

    private void unschedule(long offset, Failure failure) {
        if (progress.isWaiting(offset)) {
            index(progress.priorities().of(offset)).remove(failure.atMs(), offset);
        }
    }

    /** No retry is due before this time. */
    public long nextDueMs() {
        long dueMs = Units.INFINITE;
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT && progress.waiting() > 0; priority++) {
            dueMs = Math.min(dueMs, nextDueMs(priority));
        }
        return dueMs;
    }

    public long nextDueMs(int priority) {
        boolean none = progress.waiting() == 0 || (priority != Lane.ORDINARY && progress.lag(priority) == 0);
        return none ? Units.INFINITE : index(priority).nextDueMs();
    }

    /**
     * Takes the offset of the next retry that is due, or {@link #NONE}, which can also mean that it passed over a stale
     * entry. The retry stays in the index until it is settled, so it survives a crash.
     */
    public long takeDue(int priority, long nowMs) {
        RetryIndex.Due next = index(priority).take(nowMs);
        if (next == null) {
            return NONE;
        }
        if (progress.isWaiting(next.offset()) && failureOf(next.offset()).atMs() == next.atMs()) {
            return next.offset();
        }
        index(priority).remove(next.atMs(), next.offset());
        return NONE;
    }

    /** Offers again every retry that was taken and not settled. */
    public void rewind() {
        Arrays.fill(indexes, null);
    }

    /** Deletes the rows that nothing can need any more. */
    public void reclaim(long firstOffset) {
        records.deleteRangeIfUsed(keys.prefix(Kind.FAILURE), historyKey(firstOffset));
        if (progress.waiting() == 0) {
            keys.clear(records, Kind.RETRY_DUE);
            keys.clear(records, Kind.PRIORITY_RETRY_DUE);
        }
    }

    private byte[] rowKey(long offset) {
        return progress.has(Mark.REDRIVEN, offset)
                ? keys.key(Kind.DEAD_LETTER).putLong(offset).toBytes()
                : historyKey(offset);
    }

    private byte[] historyKey(long offset) {
        return keys.key(Kind.FAILURE).putLong(offset).toBytes();
    }

    private RetryIndex index(int priority) {
        RetryIndex index = indexes[priority];
        if (index == null) {
            index = new RetryIndex(
                    records,
                    priority == Lane.ORDINARY
                            ? keys.prefix(Kind.RETRY_DUE)
                            : keys.key(Kind.PRIORITY_RETRY_DUE)
                                    .putByte(priority)
                                    .toBytes());
            indexes[priority] = index;
        }
        return index;
    }
}
