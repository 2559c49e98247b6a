package sluice.queue.dedupe;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The {@link Pointers} of the latest ids, in memory: a hash table with linear probing, in which 0 is an empty slot. */
final class PointerTable {
    private long[] slots = new long[2];
    private int size;

    int size() {
        return size;
    }

    void add(long pointer) {
        if (2 * ++size > slots.length) {
            long[] old = slots;
            slots = new long[2 * old.length];
            Arrays.stream(old).filter(each -> each != 0).forEach(this::place);
        }
        place(pointer);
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
