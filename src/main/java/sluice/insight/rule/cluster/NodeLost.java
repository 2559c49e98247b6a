package sluice.insight.rule.cluster;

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

/** A node does not answer, or has left the cluster and was not replaced. */
public final class NodeLost {
    private NodeLost() {}

    public static @Nullable Finding check(ServerCase server) {
        ClusterHealth cluster = server.now().cluster();
        if (cluster.lostNodes().isEmpty()) {
            return null;
        }
        return Draft.of(Code.NODE_LOST, Severity.WARNING)
                .with("nodes", cluster.lostNodes())
                .with("nodes_left", cluster.nodes().size())
                .action(Commands.run(
                        Phrase.of(
                                "Start it again or replace it, then check that it has joined", "重新启动或替换该节点，然后确认它已加入集群"),
                        "cluster"))
                .say(
                        "The cluster has lost {0} and is down to {1}{2}.",
                        "集群已失去节点 {0}，现有 {1}{2}。",
                        Say.names(cluster.lostNodes()),
                        Say.count(cluster.nodes().size(), "node", "个节点"),
                        cluster.nodes().size() > 1
                                ? Phrase.NONE
                                : Phrase.of(", so no shard has a standby", "，所有分片都没有备用副本"));
    }
}
