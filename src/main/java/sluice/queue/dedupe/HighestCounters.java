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
 * <p>The table has a fixed size. The first devices to reach a bucket keep a bound of their own there for good, and all
 * others use the shared bounds. So a bound may be too high, and is never too low.
 */
final class HighestCounters {
    private static final int SHARED_BITS = 17;
    private static final int BUCKET_BITS = 14;

    /** A bucket has four slots of two longs each: a device's hash, which is 0 in a free slot, and its bound. */
    private static final int LONGS_PER_BUCKET = 8;

    /** A page is small, since with many queues nearly every id changes one that is then written. */
    private static final int LONGS_PER_PAGE = 32;

    private static final byte[] PREFIX = Kind.DEDUPE_COUNTERS.key().toBytes();
    private static final int MAX_DIGITS = 18;
    private static final long NO_COUNTER = -1;

    private final Records records;
    private final BitSet changedPages = new BitSet();

    /**
     * The table holds the shared bounds, followed by the buckets. A bound is one more than the highest counter. It is
     * empty until an id has a counter.
     */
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
        return counter == NO_COUNTER || (table.length > 0 && counter < table[boundOf(device(queueId, id, start))]);
    }

    void add(int queueId, String id) {
        int start = id.lastIndexOf(':') + 1;
        long counter = counterIn(id, start);
        if (counter == NO_COUNTER) {
            return;
        }
        allocate();
        long device = device(queueId, id, start);
        int slot = slotOf(device);
        if (table[slot] == 0) {
            set(slot + 1, table[boundOf(device)]);
            set(slot, device);
        }
        int bound = boundOf(device);
        if (counter >= table[bound]) {
            set(bound, counter + 1);
        }
    }

    private void set(int index, long value) {
        table[index] = value;
        changedPages.set(index / LONGS_PER_PAGE);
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
        table = table.length > 0 ? table : new long[(1 << SHARED_BITS) + (LONGS_PER_BUCKET << BUCKET_BITS)];
    }

    /** Where in the table a device's bound is. */
    private int boundOf(long device) {
        int slot = slotOf(device);
        return table[slot] == device ? slot + 1 : (int) device >>> (Integer.SIZE - SHARED_BITS);
    }

    /** The slot that is the device's own, else the first free one of its bucket, else the last. */
    private int slotOf(long device) {
        int slot = (1 << SHARED_BITS) + ((int) device >>> (Integer.SIZE - BUCKET_BITS)) * LONGS_PER_BUCKET;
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

    /** A hash of the queue and the start of an id. One more bit above its 32 keeps it from being 0. */
    private static long device(int queueId, String id, int length) {
        int hash = 0;
        for (int at = 0; at < length; at++) {
            hash = 31 * hash + id.charAt(at);
        }
        return 1L << Integer.SIZE | Integer.toUnsignedLong((31 * hash + queueId) * 0x9E3779B9);
    }
}
