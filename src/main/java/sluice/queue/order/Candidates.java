package sluice.queue.order;

import org.jspecify.annotations.Nullable;

/** Judges the messages that a {@link Selector} comes to, and bounds how many it may look at in one round. */
public interface Candidates {
    /** Spends one of the round's steps. False if none is left. */
    boolean step();

    boolean exhausted();

    /** An unfinished message as work, or null if it may not go out now. Whoever makes it wait has to revisit it. */
    @Nullable
    Work available(long offset);

    /** No message before this offset goes ahead of older ones. */
    long freshFrom();

    /** If the message is not fresh, {@link #freshFrom} moves past it. */
    boolean isFresh(long offset);
}
