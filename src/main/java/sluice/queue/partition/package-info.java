/**
 * What a queue in several shards needs beyond an ordinary one: where its parts are, and how they divide its limits.  *
 * Values are immutable, and the rest runs on the shard's thread.
 */
@NullMarked
package sluice.queue.partition;

import org.jspecify.annotations.NullMarked;
