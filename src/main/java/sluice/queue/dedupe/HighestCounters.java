package sluice.queue.dedupe;

import java.util.Arrays;
import java.util.BitSet;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * For dedupe ids that end in a counter, as {@code device:17} does: a bound on the counters that each device has used.
 * An id above it is new, which spares a lookup.
 *
 * <p>It is a hash table of fixed size. The first devices to reach a bucket keep a slot each for good, and later ones share
 * its last slot. So a bound may be too high, and is never too low.
 */
final class HighestCounters {
    private static final int BUCKET_BITS = 15;

    /** Four slots. A slot is the hash of a device, or 0 while it is free, and then one more than the highest counter. */
    private static final int LONGS_PER_BUCKET = 8;

    /** Few, since with many queues nearly every id changes a page that is then written. */
    private static final int LONGS_PER_PAGE = 8 * LONGS_PER_BUCKET;

    private static final byte[] PREFIX = Kind.DEDUPE_COUNTERS.key().toBytes();
    private static final int MAX_DIGITS = 18;
    private static final long NO_COUNTER = -1;

    private final Records records;
    private final BitSet changedPages = new BitSet();

    /** Empty until an id has a counter. */
    private long[] table = {};

    HighestCounters(Records records) {
        this.records = records;
        records.forEach(PREFIX, row -> {
            allocate();
            int at = row.keyAfter(PREFIX).getInt() * LONGS_PER_PAGE;
            for (ByteReader in = new ByteReader(row.value()); in.hasMore(); ) {
                table[at++] = in.getVar();
            }
        });
    }

    boolean mayInclude(int queueId, String id) {
        int start = id.lastIndexOf(':') + 1;
        long counter = counterIn(id, start);
        return counter == NO_COUNTER || (table.length > 0 && counter < table[slotOf(device(queueId, id, start)) + 1]);
    }

    void add(int queueId, String id) {
        int start = id.lastIndexOf(':') + 1;
        long counter = counterIn(id, start);
        if (counter == NO_COUNTER) {
            return;
        }
        allocate();
        int device = device(queueId, id, start);
        int slot = slotOf(device);
        if (counter >= table[slot + 1]) {
            table[slot] = device;
            table[slot + 1] = counter + 1;
            changedPages.set(slot / LONGS_PER_PAGE);
        }
    }

    void save() {
        changedPages.stream().forEach(page -> {
            ByteWriter out = new ByteWriter(2 * LONGS_PER_PAGE);
            Arrays.stream(table, page * LONGS_PER_PAGE, (page + 1) * LONGS_PER_PAGE)
                    .forEach(out::putVar);
            records.put(ByteWriter.startingWith(PREFIX).putInt(page).toBytes(), out.toBytes());
        });
        changedPages.clear();
    }

    private void allocate() {
        table = table.length > 0 ? table : new long[LONGS_PER_BUCKET << BUCKET_BITS];
    }

    private int slotOf(int device) {
        int slot = (device >>> (Integer.SIZE - 1 - BUCKET_BITS)) * LONGS_PER_BUCKET;
        int last = slot + LONGS_PER_BUCKET - 2;
        while (slot < last && table[slot] != device && table[slot] != 0) {
            slot += 2;
        }
        return slot;
    }

    private static long counterIn(String id, int start) {
        long counter = start == id.length() || id.length() - start > MAX_DIGITS ? NO_COUNTER : 0;
        for (int at = start; at < id.length() && counter != NO_COUNTER; at++) {
            char digit = id.charAt(at);
            counter = digit >= '0' && digit <= '9' ? 10 * counter + (digit - '0') : NO_COUNTER;
        }
        return counter;
    }

    /** A positive hash of the queue and the start of an id. */
    private static int device(int queueId, String id, int length) {
        long hash = queueId * Pointers.MIXER;
        for (int at = 0; at < length; at++) {
            hash = (hash + id.charAt(at)) * Pointers.MIXER;
        }
        return (int) (hash >>> (Integer.SIZE + 1)) | 1;
    }
}
