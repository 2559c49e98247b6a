package sluice.queue.order;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.progress.Progress;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * Gives the tenants of one priority their turns.
 *
 * <p>While the tenants with ready messages fit in memory, they stand in a line: the first is served and goes to the back.
 * When there are too many, it makes passes over the stored rows instead, and serves each tenant that it comes to. A pass
 * lines up the tenants that have more to send, and if those fit, it is the last.
 */
final class TenantTurns {
    private static final int LANE_BYTES = 2048;
    private static final int REVISIT_BYTES = 64;
    private static final int REVISITS_BETWEEN_CHECKS = 256;

    private final int priority;
    private final Records records;
    private final byte[] positionKey;
    private final LaneIndex index;
    private final Progress progress;
    private final Candidates candidates;
    private final LaneMemory memory;
    private final ToIntFunction<String> weights;
    private final Map<Lane, LaneCursor> line = new LinkedHashMap<>();

    /** The key from which a pass goes on; null if there is no pass, and the line holds every tenant. */
    private byte @Nullable [] position;

    private boolean positionChanged;

    /** Whether the line lacks tenants that this pass will not come to, so that another must follow. */
    private boolean overflowed;

    private @Nullable Turn turn;
    private int revisits;

    private static final class Turn {
        final Lane lane;
        final LaneCursor cursor;
        int messagesLeft;

        Turn(Lane lane, LaneCursor cursor, int messagesLeft) {
            this.lane = lane;
            this.cursor = cursor;
            this.messagesLeft = messagesLeft;
        }
    }

    /** Goes on where it was before a restart, or the tenants early in the order would get more turns. */
    TenantTurns(int priority, LaneSelector.Parts parts, LaneIndex index) {
        this.priority = priority;
        this.index = index;
        records = parts.records();
        progress = parts.progress();
        candidates = parts.candidates();
        memory = parts.memory();
        weights = parts.weights();
        positionKey = parts.keys().key(Kind.LANE_PROGRESS).putByte(priority).toBytes();
        byte[] stored = records.get(positionKey);
        position = stored == null ? index.rows.start(priority) : stored;
        overflowed = stored != null;
    }

    boolean isIdle() {
        return position == null && line.isEmpty();
    }

    /** Looks at every tenant's messages again. A pass that is under way goes on first, so that no tenant loses its turn. */
    void rewind() {
        line.clear();
        turn = null;
        overflowed = position != null && !Arrays.equals(position, index.rows.start(priority));
        if (!overflowed) {
            index.store();
            position = index.rows.start(priority);
        }
    }

    /** A new message has been indexed. */
    void added(Lane lane, long offset) {
        lineUp(lane, offset);
    }

    void revisit(Lane lane, long offset) {
        LaneCursor cursor = lineUp(lane, index.end());
        if (cursor != null) {
            cursor.revisit(offset);
            if (++revisits % REVISITS_BETWEEN_CHECKS == 0
                    && line.values().stream().mapToLong(LaneCursor::revisits).sum() * REVISIT_BYTES > budgetBytes()) {
                overflow();
            }
        }
    }

    /** @param start where the lane's ready messages begin if it is not in the line, which is known only between passes */
    private @Nullable LaneCursor lineUp(Lane lane, long start) {
        LaneCursor cursor = line.get(lane);
        if (cursor == null && !overflowed) {
            if (isFull()) {
                overflow();
                return null;
            }
            cursor = cursor(lane, null, position == null ? start : 0);
            line.put(lane, cursor);
        }
        return cursor;
    }

    private boolean isFull() {
        return line.size() > Math.max(1, budgetBytes() / LANE_BYTES);
    }

    private int budgetBytes() {
        return memory.shareBytes() / 8;
    }

    private void overflow() {
        if (position == null) {
            rewind();
        } else {
            overflowed = true;
            line.clear();
        }
    }

    private LaneCursor cursor(Lane lane, LaneRows.@Nullable Row first, long start) {
        return new LaneCursor(candidates, progress, index.reader(lane, first), index.reader(lane, null), start);
    }

    @Nullable
    Work next() {
        while (!isIdle() && candidates.step()) {
            Turn current = turn != null ? turn : beginTurn();
            if (current == null) {
                continue;
            }
            turn = current;
            Work work = current.cursor.nextOutOfOrder();
            work = work != null ? work : current.cursor.nextOldest();
            if (work == null && candidates.exhausted()) {
                return null;
            }
            // Judging a message can revisit another, which may have ended the turn with a rewind.
            if (turn != null && (work == null || --current.messagesLeft == 0)) {
                endTurn(current);
            }
            if (work != null) {
                return work;
            }
        }
        return null;
    }

    private @Nullable Turn beginTurn() {
        if (position == null) {
            Map.Entry<Lane, LaneCursor> first = line.entrySet().iterator().next();
            return turnOf(first.getKey(), first.getValue());
        }
        List<LaneRows.Row> found = index.rows.scan(priority, position, 1);
        positionChanged = true;
        if (found.isEmpty()) {
            position = null;
            if (overflowed) {
                rewind();
            }
            return null;
        }
        Lane lane = found.get(0).lane();
        position = index.rows.after(lane);
        LaneCursor cursor = line.get(lane);
        if (cursor == null) {
            cursor = cursor(lane, found.get(0), 0);
            line.put(lane, cursor);
        }
        return turnOf(lane, cursor);
    }

    private Turn turnOf(Lane lane, LaneCursor cursor) {
        return new Turn(lane, cursor, weights.applyAsInt(lane.tenant()));
    }

    private void endTurn(Turn ended) {
        turn = null;
        line.remove(ended.lane);
        if (!overflowed && !ended.cursor.isAtEnd()) {
            if (isFull()) {
                overflow();
            } else {
                line.put(ended.lane, ended.cursor);
            }
        }
    }

    void save() {
        if (positionChanged && position != null) {
            records.put(positionKey, position);
        } else if (positionChanged && records.get(positionKey) != null) {
            records.delete(positionKey);
        }
        positionChanged = false;
    }
}
