package sluice.insight.rule.source;

import java.util.List;
import java.util.stream.Collectors;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.Edges;
import sluice.insight.trend.QueueOutline;
import sluice.insight.trend.ServerCase;
import sluice.setting.Text;

/** An upstream broker cannot be reached, or will not let Sluice subscribe. */
public final class SourceDown {
    private SourceDown() {}

    /** One finding for each source, since each feeds queues of its own. */
    public static List<Finding> check(ServerCase server) {
        return server.now().edges().sourcesDown().stream()
                .map(source -> describe(source, server))
                .toList();
    }

    private static Finding describe(Edges.Down source, ServerCase server) {
        long downMs = Math.max(0, server.nowMs() - source.sinceMs());
        return Draft.of(Code.SOURCE_DOWN, downMs >= server.window().ms() ? Severity.CRITICAL : Severity.WARNING)
                .with("sources", List.of(source.name()))
                .affecting(server.outlines().stream()
                        .filter(queue -> source.feeds(queue.spec()))
                        .map(QueueOutline::name)
                        .collect(Collectors.toSet()))
                .weighing((double) downMs)
                .with("down_for_ms", downMs)
                .with("error", source.error())
                .action(Commands.run(
                        Phrase.of(
                                "It reconnects by itself; if its address or password changed, edit the config file and apply it",
                                "它会自动重连；如果地址或密码已变更，请修改配置文件后重新加载"),
                        "reload"))
                .say(
                        "The source {0} has been down for {1}: {2}.",
                        "数据源 {0} 已中断 {1}：{2}。",
                        Text.quote(source.name()),
                        Say.time((double) downMs),
                        Say.error(source.error()));
    }
}
