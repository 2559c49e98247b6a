package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.auth.ApiKeys;
import sluice.engine.Engine;
import sluice.engine.state.EngineSettings;
import sluice.http.rest.OpenApi;
import sluice.http.rest.Route;
import sluice.insight.Insight;
import sluice.insight.InsightSettings;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.message.MessageLimits;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;
import sluice.store.DataDirectory;
import sluice.store.Store;
import sluice.store.StoreException;
import sluice.testing.LinkedNodes;

/**
 * A real engine and API on a clock that moves only by hand. JSON in tests is written with single quotes, and every
 * successful reply is checked against the OpenAPI document.
 */
final class TestApi implements AutoCloseable {
    static final String ADMIN = "key:secret";
    static final String QUEUE = "/queue/jobs";
    static final String GROUP = QUEUE + "/groups/default";
    static final long START_MS = Instant.parse("2026-03-02T09:00:00Z").toEpochMilli();
    static final long MIN_FREE_BYTES = 1 << 20;
    static final ApiKeys KEYS = ApiKeys.parse("""
            key:secret
            ops:pw:administrator
            viewer:pw:viewer
            publisher:pw:publisher
            consumer:pw:consumer
            only-publish:pw:administrator:publish
            only-connections:pw:administrator:connections
            """);

    private static final HttpClient CLIENT = HttpClient.newHttpClient();

    record Answer(int status, HttpHeaders headers, String text) {
        JsonNode json() {
            return Json.read(text.getBytes(UTF_8));
        }

        String header(String name) {
            return headers.firstValue(name).orElse("");
        }

        JsonNode expect(int expected) {
            assertThat(status).as(text).isEqualTo(expected);
            return json();
        }

        JsonNode ok() {
            return expect(200);
        }

        void refused(int expected, String code, String cause) {
            assertThat(expect(expected).path("code").asText()).as(text).isEqualTo(code);
            assertThat(json().path("message").asText()).contains(cause);
            assertThat(header("Content-Type")).isEqualTo("application/json");
        }

        void bad(String cause) {
            refused(400, "BAD_REQUEST", cause);
        }
    }

    final AtomicLong freeBytes = new AtomicLong(1L << 40);
    volatile Supplier<CompletableFuture<JsonNode>> reload = () -> CompletableFuture.completedFuture(Json.object());
    volatile boolean storageWorks = true;
    Engine engine;
    Insight insight;
    HttpApi http;
    LinkedNodes nodes;

    private final AtomicLong nowMs = new AtomicLong(START_MS);
    private final DataDirectory directory;
    private final boolean linked;
    private final HttpSettings settings;
    private final DocumentedReplies documented;

    TestApi(Path dir) {
        this(dir, "{}", false);
    }

    /** @param linked whether there are two shards, and the one that gets the first queue is on another node */
    TestApi(Path dir, String httpBlock, boolean linked) {
        this.linked = linked;
        directory = DataDirectory.open(dir);
        if (linked) {
            directory.shardCount().growTo(2);
        }
        settings = HttpSettings.parse(
                new Fields(Json.merge(json("{'bind': 0}"), json(httpBlock)), "http"),
                dir,
                MessageLimits.DEFAULT_MAX_BYTES);
        start();
        documented = new DocumentedReplies(exchange(CLIENT, raw(OpenApi.PATH)).ok());
    }

    private void start() {
        InstantSource clock = () -> Instant.ofEpochMilli(nowMs.get());
        EngineSettings engineSettings = new EngineSettings(clock, ZoneOffset.UTC, MIN_FREE_BYTES);
        nodes = linked ? new LinkedNodes(2, 2, this::openStore, freeBytes::get, engineSettings, List.of()) : null;
        engine = linked ? nodes.engine(0) : Engine.open(1, this::openStore, freeBytes::get, engineSettings);
        insight = Insight.start(
                InsightSettings.parse(new Fields(Json.object(), "doctor"), new Fields(Json.object(), "alerts")),
                engine,
                () -> Edges.NONE,
                () -> ClusterHealth.NONE);
        http = HttpApi.start(settings, engine, () -> insight, KEYS, new NoConnectors(), actor -> reload.get());
    }

    private Store openStore(int shard) {
        if (!storageWorks) {
            throw new StoreException("The disk is gone.", new IOException());
        }
        return directory.openShard(shard);
    }

    private void stop() {
        http.close();
        insight.close();
        if (linked) {
            nodes.close();
        }
        engine.close();
    }

    void restart() {
        stop();
        start();
    }

