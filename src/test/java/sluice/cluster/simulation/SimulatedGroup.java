package sluice.cluster.simulation;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.ShardAssignor;

/** Kafka's group coordinator. It drops silent members, and has the real {@link ShardAssignor} make each assignment. */
final class SimulatedGroup {
    private static final long SESSION_MS = 6000;

    private final Timeline timeline;
    private final Map<SimulatedNode, Long> heardAtMs = new LinkedHashMap<>();
    private boolean rebalancing;

    SimulatedGroup(Timeline timeline, List<SimulatedNode> nodes) {
        this.timeline = timeline;
        timeline.repeat(600, () -> heartbeat(nodes));
    }

    void leave(SimulatedNode node) {
        rebalancing |= heardAtMs.remove(node) != null;
    }

    private void heartbeat(List<SimulatedNode> nodes) {
        long nowMs = timeline.nowMs();
        for (SimulatedNode node : nodes) {
            if (node.process.isRunning() && node.kafka.isConnected()) {
                rebalancing |= heardAtMs.put(node, nowMs) == null || node.needsRebalance();
            }
        }
        rebalancing |= heardAtMs.values().removeIf(atMs -> nowMs - atMs > SESSION_MS);
        if (rebalancing && !heardAtMs.isEmpty() && heardAtMs.values().stream().allMatch(atMs -> atMs == nowMs)) {
            rebalancing = false;
            ClusterAssignment assignment = ShardAssignor.of(
                    heardAtMs.keySet().stream().map(SimulatedNode::describe).toList());
            heardAtMs.keySet().forEach(node -> node.assign(assignment));
        }
    }
}
