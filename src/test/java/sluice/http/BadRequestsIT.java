package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import sluice.http.rest.OpenApi;
import sluice.http.rest.Route;
import sluice.memory.MemoryUsage;
import sluice.memory.MemoryUse;

class BadRequestsIT extends ApiScenario {
    private static final String NEW_QUEUE = "{'name': 'a', 'topic_filter': 'a'}";

    @Override
    String httpBlock() {
        return "{'max_body_size': '1MB'}";
    }

    private HttpRequest.Builder create(String body) {
        return api.request(TestApi.ADMIN, "POST", "/queues", body);
    }

    private Socket connect() throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), api.http.port());
        socket.setSoTimeout(30_000);
        return socket;
    }

    /** For what no HTTP client would send. */
    private String exchange(String text) throws IOException {
        try (Socket socket = connect()) {
            socket.getOutputStream().write(text.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    private static String head(String method, String path, String... headers) {
        return method + " " + path + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: " + TestApi.basic(TestApi.ADMIN)
                + "\r\nContent-Type: application/json\r\n" + String.join("\r\n", headers) + "\r\n\r\n";
    }

    @Test
    void anUnknownRouteOrMethodIsAnsweredInJson() {
        api.get("/queues/jobs").refused(404, "NOT_FOUND", "no route \"/api/v5/queues/jobs\"");
        api.send(api.raw("/queues")).refused(404, "NOT_FOUND", "/api/v5");
        TestApi.Answer answer = api.as(TestApi.ADMIN, "PATCH", QUEUE, "{}");
        answer.refused(405, "METHOD_NOT_ALLOWED", "not \"PATCH\"");
        assertThat(answer.header("Allow")).isEqualTo("GET, HEAD, PUT, DELETE");
    }

    @Test
    void aBodyMustBeJsonAndSaySo() {
        api.send(create(NEW_QUEUE).setHeader("Content-Type", "application/x-www-form-urlencoded"))
                .refused(415, "UNSUPPORTED_MEDIA_TYPE", "Content-Type: application/json");
        api.send(create(NEW_QUEUE).header("Content-Encoding", "gzip"))
                .refused(415, "UNSUPPORTED_MEDIA_TYPE", "uncompressed");
        api.send(create("\uFEFF{'name': 'a',\r\n'topic_filter': 'a'}\r\n")
                        .setHeader("Content-Type", "Application/JSON; charset=UTF-8"))
                .ok();
        api.send(api.request(TestApi.ADMIN, "PUT", "/queue/a", "{}")
                        .setHeader("Content-Type", "application/merge-patch+json"))
                .ok();
    }

    @Test
    void malformedJsonIsRefusedWithItsPlace() {
        api.post("/queues", "{'name': 'a',\n'topic_filter' 'a'}").bad("Malformed JSON at line 2");
        api.post("/queues", "{'name': 'a'").bad("start marker at line: 1");
        api.post("/queues", NEW_QUEUE + NEW_QUEUE).bad("Malformed JSON");
        api.post("/queues", "{'name': 'a', 'name': 'b'}").bad("Duplicate");
        api.post("/queues", "").bad("body is empty");
        api.post("/queues", "[".repeat(10_000)).bad("nesting");
        api.post("/queues", "[" + "{},".repeat(200_000) + "{}]").bad("250000");
        api.send(create("").POST(HttpRequest.BodyPublishers.ofByteArray(new byte[] {'"', (byte) 0xFF, '"'})))
                .bad("UTF-8");
    }

    @Test
    void noValueInAnyFieldOfAnyRouteCausesAnInternalError() {
        api.createJobs("{}");
        api.publish("a");
        List<String> values =
                List.of("null", "-1", "1e400", "99999999999999999999", "true", "''", "'\\ud800'", "[[]]", "{'a': {}}");
        JsonNode paths = api.get(OpenApi.PATH).ok().path("paths");
        paths.forEachEntry((template, operations) -> operations.forEachEntry((method, operation) -> {
            if (operation.has("requestBody") && !operation.has("description")) {
                String path = template.substring(Route.API.length())
                        .replace("{name}", "jobs")
                        .replace("{group}", "default");
                List<String> bodies = new ArrayList<>(values);
                operation
                        .at("/requestBody/content/application~1json/schema/properties")
                        .forEachEntry((field, schema) ->
                                values.forEach(value -> bodies.add("{'" + field + "': " + value + "}")));
                for (String body : bodies) {
                    TestApi.Answer answer = api.as(TestApi.ADMIN, method.toUpperCase(Locale.ROOT), path, body);
                    assertThat(answer.status())
                            .as("%s %s %s: %s", method, path, body, answer.text())
                            .isLessThan(500);
                }
            }
        }));
        api.restart();
        api.progress(GROUP);
    }

    @Test
    void anOversizedBodyIsRefusedWhetherOrNotItsLengthIsDeclared() {
        byte[] large = new byte[(1 << 20) + 1];
        api.send(create("").POST(HttpRequest.BodyPublishers.ofByteArray(large)))
                .refused(413, "PAYLOAD_TOO_LARGE", "http.max_body_size");
        api.send(create("").POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large))))
                .refused(413, "PAYLOAD_TOO_LARGE", "http.max_body_size");
        api.send(create(NEW_QUEUE + " ".repeat((1 << 20) - NEW_QUEUE.length())).expectContinue(true))
                .ok();
    }

    @Test
    void unfinishedBodiesShareABoundedMemoryAndGiveItBack() throws IOException {
        String padded = "{}" + " ".repeat((1 << 20) - 2);
        List<Socket> stalled = new ArrayList<>();
        try {
            for (int i = 0; i < Runtime.getRuntime().maxMemory() / 16 / (1 << 20); i++) {
                stalled.add(connect());
                String request = head("PUT", "/api/v5/queues/config", "Content-Length: " + (1 << 20));
                stalled.get(i).getOutputStream().write((request + " ".repeat((1 << 20) - 1)).getBytes(UTF_8));
            }
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> api.put("/queues/config", padded).status() == 429);
            assertThat(api.put("/queues/config", "{}").status())
                    .as("a small body")
                    .isEqualTo(204);
        } finally {
            for (Socket socket : stalled) {
                socket.close();
            }
        }
        await().atMost(Duration.ofSeconds(30))
                .until(() -> api.put("/queues/config", padded).status() == 204);
    }

    @Test
    void aQueryThatCouldBeMisreadIsRefused() {
        api.createJobs("{}");
        api.delete(QUEUE + "/groups/default?dry_run=true").bad("This route takes none");
        api.delete(QUEUE + "?dryrun=true").bad("dry_run");
        api.put(QUEUE + "?dry_run=yes", "{}").bad("dry_run: must be true or false");
        api.get("/queues?limit=1&limit=2").bad("given twice");
        api.get(QUEUE).ok();
    }

    @Test
    void whatIsNotValidHttpIsAnsweredInJsonToo() throws IOException {
        String close = "Connection: close";
        assertThat(exchange(head("GET", "/api/v5/queue/%zz", close)))
                .contains(" 400 ", "{\"code\":\"BAD_REQUEST\"", "%25");
        assertThat(exchange(head("GET", "/api/v5/queues?limit=%", close)))
                .contains(" 400 ", "{\"code\":\"BAD_REQUEST\"", "%25");
        assertThat(exchange(head("GET", "/api/v5/queue/a?x=%", close)))
                .contains(" 400 ", "{\"code\":\"BAD_REQUEST\"", "%25");
        assertThat(exchange(head("GET", "/api/v5/audit?queue=队列", close))).contains(" 400 ", "percent-encode");
        assertThat(exchange("GET /status HTTP/1.1\r\nConnection: close\r\n\r\n"))
                .contains(" 400 ", "Host header");
        assertThat(exchange(head("POST", "/api/v5/queues", "Content-Length: many")))
                .contains(" 400 ", "not valid HTTP");
        api.get("/queue/" + "x".repeat(17_000)).refused(414, "URI_TOO_LONG", "16384");
        api.send(create("").header("Cookie", "x".repeat(17_000))).refused(431, "HEADERS_TOO_LARGE", "16384");
    }

    @Test
    void dotsInAPathDoNotClimbToTheQueue() {
        api.createJobs("{}");
        api.delete(QUEUE + "/groups/..").refused(404, "NOT_FOUND", "no group \"..\"");
        api.delete(QUEUE + "/groups/%2E%2E").refused(404, "NOT_FOUND", "no group \"..\"");
        api.get(QUEUE).ok();
    }

    @Test
    void aClientThatDoesNotReadItsRepliesIsServedNoFurtherUntilItDoes() throws IOException {
        api.createJobs("{}");
        api.post("/publish", "{'topic': 'jobs/1', 'payload': '" + "x".repeat(1_000_000) + "'}")
                .ok();
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'reject'}");
        String body = NEW_QUEUE.replace('\'', '"');
        try (Socket socket = connect()) {
            String requests =
                    head("GET", Route.API + GROUP + "/dead", "Accept: */*").repeat(30)
                            + head("POST", "/api/v5/queues", "Content-Length: " + body.length(), "Connection: close")
                            + body;
            socket.getOutputStream().write(requests.getBytes(UTF_8));
            await().during(Duration.ofSeconds(2))
                    .atMost(Duration.ofSeconds(30))
                    .until(() -> api.get("/queue/a").status() == 404);
            assertThat(socket.getInputStream().readAllBytes().length).isGreaterThan(30_000_000);
        }
        api.get("/queue/a").ok();
    }

    @Test
    void pipelinedRequestsAreChargedWhileTheyWait() throws IOException {
        api.createJobs("{}");
        String body = "{\"wait\": \"20s\"}";
        try (Socket socket = connect()) {
            socket.getOutputStream()
                    .write((head("POST", "/api/v5" + TestApi.GROUP + "/pull", "Content-Length: " + body.length())
                                    + body
                                    + "GET /status HTTP/1.1\r\n\r\n".repeat(20))
                            .getBytes(UTF_8));
            await().until(() -> pipelinedBytes() > 10_000);
            api.post("/publish", "{'topic': 'jobs/1', 'payload': 'x'}").ok();
            await().until(() -> pipelinedBytes() == 0);
        }
    }

    private long pipelinedBytes() {
        return api.engine.memory().usage().stream()
                .filter(pool -> pool.use() == MemoryUse.PIPELINES)
                .mapToLong(MemoryUsage::usedBytes)
                .sum();
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        String body = NEW_QUEUE.replace('\'', '"');
        String length = "Content-Length: " + body.length();
        String answers = exchange(head("POST", "/api/v5/queues", length)
                + body
                + head("POST", "/api/v5/queues?x=1", length)
                + body
                + head("POST", "/api/v5/queues", length, "Connection: close")
                + body);
        assertThat(answers).containsSubsequence("200 OK", "Unknown query parameter", "ALREADY_EXISTS");
    }
}
