package sluice.cluster.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import sluice.cluster.NodeServices;
import sluice.cluster.journal.Trimmer;

/** Nodes, their disks and Kafka. */
final class SimulatedCluster {
    private record Cut(Set<String> nodeIds, long sinceMs, long untilMs) {}

    private final List<Cut> cuts = new ArrayList<>();

    final Timeline timeline;
    final int shards;
    final SimulatedKafka kafka;
    final SimulatedGroup group;
    final Trimmer.Policy trimming;

    /** The latest run of each node, alive or not. */
    final List<SimulatedNode> nodes = new ArrayList<>();

    /** Starts what runs on the owner of the first shard. */
    Function<SimulatedNode, NodeServices.Lead> lead;

    SimulatedCluster(Timeline timeline, int nodeCount, int shards) {
        this.timeline = timeline;
        this.shards = shards;
        kafka = new SimulatedKafka(timeline, shards);
        group = new SimulatedGroup(timeline, nodes);
        trimming = new Trimmer.Policy(timeline.anyOf(List.of(1000, 8000)), timeline.anyOf(List.of(0, 2000)));
        IntStream.range(0, nodeCount)
                .forEach(node -> nodes.add(new SimulatedNode(this, "n" + node, new SimulatedDisk())));
    }

    Optional<SimulatedNode> running(String run) {
        return nodes.stream()
                .filter(node -> node.run.equals(run) && node.process.isRunning())
                .findAny();
    }

    /** The nodes that take a shard's clients. An owner that has been replaced and does not know it is among them. */
    List<SimulatedNode> serving(int shard) {
        return nodes.stream()
                .filter(node ->
                        node.process.isRunning() && node.engine.clients().areServed(shard))
                .toList();
    }

    /** Nothing passes between two nodes until then, though both reach Kafka. It outlasts their restarts. */
    void cut(SimulatedNode one, SimulatedNode other, long untilMs) {
        cuts.add(new Cut(Set.of(one.id, other.id), timeline.nowMs(), untilMs));
        one.loseLinksTo(other);
        other.loseLinksTo(one);
    }

    /** Whether these runs of two nodes cannot reach each other, and have not for so long. */
    boolean isCut(SimulatedNode one, SimulatedNode other, long forMs) {
        long nowMs = timeline.nowMs();
        long bothStartedMs = Math.max(one.startedMs, other.startedMs);
        return !one.id.equals(other.id)
                && cuts.stream()
                        .anyMatch(cut -> nowMs < cut.untilMs()
                                && cut.nodeIds().equals(Set.of(one.id, other.id))
                                && nowMs - Math.max(cut.sinceMs(), bothStartedMs) >= forMs);
    }

    /** Whether each node is running, and serves its share of the shards. */
    boolean isEven() {
        return nodes.stream().allMatch(node -> node.process.isRunning() && node.served() >= shards / nodes.size());
    }

    void restartDeadNodes() {
        nodes.replaceAll(node -> node.process.isAlive() ? node : new SimulatedNode(this, node.id, node.disk));
    }
}
