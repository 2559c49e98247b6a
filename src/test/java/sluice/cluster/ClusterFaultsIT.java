package sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.cluster.Traffic.PATIENCE;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.servers.Kafka;
import sluice.testing.RestClient;
import sluice.testing.ServerProcess;

/** Real processes on three real brokers, with a plain and a partitioned queue under load, through each fault in turn; then every message is accounted for. */
class ClusterFaultsIT {
    private static final int ROUNDS = Integer.getInteger("sluice.cluster.rounds", 1);
    private static final String QUEUE =
            "queues.q { topic_filter = \"t/#\", is_lastvalue = false, dedupe {}, groups.live {} }\n"
                    + "mqtt { max_mqueue_len = 10000000, max_inflight = 1000 }";

    @TempDir
    Path directory;

    private final List<Kafka> brokers = Kafka.start(3);
    private final Map<String, ServerProcess> nodes = new ConcurrentHashMap<>();
    /** The MQTT ports of the nodes that a balancer would find healthy. */
    private final Map<String, Integer> healthy = new ConcurrentHashMap<>();

    private final Random random = new Random(1);
    private final KeyedTraffic keyed = new KeyedTraffic();
    private Traffic traffic;

    @AfterEach
    void stop() {
        if (traffic != null) {
            traffic.close();
        }
        keyed.close();
        nodes.values().forEach(ServerProcess::close);
        brokers.forEach(Kafka::close);
    }

    private void start(String id) {
        nodes.put(
                id,
                ServerProcess.start(
                        directory.resolve(id),
                        QUEUE + "\n" + keyed.config() + "queues.fleet.dedupe {}\n"
                                + Kafka.node(brokers, "sluice", id)));
        healthy.put(id, nodes.get(id).mqttPort());
    }

    /** A process takes seconds to start, which can pass while Kafka waits for a silent node. */
    private static CompletableFuture<?> meanwhile(Runnable step) {
        return CompletableFuture.runAsync(step, task -> new Thread(task).start());
    }

    private int anyPort() {
        List<Integer> ports = List.copyOf(healthy.values());
        return ports.get(random.nextInt(ports.size()));
    }

    private KeyedTraffic.Entrance anyEntrance() {
        List<String> ids = List.copyOf(healthy.keySet());
        ServerProcess node = nodes.get(ids.get(random.nextInt(ids.size())));
        return new KeyedTraffic.Entrance("127.0.0.1", node.mqttPort(), node.rest());
    }

    private RestClient rest() {
        return nodes.get(healthy.keySet().iterator().next()).rest();
    }

    /** Gives the shard of the queue, once the shards are spread over the healthy nodes, and each has its standby. */
    private JsonNode awaitSettled() {
        JsonNode cluster =
                await().atMost(PATIENCE).ignoreExceptions().until(() -> rest().get("/cluster"), this::isSettled);
        return cluster.path("shards")
                .valueStream()
                .filter(shard -> shard.path("queues")
                        .valueStream()
                        .anyMatch(name -> name.asText().equals("q")))
                .findAny()
                .orElseThrow();
    }

    private boolean isSettled(JsonNode report) {
        List<String> owners = report.findValuesAsText("owner");
        return report.findValuesAsText("state").equals(Collections.nCopies(healthy.size(), "owner"))
                && healthy.keySet().stream()
                        .allMatch(id -> Collections.frequency(owners, id) == owners.size() / healthy.size())
                && report.findValues("standbys").stream()
                        .allMatch(standbys -> standbys.size() == Math.min(1, healthy.size() - 1));
    }

    private String ownerOfTheQueue() {
        return awaitSettled().path("owner").asText();
    }

