package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.queue.log.StoredMessage;
import sluice.setting.Times;

class DeadLetterRoutesIT extends ApiScenario {
    private static final String DEAD = GROUP + "/dead";

    @BeforeEach
    void createQueue() {
        api.createJobs("{}");
    }

    private void bury(String reason, String... payloads) {
        api.publish(payloads);
        for (JsonNode pulled = api.pull(GROUP); !pulled.path("data").isEmpty(); pulled = api.pull(GROUP)) {
            api.settle(GROUP, pulled, "{'outcome': 'reject', 'reason': '" + reason + "'}");
        }
    }

    @Test
    void aMessageThatKeepsFailingBacksOffDiesAndCanBeRedriven() {
        api.put(GROUP, "{'retry': {'max_attempts': 3, 'backoff': {'initial': '1s', 'factor': 2}, 'jitter': 0}}")
                .ok();
        api.publish("a");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'retry', 'reason': 'order 17 timed out'}");
        api.advance("1s");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'retry', 'reason': 'order 18 timed out'}");
        api.advance("1999ms");
        assertThat(api.pullPayloads(GROUP)).isEmpty();
        api.advance("1ms");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'retry', 'reason': 'order 19 timed out'}");
        assertHas(api.progress(GROUP), "{'lag': 0, 'dead_letters': 1, 'totals': {'dead': 1}}");
        assertHas(
                api.get(GROUP + "/errors").ok().at("/data/0"),
                "{'reason': 'order * timed out', 'count': 3, 'dead': 1}");

        JsonNode letter = api.get(DEAD).ok().at("/data/0");
        assertHas(
                letter,
                "{'payload': 'a', 'attempts': 3, 'last_error': 'order 19 timed out', 'dead_at': '2026-03-02T09:00:03.000Z'}");
        assertHas(letter.at("/history/0"), "{'attempt': 1, 'consumer': 'worker', 'error': 'order 17 timed out'}");
        assertThat(letter.toString()).doesNotContain("receipt");

        assertHas(api.post(DEAD + "/redrive", "{'reason': 'order * timed out'}").ok(), "{'redriven': 1}");
        api.advance("1ms");
        assertHas(api.pull(GROUP).at("/data/0"), "{'attempt': 1, 'id': " + letter.path("id") + "}");
        assertHas(api.progress(GROUP), "{'lag': 1, 'dead_letters': 0, 'totals': {'replayed': 1}}");
    }

    @Test
    void anImportChangesWhatItIsGivenAndKeepsWhatNoEnvelopeShows() {
        List<MessageProperties.UserProperty> repeated =
                List.of(new MessageProperties.UserProperty("via", "a"), new MessageProperties.UserProperty("via", "b"));
        byte[] binary = {-1, 0};
        api.engine
                .publisher()
                .publish(
                        List.of(new Message(
                                "jobs/1",
                                binary,
                                1,
                                false,
                                Sender.named("d"),
                                new MessageProperties(0, 600, "x/y", "r/1", binary, repeated))),
                        null)
                .join();
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'reject'}");
        ObjectNode letter = (ObjectNode) api.get(DEAD).ok().at("/data/0");
        letter.put("topic", "jobs/2")
                .put("event_time", "2026-03-01T00:00:00Z")
                .withObjectProperty("user_properties")
                .put("fixed", "1");
        assertHas(
                api.post(DEAD + "/import", "{'letters': [" + letter + "]}").ok().at("/data/0"),
                "{'result': 'imported'}");
        api.restart();
        api.advance("1ms");
        StoredMessage stored = api.engine
                .consumers()
                .pull("jobs", "default", "w", "", 1, 0, CompletableFuture.completedFuture(true))
                .join()
                .get(0)
                .stored();
        assertThat(Times.format(stored.eventTimeMs())).isEqualTo("2026-03-01T00:00:00.000Z");
        assertThat(stored.message().topic()).isEqualTo("jobs/2");
        assertThat(stored.message().payload()).isEqualTo(binary);
        assertThat(stored.message().properties())
                .usingRecursiveComparison()
                .isEqualTo(new MessageProperties(
                        0,
                        600,
                        "x/y",
                        "r/1",
                        binary,
                        List.of(repeated.get(0), repeated.get(1), new MessageProperties.UserProperty("fixed", "1"))));
    }

    @Test
    void deadLettersOutliveAPurgeAndARestart() {
        bury("bad", "a");
        api.post(QUEUE + "/purge", "").ok();
        api.restart();
        assertHas(api.post(DEAD + "/redrive", "{'all': true}").ok(), "{'redriven': 1}");
        api.advance("1ms");
        assertThat(api.consume(GROUP, 10)).containsExactly("a");
        assertHas(api.progress(GROUP), "{'lag': 0}");
    }

    @Test
    void lettersAreChosenByIdOrReasonInTheBodyOrTheQuery() {
        bury("bad number", "a", "b");
        bury("opted out; no SMS", "c", "d", "e");
        List<String> ids = column(api.get(DEAD).ok(), "id");
        assertThat(column(api.get(DEAD + "?reason=out;+no").ok(), "payload")).containsExactly("c", "d", "e");
        assertThat(column(
                        api.get(DEAD + "?ids=" + ids.get(4) + "," + ids.get(0)).ok(), "payload"))
                .containsExactly("a", "e");
        assertHas(
                api.as(TestApi.ADMIN, "DELETE", DEAD, "{'ids': ['" + ids.get(2) + "']}")
                        .ok(),
                "{'deleted': 1}");
        assertHas(api.delete(DEAD + "?reason=number").ok(), "{'deleted': 2}");
        assertHas(api.post(DEAD + "/redrive", "{'ids': []}").ok(), "{'redriven': 0}");
        assertHas(
                api.post(DEAD + "/redrive?ids=" + ids.get(3).toLowerCase(Locale.ROOT), "")
                        .ok(),
                "{'redriven': 1}");
        assertThat(column(api.get(DEAD).ok(), "payload")).containsExactly("e");
    }

    @Test
    void aDryRunOrAnUnclearChoiceChangesNothing() {
        bury("bad", "a", "b");
        assertHas(api.post(DEAD + "/redrive?dry_run=true", "{'all': true}").ok(), "{'redriven': 2}");
        assertHas(api.delete(DEAD + "?dry_run=true&reason=bad").ok(), "{'deleted': 2}");
        api.delete(DEAD).bad("exactly one of");
        api.delete(DEAD + "?all=false").bad("exactly one of");
        api.delete(DEAD + "?reason=").bad("reason: must have");
        api.delete(DEAD + "?ids=17").bad("not a message id");
        api.delete(DEAD + "?all=true&dryrun=true").bad("Unknown query parameter \"dryrun\"");
        api.post(DEAD + "/redrive", "{'all': true, 'reason': 'x'}").bad("exactly one of");
        api.post(DEAD + "/redrive?all=true", "{'reason': 'x'}").bad("not in both");
        assertHas(api.progress(GROUP), "{'lag': 0, 'dead_letters': 2}");
    }

    @Test
    void manyLettersArePagedInOrderAndRedrivenInOneRequest() {
        String[] payloads = IntStream.range(0, 2500).mapToObj(Integer::toString).toArray(String[]::new);
        bury("bad", payloads);
        List<String> listed = new ArrayList<>();
        String cursor = "";
        do {
            JsonNode page = api.get(DEAD + "?limit=900&cursor=" + cursor).ok();
            assertHas(page.path("meta"), "{'count': 2500}");
            listed.addAll(column(page, "payload"));
            cursor = page.at("/meta/cursor").asText();
        } while (!cursor.isEmpty() && listed.size() <= payloads.length);
        assertThat(listed).isEqualTo(List.of(payloads));
        assertHas(api.post(DEAD + "/redrive", "{'all': true}").ok(), "{'redriven': 2500}");
        assertHas(api.progress(GROUP), "{'lag': 2500, 'dead_letters': 0}");
    }
}
