package sluice.queue.progress;

import sluice.queue.log.Lane;
import sluice.queue.mark.Status;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/** A group's counters and bounds, stored as one record. A publish of ordinary priority changes none of them. */
final class Ledger {
    private final long[] finishedByStatus = new long[Status.values().length];
    private long finished;

    /** The offsets that were never the group's to do. */
    long neverEnqueued;

    long replayed;
    long waiting;
    long letters;

    /** Nothing in the log below this offset is unfinished. */
    long floor;

    /** Rises whenever finished messages become unfinished, which outdates every note of progress. */
    long generation;

    long reprievedAtMs;
    boolean undoable;

    /** Names the last reset, so that an undo can say which one it means. */
    long resetId;

    /** In a part that a raise has added, whether the earlier parts have got past the messages from before it. */
    boolean afterEarlierParts;

    /** Nothing unfinished expires before this time. */
    long earliestExpiryMs;

    /** Messages that the rate limit of their key holds back. */
    long held;

    /** Unfinished messages by priority. The ordinary priority's slot is unused, since it has all the rest of the lag. */
    final long[] lagByPriority = new long[Lane.SLOTS];

    @SuppressWarnings("EnumOrdinal") // an index into memory; the stored order is Status.FINISHED
    void count(Status status, long messages) {
        finishedByStatus[status.ordinal()] += messages;
        finished += messages;
    }

    long lag(long nextOffset) {
        return nextOffset - neverEnqueued + replayed - finished;
    }

    Totals totals(long nextOffset) {
        return new Totals(
                nextOffset - neverEnqueued,
                replayed,
                of(Status.ACKED),
                of(Status.IGNORED),
                of(Status.DEAD),
                of(Status.EXPIRED),
                of(Status.SUPERSEDED),
                of(Status.SKIPPED),
                of(Status.EVICTED));
    }

    @SuppressWarnings("EnumOrdinal")
    private long of(Status status) {
        return finishedByStatus[status.ordinal()];
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(64)
                .putVar(neverEnqueued)
                .putVar(replayed)
                .putVar(waiting)
                .putVar(letters);
        out.putVar(floor).putVar(generation).putVar(reprievedAtMs).putByte(undoable ? 1 : 0);
        Status.FINISHED.forEach(status -> out.putVar(of(status)));
        out.putVar(earliestExpiryMs).putVar(held);
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT; priority++) {
            out.putVar(lagByPriority[priority]);
        }
        return out.putVar(resetId).putByte(afterEarlierParts ? 1 : 0).toBytes();
    }

    void load(byte[] stored) {
        ByteReader in = new ByteReader(stored);
        neverEnqueued = in.getVar();
        replayed = in.getVar();
        waiting = in.getVar();
        letters = in.getVar();
        floor = in.getVar();
        generation = in.getVar();
        reprievedAtMs = in.getVar();
        undoable = in.getByte() == 1;
        Status.FINISHED.forEach(status -> count(status, in.getVar()));
        earliestExpiryMs = in.getVar();
        held = in.hasMore() ? in.getVar() : 0;
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT && in.hasMore(); priority++) {
            lagByPriority[priority] = in.getVar();
        }
        resetId = in.hasMore() ? in.getVar() : 0;
        afterEarlierParts = in.hasMore() && in.getByte() == 1;
    }
}
