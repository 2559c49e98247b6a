/**
 * How fast a group may hand out work: rate limiters, the circuit breaker, and windows that tune themselves. Each is told
 * the time. Shard thread only. Only the shared limits are stored: {@link SharedLimits}, in the first shard, grants their
 * permits to each shard's {@link PermitClient}.
 */
@NullMarked
package sluice.queue.pacing;

import org.jspecify.annotations.NullMarked;
