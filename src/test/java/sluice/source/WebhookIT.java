package sluice.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.source.Observe.drain;
import static sluice.source.Observe.numbers;
import static sluice.source.Observe.payloads;
import static sluice.source.Observe.source;
import static sluice.source.Observe.total;
import static sluice.source.WebhookClient.ON;
import static sluice.source.WebhookClient.TOKEN;
import static sluice.source.WebhookClient.event;
import static sluice.source.WebhookClient.head;
import static sluice.source.WebhookClient.request;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.source.WebhookClient.Answer;
import sluice.testing.RestClient;
import sluice.testing.TestServer;

class WebhookIT {
    private static final String QUEUES = """
            time_zone = "Asia/Shanghai"
            http { max_body_size = 64KB }
            mqtt.max_packet_size = 16KB
            queues.plain { topic_filter = "plain/#", is_lastvalue = false }
            queues.once { topic_filter = "once/#", is_lastvalue = false, dedupe {}, time_expression = "payload.ts" }
            queues.small { topic_filter = "small/#", is_lastvalue = false
              limits { max_shard_message_count = 2, max_shard_message_bytes = 4KB, overflow = reject_new } }
            """;

    @TempDir
    Path directory;

    private TestServer server;
    private RestClient rest;
    private WebhookClient client;

    @BeforeEach
    void start() throws IOException {
        server = TestServer.start(directory, QUEUES + ON);
        rest = server.rest();
        client = new WebhookClient(server.url());
    }

    @AfterEach
    void stop() throws IOException {
        client.close();
        server.close();
    }

    private void reload(String hocon) {
        server.editConfig(QUEUES + hocon);
        assertThat(rest.post("/reload", "").path("restart_needed")).isEmpty();
    }

    private long rejected(String cause) {
        return source(rest, "webhook").required("rejected").required(cause).asLong();
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrderAmongOthers() throws IOException {
        List<String> requests = new ArrayList<>();
        List<Integer> expected = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            requests.addAll(List.of(
                    request(event("plain/a", "" + i)),
                    request("wrong", event("plain/a", "forged")),
                    "GET /api/v5/queues HTTP/1.1\r\nhost: sluice\r\n\r\n",
                    request("{"),
                    request("{\"event\":\"client.connected\"}")));
            expected.addAll(List.of(200, 403, 401, 400, 200));
        }
        assertThat(client.pipeline(requests)).isEqualTo(expected);
        assertThat(payloads(rest, "plain")).isEqualTo(numbers(0, 40));
        assertThat(source(rest, "webhook").path("received").asInt()).isEqualTo(40);
        assertThat(source(rest, "webhook").path("other_events").asInt()).isEqualTo(40);
        assertThat(List.of(rejected("wrong_token"), rejected("bad_body"))).containsOnly(40L);
    }

    @Test
    void clientEventsArriveOnTheirTopicsOnceAQueueTakesThemAndCannotBeForged() throws IOException {
        String came = "{\"event\":\"client.connected\",\"clientid\":\"d\",\"timestamp\":1}";
        String went = "{\"event\":\"client.disconnected\",\"clientid\":\"d\",\"reason\":\"normal\"}";
        assertThat(client.pipeline(List.of(request(came)))).containsExactly(200);
        rest.createRegularQueue("presence", "$events/client/+");
        assertThat(client.pipeline(
                        List.of(request(came), request(went), request(event("$events/client/connected", "{}")))))
                .containsExactly(200, 200, 400);
        assertThat(payloads(rest, "presence")).containsExactly(came, went);
        assertThat(source(rest, "webhook").path("other_events").asInt()).isOne();
        assertThat(source(rest, "webhook").path("unmatched").asInt()).isZero();
    }

    @Test
    void aMessageThatAsksToBeScheduledWaitsAndABadTimeIsRejected() throws IOException {
        assertThat(client.pipeline(List.of(
                        request(event("$delayed/3600/plain/a", "later")),
                        request(event("$delayed/0/plain/a", "now")),
                        request(event("$delayed/soon/plain/a", "never")))))
                .containsExactly(200, 200, 400);

        await().until(() -> rest.get("/scheduled/stats").path("published").asInt() == 1);
        assertThat(payloads(rest, "plain")).containsExactly("now");
        assertThat(rest.get("/scheduled").at("/data/0/payload").asText()).isEqualTo("later");
        assertThat(source(rest, "webhook").path("unmatched").asInt()).isZero();
    }

