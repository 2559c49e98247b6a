package sluice.queue.dedupe;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Bloom filter over all the runs of an index, so that a new id asks one filter and not one for each run. It is only in
 * memory, and is divided into parts by ranges of fingerprints.
 *
 * <p>Each new id that gets through has the next few parts built from the runs. That spreads the work of a start, or of
 * growing, over many ids, and an index of rising counters builds none. Going in order lets the disk read ahead.
 */
final class IndexFilter {
    /** With more than so many times the ids that it is sized for, a filter passes most new ones. */
    private static final int MAX_OVERFILL = 4;

    /** A step reads some 40,000 pointers. */
    private static final int PARTS_PER_STEP = 8;

    private final DedupeMemory memory;

    /** The number of parts is a power of two, or 0. A part that is null passes every fingerprint. */
    private byte[] @Nullable [] parts = {};

    /** The parts from this one on have yet to be built. */
    private int built;

    IndexFilter(DedupeMemory memory) {
        this.memory = memory;
    }

    boolean mayHold(long fingerprint) {
        byte[] part = partOf(fingerprint);
        return part == null || BloomFilter.mayHold(part, fingerprint);
    }

    /** Must be told of every pointer that enters a run. */
    void addAll(long[] pointers) {
        for (long pointer : pointers) {
            byte[] part = partOf(Pointers.fingerprintOf(pointer));
            if (part != null) {
                BloomFilter.add(part, Pointers.fingerprintOf(pointer));
            }
        }
    }

    /** The runs were searched for a fingerprint in vain. */
    void missed(List<SortedRun> runs) {
        resize(partsFor(runs.stream().mapToLong(run -> run.size).sum()));
        int end = Math.min(parts.length, built + PARTS_PER_STEP);
        if (built < end) {
            List<long[]> pointers = runs.stream()
                    .map(run -> run.readRanges(built, end, parts.length))
                    .toList();
            for (int part = built; part < end; part++) {
                parts[part] = BloomFilter.sizedFor(memory.idsPerFilterPart);
            }
            pointers.forEach(this::addAll);
            built = end;
        }
    }

    /** Gives its memory back. */
    void close() {
        resize(0);
    }

    /**
     * How many parts the filter should have for so many ids; 0 if it can get too few to help. It grows into at most half of
     * the memory that others have left, so that the next generation and other queues get some too.
     */
    private int partsFor(long ids) {
        int allowed = Math.max(parts.length, Integer.highestOneBit((parts.length + memory.freeFilterParts) / 2));
        long count = Math.min(allowed, Math.max(1, parts.length));
        while (count < allowed && count * memory.idsPerFilterPart < ids) {
            count *= 2;
        }
        return ids > MAX_OVERFILL * count * memory.idsPerFilterPart ? 0 : (int) count;
    }

    /** The new parts share the old one of their range until each is built. */
    private void resize(int count) {
        byte[] @Nullable [] old = parts;
        if (count != old.length) {
            memory.freeFilterParts -= count - old.length;
            parts = new byte[count][];
            Arrays.setAll(parts, part -> old.length == 0 ? null : old[part / (count / old.length)]);
            built = 0;
        }
    }

    private byte @Nullable [] partOf(long fingerprint) {
        return parts.length == 0 ? null : parts[Pointers.rangeOf(fingerprint, parts.length)];
    }
}
