package sluice.queue.group;

import java.util.List;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Settlement;
import sluice.queue.mark.Mark;
import sluice.queue.order.Work;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.Failure;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Fields;
import sluice.setting.Units;

/** Applies what consumers say, and what their silence or loss means. */
final class Outcomes {
    private static final long BUSY_PAUSE_MS = 100;

    /** Tries that a message gets to find a consumer that can take its size. */
    private static final int OVERSIZE_ATTEMPTS = 3;

    private final GroupState group;
    private final FailureAttribution attribution;

    Outcomes(GroupState group) {
        this.group = group;
        attribution = new FailureAttribution(group);
    }

    /** Returns false for a stale receipt. */
    boolean settle(Settlement settlement, long nowMs) {
        Lease lease = group.leases.withSecret(settlement.receipt().secret());
        if (lease == null) {
            return false;
        }
        boolean live = lease.live;
        lease.worker.heardFrom(nowMs);
        if (settlement.outcome() == Outcome.EXTEND) {
            lease.extendedUntilMs = nowMs + Math.max(settlement.delayMs(), group.spec.ackTimeoutMs());
            return live;
        }
        if (settlement.outcome() != Outcome.BUSY) {
            group.activity.time(lease, nowMs);
        }
        lease.restartedAtMs = nowMs;
        group.leases.remove(lease);
        if (live) {
            apply(lease, settlement, nowMs);
        }
        group.picker.keyReleased(lease.key);
        return live;
    }

    private void apply(Lease lease, Settlement settlement, long nowMs) {
        if (settlement.cause() == Settlement.Cause.UNDECIDED) {
            group.retries.schedule(lease.offset, failure(lease, reason(settlement)), settlement.delayMs(), nowMs);
            return;
        }
        Outcome outcome = settlement.outcome();
        switch (outcome) {
            case ACK -> group.finish(lease.offset, Mark.ACKED);
            case IGNORE -> ignore(lease, reason(settlement));
            case REJECT -> bury(lease.offset, failure(lease, reason(settlement)).withAttempts(lease.attempt), nowMs);
            case RETRY -> fail(lease, reason(settlement), settlement.delayMs(), settlement.cause(), nowMs);
            case BUSY -> slowDown(lease, settlement.delayMs(), nowMs);
            case EXTEND -> throw new IllegalArgumentException("an extension settles nothing");
        }
        if (outcome != Outcome.BUSY) {
            measure(lease, outcome != Outcome.RETRY, nowMs);
            group.activity.failures += outcome == Outcome.RETRY || outcome == Outcome.REJECT ? 1 : 0;
        }
        if (outcome != Outcome.BUSY && outcome != Outcome.RETRY) {
            attribution.succeeded(lease, nowMs);
        }
    }

    private static String reason(Settlement settlement) {
        return settlement.reason().isBlank()
                ? Fields.word(settlement.outcome()) + ", with no reason given"
                : settlement.reason();
    }

    private void measure(Lease lease, boolean success, long nowMs) {
        lease.worker.measure(lease, success, nowMs);
        group.pacing.settled(lease, success, group.leases.live(), nowMs);
        group.activity.answered(lease, success, nowMs);
    }

    private void ignore(Lease lease, String reason) {
        group.retries.retire(lease.offset, failure(lease, reason), group.log.contains(lease.offset));
        group.progress.finish(lease.offset, Mark.IGNORED);
    }

    private void slowDown(Lease lease, long delayMs, long nowMs) {
        group.activity.busies++;
        group.pacing.busy(lease, group.leases.live() + 1, nowMs);
        long pauseMs = delayMs == Settlement.NO_DELAY ? BUSY_PAUSE_MS : delayMs;
        lease.worker.heldUntilMs = Math.max(lease.worker.heldUntilMs, nowMs + pauseMs);
        group.picker.giveBack(lease.offset, lease.solo);
    }

    private void fail(Lease lease, String error, long delayMs, Settlement.Cause cause, long nowMs) {
        Failure failure = failure(lease, error);
        if (attribution.excuses(lease, nowMs) || (cause == Settlement.Cause.OUTAGE && hasBackedOffEnough(failure))) {
            retryLater(lease.offset, failure, delayMs, nowMs);
        } else {
            int maxAttempts = cause == Settlement.Cause.OUTAGE
                    ? Integer.MAX_VALUE
                    : group.spec.retry().maxAttempts();
            spendAttempt(lease.offset, failure, maxAttempts, delayMs, nowMs);
            attribution.failed(lease, nowMs);
        }
    }

    /**
     * A few waiting messages never open the breaker. In an outage their backoff stops growing at the breaker's probe
     * interval, so that they too are sent soon after it ends, with attempts to spare.
     */
    private boolean hasBackedOffEnough(Failure failure) {
        Breaker breaker = group.pacing.breaker();
        return breaker != null
                && failure.attempts() > 0
                && group.spec.retry().backoff().delayMs(failure.attempts() + 1)
                        > breaker.policy().openForMs();
    }

