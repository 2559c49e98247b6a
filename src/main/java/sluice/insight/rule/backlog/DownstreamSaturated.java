package sluice.insight.rule.backlog;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.Baseline;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Onset;
import sluice.insight.trend.Saturation;
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.Totals;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;

/** The downstream is slow because of the load, so more of it makes things worse. */
public final class DownstreamSaturated {
    private static final double BUSY_SHARE = 0.01;
    private static final double MORE_LOAD = 1.3;

    private DownstreamSaturated() {}

    static boolean applies(GroupCase group) {
        boolean waiting = group.growing() || group.deliverable() + group.group().retrying() > 0;
        return waiting
                && !group.spec().paused()
                && group.consumers() > 0
                && !RateLimited.applies(group)
                && (pushesBack(group)
                        || (group.whole().total(Totals::acked) > 0
                                && !SlowMessages.applies(group)
                                && (group.saturation() != null || slowedUnderLoad(group))));
    }

    private static boolean pushesBack(GroupCase group) {
        Stretch whole = group.whole();
        // Consumers that were turned away may be left without work for longer than a short window.
        long busies = group.trouble().count(Activity.Counts::busies);
        boolean limitedByBusy = group.spec().maxInflight() == GroupSpec.AUTO
                && group.group().inflight() >= group.group().inflightLimit();
        boolean manyFail = (Math.max(whole.failureShare(), group.trouble().failureShare()) >= 0.1
                        || !group.faulty().isEmpty()
                        || group.group().breaker() == Breaker.State.OPEN)
                // A breaker can open before a second call succeeds. It is an outage only if later, single calls fail
                // too.
                && (group.trouble().total(Totals::acked) > 0
                        || group.liveErrors().stream()
                                .allMatch(error -> error.lastAtMs() - error.firstAtMs()
                                        <= 2 * group.window().stepMs()));
        return (busies > 0
                        && (limitedByBusy
                                || (busies >= 3
                                        && busies
                                                >= BUSY_SHARE * group.trouble().answers())))
                || (manyFail && Errors.mostly(group, Errors::isOverload));
    }

    /** It slowed just as more was asked of it. */
    private static boolean slowedUnderLoad(GroupCase group) {
        Baseline baseline = group.baseline();
        return baseline != null
                && group.growing()
                && group.onset() != Onset.SLOWNESS
                // A sink's limit may have kept the load from reaching the downstream.
                && (group.spec().sink() == null || group.group().inflight() > baseline.depth())
                && ((group.onset() == Onset.LOAD && group.whole().inRate() >= MORE_LOAD * baseline.inRate())
                        || group.onset() == Onset.BURST
                        || ProducerSurge.factor(group) >= MORE_LOAD)
                && SlowDownstream.factor(group) > 1;
    }

    public static @Nullable Finding check(GroupCase group) {
        if (!applies(group)) {
            return null;
        }
        Stretch now = group.current();
        Saturation trial = group.saturation();
        long limit = bearable(group);
        Draft draft = Draft.of(Code.DOWNSTREAM_SATURATED, Severity.warningIf(group.growing()), group)
                .withRates(group)
                .with("latency_ms", now.latencyMs())
                .with("inflight", group.group().inflight())
                .with("busy", group.whole().count(Activity.Counts::busies))
                .withErrors(group.liveErrors());
        if (group.spec().maxInflight() == GroupSpec.AUTO || limit < group.spec().maxInflight()) {
            draft.action(Cures.edit(
                            group,
                            Phrase.of("Send it at most {0} at once", "最多同时发送 {0} 条", limit),
                            "--max-inflight",
                            "max_inflight",
                            limit)
                    .as(Cure.CONCURRENCY));
        }
        draft.actions(Cures.relief(group)).action(Cures.showConsumers(group));
        if (trial != null) {
            Phrase unit = trial.unit() == Saturation.Unit.CONSUMERS
                    ? new Phrase("consumers", "个消费者")
                    : new Phrase("at once", "条并发");
            return draft.with("rate_at_low_load", trial.lowRate())
                    .with("rate_at_high_load", trial.highRate())
                    .say(
                            "The downstream is at its limit: it does {0}/s with {1} {2} and {3}/s with {4}, so more load only slows it.",
                            "下游已饱和：{1} {2}时为 {0} 条/秒，{4} {2}时为 {3} 条/秒，加大负载只会使其更慢。",
                            trial.lowRate(),
                            trial.lowLoad(),
                            unit,
                            trial.highRate(),
                            trial.highLoad());
        }
        return pushesBack(group)
                ? draft.say(
                        "The downstream asks for less and takes {0}/s while {1}/s arrive.",
                        "下游要求降速，只能处理 {0} 条/秒，而到达速率为 {1} 条/秒。", now.outRate(), now.inRate())
                : draft.with("service_ms", group.serviceMs())
                        .with("service_ms_before", SlowDownstream.formerServiceMs(group))
                        .say(
                                "As the load rose the downstream slowed from {0} to {1} a message, and it takes only {2}/s of {3}/s.",
                                "随着负载上升，下游每条消息的耗时从 {0}升至 {1}，{3} 条/秒中只能处理 {2} 条/秒。",
                                Say.time(SlowDownstream.formerServiceMs(group)),
                                Say.time(group.serviceMs()),
                                now.outRate(),
                                now.inRate());
    }

    /** Enough in flight for the best rate seen at the old latency, with a little to spare. */
    private static long bearable(GroupCase group) {
        Saturation trial = group.saturation();
        Baseline baseline = group.baseline();
        double best = Math.max(group.current().outRate(), baseline == null ? 0 : baseline.outRate());
        double limit = group.group().inflight() / 2.0;
        if (group.usualServiceMs() > 0) {
            limit = Math.min(limit, 2 * best * group.usualServiceMs() / 1000);
        } else if (trial != null) {
            limit = group.group().inflight() * trial.lowLoad() / trial.highLoad();
        }
        return Math.max(group.spec().sink() == null ? 1 : group.spec().batch().size(), (long) Math.ceil(limit));
    }
}
