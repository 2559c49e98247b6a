package sluice.insight.trend;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.queue.QueueSnapshot;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.group.Activity;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.group.SlowOrigins;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.Totals;

/** What is remembered of one group. Its size does not depend on the traffic. */
final class GroupTrail {
    private static final long MAX_PATIENCE_MS = 30_000;
    private static final long ENOUGH_PAST_MS = 5000;
    private static final int MIN_BACKLOG = 20;
    private static final int PATIENCE_IN_SERVICE_TIMES = 8;

    /** The share of a rise in prefetch that must become throughput, if consumers had threads to spare. */
    private static final double PAID_OFF = 0.7;

    private final Series<Reading> readings = new Series<>(Reading::atMs);
    /** One reading for each window, for trends too slow to show in one. */
    private final Series<Reading> marks = new Series<>(Reading::atMs);

    private final LatencyCurve curve = new LatencyCurve();
    private final LoadTrials trials = new LoadTrials(curve);
    private final ConsumerRates consumerRates = new ConsumerRates();
    private @Nullable Reading last;
    private @Nullable Conditions conditions;
    private @Nullable Baseline baseline;
    /** The baseline is from a time when a backlog was still draining. */
    private boolean provisional;
    /** An earlier baseline, kept for a while after the service time rose without the group falling behind. */
    private @Nullable Baseline quicker;

    /** How many messages a consumer has been seen to work on at once. */
    private double threads;

    private double capacity;
    private double serviceMs;
    private Onset onset = Onset.UNKNOWN;

    /** What stood out even at the usual service time, and so explains no slowdown. */
    private SlowOrigins.@Nullable Slowest usuallySlowest;

    private long failuresInARow;
    private int mostConsumers;
    private long mostConsumersAtMs;

    GroupTrail(@Nullable Baseline stored) {
        baseline = stored;
        capacity = stored == null ? 0 : stored.capacity();
    }

    @Nullable
    Baseline baseline() {
        return baseline;
    }

    /** False once the shard has reopened and begun its counts again. */
    boolean continuesIn(GroupSnapshot group) {
        return last == null
                || new Reading(0, group.totals(), group.activity(), 0, 0, Reading.Bound.OTHER).follows(last);
    }

    void add(Sample.OfGroup sample, long nowMs, Window window) {
        if (last != null && nowMs - last.atMs() < window.stepMs() * 3 / 4) {
            return;
        }
        GroupSnapshot group = sample.snapshot();
        conditions = conditionsOf(group, nowMs);
        curve.add(sample.bands(), nowMs, window);
        consumerRates.add(group, nowMs, window);
        Reading now = read(group, nowMs, window);
        if (last != null) {
            Stretch step = new Stretch(List.of(last, now));
            failuresInARow = step.total(Totals::acked) > 0 ? 0 : failuresInARow + step.count(Activity.Counts::failures);
        }
        // A group is sampled seldom when there are thousands, and then it has fewer marks too, to save memory.
        boolean seldom = last != null && nowMs - last.atMs() > window.recentMs();
        last = now;
        readings.add(now, window.stepMs(), window.ms());
        marks.add(now, seldom ? 4 * window.ms() : window.ms(), window.memoryMs());
        Stretch whole = new Stretch(readings.until(now));
        Stretch recent = whole.ending(window.recentMs());
        if (recent.answers() > 0) {
            capacity = recent.capacity();
            serviceMs = now.serviceMs() > 0 ? now.serviceMs() : serviceMs;
            if (baseline != null
                    && onset == Onset.SLOWNESS
                    && serviceMs > 4 * baseline.serviceMs()
                    && group.spec().sink() == null) {
                // A slowdown fills threads that were idle before.
                threads = Math.max(
                        threads,
                        Math.min(
                                now.capacity() * serviceMs / 1000,
                                curve.deepest(recent.first().atMs())));
            }
        }
        trials.add(sample, whole, window, onset);
        boolean level = Slope.level(whole);
        boolean caughtUp = !now.pressed() && group.lag() <= whole.inRate() + group.inflight();
        // A group that has yet to catch up has no better past than the time when it was gaining.
        Stretch falling = level ? whole : Slope.sincePeak(whole);
        boolean gaining = (baseline == null || provisional)
                && (level || falling.ms() >= 2 * window.recentMs())
                && falling.pressed()
                && falling.gap() < 0
                && recent.gap() <= falling.gap() / 2;
        // A shorter past may end before the first full clump of arrivals.
        if (((level && caughtUp) || gaining) && whole.ms() >= Math.min(window.ms() / 2, ENOUGH_PAST_MS)) {
            provisional = !caughtUp;
            conditions = caughtUp ? conditions.withoutTrial() : conditions;
            Baseline fresh = Baseline.of(falling, curve.deepest(falling.first().atMs()));
            keepUp(fresh, window);
            usuallySlowest = fresh != null && fresh.equals(quicker) ? sample.slowest() : usuallySlowest;
        }
        Baseline usual = quicker != null ? quicker : baseline;
        // Consumers that are given nothing have not stalled.
        boolean served = conditions.canDeliver()
                && conditions.sinceMs() <= recent.first().atMs();
        if (usual != null && onset == Onset.UNKNOWN && served) {
            onset = Onset.of(usual, whole, recent, serviceMs);
        }
        int consumers = group.consumers().size();
        boolean forgotten = level && GroupCase.deliverable(group) == 0 && nowMs - mostConsumersAtMs > window.memoryMs();
        // Consumers that overlap for a moment, as in a rolling restart, do not raise the count.
        int steady = Math.min(
                consumers,
                recent.readings().stream().mapToInt(Reading::consumers).min().orElse(0));
        if (steady >= mostConsumers || forgotten) {
            mostConsumers = steady;
            mostConsumersAtMs = nowMs;
        }
    }