    void expireLeases(Worker worker, long nowMs) {
        for (Lease lease : worker.overdue(group.spec.ackTimeoutMs(), nowMs)) {
            if (group.context.records().isOverfull()) {
                return; // each may become a dead letter, with its own copy of the message
            }
            boolean live = lease.live;
            endUnanswered(lease);
            if (live) {
                fail(
                        lease,
                        "no outcome within the ack_timeout of " + Units.duration(group.spec.ackTimeoutMs()),
                        Settlement.NO_DELAY,
                        Settlement.Cause.MESSAGE,
                        nowMs);
                measure(lease, false, nowMs);
                group.activity.failures++;
                group.activity.timeouts++;
            }
            worker.stuck |= worker.lastHeardMs <= lease.deliveredAtMs;
            group.picker.keyReleased(lease.key);
        }
    }

    private void endUnanswered(Lease lease) {
        // A subscriber still owes its PUBACK, and the packet holds a place in its window until then.
        if (lease.worker.profile.type().isMqtt() && group.spec.ack() == GroupSpec.Ack.PUBACK) {
            group.leases.timeOut(lease);
        } else {
            group.leases.remove(lease);
        }
    }

    /** Ends the leases of a consumer that stays connected, and returns how many. */
    int takeBack(Worker worker) {
        List<Lease> held = worker.leases().stream().filter(lease -> lease.live).toList();
        for (Lease lease : held) {
            endUnanswered(lease);
            group.picker.giveBack(lease.offset, false);
            group.picker.keyReleased(lease.key);
        }
        worker.stuck |= !held.isEmpty();
        return held.size();
    }

    /** Takes back all that a consumer holds. If it was lost, what it held is suspected of killing it. */
    void release(Worker worker, boolean lost, long nowMs) {
        boolean suspect = lost && worker.profile.type() == ConsumerProfile.Type.MQTT;
        boolean alone = worker.unsettled == 1;
        if (lost && worker.profile.type().isMqtt()) {
            group.activity.lost(worker, nowMs);
        }
        for (Lease lease : worker.leases()) {
            boolean live = lease.live;
            group.leases.remove(lease);
            if (live && suspect && alone) {
                Failure failure = failure(lease, "the consumer's connection was lost while it held only this message");
                spendAttempt(lease.offset, failure, group.spec.retry().maxAttempts(), 0, nowMs);
            }
            if (live) {
                group.picker.giveBack(lease.offset, suspect);
            }
            group.picker.keyReleased(lease.key);
        }
    }

    /** No consumer with room can take a message of this size. */
    void tooLarge(Work work, int packetBytes, long nowMs) {
        long offset = work.message().offset();
        Failure failure = group.retries.failureOf(offset);
        if (group.workers.all().stream().anyMatch(worker -> packetBytes <= worker.profile.maxPacketBytes())) {
            group.retries.schedule(offset, failure, BUSY_PAUSE_MS, nowMs);
            return;
        }
        String error = "too large: it needs " + packetBytes + " bytes, above every consumer's Maximum Packet Size";
        int maxAttempts = Math.min(OVERSIZE_ATTEMPTS, group.spec.retry().maxAttempts());
        spendAttempt(
                offset,
                failure.with(new Failure.Attempt(group.context.wallMs(), failure.attempts() + 1, "", error)),
                maxAttempts,
                Settlement.NO_DELAY,
                nowMs);
        group.picker.keyReleased(work.message().key());
    }

    private Failure failure(Lease lease, String error) {
        return group.retries
                .failureOf(lease.offset)
                .with(new Failure.Attempt(group.context.wallMs(), lease.attempt, lease.worker.profile.name(), error));
    }

    private void spendAttempt(long offset, Failure before, int maxAttempts, long delayMs, long nowMs) {
        Failure failure = before.withAttempts(before.attempts() + 1);
        if (failure.attempts() >= maxAttempts) {
            bury(offset, failure, nowMs);
        } else {
            retryLater(offset, failure, delayMs, nowMs);
        }
    }

    private void retryLater(long offset, Failure failure, long delayMs, long nowMs) {
        long waitMs = delayMs == Settlement.NO_DELAY
                ? group.spec.retry().delayMs(failure.attempts(), group.context.random())
                : delayMs;
        group.retries.schedule(offset, failure, waitMs, nowMs);
        group.errors.add(failure.lastError(), offset, false, nowMs);
    }

    private void bury(long offset, Failure failure, long nowMs) {
        group.dead.bury(failure.copy() != null ? failure.copy() : group.log.read(offset), failure, nowMs);
        group.errors.add(failure.lastError(), offset, true, nowMs);
    }
}
