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
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.ServerCase;

/** A standby is too far behind its shard's owner to take over at once. */
public final class StandbyLagging {
    private StandbyLagging() {}

    public static @Nullable Finding check(ServerCase server) {
        List<ClusterHealth.Standby> cold = server.now().cluster().standbys().stream()
                .filter(each -> !each.warm())
                .toList();
        ClusterHealth.Standby worst = cold.stream()
                .max(Comparator.comparingLong(ClusterHealth.Standby::lag))
                .orElse(null);
        if (worst == null) {
            return null;
        }
        return Draft.of(Code.STANDBY_LAGGING, Severity.WARNING)
                .with(
                        "shards",
                        cold.stream()
                                .map(each -> String.valueOf(each.shard()))
                                .distinct()
                                .toList())
                .with(
                        "nodes",
                        cold.stream()
                                .map(ClusterHealth.Standby::node)
                                .distinct()
                                .toList())
                .with("lag_entries", worst.lag())
                .action(Commands.run(
                        Phrase.of(
                                "Stop no node until it has caught up; if its lag does not fall, check its disk and its link to Kafka",
                                "在它追平之前不要停止任何节点；若落后量不下降，请检查它的磁盘及其与 Kafka 的连接"),
                        "cluster"))
                .say(
                        "The standby of shard {0} on node {1} is behind by {2} of the journal, so a failover would wait for it.",
                        "分片 {0} 在节点 {1} 上的备用副本落后 {2}，故障转移时需要等待它追平。",
                        worst.shard(),
                        Say.names(List.of(worst.node())),
                        Say.count(worst.lag(), "record", "条日志记录"));
    }
}
