package sluice.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.cli.Shell;
import sluice.servers.Kafka;
import sluice.store.Disk;
import sluice.testing.RestClient;
import sluice.testing.TestServer;

/** Several nodes in this JVM, on one real broker. The first to start keeps the first shard. */
class ClusterIT {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final String QUEUE = "queues.q { topic_filter = \"t/#\", is_lastvalue = false, dedupe {} }\n";

    private final Kafka kafka = Kafka.shared();

    @TempDir
    Path directory;

    private final String prefix = "t" + UUID.randomUUID();
    private final Deque<AutoCloseable> open = new ArrayDeque<>();
    private final List<String> heard = new CopyOnWriteArrayList<>();

    @AfterEach
    void close() throws Exception {
        for (AutoCloseable part : open) {
            part.close();
        }
    }

    private <T extends AutoCloseable> T keep(T part) {
        open.push(part);
        return part;
    }

    private String config(String nodeId) {
        return QUEUE + Kafka.node(List.of(kafka), prefix, nodeId);
    }

    private TestServer node(String nodeId, String more) {
        return keep(TestServer.start(directory.resolve(nodeId), config(nodeId) + more));
    }

    private void stop(TestServer node) {
        open.remove(node);
        node.close();
    }

    private static String reading(int seq) {
        return "{\"device_id\":\"d\",\"seq\":" + seq + "}";
    }

    private static void publish(TestServer node, int from, int to) {
        node.rest()
                .publish(
                        "t/1",
                        IntStream.range(from, to).mapToObj(ClusterIT::reading).toArray(String[]::new));
    }

    private static long figure(TestServer node, String pointer) {
        return node.rest().progress("q", "default").at(pointer).asLong(-1);
    }

    private void awaitHeard(String... payloads) {
        await().atMost(PATIENCE).untilAsserted(() -> assertThat(heard).containsExactly(payloads));
        heard.clear();
    }

    private Shell sluice(String nodeId) {
        return new Shell(directory.resolve(nodeId).resolve("data"));
    }

    private static String login(String address, String password) {
        return """
                cluster.kafka {
                  bootstrap_servers = "%s"
                  properties {
                    security.protocol = SASL_PLAINTEXT, sasl.mechanism = PLAIN
                    sasl.jaas.config = "org.apache.kafka.common.security.plain.PlainLoginModule required username=sluice password=%s;"
                  }
                }
                """.formatted(address, password.replace("\"", "\\\""));
    }

    @Test
    void everyClientOfKafkaSignsInAndNoRefusalQuotesThePassword() {
        for (String bad : List.of("\"wrong sesame\"", "open sesame")) {
            Throwable refusal = catchThrowable(() -> node("a", login(kafka.saslAddress(), bad)));
            assertThat(refusal).hasMessageMatching("Cannot use Kafka .*(Authentication failed|is malformed).*");
            assertThat(Throwables.getStackTrace(refusal)).doesNotContain("sesame");
        }

        TestServer a = node("a", login(kafka.saslAddress(), '"' + Kafka.PASSWORD + '"'));
        publish(a, 0, 10);
        assertThat(figure(a, "/lag")).isEqualTo(10);
    }

    @Test
    void aBackupThroughAStandbyRestoresAsASingleServer() {
        node("a", "");
        TestServer b = node("b", "");
        publish(b, 0, 100);
        Path backup = directory.resolve("backup.zip");
        sluice("b").ok("backup '" + backup + "'");
        sluice("alone").ok("restore '" + backup + "'");

        TestServer alone = keep(TestServer.start(directory.resolve("alone")));
        publish(alone, 50, 150);
        assertThat(figure(alone, "/lag")).isEqualTo(150);
    }

    @Test
    void aNodeWhoseShardsFolderWasDeletedCopiesTheDataAgain() throws IOException {
        TestServer a = node("a", "");
        publish(a, 0, 100);
        stop(a);
        Disk.delete(a.dataDir().resolve("shards"));
        assertThat(figure(node("a", ""), "/lag")).isEqualTo(100);
    }

