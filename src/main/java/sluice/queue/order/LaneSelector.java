package sluice.queue.order;

import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.log.StoredMessage;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.queue.progress.Retries;
import sluice.queue.progress.Totals;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Units;

/** Takes messages by priority, and within a priority lets the tenants take turns. */
public final class LaneSelector implements Selector {
    private static final int PAGE_BYTES = 32 << 10;
    private static final int ROWS_PER_TICK = 100;
    private static final int ROWS_PER_SLICE = 300;
    private static final long REST_BETWEEN_COUNTS_MS = 5000;

    /** What the lanes need of their group. */
    public record Parts(
            Records records,
            GroupKeys keys,
            MessageLog log,
            Progress progress,
            Retries retries,
            Candidates candidates,
            ToIntFunction<String> weights,
            LaneMemory memory) {}

    private final Parts parts;
    private final LaneMode mode;
    private final LaneIndex index;
    private final List<TenantTurns> byPriority = new ArrayList<>();
    private @Nullable TenantCount counting;
    private TenantBacklogs counted = TenantBacklogs.NONE;
    private long countedFromMs;
    private long nextCountMs;

    /** The group's totals when the last count began. While they stay the same, so does the count. */
    private @Nullable Totals totalsAtCount;

    public LaneSelector(Parts parts, LaneMode mode) {
        this.parts = parts;
        this.mode = mode;
        parts.memory.join();
        index = new LaneIndex(parts.records, parts.keys, parts.log, parts.progress, mode, parts.memory);
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT; priority++) {
            byPriority.add(new TenantTurns(priority, parts, index));
        }
    }

    /** Deletes the index, and gives its memory back. */
    public void discard() {
        parts.memory.leave();
        parts.progress.cachePages(0);
        parts.keys.clear(parts.records, Kind.LANE);
        parts.keys.clear(parts.records, Kind.LANE_PROGRESS);
    }

    private TenantTurns turns(int priority) {
        return byPriority.get(priority - Lane.MOST_URGENT);
    }

    @Override
    public @Nullable Work nextBeforeRetries() {
        return null;
    }

    @Override
    public @Nullable Work next(int priority) {
        return turns(priority).next();
    }

    @Override
    public boolean mayHave(int priority) {
        return !turns(priority).isIdle();
    }

    @Override
    public void revisit(long offset) {
        if (offset < index.end()) {
            Lane lane = mode.apply(parts.log.laneOf(offset));
            turns(lane.priority()).revisit(lane, offset);
        }
    }

    @Override
    public void rewind() {
        byPriority.forEach(TenantTurns::rewind);
    }

    /** Other tenants may never run out of messages, so it does not wait for that. */
    @Override
    public boolean canSpareRewind() {
        return true;
    }

    /** Finished messages have become unfinished. Their rows may be gone, so the backlog is indexed anew. */
    public void rebuild() {
        index.rebuild();
        counting = null;
        rewind();
    }

    public void redriven(StoredMessage message) {
        index.rows.put(new Lane(LaneRows.REDRIVEN, mode.apply(message.lane()).tenant()), new long[] {message.offset()});
    }

    /** Indexes new messages. Until it returns true, the most urgent one may not be known yet. */
    public boolean catchUp(long nowMs) {
        parts.progress.cachePages(parts.memory.shareBytes() / 4 / PAGE_BYTES);
        index.catchUp(nowMs, (lane, offset) -> turns(lane.priority()).added(lane, offset));
        return index.isComplete();
    }

    /** Keeps the count of tenants up to date, slowly. */
    public void tick(long nowMs) {
        if (counting != null || nextCountMs() <= nowMs) {
            count(ROWS_PER_TICK, nowMs);
        }
    }

    public long nextTimerMs() {
        return counting != null ? 0 : Math.min(index.nextTimerMs(), nextCountMs());
    }

    private long nextCountMs() {
        return parts.progress.totals().equals(totalsAtCount) ? Units.INFINITE : nextCountMs;
    }

    /** The latest count, which may be some seconds old. */
    public TenantBacklogs tenants() {
        return counted;
    }

    /** Does a slice of counting. Returns a count that began at this time or later, once there is one. */
    public @Nullable TenantBacklogs countTenants(long sinceMs, long nowMs) {
        count(ROWS_PER_SLICE, nowMs);
        return countedFromMs > sinceMs || (counting == null && index.isComplete() && countedFromMs == sinceMs)
                ? counted
                : null;
    }

    private void count(int maxRows, long nowMs) {
        if (counting == null) {
            if (!catchUp(nowMs)) {
                return;
            }
            index.store();
            totalsAtCount = parts.progress.totals();
            counting = new TenantCount(index.rows, parts, nowMs);
        }
        TenantBacklogs result = counting.advance(maxRows);
        if (result != null) {
            counted = result;
            countedFromMs = counting.beganAtMs;
            nextCountMs = nowMs + REST_BETWEEN_COUNTS_MS;
            counting = null;
        }
    }

    public void save() {
        byPriority.forEach(TenantTurns::save);
    }
}
