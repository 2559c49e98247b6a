package sluice.cluster.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.engine.Engine;
import sluice.engine.reconcile.Declarations;
import sluice.engine.rpc.Shards;
import sluice.mqtt.connection.Connection;
import sluice.simulation.Simulation;

/** Three queues on three nodes share one limit, under every {@link Fault}. {@code -Dseeds=N} plays more seeds. */
@SuppressWarnings("FutureReturnValueIgnored")
class SharedLimitSimulationTest {
    /** In any span of {@code spanMs}, the limit allows {@code most}. */
    private record Limit(String settings, double rate, long spanMs, int most) {}

    private static final List<Limit> LIMITS = List.of(
            new Limit("rate = 20, algorithm = sliding_window", 20, 1000, 20),
            new Limit("rate = 20, burst = 5", 20, 1000, 25),
            new Limit("rate = 0.2, algorithm = sliding_window, window = 5s", 0.2, 5000, 1),
            new Limit("rate = 0.2", 0.2, 5000, 1));

    private static final List<String> QUEUES = List.of("a", "b", "c");
    private static final long MEASURED_MS = 30_000;

    private final Map<Long, Long> drawnAtMs = new HashMap<>();
    private final Map<String, List<Long>> handedOutAtMs = new HashMap<>();

    private final class Reader extends SimulatedClient {
        Reader(SimulatedCluster cluster, String queue) {
            super(queue, cluster);
            handedOutAtMs.put(queue, new ArrayList<>());
        }

        @Override
        void connected(Connection opened) {
            Worker.subscribe(
                    opened,
                    id,
                    id,
                    delivery -> handedOutAtMs
                            .get(id)
                            .add(drawnAtMs.get(delivery.receipt().secret())));
        }
    }

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("seeds", 24));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void theLimitHoldsUnderFaultsAndIsUsedInFullAfterThem(long seed) {
        Invariant.VIOLATIONS.get().clear();
        Limit limit = LIMITS.get((int) seed % LIMITS.size());
        Timeline timeline = new Timeline(seed);
        timeline.onSecret = secret -> drawnAtMs.put(secret, timeline.nowMs());
        SimulatedCluster cluster = start(timeline, limit);
        List<Reader> readers =
                QUEUES.stream().map(queue -> new Reader(cluster, queue)).toList();

        long calmAtMs = 0;
        for (int faults = 0; faults < 8; faults++) {
            timeline.runFor(timeline.random.nextInt(6000));
            SimulatedNode node = timeline.anyOf(cluster.nodes);
            if (node.process.isAlive()) {
                calmAtMs = Math.max(
                        calmAtMs, timeline.anyOf(List.of(Fault.values())).strike(node, timeline));
            }
        }
        timeline.runFor(Math.max(0, calmAtMs - timeline.nowMs()) + 40_000);
        long fromMs = timeline.nowMs();
        timeline.runFor(MEASURED_MS + 1000);

        assertThat(Invariant.VIOLATIONS.get()).isEmpty();
        assertThat(readers).allMatch(SimulatedClient::isConnected);
        List<Long> all =
                handedOutAtMs.values().stream().flatMap(List::stream).sorted().toList();
        for (int first = 0; first + limit.most < all.size(); first++) {
            assertThat(all.get(first + limit.most) - all.get(first))
                    .as("%s, from %d ms", limit.settings, all.get(first))
                    .isGreaterThanOrEqualTo(limit.spanMs);
        }
        List<Long> shares = handedOutAtMs.values().stream()
                .map(times -> times.stream()
                        .filter(atMs -> atMs >= fromMs && atMs < fromMs + MEASURED_MS)
                        .count())
                .toList();
        assertThat(shares.stream().mapToLong(share -> share).sum())
                .as(limit.settings)
                .isGreaterThanOrEqualTo((long) (0.95 * limit.rate * MEASURED_MS / 1000));
        assertThat(Collections.max(shares) - Collections.min(shares))
                .as("%s", shares)
                .isLessThanOrEqualTo(1 + (long) limit.rate / 4);
    }

    private static SimulatedCluster start(Timeline timeline, Limit limit) {
        SimulatedCluster cluster = new SimulatedCluster(timeline, 3, 3);
        LeadServices idle = new LeadServices(timeline, null);
        idle.producing = false;
        cluster.lead = idle::start;
        timeline.repeat(10_000, cluster::restartDeadNodes);
        timeline.runFor(20_000);
        Engine engine = cluster.serving(Shards.FIRST).get(0).engine;
        String queues = String.join(
                "\n",
                QUEUES.stream()
                        .map(name ->
                                "%s { topic_filter = %s, groups.default.rate_limit.shared = p }".formatted(name, name))
                        .toList());
        CompletableFuture<?> filled = engine.declare(new Declarations(
                        Simulation.json(""),
                        Simulation.json(queues),
                        Simulation.json("p { " + limit.settings + " }"),
                        Set.of()))
                .thenCompose(declared -> engine.publisher()
                        .publish(QUEUES.stream()
                                .flatMap(name ->
                                        Collections.nCopies(1200, Simulation.message("device", name, "x", null))
                                                .stream())
                                .toList()));
        timeline.runFor(3000);
        assertThat(filled).isCompleted();
        assertThat(QUEUES.stream().map(engine.catalog()::shardOf)).doesNotHaveDuplicates();
        return cluster;
    }
}
