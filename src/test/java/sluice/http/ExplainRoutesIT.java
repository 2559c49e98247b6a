package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExplainRoutesIT extends ApiScenario {

    JsonNode explain(String body) {
        return api.as("viewer:pw", "POST", "/explain", body).ok();
    }

    private JsonNode fateOf(String payload) {
        return explain("{'topic': 'jobs/1', 'payload': '" + payload + "'}").at("/data/0");
    }

    @Test
    void itGivesTheLabelsAndStoresNothing() {
        api.createJobs("{'dedupe': {'id_expression': 'message.from'}, 'time_expression': 'message.payload'}");
        api.put(GROUP, "{'ttl': '10m'}").ok();

        JsonNode fate = explain("""
                {'topic': 'jobs/1', 'payload': '2026-03-02 08:00:00', 'clientid': 'meter', 'user_properties': {'sluice-key': 'k'}}""").at("/data/0");

        assertHas(
                fate, "{'accepted': true, 'key': 'k', 'dedupe_id': 'meter', 'event_time': '2026-03-02T08:00:00.000Z'}");
        assertThat(fate.path("notes").toString()).contains("older than the ttl of group default");
        assertHas(api.get(QUEUE + "/stats").ok(), "{'totals': {'matched': 0}}");
    }

    @Test
    void aFilterSaysWhyItKeepsAMessageOut() {
        api.createJobs("{'filter_expression': 'payload > 80'}");
        assertHas(fateOf("81"), "{'verdict': 'enqueue'}");
        assertHas(fateOf("80"), "{'accepted': false, 'verdict': 'filtered'}");
        assertThat(fateOf("hot").path("reason").asText())
                .contains("filter_expression failed", "cannot be read as JSON");
        api.publish("81", "80", "hot");
        assertHas(
                api.get(QUEUE + "/stats").ok(),
                "{'totals': {'matched': 3, 'enqueued': 1, 'filtered': 2, 'filter_errors': 1}}");
    }

    @Test
    void aRepeatIsADuplicate() {
        api.createJobs("{'dedupe': {'id_expression': 'message.payload'}}");
        api.publish("a");

        assertHas(fateOf("a"), "{'accepted': false, 'verdict': 'duplicate', 'dedupe_id': 'a'}");
    }

    @Test
    void aFullQueueRefusesForAllUntilItsMessagesAreFinished() {
        api.createJobs("{'limits': {'max_shard_message_count': 1, 'overflow': 'reject_new'}}");
        api.post("/queues", "{'name': 'other', 'topic_filter': '#', 'is_lastvalue': false}")
                .ok();
        api.publish("a");

        JsonNode fates = explain("{'topic': 'jobs/1'}");
        assertThat(column(fates, "verdict")).containsExactly("refuse", "refuse");
        assertThat(fates.at("/data/1/reason").asText()).contains("queue jobs refuses it");

        api.consume(GROUP, 1);
        assertHas(fateOf("b"), "{'verdict': 'enqueue'}");
        api.publish("b");
    }

    @Test
    void itForeseesSheddingAndAFullDisk() {
        api.createJobs("{'shed': {'keep': 0.1, 'above_lag': 1}}");
        api.publish("a");
        assertHas(fateOf("b"), "{'verdict': 'shed', 'reason': 'the queue now keeps only 10% of arrivals'}");

        api.consume(GROUP, 1);
        api.freeBytes.set(0);
        api.advance("1s");
        await().untilAsserted(
                        () -> assertThat(fateOf("b").path("reason").asText()).contains("storage.min_free"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            shop/+/orders | shop/7/Orders  | level 3 is "Orders", not "orders" (letter case counts)
            shop/+/orders | shop/7         | the topic has too few levels
            shop/+/orders | shop/7/orders/ | the topic has too many levels (a slash at either end adds an empty level)
            +/7           | $shop/7        | a filter that starts with a wildcard does not match a topic that starts with $
            +/uptime      | $SYS/uptime    | topics under $SYS/ are never queued
            """)
    void itSaysWhyAFilterDoesNotMatch(String filter, String topic, String reason) {
        api.createJobs("{'topic_filter': '" + filter + "'}");

        JsonNode miss = explain("{'topic': '" + topic + "'}").at("/data/0");

        assertHas(miss, "{'matches': false, 'verdict': 'no_match'}");
        assertThat(miss.path("reason").asText()).isEqualTo(reason);
    }

    @Test
    void anExpressionGivesItsResultOrItsErrorWithThePosition() {
        Function<String, JsonNode> trial = expression -> api.as(
                        "viewer:pw", "POST", "/expression", "{'expression': '" + expression + "', 'clientid': 'meter'}")
                .ok();

        assertHas(trial.apply("upper(message.from)"), "{'ok': true, 'result': 'METER'}");
        assertHas(trial.apply("upper(message.from"), "{'ok': false, 'position': 19}");
        assertHas(trial.apply("payload.id"), "{'ok': false, 'position': null}");
        assertThat(trial.apply("payload.id").path("error").asText()).contains("the payload is empty");
    }

    @Test
    void aSampleIsHeldToTheRulesOfAPublish() {
        api.post("/explain", "{'topic': 'jobs/+'}").bad("wildcards");
        api.post("/explain", "{'topic': 'jobs/1', 'paylod': ''}").bad("Did you mean");
        api.post("/expression", "{}").bad("expression: is required");
    }
}
