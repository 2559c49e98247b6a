package sluice.cluster;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sluice.cluster.journal.ReplicaPosition;
import sluice.cluster.link.PeerClient;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.Member;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.Shards;
import sluice.insight.trend.ClusterHealth;
import sluice.setting.Json;

/** What {@code GET /cluster} says: each node, each shard's owner and queues, and how far its standbys are behind. */
final class ClusterReport {
    private final ClusterAssignment assignment;
    /** By run; empty for a node that did not answer. */
    private final Map<String, JsonNode> statuses;

    ClusterReport(ClusterAssignment assignment, Map<String, JsonNode> statuses) {
        this.assignment = assignment;
        this.statuses = statuses;
    }

    /** What a node tells others of itself. */
    static JsonNode status(ReplicaManager manager, boolean draining, JsonNode services) {
        ObjectNode status = Json.object().put("draining", draining).set("services", services);
        Optional.ofNullable(manager.assignment())
                .ifPresent(known -> known.members().stream().map(Member::run).forEach(status.putArray("members")::add));
        ArrayNode shards = status.putArray("shards");
        for (ShardReplica replica : manager.replicas()) {
            ReplicaPosition position = replica.position();
            shards.addObject()
                    .put("open", replica.leadership().isPresent())
                    .put("warm", replica.status().isWarm())
                    .put("epoch", position.epoch())
                    .put("offset", position.next())
                    .put("timestamp_ms", position.timestampMs());
        }
        return status;
    }

    static boolean isOpen(JsonNode status, int shard) {
        return status.path("shards").path(shard).path("open").asBoolean();
    }

    static CompletableFuture<ClusterReport> gather(ClusterAssignment assignment, PeerClient peers) {
        Map<String, JsonNode> statuses = new ConcurrentHashMap<>();
        return Shards.all(assignment.members().stream()
                        .map(member -> peers.statusOf(member)
                                .exceptionally(failure -> Json.object())
                                .thenAccept(status -> statuses.put(member.run(), status)))
                        .toList())
                .thenApply(all -> new ClusterReport(assignment, statuses));
    }

    /** @param left the ids of the nodes that have left the group, perhaps since this report was gathered */
    ClusterHealth health(List<String> left) {
        Map<Boolean, List<String>> bySilence = assignment.members().stream()
                .filter(member -> !left.contains(member.nodeId()))
                .filter(member -> !(member.draining() && isSilent(member.run())))
                .collect(Collectors.partitioningBy(
                        member ->
                                isSilent(member.run()) || assignment.isolated().contains(member.run()),
                        Collectors.mapping(Member::nodeId, Collectors.toList())));
        return new ClusterHealth(
                requireNonNull(bySilence.get(false)),
                Stream.concat(requireNonNull(bySilence.get(true)).stream(), left.stream())
                        .toList(),
                shardNumbers()
                        .boxed()
                        .flatMap(shard -> standbysOf(shard)
                                .map(member -> new ClusterHealth.Standby(
                                        shard,
                                        member.nodeId(),
                                        copy(member.run(), shard).path("warm").asBoolean(),
                                        lag(member, shard))))
                        .toList(),
                shardNumbers()
                        .mapToObj(shard -> assignment.ownerOf(shard).nodeId())
                        .toList(),
                assignment.members().stream()
                        .filter(member -> isDraining(member.run()))
                        .map(Member::nodeId)
                        .toList());
    }

    /** What {@link NodeServices#status} gave, by the id of each node but one that has answered. */
    Map<String, JsonNode> servicesOfOthers(String run) {
        Map<String, JsonNode> byNode = new TreeMap<>();
        assignment.members().stream()
                .filter(member -> !member.run().equals(run) && !isSilent(member.run()))
                .forEach(member -> byNode.put(
                        member.nodeId(),
                        requireNonNull(statuses.get(member.run())).path("services")));
        return byNode;
    }

    Stream<String> silentRuns() {
        return statuses.keySet().stream().filter(this::isSilent);
    }

    /** Whether the other nodes that answer have all had a rebalance without that one, which it cannot have heard of. */
    boolean hasDropped(String run) {
        List<JsonNode> views = statuses.entrySet().stream()
                .filter(other -> !other.getKey().equals(run) && other.getValue().has("members"))
                .map(other -> other.getValue().path("members"))
                .toList();
        return !views.isEmpty()
                && views.stream()
                        .flatMap(JsonNode::valueStream)
                        .noneMatch(member -> member.asText().equals(run));
    }

