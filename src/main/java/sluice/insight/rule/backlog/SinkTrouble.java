package sluice.insight.rule.backlog;

import java.util.List;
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
import sluice.setting.Text;

/** A group's sink is throttled or down. The sink's own state shows this even when calls are too few to give a rate. */
public final class SinkTrouble {
    private SinkTrouble() {}

    public static @Nullable Finding check(GroupCase group, ServerCase server) {
        long lag = group.group().lag();
        if (lag == 0 || group.spec().paused() || group.consumers() == 0) {
            return null;
        }
        Edges.Down throttled = lasting(server.now().edges().sinksThrottled(), group);
        if (throttled != null) {
            return draft(Code.SINK_THROTTLED, throttled, group)
                    .say(
                            "The target of the sink {0} has asked it to wait for the last {1}, with {2} waiting: {3}.",
                            "sink {0} 的目标已持续限流 {1}，有 {2}在等待：{3}。",
                            Text.quote(throttled.name()),
                            Say.time((double) lastedMs(throttled, group)),
                            Say.messages(lag),
                            Say.error(throttled.error()));
        }
        Edges.Down down = lasting(server.now().edges().sinksDown(), group);
        if (down == null || DownstreamFailing.applies(group)) {
            return null;
        }
        return draft(Code.DOWNSTREAM_FAILING, down, group)
                .say(
                        "The sink {0} has been down for {1}, with {2} waiting: {3}.",
                        "sink {0} 已中断 {1}，有 {2}在等待：{3}。",
                        Text.quote(down.name()),
                        Say.time((double) lastedMs(down, group)),
                        Say.messages(lag),
                        Say.error(down.error()));
    }

    static boolean isDown(GroupCase group, ServerCase server) {
        return lasting(server.now().edges().sinksDown(), group) != null;
    }

    /** One failed or throttled call among good ones changes the state for only a moment. */
    private static Edges.@Nullable Down lasting(List<Edges.Down> sinks, GroupCase group) {
        return sinks.stream()
                .filter(sink -> sink.name().equals(group.spec().sink())
                        && lastedMs(sink, group) >= Math.min(group.window().recentMs(), 3000))
                .findFirst()
                .orElse(null);
    }

    private static long lastedMs(Edges.Down sink, GroupCase group) {
        return group.nowMs() - sink.sinceMs();
    }

    private static Draft draft(Code code, Edges.Down sink, GroupCase group) {
        return Draft.of(
                        code,
                        lastedMs(sink, group) >= group.window().ms() ? Severity.CRITICAL : Severity.WARNING,
                        group)
                .withRates(group)
                .with("sink", sink.name())
                .with("error", sink.error())
                .action(Commands.run(
                        Phrase.of("See the sink's state; delivery resumes by itself", "查看 sink 的状态；投递会自动恢复"), "sinks"));
    }
}