    @Test
    void threeNodesActAsOneBrokerAndGoOnWhenTheOwnerStops() {
        TestServer a = node("a", "");
        TestServer b = node("b", "");
        TestServer c = node("c", "");
        keep(new Mqtt(b.mqttPort())).publish("state", "retained", true).join();
        Mqtt first = keep(new Mqtt(c.mqttPort(), "device", heard::add))
                .subscribe("state")
                .subscribe("cmd");
        awaitHeard("retained");

        Mqtt second = keep(new Mqtt(b.mqttPort(), "device", heard::add));
        await("a client id is connected once").atMost(PATIENCE).until(() -> !first.isConnected());
        keep(new Mqtt(a.mqttPort())).publish("cmd", "live", false).join();
        awaitHeard("live");
        await().atMost(PATIENCE)
                .until(() ->
                        c.rest().get("/clients/device").path("inflight_cnt").asInt(-1) == 0);
        second.close();
        c.rest().publish("cmd", "while offline");
        publish(b, 0, 100);

        await().atMost(PATIENCE).untilAsserted(() -> {
            JsonNode shards = c.rest().get("/cluster").path("shards");
            assertThat(shards.findValuesAsText("owner")).containsExactlyInAnyOrder("a", "a", "b", "b", "c", "c");
            assertThat(shards)
                    .allSatisfy(
                            shard -> assertThat(shard.findValuesAsText("lag")).containsExactly("0"));
        });
        assertThat(sluice("c").ok("cluster"))
                .containsPattern("a +127.0.0.1:\\d+ +owner")
                .containsPattern("5 +[bc] +[abc] +\\d+ .* q\n");
        await("a node keeps only its own shards and those that it stands by for")
                .atMost(PATIENCE)
                .until(() -> Stream.of(a, b, c)
                                .mapToInt(node -> node.dataDir()
                                        .resolve("shards")
                                        .toFile()
                                        .listFiles(File::isDirectory)
                                        .length)
                                .sum()
                        == 12);

        stop(a);

        assertThat(keep(new Mqtt(c.mqttPort(), "device", heard::add)).sessionPresent)
                .isTrue();
        awaitHeard("while offline");
        publish(c, 50, 150);
        assertThat(figure(b, "/lag"))
                .as("the new owner knows the old one's dedupe ids")
                .isEqualTo(150);
        stop(b);
        assertThat(figure(c, "/lag")).isEqualTo(150);
        assertThat(c.rest().get("/cluster").findValuesAsText("owner"))
                .hasSize(6)
                .containsOnly("c");
    }

    @Test
    void aReloadReachesTheAccessRulesOfEveryNodeOrOfNone() {
        TestServer a = node("a", "");
        TestServer b = node("b", "");
        List<Mqtt> clients = IntStream.range(0, 12)
                .mapToObj(i -> keep(new Mqtt(a.mqttPort(), "device" + i, heard::add)))
                .toList();
        a.editConfig(
                config("a") + "auth.allow_anonymous = false\nqueues.more { topic_filter = m, is_lastvalue = false }");
        b.editConfig(config("b") + "auth.allow_anonymous = perhaps");
        assertThat(b.rest().send("POST", "/reload", "").body())
                .contains("Node b", "auth.allow_anonymous", "Nothing was reloaded.");
        assertThat(clients).allMatch(Mqtt::isConnected);
        assertThat(a.rest().send("GET", "/queue/more", "").status()).isEqualTo(404);
        b.editConfig(config("b") + "auth.allow_anonymous = false");
        b.rest().post("/reload", "");
        await().atMost(PATIENCE).until(() -> clients.stream().noneMatch(Mqtt::isConnected));
    }

    private static List<String> findings(TestServer node) {
        return node.rest().get("/doctor").path("data").findValuesAsText("code");
    }

