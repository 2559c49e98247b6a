package sluice.insight.rule.cluster;

import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;

/** Kafka is slow to take the journal's writes, or takes none. */
public final class KafkaTrouble {
    private static final long ABSENT_MS = 2000;

    /** Longer than Kafka takes to elect a leader, and short enough to alert before the owners give up at 20 s. */
    private static final long CRITICAL_MS = 10_000;

    private static final double SLOW_MS = 100;
    private static final double HARMFUL_MS = 250;
    private static final int MIN_COMMITS = 3;

    private KafkaTrouble() {}

    public static @Nullable Finding check(ServerCase server) {
        if (!server.now().shards().onKafka()) {
            return null;
        }
        long waitingMs = server.now().disk().waitingMs();
        if (waitingMs >= ABSENT_MS) {
            return Draft.of(Code.KAFKA_UNAVAILABLE, waitingMs >= CRITICAL_MS ? Severity.CRITICAL : Severity.WARNING)
                    .with("waiting_ms", waitingMs)
                    .action(Commands.run(
                            Phrase.of(
                                    "Check that Kafka's brokers run, are in sync and can be reached; service resumes by itself",
                                    "确认 Kafka 的 broker 正在运行、副本同步且网络可达；服务会自动恢复"),
                            "cluster"))
                    .say(
                            "A write has waited {0} for Kafka, and its shard acknowledges nothing until Kafka answers.",
                            "一次写入已等待 Kafka {0}，在 Kafka 响应之前该分片不会确认任何消息。", Say.time((double) waitingMs));
        }
        long commits = server.count(each -> each.disk().commits().batches());
        if (commits < MIN_COMMITS || server.commitMs() < SLOW_MS) {
            return null;
        }
        return Draft.of(Code.SLOW_KAFKA, Severity.warningIf(server.commitMs() >= HARMFUL_MS))
                .with("commit_ms", server.commitMs())
                .with("commits", commits)
                .with("bytes", server.count(each -> each.disk().commits().bytes()))
                .action(Commands.run(
                        Phrase.of(
                                "See which queues write most; then check the load of Kafka's brokers and the network to them",
                                "查看哪些队列写入最多，并检查 Kafka broker 的负载及通往它们的网络"),
                        "lag"))
                .say(
                        "A write to Kafka takes {0}, so acknowledgements and deliveries wait for it.",
                        "每次写入 Kafka 耗时 {0}，确认和投递都在等待 Kafka。", Say.time(server.commitMs()));
    }
}
