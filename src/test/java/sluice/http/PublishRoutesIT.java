package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;
import static sluice.http.TestApi.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import sluice.engine.state.PublishResult;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;

class PublishRoutesIT extends ApiScenario {

    @Test
    void anEnvelopeCarriesTheResponseTopicAndCorrelationDataAsTheyWerePublished() {
        api.createJobs("{}");
        for (String properties : List.of(
                "{'response_topic': 'replies/1', 'correlation_data': '命令-1', 'correlation_data_encoding': 'plain'}",
                "{'correlation_data': '/wCA', 'correlation_data_encoding': 'base64'}")) {
            api.post("/publish", "{'topic': 'jobs/1', 'payload': '', 'properties': " + properties + "}")
                    .ok();
            assertHas(api.pull(GROUP).at("/data/0"), properties);
        }
        api.publish("bare");
        assertThat(api.pull(GROUP).at("/data/0").toString())
                .contains("bare")
                .doesNotContain("correlation_data", "response_topic");
    }

    @Test
    void aStoredMessageIsDeliveredUnderTheIdThatItsPublisherWasGiven() {
        api.createJobs("{}");
        JsonNode published = api.post("/publish", """
                {'topic': 'jobs/温度', 'payload': 'é😀', 'qos': '1', 'clientid': 'device-7', 'properties':
                 {'user_properties': {'sluice-key': 'k', 'sluice-id': 'x', 'sluice-attempt': '9', 'sluice-receipt': 'r'}}}""").ok();
        assertThat(published.toString()).matches("\\{\"id\":\"[0-9A-F]{32}\"}");
        JsonNode envelope = api.pull(GROUP).at("/data/0");
        assertHas(envelope, published.toString());
        assertHas(envelope, """
                {'queue': 'jobs', 'offset': 0, 'topic': 'jobs/温度', 'payload': 'é😀', 'payload_encoding': 'plain',
                 'qos': 1, 'clientid': 'device-7', 'key': 'k', 'attempt': 1}""");
        assertThat(envelope.path("user_properties")).isEqualTo(json("{'sluice-key': 'k'}"));
    }

    @Test
    void mqttPropertiesTravelWithTheMessage() {
        api.createJobs("{}");
        api.post("/publish", """
                {'topic': 'jobs/1', 'payload': '', 'properties': {'payload_format_indicator': 1, 'content_type': 'text/plain',
                 'message_expiry_interval': 60, 'response_topic': 'replies/1', 'correlation_data': 'c-1'}}""").ok();
        Message message = api.engine
                .consumers()
                .pull("jobs", "default", "w", "", 1, 0, CompletableFuture.completedFuture(true))
                .join()
                .get(0)
                .stored()
                .message();
        assertThat(message.properties())
                .usingRecursiveComparison()
                .isEqualTo(new MessageProperties(1, 60, "text/plain", "replies/1", "c-1".getBytes(UTF_8), List.of()));
    }

    @Test
    void binaryPayloadsTravelAsBase64() {
        api.createJobs("{}");
        api.post("/publish", "{'topic': 'jobs/1', 'payload': '/wD+', 'payload_encoding': 'base64'}")
                .ok();
        api.post("/publish", "{'topic': 'jobs/1', 'payload': 'aGVs\\r\\nbG8=\\n', 'encoding': 'BASE64'}")
                .ok();
        JsonNode pulled = api.pull(GROUP);
        assertThat(column(pulled, "payload")).containsExactly("/wD+", "hello");
        assertThat(column(pulled, "payload_encoding")).containsExactly("base64", "plain");
        assertThat(column(pulled, "clientid")).containsOnly("http_api");
    }

    @Test
    void theClientIdIsTheSenderOnALastValueQueue() {
        api.createJobs("{'is_lastvalue': true}");
        for (String payload : List.of("a1", "b1", "a2")) {
            api.post(
                            "/publish",
                            "{'topic': 'jobs/1', 'clientid': '" + payload.charAt(0) + "', 'payload': '" + payload
                                    + "'}")
                    .ok();
        }
        assertThat(api.pullPayloads(GROUP)).containsExactly("b1", "a2");
    }

    @Test
    void aMessageThatNothingMatchesOrKeepsSaysSo() {
        api.createJobs("{'shed': {'keep': 0}}");
        assertThat(api.post("/publish", "{'topic': 'other', 'payload': 'x'}").expect(202))
                .isEqualTo(json("{'reason_code': 16, 'message': 'no_matching_subscribers'}"));
        assertHas(api.post("/publish", "{'topic': 'jobs/1', 'payload': 'x'}").ok(), "{'stored': false}");
        assertHas(api.get(QUEUE + "/stats").ok(), "{'totals': {'matched': 1, 'shed': 1}}");
    }

