package sluice.cluster.membership;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nodes that do as each assignment says, and catch up when they please. */
class ShardAssignorTest {
    private final Map<String, ReplicaStatus[]> nodes = new TreeMap<>();
    private final Set<String> draining = new HashSet<>();
    private final Map<String, List<String>> unreachable = new HashMap<>();
    private Random random;
    private int shards;

    private void join(String name) {
        nodes.put(name, Stream.generate(() -> ReplicaStatus.NONE).limit(shards).toArray(ReplicaStatus[]::new));
    }

    private ClusterAssignment rebalance() {
        ClusterAssignment assignment = ShardAssignor.of(nodes.entrySet().stream()
                .map(node -> new Member(
                        node.getKey(),
                        node.getKey(),
                        "",
                        0,
                        List.of(node.getValue()),
                        draining.contains(node.getKey()),
                        unreachable.getOrDefault(node.getKey(), List.of())))
                .toList());
        for (int shard = 0; shard < shards; shard++) {
            ClusterAssignment.Replicas replicas = assignment.shards().get(shard);
            long warmBefore = warm(shard);
            assertThat(warmBefore == 0 || isWarm(nodes.get(replicas.owner())[shard]))
                    .as("a shard goes only to a node that is ready")
                    .isTrue();
            for (Map.Entry<String, ReplicaStatus[]> node : nodes.entrySet()) {
                node.getValue()[shard] = obey(replicas, node.getKey(), node.getValue()[shard]);
            }
            assertThat(warm(shard))
                    .as("no copy goes before its successor is warm")
                    .isGreaterThanOrEqualTo(Math.min(2, warmBefore));
        }
        return assignment;
    }

    private ReplicaStatus obey(ClusterAssignment.Replicas replicas, String node, ReplicaStatus before) {
        if (!replicas.includes(node)) {
            return ReplicaStatus.NONE;
        }
        if (!isWarm(before) && random.nextBoolean()) {
            return new ReplicaStatus(ReplicaStatus.State.COLD, before.offset() + random.nextInt(5));
        }
        return new ReplicaStatus(
                replicas.owner().equals(node) ? ReplicaStatus.State.OWNER : ReplicaStatus.State.WARM,
                1000 + random.nextInt(5));
    }

    private static boolean isWarm(ReplicaStatus holding) {
        return holding.state().isAtLeast(ReplicaStatus.State.WARM);
    }

    private long warm(int shard) {
        return nodes.values().stream()
                .filter(statuses -> isWarm(statuses[shard]))
                .count();
    }

    private List<ClusterAssignment.Replicas> settle() {
        for (int round = 0; round < 100; round++) {
            boolean allWarm = nodes.values().stream()
                    .flatMap(Stream::of)
                    .noneMatch(each -> each.state() == ReplicaStatus.State.COLD);
            List<ClusterAssignment.Replicas> assigned = rebalance().shards();
            if (allWarm
                    && assigned.stream()
                            .allMatch(replicas ->
                                    !replicas.moving() && replicas.followers().size() < 2)
                    && assigned.equals(rebalance().shards())
                    && IntStream.range(0, shards).allMatch(shard -> warm(shard) == Math.min(2, nodes.size()))) {
                return assigned;
            }
        }
        throw new AssertionError("it does not settle");
    }

    @Test
    void whoeverComesAndGoesItSettlesEvenlyWithOneStandbyEach() {
        for (int seed = 0; seed < 150; seed++) {
            random = new Random(seed);
            shards = 1 + random.nextInt(12);
            nodes.clear();
            for (int event = 0; event < 8; event++) {
                if (nodes.size() > 1 && random.nextInt(3) == 0) {
                    nodes.remove(List.copyOf(nodes.keySet()).get(random.nextInt(nodes.size())));
                } else {
                    join("n" + random.nextInt(1000) + "-" + event);
                }
                if (random.nextBoolean()) {
                    rebalance();
                    continue;
                }
                List<ClusterAssignment.Replicas> assigned = settle();
                assertThat(nodes.keySet())
                        .as("seed %d", seed)
                        .allSatisfy(node -> assertThat(assigned.stream()
                                        .filter(replicas -> replicas.owner().equals(node))
                                        .count())
                                .isBetween((long) shards / nodes.size(), (shards + nodes.size() - 1L) / nodes.size()));
            }
        }
    }

