package sluice.insight.rule.backlog;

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
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;

/** Consumers crash, come back and crash again. */
public final class ConsumersFlapping {
    private static final int MIN_CRASHES = 3;
    private static final int WINDOWS = 5;

    private ConsumersFlapping() {}

    public static @Nullable Finding check(GroupCase group) {
        if (group.whole().count(Activity.Counts::crashes) == 0) {
            return null;
        }
        Stretch lately = group.remembered().ending(WINDOWS * group.window().ms());
        long crashes = lately.count(Activity.Counts::crashes);
        if (crashes < MIN_CRASHES) {
            return null;
        }
        boolean harmful = group.growing()
                || (group.consumers() == 0 && group.group().lag() > 0)
                || (group.deliverable() > 0
                        && group.oldestAgeMs() >= group.window().recentMs());
        return Draft.of(
                        Code.CONSUMERS_FLAPPING,
                        Severity.warningIf(harmful && !group.spec().paused()),
                        group)
                .withRates(group)
                .with("crashes", crashes)
                .with("span_ms", lately.ms())
                .with("redeliveries", lately.count(Activity.Counts::redeliveries))
                .action(Commands.run(
                        Phrase.of("See which workers have only just joined, and read their logs", "查看哪些消费者刚刚加入，并检查其日志"),
                        "consumers",
                        group.queueName(),
                        "--group",
                        group.name()))
                .action(Cures.showErrors(group))
                .say(
                        "Consumers keep crashing and coming back: their connections were lost at least {0} times in the last {1}.",
                        "消费者反复崩溃并重连：最近 {1}内连接至少中断了 {0} 次。", crashes, Say.time((double) lately.ms()));
    }
}
