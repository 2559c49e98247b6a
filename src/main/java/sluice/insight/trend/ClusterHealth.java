package sluice.insight.trend;

import java.util.List;

/**
 * The nodes of a cluster and their copies of the shards.
 *
 * @param nodes the ids of those that answer; empty for a single server
 * @param lostNodes the ids of those that do not answer, are cut off from others, or have lately left and were not replaced
 * @param owners the id of each shard's owner
 * @param draining the ids of those that are handing their shards over, or have done so
 */
public record ClusterHealth(
        List<String> nodes,
        List<String> lostNodes,
        List<Standby> standbys,
        List<String> owners,
        List<String> draining) {
    public static final ClusterHealth NONE = new ClusterHealth(List.of(), List.of(), List.of(), List.of(), List.of());

    /**
     * @param warm whether it is near enough to the owner to take over at once
     * @param lag in journal entries
     */
    public record Standby(int shard, String node, boolean warm, long lag) {}
}
