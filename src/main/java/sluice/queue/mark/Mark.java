package sluice.queue.mark;

import java.util.List;

/**
 * What can be recorded of an offset. It has at most one mark that finishes it or makes it wait; with neither it is
 * ready or in flight. Codes are part of the stored format.
 */
public enum Mark {
    ACKED(0, Status.ACKED),
    IGNORED(1, Status.IGNORED),
    DEAD(2, Status.DEAD),
    EXPIRED(3, Status.EXPIRED),
    SUPERSEDED(4, Status.SUPERSEDED),
    SKIPPED(5, Status.SKIPPED),
    EVICTED(6, Status.EVICTED),
    /** Was never the group's to do, so it is in none of its totals. */
    BEFORE_START(7, Status.SKIPPED),

    /** Waits for a retry. */
    RETRYING(8, Status.RETRYING),
    /** Waits like a retry, but has its own copy of the message, so the log can lose it. */
    REDRIVEN(9, Status.RETRYING),

    /** A note: its dead letter is still held. */
    LETTER(10, Status.READY),
    /** A note: replayed because it had expired, so its ttl runs from that replay. */
    REPRIEVED(11, Status.READY),
    /** A note in the undo pages: the last reset skipped it. */
    SKIPPED_BY_RESET(12, Status.READY),
    /** A note: a replay took its dead letter, whose row is still there for an undo to bring back. */
    REPLAYED_LETTER(13, Status.READY),
    /** A note: it is passed over until the rate limit of its key releases it. */
    HELD(14, Status.READY);

    public static final List<Mark> ALL = List.of(values());
    public static final List<Mark> FINISHING =
            ALL.stream().filter(Mark::finishes).toList();

    final int code;
    private final Status status;

    Mark(int code, Status status) {
        this.code = code;
        this.status = status;
    }

    public Status status() {
        return status;
    }

    public boolean finishes() {
        return status != Status.READY && status != Status.RETRYING;
    }
}
