package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.setting.Json;
import sluice.testing.TestServer;

class MetricsIT {

    private static final Path EXAMPLES = Path.of("examples/monitoring");
    private static final Pattern NAME = Pattern.compile("\\bsluice_[a-z_]+");

    @TempDir
    Path directory;

    private TestServer server;

    @BeforeEach
    void start() throws IOException {
        Files.writeString(
                directory.resolve("keys.txt"),
                "admin:pw\nprometheus:pw:viewer:monitoring\nother:pw:viewer:connections\n");
        server = TestServer.start(directory, """
                api_key.bootstrap_file = keys.txt
                rate_limits.provider.rate = 20
                sources.webhook.token = a-long-enough-token
                sinks.gateway { type = http, url = "http://127.0.0.1:1/unused" }
                queues.orders { topic_filter = "o/#", is_lastvalue = false, groups.default.paused = true }
                """);
        server.rest().publish("o/1", "a", "b", "c");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private TestApi.Answer scrape(String key) {
        return TestApi.exchange(
                HttpClient.newHttpClient(),
                HttpRequest.newBuilder(URI.create(server.url() + "/metrics"))
                        .header("Authorization", TestApi.basic(key)));
    }

    private String promtool(String input, String... arguments) throws IOException, InterruptedException {
        Path output = directory.resolve("promtool.txt");
        Process process = new ProcessBuilder(Stream.concat(Stream.of("promtool"), Stream.of(arguments))
                        .toList())
                .redirectInput(
                        Files.writeString(directory.resolve("input.txt"), input).toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        assertThat(process.waitFor(60, TimeUnit.SECONDS)).isTrue();
        assertThat(process.exitValue()).as(Files.readString(output)).isZero();
        return Files.readString(output);
    }

    private static Set<String> names(String text) {
        return NAME.matcher(text).results().map(MatchResult::group).collect(Collectors.toSet());
    }

    @Test
    void aScrapeHasTheFiguresAndPassesPromtool() throws Exception {
        TestApi.Answer answer = scrape("prometheus:pw");

        assertThat(answer.header("Content-Type")).startsWith("text/plain; version=0.0.4");
        assertThat(answer.text().lines())
                .contains(
                        "sluice_group_lag{queue=\"orders\",group=\"default\"} 3",
                        "sluice_queue_matched_total{queue=\"orders\",result=\"enqueued\"} 3",
                        "sluice_group_finished_total{queue=\"orders\",group=\"default\",status=\"acked\"} 0",
                        "sluice_rate_limit_per_second{limit=\"provider\"} 20.0",
                        "sluice_source_up{source=\"webhook\",type=\"webhook\"} 1",
                        "sluice_sink_messages_total{sink=\"gateway\",type=\"http\",result=\"written\"} 0");
        assertThat(answer.text()).contains("sluice_finding{code=\"paused\"").doesNotContain("o/1");
        assertThat(promtool(answer.text(), "check", "metrics")).isEmpty();
    }

    @Test
    void aScrapeNeedsAKeyThatMayMonitor() {
        assertThat(scrape("prometheus:wrong").status()).isEqualTo(401);
        scrape("other:pw").refused(403, "UNAUTHORIZED_ROLE", "scope monitoring");
    }

    @Test
    void theExampleConfigurationRulesAndGrafanaQueriesPassPromtool() throws Exception {
        assertThat(promtool(
                        "",
                        "check",
                        "config",
                        EXAMPLES.resolve("prometheus.yml").toString()))
                .contains("rules found");

        ObjectNode file = Json.object();
        ArrayNode rules =
                file.putArray("groups").addObject().put("name", "grafana").putArray("rules");
        for (String query :
                Json.read(Files.readAllBytes(EXAMPLES.resolve("grafana.json"))).findValuesAsText("expr")) {
            rules.addObject()
                    .put("record", "panel" + rules.size())
                    .put("expr", query.replace("$__rate_interval", "1m"));
        }
        assertThat(rules).isNotEmpty();
        promtool(
                "",
                "check",
                "rules",
                Files.write(directory.resolve("grafana.yml"), Json.write(file)).toString());
    }

    @Test
    void theExamplesUseOnlyMetricsThatExistAndTheManualListsThemAll() throws IOException {
        Set<String> served = names(scrape("admin:pw").text());

        for (String example : List.of("alerts.yml", "grafana.json", "keda.yml")) {
            assertThat(names(Files.readString(EXAMPLES.resolve(example))))
                    .as(example)
                    .isNotEmpty()
                    .isSubsetOf(served);
        }
        assertThat(names(Files.readString(Path.of("docs/metrics.md")))).containsExactlyInAnyOrderElementsOf(served);
    }

    @Test
    void readersThatStallLoseTheirPlaceToAScrape() throws IOException {
        String groups =
                IntStream.range(0, 50).mapToObj(n -> "groups.g" + n + " {}, ").collect(Collectors.joining());
        server.editConfig("api_key.bootstrap_file = keys.txt, mq.max_queue_count = 200\n"
                + IntStream.range(0, 130)
                        .mapToObj(n -> "queues.q" + n + " { " + groups + "topic_filter = t" + n + " }\n")
                        .collect(Collectors.joining()));
        server.rest().send("POST", "/reload", "");
        try (Socket one = beginScrape();
                Socket other = beginScrape()) {
            int whole = TestApi.exchange(
                            HttpClient.newHttpClient(),
                            HttpRequest.newBuilder(URI.create(server.url() + "/metrics"))
                                    .timeout(Duration.ofSeconds(40))
                                    .header("Authorization", TestApi.basic("admin:pw")))
                    .text()
                    .length();
            assertThat(List.of(
                            one.getInputStream().readAllBytes().length,
                            other.getInputStream().readAllBytes().length))
                    .anyMatch(received -> received < whole * 0.9);
        }
    }

    /** Returns once the reply has begun. */
    private Socket beginScrape() throws IOException {
        Socket socket = new Socket();
        socket.setReceiveBufferSize(4096);
        socket.setSoTimeout(30_000);
        socket.connect(new InetSocketAddress(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort()));
        String request = "GET /metrics HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: "
                + TestApi.basic("admin:pw") + "\r\n\r\n";
        socket.getOutputStream().write(request.getBytes(UTF_8));
        assertThat(socket.getInputStream().read()).isEqualTo('H');
        return socket;
    }
}
