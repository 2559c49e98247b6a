package sluice.http.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.setting.Json;

/** The dashboard as it is deployed: over HTTPS, behind a proxy that may fail, and with alerts that go to a webhook. */
class DeploymentIT extends DashboardScenario {
    private static final String CERTIFICATE =
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
                    + " -subj /CN=server -addext subjectAltName=IP:127.0.0.1 -keyout server.key -out server.pem";
    private static final String PREFIX = "/tools/sluice";
    private static final List<String> FORWARDED =
            List.of("Authorization", "Cookie", "Content-Type", "Origin", "X-Sluice-Dashboard");

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final AtomicBoolean serverIsAway = new AtomicBoolean();
    private HttpServer outside;

    @BeforeEach
    void listen() throws IOException {
        outside = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        outside.start();
    }

    @AfterEach
    void stopListening() {
        browser.leave();
        outside.stop(0);
    }

    private String outsideUrl() {
        return "http://127.0.0.1:" + outside.getAddress().getPort();
    }

    @Test
    void anOperatorSignsInOverHttps() throws Exception {
        assertThat(new ProcessBuilder(CERTIFICATE.split(" ", -1))
                        .directory(directory.toFile())
                        .start()
                        .waitFor())
                .isZero();
        server.editConfig(CONFIG + "http.ssl_options { certfile = server.pem, keyfile = server.key }");
        server.restart();
        assertThat(server.url()).startsWith("https://");
        signIn("admin:secret", "");
        browser.reload();
        browser.sees("main", "There are no queues yet");
    }

    @Test
    void behindAProxysPrefixItRecoversFromAnOutageAndFollowsAnotherTabsSignIn() {
        outside.createContext(PREFIX + "/", this::forward);
        browser.open(outsideUrl() + PREFIX + "/#/scheduled");
        browser.type("api-key", "admin:secret\n");
        browser.sees("main", "No message is scheduled");

        serverIsAway.set(true);
        browser.press("Settings");
        browser.sees("[role=alert]", "Trying again", "does not answer");
        serverIsAway.set(false);
        browser.sees("main", "Default retention", "Save");
        browser.seesNo("[role=alert]");
        expectFailedRequests();

        asAnotherTab("POST", "Authorization: 'Basic ' + btoa('guest:secret')");
        browser.sees(".top", "guest · viewer");
        browser.seesNo("main button");
        asAnotherTab("DELETE", "");
        browser.sees(".sign-in", "Your sign-in has ended");
        assertThat(browser.consoleErrors()).allMatch(error -> error.contains("401"));
    }

    @Test
    void aListSaysWhichShardsItLacks() {
        outside.createContext(PREFIX + "/", this::forward);
        outside.createContext(PREFIX + "/api/v5/clients", exchange -> {
            try (exchange) {
                exchange.sendResponseHeaders(200, 0);
                exchange.getResponseBody()
                        .write("{\"data\": [], \"meta\": {\"count\": 0, \"missing_shards\": [1, 3]}}".getBytes(UTF_8));
            }
        });
        browser.open(outsideUrl() + PREFIX + "/#/clients");
        browser.type("api-key", "admin:secret\n");
        browser.sees(".clients .note", "Shards 1, 3 did not answer");
    }

    /** Changes the cookie behind the page's back, and then comes back to the page. */
    private static void asAnotherTab(String method, String header) {
        browser.evaluate(
                "fetch('api/session', {method: '%s', headers: {'X-Sluice-Dashboard': '1', %s}}).then(() => document.dispatchEvent(new Event('visibilitychange')))"
                        .formatted(method, header));
    }

    @Test
    void anAlertThatReachesTheWebhookIsOnTheFirstPage() {
        BlockingQueue<JsonNode> posted = new LinkedBlockingQueue<>();
        outside.createContext("/hook", exchange -> {
            posted.add(Json.read(exchange.getRequestBody().readAllBytes()));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.editConfig(CONFIG + "alerts { webhook.url = \"" + outsideUrl()
                + "/hook\", rules.backlog { lag_above = 2, for = 0s } }");
        rest.post("/reload", "");
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(3);
        Browser.eventually(() -> assertThat(posted.toString()).contains("backlog", "jobs"));
        signIn("admin:secret", "");
        browser.sees(".alerts", "Firing", "jobs", "backlog");
        browser.press("Activity");
        browser.sees("tbody", "backlog", "Firing");
    }

    private void forward(HttpExchange exchange) throws IOException {
        try (exchange) {
            if (serverIsAway.get()) {
                exchange.sendResponseHeaders(502, -1);
                return;
            }
            HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(
                            server.url() + exchange.getRequestURI().toString().substring(PREFIX.length())))
                    .method(
                            exchange.getRequestMethod(),
                            HttpRequest.BodyPublishers.ofByteArray(
                                    exchange.getRequestBody().readAllBytes()));
            for (String name : FORWARDED) {
                exchange.getRequestHeaders()
                        .getOrDefault(name, List.of())
                        .forEach(value -> request.header(name, value));
            }
            HttpResponse<byte[]> reply = client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray())
                    .join();
            exchange.getResponseHeaders().putAll(reply.headers().map());
            exchange.sendResponseHeaders(reply.statusCode(), reply.body().length == 0 ? -1 : reply.body().length);
            exchange.getResponseBody().write(reply.body());
        }
    }
}
