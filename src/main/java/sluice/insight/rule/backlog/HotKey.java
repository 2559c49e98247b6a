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
import sluice.insight.trend.QueueCase;
import sluice.queue.Arrivals;
import sluice.queue.TopNames;
import sluice.queue.pacing.Breaker;
import sluice.setting.Text;

/** Under per-key order, the backlog belongs to so few keys that consumers stand idle. */
public final class HotKey {
    private HotKey() {}

    static boolean applies(GroupCase group) {
        return group.waitsForKeys()
                && !group.spec().paused()
                && group.group().breaker() != Breaker.State.OPEN
                && !RateLimited.applies(group)
                && group.oldestAgeMs() >= group.window().recentMs()
                && group.members().stream().noneMatch(GroupCase.Member::silent);
    }

    public static @Nullable Finding check(GroupCase group, QueueCase queue) {
        String key = group.group().oldestKey();
        if (!applies(group)) {
            return null;
        }
        TopNames.Top keys = queue.top(Arrivals.Trait.KEY);
        String name = key != null
                ? key
                : keys.names().stream().map(TopNames.Count::name).findFirst().orElse("");
        // A key that waits for a retry or has slowed is a victim, not the cause.
        boolean victim = SlowDownstream.factor(group) > 1
                || (group.group().inflight() == 0
                        && group.group().retrying() > 0
                        && PoisonMessages.check(group) != null);
        return Draft.of(Code.HOT_KEY, Severity.warningIf(!victim && (group.growing() || group.drainRate() == 0)), group)
                .withRates(group)
                .with("key", name)
                .with("inflight", group.group().inflight())
                .with("top_keys", keys)
                .action(Commands.run(
                        Phrase.of("See that key's messages", "查看该键的消息"), "trace", group.queueName(), "--key=" + name))
                .action(Cures.edit(
                        group,
                        Phrase.of("If their order does not matter, work on them side by side", "如果顺序不重要，改为并行处理"),
                        "--order",
                        "order",
                        "oldest_first"))
                .say(
                        "Each key's messages go one at a time, so {0} wait behind keys such as {1} while consumers have room.",
                        "同一个键的消息只能逐条处理，因此 {0}排在 {1} 等键之后，而消费者仍有空闲。",
                        Say.messages(group.deliverable()),
                        Text.quote(name));
    }
}
