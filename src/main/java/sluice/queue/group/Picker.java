package sluice.queue.group;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.order.KeyOrder;
import sluice.queue.order.LaneMemory;
import sluice.queue.order.LaneMode;
import sluice.queue.order.LaneSelector;
import sluice.queue.order.LogSelector;
import sluice.queue.order.Selector;
import sluice.queue.order.Work;
import sluice.queue.progress.Retries;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Units;

/**
 * Chooses the next message: the most urgent priority first, and within it returned messages, retries up to their budget,
 * and then what the {@link Selector} finds.
 */
final class Picker {
    private static final long RESCAN_EVERY_MS = 1000;

    /** A rescan looks at every blocked message again. Resting a millisecond for so many keeps it to a tenth of the time. */
    private static final int BLOCKED_PER_REST_MS = 10;

    private final GroupState group;
    private final Eligibility eligibility;

    /** Taken back from consumers, or retries that are next in line for their keys. They go first in their priority. */
    private final NavigableMap<Integer, NavigableSet<Long>> returned = new TreeMap<>();

    /** For each priority, since when more urgent messages have kept it waiting; 0 if they do not. */
    private final long[] outrankedSinceMs = new long[Lane.SLOTS];

    private Selector selector;
    private LaneMode mode = LaneMode.OFF;
    private @Nullable LaneSelector lanes;
    private double retryCredit;
    private long rescanAtMs = Units.INFINITE;

    Picker(GroupState group) {
        this.group = group;
        eligibility = new Eligibility(group, offset -> selector().revisit(offset));
        selector = new LogSelector(eligibility, group.log, group.progress);
    }

    private Selector selector() {
        return selector;
    }

    LaneMode mode() {
        return mode;
    }

    /** Null unless the queue has priorities or tenants. */
    @Nullable
    LaneSelector lanes() {
        return lanes;
    }

    void setLanes(LaneMode changed, LaneMemory memory) {
        if (changed.equals(mode)) {
            return;
        }
        if (lanes != null) {
            lanes.discard();
        }
        mode = changed;
        lanes = !mode.isOn()
                ? null
                : new LaneSelector(
                        new LaneSelector.Parts(
                                group.context.records(),
                                group.keys,
                                group.log,
                                group.progress,
                                group.retries,
                                eligibility,
                                tenant -> group.spec.tenantWeights().getOrDefault(tenant, 1),
                                memory),
                        mode);
        selector = lanes != null ? lanes : new LogSelector(eligibility, group.log, group.progress);
        returned.clear();
        group.retries.rewind();
        Arrays.fill(outrankedSinceMs, 0);
    }

    /** Looks at everything unfinished again. */
    void rewind() {
        rescanAtMs = Units.INFINITE;
        eligibility.rewind();
        selector.rewind();
        group.retries.rewind();
    }

    /** Messages were finished in bulk, which may have unblocked keys that nobody will announce. */
    void finishedInBulk(long nowMs) {
        if (group.spec.order() == GroupSpec.Order.PER_KEY) {
            long restMs = lanes == null ? 0 : eligibility.blocked() / BLOCKED_PER_REST_MS;
            rescanAtMs = Math.min(rescanAtMs, nowMs + Math.max(RESCAN_EVERY_MS, restMs));
        }
    }

    void giveBack(long offset, boolean suspect) {
        (suspect ? eligibility.suspects : returned.computeIfAbsent(priorityOf(offset), none -> new TreeSet<>()))
                .add(offset);
    }

    private int priorityOf(long offset) {
        return mode.priorities() ? group.log.priorities().of(offset) : Lane.ORDINARY;
    }

    /** The rate limit of its key no longer holds this message. */
    void released(long offset) {
        if (!eligibility.resumeSuspect(offset)) {
            selector.revisit(offset);
        }
    }

    /** A message with this key is no longer out, so the next may go. */
    void keyReleased(@Nullable String key) {
        if (key != null && group.spec.order() == GroupSpec.Order.PER_KEY && !group.leases.holdKey(key)) {
            long head = group.keyOrder.head(key);
            if (head == KeyOrder.NONE || eligibility.suspects.contains(head)) {
                return;
            }
            if (group.progress.isWaiting(head)) {
                giveBack(head, false);
            } else {
                selector.revisit(head);
            }
        }
    }

    void beginRound(long nowMs) {
        eligibility.beginRound(nowMs);
        if (nowMs >= rescanAtMs && selector.canSpareRewind()) {
            rewind();
        }
    }

    /** Whether the round ended for lack of steps, not of work. */
    boolean exhausted() {
        return eligibility.exhausted();
    }

    boolean hasSuspects() {
        return !eligibility.suspects.isEmpty();
    }

