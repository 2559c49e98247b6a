package sluice.insight.trend;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.QueueSnapshot;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.group.Activity;
import sluice.queue.group.AppliedCure;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.group.SlowOrigins;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Totals;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.RateLimit;
import sluice.setting.Units;

/**
 * The evidence on one group.
 *
 * @param remembered the last ten windows, in coarse steps
 * @param trouble since the group last kept up, if it is growing; at least the window
 * @param whole the last {@code doctor.window}
 * @param current as much of it as is like the present
 * @param recent its last quarter
 * @param unchanged the part of the window since its settings changed, or its first consumer came or its last went
 * @param growing whether the backlog keeps growing, or would but for expiry and limits
 * @param drainRate by how many messages a second the lag is falling; 0 if it is not
 * @param threadsFull whether the last rise in prefetch mostly filled the consumers' buffers
 * @param capacity the messages a second that one consumer can do; 0 if it has never been measured
 * @param serviceMs how long a message takes once a consumer has started it; 0 if unknown
 * @param usualServiceMs what that was before any recent rise; 0 if it could not be seen
 * @param onset whether messages began to take longer before or after the load rose
 * @param usualConsumers the most that it has lately had
 */
public record GroupCase(
        long nowMs,
        Window window,
        QueueSnapshot queue,
        GroupSnapshot group,
        List<ErrorCounts.Reason> errors,
        SlowOrigins.@Nullable Slowest slowest,
        Stretch remembered,
        Stretch trouble,
        Stretch whole,
        Stretch current,
        Stretch recent,
        Stretch unchanged,
        boolean growing,
        long failuresInARow,
        double drainRate,
        boolean threadsFull,
        double capacity,
        double serviceMs,
        @Nullable Baseline baseline,
        double usualServiceMs,
        int usualConsumers,
        @Nullable Saturation saturation,
        Onset onset,
        List<Member> members) {

    /**
     * @param silent it holds work and has not answered for much longer than a message takes
     * @param gone it is a puller that has stopped asking though work waits
     */
    public record Member(
            GroupSnapshot.ConsumerView view, double rate, double failureShare, boolean silent, boolean gone) {}

    private static final double MAX_ATTEMPTS_PLANNED_FOR = 2;
    private static final int MIN_PEER_ANSWERS = 8;
    private static final int CRAWL = 4;

    public String queueName() {
        return queue.spec().name();
    }

    public String name() {
        return group.spec().name();
    }

    public GroupSpec spec() {
        return group.spec();
    }

    /** Null unless the autopilot has it in force. */
    public @Nullable AppliedCure cure(Cure kind) {
        return group.cures().stream()
                .filter(each -> each.cure() == kind)
                .findAny()
                .orElse(null);
    }

    public int consumers() {
        return members.size();
    }

    public long oldestAgeMs() {
        Long arrivalMs = group.oldestArrivalMs();
        return arrivalMs == null ? 0 : Math.max(0, nowMs - arrivalMs);
    }

    /** False until the latest change has lasted long enough to show a trend. */
    public boolean measured() {
        return unchanged.ms() >= recent.ms();
    }

    /** The arrivals a second, as users are shown them: since their rate last shifted. */
    public double inRate() {
        return inRateStretch().inRate();
    }

    public Stretch inRateStretch() {
        return Shift.since(whole, Stretch::inRate, window);
    }

    /** Likewise for the messages dealt with, which the group's conditions decide too. */
    public double outRate() {
        return outRateStretch().outRate();
    }

    public Stretch outRateStretch() {
        return Shift.since(unchanged.ms() > 0 ? unchanged : whole.ending(window.stepMs()), Stretch::outRate, window);
    }

    /** Null when the lag is not falling. */
    public @Nullable Long drainEtaMs() {
        return Plan.drainEtaMs(group.lag(), -drainRate);
    }

    /** Until ttl, retention or its own Message Expiry takes the oldest unfinished message; null if none will. */
    public @Nullable Long expiresInMs() {
        return until(Math.min(agesOutAtMs(), group.oldestExpiresAtMs()));
    }

    /** Whether the backlog could be put off, and still be worked off with time to spare before any of it expires. */
    public boolean backlogCanWait() {
        Long leftMs = expiresInMs();
        return leftMs == null || leftMs > window.ms() + 2000 * group.lag() / Math.max(0.001, recent.outRate());
    }

    /** The same for ttl and retention alone, which the operator can change. */
    public @Nullable Long agesOutInMs() {
        return until(agesOutAtMs());
    }

    private long agesOutAtMs() {
        Long arrivalMs = group.oldestArrivalMs();
        return Math.min(
                arrivalMs == null || queue.spec().retainUnfinished() || cure(Cure.RETENTION) != null
                        ? Units.INFINITE
                        : arrivalMs + queue.retentionMs(),
                group.oldestStaleAtMs());
    }

    private @Nullable Long until(long atMs) {
        return atMs == Units.INFINITE ? null : Math.max(0, atMs - nowMs);
    }

    /** The deliveries a second that keeping up takes, retries included, as far as the rate limits allow. */
    public double demand() {
        long superseded = growing ? 0 : current.total(Totals::superseded);
        double attempts = Math.min(MAX_ATTEMPTS_PLANNED_FOR, 1 / Math.max(0.01, 1 - current.failureShare()));
        long wanted = group.ordering().keyLimited() > 0 && !growing
                ? Math.min(current.arrivals(), current.handled())
                : current.arrivals();
        double rate = current.perSecond(Math.max(0, wanted - superseded)) * attempts;
        if (isHeldBySharedLimit()) {
            rate = Math.min(rate, whole.perSecond(whole.count(Activity.Counts::deliveries)));
        }
        RateLimit limit = spec().rateLimit();
        return limit == null ? rate : Math.min(rate, limit.rate());
    }

    /** How many consumers the demand takes with headroom, if adding them adds throughput. */
    public int consumersForDemand() {
        int least = group.lag() > 0 || whole.arrivals() > 0 ? 1 : 0;
        if (capacity == 0) {
            return least * Math.max(1, consumers());
        }
        int needed =
                Math.max(least, Plan.consumersNeeded(Math.max(demand(), rateForDeadline()), capacity, Plan.HEADROOM));
        // Consumers that work on many messages at once and keep up have not shown where their limit is.
        boolean limitUnseen = !growing && deliverable() == 0 && capacity * serviceMs >= 3000;
        return limitUnseen && consumers() > 0 ? Math.min(needed, consumers()) : needed;
    }

    /** The rate at which the backlog ahead of a new message is gone within the deadline, as far as a rate limit allows. */
    private double rateForDeadline() {
        Long deadlineMs = spec().deadlineMs();
        RateLimit limit = spec().rateLimit();
        if (deadlineMs == null || spec().order() == GroupSpec.Order.FRESH_FIRST || spec().paused()) {
            return 0;
        }
        return Math.min(1000.0 * deliverable() / deadlineMs, limit == null ? Double.MAX_VALUE : limit.rate());
    }

    /** Whether calls to the downstream have lately gone through, and hardly any has failed. */
    public boolean isWell() {
        return recent.total(Totals::acked) > 0
                && recent.firstFailureShare() < 0.05
                && (group.breaker() == null || group.breaker() == Breaker.State.CLOSED);
    }

    /** The failures that have occurred within the window, or during the trouble if that is longer. */
    public List<ErrorCounts.Reason> liveErrors() {
        // The trouble's first reading may be up to a window later than its start.
        long beganMs = growing && baseline != null
                ? Math.max(baseline.atMs(), remembered.first().atMs())
                : nowMs;
        long sinceMs = Math.min(beganMs, trouble.first().atMs());
        return errors.stream().filter(reason -> reason.lastAtMs() >= sinceMs).toList();
    }

    /** Consumers that are benched while the rest hardly fail. When all fail often, chance benches one now and then. */
    public List<Member> faulty() {
        boolean othersWell =
                members.stream().allMatch(member -> member.view().benched() || member.failureShare() < 0.1);
        return members.stream()
                .filter(member -> othersWell && member.view().benched())
                .toList();
    }

    /** Consumers that are flat out at a fraction of their peers' rate, while those are as quick as ever. */
    public List<Member> crawling() {
        double peerRate = peerRate();
        boolean behind = growing || deliverable() == 0 || (drainRate == 0 && oldestAgeMs() >= window.recentMs());
        // A baseline's capacity is the best that a consumer showed, which is above the usual.
        boolean clear = behind
                && (baseline == null || peerRate >= 0.6 * baseline.capacity())
                && peerRate * window.ms() / 2000 >= MIN_PEER_ANSWERS;
        return !clear
                ? List.of()
                : members.stream()
                        .filter(member -> member.view().unsettled() > 0
                                && !member.silent()
                                && !member.view().benched()
                                && (deliverable() > 0 || holdsLong(member))
                                && nowMs - member.view().sinceMs() >= window.ms() / 2
                                // One that is given few messages does little without being slow.
                                && CRAWL * member.rate()
                                        <= peerRate
                                                * Math.min(
                                                        1,
                                                        2.0
                                                                * member.view().unsettled()
                                                                * consumers()
                                                                / group.inflight()))
                        .toList();
    }

    /** While nothing else waits, only what waits at a consumer shows that it is flat out. One long job does not. */
    private boolean holdsLong(Member member) {
        Long sinceMs = member.view().oldestDeliveryMs();
        return member.view().unsettled() > 1 && sinceMs != null && nowMs - sinceMs >= window.ms() / 2;
    }

    /** The median consumer's rate. */
    public double peerRate() {
        return members.stream()
                .mapToDouble(Member::rate)
                .sorted()
                .skip(members.size() / 2)
                .findFirst()
                .orElse(0);
    }

    /** Other keys keep the consumers busy for moments, so most of the recent past counts as well as the present. */
    public boolean waitsForKeys() {
        return waitsForKeys(group)
                || (deliverable() > 0
                        && 2
                                        * current.readings().stream()
                                                .filter(reading -> reading.bound() == Reading.Bound.KEYS)
                                                .count()
                                > current.readings().size());
    }

    static boolean waitsForKeys(GroupSnapshot group) {
        return group.spec().order() == GroupSpec.Order.PER_KEY && deliverable(group) > 0 && hasRoom(group);
    }

    /** Under a shared limit, a round counts as throttled only if the limit has turned the group down. */
    public boolean isHeldBySharedLimit() {
        return spec().sharedLimit() != null
                && !spec().paused()
                && deliverable() + group.retrying() > 0
                && recent.count(Activity.Counts::throttledRounds) > 0
                && hasRoom(group);
    }

    public long deliverable() {
        return deliverable(group);
    }

    /** The ready messages, less those that wait on purpose: held by {@code key_rate_limit}, or behind one that is. */
    static long deliverable(GroupSnapshot group) {
        long held = group.ordering().keyLimited();
        boolean behindHeld = held > 0 && group.spec().order() == GroupSpec.Order.PER_KEY && hasRoom(group);
        return behindHeld ? 0 : group.ready() - held;
    }

    /** Whether consumers could take much more, so that whatever is ready must be waiting for something else. */
    private static boolean hasRoom(GroupSnapshot group) {
        long room = Math.min(
                group.inflightLimit(),
                group.consumers().stream()
                        .mapToLong(each -> each.profile().type() == ConsumerProfile.Type.PULL
                                ? each.unsettled() + (each.pulling() ? 2 : 0)
                                : each.window())
                        .sum());
        return 2 * group.inflight() <= room && room > 0;
    }
}
