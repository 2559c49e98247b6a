package sluice.cluster.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Whole clusters on one thread. {@code ./test simulate} plays more seeds; see docs/faults.md. */
class ClusterSimulationTest {
    @Test
    void everyInvariantHoldsForEverySeed() {
        Seeds played = Seeds.play(1, 300);

        assertThat(played.failures).isEmpty();
        assertThat(played.counts)
                .containsKeys("fault", "ack", "read", "owner", "trim", "reload", "cancel", "late", "partitions");
    }

    /** A reload is interrupted after it has made a queue, and is repeated before every node knows that queue. */
    @Test
    void aRepeatedReloadEndsOnlyOnceEveryNodeRoutesByIt() {
        assertThat(Seeds.play(1297, 1).failures).isEmpty();
    }

    /** A second rebalance names a new owner while the first one's old owner is still closing, and still trusts its lease. */
    @Test
    void aShardIsNotClaimedWhileAnyNodeHasItOpen() {
        assertThat(Seeds.play(4151, 1).failures).isEmpty();
    }

    @Test
    void aSeedRepeatsExactly() {
        for (long seed = 1; seed <= 10; seed++) {
            SimulationRun first = new SimulationRun(seed);
            first.play();
            SimulationRun second = new SimulationRun(seed);
            second.play();

            assertThat(first.timeline.trace)
                    .anyMatch(line -> line.contains(" fault: "))
                    .anyMatch(line -> line.contains(" ack: "));
            assertThat(second.timeline.trace).isEqualTo(first.timeline.trace);
            assertThat(second.timeline.events()).isEqualTo(first.timeline.events());
        }
    }
}
