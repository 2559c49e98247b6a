package sluice.schedule;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.message.Scheduling;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * One sorted range of the index: the messages of one timeline that are overdue, or those that are not. Overdue messages
 * are kept apart, so that they hold up no others.
 */
final class DueRange {
    /** Deleting a range starts a compaction, which is worth it for so many rows or bytes. */
    private static final int RANGE_ROWS = 1000;

    private static final long RANGE_BYTES = 32 << 20;
    private static final int ID_BYTES = 3 * Long.BYTES;

    final DueTimeline timeline;
    final boolean overdue;
    private final Records records;
    long count;

    /** No message is before this. Scans start here, so that they do not pass over deleted rows again. */
    private ScheduleId floor;

    /** Every message up to this one is claimed; null if that is not known. */
    private @Nullable ScheduleId claimedTo;

    private long deletedBytes;

    DueRange(Records records, DueTimeline timeline, boolean overdue) {
        this.records = records;
        this.timeline = timeline;
        this.overdue = overdue;
        floor = at(Long.MAX_VALUE);
    }

    void load(ByteReader in) {
        count = in.getVar();
        floor = ScheduleId.read(in);
    }

    void save(ByteWriter out) {
        floor.writeTo(out.putVar(count));
    }

    /** The place before all messages with this due time. */
    ScheduleId at(long dueMs) {
        return new ScheduleId(timeline.id(), Math.max(0, dueMs), 0);
    }

    /** No message is due sooner. */
    long floorMs() {
        return floor.dueMs();
    }

    void add(ScheduledMessage scheduled) {
        ScheduleId id = scheduled.id();
        rewrite(scheduled);
        String key = Scheduling.keyOf(scheduled.message());
        if (key != null) {
            records.put(keyOf(key, id), Records.NO_VALUE);
        }
        count++;
        floor = id.isBefore(floor) ? id : floor;
        claimedTo = claimedTo != null && id.isBefore(claimedTo) ? null : claimedTo;
    }

    void rewrite(ScheduledMessage scheduled) {
        records.put(keyOf(null, scheduled.id()), scheduled.toBytes());
    }

    @Nullable
    ScheduledMessage get(ScheduleId id) {
        byte[] value = records.get(keyOf(null, id));
        return value == null ? null : ScheduledMessage.read(id, timeline.toWall(id.dueMs()), value);
    }

    /** The rows of a range, of the index of that key if one is given. */
    List<Records.Entry> scan(@Nullable String key, ScheduleId from, ScheduleId to, int limit, long enoughBytes) {
        boolean fromFloor = !floor.isBefore(from);
        ScheduleId start = fromFloor ? floor : from;
        if (!start.isBefore(to)) {
            return List.of();
        }
        List<Records.Entry> rows = records.scan(keyOf(key, start), keyOf(key, to), limit, enoughBytes);
        if (fromFloor && key == null) {
            floor = rows.isEmpty() ? to : idOf(rows.get(0));
        }
        return rows;
    }

    static ScheduleId idOf(Records.Entry row) {
        return ScheduleId.read(new ByteReader(row.key(), row.key().length - ID_BYTES));
    }

    /** The caller has claimed every message up to this one. */
    void claimedTo(ScheduleId last) {
        claimedTo = last;
    }

    void remove(Claim.Item item) {
        records.delete(keyOf(null, item.id()));
        forget(item);
    }

    /** Removes all that is claimed of this range. */
    void removeClaimed(List<Claim.Item> items) {
        ScheduleId last = claimedTo;
        claimedTo = null;
        if (last == null || (items.size() < RANGE_ROWS && deletedBytes < RANGE_BYTES)) {
            items.forEach(this::remove);
            return;
        }
        items.forEach(this::forget);
        floor = new ScheduleId(last.timeline(), last.dueMs(), last.number() + 1);
        records.deleteRange(keyOf(null, at(0)), keyOf(null, floor));
        deletedBytes = 0;
    }

    private void forget(Claim.Item item) {
        if (item.key() != null) {
            records.delete(keyOf(item.key(), item.id()));
        }
        deletedBytes += item.bytes();
        if (--count == 0 && deletedBytes >= RANGE_BYTES) {
            records.deleteRange(keyOf(null, at(0)), keyOf(null, at(Long.MAX_VALUE)));
        }
    }

    private byte[] keyOf(@Nullable String key, ScheduleId id) {
        ByteWriter out =
                key == null ? Kind.SCHEDULED.key() : Kind.SCHEDULED_KEY.key().putText(key);
        return id.writeTo(out.putByte(overdue ? 1 : 0)).toBytes();
    }
}
