package sluice.queue;

import java.util.Collection;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.group.Group;
import sluice.queue.log.MessageLog;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.queue.progress.Totals;
import sluice.queue.spec.QueueSpec;

/** Removes a queue's messages for retention, limits and purges, and tells its groups. Finished ones go first. */
final class Eviction {
    /** Publishers wait for a slice. A step removes one message, or one stretch without holes, and may read the disk. */
    private static final int STEPS_PER_SLICE = 128;

    /** A publish is refused if so many steps make no room for it, so it gets enough to displace small messages. */
    private static final int STEPS_FOR_A_PUBLISH = 20_000;

    private static final long NONE = -1;

    private final MessageLog log;
    private final Collection<Group> groups;

    /** No message that is held arrived before this. */
    private long headArrivalMs;

    /** The groups' summed progress when a search last found nothing finished in all of them. */
    private long searchedAtProgress = NONE;

    /** Where that search last found something, and so begins. */
    private long searchPage;

    Eviction(MessageLog log, Collection<Group> groups) {
        this.log = log;
        this.groups = groups;
    }

    /** Drops a slice of the messages before an offset, and returns whether that was all of them. */
    boolean dropBefore(long offset) {
        dropBefore(offset, STEPS_PER_SLICE);
        return log.first() >= offset;
    }

    /** Returns how many steps it took. */
    private int dropBefore(long offset, int maxSteps) {
        long from = log.first();
        if (from >= offset) {
            return 0;
        }
        int steps = log.dropBefore(offset, maxSteps);
        groups.forEach(group -> group.evicted(from, log.first()));
        return steps;
    }

    /** Drops a slice of what arrived before a time, and returns whether that was all of it. */
    boolean dropOlderThan(long timeMs, boolean keepUnfinished) {
        if (headArrivalMs >= timeMs || log.messages() == 0) {
            return true;
        }
        long limit = keepUnfinished && !groups.isEmpty() ? finishedBefore() : log.next();
        if (limit == log.first()) {
            return true;
        }
        if (log.arrivalMs(log.first()) < timeMs && !dropBefore(Math.min(limit, log.offsetAt(timeMs)))) {
            return false;
        }
        headArrivalMs = log.messages() == 0 ? timeMs : log.arrivalMs(log.first());
        return true;
    }

    long headArrivalMs() {
        return headArrivalMs;
    }

    boolean hasFinishedHead() {
        return finishedBefore() > log.first();
    }

    /** Drops a slice of what every group has finished before an offset, and returns whether that was all of it. */
    boolean dropFinished(long before) {
        return dropBefore(Math.min(before, finishedBefore())) && !dropFinishedOutOfTurn(STEPS_PER_SLICE, before);
    }

    /** Drops finished messages until the log is within the limits with so much to spare, and returns whether it is. */
    boolean makeRoom(QueueSpec.Limits limits, long messages, long bytes) {
        drop(limits, messages, bytes, false, STEPS_FOR_A_PUBLISH);
        return fits(limits, messages, bytes);
    }

    /** Drops a slice of what is beyond the limits, and returns whether that was all that may go. */
    boolean trim(QueueSpec.Limits limits) {
        return drop(limits, 0, 0, limits.overflow() == QueueSpec.Overflow.DROP_OLDEST, STEPS_PER_SLICE);
    }

    /** Drops finished messages, then the oldest if it may. Returns false if it ran out of steps. */
    private boolean drop(QueueSpec.Limits limits, long messages, long bytes, boolean dropUnfinished, int maxSteps) {
        for (int stepsLeft = maxSteps; !fits(limits, messages, bytes) && log.messages() > 0; ) {
            if (stepsLeft <= 0) {
                return false;
            }
            long enough =
                    enough(log.messages() + messages - limits.maxMessages(), log.bytes() + bytes - limits.maxBytes());
            int steps = 1;
            if (finishedBefore() > log.first()) {
                steps = dropBefore(Math.min(enough, finishedBefore()), stepsLeft);
            } else if (!dropFinishedOutOfTurn(1, log.next())) {
                if (!dropUnfinished) {
                    break;
                }
                steps = dropBefore(enough, stepsLeft);
            }
            stepsLeft -= Math.max(1, steps);
        }
        return true;
    }

    private boolean fits(QueueSpec.Limits limits, long messages, long bytes) {
        return log.messages() + messages <= limits.maxMessages() && log.bytes() + bytes <= limits.maxBytes();
    }

    /** An offset before which everything has to go, unless a later message is finished; at least one past the first. */
    private long enough(long excessMessages, long excessBytes) {
        long first = log.first();
        return Math.max(first + Math.max(1, excessMessages), excessBytes > 0 ? log.endOfFirstBytes(excessBytes) : 0);
    }

    /** Every message before this offset is finished in every group. With no group, nobody has read anything. */
    private long finishedBefore() {
        long floor = groups.isEmpty() ? log.first() : log.next();
        for (Group group : groups) {
            floor = Math.min(floor, group.progress().floor());
        }
        return floor;
    }

    /** Drops up to so many messages before an offset that every group has finished; returns whether there was any. */
    private boolean dropFinishedOutOfTurn(int most, long before) {
        long progress = 0;
        for (Group group : groups) {
            if (group.progress().lag() - group.progress().waiting() >= log.messages()) {
                return false;
            }
            Totals totals = group.progress().totals();
            progress += group.id() + totals.finished() - totals.evicted();
        }
        if (groups.isEmpty() || progress == searchedAtProgress) {
            return false;
        }
        long firstPage = Page.numberOf(log.first());
        long lastPage = Page.numberOf(log.next());
        for (long left = lastPage - firstPage; left >= 0; left--, searchPage++) {
            searchPage = searchPage < firstPage || searchPage > lastPage ? firstPage : searchPage;
            RoaringBitmap slots = RoaringBitmap.and(log.held(searchPage), Page.slots(searchPage, 0, before));
            groups.forEach(group -> slots.and(group.progress().finishedIn(searchPage)));
            if (!slots.isEmpty()) {
                slots.stream().limit(most).forEach(slot -> log.remove(searchPage * Page.SLOTS + slot, Mark.EVICTED));
                return true;
            }
        }
        searchedAtProgress = before < log.next() ? NONE : progress;
        return false;
    }

    void groupsChanged() {
        searchedAtProgress = NONE;
    }
}
