package sluice.insight.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.insight.finding.Code;
import sluice.insight.finding.Commands;
import sluice.insight.finding.Draft;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Severity;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.simulation.Simulation;

class NotifierIT {
    private static final String MENTIONS = "<!channel> <at user_id=\"all\"> <@all> [a](b) &";

    private record Received(String query, JsonNode body, long atMs) {}

    private record Answer(int status, String body) {}

    private final List<Received> received = new CopyOnWriteArrayList<>();
    private final ConcurrentLinkedQueue<Answer> answers = new ConcurrentLinkedQueue<>();
    private final List<Alert> done = new CopyOnWriteArrayList<>();
    private final AtomicLong nowMs = new AtomicLong(1_700_000_000_000L);
    private volatile WebhookSettings webhook;
    private volatile long blockedUntilMs;
    private final Notifier notifier = new Notifier(
            () -> Instant.ofEpochMilli(nowMs.get()),
            () -> Instant.ofEpochMilli(nowMs.get()),
            nowMs::addAndGet,
            () -> webhook,
            done::add);
    private String path = "/hook";
    private HttpServer mock;

    @BeforeEach
    void start() throws IOException {
        mock = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        mock.createContext("/", this::answer);
        mock.start();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            received.add(new Received(
                    exchange.getRequestURI().getRawQuery(),
                    Json.read(exchange.getRequestBody().readAllBytes()),
                    nowMs.get()));
            Answer answer = Objects.requireNonNullElse(
                    answers.poll(), new Answer(200, nowMs.get() < blockedUntilMs ? "{\"errcode\":130101}" : "{}"));
            if (answer.status() == 429) {
                exchange.getResponseHeaders().add("Retry-After", "30");
            }
            exchange.sendResponseHeaders(answer.status(), 0);
            exchange.getResponseBody().write(answer.body().getBytes(UTF_8));
        }
    }

    @AfterEach
    void stop() {
        notifier.close();
        mock.stop(0);
    }

    private void tell(String id, String summary, String settings) {
        String url = "url = \"http://127.0.0.1:" + mock.getAddress().getPort() + path + "?key=k\"\n";
        Finding finding = Draft.of(Code.PAUSED, Severity.WARNING)
                .action(Commands.resume(Phrase.of("Resume", "恢复"), "q", "default"))
                .say("Paused.", "已暂停。");
        webhook = WebhookSettings.parse(new Fields(Simulation.json(url + settings), ""));
        notifier.tell(new Alert(id, "backlog", "q", "default", new Phrase(summary, summary), finding, 0, null, false));
    }

    private Received post(String summary, String settings) {
        tell("1", summary, settings);
        await().until(() -> !received.isEmpty());
        return received.get(0);
    }

    @Test
    void plainJsonIsTheAlertWithItsFinding() {
        JsonNode body = post(MENTIONS, "").body();

        assertThat(body.path("summary").asText()).isEqualTo(MENTIONS);
        assertThat(body.at("/finding/actions/0/command").asText()).isEqualTo("sluice group resume q --group default");
    }

    @Test
    void theJvmsProxyIsUsed() throws IOException {
        ProxySelector before = ProxySelector.getDefault();
        ProxySelector.setDefault(ProxySelector.of(mock.getAddress()));
        try (ServerSocket origin = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(post("first", "url = \"http://127.0.0.1:" + origin.getLocalPort() + "/hook?key=proxied\"")
                            .query())
                    .isEqualTo("key=proxied");
        } finally {
            ProxySelector.setDefault(before);
        }
    }

    @Test
    void slackGetsEscapedTextWithMarkupOff() {
        JsonNode body = post(MENTIONS, "format = slack").body();

        assertThat(body.path("text").asText())
                .contains("FIRING backlog q/default", "&lt;!channel&gt;", "&amp;")
                .doesNotContain("<");
        assertThat(body.path("mrkdwn").asBoolean(true)).isFalse();
    }

    /** The signatures here were made with Python's hmac. */
    @Test
    void dingTalkIsSignedInTheUrl() {
        Received post = post(MENTIONS, "format = dingtalk, secret = SECabc");

        assertThat(post.query())
                .isEqualTo("key=k&timestamp=1700000000000&sign=jcUpW0QmtKduN03n4JqQ0PBosVjqnM8gU7fIIvsDmCM%3D");
        assertThat(post.body().path("msgtype").asText()).isEqualTo("text");
        assertThat(post.body().at("/text/content").asText()).contains("Paused.").doesNotContain("@");
    }

    @Test
    void feishuIsSignedInTheBody() {
        JsonNode body = post(MENTIONS, "format = feishu, secret = SECabc, language = zh")
                .body();

        assertThat(body.path("timestamp").asText()).isEqualTo("1700000000");
        assertThat(body.path("sign").asText()).isEqualTo("XprR1de+0SSBnwWyU/4k6x2TL+Q2SJlM5NNEdAv7MWg=");
        assertThat(body.at("/content/text").asText()).contains("已暂停。").doesNotContain("<at", "](");
    }

    @Test
    void weComGetsNoMoreThanItTakes() {
        String content = post("积".repeat(630), "format = wecom")
                .body()
                .at("/text/content")
                .asText();

        assertThat(content).contains("积");
        assertThat(content.getBytes(UTF_8)).hasSizeLessThanOrEqualTo(2048);
        assertThat(content).doesNotContain("sluice group");
    }

    @Test
    void aPassingFaultIsTriedSevenTimesAndALastingOneOnce() {
        answers.addAll(Collections.nCopies(7, new Answer(503, "")));
        answers.add(new Answer(404, ""));
        List.of("passing", "lasting", "fine").forEach(id -> tell(id, "", ""));

        await().until(() -> done.size() == 3);
        assertThat(received.stream()
                        .map(each -> each.body().path("id").asText())
                        .skip(6))
                .containsExactly("passing", "lasting", "fine");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /hook                      | 200 | {"errcode":310000} | 2 | /summary
            /hook                      | 200 | {"code":19021}     | 2 | /summary
            /hook                      | 200 | {"ok":false}       | 2 | /summary
            /hook                      | 200 | {"code":200}       | 1 | /summary
            /hook                      | 200 | thanks             | 1 | /summary
            /robot/send                | 200 | {"errcode":130101} | 2 | /text/content
            /cgi-bin/webhook/send      | 200 | {"errcode":45009}  | 2 | /text/content
            /open-apis/bot/v2/hook/a-1 | 200 | {"code":11232}     | 2 | /content/text
            /open-apis/bot/v2/hook/a-1 | 400 | {"code":11232}     | 2 | /content/text
            /services/T01/B02/c3       | 200 | ok                 | 1 | /text
            """)
    void theUrlGivesTheFormatAndAnErrorInTheReplyIsTriedAgain(
            String hook, int status, String reply, int posts, String text) {
        path = hook;
        answers.add(new Answer(status, reply));
        tell("1", "first", "");

        await().until(() -> done.size() == 1);
        assertThat(received)
                .hasSize(posts)
                .allMatch(each -> each.body().at(text).asText().contains("first"));
    }

    @ParameterizedTest
    @CsvSource({"dingtalk, 20, 60000", "wecom, 20, 60000", "feishu, 5, 1000", "feishu, 100, 60000", "slack, 1, 1000"})
    void postsStayBelowAServicesLimit(String format, int limit, long periodMs) {
        int count = 2 * limit + 5;
        IntStream.range(0, count).forEach(id -> tell("" + id, "", "format = " + format));

        await().atMost(Duration.ofMinutes(1)).until(() -> done.size() == count);
        for (int i = limit; i < count; i++) {
            assertThat(received.get(i).atMs() - received.get(i - limit).atMs()).isGreaterThan(periodMs + periodMs / 20);
        }
    }

    @Test
    void alertsOutlastABlockOfTenMinutesAndKeepTheirOrder() {
        blockedUntilMs = nowMs.get() + 600_000;
        List.of("first", "second").forEach(id -> tell(id, id, "format = dingtalk"));

        await().until(() -> done.size() == 2);
        assertThat(received.stream().filter(each -> each.atMs() >= blockedUntilMs))
                .extracting(each -> each.body().toString().contains("first"))
                .containsExactly(true, false);
    }

    @Test
    void retryAfterIsWaitedOut() {
        answers.add(new Answer(429, ""));
        tell("1", "", "format = slack");

        await().until(() -> done.size() == 1);
        assertThat(received.get(1).atMs() - received.get(0).atMs()).isEqualTo(30_000);
    }
}
