package sluice.queue;

import java.util.function.LongFunction;
import org.roaringbitmap.RoaringBitmap;
import sluice.queue.group.Group;
import sluice.queue.log.MessageLog;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Page;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;

/**
 * What a change would cost, so that the operator can be asked first.
 *
 * @param messages for a purge or a deletion, how many would leave the queue, finished ones included
 * @param waiting how many some group would never be given. One that several groups wait for counts once
 */
public record Losses(long messages, long waiting, long deadLetters) {
    public static final Losses NONE = new Losses(0, 0, 0);

    public static Losses ofPurge(Queue queue, long beforeOffset, boolean finishedOnly) {
        MessageLog log = queue.log();
        long before = Math.max(log.first(), Math.min(beforeOffset, log.next()));
        return finishedOnly
                ? new Losses(sum(log.first(), before, page -> finishedByAll(queue, page)), 0, 0)
                : new Losses(log.messages() - sum(before, log.next(), log::held), waitingBefore(queue, before), 0);
    }

    /** Redriven messages go too, although they have their own copies. */
    public static Losses ofDeletion(Queue queue) {
        MessageLog log = queue.log();
        long first = log.first();
        long letters = 0;
        for (Group group : queue.groups().all()) {
            first = Math.min(first, group.progress().nextRedriven(0));
            letters += group.deadLetters().count();
        }
        long waiting = sum(first, log.next(), page -> {
            RoaringBitmap slots = RoaringBitmap.andNot(log.held(page), finishedByAll(queue, page));
            queue.groups().all().forEach(group -> slots.or(group.progress().markedIn(Mark.REDRIVEN, page)));
            return slots;
        });
        return new Losses(log.messages(), waiting, letters);
    }

    /** Of shared settings, whose retention a queue may follow. */
    public static Losses ofRetention(Queue queue, MqSettings settings, long nowMs) {
        boolean shorter = queue.spec().retentionMs(settings) < queue.retentionMs();
        return shorter
                ? new Losses(0, waitingBefore(queue, retainedFrom(queue, queue.spec(), settings, nowMs)), 0)
                : NONE;
    }

    /** The offset before which retention would take unfinished messages too. */
    static long retainedFrom(Queue queue, QueueSpec spec, MqSettings settings, long nowMs) {
        boolean waits = spec.retainUnfinished() && !queue.groups().all().isEmpty();
        return waits ? 0 : queue.log().offsetAtWallTime(nowMs - spec.retentionMs(settings));
    }

    public Losses plus(Losses other) {
        return new Losses(messages + other.messages, waiting + other.waiting, deadLetters + other.deadLetters);
    }

    /** How many of the messages before an offset some group would lose with the log. A redriven one has its own copy. */
    static long waitingBefore(Queue queue, long offset) {
        return sum(queue.log().first(), offset, page -> {
            RoaringBitmap held = queue.log().held(page);
            RoaringBitmap slots = queue.groups().all().isEmpty() ? held : new RoaringBitmap();
            for (Group group : queue.groups().all()) {
                RoaringBitmap unfinished =
                        RoaringBitmap.andNot(held, group.progress().finishedIn(page));
                slots.or(RoaringBitmap.andNot(unfinished, group.progress().markedIn(Mark.REDRIVEN, page)));
            }
            return slots;
        });
    }

    /** The slots of a page that are held and finished in every group. With no group, nobody has read anything. */
    static RoaringBitmap finishedByAll(Queue queue, long page) {
        RoaringBitmap slots = queue.groups().all().isEmpty()
                ? new RoaringBitmap()
                : queue.log().held(page);
        queue.groups().all().forEach(group -> slots.and(group.progress().finishedIn(page)));
        return slots;
    }

    private static long sum(long fromOffset, long toOffset, LongFunction<RoaringBitmap> slotsOfPage) {
        long count = 0;
        for (long page = Page.numberOf(fromOffset); page * Page.SLOTS < toOffset; page++) {
            count += RoaringBitmap.andCardinality(slotsOfPage.apply(page), Page.slots(page, fromOffset, toOffset));
        }
        return count;
    }
}