    private boolean isDraining(String run) {
        return requireNonNull(statuses.get(run)).path("draining").asBoolean();
    }

    /** Whether it is in the cluster to stay, and so can take another's shards. */
    boolean takesShards(String run) {
        return !isSilent(run) && !isDraining(run) && !assignment.isolated().contains(run);
    }

    private boolean isSilent(String run) {
        return requireNonNull(statuses.get(run)).isEmpty();
    }

    private Stream<Member> standbysOf(int shard) {
        return assignment.shards().get(shard).followers().stream()
                .filter(run -> !isSilent(run))
                .map(run -> requireNonNull(assignment.member(run)));
    }

    private long lag(Member standby, int shard) {
        JsonNode owner = copy(assignment.shards().get(shard).owner(), shard);
        return Math.max(
                0,
                owner.path("offset").asLong()
                        - copy(standby.run(), shard).path("offset").asLong());
    }

    JsonNode toJson(Catalog catalog) {
        ObjectNode report = Json.object().put("enabled", true);
        ArrayNode nodes = report.putArray("nodes");
        assignment
                .members()
                .forEach(member -> nodes.addObject()
                        .put("node_id", member.nodeId())
                        .put("address", member.address())
                        .put("state", stateOf(member.run())));
        ArrayNode shards = report.putArray("shards");
        shardNumbers().forEach(shard -> shards.add(shard(shard, catalog)));
        return report;
    }

    private IntStream shardNumbers() {
        return IntStream.range(0, assignment.shards().size());
    }

    private String stateOf(String run) {
        if (isSilent(run)) {
            return "unreachable";
        }
        if (isDraining(run)) {
            // Until the group has heard of the drain, it may give the node a shard, and would miss it if it stopped.
            boolean known = requireNonNull(assignment.member(run)).draining();
            return known && shardNumbers().allMatch(shard -> isServedWithout(run, shard)) ? "drained" : "draining";
        }
        if (assignment.isolated().contains(run)) {
            return "isolated";
        }
        if (shardNumbers()
                .anyMatch(shard -> assignment.shards().get(shard).includes(run)
                        && !copy(run, shard).path("warm").asBoolean())) {
            return "rebuilding";
        }
        return assignment.shards().stream()
                        .anyMatch(replicas -> replicas.owner().equals(run))
                ? "owner"
                : "standby";
    }

    private boolean isServedWithout(String run, int shard) {
        String owner = assignment.shards().get(shard).owner();
        return !owner.equals(run)
                && copy(owner, shard).path("open").asBoolean()
                && !copy(run, shard).path("open").asBoolean();
    }

    private JsonNode shard(int shard, Catalog catalog) {
        ClusterAssignment.Replicas replicas = assignment.shards().get(shard);
        JsonNode owner = copy(replicas.owner(), shard);
        ObjectNode json = Json.object()
                .put("shard", shard)
                .put("owner", assignment.ownerOf(shard).nodeId())
                .put("epoch", owner.path("epoch").asLong())
                .put("next_offset", owner.path("offset").asLong());
        catalog.queues().stream()
                .map(queue -> queue.spec().name())
                .filter(name -> catalog.shardsOf(name).contains(shard))
                .forEach(json.putArray("queues")::add);
        ArrayNode standbys = json.putArray("standbys");
        standbysOf(shard).forEach(member -> standbys.add(standby(member, shard, owner)));
        return json;
    }

    private JsonNode copy(String run, int shard) {
        return requireNonNull(statuses.get(run)).path("shards").path(shard);
    }

    private JsonNode standby(Member member, int shard, JsonNode owner) {
        long lag = lag(member, shard);
        long atMs = copy(member.run(), shard).path("timestamp_ms").asLong();
        long behindMs = lag == 0 ? 0 : Math.max(0, owner.path("timestamp_ms").asLong() - atMs);
        return Json.object()
                .put("node_id", member.nodeId())
                .put("lag", lag)
                .put("lag_ms", atMs == 0 ? null : Long.valueOf(behindMs));
    }
}
