package sluice.engine.runtime;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.setting.Units;
import sluice.store.Batch;
import sluice.store.Journal;

/** A shard's journal thread. It commits one batch at a time, and leaves the outcome for the shard's thread to pick up. */
public final class Committer {
    /** Since the server started. */
    public record Counts(long batches, long bytes, long nanos) {
        public static final Counts NONE = new Counts(0, 0, 0);

        public Counts plus(Counts other) {
            return new Counts(batches + other.batches, bytes + other.bytes, nanos + other.nanos);
        }
    }

    private record Commit(Journal journal, Batch batch, long sinceNs) {}

    private final Scheduler scheduler;
    private final Runnable onDone;
    final Scheduler.Loop loop;
    private volatile @Nullable Commit current;
    private volatile @Nullable RuntimeException failure;
    private volatile boolean closed;
    private volatile long lastNanos;
    private volatile Counts counts = Counts.NONE;

    Committer(Scheduler scheduler, Runnable onDone) {
        this.scheduler = scheduler;
        this.onDone = onDone;
        loop = scheduler.start("sluice-journal", this::step);
    }

    Counts counts() {
        return counts;
    }

    /** How long the commit that is under way has taken so far; 0 if there is none. */
    long waitingMs() {
        Commit commit = current;
        return commit == null ? 0 : TimeUnit.NANOSECONDS.toMillis(scheduler.nanoTime() - commit.sinceNs());
    }

    /** How long the latest commit took. */
    long lastNanos() {
        return lastNanos;
    }

    void commit(Journal journal, Batch batch) {
        current = new Commit(journal, batch, scheduler.nanoTime());
        loop.wake();
    }

    boolean isBusy() {
        return current != null;
    }

    /** Why the latest commit failed, or null if it did not. To be called once it has ended. */
    @Nullable
    RuntimeException failure() {
        return failure;
    }

    private long step() {
        Commit commit = current;
        if (commit != null) {
            try {
                long startNs = scheduler.nanoTime();
                commit.journal().commit(commit.batch());
                lastNanos = scheduler.nanoTime() - startNs;
                counts = counts.plus(new Counts(1, commit.batch().bytes(), lastNanos));
                failure = null;
            } catch (RuntimeException e) {
                failure = e;
            }
            current = null;
            onDone.run();
        }
        return closed ? Scheduler.DutyCycle.DONE : Units.INFINITE;
    }

    void close() {
        closed = true;
        loop.wake();
    }
}
