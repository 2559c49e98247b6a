/**
 * Remembers which ids a queue has seen. {@link sluice.queue.dedupe.Deduplicator} gives the verdicts, and the other
 * classes are its index, which writes a few records for a thousand ids. Used on a shard's thread.
 */
@NullMarked
package sluice.queue.dedupe;

import org.jspecify.annotations.NullMarked;
