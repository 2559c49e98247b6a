package sluice.insight.rule.backlog;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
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
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Totals;

/** Certain messages fail every time while others succeed. */
public final class PoisonMessages {
    private static final int MIN_FAILURES = 3;
    private static final double HOPELESS_SHARE = 0.8;
    private static final double NOTICEABLE_SHARE = 0.005;
    private static final int FEW_ATTEMPTS = 3;

    private PoisonMessages() {}

    /** While a sink is down every message fails, which says nothing about any of them. */
    public static @Nullable Finding check(GroupCase group, ServerCase server) {
        return SinkTrouble.isDown(group, server) ? null : check(group);
    }

    static @Nullable Finding check(GroupCase group) {
        Stretch trouble = group.trouble();
        long repeats = trouble.count(Activity.Counts::repeatFailures);
        long rejects =
                trouble.count(Activity.Counts::failures) - trouble.count(Activity.Counts::firstFailures) - repeats;
        long dead = trouble.total(Totals::dead);
        if (trouble.count(Activity.Counts::failures) + dead == 0 || DownstreamFailing.applies(group)) {
            return null;
        }
        // After an outage retries fail too, but then so did first attempts.
        boolean recurs = repeats >= MIN_FAILURES
                && trouble.repeatFailureShare() >= HOPELESS_SHARE
                && trouble.repeatFailureShare() >= 2 * trouble.firstFailureShare();
        List<ErrorCounts.Reason> hopeless = group.liveErrors().stream()
                .filter(error -> error.dead() > 0 || Errors.soundsHopeless(error))
                .toList();
        boolean amongTimeouts = SlowDownstream.timesOut(group)
                && hopeless.stream().mapToLong(ErrorCounts.Reason::count).sum() >= MIN_FAILURES;
        boolean dying = rejects > 0 || (dead > 0 && trouble.firstFailureShare() < 0.5);
        if (!recurs && !amongTimeouts && !dying) {
            return null;
        }
        List<ErrorCounts.Reason> fatal =
                hopeless.stream().filter(error -> error.dead() > 0).toList();
        // If rejections are the only sign, the other failures may be from an outage that is over.
        boolean onlyRejects = rejects > 0 && !recurs && !amongTimeouts && !fatal.isEmpty();
        List<ErrorCounts.Reason> errors = onlyRejects ? fatal : hopeless.isEmpty() ? group.liveErrors() : hopeless;
        long failures = Math.max(dead, onlyRejects ? rejects : rejects + repeats);
        boolean harmful =
                amongTimeouts || (failures >= MIN_FAILURES && failures >= NOTICEABLE_SHARE * trouble.answers());
        Draft draft = Draft.of(Code.POISON_MESSAGES, Severity.warningIf(harmful), group)
                .with("rejected", rejects)
                .with("failed_again", repeats)
                .with("retry_failure_share", trouble.repeatFailureShare())
                .with("first_failure_share", trouble.firstFailureShare())
                .withErrors(errors)
                // They are the cause of a storm that is made of them, and otherwise a side issue.
                .weighing(
                        recurs
                                        && !SlowDownstream.timesOut(group)
                                        && (trouble.failureShare() >= 0.1 || group.deliverable() == 0)
                                ? 3
                                : 0);
        if ((recurs || amongTimeouts) && group.spec().retry().maxAttempts() > FEW_ATTEMPTS) {
            draft.action(Cures.edit(
                    group,
                    Phrase.of(
                            "Until the consumer rejects them itself, dead-letter after {0} attempts",
                            "在消费者改为直接 reject 之前，尝试 {0} 次后即转入死信", FEW_ATTEMPTS),
                    "--max-attempts",
                    "retry.max_attempts",
                    FEW_ATTEMPTS));
        }
        return draft.action(group.group().deadLetters() > 0 ? Cures.showDeadLetters(group) : Cures.showErrors(group))
                .say(
                        "Some messages cannot succeed: {0} so far{1}.",
                        "部分消息无法处理成功：累计 {0}{1}。",
                        Say.count(
                                Math.max(
                                        failures,
                                        errors.stream()
                                                .mapToLong(ErrorCounts.Reason::count)
                                                .sum()),
                                "failure",
                                "次失败"),
                        Cures.mostly(errors));
    }
}
