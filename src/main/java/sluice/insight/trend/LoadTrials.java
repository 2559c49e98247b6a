package sluice.insight.trend;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.pacing.AutoWindow;
import sluice.queue.spec.GroupSpec;

/** Looks for an occasion on which more load brought no more throughput: more consumers, or more calls at once. */
final class LoadTrials {
    /** Below this power of the depth, a sink's throughput has levelled off. */
    private static final double LEVELLED = 0.35;
    /** A consumer's buffer levels throughput off too, so only a fall is evidence there. */
    private static final double COLLAPSED = -0.5;

    private static final double CLEAR_FALL = 0.65;
    /** Bursts are compared at every sample, so it takes this much more load, for so little more throughput, to rule chance out. */
    private static final double BURST_LOAD = 3;

    private static final double BURST_GAIN = 0.3;

    private final LatencyCurve curve;
    private final Scaling scaling = new Scaling();
    /** Latency by the deliveries of the whole group. */
    private final LatencyCurve groupCurve = new LatencyCurve();
    /** What the group's ordinary bursts have shown. */
    private @Nullable Saturation inBursts;

    LoadTrials(LatencyCurve curve) {
        this.curve = curve;
    }

    void add(Sample.OfGroup sample, Stretch whole, Window window, Onset onset) {
        GroupSnapshot group = sample.snapshot();
        Reading now = whole.last();
        groupCurve.add(sample.groupBands(), now.atMs(), window);
        compareBursts(whole);
        if (now.consumers() < group.consumers().size()) {
            scaling.startOver();
        } else {
            scaling.add(whole, window, onset == Onset.SLOWNESS);
        }
    }

    /** The few calls come after the many, so a slowdown in between cannot pass for their effect. */
    private void compareBursts(Stretch whole) {
        LatencyCurve.Point many =
                groupCurve.deepestPoint(Double.MAX_VALUE, whole.first().atMs());
        LatencyCurve.Point few = many == null
                ? null
                : groupCurve.deepestPoint(
                        many.depth() / BURST_LOAD, whole.last().atMs());
        if (many == null) {
            inBursts = null;
        } else if (few != null) {
            inBursts = Saturation.below(
                    BURST_GAIN,
                    new Saturation(Saturation.Unit.IN_FLIGHT, few.depth(), few.rate(), many.depth(), many.rate()));
        }
    }

    @Nullable
    Saturation verdict(Sample.OfGroup sample, Stretch whole, @Nullable Baseline baseline, Onset onset) {
        GroupSnapshot group = sample.snapshot();
        AutoWindow.Ceiling ceiling = sample.ceiling();
        if (ceiling != null && group.spec().maxInflight() == GroupSpec.AUTO) {
            return new Saturation(
                    Saturation.Unit.IN_FLIGHT,
                    ceiling.window(),
                    ceiling.rate(),
                    ceiling.triedWindow(),
                    ceiling.triedRate());
        }
        // A slowdown deepens the buffers by itself, and the lesser depths were then measured before it.
        if (scaling.verdict() != null || onset == Onset.SLOWNESS) {
            return scaling.verdict();
        }
        return inBursts != null ? inBursts : deepening(group, whole, baseline);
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