    @Test
    void pipelinedRequestsShareTheirSyncs() throws IOException {
        long before = server.engine().shard().commits().batches();
        assertThat(client.pipeline(numbers(0, 2000).stream()
                        .map(number -> request(event("plain/a", number)))
                        .toList()))
                .containsOnly(200);
        assertThat(server.engine().shard().commits().batches() - before).isLessThan(500);
        assertThat(payloads(rest, "plain")).isEqualTo(numbers(0, 2000));
    }

    @Test
    void aRetryWithTheSameIdIsStoredOnce() throws IOException {
        for (String id : List.of("A1", "A1", "B2")) {
            assertThat(client.post("{\"id\":\"" + id + "\",\"topic\":\"once/a\",\"payload\":\"on\"}"))
                    .isEqualTo(new Answer(200, "{\"ok\":true}"));
        }
        assertThat(drain(rest, "once"))
                .map(row -> row.path("dedupe_id").asText())
                .containsExactly("A1", "B2");
    }

    @Test
    void devicesWithNoClientIdAreNotTakenForOne() throws IOException {
        for (String device : List.of("a", "b", "b")) {
            client.post("{\"topic\":\"once/" + device + "\",\"payload\":{\"seq\":0}}");
        }
        assertThat(drain(rest, "once"))
                .map(row -> row.path("dedupe_id").asText())
                .containsExactly("once/a:0", "once/b:0");
    }

    @Test
    void everySpellingOfATimeGivesTheSameEventTime() throws IOException {
        List<String> spellings = List.of(
                "\"2026-03-02T09:15:00+08:00\"",
                "\"2026-03-02T01:15:00Z\"",
                "\"2026-03-02 09:15:00\"",
                "1772414100",
                "\"1772414100\"",
                "1772414100000",
                "\"1772414100000\"");
        for (String time : spellings) {
            client.post("{\"topic\":\"once/a\",\"payload\":{\"ts\":" + time + "}}");
            client.post("\uFEFF" + event("once/车间", "\uFEFF{\r\n\"位置\": \"三号\",\r\n\"ts\": " + time + "\r\n}\r\n"));
        }
        assertThat(drain(rest, "once"))
                .map(row -> Instant.parse(row.path("event_time").asText()))
                .hasSize(2 * spellings.size())
                .containsOnly(Instant.parse("2026-03-02T01:15:00Z"));
    }

    @Test
    void anArrayThatIsPartlyRefusedCanBeSentAgainWithNoRepeats() throws IOException {
        String body = Stream.of("plain/1", "small/1", "small/2", "small/3", "plain/2")
                .map(topic -> event(topic, topic))
                .collect(Collectors.joining(",", "[", "]"));
        for (int attempt = 0; attempt < 2; attempt++) {
            Answer answer = client.post(body);
            assertThat(answer.status()).isEqualTo(429);
            assertThat(answer.body()).contains("queue small is full", "4 of the 5");
        }
        assertThat(source(rest, "webhook").path("state").asText()).isEqualTo("blocked");
        assertThat(payloads(rest, "small")).containsExactly("small/1", "small/2");

        assertThat(client.post(body).status()).isEqualTo(200);
        assertThat(payloads(rest, "small")).containsExactly("small/3");
        assertThat(payloads(rest, "plain")).containsExactly("plain/1", "plain/2");
        assertThat(source(rest, "webhook").path("state").asText()).isEqualTo("up");
    }

    @Test
    void whatCanNeverBeStoredIs400AndTheConnectionGoesOn() throws IOException {
        assertThat(client.pipeline(List.of(
                        request("[" + event("plain/a", "first") + "," + event("plain/+", "") + "]"),
                        request(event("$sluice/ack/receipt", "")),
                        request(event("small/a", "x".repeat(5000))),
                        request(event("plain/a", "x".repeat(20_000))),
                        request(event("plain/a", "x".repeat(70_000))),
                        request(event("plain/a", "good")))))
                .containsExactly(400, 400, 400, 400, 400, 200);
        assertThat(payloads(rest, "plain")).containsExactly("good");
        assertThat(List.of(rejected("bad_topic"), rejected("too_large"))).containsExactly(2L, 3L);
    }