    @Test
    void whatCanAnswerNamesTheShardThatIsMissingAndTheNodeThatIsLost() {
        String queues = "storage.shards = 2\nqueues.r { topic_filter = r, is_lastvalue = false }";
        TestServer a = node("a", queues);
        TestServer b = node("b", queues);
        String away = a.engine().catalog().shardOf("q") == 1 ? "q" : "r";
        String here = away.equals("q") ? "r" : "q";
        await().atMost(PATIENCE)
                .until(() -> a.rest().scrape().contains("sluice_standby_warm{shard=\"0\",node=\"b\"} 1"));
        assertThat(a.rest().scrape()).contains("sluice_logins_total{node=\"b\",result=\"unavailable\"} 0");

        a.engine().shardManager().reach(1, null);

        a.rest().put("/queue/" + here + "/groups/default", "{'paused':true}");
        assertThat(findings(a)).containsSubsequence("shard_unavailable", "paused");
        assertThat(a.rest()
                        .get("/doctor?group=default&queue=" + away)
                        .at("/data/0/summary")
                        .asText())
                .contains("Shard 1", '"' + away + '"');
        assertThat(a.rest().scrape()).contains("sluice_shard_up{shard=\"0\"} 1", "sluice_shard_up{shard=\"1\"} 0");
        assertThat(List.of("/progress", "/clients", "/disconnects", "/audit"))
                .allSatisfy(path -> assertThat(a.rest().get(path).at("/meta/missing_shards"))
                        .hasToString("[1]"));
        assertThat(sluice("a").run("lag").err()).contains("lacks the shards [1]");

        stop(b);
        await().atMost(PATIENCE).untilAsserted(() -> assertThat(findings(a)).containsExactly("node_lost", "paused"));
        assertThat(sluice("a").ok("cluster")).containsPattern("\n[bc] .*left");
        assertThat(a.rest().scrape()).contains("sluice_node_up{node=\"b\"} 0");
    }

