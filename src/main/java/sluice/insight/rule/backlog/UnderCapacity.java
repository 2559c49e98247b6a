package sluice.insight.rule.backlog;

import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Stretch;
import sluice.queue.spec.GroupSpec;

/** The consumers are not enough, and no change explains it. The rule of last resort for a backlog. */
public final class UnderCapacity {
    private static final Set<Code> SIDE_ISSUES = Set.of(Code.POISON_MESSAGES);

    private UnderCapacity() {}

    public static @Nullable Finding check(GroupCase group, List<Finding> others) {
        boolean standing = group.deliverable() > 0
                && group.measured()
                && group.drainRate() == 0
                && group.oldestAgeMs() >= group.window().recentMs();
        boolean explained = others.stream()
                .anyMatch(other -> other.code().link() != null
                        && !SIDE_ISSUES.contains(other.code())
                        && (other.severity() != Severity.ADVICE
                                || other.code() == Code.SHARED_LIMIT_EXHAUSTED
                                || (!group.growing() && other.code() != Code.CONSUMERS_LOST)));
        if (explained || (!group.growing() && !standing)) {
            return null;
        }
        Stretch now = group.current();
        Phrase who = Capacity.isCapped(group)
                ? Phrase.of(
                        "With max_inflight at {0}, consumers",
                        "在 max_inflight 为 {0} 的限制下，消费者", group.spec().maxInflight())
                : group.spec().prefetch() != GroupSpec.AUTO && group.spec().sink() == null
                        ? Phrase.of(
                                "With prefetch at {0}, consumers",
                                "在 prefetch 为 {0} 的限制下，消费者", group.spec().prefetch())
                        : Phrase.of("Consumers", "消费者");
        return Capacity.describe(Draft.of(Code.UNDER_CAPACITY, Severity.warningIf(group.growing()), group), group)
                .with("service_ms", group.serviceMs())
                .with("inflight", group.group().inflight())
                .actions(Capacity.raise(group))
                .actions(Cures.relief(group))
                .action(Cures.showConsumers(group))
                .say(
                        "{0} finish {1}/s while {2}/s arrive, so the lag of {3} {4}{5}.",
                        "{0}每秒完成 {1} 条，而到达速率为 {2} 条/秒，积压 {3} 条且{4}{5}。",
                        who,
                        now.outRate(),
                        now.inRate(),
                        group.group().lag(),
                        group.growing() ? new Phrase("keeps growing", "持续增长") : new Phrase("is not falling", "没有下降"),
                        Capacity.need(group));
    }
}
