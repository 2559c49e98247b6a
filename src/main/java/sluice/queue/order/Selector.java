package sluice.queue.order;

import org.jspecify.annotations.Nullable;

/** Finds a group's next message among those that have not failed. {@link LogSelector} and {@link LaneSelector} are the two ways. */
public interface Selector {
    /** A message that goes out even before retries. */
    @Nullable
    Work nextBeforeRetries();

    @Nullable
    Work next(int priority);

    /** False if {@link #next} would certainly find nothing. */
    boolean mayHave(int priority);

    /** A ready message that was perhaps passed over may go out now. */
    void revisit(long offset);

    /** Looks at every ready message again. */
    void rewind();

    /** Whether a rewind that is not urgent would delay no message now. */
    boolean canSpareRewind();
}
