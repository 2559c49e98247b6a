package sluice.queue.group;

import java.util.List;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.setting.Units;

/**
 * Counts the messages that reach the group's deadline, and those of them that are not done by then. It follows the log
 * one deadline behind its end and reads the status bitmaps, so a delivery costs nothing more.
 */
final class DeadlineCounter {
    private static final long NOT_COUNTING = -1;

    /** These were never the group's to finish in time. */
    private static final List<Mark> EXEMPT = List.of(Mark.BEFORE_START, Mark.SUPERSEDED, Mark.SKIPPED);

    private final GroupState group;

    /** The first offset that has not been counted. */
    private long cursor = NOT_COUNTING;

    /** When the message at the cursor arrived; 0 if that has yet to be looked up. */
    private long arrivalMs;

    DeadlineCounter(GroupState group) {
        this.group = group;
    }

    /** What is already past a new deadline is not counted. */
    void restart() {
        cursor = NOT_COUNTING;
        arrivalMs = 0;
    }

    void tick(long nowMs) {
        Long deadlineMs = group.spec.deadlineMs();
        if (deadlineMs == null || nowMs < nextDueMs()) {
            return;
        }
        long end = group.log.offsetAt(nowMs - deadlineMs, Math.max(0, cursor));
        countUpTo(end);
        cursor = end;
        long held = group.log.nextHeld(end);
        arrivalMs = held < group.log.next() ? group.log.arrivalMs(held) : 0;
    }

    /** The shard time at which the next message reaches the deadline. */
    long nextDueMs() {
        Long deadlineMs = group.spec.deadlineMs();
        return deadlineMs == null || cursor >= group.log.next() ? Units.INFINITE : arrivalMs + deadlineMs;
    }

    /** Also for messages that leave the log before they are due, since their marks go with them. */
    void countUpTo(long end) {
        if (cursor == NOT_COUNTING || end <= cursor) {
            return;
        }
        for (long page = Page.numberOf(cursor); page * Page.SLOTS < end; page++) {
            RoaringBitmap slots = Page.slots(page, cursor, end);
            for (Mark mark : EXEMPT) {
                slots.andNot(group.progress.markedIn(mark, page));
            }
            group.activity.due += slots.getLongCardinality();
            slots.andNot(group.progress.markedIn(Mark.ACKED, page));
            slots.andNot(group.progress.markedIn(Mark.IGNORED, page));
            group.activity.late += slots.getLongCardinality();
        }
        cursor = end;
    }
}