    @Test
    void aBodyMayComeInChunksOrAfterContinue() throws IOException {
        String body = event("plain/a", "late");
        String chunked = head("X-MQTT-Token: " + TOKEN + "\r\ntransfer-encoding: chunked\r\n");
        String half = "9c40\r\n" + " ".repeat(40_000) + "\r\n";
        assertThat(client.pipeline(List.of(
                        chunked + half + half + "0\r\n\r\n",
                        chunked + half + Integer.toHexString(body.length()) + "\r\n" + body + "\r\n0\r\n\r\n")))
                .containsExactly(400, 200);

        client.write(head(
                "x-mqtt-token: " + TOKEN + "\r\nexpect: 100-continue\r\ncontent-length: " + body.length() + "\r\n"));
        assertThat(client.read().status()).isEqualTo(100);
        client.write(body);
        assertThat(client.read().status()).isEqualTo(200);
        assertThat(payloads(rest, "plain")).containsExactly("late", "late");
    }

    @Test
    void aStoreThatIsAwayIs503() throws IOException {
        server.engine().close();
        assertThat(client.post(event("plain/a", "x")).status()).isEqualTo(503);
    }

    @Test
    void whatMatchesNoQueueIsKeptInABoundedQueueEvenAtTheMostQueues() throws IOException {
        rest.put("/queues/config", "{'max_queue_count':1}");
        assertThat(rest.send("GET", "/queue/unmatched", "").status()).isEqualTo(404);

        assertThat(client.post(event("stray/1", "kept")).status()).isEqualTo(200);

        assertThat(payloads(rest, "unmatched")).containsExactly("kept");
        assertThat(rest.get("/queue/unmatched").path("limits"))
                .map(JsonNode::asText)
                .containsExactly("1000000", "268435456", "drop_oldest");
    }

    @Test
    void aUsersOwnQueueCalledUnmatchedGetsNoStrays() throws IOException {
        rest.createRegularQueue("unmatched", "mine/#");
        client.post(event("stray/1", "kept"));
        assertThat(total(rest, "unmatched", "enqueued")).isZero();
        assertThat(payloads(rest, "sluice-unmatched")).containsExactly("kept");
    }

    @Test
    void theQueueOfUnmatchedMessagesCanBeTurnedOffOrNamed() throws IOException {
        reload(ON + "sources.unmatched_queue = none");
        assertThat(client.post(event("stray/一", "counted")).status()).isEqualTo(200);
        reload(ON + "sources.unmatched_queue = strays");
        assertThat(total(rest, "strays", "enqueued")).isZero();
        rest.delete("/queue/strays");
        client.post("[" + event("stray/2", "kept") + "," + event("plain/a", "matched") + "]");

        assertThat(payloads(rest, "strays")).containsExactly("kept");
        assertThat(payloads(rest, "plain")).containsExactly("matched");
        JsonNode status = source(rest, "webhook");
        assertThat(status.path("unmatched").asInt()).isEqualTo(2);
        assertThat(status.path("unmatched_kept").asInt()).isEqualTo(1);
        assertThat(status.path("unmatched_topics")).map(JsonNode::asText).containsExactly("stray/一", "stray/2");
    }

    @Test
    void aReloadAddsATokenRemovesOneOrTurnsTheRouteOff() throws IOException {
        String body = event("plain/a", "x");
        List<String> requests = List.of(request(body), request("next", body), head("content-length: 0\r\n"));
        reload("sources.webhook.token = [next, \"" + TOKEN + "\"]");
        assertThat(client.pipeline(requests)).containsExactly(200, 200, 403);
        reload("sources.webhook.token = next");
        assertThat(client.pipeline(requests)).containsExactly(403, 200, 403);
        assertThat(rest.get("/sources").toString()).doesNotContain(TOKEN, "\"next\"");
        reload("");
        assertThat(client.pipeline(requests)).containsOnly(404);
        assertThat(rest.get("/sources").path("data")).isEmpty();
    }

    @Test
    void theDoctorHearsOfRejectedAndUnmatchedMessages() throws IOException {
        client.pipeline(List.of(request("wrong", "{}"), request(event("stray/1", ""))));
        Observe.eventually(() -> assertThat(
                        server.insight().diagnose(null).join().findings().toString())
                .contains("WEBHOOK_REJECTED", "wrong_token", "UNMATCHED_MESSAGES", "stray/1"));
    }

    @Test
    void guessingTheTokenIsCutShort() throws IOException {
        List<Integer> statuses = client.pipeline(
                numbers(0, 30).stream().map(guess -> request(guess, "{}")).toList());
        assertThat(statuses).startsWith(403).endsWith(429);
    }
}
