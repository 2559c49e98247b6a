package sluice.queue.order;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.mark.Mark;
import sluice.queue.progress.Progress;
import sluice.queue.progress.Retries;
import sluice.record.Records;

/**
 * One pass over a group's lanes, in slices, that counts each tenant's unfinished messages and deletes the rows that have
 * none. Counting afterwards spares every ack, reset and eviction a write for its tenant.
 */
final class TenantCount {
    private static final int READ_AHEAD = 32;
    private static final Comparator<TenantBacklogs.Backlog> SMALLEST_FIRST = Comparator.comparingLong(
                    TenantBacklogs.Backlog::lag)
            .thenComparing(TenantBacklogs.Backlog::tenant, Comparator.reverseOrder());

    /** The rows of one priority. */
    private final class Source {
        final int priority;
        final Deque<LaneRows.Row> ahead = new ArrayDeque<>();
        byte @Nullable [] from;

        Source(int priority) {
            this.priority = priority;
            from = rows.start(priority);
        }

        LaneRows.@Nullable Row peek() {
            if (ahead.isEmpty() && from != null) {
                ahead.addAll(rows.scan(priority, from, READ_AHEAD));
                from = ahead.size() < READ_AHEAD
                        ? null
                        : Records.after(ahead.getLast().key());
            }
            return ahead.peek();
        }
    }

    final long beganAtMs;

    private final LaneRows rows;
    private final MessageLog log;
    private final Progress progress;
    private final Retries retries;
    private final List<Source> sources = new ArrayList<>();
    private final PriorityQueue<TenantBacklogs.Backlog> largest = new PriorityQueue<>(SMALLEST_FIRST);
    private long tenants;
    private long totalLag;
    private String tenant = "";
    private long lag;
    private long oldestOffset = Long.MAX_VALUE;

    TenantCount(LaneRows rows, LaneSelector.Parts parts, long nowMs) {
        this.rows = rows;
        log = parts.log();
        progress = parts.progress();
        retries = parts.retries();
        beganAtMs = nowMs;
        for (int priority = LaneRows.REDRIVEN; priority <= Lane.LEAST_URGENT; priority++) {
            sources.add(new Source(priority));
        }
    }

    /** Counts up to so many rows. Returns the result once there are no more. */
    @Nullable
    TenantBacklogs advance(int maxRows) {
        for (int counted = 0; counted < maxRows; counted++) {
            Source next = nextSource();
            if (next == null) {
                endTenant();
                return new TenantBacklogs(
                        tenants,
                        totalLag,
                        largest.stream().sorted(SMALLEST_FIRST.reversed()).toList());
            }
            count(next.ahead.remove());
        }
        return null;
    }

    /** The source whose next row is of the first tenant, so that each tenant's rows are counted together. */
    private @Nullable Source nextSource() {
        Source first = null;
        String firstTenant = "";
        for (Source source : sources) {
            LaneRows.Row row = source.peek();
            if (row != null
                    && (first == null
                            || LaneRows.TENANT_ORDER.compare(row.lane().tenant(), firstTenant) < 0)) {
                first = source;
                firstTenant = row.lane().tenant();
            }
        }
        return first;
    }

    private void count(LaneRows.Row row) {
        if (!row.lane().tenant().equals(tenant)) {
            endTenant();
            tenant = row.lane().tenant();
        }
        boolean ofRedriven = row.lane().priority() == LaneRows.REDRIVEN;
        long before = lag;
        for (long offset : row.offsets()) {
            if (progress.isUnfinished(offset) && ofRedriven == isRedriven(offset)) {
                lag++;
                oldestOffset = Math.min(oldestOffset, offset);
            }
        }
        if (lag == before) {
            rows.delete(row);
        }
    }

    private boolean isRedriven(long offset) {
        return progress.waiting() > 0 && progress.has(Mark.REDRIVEN, offset);
    }

    private void endTenant() {
        tenants += lag > 0 ? 1 : 0;
        totalLag += lag;
        if (lag
                > (largest.size() < TenantBacklogs.MAX_LISTED
                        ? 0
                        : largest.element().lag())) {
            largest.add(new TenantBacklogs.Backlog(tenant, lag, arrivalMs(oldestOffset)));
            if (largest.size() > TenantBacklogs.MAX_LISTED) {
                largest.remove();
            }
        }
        lag = 0;
        oldestOffset = Long.MAX_VALUE;
    }

    /** If the message has left the log since an earlier slice, the next one held stands in for it. */
    private long arrivalMs(long offset) {
        if (isRedriven(offset)) {
            return requireNonNull(retries.failureOf(offset).copy()).receivedAtMs();
        }
        long held = log.nextHeld(offset);
        return held < log.next() ? log.glance(held).message(held).receivedAtMs() : log.clock.wallMs();
    }
}
