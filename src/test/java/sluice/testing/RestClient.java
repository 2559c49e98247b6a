package sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import sluice.config.LocalServer;
import sluice.setting.Json;

/** Calls a server's REST API. Paths are below /api/v5, and bodies are JSON in which ' stands for ". */
public final class RestClient {
    public record Response(int status, String body) {
        public JsonNode json() {
            return Json.read(body.getBytes(UTF_8));
        }
    }

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final String url;
    private final String apiKey;

    /** @param apiKey key:secret */
    public RestClient(String url, String apiKey) {
        this.url = url;
        this.apiKey = apiKey;
    }

    /** As the command line finds the server: by what it left in its data directory. */
    public static RestClient beside(Path dataDir) {
        LocalServer local = requireNonNull(LocalServer.read(dataDir));
        try {
            String[] key = Files.readAllLines(local.apiKeyFile()).get(0).split(":", -1);
            return new RestClient(local.url(), key[0] + ":" + key[1]);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String apiKey() {
        return apiKey;
    }

    /** Gives any status; the other methods insist on success. An empty body is none. */
    public Response send(String method, String path, String body) {
        return send(HttpRequest.newBuilder(URI.create(url + "/api/v5" + path)), method, body);
    }

    public String scrape() {
        return send(HttpRequest.newBuilder(URI.create(url + "/metrics")), "GET", "")
                .body();
    }

    public Response publishOnce(String idempotencyKey, String body) {
        return send(
                HttpRequest.newBuilder(URI.create(url + "/api/v5/publish")).header("Idempotency-Key", idempotencyKey),
                "POST",
                body);
    }

    /** Posts to the webhook. */
    public Response ingest(String token, String body) {
        return send(
                HttpRequest.newBuilder(URI.create(url + "/internal/mqtt/ingest"))
                        .header("x-mqtt-token", token),
                "POST",
                body);
    }

    private Response send(HttpRequest.Builder target, String method, String body) {
        HttpRequest request = target.timeout(Duration.ofSeconds(60))
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(apiKey.getBytes(UTF_8)))
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                .build();
        HttpResponse<String> response =
                HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
        return new Response(response.statusCode(), response.body());
    }

    public JsonNode get(String path) {
        return succeed("GET", path, "");
    }

    public JsonNode post(String path, String body) {
        return succeed("POST", path, body);
    }

    public JsonNode put(String path, String body) {
        return succeed("PUT", path, body);
    }

    public JsonNode delete(String path) {
        return succeed("DELETE", path, "");
    }

    public void createRegularQueue(String name, String filter) {
        post("/queues", "{'name':'" + name + "','topic_filter':'" + filter + "','is_lastvalue':false}");
    }

    public void publish(String topic, String... payloads) {
        ArrayNode messages = JsonNodeFactory.instance.arrayNode();
        for (String payload : payloads) {
            messages.addObject().put("topic", topic).put("payload", payload).put("qos", 1);
        }
        post("/publish/bulk", messages.toString().replace("'", "\\u0027"));
    }

    public JsonNode progress(String queue, String group) {
        return get("/queue/" + queue + "/groups/" + group + "/progress");
    }

    private JsonNode succeed(String method, String path, String body) {
        Response response = send(method, path, body);
        assertThat(response.status())
                .as("%s %s: %s", method, path, response.body())
                .isBetween(200, 299);
        return response.json();
    }
}
