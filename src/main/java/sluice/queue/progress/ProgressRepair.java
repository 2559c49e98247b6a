package sluice.queue.progress;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.log.MessageLog;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.queue.mark.Status;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * Makes a group's marks, rows and ledger agree with each other and with a repaired log. A message that is gone counts as
 * evicted. One whose outcome was lost is delivered again.
 */
public final class ProgressRepair {
    private final Records records;
    private final GroupKeys keys;
    private final MessageLog log;
    private final Progress progress;
    private final Retries retries;
    private final Ledger ledger;
    private long lostLetters;

    public ProgressRepair(Records records, GroupKeys keys, MessageLog log) {
        this.records = records;
        this.keys = keys;
        this.log = log;
        progress = new Progress(records, log, keys);
        retries = new Retries(records, keys, progress);
        ledger = progress.ledger;
        if (records.get(keys.prefix(Kind.LEDGER)) != null) {
            progress.load();
        }
    }

    /** An offset that the log had reached, as the group's records show. */
    public long knownEnd() {
        return Math.max(progress.pages.end(), Math.max(ledger.floor, ledger.neverEnqueued));
    }

    /** Returns how many dead letters are missing. */
    public long run() {
        long lettersBefore = ledger.letters;
        ledger.waiting = 0;
        ledger.letters = 0;
        ledger.held = 0;
        Arrays.fill(ledger.lagByPriority, 0);
        // The group indexes its lanes anew, and its keys' rate limits start afresh.
        List.of(Kind.LANE_PROGRESS, Kind.KEY_RATE, Kind.KEY_RATE_DUE).forEach(kind -> keys.clear(records, kind));
        long unfinished = 0;
        Set<Long> numbers = new TreeSet<>(progress.pages.numbers(0, Long.MAX_VALUE));
        LongStream.rangeClosed(Page.numberOf(log.first()), Page.numberOf(log.next()))
                .forEach(numbers::add);
        for (long number : numbers) {
            unfinished += repairPage(number);
        }
        long excess = progress.lag() - unfinished;
        ledger.count(Status.EVICTED, Math.max(0, excess));
        ledger.replayed += Math.max(0, -excess);
        ledger.floor = 0;
        ledger.earliestExpiryMs = 0;
        ledger.generation++;
        ledger.undoable = false;
        progress.touch();
        progress.save();
        return Math.max(lostLetters, lettersBefore - ledger.letters);
    }

    /** Returns how many of its messages are unfinished. */
    private long repairPage(long number) {
        Page page = progress.changing(number);
        RoaringBitmap held = log.held(number);
        page.remove(Mark.RETRYING, RoaringBitmap.andNot(page.with(Mark.RETRYING), held));
        reindex(page, number, Mark.RETRYING, Kind.FAILURE);
        reindex(page, number, Mark.REDRIVEN, Kind.DEAD_LETTER);
        RoaringBitmap letterless = reindex(page, number, Mark.LETTER, Kind.DEAD_LETTER);
        lostLetters += letterless.getCardinality();
        // The log's own copy can take the place of a lost letter.
        page.remove(Mark.DEAD, RoaringBitmap.and(letterless, held));

        RoaringBitmap gone = RoaringBitmap.andNot(Page.slots(number, log.first(), log.next()), held);
        gone.andNot(RoaringBitmap.or(page.finished(), page.with(Mark.REDRIVEN)));
        page.add(Mark.EVICTED, gone);
        ledger.waiting += RoaringBitmap.orCardinality(page.with(Mark.RETRYING), page.with(Mark.REDRIVEN));
        ledger.letters += page.with(Mark.LETTER).getCardinality();
        page.remove(Mark.HELD, Page.slots(number, 0, Long.MAX_VALUE));
        RoaringBitmap unfinished =
                RoaringBitmap.or(RoaringBitmap.andNot(held, page.finished()), page.with(Mark.REDRIVEN));
        progress.countByPriority(number, unfinished, 1);
        return unfinished.getCardinality();
    }

    /** Writes the index by time for the slots that have this mark. Takes it from those with no row, and returns them. */
    private RoaringBitmap reindex(Page page, long number, Mark mark, Kind rows) {
        RoaringBitmap rowless = new RoaringBitmap();
        for (int slot : page.with(mark)) {
            long offset = number * Page.SLOTS + slot;
            byte[] row = records.get(keys.key(rows).putLong(offset).toBytes());
            if (row == null) {
                rowless.add(slot);
            } else {
                Failure failure = Failure.read(offset, row, log.clock);
                if (mark == Mark.LETTER) {
                    records.put(
                            keys.key(Kind.DEAD_SINCE)
                                    .putLong(failure.atMs())
                                    .putLong(offset)
                                    .toBytes(),
                            Records.NO_VALUE);
                } else {
                    retries.addToIndex(failure.atMs(), offset);
                }
                String key = failure.copy() == null ? null : failure.copy().key();
                if (mark == Mark.REDRIVEN && key != null) {
                    new RedrivenKeys(records, keys).add(key, offset);
                }
            }
        }
        return page.remove(mark, rowless);
    }
}
