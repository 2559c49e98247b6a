package sluice.schedule;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Records;
import sluice.record.ShardClock;

/** The stored messages by due time. It reads its {@link DueRange}s as one list. */
final class DueIndex {
    /** @param next where the list goes on; null at its end */
    record Slice(List<ScheduledMessage> messages, Schedule.@Nullable Cursor next) {}

    /** A row that has been found, and not yet decoded. A row of a key's index has no value. */
    private record Found(Schedule.Cursor place, DueRange range, ScheduleId id, byte[] value) {}

    private static final Comparator<Schedule.Cursor> SOONEST_FIRST =
            Comparator.comparingLong(Schedule.Cursor::deliverAtMs).thenComparingLong(Schedule.Cursor::number);

    private static final int MAX_TIMELINES = 16;
    private static final long SLICE_STORED_BYTES = 1 << 20;
    private static final long SLICE_MEMORY_BYTES = 2 << 20;

    private final Records records;
    private final ShardClock clock;
    private final List<DueRange> ranges = new ArrayList<>();

    DueIndex(Records records, ShardClock clock) {
        this.records = records;
        this.clock = clock;
    }

    void load(ByteReader in) {
        for (long left = in.getVar(); left > 0; left--) {
            range(in.getLong(), in.getByte() == 1).load(in);
        }
    }

    void save(ByteWriter out) {
        ranges.removeIf(range -> range.count == 0);
        out.putVar(ranges.size());
        ranges.forEach(range -> range.save(out.putLong(range.timeline.id()).putByte(range.overdue ? 1 : 0)));
    }

    List<DueRange> ranges() {
        return ranges;
    }

    List<DueRange> ranges(boolean overdue) {
        return ranges.stream()
                .filter(range -> range.overdue == overdue && range.count > 0)
                .toList();
    }

    DueRange range(long timeline, boolean overdue) {
        for (DueRange range : ranges) {
            if (range.timeline.id() == timeline && range.overdue == overdue) {
                return range;
            }
        }
        DueRange added = new DueRange(records, new DueTimeline(timeline, clock), overdue);
        ranges.add(added);
        return added;
    }

    DueRange rangeOf(ScheduledMessage scheduled) {
        return range(scheduled.id().timeline(), scheduled.isOverdue());
    }

    /**
     * The range for a new delay. While the length of the last stop may yet be corrected, that would move a timeline from
     * before the stop, so a new one is begun.
     */
    DueRange rangeForDelays() {
        long newest = DueTimeline.WALL;
        for (DueRange range : ranges) {
            newest = Math.max(newest, range.timeline.id());
        }
        boolean begin =
                newest == DueTimeline.WALL || (clock.mayCorrectAgeSince(newest) && ranges.size() < MAX_TIMELINES);
        return range(begin ? Math.max(1, clock.nowMs()) : newest, false);
    }

    @Nullable
    ScheduledMessage find(ScheduleId id) {
        for (DueRange range : ranges) {
            ScheduledMessage found = range.timeline.id() == id.timeline() ? range.get(id) : null;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    /**
     * The next messages of some ranges, soonest first. A slice may be shorter than the limit and not be the last.
     *
     * @param key null for all messages
     * @param dueOnly leaves out the messages whose time has not certainly come
     */
    Slice scan(List<DueRange> among, @Nullable String key, Schedule.Cursor from, boolean dueOnly, int limit) {
        List<Found> found = new ArrayList<>();
        Schedule.Cursor horizon = null;
        for (DueRange range : among) {
            long fromMs = range.timeline.fromWall(from.deliverAtMs());
            ScheduleId start = fromMs < 0 ? range.at(0) : new ScheduleId(range.timeline.id(), fromMs, from.number());
            ScheduleId end = range.at(dueOnly ? range.timeline.reachedMs() + 1 : Long.MAX_VALUE);
            long bytesLeft = SLICE_STORED_BYTES / among.size();
            long originMs = range.timeline.toWall(0);
            List<Records.Entry> rows = range.scan(key, start, end, limit + 1, bytesLeft);
            for (Records.Entry row : rows) {
                ScheduleId id = DueRange.idOf(row);
                found.add(new Found(new Schedule.Cursor(originMs + id.dueMs(), id.number()), range, id, row.value()));
                bytesLeft -= row.value().length;
            }
            if (bytesLeft <= 0) {
                // The unread rest of this range may come before rows that were read from the others.
                Schedule.Cursor last = found.get(found.size() - 1).place();
                Schedule.Cursor rest = new Schedule.Cursor(last.deliverAtMs(), last.number() + 1);
                horizon = horizon == null || SOONEST_FIRST.compare(rest, horizon) < 0 ? rest : horizon;
            }
        }
        found.sort(Comparator.comparing(Found::place, SOONEST_FIRST));
        return decode(found, horizon, limit);
    }

    private static Slice decode(List<Found> found, Schedule.@Nullable Cursor horizon, int limit) {
        List<ScheduledMessage> messages = new ArrayList<>();
        long bytes = 0;
        for (Found row : found) {
            if (horizon != null && SOONEST_FIRST.compare(row.place(), horizon) >= 0) {
                break;
            }
            if (messages.size() == limit || bytes >= SLICE_MEMORY_BYTES) {
                return new Slice(messages, row.place());
            }
            ScheduledMessage scheduled = row.value().length == 0
                    ? requireNonNull(row.range().get(row.id()), "a key without its scheduled message")
                    : ScheduledMessage.read(row.id(), row.place().deliverAtMs(), row.value());
            messages.add(scheduled);
            bytes += scheduled.message().memoryBytes();
        }
        return new Slice(messages, horizon);
    }
}
