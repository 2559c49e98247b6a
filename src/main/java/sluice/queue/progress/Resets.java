package sluice.queue.progress;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.log.MessageLog;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.queue.mark.Pages;
import sluice.queue.mark.Status;
import sluice.record.Kind;
import sluice.record.Records;

/** Skips and replays ranges of a group's messages a page at a time, and remembers enough to take the last one back. */
public final class Resets {
    public record Reset(long skipped, long replayed) {}

    /** @param gone messages that the log has lost since the reset */
    public record Undo(long restored, long gone) {}

    /**
     * @param skipBefore unfinished messages below this offset are skipped
     * @param finishedBy if given, only those that this group has finished
     * @param replayFrom finished messages from this offset on are replayed
     * @param replayBefore and below this one
     * @param statuses if any, only messages with one of these
     */
    public record Plan(
            long skipBefore, @Nullable Progress finishedBy, long replayFrom, long replayBefore, Set<Status> statuses) {}

    private final MessageLog log;
    private final Progress progress;
    private final DeadLetters dead;
    private final Pages undo;

    public Resets(Records records, GroupKeys keys, MessageLog log, Progress progress, DeadLetters dead) {
        this.log = log;
        this.progress = progress;
        this.dead = dead;
        undo = new Pages(records, keys.prefix(Kind.UNDO_PAGE));
    }

    public boolean undoable() {
        return progress.ledger.undoable;
    }

    /** Of the reset that an undo would take back; 0 if there is none. */
    public long id() {
        return undoable() ? progress.ledger.resetId : 0;
    }

    /** From the clock, so that a group which is deleted and made again repeats no id. */
    public long nextId(long nowMs) {
        return Math.max(nowMs, progress.ledger.resetId + 1);
    }

    /** Gives the last reset the id that it has in every part of the queue. */
    public void rename(long id) {
        progress.ledger.resetId = id;
        progress.touch();
    }

    /** The last reset can no longer be undone. */
    public void forget() {
        undo.clear();
        progress.ledger.undoable = false;
        progress.touch();
    }

    public Reset preview(Plan plan) {
        long skipped = 0;
        long replayed = 0;
        for (long number : pageNumbers()) {
            skipped += toSkip(number, plan).getCardinality();
            replayed += toReplay(number, plan).getCardinality();
        }
        return new Reset(skipped, replayed);
    }

    /** A reset that changes nothing leaves the one before it undoable. */
    public Reset apply(Plan plan, long nowMs) {
        Reset reset = preview(plan);
        if (reset.skipped() + reset.replayed() == 0) {
            return reset;
        }
        undo.clear();
        progress.ledger.undoable = true;
        progress.ledger.resetId = nextId(nowMs);
        boolean reprieve = plan.statuses().contains(Status.EXPIRED);
        progress.ledger.reprievedAtMs = reprieve ? nowMs : progress.ledger.reprievedAtMs;
        for (long number : pageNumbers()) {
            RoaringBitmap skip = toSkip(number, plan);
            RoaringBitmap replay = toReplay(number, plan);
            Page page = progress.changing(number);
            Page before = undo.page(number);
            before.add(Mark.SKIPPED_BY_RESET, skip);
            Mark.FINISHING.forEach(mark -> before.add(mark, RoaringBitmap.and(page.with(mark), replay)));
            page.remove(Mark.REPRIEVED, replay);
            if (reprieve) {
                page.add(Mark.REPRIEVED, before.with(Mark.EXPIRED));
            }
            progress.finish(number, skip, Mark.SKIPPED);
            progress.reopen(number, replay);
            dead.discard(number, replay);
        }
        undo.save();
        return reset;
    }

    public Undo undo() {
        long restored = 0;
        long gone = 0;
        for (long number : undo.numbers(0, Long.MAX_VALUE)) {
            Page before = undo.page(number);
            RoaringBitmap held = log.held(number);
            RoaringBitmap unskip = RoaringBitmap.and(before.with(Mark.SKIPPED_BY_RESET), held);
            gone += before.with(Mark.SKIPPED_BY_RESET).getCardinality() - unskip.getCardinality();
            gone += RoaringBitmap.andNotCardinality(before.finished(), held);
            progress.reopen(number, unskip);
            restored += unskip.getCardinality() + finishAgain(number, before, held);
        }
        forget();
        return new Undo(restored, gone);
    }

    /** They count as skipped but get their old marks, so a later replay of skipped messages repeats no finished work. */
    private long finishAgain(long number, Page before, RoaringBitmap held) {
        Page page = progress.changing(number);
        RoaringBitmap slots = RoaringBitmap.andNot(RoaringBitmap.and(before.finished(), held), page.finished());
        progress.finish(number, slots, Mark.SKIPPED);
        for (Mark mark : List.of(Mark.ACKED, Mark.IGNORED, Mark.EXPIRED, Mark.BEFORE_START)) {
            page.add(mark, page.remove(Mark.SKIPPED, RoaringBitmap.and(before.with(mark), slots)));
        }
        RoaringBitmap letters = dead.restore(number, RoaringBitmap.and(before.with(Mark.DEAD), slots));
        page.add(Mark.DEAD, page.remove(Mark.SKIPPED, letters));
        return slots.getCardinality();
    }

    /** The log's pages, and those before it that may hold redriven messages. */
    private List<Long> pageNumbers() {
        long first = Page.numberOf(log.first());
        List<Long> numbers = new ArrayList<>(progress.waiting() > 0 ? progress.pages.numbers(0, first) : List.of());
        LongStream.rangeClosed(first, Page.numberOf(log.next())).forEach(numbers::add);
        return numbers;
    }

    private RoaringBitmap toSkip(long number, Plan plan) {
        Page page = progress.pages.page(number);
        RoaringBitmap slots = RoaringBitmap.andNot(log.held(number), page.finished());
        slots.or(page.with(Mark.REDRIVEN));
        slots.and(Page.slots(number, 0, plan.skipBefore()));
        if (plan.finishedBy() != null) {
            Page other = plan.finishedBy().pages.page(number);
            slots.and(RoaringBitmap.andNot(other.finished(), other.with(Mark.BEFORE_START)));
        }
        return slots;
    }

    private RoaringBitmap toReplay(long number, Plan plan) {
        Page page = progress.pages.page(number);
        RoaringBitmap slots = new RoaringBitmap();
        for (Mark mark : Mark.FINISHING) {
            if (plan.statuses().isEmpty() || plan.statuses().contains(mark.status())) {
                slots.or(page.with(mark));
            }
        }
        slots.and(log.held(number));
        slots.and(Page.slots(number, Math.min(plan.replayFrom(), plan.replayBefore()), plan.replayBefore()));
        return slots;
    }
}