    private Conditions conditionsOf(GroupSnapshot group, long nowMs) {
        return conditions == null ? Conditions.of(group) : conditions.next(group, nowMs, capacity);
    }

    private void keepUp(@Nullable Baseline fresh, Window window) {
        if (fresh != null) {
            if (fresh.serviceMs() > 0) {
                quicker = quicker == null || supersedes(fresh, quicker, window) ? fresh : quicker;
                threads = fresh.capacity() * fresh.serviceMs() / 1000;
            }
            baseline = fresh;
            onset = Onset.UNKNOWN;
        }
    }

    /** A slowdown reaches the median in small steps, so an old figure is let go only once a window. */
    private static boolean supersedes(Baseline fresh, Baseline old, Window window) {
        long ageMs = fresh.atMs() - old.atMs();
        boolean slower = fresh.serviceMs() >= 1.5 * old.serviceMs();
        boolean better = fresh.answers() > 1.2 * old.answers() || fresh.doubt() * fresh.serviceMs() <= old.serviceMs();
        return ageMs > window.memoryMs() || (!slower && (better || ageMs >= window.ms()));
    }

    private Reading read(GroupSnapshot group, long nowMs, Window window) {
        int working = (int) group.consumers().stream()
                .filter(each -> !each.benched() && !isSilent(each, nowMs, window) && !isGone(each, nowMs, window))
                .count();
        Reading.Bound bound = boundOf(group);
        boolean pressed = bound == Reading.Bound.CONSUMERS;
        Reading bare =
                new Reading(nowMs, group.totals(), group.activity(), GroupCase.deliverable(group), working, bound);
        Stretch recent = new Stretch(readings.until(bare))
                .since(conditionsOf(group, nowMs).sinceMs())
                .ending(window.recentMs());
        if (recent.answers() == 0 || working == 0) {
            return last != null
                            && last.totals().equals(bare.totals())
                            && last.activity().equals(bare.activity())
                    // An idle group shares its counters, so that a thousand of them take little memory.
                    ? new Reading(nowMs, last.totals(), last.activity(), GroupCase.deliverable(group), working, bound)
                    : bare;
        }
        long sinceMs = recent.first().atMs();
        // A consumer that has only just hung dilutes the measured rate, but not what the others' latencies show.
        double counted = recent.perSecond(recent.answers()) / working;
        double rate = Math.max(counted, curve.capacity(sinceMs));
        double seenMs = group.spec().sink() != null
                ? sinkServiceMs(group, recent)
                : pressed ? curve.flatOutServiceMs(counted, onset == Onset.SLOWNESS) : curve.serviceMs(rate, sinceMs);
        double service = seenMs > 0 ? seenMs : 1000 / rate;
        if (pressed || group.inflight() >= 2 * threads * working) {
            // Every thread that the consumers once showed is busy, though their buffers hide how long it takes.
            service = Math.max(service, 1000 * threads / rate);
        }
        return new Reading(
                nowMs,
                group.totals(),
                group.activity(),
                GroupCase.deliverable(group),
                working,
                bound,
                curve.capacity(sinceMs),
                Math.max(0.5, Math.min(service, group.spec().sink() != null ? seenMs : recent.latencyMs())),
                seenMs > 0);
    }

