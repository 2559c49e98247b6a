package sluice.insight.trend;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.group.GroupSnapshot;

/** Looks for an occasion on which more load brought no more throughput: more consumers, or more calls at once. */
final class LoadTrials {
    /** Below this power of the depth, a sink's throughput has levelled off. */
    private static final double LEVELLED = 0.35;
    /** A consumer's buffer levels throughput off too, so only a fall is evidence there. */
    private static final double COLLAPSED = -0.5;

    private static final double CLEAR_FALL = 0.65;

    /** A sink's automatic limit goes back after trying this much more, unless that paid. */
    private static final double RETREAT = 1.2;

    private final LatencyCurve curve;
    private final Scaling scaling = new Scaling();
    /** The most calls at once that a sink has tried since work began to wait for it. */
    private LatencyCurve.@Nullable Point boldest;

    LoadTrials(LatencyCurve curve) {
        this.curve = curve;
    }

    void add(GroupSnapshot group, Stretch whole, Window window, Onset onset) {
        Reading now = whole.last();
        if (now.consumers() < group.consumers().size()) {
            scaling.startOver();
        } else {
            scaling.add(whole, window, onset == Onset.SLOWNESS);
        }
        LatencyCurve.Point deepest = curve.deepestPoint(now.atMs());
        if (!now.pressed()) {
            boldest = null;
        } else if (deepest != null && (boldest == null || deepest.depth() >= boldest.depth())) {
            boldest = deepest;
        }
    }

    @Nullable
    Saturation verdict(GroupSnapshot group, Stretch whole, Stretch recent, @Nullable Baseline baseline) {
        Saturation found = scaling.verdict();
        if (found == null && group.spec().sink() != null) {
            found = retreat(recent);
        }
        return found != null ? found : deepening(group, whole, baseline);
    }

    /** A sink tried many more calls at once than it makes now, and they brought nothing. */
    private @Nullable Saturation retreat(Stretch recent) {
        double rate = recent.perSecond(recent.answers());
        double depth = rate * recent.latencyMs() / 1000;
        return boldest == null || rate == 0 || !recent.pressed() || boldest.depth() < RETREAT * depth
                ? null
                : Saturation.below(
                        LEVELLED,
                        new Saturation(Saturation.Unit.IN_FLIGHT, depth, rate, boldest.depth(), boldest.rate()));
    }

    /** The greatest depth brought no more than the one before it. */
    private @Nullable Saturation deepening(GroupSnapshot group, Stretch whole, @Nullable Baseline baseline) {
        boolean sink = group.spec().sink() != null;
        // Depths that the group reached while healthy may have been measured before the downstream changed.
        double beyond = Math.max(
                sink ? group.spec().batch().size() : 1, baseline == null ? 0 : LatencyCurve.nextBand(baseline.depth()));
        List<LatencyCurve.Point> top = curve.topBeyond(beyond, whole.first().atMs());
        if (top.size() < 2) {
            return null;
        }
        LatencyCurve.Point low = top.get(0);
        LatencyCurve.Point high = top.get(1);
        int consumers = Math.max(1, group.consumers().size());
        Saturation trial = new Saturation(
                Saturation.Unit.IN_FLIGHT,
                consumers * low.depth(),
                consumers * low.rate(),
                consumers * high.depth(),
                consumers * high.rate());
        // Each point rests on a few answers, and a fall within their scatter is chance.
        boolean clear = sink || trial.highRate() < CLEAR_FALL * trial.lowRate();
        return clear ? Saturation.below(sink ? LEVELLED : COLLAPSED, trial) : null;
    }
}
