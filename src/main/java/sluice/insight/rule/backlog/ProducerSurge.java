package sluice.insight.rule.backlog;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.Baseline;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.Stretch;
import sluice.queue.Arrivals;

/** Arrivals have risen beyond what the consumers can do. */
public final class ProducerSurge {
    private static final double SURGE = 1.15;

    private ProducerSurge() {}

    /** By how many times arrivals have risen since the group last kept up; 1 if that is not clear. */
    static double factor(GroupCase group) {
        Baseline baseline = group.baseline();
        Stretch now = group.current();
        if (baseline == null || now.arrivals() == 0) {
            return 1;
        }
        double factor = inRate(group) / baseline.inRate();
        return factor >= SURGE * baseline.doubt() * (1 + 1 / Math.sqrt((double) now.arrivals())) ? factor : 1;
    }

    /** A short stretch may hold one clump of arrivals more than usual, or one fewer, so longer ones bound its rate. */
    private static double inRate(GroupCase group) {
        Stretch now = group.current();
        Stretch half = group.whole().ending(Math.max(now.ms(), group.window().ms() / 2));
        return Math.max(Math.min(now.inRate(), half.inRate()), group.whole().inRate());
    }

    public static @Nullable Finding check(GroupCase group, QueueCase queue) {
        double factor = factor(group);
        if (!group.growing() || factor == 1) {
            return null;
        }
        double before = requireNonNull(group.baseline()).inRate();
        double now = Math.max(inRate(group), group.current().inRate());
        return Capacity.describe(Draft.of(Code.PRODUCER_SURGE, Severity.WARNING, group), group)
                .with("in_rate_before", before)
                .with("top_clients", queue.top(Arrivals.Trait.CLIENT))
                .with("top_topics", queue.top(Arrivals.Trait.TOPIC))
                .weighing(factor)
                .actions(Capacity.raise(group))
                .actions(Cures.relief(group))
                .action(Cures.peek(group.queueName()))
                .say(
                        "Arrivals rose from {0}/s to {1}/s, led by {2}, which leaves a gap of {3}/s{4}.",
                        "到达速率从 {0} 条/秒升至 {1} 条/秒，最多的来自 {2}，缺口为 {3} 条/秒{4}。",
                        before,
                        now,
                        Say.leader(queue.top(Arrivals.Trait.CLIENT)),
                        now - group.current().outRate(),
                        Capacity.need(group));
    }
}
