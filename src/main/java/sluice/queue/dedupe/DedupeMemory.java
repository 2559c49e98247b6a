package sluice.queue.dedupe;

import java.util.LinkedHashSet;
import java.util.Set;
import sluice.record.Records;

/** The memory that the dedupe indexes of one shard share. It is bounded, however many queues and ids there are. */
public final class DedupeMemory {
    /** A start reads this many ids at most, and their pointers take 16 to 32 bytes each. */
    private static final int UNSORTED_IDS_OF_ALL_SHARDS = 250_000;

    /** A filter takes 1.25 to 2.5 bytes for an id. */
    private static final long FILTER_BYTES_OF_ALL_SHARDS = Runtime.getRuntime().maxMemory() / 8;

    /** A part of a filter has this many bytes, or up to twice as many. */
    private static final int FILTER_PART_BYTES = 4 << 10;

    final HighestCounters counters;
    final int idsPerFilterPart;

    /** How many parts the {@link IndexFilter}s may still take. The budget is a power of two, as their sizes are. */
    int freeFilterParts;

    private final int maxUnsorted;

    /** The one that has waited longest is first. */
    private final Set<Unsorted> waiting = new LinkedHashSet<>();

    private int unsorted;

    /** Something that holds pointers in memory, and can be told to write them out. */
    interface Unsorted {
        void writeRun();
    }

    public DedupeMemory(Records records, int shards) {
        this(records, UNSORTED_IDS_OF_ALL_SHARDS / shards, FILTER_BYTES_OF_ALL_SHARDS / shards);
    }

    DedupeMemory(Records records, int maxUnsorted, long filterBytes) {
        this.maxUnsorted = maxUnsorted;
        freeFilterParts = Integer.highestOneBit(Math.toIntExact(filterBytes / FILTER_PART_BYTES));
        idsPerFilterPart = (int) (filterBytes / Math.max(1, freeFilterParts) * Byte.SIZE / BloomFilter.BITS_EACH);
        counters = new HighestCounters(records);
    }

    /** Counts more pointers in memory, and has the oldest written out if there are too many. */
    void hold(Unsorted holder, int pointers) {
        waiting.add(holder);
        unsorted += pointers;
        while (unsorted > maxUnsorted) {
            waiting.iterator().next().writeRun();
        }
    }

    void release(Unsorted holder, int pointers) {
        waiting.remove(holder);
        unsorted -= pointers;
    }
}