    @Nullable
    Work nextSuspect(long nowMs) {
        Work work = null;
        while (work == null && hasSuspects() && eligibility.step()) {
            // One that has just spent an attempt is due in the next millisecond, and must not lose its place meanwhile.
            work = eligibility.suspect(requireNonNull(eligibility.suspects.pollFirst()), nowMs + 1);
        }
        return work;
    }

    /** The priority that the next message is likely to have. */
    int nextPriority(long nowMs) {
        for (int priority = Lane.MOST_URGENT; mode.priorities() && priority <= Lane.LEAST_URGENT; priority++) {
            if (returned.containsKey(priority)
                    || selector.mayHave(priority)
                    || group.retries.nextDueMs(priority) <= nowMs) {
                return priority;
            }
        }
        return Lane.ORDINARY;
    }

    /** For how long more urgent messages have gone out while this priority got none. */
    long outrankedForMs(int priority, long nowMs) {
        return outrankedSinceMs[priority] == 0 || group.progress.lag(priority) == 0
                ? 0
                : nowMs - outrankedSinceMs[priority];
    }

    @Nullable
    Work next(long nowMs) {
        Work work = mode.priorities() ? nextByPriority(nowMs) : next(Lane.ORDINARY, nowMs);
        double budget = group.spec.retry().budget();
        if (work != null && budget < 1) {
            double earned = budget / (1 - budget);
            retryCredit = work.retry() ? Math.max(0, retryCredit - 1) : Math.min(retryCredit + earned, 1 + earned);
        }
        return work;
    }

    private @Nullable Work nextByPriority(long nowMs) {
        Work work = null;
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT; priority++) {
            if (work == null) {
                work = next(priority, nowMs);
                outrankedSinceMs[priority] = 0;
            } else if (!selector.mayHave(priority) && group.retries.nextDueMs(priority) > nowMs) {
                outrankedSinceMs[priority] = 0;
            } else if (outrankedSinceMs[priority] == 0) {
                outrankedSinceMs[priority] = nowMs;
            }
        }
        return work;
    }

    private @Nullable Work next(int priority, long nowMs) {
        Work work = returned.isEmpty() ? null : nextReturned(priority);
        if (work == null) {
            work = selector.nextBeforeRetries();
        }
        if (work == null && (retryCredit >= 1 || group.spec.retry().budget() == 1)) {
            work = nextRetry(priority, nowMs);
        }
        if (work == null) {
            work = selector.next(priority);
        }
        return work != null ? work : nextRetry(priority, nowMs);
    }

    /** Alternates between the newest message and ones spread over the backlog, so that a bad run cannot hide the rest. */
    @Nullable
    Work nextProbe(int probesSoFar, long nowMs) {
        MessageLog log = group.log;
        long span = log.next() - group.progress.floor();
        double depth = probesSoFar % 2 == 0 ? 0 : Integer.toUnsignedLong(Integer.reverse(probesSoFar / 2 + 1)) / 0x1p32;
        for (long back = Math.max(1, (long) (span * depth)); back <= span; back *= 2) {
            long offset = group.progress.nextReady(log.next() - back);
            Work work = offset < log.next() ? eligibility.available(offset) : null;
            if (work != null) {
                return work;
            }
        }
        Work work = next(nowMs);
        return work != null ? work : nextSuspect(nowMs);
    }

    private @Nullable Work nextReturned(int priority) {
        Work work = null;
        for (NavigableSet<Long> offsets;
                work == null && (offsets = returned.get(priority)) != null && eligibility.step(); ) {
            long offset = requireNonNull(offsets.pollFirst());
            if (offsets.isEmpty()) {
                returned.remove(priority);
            }
            work = group.progress.isUnfinished(offset) ? eligibility.available(offset) : null;
        }
        return work;
    }

    /** Without priorities it takes every retry, since some may have been given a priority while the queue had them. */
    private @Nullable Work nextRetry(int priority, long nowMs) {
        if (mode.priorities() || !group.log.priorities().any()) {
            return nextRetryOf(priority, nowMs);
        }
        Work work = null;
        for (int each = Lane.MOST_URGENT; work == null && each <= Lane.LEAST_URGENT; each++) {
            work = nextRetryOf(each, nowMs);
        }
        return work;
    }

    private @Nullable Work nextRetryOf(int priority, long nowMs) {
        Work work = null;
        while (work == null && group.retries.nextDueMs(priority) <= nowMs && eligibility.step()) {
            long offset = group.retries.takeDue(priority, nowMs);
            work = offset == Retries.NONE ? null : eligibility.available(offset);
        }
        return work;
    }
}