    @Test
    void aNewNodeTakesItsShareAndNothingElseMoves() {
        random = new Random(1);
        shards = 6;
        join("b");
        join("c");
        List<ClusterAssignment.Replicas> before = settle();
        join("a");
        List<ClusterAssignment.Replicas> after = settle();
        assertThat(IntStream.range(0, shards)
                        .filter(shard -> !before.get(shard)
                                .owner()
                                .equals(after.get(shard).owner())))
                .hasSize(2)
                .doesNotContain(0);
    }

    private List<ClusterAssignment.Replicas> settleThree(int seed) {
        random = new Random(seed);
        shards = 6;
        nodes.clear();
        draining.clear();
        unreachable.clear();
        Stream.of("a", "b", "c").forEach(this::join);
        return settle();
    }

    private static Stream<String> owners(List<ClusterAssignment.Replicas> assigned) {
        return assigned.stream().map(ClusterAssignment.Replicas::owner);
    }

    @Test
    void aDrainingNodeLosesItsShardsKeepsCopiesAndGetsItsShareBack() {
        for (int seed = 0; seed < 20; seed++) {
            settleThree(seed);
            draining.add("b");
            List<ClusterAssignment.Replicas> drained = settle();
            assertThat(owners(drained)).containsExactlyInAnyOrder("a", "a", "a", "c", "c", "c");
            assertThat(drained).anyMatch(replicas -> replicas.includes("b"));

            draining.clear();
            assertThat(owners(settle())).containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c");
        }
    }

    @Test
    void drainingNodesServeWhenNoOtherIsLeft() {
        settleThree(1);
        draining.addAll(List.of("a", "b"));
        settle();
        nodes.remove("c");

        assertThat(owners(settle())).containsOnly("a", "b");
    }

    @Test
    void aNodeThatNoOtherReachesLosesItsShardsAtOnceAndThenItsCopies() {
        for (int seed = 0; seed < 20; seed++) {
            settleThree(seed);
            unreachable.putAll(Map.of("a", List.of("b", "c"), "b", List.of("a")));

            ClusterAssignment first = rebalance();

            assertThat(first.isolated()).containsExactly("a");
            assertThat(owners(first.shards())).doesNotContain("a");
            assertThat(settle()).noneMatch(replicas -> replicas.includes("a"));
        }
    }

    @Test
    void ofTwoNodesThatCannotReachEachOtherOneIsLeftOutAndStaysSo() {
        settleThree(1);
        unreachable.put("c", List.of("b", "a run that has left"));

        assertThat(owners(settle())).containsOnly("a", "b");
        assertThat(rebalance().isolated()).containsExactly("c");
    }

    @Test
    void anIsolatedNodeStaysTheStandbyWhenNoOtherCanBe() {
        settleThree(1);
        nodes.remove("c");
        settle();
        unreachable.putAll(Map.of("a", List.of("b"), "b", List.of("a")));

        assertThat(settle()).containsOnly(new ClusterAssignment.Replicas("a", List.of("b"), false));
    }

    @Test
    void nothingIsHandedOverWhileAShardIsBeingRebuilt() {
        ReplicaStatus owned = new ReplicaStatus(ReplicaStatus.State.OWNER, 10);
        ReplicaStatus warm = new ReplicaStatus(ReplicaStatus.State.WARM, 10);
        Member busy = new Member(
                "a", "a", "", 0, List.of(owned, owned, owned, new ReplicaStatus(ReplicaStatus.State.COLD, 5)));
        Member idle = new Member("b", "b", "", 0, List.of(warm, warm, warm, ReplicaStatus.NONE));
        assertThat(ShardAssignor.of(List.of(busy, idle)).shards())
                .extracting(ClusterAssignment.Replicas::owner)
                .containsOnly("a");
    }

    @Test
    void anOwnerThatWakesDoesNotTakeItsShardBackFromTheOneThatHasGoneOn() {
        Member woken = new Member("a", "a", "", 0, List.of(new ReplicaStatus(ReplicaStatus.State.OWNER, 10)));
        Member serving = new Member("b", "b", "", 0, List.of(new ReplicaStatus(ReplicaStatus.State.OWNER, 11)));
        assertThat(ShardAssignor.of(List.of(woken, serving)).shards())
                .containsExactly(new ClusterAssignment.Replicas("b", List.of("a"), false));
    }
}
