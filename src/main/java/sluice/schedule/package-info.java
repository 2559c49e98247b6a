/**
 * The rules of scheduled messages, which wait on disk, before routing, until they are due. Runs on the first shard's
 * thread. Memory holds a few counters and the positions of one page, however many messages wait.
 */
@NullMarked
package sluice.schedule;

import org.jspecify.annotations.NullMarked;
