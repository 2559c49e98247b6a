package sluice.cluster.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.cluster.membership.ReplicaStatus;

/** Drains and cuts between nodes, in a simulated cluster of six shards. */
class HandoverTest {
    private final Timeline timeline = new Timeline(1);
    private SimulatedCluster cluster;

    private void start(int nodes) {
        Invariant.VIOLATIONS.get().clear();
        cluster = new SimulatedCluster(timeline, nodes, 6);
        LeadServices idle = new LeadServices(timeline, null);
        idle.producing = false;
        cluster.lead = idle::start;
        awaitEvenShares();
    }

    @AfterEach
    void noInternalError() {
        assertThat(Invariant.VIOLATIONS.get()).isEmpty();
    }

    private void awaitEvenShares() {
        assertThat(timeline.runUntil(30_000, cluster::isEven)).isTrue();
    }

    private List<Long> served() {
        return cluster.nodes.stream().map(SimulatedNode::served).toList();
    }

    @Test
    void aDrainEndsAndARestartInTheMiddleOfOneGetsTheShareBack() {
        start(3);
        cluster.nodes.get(0).draining = true;
        timeline.runFor(10_000);
        assertThat(served()).containsExactly(0L, 3L, 3L);

        cluster.nodes.get(1).draining = true;
        timeline.runFor(700);
        cluster.nodes.get(0).kill();
        cluster.nodes.get(1).kill();
        cluster.restartDeadNodes();
        awaitEvenShares();
    }

    @Test
    void nodesThatAllDrainKeepTheirShards() {
        start(3);
        cluster.nodes.forEach(node -> node.draining = true);
        timeline.runFor(10_000);
        assertThat(served()).containsExactly(2L, 2L, 2L);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void whenNoNodeReachesAnotherOneServesAllUntilTheyDo(int nodes) {
        start(nodes);
        long untilMs = timeline.nowMs() + 60_000;
        for (int one = 0; one < nodes; one++) {
            for (int other = 0; other < one; other++) {
                cluster.cut(cluster.nodes.get(one), cluster.nodes.get(other), untilMs);
            }
        }
        timeline.runFor(59_000);
        assertThat(served()).containsOnly(0L, 6L).containsOnlyOnce(6L);
        assertThat(cluster.nodes.stream()
                        .flatMap(node -> node.replicas.statuses().stream())
                        .filter(ReplicaStatus::isWarm))
                .as("each shard keeps a standby")
                .hasSize(12);
        awaitEvenShares();
    }
}