    private void awaitServiceAfter(String fault) {
        long sinceMs = System.currentTimeMillis();
        traffic.awaitService();
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> rest().progress("q", "live").has("lag"));
        keyed.awaitService();
        System.out.printf(
                "Service was back %.1f s after %s.%n", (System.currentTimeMillis() - sinceMs) / 1000.0, fault);
    }

    /** Gives its name. */
    private String kill(String owner, boolean wipingItsDisk, int round) throws IOException {
        healthy.remove(owner);
        nodes.get(owner).kill();
        awaitServiceAfter("kill -9 of the owner of " + (wipingItsDisk ? "the queue" : "the first shard"));
        if (wipingItsDisk) {
            Files.move(nodes.get(owner).dataDir(), directory.resolve("lost-disk-" + round));
        }
        start(owner);
        return owner;
    }

    private void freezeAndThawTheOwner() throws IOException {
        String owner = ownerOfTheQueue();
        int port = healthy.remove(owner);
        // Its answer, if it gives one on waking, must be as true as any other.
        Mqtt stranded = new Mqtt(port);
        signal("STOP", owner);
        String payload = "{\"device_id\":\"stranded\",\"seq\":" + traffic.acknowledged.size() + "}";
        var answer = stranded.publish("t/1", payload, false).thenRun(() -> traffic.acknowledged.add(payload));
        assertThat(ownerOfTheQueue()).isNotEqualTo(owner);
        signal("CONT", owner);
        healthy.put(owner, port);
        assertThat(answer)
                .as("what the old owner took while it was being replaced")
                .failsWithin(PATIENCE);
        stranded.close();
        traffic.awaitService();
        keyed.awaitService();
    }

    private void signal(String name, String node) throws IOException {
        Process kill = new ProcessBuilder(
                        "bash", "-c", "kill -" + name + " " + nodes.get(node).pid())
                .start();
        assertThat(kill.onExit().join().exitValue()).isZero();
    }

    private Kafka killTheJournalsBroker() {
        int shard = awaitSettled().path("shard").asInt();
        try (Admin admin = brokers.get(0).admin()) {
            var partition = await().atMost(PATIENCE)
                    .until(
                            () -> admin.describeTopics(List.of("sluice-journal"))
                                    .allTopicNames()
                                    .get()
                                    .get("sluice-journal")
                                    .partitions()
                                    .get(shard),
                            found -> found.isr().size() == 3);
            Kafka leader = brokers.get(partition.leader().id());
            leader.kill();
            awaitServiceAfter("kill -9 of the journal's broker");
            return leader;
        }
    }

    @Test
    void noAcknowledgedMessageIsLostOrStoredTwiceAndTheLedgerHolds() throws Exception {
        CompletableFuture<?> first = meanwhile(() -> start("a"));
        try {
            start("b");
        } finally {
            first.join();
        }
        try (Mqtt offline = new Mqtt(anyPort(), "offline", payload -> {})) {
            offline.subscribe("t/#");
        }
        traffic = new Traffic(this::anyPort, "t/1", "$queue/q@live");
        keyed.start(this::anyEntrance);
        traffic.awaitService();
        start("added");
        String rebuilt = "";
        for (int round = 0; round < ROUNDS; round++) {
            awaitSettled();
            kill(rest().get("/cluster").at("/shards/0/owner").asText(), false, round);
            freezeAndThawTheOwner();
            CompletableFuture<?> broker = meanwhile(killTheJournalsBroker()::restart);
            try {
                rebuilt = kill(ownerOfTheQueue(), true, round);
            } finally {
                broker.join();
            }
        }

        traffic.finish();
        System.out.printf(
                "%,d readings of a partitioned queue reached its sink in their keys' order.%n",
                keyed.finishAndCheck(rest()));

        // What a node holds shows only when it serves, so the count is taken from the one that has had to rebuild it
        // all.
        for (String id : List.of(ownerOfTheQueue(), "a", "b", "added")) {
            if (!id.equals(rebuilt) && healthy.remove(id) != null) {
                assertThat(nodes.get(id).stop()).isZero();
            }
        }
        assertThat(ownerOfTheQueue()).isEqualTo(rebuilt);
        Collection<String> stored = drain("default", new ConcurrentLinkedQueue<>());
        assertThat(Set.copyOf(stored).equals(traffic.acknowledged))
                .as("stored is acknowledged")
                .isTrue();
        assertThat(stored.size()).as("each once").isEqualTo(traffic.acknowledged.size());
        assertThat(Set.copyOf(drain("live", traffic.consumed)).equals(traffic.acknowledged))
                .as("consumed through the faults")
                .isTrue();
        Set<String> kept = ConcurrentHashMap.newKeySet();
        try (Mqtt unused = new Mqtt(anyPort(), "offline", kept::add)) {
            await("a session that was offline throughout")
                    .atMost(PATIENCE)
                    .until(() -> kept.containsAll(traffic.acknowledged));
        }
        System.out.printf("%,d acknowledged messages are accounted for.%n", stored.size());
    }

    private Collection<String> drain(String group, Collection<String> into) {
        try (Mqtt worker = new Mqtt(anyPort(), "", into::add)) {
            worker.subscribe("$queue/q@" + group);
            await().atMost(PATIENCE)
                    .until(() -> rest().progress("q", group).path("lag").asLong(-1) == 0);
        }
        JsonNode totals = rest().progress("q", group).path("totals");
        assertThat(List.of(totals.path("enqueued").asInt(), totals.path("acked").asInt()))
                .containsOnly(traffic.acknowledged.size());
        return into;
    }
}
