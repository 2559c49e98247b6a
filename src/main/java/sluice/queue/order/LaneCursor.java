package sluice.queue.order;

import static java.util.Objects.requireNonNull;

import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import sluice.queue.progress.Progress;

/**
 * A group's place in one sequence of messages: a lane, or the whole log. It only moves forwards, past what is out or
 * must wait. A message behind it comes back through {@link #revisit}.
 */
final class LaneCursor {
    /** A sequence of messages. */
    interface Offsets {
        long END = Long.MAX_VALUE;

        /** The first ready offset from here, or {@link #END}. A long search stops early, and gives {@code ~offset} to go on from. */
        long nextReady(long from);
    }

    /** Beyond this many, moving the cursor back takes their place, which keeps memory bounded. */
    private static final int MAX_REVISITS = 10_000;

    private final Candidates candidates;
    private final Progress progress;
    private final Offsets fromOldest;
    private final Offsets fromFresh;
    private final TreeSet<Long> revisits = new TreeSet<>();
    private long oldest;
    private long fresh;

    LaneCursor(Candidates candidates, Progress progress, Offsets fromOldest, Offsets fromFresh, long start) {
        this.candidates = candidates;
        this.progress = progress;
        this.fromOldest = fromOldest;
        this.fromFresh = fromFresh;
        oldest = start;
        fresh = start;
    }

    void revisit(long offset) {
        if (offset < oldest && revisits.add(offset) && revisits.size() > MAX_REVISITS) {
            oldest = revisits.first();
            revisits.clear();
        }
    }

    int revisits() {
        return revisits.size();
    }

    boolean isAtEnd() {
        return revisits.isEmpty() && fromOldest.nextReady(oldest) == Offsets.END;
    }

    /** A revisited message or, under {@code fresh_first}, a fresh one. */
    @Nullable
    Work nextOutOfOrder() {
        while (!revisits.isEmpty() && candidates.step()) {
            long offset = requireNonNull(revisits.pollFirst());
            Work work = progress.isReady(offset) ? candidates.available(offset) : null;
            if (work != null) {
                return work;
            }
        }
        return candidates.freshFrom() == Offsets.END ? null : nextFresh();
    }

    private @Nullable Work nextFresh() {
        for (long offset;
                (offset = fromFresh.nextReady(Math.max(fresh, candidates.freshFrom()))) != Offsets.END
                        && candidates.step(); ) {
            fresh = offset < 0 ? ~offset : offset + 1;
            Work work = offset >= 0 && candidates.isFresh(offset) ? candidates.available(offset) : null;
            if (work != null) {
                return work;
            }
        }
        return null;
    }

    @Nullable
    Work nextOldest() {
        for (long offset; (offset = fromOldest.nextReady(oldest)) != Offsets.END && candidates.step(); ) {
            oldest = offset < 0 ? ~offset : offset + 1;
            Work work = offset >= 0 ? candidates.available(offset) : null;
            if (work != null) {
                return work;
            }
        }
        return null;
    }
}
