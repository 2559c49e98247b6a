package sluice.insight.rule.backlog;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Plan;
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;
import sluice.queue.spec.RateLimit;

/** The group's own rate limit is what holds messages back. */
public final class RateLimited {
    private RateLimited() {}

    /** Whether a rate limit, the group's own or a shared one, explains its backlog. */
    static boolean applies(GroupCase group) {
        return byOwnLimit(group) || group.isHeldBySharedLimit();
    }

    static boolean byOwnLimit(GroupCase group) {
        RateLimit limit = group.spec().ownRateLimit();
        Stretch recent = group.recent();
        if (limit == null
                || group.spec().paused()
                || group.consumers() == 0
                || group.deliverable() + group.group().retrying() == 0) {
            return false;
        }
        // A sliding window lets its whole allowance out at once, and then nothing.
        double slack = limit.algorithm() == RateLimit.Algorithm.SLIDING_WINDOW ? (double) limit.perWindow() : 1;
        return group.whole().count(Activity.Counts::throttledRounds) > 0
                && recent.count(Activity.Counts::deliveries) + slack >= 0.75 * limit.rate() * recent.ms() / 1000;
    }

    public static @Nullable Finding check(GroupCase group) {
        if (!byOwnLimit(group)) {
            return null;
        }
        double limit = requireNonNull(group.spec().rateLimit()).rate();
        long raised = (long) Math.ceil(
                Math.max(2 * limit, (1 + Plan.HEADROOM) * group.current().inRate()));
        return Draft.of(Code.RATE_LIMITED, Severity.warningIf(group.growing()), group)
                .withRates(group)
                .with("rate_limit", limit)
                .action(Cures.edit(
                        group,
                        Phrase.of(
                                "If the downstream can take it, raise the limit to {0}/s",
                                "如果下游能承受，将限速提高到 {0} 条/秒", raised),
                        "--rate",
                        "rate_limit.rate",
                        Math.min(raised, 1_000_000_000)))
                .actions(Cures.relief(group))
                .say(
                        "The rate limit of {0}/s holds back {1} while {2}/s arrive.",
                        "限速 {0} 条/秒使 {1}等待，而到达速率为 {2} 条/秒。",
                        limit,
                        Say.messages(group.group().lag()),
                        group.current().inRate());
    }
}
