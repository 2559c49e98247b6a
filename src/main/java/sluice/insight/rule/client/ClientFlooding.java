package sluice.insight.rule.client;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.engine.client.FloodStats;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.rule.common.Increase;
import sluice.insight.trend.ServerCase;
import sluice.queue.QueueTotals;
import sluice.queue.progress.Totals;
import sluice.setting.Text;

/** One client sends more than its listener allows or, where that has no limit, so much that a queue loses messages. */
public final class ClientFlooding {
    /** A device that sends what it saved up while offline is slowed for a moment. */
    private static final long MIN_SLOWED_MS = 3000;

    private ClientFlooding() {}

    public static @Nullable Finding check(ServerCase server) {
        FloodStats before = server.before().broker().floods();
        FloodStats now = server.now().broker().floods();
        Map<String, Long> slowed = Increase.of(before.slowedMs(), now.slowedMs());
        slowed.values().removeIf(ms -> ms < MIN_SLOWED_MS);
        if (!slowed.isEmpty()) {
            Map.Entry<String, Long> worst = slowed.entrySet().iterator().next();
            return draft(slowed, worst.getKey())
                    .with("slowed_ms", worst.getValue().longValue())
                    .say(
                            "The client {0} sends more than its listener allows, and was kept waiting for {1} in the last {2}.",
                            "客户端 {0} 的发送量超过了监听器的限速，最近 {2}内被暂停读取 {1}。",
                            Text.quote(worst.getKey()),
                            Say.time((double) Math.min(worst.getValue(), server.spanMs())),
                            Say.time((double) server.spanMs()));
        }
        Map<String, Long> bursts = Increase.of(before.burstMessages(), now.burstMessages());
        if (bursts.isEmpty() || !losesMessages(server)) {
            return null;
        }
        Map.Entry<String, Long> worst = bursts.entrySet().iterator().next();
        return draft(bursts, worst.getKey())
                .with("messages", worst.getValue().longValue())
                .say(
                        "The client {0} sent {1} at over 1,000 a second in the last {2}, and a queue has lost messages. A listener's messages_rate would slow it.",
                        "客户端 {0} 在最近 {2}内以每秒 1,000 条以上的速度发送了 {1}，且有队列丢失了消息。为监听器设置 messages_rate 可以限制它的速度。",
                        Text.quote(worst.getKey()),
                        Say.messages(worst.getValue()),
                        Say.time((double) server.spanMs()));
    }

    /** A fast publisher that harms nobody may well be a backend. */
    private static boolean losesMessages(ServerCase server) {
        return server.queues().stream()
                        .anyMatch(queue -> queue.total(QueueTotals::refused) + queue.total(QueueTotals::shed) > 0)
                || server.groups().anyMatch(group -> group.whole().total(Totals::evicted) > 0);
    }

    private static Draft draft(Map<String, Long> clients, String worst) {
        return Draft.of(Code.CLIENT_FLOODING, Severity.WARNING)
                .with("clients", List.copyOf(clients.keySet()))
                .action(Commands.ban(Phrase.of("If it is faulty, ban it for an hour", "如果它出了故障，将其封禁一小时"), worst, "1h"))
                .action(Commands.showClient(Phrase.of("See where it connects from", "查看其连接来源"), worst));
    }
}
