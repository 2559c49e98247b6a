package sluice.insight.rule.backlog;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.GroupCase;
import sluice.queue.group.SlowOrigins;
import sluice.setting.Fields;
import sluice.setting.Text;

/** The messages of one topic, sender or tenant take far longer than the rest, and that costs the group its speed. */
public final class SlowMessages {
    private static final double MIN_EXTRA_MS = 20;

    /** The least part of the usual service time that they must add to the mean. */
    private static final double MIN_PART = 0.5;

    private SlowMessages() {}

    static boolean applies(GroupCase group) {
        SlowOrigins.Slowest slowest = group.slowest();
        return slowest != null
                && group.whole().answers() > 0
                && slowest.extraMs() >= Math.max(MIN_EXTRA_MS, 2 * group.usualServiceMs())
                && slowest.share() * slowest.extraMs() >= MIN_PART * group.usualServiceMs()
                && (group.growing() || SlowDownstream.factor(group) > 1);
    }

    public static @Nullable Finding check(GroupCase group) {
        if (!applies(group)) {
            return null;
        }
        SlowOrigins.Slowest slowest = requireNonNull(group.slowest());
        Phrase trait = switch (slowest.trait()) {
            case TENANT -> new Phrase("of the tenant", "租户");
            case TOPIC -> new Phrase("on the topic", "主题");
            case SENDER -> new Phrase("from the sender", "发送者");
        };
        return Capacity.describe(Draft.of(Code.SLOW_MESSAGES, Severity.warningIf(group.growing()), group), group)
                .with(Fields.word(slowest.trait()), slowest.name())
                .with("share", slowest.share())
                .with("extra_ms", slowest.extraMs())
                .weighing(SlowDownstream.factor(group))
                .action(Commands.run(
                        Phrase.of("Look at those messages, and consider a queue of their own", "查看这些消息，并考虑为其单独建立队列"),
                        "peek",
                        group.queueName()))
                .actions(group.growing() ? Capacity.raise(group) : List.of())
                .say(
                        "Messages {0} {1} are {2} of the work, and each takes {3} longer than the others.",
                        "{0} {1} 的消息占 {2}，每条比其他消息多耗时 {3}。",
                        trait,
                        Text.quote(slowest.name()),
                        Say.percent(slowest.share()),
                        Say.time(slowest.extraMs()));
    }
}
