package sluice.queue.dedupe;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The {@link Pointers} of the latest ids, in memory: a hash table with linear probing, in which 0 is an empty slot. */
final class PointerTable {
    private static final int MAX_UNPLACED = 64;

    private long[] slots = new long[2];
    private int size;

    /** Each placing misses the processor's cache, and those misses overlap if several pointers are placed in one go. */
    private final long[] unplaced = new long[MAX_UNPLACED];

    private int unplacedCount;

    int size() {
        return size;
    }

    void add(long pointer) {
        size++;
        unplaced[unplacedCount++] = pointer;
        if (unplacedCount == MAX_UNPLACED) {
            placeAll();
        }
    }

    private void placeAll() {
        if (2 * size > slots.length) {
            long[] old = slots;
            slots = new long[4 * Integer.highestOneBit(size - 1)];
            for (long pointer : old) {
                if (pointer != 0) {
                    place(pointer);
                }
            }
        }
        while (unplacedCount > 0) {
            place(unplaced[--unplacedCount]);
        }
    }

    private void place(long pointer) {
        int slot = Pointers.rangeOf(Pointers.fingerprintOf(pointer), slots.length);
        while (slots[slot] != 0) {
            slot = after(slot);
        }
        slots[slot] = pointer;
    }

    /** The entry for an id, from the blocks that its fingerprint points to. */
    IdLog.@Nullable Entry find(long fingerprint, String id, IdLog log) {
        placeAll();
        for (int slot = Pointers.rangeOf(fingerprint, slots.length); slots[slot] != 0; slot = after(slot)) {
            IdLog.Entry entry = Pointers.fingerprintOf(slots[slot]) == fingerprint
                    ? log.find(Pointers.blockOf(slots[slot]), id)
                    : null;
            if (entry != null) {
                return entry;
            }
        }
        return null;
    }

    long[] sorted() {
        placeAll();
        long[] sorted = new long[size];
        int count = 0;
        for (long pointer : slots) {
            if (pointer != 0) {
                sorted[count++] = pointer;
            }
        }
        Arrays.sort(sorted);
        return sorted;
    }

    private int after(int slot) {
        return (slot + 1) & (slots.length - 1);
    }
}
