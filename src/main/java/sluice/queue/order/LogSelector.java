package sluice.queue.order;

import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.progress.Progress;

/** Takes messages in the order of the log, for a queue that has neither priorities nor tenants. */
public final class LogSelector implements Selector {
    private final Candidates candidates;
    private final MessageLog log;
    private final Progress progress;
    private LaneCursor cursor;

    public LogSelector(Candidates candidates, MessageLog log, Progress progress) {
        this.candidates = candidates;
        this.log = log;
        this.progress = progress;
        cursor = start();
    }

    private LaneCursor start() {
        return new LaneCursor(candidates, progress, this::nextReady, this::nextReady, 0);
    }

    /** At the end it first moves the cursor there, so that a finished stretch is not searched again in each round. */
    private long nextReady(long from) {
        long offset = progress.nextReady(from);
        return offset < log.next() ? offset : from < log.next() ? ~log.next() : LaneCursor.Offsets.END;
    }

    @Override
    public @Nullable Work nextBeforeRetries() {
        return cursor.nextOutOfOrder();
    }

    @Override
    public @Nullable Work next(int priority) {
        return cursor.nextOldest();
    }

    @Override
    public boolean mayHave(int priority) {
        return priority == Lane.ORDINARY;
    }

    @Override
    public void revisit(long offset) {
        cursor.revisit(offset);
    }

    @Override
    public void rewind() {
        cursor = start();
    }

    @Override
    public boolean canSpareRewind() {
        return cursor.isAtEnd();
    }
}
