package sluice.insight.rule.message;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Totals;

/** Messages have lately been given up on. */
public final class DeadLettersGrowing {
    private static final int MIN_DEAD = 3;
    private static final double NOTICEABLE_SHARE = 0.005;

    private DeadLettersGrowing() {}

    public static @Nullable Finding check(GroupCase group) {
        long dead = group.whole().total(Totals::dead);
        if (dead == 0 || group.group().deadLetters() == 0) {
            return null;
        }
        List<ErrorCounts.Reason> errors =
                group.liveErrors().stream().filter(error -> error.dead() > 0).toList();
        return Draft.of(
                        Code.DEAD_LETTERS_GROWING,
                        Severity.warningIf(dead >= MIN_DEAD
                                && dead >= NOTICEABLE_SHARE * group.whole().handled()),
                        group)
                .with("new_dead_letters", dead)
                .with("dead_letters", group.group().deadLetters())
                .withErrors(errors)
                .action(Cures.showDeadLetters(group))
                .action(Cures.redrive(group))
                .say(
                        "{0} went to the dead letters in the last {1}{2}.",
                        "最近 {1}内有 {0}转入死信{2}。",
                        Say.messages(dead),
                        Say.time((double) group.whole().ms()),
                        Cures.mostly(errors));
    }
}