    @Test
    void aFailoverReadsNoHalfEditedFileAndCarriesTheAutopilotOver() {
        // Nobody consumes, so the autopilot holds the backlog past its retention.
        String expiring =
                "storage.shards = 1, doctor.window = 1s, queues.q { data_retention_period = 50m, groups.default.autopilot = true }";
        String group = "/queue/q/groups/default";
        TestServer a = node("a", expiring);
        TestServer b = node("b", expiring);
        publish(b, 0, 5);
        await().atMost(PATIENCE)
                .until(() -> !b.rest().get(group + "/autopilot").path("history").isEmpty());
        b.editConfig(config("b") + "queues.q { data_retention_period =");

        stop(a);

        await().atMost(PATIENCE).ignoreExceptions().until(() -> figure(b, "/lag") == 5);
        await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(() -> b.rest()
                        .get(group + "/autopilot")
                        .at("/active/0/cure")
                        .asText()
                        .equals("retention"));

        for (String receipt : b.rest().post(group + "/pull", "{'max':5}").findValuesAsText("receipt")) {
            b.rest().post(group + "/settle", "{'results':[{'receipt':'" + receipt + "','outcome':'ack'}]}");
        }
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(b.rest().get("/incidents").findValuesAsText("state"))
                        .containsExactly("ended"));
        JsonNode autopilot = b.rest().get(group + "/autopilot");
        assertThat(autopilot.path("active")).isEmpty();
        assertThat(autopilot.findValuesAsText("event")).containsExactly("taken_back", "applied");
    }

    @Test
    void aNodesFileChangesNoQueueUntilAReload() {
        TestServer a = node("a", "");
        TestServer b = node("b", "queues.q.data_retention_period = 1h");
        long retentionMs = retentionMs(b);
        assertThat(retentionMs).isGreaterThan(3_600_000);

        stop(a);

        assertThat(retentionMs(b)).isEqualTo(retentionMs);
        b.rest().post("/reload", "");
        assertThat(retentionMs(b)).isEqualTo(3_600_000);
    }

    private static long retentionMs(TestServer node) {
        return await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(
                        () -> node.rest()
                                .get("/queue/q")
                                .path("data_retention_period")
                                .asLong(),
                        ms -> ms > 0);
    }

    @Test
    void anotherNumberOfShardsIsRefused() {
        node("a", "storage.shards = 2");
        assertThatThrownBy(() -> node("b", "storage.shards = 3"))
                .hasMessageContaining("has 2 shards, and storage.shards is 3");
    }

    @Test
    void aSinkRunsOnOneNodeAtATime() throws IOException {
        HttpServer downstream = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        downstream.createContext("/", exchange -> {
            heard.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        downstream.start();
        keep(() -> downstream.stop(0));
        String sink =
                "queues.q.groups.default.sink = out\nsinks.out { type = http, body = payload, url = \"http://127.0.0.1:"
                        + downstream.getAddress().getPort() + "\" }";
        TestServer a = node("a", sink);
        TestServer b = node("b", sink);

        publish(b, 0, 20);
        await().atMost(PATIENCE).until(() -> figure(b, "/totals/acked") == 20);
        stop(a);
        publish(b, 20, 40);
        await().atMost(PATIENCE).until(() -> figure(b, "/totals/acked") == 40);

        assertThat(heard).hasSize(40).doesNotHaveDuplicates();
    }

    @Test
    void whileKafkaIsAwayNothingIsAcknowledgedAndServiceResumesByItself() {
        String impatient = "cluster.kafka.properties { delivery.timeout.ms = 9000, max.block.ms = 5000 }";
        TestServer a = node("a", impatient);
        TestServer b = node("b", impatient);
        Mqtt publisher = await().atMost(PATIENCE)
                .ignoreExceptions()
                .until(
                        () -> {
                            Mqtt client = keep(new Mqtt(b.mqttPort()));
                            client.publish("t/1", reading(0), false).join();
                            return client;
                        },
                        Mqtt::isConnected);

        kafka.kill();
        CompletableFuture<?> unanswered = publisher.publish("t/1", reading(1), false);
        try {
            await().atMost(PATIENCE).until(() -> findings(a).contains("kafka_unavailable"));
            assertThat(unanswered).failsWithin(PATIENCE);
        } finally {
            kafka.restart();
        }

        await().atMost(PATIENCE).ignoreExceptions().untilAsserted(() -> publish(b, 1, 3));
        assertThat(figure(a, "/lag")).isEqualTo(3);
    }

    @Test
    void aNodeWithAnotherSecretIsTurnedAwayAndTakesNoShard() {
        TestServer a = node("a", "");
        assertThatThrownBy(() -> node("b", "cluster.secret = guessed")).hasMessageContaining("another cluster.secret");
        assertThat(a.rest().get("/cluster").findValuesAsText("owner")).containsOnly("a");
    }

    @Test
    void aSingleServersDataMovesIntoAClusterAndOutAgain() throws IOException {
        TestServer single = keep(TestServer.start(directory.resolve("a"), QUEUE));
        publish(single, 0, 100);
        RestClient rest = single.rest();
        JsonNode pulled =
                rest.post("/queue/q/groups/default/pull", "{'wait':'30s'}").at("/data/0");
        rest.post(
                "/queue/q/groups/default/settle",
                "{'results':[{'receipt':'" + pulled.path("receipt").asText() + "','outcome':'reject'}]}");
        JsonNode totals = rest.progress("q", "default").path("totals");
        stop(single);

        assertThatThrownBy(() -> node("a", "")).hasMessageContaining("sluice cluster import");
        String command = "cluster import --config '" + single.configFile() + "'";
        assertThat(sluice("a").ok(command)).startsWith("Imported");
        assertThat(sluice("a").fails(command)).contains("already holds a journal");

        TestServer empty = node("b", "");
        assertThat(empty.rest().progress("q", "default").path("totals")).isEqualTo(totals);
        assertThat(empty.rest().get("/queue/q/groups/default/dead").at("/data/0/id"))
                .isEqualTo(pulled.path("id"));
        TestServer a = node("a", "");
        publish(a, 90, 110);
        stop(a);
        stop(empty);

        assertThatThrownBy(() -> TestServer.start(directory.resolve("b"), QUEUE))
                .hasMessageContaining("is a cluster node's");
        Files.delete(empty.dataDir().resolve("CLUSTER"));
        assertThat(figure(keep(TestServer.start(directory.resolve("b"), QUEUE)), "/lag"))
                .isEqualTo(109);
    }
}
