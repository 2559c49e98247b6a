package sluice.insight.rule.message;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;
import sluice.schedule.ScheduleTotals;
import sluice.setting.Text;

/** Scheduled messages have come due and are being refused. Those whose time has not come are no fault. */
public final class ScheduledOverdue {
    /** A queue that is full for a moment takes the message at one of the next attempts. */
    private static final long PASSING_MS = 5000;

    private ScheduledOverdue() {}

    public static @Nullable Finding check(ServerCase server) {
        ScheduleTotals totals = server.now().broker().schedule();
        if (totals.overdue() == 0 || totals.overdueMs() < PASSING_MS) {
            return null;
        }
        return Draft.of(Code.SCHEDULED_OVERDUE, Severity.WARNING)
                .with("overdue", totals.overdue())
                .with("overdue_ms", totals.overdueMs())
                .with("topic", totals.refusedTopic())
                .with("reason", totals.refusal())
                .action(Commands.run(
                        Phrase.of(
                                "See which queue refuses them, then drain it or raise its limit",
                                "查看是哪个队列拒收，然后消费其积压或提高其上限"),
                        "explain",
                        totals.refusedTopic(),
                        "x"))
                .action(Commands.run(
                        Phrase.of("List them, to cancel those that are too late", "列出这些消息，取消已无意义的"), "scheduled", "ls"))
                .say(
                        "{0} came due up to {1} ago and cannot be published. The latest, for {2}, was refused: {3}.",
                        "有 {0}已到期却无法发布，最早的已逾期 {1}。最近一条发往 {2}，拒收原因：{3}。",
                        Say.count(totals.overdue(), "scheduled message", "条定时消息"),
                        Say.time((double) totals.overdueMs()),
                        Text.quote(totals.refusedTopic()),
                        totals.refusal().replaceFirst("\\.$", ""));
    }
}
