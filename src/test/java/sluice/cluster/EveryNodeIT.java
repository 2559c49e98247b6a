package sluice.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import sluice.cli.Shell;
import sluice.engine.Engine;
import sluice.http.auth.SignIns;
import sluice.http.dashboard.Dashboard;
import sluice.servers.Kafka;
import sluice.testing.RestClient;
import sluice.testing.TestServer;

/** One cluster of three nodes in this JVM, on one real broker. Each test leaves every node with two shards. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class EveryNodeIT {
    private static final Duration PATIENCE = Duration.ofSeconds(90);
    private static final List<String> IDS = List.of("a", "b", "c");
    private static final String TOKEN = "a-token-of-the-webhook";

    private final Map<String, TestServer> nodes = new ConcurrentHashMap<>();
    private final KeyedTraffic traffic = new KeyedTraffic();
    private final HttpClient browser = HttpClient.newHttpClient();
    private TestServer upstream;

    @BeforeAll
    void start(@TempDir Path directory) {
        upstream = TestServer.start(directory.resolve("upstream"));
        String prefix = "t" + UUID.randomUUID();
        String shared = traffic.config() + """
                sources.webhook.token = %s
                sources.mqtt.plant { server = "tcp://127.0.0.1:%d", filters = ["$share/sluice/plant/#"], connections = 6 }
                queues.plant { topic_filter = "plant/#", is_lastvalue = false }
                """.formatted(TOKEN, upstream.mqttPort());
        IDS.forEach(id -> nodes.put(
                id, TestServer.start(directory.resolve(id), shared + Kafka.node(List.of(Kafka.shared()), prefix, id))));
    }

    @AfterAll
    void stop() {
        traffic.close();
        nodes.values().forEach(TestServer::close);
        upstream.close();
    }

    @BeforeEach
    void awaitEvenShares() {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(IDS).allSatisfy(id -> {
                    Engine engine = nodes.get(id).engine();
                    assertThat(engine.shards().numbers())
                            .filteredOn(engine.clients()::areServed)
                            .hasSize(2);
                    assertThat(rest(id).send("GET", "/status", "").status()).isEqualTo(200);
                }));
    }

    private RestClient rest(String id) {
        return nodes.get(id).rest();
    }

    private Shell sluice(String id) {
        return new Shell(nodes.get(id).dataDir());
    }

    private HttpResponse<String> fromDashboard(String id, String method, String path, String body, String... headers) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(nodes.get(id).url() + path))
                .timeout(PATIENCE)
                .header(SignIns.HEADER, "1")
                .header("Content-Type", "application/json")
                .headers(headers)
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return browser.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
    }

    private String signIn(String id) {
        String basic =
                "Basic " + Base64.getEncoder().encodeToString(rest(id).apiKey().getBytes(UTF_8));
        return fromDashboard(id, "POST", Dashboard.SESSION, "", "Authorization", basic)
                .headers()
                .firstValue("Set-Cookie")
                .orElseThrow()
                .split(";", 2)[0];
    }

    private int statusWith(String cookie, String id) {
        return fromDashboard(id, "GET", "/api/v5/queues", "", "Cookie", cookie).statusCode();
    }

    @Test
    void aSignInIsGoodOnEveryNodeAndSigningOutEndsItOnAll() {
        String cookie = signIn("b");
        assertThat(IDS).allSatisfy(id -> assertThat(statusWith(cookie, id)).isEqualTo(200));
        assertThat(fromDashboard(
                                "c",
                                "POST",
                                "/api/v5/publish",
                                "{\"topic\":\"none\",\"payload\":\"\"}",
                                "Cookie",
                                cookie)
                        .statusCode())
                .isEqualTo(202);

        fromDashboard("c", "DELETE", Dashboard.SESSION, "", "Cookie", cookie);

        assertThat(IDS).allSatisfy(id -> assertThat(statusWith(cookie, id)).isEqualTo(401));
    }

    @Test
    void aSourcesConnectionsAreSpreadAndEveryNodeReportsThemTogether() {
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(IDS)
                        .allSatisfy(id -> assertThat(plant(id).toString())
                                .contains("\"state\":\"up\"", "\"connections\":6,\"connected\":6")));
        long before = plant("a").path("received").asLong();

        upstream.rest().publish("plant/1", Collections.nCopies(60, "reading").toArray(String[]::new));

        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(IDS)
                        .allSatisfy(id ->
                                assertThat(plant(id).path("received").asLong()).isEqualTo(before + 60)));
        assertThat(rest("c").progress("plant", "default").path("lag").asInt()).isEqualTo(60);
        assertThat(upstream.rest().get("/clients").path("data")).hasSize(6);
    }

    private JsonNode plant(String id) {
        return rest(id).get("/sources").at("/data/1");
    }

    @Test
    void aDrainedNodeStillServesAndTakesShardsAgainOnceThatIsUndone() {
        assertThat(sluice("a").fails("cluster drain d")).contains("no node \"d\"", "a, b, c");
        assertThat(sluice("a").ok("cluster drain b")).contains("is drained");
        assertThat(nodes.get("b").engine().shards().here()).isEmpty();
        assertThat(rest("b").send("GET", "/status", ""))
                .matches(reply -> reply.status() == 503 && reply.body().contains("drained"));
        await().atMost(PATIENCE).until(() -> rest("c").scrape().contains("sluice_node_draining{node=\"b\"} 1"));

        rest("a").createRegularQueue("jobs", "jobs/#");
        rest("b").publish("jobs/1", "by REST");
        assertThat(rest("b")
                        .ingest(TOKEN, "{'topic':'jobs/2','payload':'by the webhook'}")
                        .status())
                .isEqualTo(200);
        JsonNode pulled = rest("b").post("/queue/jobs/groups/default/pull", "{'max':2,'wait':'30s'}");
        assertThat(pulled.findValuesAsText("payload")).containsExactly("by REST", "by the webhook");
        for (int i = 0; i < 2; i++) {
            String settlement = "{'results':[{'receipt':'"
                    + pulled.at("/data/" + i + "/receipt").asText() + "','outcome':'ack'}]}";
            assertThat(rest(i == 0 ? "a" : "c")
                            .post("/queue/jobs/groups/default/settle", settlement)
                            .findValuesAsText("result"))
                    .containsExactly("ok");
        }

        sluice("b").ok("cluster drain c --no-wait");
        assertThat(sluice("b").fails("cluster drain a")).contains("No other node can take");
        nodes.get("a").close();
        await("drained nodes take clients when no other is left")
                .atMost(PATIENCE)
                .until(() -> rest("b").send("GET", "/status", "").status() == 200);
        nodes.get("a").restart();
        sluice("a").ok("cluster drain b --undo");
        sluice("a").ok("cluster drain c --undo");
        awaitEvenShares();
        assertThat(rest("b").get("/audit").findValuesAsText("action")).contains("drain_node", "undrain_node");
    }

    /** The queue does not deduplicate, so a publish that was stored and not acknowledged would show. */
    @Test
    void aRollingRestartUnderLoadRefusesNoPublishRepeatsNothingAndKeepsASignIn() {
        String cookie = signIn("a");
        List<String> balanced = new CopyOnWriteArrayList<>(IDS);
        AtomicInteger turn = new AtomicInteger();
        traffic.start(() -> {
            List<String> ids = List.copyOf(balanced);
            TestServer node = nodes.get(ids.get(turn.incrementAndGet() % ids.size()));
            return new KeyedTraffic.Entrance("127.0.0.1", node.mqttPort(), node.rest());
        });
        traffic.awaitService();

        for (String id : IDS) {
            sluice(id).ok("cluster drain " + id);
            balanced.remove(id);
            traffic.awaitService();
            nodes.get(id).restart();
            balanced.add(id);
            awaitEvenShares();
        }
        traffic.awaitService();

        assertThat(traffic.refusals).isEmpty();
        traffic.finishAndCheck(rest("a"));
        assertThat(traffic.repeats).hasValue(0);
        assertThat(statusWith(cookie, "c")).isEqualTo(200);
    }
}
