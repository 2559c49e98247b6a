package sluice.queue.log;

import static java.util.Objects.requireNonNull;

import org.roaringbitmap.RoaringBitmap;
import org.roaringbitmap.longlong.Roaring64NavigableMap;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.record.Kind;
import sluice.record.Records;

/** Rebuilds a log's bounds, holes and indexes from the chunks that a damaged disk has left. Offsets do not change. */
public final class LogRepair {
    private final Records records;
    private final MessageLog log;
    private final Roaring64NavigableMap missing = new Roaring64NavigableMap();

    /** Last values whose removal may have been lost. */
    private final Roaring64NavigableMap replaced = new Roaring64NavigableMap();

    private long held;
    private long heldBytes;
    private long checkedUpTo;

    private LogRepair(Records records, MessageLog log) {
        this.records = records;
        this.log = log;
    }

    /**
     * Returns the offsets of the messages that should be there and are not.
     *
     * @param knownEnd an offset that the log had reached, as other records show
     */
    public static Roaring64NavigableMap run(Records records, MessageLog log, int queueId, long knownEnd) {
        LogRepair repair = new LogRepair(records, log);
        repair.rebuild(queueId, knownEnd);
        return repair.missing;
    }

    private void rebuild(int queueId, long knownEnd) {
        long next = Math.max(Math.max(log.next(), knownEnd), log.holes.end());
        checkedUpTo = log.first();
        log.keys.dropBefore(0, true);
        byte[] chunks = Kind.CHUNK.key().putInt(queueId).toBytes();
        records.forEach(chunks, row -> keep(new Chunk(row.keyAfter(chunks).getLong(), row.value(), log.clock)));
        markMissingUpTo(next);
        log.restate(next, held, heldBytes);
        replaced.stream().filter(log::contains).forEach(offset -> log.remove(offset, Mark.SUPERSEDED));
        byte[] keys = Kind.LAST_VALUE.key().putInt(queueId).toBytes();
        records.forEach(keys, row -> {
            String key = row.keyAfter(keys).getText();
            if (!log.contains(requireNonNull(log.lastValues().get(key)).offset())) {
                log.lastValues().remove(key);
            }
        });
    }

    private void keep(Chunk chunk) {
        markMissingUpTo(chunk.firstOffset());
        for (; checkedUpTo <= chunk.lastOffset(); checkedUpTo++) {
            if (!log.holes.isFinished(checkedUpTo)) {
                held++;
                heldBytes += chunk.position(checkedUpTo + 1) - chunk.position(checkedUpTo);
                index(chunk.message(checkedUpTo));
            }
        }
    }

    private void index(StoredMessage message) {
        log.priorities().set(message.offset(), message.lane().priority());
        String key = message.key();
        if (key != null && log.isLastValue()) {
            LastValues.Latest known = log.lastValues().get(key);
            if (known != null && known.offset() < message.offset()) {
                replaced.addLong(known.offset());
            }
            log.lastValues().put(key, new LastValues.Latest(message.offset(), known == null ? 0 : known.eventTimeMs()));
        } else if (key != null) {
            log.keys.add(key, message.offset());
        }
    }

    private void markMissingUpTo(long end) {
        for (long number = Page.numberOf(checkedUpTo); checkedUpTo < end && number * Page.SLOTS < end; number++) {
            Page page = log.holes.page(number);
            RoaringBitmap slots = RoaringBitmap.andNot(Page.slots(number, checkedUpTo, end), page.finished());
            page.add(Mark.EVICTED, slots);
            long base = number * Page.SLOTS;
            slots.stream().forEach(slot -> missing.addLong(base + slot));
        }
        checkedUpTo = Math.max(checkedUpTo, end);
    }
}
