package sluice.queue.dedupe;

import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A Bloom filter over all the runs of an index, so that a new id asks one filter and not one for each run. It is only in
 * memory, and is divided into parts by ranges of fingerprints.
 *
 * <p>A part is built from the runs after it has let a new id through. That spreads the work of a start, or of growing,
 * over many ids, and an index of rising counters builds none.
 */
final class IndexFilter {
    /** With more than so many times the ids that it is sized for, a filter passes most new ones. */
    private static final int MAX_OVERFILL = 4;

    private final DedupeMemory memory;

    /** The number of parts is a power of two, or 0. A part that is null passes every fingerprint. */
    private byte[] @Nullable [] parts = {};

    private final BitSet toBuild = new BitSet(0);

    IndexFilter(DedupeMemory memory) {
        this.memory = memory;
    }

    boolean mayHold(long fingerprint) {
        byte[] part = partOf(fingerprint);
        return part == null || BloomFilter.mayHold(part, fingerprint);
    }

    /** Must be told of every pointer that enters a run. */
    void add(long pointer) {
        byte[] part = partOf(Pointers.fingerprintOf(pointer));
        if (part != null) {
            BloomFilter.add(part, Pointers.fingerprintOf(pointer));
        }
    }

    /** The runs were searched for this fingerprint in vain. */
    void missed(long fingerprint, List<SortedRun> runs) {
        resize(partsFor(runs.stream().mapToLong(run -> run.size).sum()));
        int part = Pointers.rangeOf(fingerprint, parts.length);
        if (toBuild.get(part)) {
            byte[] built = BloomFilter.sizedFor(memory.idsPerFilterPart);
            for (SortedRun run : runs) {
                for (long pointer : run.readRanges(part, part + 1, parts.length)) {
                    BloomFilter.add(built, Pointers.fingerprintOf(pointer));
                }
            }
            parts[part] = built;
            toBuild.clear(part);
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
            toBuild.clear();
            toBuild.set(0, count);
        }
    }

    private byte @Nullable [] partOf(long fingerprint) {
        return parts.length == 0 ? null : parts[Pointers.rangeOf(fingerprint, parts.length)];
    }
}
