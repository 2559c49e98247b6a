package sluice.queue.group;

import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Status;
import sluice.queue.order.LaneMode;
import sluice.queue.order.LaneSelector;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.pacing.AutoWindow;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Failure;
import sluice.queue.progress.Resets;
import sluice.setting.Units;

/** Reads a group without changing it. It gives wall times. */
public final class GroupView {
    private final GroupState group;
    private final Resets resets;
    private long oldestOffset = -1;
    private long oldestArrivalMs;
    private long oldestEventTimeMs;
    private long oldestExpiresAtMs;
    private @Nullable String oldestKey;

    GroupView(GroupState group, Resets resets) {
        this.group = group;
        this.resets = resets;
    }

    public GroupSnapshot snapshot() {
        long inflight = group.leases.live();
        long retrying = group.progress.waiting() - group.leases.liveRetries();
        boolean anyUnfinished = findOldest();
        Breaker breaker = group.pacing.breaker();
        return new GroupSnapshot(
                group.keys.groupId(),
                group.spec,
                group.progress.lag() - inflight - retrying,
                inflight,
                retrying,
                ordering(),
                anyUnfinished ? oldestArrivalMs : null,
                anyUnfinished ? oldestStaleAtMs() : Units.INFINITE,
                anyUnfinished ? oldestExpiresAtMs : Units.INFINITE,
                anyUnfinished ? oldestKey : null,
                group.progress.totals(),
                group.dead.count(),
                wall(group.dead.oldestMs()),
                group.pacing.inflightLimit(),
                breaker == null ? null : breaker.state(),
                resets.undoable(),
                group.workers.all().stream()
                        .filter(this::isPresent)
                        .map(this::view)
                        .toList(),
                group.activity.counts(),
                group.ownSpec,
                group.overrides.all(),
                resets.id());
    }

    private GroupSnapshot.Ordering ordering() {
        LaneSelector lanes = group.picker.lanes();
        if (lanes == null && group.progress.held() == 0) {
            return GroupSnapshot.Ordering.NONE;
        }
        LaneMode mode = group.picker.mode();
        List<Integer> priorities = mode.priorities()
                ? IntStream.rangeClosed(Lane.MOST_URGENT, Lane.LEAST_URGENT)
                        .boxed()
                        .toList()
                : List.of();
        TenantBacklogs tenants =
                lanes != null && mode.tenants() && group.progress.lag() > 0 ? lanes.tenants() : TenantBacklogs.NONE;
        return new GroupSnapshot.Ordering(
                priorities.stream().map(group.progress::lag).toList(),
                priorities.stream()
                        .map(priority -> group.picker.outrankedForMs(priority, group.context.nowMs()))
                        .toList(),
                tenants.tenants(),
                tenants.lag(),
                tenants.largest().isEmpty() ? null : tenants.largest().get(0),
                group.progress.held());
    }

    /** Changes when messages are delivered, finished or brought back, and when consumers come or go. */
    public int countersHash() {
        return Objects.hash(
                group.progress.totals(),
                group.activity.deliveries,
                group.workers.all().size());
    }

    void forgetOldest() {
        oldestOffset = -1;
    }

    private long wall(long shardTimeMs) {
        return group.context.clock().toWall(shardTimeMs);
    }

    private boolean findOldest() {
        long floor = group.progress.floor();
        if (floor < group.log.next() && floor != oldestOffset) {
            StoredMessage oldest = group.log.glance(floor).message(floor);
            oldestOffset = floor;
            oldestArrivalMs = oldest.receivedAtMs();
            oldestEventTimeMs = oldest.eventTimeMs();
            oldestExpiresAtMs = oldest.expiresAtMs();
            oldestKey = oldest.key();
        }
        return floor < group.log.next();
    }

    private long oldestStaleAtMs() {
        Failure failure =
                group.progress.has(Mark.REDRIVEN, oldestOffset) ? group.retries.failureOf(oldestOffset) : Failure.NONE;
        return group.expiry.staleAtMs(oldestOffset, oldestEventTimeMs, failure);
    }

    private boolean isPresent(Worker worker) {
        return !worker.isSilentPuller(group.spec.consumerIdleAfterMs(), group.context.nowMs());
    }

    private GroupSnapshot.ConsumerView view(Worker worker) {
        int window = Math.min(worker.shownWindow(group.spec), group.pacing.inflightLimit());
        return new GroupSnapshot.ConsumerView(
                worker.profile,
                wall(worker.sinceMs),
                window,
                Math.min(window, worker.auto.knee()),
                worker.unsettled,
                worker.oldest == null ? null : wall(worker.oldest.deliveredAtMs),
                wall(worker.lastHeardMs),
                worker.settled,
                worker.failed,
                worker.latencyMs,
                worker.stuck,
                worker.benched,
                !worker.pulls.isEmpty());
    }

    public List<LatencyBands.Band> bands() {
        return group.activity.byConsumer.toList();
    }

    public List<LatencyBands.Band> groupBands() {
        return group.activity.byGroup.toList();
    }

    /** Null unless one topic, sender or tenant has far slower messages than the rest. */
    public SlowOrigins.@Nullable Slowest slowest() {
        return group.activity.slowest();
    }

    /** Null unless the group is a sink that has tried more calls at once in vain. */
    public AutoWindow.@Nullable Ceiling ceiling() {
        return group.pacing.ceiling();
    }

    public List<ErrorCounts.Reason> errors() {
        return group.errors.reasons().stream()
                .map(each -> each.withTimes(this::wall))
                .toList();
    }

    public Status status(long offset) {
        return group.leases.on(offset) != null ? Status.INFLIGHT : group.progress.status(offset);
    }

    public DeliveryState standing(long offset) {
        Failure letter = group.dead.get(offset);
        if (letter != null) {
            return new DeliveryState(Status.DEAD, false, letter.attempts(), null, null, null, letter.history());
        }
        Failure failure = group.retries.failureOf(offset);
        Lease lease = group.leases.on(offset);
        if (lease != null) {
            long untilMs = wall(lease.worker.deadlineMs(lease, group.spec.ackTimeoutMs()));
            return new DeliveryState(
                    Status.INFLIGHT,
                    false,
                    lease.attempt,
                    null,
                    lease.worker.profile.name(),
                    untilMs,
                    failure.history());
        }
        Status status = group.progress.status(offset);
        int attempts = switch (status) {
            case READY, RETRYING -> failure.attempts();
            case ACKED -> failure.lastAttempt() + 1;
            default -> failure.lastAttempt();
        };
        return new DeliveryState(
                status,
                group.progress.isHeld(offset),
                attempts,
                status == Status.RETRYING ? wall(failure.atMs()) : null,
                null,
                null,
                failure.history());
    }
}
