package sluice.insight.rule.backlog;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.Edges;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.group.Activity;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Text;

/** Messages wait and nobody asks for them. */
public final class NoConsumers {
    private NoConsumers() {}

    public static @Nullable Finding check(GroupCase group, ServerCase server) {
        long lag = group.group().lag();
        if (lag == 0 || group.spec().paused() || (group.consumers() > 0 && !pullersHaveStopped(group))) {
            return null;
        }
        // A last-value queue may be kept only to be looked at, and the queue of unmatched messages usually is.
        QueueSpec queue = group.queue().spec();
        boolean store =
                group.usualConsumers() == 0 && (queue.keepsUnmatched() || (queue.lastValue() && !group.growing()));
        Draft draft = Draft.of(Code.NO_CONSUMERS, store ? Severity.ADVICE : Severity.CRITICAL, group)
                .withRates(group)
                .with("oldest_age_ms", group.oldestAgeMs())
                .weighing((double) lag);
        String sink = group.spec().sink();
        if (sink != null) {
            String error = server.now().edges().sinksDown().stream()
                    .filter(down -> down.name().equals(sink))
                    .map(Edges.Down::error)
                    .findFirst()
                    .orElse("it is not in the config file");
            return draft.with("sink", sink)
                    .with("error", error)
                    .action(Commands.run(
                            Phrase.of("Correct the sink in the config file, then apply it", "在配置文件中修正该 sink 后重新加载"),
                            "reload"))
                    .say(
                            "The sink {0} is not taking the {1} waiting: {2}.",
                            "sink {0} 没有处理等待中的 {1}：{2}。", Text.quote(sink), Say.messages(lag), Say.error(error));
        }
        String address =
                "$queue/" + group.queueName() + (group.name().equals(GroupSpec.DEFAULT_NAME) ? "" : "@" + group.name());
        return draft.with("subscribe_to", address)
                .action(Commands.run(
                        Phrase.of(
                                "Start a worker that subscribes to {0}, and see it join",
                                "启动订阅 {0} 的消费者，并确认其已加入", address),
                        "consumers",
                        group.queueName(),
                        "--group",
                        group.name()))
                .action(Commands.skip(
                        Phrase.of("If nobody needs them, skip them; it can be undone", "如果不再需要，跳过这些消息（可撤销）"),
                        group.queueName(),
                        group.name()))
                .say(
                        "No consumer is taking the {0} waiting, the oldest for {1}.",
                        "没有消费者处理等待中的 {0}，最早的已等待 {1}。", Say.messages(lag), Say.time((double) group.oldestAgeMs()));
    }

    /** A puller counts as a consumer for a while after its last request. */
    private static boolean pullersHaveStopped(GroupCase group) {
        long patienceMs = Math.min(group.window().ms(), 30_000);
        return group.group().ready() > 0
                && group.oldestAgeMs() >= patienceMs / 2
                && group.members().stream()
                        .map(GroupCase.Member::view)
                        .allMatch(each -> each.profile().type() == ConsumerProfile.Type.PULL
                                && each.unsettled() == 0
                                && group.nowMs() - each.lastHeardMs() >= patienceMs)
                && group.whole().count(Activity.Counts::throttledRounds) == 0
                && !DownstreamFailing.applies(group)
                && !group.waitsForKeys();
    }
}