    /** A sink has no buffer, so all of its latency is service. Calls that have yet to end show in the rate instead. */
    private static double sinkServiceMs(GroupSnapshot group, Stretch recent) {
        double byRateMs = 1000 * group.inflight() / recent.perSecond(recent.answers());
        double heldMs = group.consumers().stream()
                .map(GroupSnapshot.ConsumerView::oldestDeliveryMs)
                .filter(Objects::nonNull)
                .mapToLong(sinceMs -> recent.last().atMs() - sinceMs)
                .max()
                .orElse(0);
        return Math.max(recent.latencyMs(), recent.pressed() ? Math.min(byRateMs, heldMs) / 2 : 0);
    }

    private Reading.Bound boundOf(GroupSnapshot group) {
        boolean throttled = last != null
                && (group.activity().throttledRounds() > last.activity().throttledRounds()
                        || group.activity().busies() > last.activity().busies());
        boolean held = throttled
                || group.spec().paused()
                || (group.breaker() != null && group.breaker() != Breaker.State.CLOSED);
        boolean capped = group.spec().sink() == null && group.inflight() >= group.inflightLimit();
        if (GroupCase.deliverable(group) == 0 || held || capped) {
            return Reading.Bound.OTHER;
        }
        return GroupCase.waitsForKeys(group) ? Reading.Bound.KEYS : Reading.Bound.CONSUMERS;
    }

    /** It holds work and has said nothing for much longer than a message takes. */
    boolean isSilent(GroupSnapshot.ConsumerView consumer, long nowMs, Window window) {
        Long oldestMs = consumer.oldestDeliveryMs();
        if (consumer.stuck() || oldestMs == null) {
            return consumer.stuck();
        }
        // A puller is heard from whenever it pulls, whether or not it ever settles anything.
        boolean onlyPulls =
                consumer.profile().type() == ConsumerProfile.Type.PULL && consumerRates.answers(consumer) == 0;
        long silentSinceMs = Math.max(
                oldestMs, onlyPulls ? consumerRates.sinceMs(consumer) - window.ms() / 2 : consumer.lastHeardMs());
        double usualMs = consumer.profile().type().isMqtt() ? serviceMs : Math.max(serviceMs, consumer.latencyMs() / 2);
        return nowMs - silentSinceMs
                >= Math.max((double) Math.min(window.ms(), MAX_PATIENCE_MS), PATIENCE_IN_SERVICE_TIMES * usualMs);
    }

    /** A puller that has stopped asking still counts as a consumer for a while. */
    private boolean isGone(GroupSnapshot.ConsumerView consumer, long nowMs, Window window) {
        return consumer.profile().type() == ConsumerProfile.Type.PULL
                && consumer.unsettled() == 0
                && last != null
                && last.pressed()
                && nowMs - consumer.lastHeardMs() >= Math.min(window.ms(), MAX_PATIENCE_MS);
    }

    GroupCase study(QueueSnapshot queue, Sample.OfGroup sample, long nowMs, Window window) {
        GroupSnapshot group = sample.snapshot();
        Reading now = last != null && last.atMs() == nowMs ? last : read(group, nowMs, window);
        Stretch whole = new Stretch(readings.until(now));
        Stretch recent = whole.ending(window.recentMs());
        Conditions present = conditionsOf(group, nowMs);
        Stretch unchanged = whole.since(present.sinceMs());
        Stretch remembered = new Stretch(marks.until(now));
        boolean changed = unchanged.ms() < whole.ms();
        boolean measured = unchanged.ms() >= recent.ms();
        boolean growing = isBehind(group, whole)
                && isGrowing(remembered, whole, recent, window)
                && (!changed || (measured && Slope.climbs(recent)) || Slope.rises(unchanged));
        Stretch basis = measured ? unchanged : whole;
        Stretch steady = basis.steadyFrom(recent);
        // A short stretch in which a growing backlog fell lies between two bursts.
        Stretch current = (growing ? steady.gap() > 0 : steady.ms() > recent.ms()) ? steady : basis;
        Stretch falling = Slope.turned(unchanged) ? Slope.sincePeak(unchanged) : unchanged;
        boolean stalled = !present.canDeliver() || (recent.handled() == 0 && recent.ms() > 2 * serviceMs);
        return new GroupCase(
                nowMs,
                window,
                queue,
                group,
                sample.errors(),
                unusual(sample.slowest()),
                remembered,
                growing ? sinceBaseline(whole) : whole,
                whole,
                current,
                recent,
                unchanged,
                growing,
                failuresInARow,
                growing || stalled ? 0 : Math.max(0, -falling.gap()),
                recent.capacity() < PAID_OFF * present.promised(),
                Math.max(
                        current.answers() > 0 ? current.capacity() : capacity,
                        serviceMs == 0 || current.pressed() ? 0 : 1000 / serviceMs),
                recent.answers() == 0
                        ? Math.max(serviceMs, (double) unansweredMs(group, nowMs, window))
                        : recent.serviceMs() > 0 ? recent.serviceMs() : serviceMs,
                baseline,
                quicker != null ? quicker.serviceMs() : baseline != null ? baseline.serviceMs() : 0,
                Math.max(mostConsumers, group.consumers().size()),
                trials.verdict(sample, whole, baseline, onset),
                onset,
                group.consumers().stream()
                        .map(each -> new GroupCase.Member(
                                each,
                                Stretch.share(1000 * consumerRates.answers(each), nowMs - consumerRates.sinceMs(each)),
                                consumerRates.failureShare(each),
                                isSilent(each, nowMs, window),
                                isGone(each, nowMs, window)))
                        .toList());
    }

