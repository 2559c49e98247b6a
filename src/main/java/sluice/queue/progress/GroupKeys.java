package sluice.queue.progress;

import java.util.List;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/** Starts the keys of one group's records. */
public record GroupKeys(int queueId, int groupId) {
    /** Every kind whose keys start with a queue id and a group id. */
    public static final List<Kind> KINDS = List.of(
            Kind.GROUP,
            Kind.LEDGER,
            Kind.PAGE,
            Kind.UNDO_PAGE,
            Kind.FAILURE,
            Kind.RETRY_DUE,
            Kind.DEAD_LETTER,
            Kind.DEAD_SINCE,
            Kind.KEY_PROGRESS,
            Kind.ERRORS,
            Kind.REDRIVEN_KEY,
            Kind.PRIORITY_RETRY_DUE,
            Kind.LANE,
            Kind.LANE_PROGRESS,
            Kind.KEY_RATE,
            Kind.KEY_RATE_DUE,
            Kind.HISTORY,
            Kind.OVERRIDES);

    public ByteWriter key(Kind kind) {
        return kind.key().putInt(queueId).putInt(groupId);
    }

    public byte[] prefix(Kind kind) {
        return key(kind).toBytes();
    }

    /** Deletes the group's records of a kind, leaving no tombstone if there are none. */
    public void clear(Records records, Kind kind) {
        records.deleteRangeIfUsed(prefix(kind), Records.end(prefix(kind)));
    }
}