    /** Returns once every shard has seen the new time and run its timers. */
    void advance(String duration) {
        long targetMs = nowMs.addAndGet(Units.durationMs(duration));
        while (Collections.min(engine.shards().sendToAll(new LinkedNodes.Now()).join()) < targetMs) {
            Thread.onSpinWait();
        }
    }

    static JsonNode json(String singleQuoted) {
        return Json.read(singleQuoted.replace('\'', '"').getBytes(UTF_8));
    }

    /** Asserts that an object has these fields, among others. */
    static void assertHas(JsonNode actual, String expected) {
        assertThat(actual).isEqualTo(overlay(actual, json(expected)));
    }

    private static JsonNode overlay(JsonNode actual, JsonNode expected) {
        if (!(actual instanceof ObjectNode object) || !expected.isObject()) {
            return expected;
        }
        ObjectNode copy = object.deepCopy();
        expected.forEachEntry((name, value) -> copy.set(name, overlay(actual.path(name), value)));
        return copy;
    }

    static List<String> column(JsonNode list, String field) {
        return list.path("data")
                .valueStream()
                .map(row -> row.path(field).asText())
                .toList();
    }

    HttpRequest.Builder raw(String path) {
        return HttpRequest.newBuilder(URI.create(http.url() + path)).timeout(Duration.ofSeconds(60));
    }

    static String basic(String credentials) {
        return "Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8));
    }

    HttpRequest.Builder request(String credentials, String method, String path, String body) {
        return raw(Route.API + path)
                .header("Authorization", basic(credentials))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')));
    }

    static Answer exchange(HttpClient client, HttpRequest.Builder request) {
        HttpResponse<String> response = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
        return new Answer(response.statusCode(), response.headers(), response.body());
    }

    Answer send(HttpRequest.Builder request) {
        Answer answer = exchange(CLIENT, request);
        documented.check(request.build(), answer);
        return answer;
    }

    Answer as(String credentials, String method, String path, String body) {
        return send(request(credentials, method, path, body));
    }

    Answer get(String path) {
        return as(ADMIN, "GET", path, "");
    }

    Answer post(String path, String body) {
        return as(ADMIN, "POST", path, body);
    }

    Answer put(String path, String body) {
        return as(ADMIN, "PUT", path, body);
    }

    Answer delete(String path) {
        return as(ADMIN, "DELETE", path, "");
    }

    /** Creates the regular queue {@code jobs} on {@code jobs/#}, with any further fields. */
    void createJobs(String fields) {
        JsonNode queue = json("{'name': 'jobs', 'topic_filter': 'jobs/#', 'is_lastvalue': false}");
        post("/queues", Json.merge(queue, json(fields)).toString()).ok();
    }

    void publish(String... payloads) {
        post(
                        "/publish/bulk",
                        Stream.of(payloads)
                                .map(payload -> "{'topic': 'jobs/1', 'payload': '" + payload + "'}")
                                .collect(Collectors.joining(",", "[", "]")))
                .ok();
    }

    /** Takes all that the group will give now. */
    JsonNode pull(String group) {
        return post(group + "/pull", "{'max': 1000, 'consumer': 'worker'}").ok();
    }

    List<String> pullPayloads(String group) {
        return column(pull(group), "payload");
    }

    /** Gives every pulled message the same result, and returns the answers. */
    List<String> settle(String group, JsonNode pulled, String result) {
        ObjectNode body = Json.object();
        ArrayNode results = body.putArray("results");
        column(pulled, "receipt").forEach(receipt -> results.add(((ObjectNode) json(result)).put("receipt", receipt)));
        return column(post(group + "/settle", body.toString()).ok(), "result");
    }

    /** Pulls and acks up to {@code max} messages. */
    List<String> consume(String group, int max) {
        JsonNode pulled = post(group + "/pull", "{'max': " + max + "}").ok();
        settle(group, pulled, "{'outcome': 'ack'}");
        return column(pulled, "payload");
    }

    /** Also checks the ledger. */
    JsonNode progress(String group) {
        JsonNode progress = get(group + "/progress").ok();
        JsonNode totals = progress.path("totals");
        long entered =
                totals.path("enqueued").asLong() + totals.path("replayed").asLong();
        long finished = totals.valueStream().mapToLong(JsonNode::asLong).sum() - entered;
        assertThat(finished + progress.path("lag").asLong())
                .as("the ledger of %s", progress)
                .isEqualTo(entered);
        return progress;
    }

    @Override
    public void close() {
        stop();
        directory.close();
    }
}
