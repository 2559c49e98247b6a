package sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.cluster.Traffic.PATIENCE;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.servers.Kafka;
import sluice.testing.ServerProcess;

/**
 * Three nodes, each in a network namespace, on three brokers. The network is cut in several ways while a partitioned queue
 * is fed and drained. {@code ./test network} runs it, as root.
 */
class NetworkPartitions {
    private static final List<String> IDS = List.of("a", "b", "c");

    @TempDir
    Path directory;

    private final Map<String, ServerProcess> nodes = new ConcurrentHashMap<>();
    private final List<String> balanced = new CopyOnWriteArrayList<>(IDS);
    private final AtomicInteger turn = new AtomicInteger();
    private final Deque<AutoCloseable> open = new ArrayDeque<>();
    private Namespaces network;
    private KeyedTraffic traffic;

    private <T extends AutoCloseable> T keep(T part) {
        open.push(part);
        return part;
    }

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable part : open) {
            part.close();
        }
    }

    private static int hostOf(String id) {
        return IDS.indexOf(id) + 1;
    }

    private void start(String id, List<Kafka> brokers) {
        String config =
                traffic.config() + Kafka.node(brokers, "sluice", id) + """
                queues.fleet.dedupe {}
                cluster { bind = "%1$s:4370", secret = a-secret-fit-for-a-network }
                http.bind = "%1$s:18083", listeners.tcp.default.bind = "%1$s:1883", auth.allow_anonymous = true
                """.formatted(Namespaces.address(hostOf(id)));
        nodes.put(id, keep(ServerProcess.startUnder(network.launcher(hostOf(id)), directory.resolve(id), config)));
    }

    private KeyedTraffic.Entrance anyEntrance() {
        List<String> ids = List.copyOf(balanced);
        String id = ids.get(turn.incrementAndGet() % ids.size());
        return new KeyedTraffic.Entrance(
                Namespaces.address(hostOf(id)),
                nodes.get(id).mqttPort(),
                nodes.get(id).rest());
    }

    private boolean isReady(String id) {
        return nodes.get(id).rest().send("GET", "/status", "").status() == 200;
    }

    private JsonNode cluster() {
        return nodes.get(balanced.get(0)).rest().get("/cluster");
    }

    private void cutBetween(String one, String other) throws IOException {
        network.cut(hostOf(one), Namespaces.address(hostOf(other)));
        network.cut(hostOf(other), Namespaces.address(hostOf(one)));
    }

    /** Gives the owner of the first shard. */
    private String awaitEvenShares() {
        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> {
            JsonNode cluster = cluster();
            assertThat(cluster.findValuesAsText("state")).containsExactly("owner", "owner", "owner");
            assertThat(cluster.findValuesAsText("owner")).containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c");
            assertThat(IDS).allMatch(this::isReady);
        });
        balanced.addAll(IDS.stream().filter(id -> !balanced.contains(id)).toList());
        traffic.awaitService();
        return cluster().at("/shards/0/owner").asText();
    }

    /** One of the suspects must tell the balancer so and lose its shards, and the rest serve every key while the cut lasts. */
    private void expectOneToStepBack(String fault, String... suspects) throws IOException {
        long sinceMs = System.currentTimeMillis();
        String out = await(fault)
                .atMost(PATIENCE)
                .until(() -> Stream.of(suspects).filter(id -> !isReady(id)).findAny(), Optional::isPresent)
                .orElseThrow();
        balanced.remove(out);
        traffic.awaitService();
        System.out.printf(
                "Every key was served again %.1f s after %s.%n",
                (System.currentTimeMillis() - sinceMs) / 1000.0, fault);
        assertThat(cluster().findValuesAsText("owner")).as(fault).doesNotContain(out);
        assertThat(balanced).as(fault).allMatch(this::isReady);
        network.heal();
    }

    @Test
    void nothingIsLostOrReorderedAndANodeThatIsCutOffGivesItsShardsUp() throws Exception {
        network = keep(new Namespaces(IDS.size()));
        List<Kafka> brokers = Kafka.start(3).stream().map(this::keep).toList();
        traffic = keep(new KeyedTraffic());
        IDS.forEach(id -> start(id, brokers));
        traffic.start(this::anyEntrance);

        String first = awaitEvenShares();
        for (String other : IDS) {
            if (!other.equals(first)) {
                cutBetween(first, other);
            }
        }
        expectOneToStepBack("the first shard's owner lost its peers", first);

        awaitEvenShares();
        cutBetween("b", "c");
        expectOneToStepBack("two nodes lost each other", "b", "c");

        String next = awaitEvenShares();
        network.cut(hostOf(next), Namespaces.SERVERS);
        expectOneToStepBack("the first shard's owner lost Kafka", next);

        awaitEvenShares();
        System.out.printf(
                "%,d readings reached the sink in their keys' order.%n",
                traffic.finishAndCheck(nodes.get("a").rest()));
    }
}
