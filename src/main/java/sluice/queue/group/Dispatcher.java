package sluice.queue.group;

import java.util.Iterator;
import java.util.List;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.MessageId;
import sluice.queue.delivery.Receipt;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.order.Work;
import sluice.queue.pacing.Breaker;
import sluice.queue.pacing.SharedLimiter;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Units;

/** Hands a group's messages to its consumers, as fast as pacing and their windows allow. */
final class Dispatcher {
    private static final long SPARE_WORK_MS = 500;
    private static final long FRESH_SPARE_WORK_MS = 100;

    /** An urgent message waits behind this much in its consumer's buffer, and behind twice as much while a larger window is tried. */
    private static final long PRIORITY_SPARE_WORK_MS = 30;

    /** Bounds the memory that one round pins until its commit. */
    private static final long BYTES_PER_ROUND = 4 << 20;

    /** How often to look whether the memory that a consumer waits for has come. */
    private static final long MEMORY_POLL_MS = 10;

    /** How long past its wait a pull may wait for memory, since an empty reply would say that there are no messages. */
    private static final long PULL_GRACE_MS = 20_000;

    /** Likewise for a permit, or a share of max_inflight, which has to be fetched even if there are plenty. */
    private static final long PULL_PERMIT_GRACE_MS = 250;

    private final GroupState group;
    private final Outcomes outcomes;
    private final String queueName;
    private final LongFunction<MessageId> idOf;
    private long bytesLeft;

    Dispatcher(GroupState group, Outcomes outcomes, String queueName, LongFunction<MessageId> idOf) {
        this.group = group;
        this.outcomes = outcomes;
        this.queueName = queueName;
        this.idOf = idOf;
    }

    /**
     * Runs one round, and returns when the next is due even if nothing else happens.
     *
     * @param endOffset no message from this one on is handed out
     */
    long round(long nowMs, long endOffset) {
        group.pacing.beginRound();
        GroupShare share = group.share;
        if (share != null) {
            share.hasWork = false;
            share.beginRound(nowMs);
        }
        if (group.workers.all().isEmpty()) {
            return Units.INFINITE;
        }
        group.workers.all().forEach(Worker::beginRound);
        boolean held = group.spec.paused() || (share != null && share.isWaitingForEarlierParts());
        long wakeAtMs = held ? Units.INFINITE : handOut(nowMs, endOffset);
        boolean more = wakeAtMs <= nowMs;
        for (Worker worker : group.workers.all()) {
            worker.handOver(group.context.effects());
            worker.endRound();
            if (worker.waitsForMemory()) {
                wakeAtMs = Math.min(wakeAtMs, nowMs + MEMORY_POLL_MS);
            }
            worker.auto.setSpareMs(spareWorkMs(), nowMs);
            boolean full = worker.unsettled >= worker.auto.window();
            // A round that goes on at once has yet to show whether the window is the limit.
            if (full || !more) {
                worker.auto.roundEnded(full);
            }
            wakeAtMs = Math.min(wakeAtMs, worker.heldUntilMs > nowMs ? worker.heldUntilMs : Units.INFINITE);
            if (!more && !worker.pulls.isEmpty()) {
                wakeAtMs = Math.min(wakeAtMs, endOverduePulls(worker, nowMs));
            }
        }
        group.pacing.roundEnded(group.leases.live());
        return wakeAtMs;
    }

    /** The priority that the next message is likely to have. */
    int nextPriority() {
        return group.picker.nextPriority(group.context.nowMs());
    }

    private long spareWorkMs() {
        if (group.picker.mode().priorities()) {
            return PRIORITY_SPARE_WORK_MS;
        }
        return group.spec.order() == GroupSpec.Order.FRESH_FIRST ? FRESH_SPARE_WORK_MS : SPARE_WORK_MS;
    }

