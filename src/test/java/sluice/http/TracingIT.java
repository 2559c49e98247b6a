package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.worker.GroupUnderTest.eventually;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.resps.StreamEntry;
import sluice.servers.Redis;
import sluice.testing.TestServer;

class TracingIT {
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    private static final String OWN = TRACE.replace("b7ad", "1111");

    private TestServer server;

    private void post(String path, String body, String parent) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(server.url() + path))
                .version(HttpClient.Version.HTTP_1_1)
                .header(
                        "Authorization",
                        "Basic "
                                + Base64.getEncoder()
                                        .encodeToString(server.rest().apiKey().getBytes(StandardCharsets.UTF_8)))
                .headers("Content-Type", "application/json", "x-mqtt-token", "a-token-for-tests")
                .headers("Traceparent", parent, "tracestate", "a=1", "tracestate", "b=2")
                .POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                .build();
        HttpResponse<String> reply = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    }

    @Test
    void aTraceGoesFromEachWayInToPullsAndSinks(@TempDir Path directory) throws Exception {
        Map<String, String> posted = new ConcurrentHashMap<>();
        HttpServer endpoint = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        endpoint.createContext("/", call -> {
            try (call) {
                posted.put(
                        new String(call.getRequestBody().readAllBytes(), StandardCharsets.UTF_8),
                        call.getRequestHeaders().getFirst("traceparent") + " "
                                + call.getRequestHeaders().getFirst("tracestate"));
                call.sendResponseHeaders(200, -1);
            }
        });
        endpoint.start();
        try (Redis redis = Redis.start();
                TestServer started = TestServer.start(
                        directory, """
                sources.webhook.token = a-token-for-tests
                sinks.web { type = http, url = "http://127.0.0.1:%d/", body = payload }
                sinks.stream { type = redis_stream, url = "redis://%s", stream = s, password = "%s" }
                queues.q { topic_filter = t, groups { default {}, web.sink = web, stream.sink = stream } }
                """.formatted(endpoint.getAddress().getPort(), redis.address(), Redis.PASSWORD))) {
            server = started;
            post("/api/v5/publish", "{'topic':'t','payload':'rest'}", TRACE);
            post("/api/v5/publish", "{'topic':'t','payload':'delayed','delay':1}", TRACE);
            post("/api/v5/publish", "{'topic':'t','payload':'malformed'}", "00-nonsense");
            post(
                    "/api/v5/publish/bulk",
                    "[{'topic':'t','payload':'bulk'},{'topic':'t','payload':'own','properties':{'user_properties':{'traceparent':'"
                            + OWN + "'}}}]",
                    TRACE);
            post("/internal/mqtt/ingest", "{'topic':'t','payload':'webhook'}", TRACE);
            Mqtt5BlockingClient device = Mqtt5Client.builder()
                    .serverHost("127.0.0.1")
                    .serverPort(server.mqttPort())
                    .buildBlocking();
            device.connect();
            device.publishWith()
                    .topic("t")
                    .qos(MqttQos.AT_LEAST_ONCE)
                    .payload("mqtt".getBytes(StandardCharsets.UTF_8))
                    .userProperties()
                    .add("traceparent", TRACE)
                    .add("tracestate", "a=1,b=2")
                    .applyUserProperties()
                    .send();
            device.disconnect();

            Map<String, String> expected = new HashMap<>(Map.of("malformed", "null null", "own", OWN + " null"));
            Stream.of("rest", "delayed", "bulk", "webhook", "mqtt")
                    .forEach(way -> expected.put(way, TRACE + " a=1,b=2"));
            eventually().untilAsserted(() -> assertThat(posted).isEqualTo(expected));
            eventually()
                    .untilAsserted(() -> assertThat(redis.ask(client -> client.xrange("s", "-", "+")).stream()
                                    .map(StreamEntry::getFields)
                                    .collect(Collectors.toMap(
                                            entry -> entry.get("payload"),
                                            entry -> entry.get("traceparent") + " " + entry.get("tracestate"))))
                            .isEqualTo(expected));
            assertThat(server.rest()
                            .post("/queue/q/groups/default/pull", "{'max':10}")
                            .path("data")
                            .valueStream()
                            .collect(Collectors.toMap(
                                    each -> each.path("payload").asText(),
                                    each -> each.at("/user_properties/traceparent")
                                                    .textValue() + " "
                                            + each.at("/user_properties/tracestate")
                                                    .textValue())))
                    .isEqualTo(expected);
        } finally {
            endpoint.stop(0);
        }
    }
}