    /** While no call ends, the calls under way show the least that one takes. 0 if there are none. */
    private long unansweredMs(GroupSnapshot group, long nowMs, Window window) {
        return group.consumers().stream()
                .filter(each -> each.oldestDeliveryMs() != null && !isSilent(each, nowMs, window))
                .mapToLong(each -> nowMs - Math.max(requireNonNull(each.oldestDeliveryMs()), each.lastHeardMs()))
                .min()
                .orElse(0);
    }

    private SlowOrigins.@Nullable Slowest unusual(SlowOrigins.@Nullable Slowest slowest) {
        boolean usual = slowest != null
                && usuallySlowest != null
                && slowest.name().equals(usuallySlowest.name())
                && slowest.share() < 2 * usuallySlowest.share();
        return usual ? null : slowest;
    }

    /** The trouble so far, as far as it is remembered, and at least the window. */
    private Stretch sinceBaseline(Stretch whole) {
        long beganMs = baseline == null ? 0 : baseline.atMs();
        List<Reading> trouble = new ArrayList<>(marks.until(whole.first()));
        trouble.removeIf(
                mark -> mark.atMs() < beganMs || mark.atMs() == whole.first().atMs());
        trouble.addAll(whole.readings());
        return new Stretch(trouble);
    }

    /** Messages wait, at the server or in consumers' buffers; more in progress at once is no backlog. */
    private boolean isBehind(GroupSnapshot group, Stretch whole) {
        long nowMs = whole.last().atMs();
        boolean losing = whole.total(Totals::expired) + whole.total(Totals::evicted) > 0;
        double usualMs = baseline == null || baseline.serviceMs() == 0 ? serviceMs : baseline.serviceMs();
        double inProgress = whole.outRate() * usualMs / 1000;
        long onPurpose = group.ready() - GroupCase.deliverable(group);
        if ((!losing || onPurpose > 0)
                && group.lag() - onPurpose < Math.max(MIN_BACKLOG + 4 * inProgress, whole.inRate() / 2)) {
            return false;
        }
        Long oldestMs = group.oldestArrivalMs();
        // The buffers of slow consumers fill up while the others have time to spare, and that ends by itself.
        boolean allBusy = group.consumers().stream()
                .allMatch(each -> 4L * each.unsettled() * group.consumers().size() >= group.inflight()
                        || each.latencyMs() > 2 * usualMs);
        return GroupCase.deliverable(group) > 0
                || 4 * group.retrying() > group.lag()
                || (oldestMs != null
                        && allBusy
                        && serviceMs > 0
                        && nowMs - oldestMs > 1000 + Math.min(4 * serviceMs, 10 * usualMs));
    }

    private static boolean isGrowing(Stretch slow, Stretch whole, Stretch recent, Window window) {
        if (recent.ms() < window.recentMs()) {
            return false;
        }

        // Chance alone does not keep work waiting for most of a window.
        Stretch waiting = whole.endingWhile(reading -> reading.ready() > 0);
        boolean lasting = waiting.ms() >= 2.5 * window.recentMs() && Slope.creeps(waiting, 0.5);
        return Slope.climbs(recent)
                || ((lasting || Slope.creeps(whole, 1)) && recent.arrivals() > 0)
                || (slow.ms() >= 3 * window.ms()
                        && whole.arrivals() > 0
                        && Slope.creeps(slow, 0.4)
                        && Slope.staysUp(slow, whole)
                        && !Slope.turned(whole));
    }
}
