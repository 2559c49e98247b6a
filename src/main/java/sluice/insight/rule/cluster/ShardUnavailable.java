package sluice.insight.rule.cluster;

import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.insight.finding.Severity;
import sluice.insight.trend.ServerCase;
import sluice.insight.trend.Surroundings.MissingShard;

/** A shard has no owner, or does not answer, so the doctor cannot see its queues. */
public final class ShardUnavailable {
    /** Longer than a failover to a warm standby takes. */
    private static final long FAILOVER_MS = 10_000;

    private ShardUnavailable() {}

    public static @Nullable Finding check(ServerCase server) {
        List<MissingShard> missing = server.now().shards().missing();
        MissingShard longest = missing.stream()
                .max(Comparator.comparingLong(MissingShard::forMs))
                .orElse(null);
        if (longest == null) {
            return null;
        }
        List<String> shards =
                missing.stream().map(each -> String.valueOf(each.shard())).toList();
        List<String> queues =
                missing.stream().flatMap(each -> each.queues().stream()).toList();
        return Draft.of(Code.SHARD_UNAVAILABLE, longest.forMs() >= FAILOVER_MS ? Severity.CRITICAL : Severity.WARNING)
                .with("shards", shards)
                .with("queues", queues)
                .with("for_ms", longest.forMs())
                .with("error", longest.reason())
                .action(
                        server.now().shards().onKafka()
                                ? Commands.run(
                                        Phrase.of(
                                                "See which node is to take it over, and how far it has got",
                                                "查看将由哪个节点接管及其进度"),
                                        "cluster")
                                : Commands.run(
                                        Phrase.of(
                                                "Remove the cause that the log gives under shard_failed, then look again",
                                                "排除日志中 shard_failed 给出的原因后再次检查"),
                                        "doctor"))
                .say(
                        shards.size() == 1
                                ? "Shard {0} has been unavailable for {1}, so its clients{2} are not served or reported."
                                : "Shards {0} have been unavailable for up to {1}, so their clients{2} are not served or reported.",
                        "分片 {0} 已不可用 {1}，其客户端{2}暂停服务，也不计入报告。",
                        String.join(", ", shards),
                        Say.time((double) longest.forMs()),
                        queues.isEmpty() ? Phrase.NONE : Phrase.of(" and queues ({0})", "和队列（{0}）", Say.names(queues)));
    }
}