    private long handOut(long nowMs, long endOffset) {
        group.picker.beginRound(nowMs);
        group.workers.beginRound(group.spec, nowMs);
        bytesLeft = BYTES_PER_ROUND;
        boolean suspectsFirst = true;
        List<SharedLimiter> permits = group.pacing.permits();
        GroupShare share = group.share;
        // Those that wait for a retry count too, or the picker would read past the end in search of as many.
        long withheld = endOffset < group.log.next() ? group.log.next() - endOffset + group.progress.waiting() : 0;
        while (group.workers.anyOpen()
                && group.leases.live() < group.pacing.inflightLimit()
                && (share == null || group.leases.live() < share.inflight)
                && group.progress.lag() - withheld > group.leases.live()) {
            if (share != null && group.picker.mode().priorities() && share.yields(nextPriority())) {
                return Units.INFINITE;
            }
            long readyAtMs = group.pacing.readyAtMs(nowMs);
            Breaker open = group.pacing.openBreaker();
            if (readyAtMs > nowMs || bytesLeft <= 0) {
                group.activity.throttledRounds += readyAtMs > nowMs && open == null ? 1 : 0;
                return readyAtMs;
            }
            for (int i = 0; i < permits.size(); i++) {
                permits.get(i).setPriority(nextPriority());
                if (!permits.get(i).hasPermit(nowMs)) {
                    return awaitPermit(permits.subList(0, i + 1), nowMs);
                }
            }
            if (open == null && suspectsFirst && group.picker.hasSuspects()) {
                suspectsFirst = offerSuspect(nowMs);
                continue;
            }
            Work work = open != null ? group.picker.nextProbe(open.probes(), nowMs) : group.picker.next(nowMs);
            if (work == null) {
                return foundNoWork(nowMs);
            }
            if (work.message().offset() >= endOffset) {
                group.picker.giveBack(work.message().offset(), false);
                return nowMs;
            }
            Lease lease = offer(work, worker -> true, false, nowMs);
            if (lease != null && open != null) {
                lease.probe = true;
                open.probeSent(nowMs);
            }
            // With nothing to sync, a short round is sent at once, and the consumer works on it while the next is read.
            if (lease != null
                    && share == null
                    && lease.worker.hasFullBurst()
                    && group.context.records().isUnchanged()) {
                return nowMs;
            }
        }
        if (share != null
                && group.progress.lag() > group.leases.live()
                && (share.isLimiting() || group.picker.mode().priorities())) {
            share.hasWork = group.workers.all().stream().anyMatch(Worker::isAsking)
                    && !share.yields(nextPriority())
                    && canFindWork(nowMs);
            return !share.hasWork && group.picker.exhausted() ? nowMs : Units.INFINITE;
        }
        return Units.INFINITE;
    }

    /** The backlog may consist of messages that wait for a retry, or for an earlier one of their key. */
    private boolean canFindWork(long nowMs) {
        if (group.picker.hasSuspects()) {
            return true;
        }
        Work work = group.picker.next(nowMs);
        if (work != null) {
            group.picker.giveBack(work.message().offset(), false);
        }
        return work != null;
    }

    private long foundNoWork(long nowMs) {
        group.pacing.permits().forEach(SharedLimiter::foundNoWork);
        return group.picker.exhausted() ? nowMs : Math.max(nowMs + 1, group.retries.nextDueMs());
    }

    /**
     * The group gets another round when the permits come.
     *
     * @param limits the one that has no permit, after those whose permits are to be kept meanwhile
     */
    private long awaitPermit(List<SharedLimiter> limits, long nowMs) {
        SharedLimiter shared = limits.get(limits.size() - 1);
        if (!shared.hasWork() && !group.picker.hasSuspects()) {
            if (!canFindWork(nowMs)) {
                return foundNoWork(nowMs);
            }
            shared.setPriority(nextPriority());
        }
        long room = 0;
        for (Worker worker : group.workers.all()) {
            room += Math.max(0, worker.shownWindow(group.spec) - (worker.pulls.isEmpty() ? worker.unsettled : 0));
        }
        room = Math.min(room, Math.min(group.pacing.inflightLimit(), group.progress.lag()) - group.leases.live());
        if (group.picker.mode().priorities()) {
            room = Math.min(room, group.progress.lag(nextPriority()));
        }
        for (SharedLimiter limit : limits) {
            limit.await((int) Math.max(1, room), nowMs);
        }
        group.activity.throttledRounds += shared.isDenied() ? 1 : 0;
        return Units.INFINITE;
    }

