package sluice.cluster.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.engine.Engine;
import sluice.engine.reconcile.Declarations;
import sluice.engine.rpc.Shards;
import sluice.simulation.Simulation;

/** The owner of the first shard, while it can reach no owner of another. */
class MissingShardTest {
    private final Timeline timeline = new Timeline(1);
    private final SimulatedCluster cluster = new SimulatedCluster(timeline, 2, 2);
    private Engine engine;
    private SimulatedNode other;

    @BeforeEach
    void start() {
        LeadServices idle = new LeadServices(timeline, null);
        idle.producing = false;
        cluster.lead = idle::start;
        timeline.runFor(20_000);
        engine = cluster.serving(Shards.FIRST).get(0).engine;
        other = cluster.serving(1).get(0);
        assertThat(other.engine).isNotSameAs(engine);
        within(1000, create("away"));
        within(1000, create("here"));
        assertThat(engine.catalog().shardOf("away")).isOne();
        assertThat(engine.catalog().shardOf("here")).isZero();
    }

    private CompletableFuture<?> create(String name) {
        return engine.queues().create(Simulation.json("name = %s, topic_filter = %s".formatted(name, name)), "test");
    }

    private CompletableFuture<?> pause(String queue) {
        return engine.groups().update(queue, "default", Simulation.json("paused = true"), "test");
    }

    private <T> T within(long ms, CompletableFuture<T> work) {
        timeline.runFor(ms);
        assertThat(work).isDone();
        return work.join();
    }

    @Test
    void figuresComeWithoutAShardWhoseOwnerIsSilent() {
        other.process.freeze(60_000);

        var stats = within(3100, engine.clients().stats());

        assertThat(stats.value()).containsOnlyKeys(0);
        assertThat(stats.missing()).containsEntry(1, "Shard 1 did not answer within 3 s.");
    }

    @Test
    void figuresComeAtOnceWhenAShardHasBeenWithoutAnOwnerForAWhile() {
        engine.shardManager().reach(1, null);
        timeline.runFor(3000);

        assertThat(within(300, engine.clients().stats()).missing().get(1)).contains("Shard 1 has no owner");
    }

    @Test
    void aReloadChangesNothingWhileAShardIsMissing() {
        engine.shardManager().reach(1, null);

        var reload =
                engine.reload(new Declarations(Simulation.json("max_queue_count = 7"), Simulation.json(""), Set.of()));

        assertThatThrownBy(() -> within(16_000, reload)).hasMessageContaining("Shard 1 has no owner");
        assertThat(engine.catalog().settings().maxQueueCount()).isNotEqualTo(7);
    }

    @Test
    void aPauseWaitsNeitherForAnotherShardNorForChangesThatNeedIt() {
        engine.shardManager().reach(1, null);
        CompletableFuture<?> created = create("new");
        CompletableFuture<?> pausedAway = pause("away");

        within(500, pause("here"));
        assertThat(engine.catalog().get("here").group("default").paused()).isTrue();

        assertThatThrownBy(() -> within(16_000, created)).hasMessageContaining("Shard 1 has no owner");
        assertThatThrownBy(() -> within(0, pausedAway)).hasMessageContaining("Shard 1 has no owner");
        assertThat(engine.catalog().find("new")).isNull();
        within(500, pause("here"));
    }
}
