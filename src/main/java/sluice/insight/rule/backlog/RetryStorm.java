package sluice.insight.rule.backlog;

import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;
import sluice.queue.spec.Cure;
import sluice.setting.Json;

/** So much fails and comes back that retries compete with new work. */
public final class RetryStorm {
    private static final double STORM_SHARE = 0.15;
    private static final int MIN_FAILURES = 10;
    private static final double STORM_BUDGET = 0.05;

    private RetryStorm() {}

    public static @Nullable Finding check(GroupCase group, ServerCase server) {
        Stretch trouble = group.trouble();
        long failures = trouble.count(Activity.Counts::firstFailures) + trouble.count(Activity.Counts::repeatFailures);
        double share = Math.max(trouble.failureShare(), group.current().failureShare());
        boolean goesOn = (group.recent().answers() < 2 * MIN_FAILURES && group.growing())
                || group.recent().failureShare() >= STORM_SHARE / 3;
        boolean storm = failures >= MIN_FAILURES && share >= STORM_SHARE && goesOn;
        boolean piling = group.growing()
                && failures > 0
                && 2 * group.group().retrying() > group.group().lag();
        // In an outage the breaker sends only probes, so no retry competes with anything.
        boolean held = group.group().breaker() != null
                && (DownstreamFailing.applies(group) || SinkTrouble.isDown(group, server));
        if (held || ((!storm || !group.faulty().isEmpty()) && !piling)) {
            return null;
        }
        double retryShare =
                Stretch.share(trouble.count(Activity.Counts::redeliveries), trouble.count(Activity.Counts::deliveries));
        Draft draft = Draft.of(Code.RETRY_STORM, Severity.WARNING, group)
                .withRates(group)
                .with("failure_share", share)
                .with("retry_share", retryShare)
                .with("retrying", group.group().retrying())
                .withErrors(group.liveErrors())
                .weighing(2);
        if (group.spec().retry().budget() > STORM_BUDGET) {
            draft.action(Cures.edit(
                            group,
                            Phrase.of(
                                    "Give retries at most 5% of deliveries while new messages wait",
                                    "有新消息等待时，重试最多占投递的 5%"),
                            "--retry-budget",
                            "retry.budget",
                            STORM_BUDGET)
                    .as(Cure.RETRIES));
        }
        if (group.spec().retry().delayMs(1, new SplittableRandom(0)) < 5000) {
            draft.action(Commands.set(
                    Phrase.of("Wait longer between attempts", "加大重试间隔"),
                    group.queueName(),
                    group.name(),
                    Json.object()
                            .set(
                                    "retry",
                                    Json.object()
                                            .set(
                                                    "backoff",
                                                    Json.object()
                                                            .put("initial", "10s")
                                                            .put("max", "1h")))));
        }
        return draft.action(Cures.showErrors(group))
                .say(
                        "{0} of deliveries fail and come back{1}, and retries take {2} of the work.",
                        "{0} 的投递失败并被重试{1}，重试占全部投递的 {2}。",
                        Say.percent(share),
                        Cures.mostly(group.liveErrors()),
                        Say.percent(retryShare));
    }
}
