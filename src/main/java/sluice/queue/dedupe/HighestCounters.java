package sluice.queue.dedupe;

import java.util.Arrays;
import java.util.BitSet;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * For dedupe ids that end in a counter, as {@code device:17} does: a bound on the counters that each device has used.
 * An id above it is new, which spares a lookup. Devices share a fixed number of slots, so a bound
 * may be too high, and is never too low.
 */
final class HighestCounters {
    private static final int SLOT_BITS = 17;

    /** Few, since with many queues nearly every id changes a page that is then written. */
    private static final int SLOTS_PER_PAGE = 32;

    private static final byte[] PREFIX = Kind.DEDUPE_COUNTERS.key().toBytes();
    private static final int MAX_DIGITS = 18;
    private static final long NO_COUNTER = -1;

    /** One more than the highest counter. */
    private long[] bounds = {};

    private final Records records;
    private final BitSet changedPages = new BitSet();

    HighestCounters(Records records) {
        this.records = records;
        records.forEach(PREFIX, row -> {
            int slot = row.keyAfter(PREFIX).getInt() * SLOTS_PER_PAGE;
            for (ByteReader in = new ByteReader(row.value()); in.hasMore(); ) {
                raise(slot++, in.getVar());
            }
        });
        changedPages.clear();
    }

    boolean mayInclude(int queueId, String id) {
        int start = id.lastIndexOf(':') + 1;
        long counter = counterIn(id, start);
        return counter == NO_COUNTER || (bounds.length > 0 && counter < bounds[slot(queueId, id, start)]);
    }

    void add(int queueId, String id) {
        int start = id.lastIndexOf(':') + 1;
        long counter = counterIn(id, start);
        if (counter != NO_COUNTER) {
            raise(slot(queueId, id, start), counter + 1);
        }
    }

    private void raise(int slot, long bound) {
        bounds = bounds.length > 0 ? bounds : new long[1 << SLOT_BITS];
        if (bound > bounds[slot]) {
            bounds[slot] = bound;
            changedPages.set(slot / SLOTS_PER_PAGE);
        }
    }

    void save() {
        changedPages.stream().forEach(page -> {
            ByteWriter out = new ByteWriter(2 * SLOTS_PER_PAGE);
            Arrays.stream(bounds, page * SLOTS_PER_PAGE, (page + 1) * SLOTS_PER_PAGE)
                    .forEach(out::putVar);
            records.put(ByteWriter.startingWith(PREFIX).putInt(page).toBytes(), out.toBytes());
        });
        changedPages.clear();
    }

    private static long counterIn(String id, int start) {
        long counter = start == id.length() || id.length() - start > MAX_DIGITS ? NO_COUNTER : 0;
        for (int at = start; at < id.length() && counter != NO_COUNTER; at++) {
            char digit = id.charAt(at);
            counter = digit >= '0' && digit <= '9' ? 10 * counter + (digit - '0') : NO_COUNTER;
        }
        return counter;
    }

    private static int slot(int queueId, String id, int deviceLength) {
        int hash = 31 * id.substring(0, deviceLength).hashCode() + queueId;
        return (hash * 0x9E3779B9) >>> (Integer.SIZE - SLOT_BITS);
    }
}