    @Test
    void aBadMessageIsRefusedWithItsCauseAndMqttsCode() {
        api.post("/queues", "{'name': 'jobs', 'topic_filter': '#'}").ok();
        assertRefused("{'topic': 'a/+', 'payload': ''}", 144, "wildcards");
        assertRefused("{'topic': '', 'payload': ''}", 144, "empty");
        assertRefused("{'topic': '$sluice/ack/x', 'payload': ''}", 144, "settle");
        assertRefused("{'topic': 'a', 'payload': '', 'properties': {'response_topic': '#'}}", 144, "response_topic");
        assertRefused("{'topic': 'a', 'payload': '%%', 'payload_encoding': 'base64'}", 131, "not base64");
        assertRefused("{'topic': 'a', 'payload': '" + "x".repeat(1025 << 10) + "'}", 151, "mqtt.max_packet_size");
        assertRefused("{'topic': 'a'}", 0, "payload: is required");
        assertRefused("{'topic': 'a', 'payload': {'n': 1}}", 0, "must be a string");
        assertRefused("{'topic': 'a', 'payload': '\\ud83d'}", 0, "surrogate");
        assertRefused("{'topic': 'a', 'payload': '', 'qos': 3}", 0, "qos");
        assertRefused("{'topic': 'a', 'payload': '', 'retained': true}", 0, "Did you mean \"retain\"");
        assertRefused("{'topic': 'a', 'payload': '', 'properties': {'user_properties': {'a\\u0000': 'b'}}}", 0, "NUL");
        assertRefused(
                "{'topic': 'a', 'payload': '', 'properties': {'content_type': '" + "é".repeat(40_000) + "'}}",
                0,
                "65535");
        assertHas(api.get(QUEUE + "/stats").ok(), "{'totals': {'matched': 0}}");
        api.post("/publish", "{'topic': 'a', 'payload': '" + "x".repeat(102_400) + "'}")
                .ok();
    }

    private void assertRefused(String message, int reasonCode, String cause) {
        TestApi.Answer answer = api.post("/publish", message);
        answer.bad(cause);
        assertThat(answer.json().path("reason_code").asInt()).isEqualTo(reasonCode);
    }

    @Test
    void aBulkAnswersForEachMessageInOrderOrPublishesNone() {
        api.createJobs("{}");
        api.post("/publish/bulk", "[{'topic': 'jobs/1', 'payload': 'a'}, {'topic': '#', 'payload': 'b'}]")
                .bad("[1].topic");
        api.post("/publish/bulk", "[]").bad("list of 1 to 10000");
        api.post("/publish/bulk", "{'topic': 'jobs/1', 'payload': 'a'}").bad("list of 1 to 10000");
        api.post("/publish/bulk", "[null]").bad("[0]: must be an object");
        JsonNode results = api.post(
                        "/publish/bulk", "[{'topic': 'x', 'payload': 'c'}, {'topic': 'jobs/1', 'payload': 'd'}]")
                .expect(202);
        assertHas(results.get(0), "{'reason_code': 16}");
        assertThat(column(api.pull(GROUP), "id"))
                .containsExactly(results.at("/1/id").asText());
    }

    @Test
    void theLargestBulkFitsTheLimitsOnJson() {
        api.createJobs("{}");
        String message =
                "{'topic': 'jobs/1', 'payload': 'x', 'qos': 1, 'clientid': 'c', 'properties': {'user_properties': {'a': 'b'}}}";
        assertThat(api.post(
                                "/publish/bulk",
                                Collections.nCopies(10_000, message).toString())
                        .ok())
                .hasSize(10_000);
        api.post("/publish/bulk", Collections.nCopies(10_001, message).toString())
                .bad("1 to 10000");
    }

    @Test
    void aFullQueueRefusesUntilItsConsumersCatchUp() {
        api.createJobs("{'limits': {'max_shard_message_count': 1, 'overflow': 'reject_new'}}");
        String message = "{'topic': 'jobs/1', 'payload': 'x'}";
        JsonNode results =
                api.post("/publish/bulk", "[" + message + "," + message + "]").expect(429);
        assertThat(results.get(0).has("id")).isTrue();
        assertHas(results.get(1), "{'reason_code': 151}");
        TestApi.Answer refused = api.post("/publish", message);
        refused.refused(429, "TOO_MANY_REQUESTS", "jobs");
        assertThat(refused.header("Retry-After")).isEqualTo("1");
        api.consume(GROUP, 1);
        api.post("/publish", message).ok();
    }

    @Test
    void aLowDiskRefusesPublishesWhileConsumingGoesOn() {
        api.createJobs("{}");
        api.publish("before");
        api.freeBytes.set(TestApi.MIN_FREE_BYTES - 1);
        api.advance("1s");
        api.post("/publish", "{'topic': 'jobs/1', 'payload': 'x'}").refused(429, "TOO_MANY_REQUESTS", "min_free");
        assertThat(api.consume(GROUP, 10)).containsExactly("before");
    }

    @Test
    void aFullIntakeBudgetRefusesAtOnceAndStoresNothing() {
        api.createJobs("{}");
        CompletableFuture<Void> diskIsBack = new CompletableFuture<>();
        api.engine.shard().tell(state -> diskIsBack.join());
        Message large =
                new Message("jobs/1", new byte[1 << 20], 1, false, Sender.named("flood"), MessageProperties.NONE);
        CompletableFuture<List<PublishResult>> flood = api.engine.publisher().publish(Collections.nCopies(17, large));
        try {
            api.post("/publish", "{'topic': 'jobs/1', 'payload': 'x'}")
                    .refused(429, "TOO_MANY_REQUESTS", "Nothing was published");
        } finally {
            diskIsBack.complete(null);
        }
        assertThat(flood.join()).hasSize(17);
        api.publish("after");
        assertHas(api.progress(GROUP), "{'lag': 18}");
    }
}
