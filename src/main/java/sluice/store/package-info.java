/**
 * Keeps a shard's records: the batch being filled, the journal that commits it, and RocksDB behind both. The shard's
 * thread reads and fills, its journal thread commits, and two more threads make checkpoints and compact.
 */
@NullMarked
package sluice.store;

import org.jspecify.annotations.NullMarked;
