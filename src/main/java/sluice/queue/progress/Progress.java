package sluice.queue.progress;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.log.Priorities;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.queue.mark.Pages;
import sluice.queue.mark.Status;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;

/** The stored status of every offset in one group. Marks and counters change together here, which keeps the ledger. */
public final class Progress {
    final Pages pages;
    final Ledger ledger = new Ledger();

    private final Records records;
    private final MessageLog log;
    private final byte[] ledgerKey;
    private byte[] savedLedger = Records.NO_VALUE;
    private boolean changed;

    public Progress(Records records, MessageLog log, GroupKeys keys) {
        this.records = records;
        this.log = log;
        pages = new Pages(records, keys.prefix(Kind.PAGE));
        ledgerKey = keys.prefix(Kind.LEDGER);
    }

    public void load() {
        savedLedger = requireNonNull(records.get(ledgerKey), "a group's ledger");
        ledger.load(savedLedger);
    }

    Priorities priorities() {
        return log.priorities();
    }

    ShardClock clock() {
        return log.clock;
    }

    /** Begins a new group with what the log holds from an offset on, less what another group has finished. */
    public void start(long fromOffset, @Nullable Progress other) {
        long toDo = 0;
        for (long number = Page.numberOf(log.first()); number * Page.SLOTS < log.next(); number++) {
            RoaringBitmap ours = RoaringBitmap.and(log.held(number), Page.slots(number, fromOffset, log.next()));
            if (other != null) {
                ours.andNot(other.pages.page(number).finished());
            }
            toDo += ours.getLongCardinality();
            countByPriority(number, ours, 1);
            pages.page(number)
                    .add(Mark.BEFORE_START, RoaringBitmap.andNot(Page.slots(number, log.first(), log.next()), ours));
        }
        ledger.neverEnqueued = log.next() - toDo;
        changed = true;
    }

    public Totals totals() {
        return ledger.totals(log.next());
    }

    public long lag() {
        return ledger.lag(log.next());
    }

    public long lag(int priority) {
        return priority != Lane.ORDINARY
                ? ledger.lagByPriority[priority]
                : lag() - Arrays.stream(ledger.lagByPriority).sum();
    }

    /** The log has taken a new message. */
    public void appended(long offset) {
        countByPriority(offset, 1);
    }

    private void countByPriority(long offset, int sign) {
        int priority = log.priorities().of(offset);
        if (priority != Lane.ORDINARY) {
            ledger.lagByPriority[priority] += sign;
            changed = true;
        }
    }

    void countByPriority(long pageNumber, RoaringBitmap slots, int sign) {
        if (log.priorities().any()) {
            slots.forEach((int slot) -> countByPriority(pageNumber * Page.SLOTS + slot, sign));
        }
    }

    /** Messages that the rate limit of their key holds back. */
    public long held() {
        return ledger.held;
    }

    public boolean isHeld(long offset) {
        return ledger.held > 0 && has(Mark.HELD, offset);
    }

    /** Marks a ready message as held back, or takes that mark off. */
    public void setHeld(long offset, boolean held) {
        Page page = changing(Page.numberOf(offset));
        if (page.remove(Mark.HELD, Page.slotOf(offset))) {
            ledger.held--;
        }
        if (held) {
            page.add(Mark.HELD, Page.slotOf(offset));
            ledger.held++;
        }
    }

    public void releaseAllHeld() {
        for (long number = Page.numberOf(log.first());
                ledger.held > 0 && number <= Page.numberOf(log.next());
                number++) {
            ledger.held -= changing(number)
                    .remove(Mark.HELD, Page.slots(number, 0, log.next()))
                    .getCardinality();
        }
    }

    public void cachePages(int most) {
        pages.cacheUpTo(most);
    }

    /** Messages marked as waiting for a retry; some of them may be in flight. */
    public long waiting() {
        return ledger.waiting;
    }

    public long generation() {
        return ledger.generation;
    }

    /** Nothing unfinished expires before this time. It is stored, so that a restart need not read the backlog. */
    public long earliestExpiryMs() {
        return ledger.earliestExpiryMs;
    }

    public void setEarliestExpiry(long atMs) {
        ledger.earliestExpiryMs = Math.max(0, atMs);
        changed = true;
    }

    public boolean isAfterEarlierParts() {
        return ledger.afterEarlierParts;
    }

    public void setAfterEarlierParts(boolean after) {
        ledger.afterEarlierParts = after;
        changed = true;
    }

    public boolean has(Mark mark, long offset) {
        return pages.has(mark, offset);
    }

    /** When the ttl of a reprieved message began; 0 for any other. */
    public long reprievedAtMs(long offset) {
        return ledger.reprievedAtMs > 0 && has(Mark.REPRIEVED, offset) ? ledger.reprievedAtMs : 0;
    }

    public boolean isWaiting(long offset) {
        return ledger.waiting > 0 && (has(Mark.RETRYING, offset) || has(Mark.REDRIVEN, offset));
    }

    public boolean isUnfinished(long offset) {
        return offset < log.first() ? isWaiting(offset) : offset < log.next() && !pages.isFinished(offset);
    }

    /** Whether it is unfinished, and waits neither for a retry nor for the rate limit of its key. It may be in flight. */
    public boolean isReady(long offset) {
        return isUnfinished(offset) && !isWaiting(offset) && !isHeld(offset);
    }