    /** A suspect goes to a consumer that holds nothing else. Returns whether to go on with the next. */
    private boolean offerSuspect(long nowMs) {
        if (!group.workers.anyOpen(Dispatcher::canTakeSuspect)) {
            group.workers.drainOne();
            return false;
        }
        Work work = group.picker.nextSuspect(nowMs);
        if (work != null) {
            offer(work, Dispatcher::canTakeSuspect, true, nowMs);
        }
        return work != null;
    }

    private static boolean canTakeSuspect(Worker worker) {
        return worker.unsettled == 0 || worker.profile.type() != ConsumerProfile.Type.MQTT;
    }

    private @Nullable Lease offer(Work work, Predicate<Worker> eligible, boolean suspect, long nowMs) {
        StoredMessage message = work.message();
        if (group.expiry.isOverdue(message, work.failure())) {
            group.finish(message.offset(), Mark.EXPIRED);
            group.picker.keyReleased(message.key());
            return null;
        }
        Delivery delivery = delivery(work);
        Worker worker = group.workers.take(each -> eligible.test(each) && fits(delivery, each));
        if (worker == null && !group.context.records().isOverfull()) {
            outcomes.tooLarge(work, delivery.packetBytes(), nowMs);
            return null;
        }
        if (worker == null) {
            group.picker.giveBack(message.offset(), suspect);
            bytesLeft = 0;
            return null;
        }
        if (worker.wakeWatcher(group.context.effects()) || !worker.reserve(delivery)) {
            group.picker.giveBack(message.offset(), suspect);
            // A pull is answered with what it has, and the same puller's next one is served from its own account.
            worker.handOver(group.context.effects());
            group.workers.served(worker, group.spec, nowMs);
            return null;
        }
        Lease lease = new Lease(worker, delivery.receipt().secret(), work, nowMs);
        lease.solo = suspect && worker.profile.type() == ConsumerProfile.Type.MQTT;
        lease.numberInWorker = worker.auto.sent(nowMs);
        group.leases.add(lease);
        group.pacing.sent(lease, nowMs);
        if (group.keyLimiter != null && message.key() != null && work.isFirstAttempt()) {
            group.keyLimiter.sent(message.key(), nowMs);
        }
        lease.groupDepth = Math.max(1, group.leases.live());
        group.activity.delivered(lease, work);
        bytesLeft -= message.message().weight();
        worker.stage(delivery, group.context.effects());
        group.workers.served(worker, group.spec, nowMs);
        return lease;
    }

    private static boolean fits(Delivery delivery, Worker worker) {
        int max = worker.profile.maxPacketBytes();
        return max == ConsumerProfile.UNLIMITED || delivery.packetBytes() <= max;
    }

    private Delivery delivery(Work work) {
        int queueId = group.keys.queueId();
        return new Delivery(
                queueName,
                idOf.apply(work.message().offset()),
                work.message(),
                work.failure().attempts() + 1,
                new Receipt(
                        queueId, group.keys.groupId(), group.context.secrets().getAsLong()),
                group.spec.ack() == GroupSpec.Ack.EXPLICIT,
                group.spec.format() == GroupSpec.Format.ENVELOPE);
    }

    private long endOverduePulls(Worker worker, long nowMs) {
        long nextDeadlineMs = Units.INFINITE;
        boolean awaitsPermit = group.pacing.permits().stream().anyMatch(limit -> limit.isWaiting(nowMs))
                || (group.share != null && group.share.hasWork);
        long graceMs = worker.waitsForMemory() ? PULL_GRACE_MS : awaitsPermit ? PULL_PERMIT_GRACE_MS : 0;
        for (Iterator<Worker.Pull> pulls = worker.pulls.iterator(); pulls.hasNext(); ) {
            Worker.Pull pull = pulls.next();
            if (pull.deadlineMs() + graceMs <= nowMs) {
                pulls.remove();
                worker.lastHeardMs = nowMs;
                group.context.effects().afterCommit(() -> pull.consumer().deliver(List.of()));
            } else {
                nextDeadlineMs = Math.min(nextDeadlineMs, pull.deadlineMs() + graceMs);
            }
        }
        return nextDeadlineMs;
    }
}