    /** A message in flight shows as ready or retrying, since leases are not stored. */
    public Status status(long offset) {
        if (isUnfinished(offset)) {
            return isWaiting(offset) ? Status.RETRYING : Status.READY;
        }
        return Mark.FINISHING.stream()
                .filter(mark -> has(mark, offset))
                .findFirst()
                .orElse(Mark.EVICTED)
                .status();
    }

    /** The first unfinished offset in the log, or the next to be written. */
    public long floor() {
        ledger.floor = nextUnfinished(ledger.floor);
        return ledger.floor;
    }

    /** Passes over redriven messages that the log no longer holds. */
    public long nextUnfinished(long from) {
        long offset = pages.nextUnfinished(Math.max(from, log.first()), log.next());
        while (ledger.waiting > 0 && offset < log.next() && !log.contains(offset)) {
            offset = pages.nextUnfinished(offset + 1, log.next());
        }
        return offset;
    }

    /** The first offset from here that is {@linkplain #isReady ready}, or the next to be written. */
    public long nextReady(long from) {
        long offset = nextUnfinished(from);
        while (offset < log.next() && (isWaiting(offset) || isHeld(offset))) {
            Page page = pages.pageOf(offset);
            int slot = Page.slotOf(offset);
            long beyond = Math.max(
                    page.with(Mark.RETRYING).nextAbsentValue(slot),
                    page.with(Mark.REDRIVEN).nextAbsentValue(slot));
            beyond = Math.max(beyond, page.with(Mark.HELD).nextAbsentValue(slot));
            offset = nextUnfinished(offset + beyond - slot);
        }
        return offset;
    }

    /** The first redriven offset from here, whether or not the log holds it, or the next to be written. */
    public long nextRedriven(long from) {
        return ledger.waiting == 0 ? log.next() : pages.next(Mark.REDRIVEN, from, log.next());
    }

    /** The finished slots of a page. Not to be changed. */
    public RoaringBitmap finishedIn(long pageNumber) {
        return pages.page(pageNumber).finished();
    }

    /** The slots of a page that have a mark. Not to be changed. */
    public RoaringBitmap markedIn(Mark mark, long pageNumber) {
        return pages.page(pageNumber).with(mark);
    }

    /** Finishes an unfinished message. */
    public void finish(long offset, Mark mark) {
        Page page = changing(Page.numberOf(offset));
        int slot = Page.slotOf(offset);
        if (ledger.waiting > 0 && (page.remove(Mark.RETRYING, slot) || page.remove(Mark.REDRIVEN, slot))) {
            ledger.waiting--;
        }
        if (ledger.held > 0 && page.remove(Mark.HELD, slot)) {
            ledger.held--;
        }
        countByPriority(offset, -1);
        page.add(mark, slot);
        ledger.count(mark.status(), 1);
    }

    /** Finishes unfinished slots. */
    void finish(long pageNumber, RoaringBitmap slots, Mark mark) {
        Page page = changing(pageNumber);
        ledger.waiting -= page.remove(Mark.RETRYING, slots).getCardinality()
                + page.remove(Mark.REDRIVEN, slots).getCardinality();
        ledger.held -= page.remove(Mark.HELD, slots).getCardinality();
        countByPriority(pageNumber, slots, -1);
        page.add(mark, slots);
        ledger.count(mark.status(), slots.getCardinality());
    }

    /** Makes finished slots unfinished. */
    void reopen(long pageNumber, RoaringBitmap slots) {
        if (!slots.isEmpty()) {
            Page page = changing(pageNumber);
            Mark.FINISHING.forEach(mark -> page.remove(mark, slots));
            ledger.replayed += slots.getCardinality();
            countByPriority(pageNumber, slots, 1);
            ledger.floor = Math.min(ledger.floor, pageNumber * Page.SLOTS + slots.first());
            ledger.generation++;
        }
    }

    /** Marks an unfinished message as waiting, unless it already is. */
    void markWaiting(long offset, Mark mark) {
        if (!isWaiting(offset)) {
            changing(Page.numberOf(offset)).add(mark, Page.slotOf(offset));
            ledger.waiting++;
        }
    }

    /** The log has dropped a range from its head. Redriven messages have their own copies and go on. */
    public void evict(long from, long to) {
        for (long number = Page.numberOf(from); number * Page.SLOTS < to; number++) {
            Page page = pages.page(number);
            RoaringBitmap slots = Page.slots(number, from, to);
            slots.andNot(page.finished());
            slots.andNot(page.with(Mark.REDRIVEN));
            if (!slots.isEmpty()) {
                finish(number, slots, Mark.EVICTED);
            }
        }
    }

    /** A newer value has replaced this message. If it was finished, it is not counted again. */
    public void supersede(long offset) {
        if (!pages.isFinished(offset)) {
            finish(offset, Mark.SUPERSEDED);
            return;
        }
        // One mark for all replaced values keeps the page a few runs long, however much traffic has passed.
        Page page = changing(Page.numberOf(offset));
        Mark.FINISHING.forEach(mark -> page.remove(mark, Page.slotOf(offset)));
        page.add(Mark.SUPERSEDED, Page.slotOf(offset));
    }

    Page changing(long pageNumber) {
        changed = true;
        return pages.page(pageNumber);
    }

    void touch() {
        changed = true;
    }

    public void prune() {
        pages.prune(log.first());
        changed = true;
    }

    public boolean changed() {
        return changed;
    }

    public void save() {
        if (changed) {
            changed = false;
            floor();
            pages.save();
            byte[] value = ledger.toBytes();
            if (!Arrays.equals(value, savedLedger)) {
                savedLedger = value;
                records.put(ledgerKey, value);
            }
        }
    }
}
