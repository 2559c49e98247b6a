package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.http.TestApi.ADMIN;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;
import static sluice.http.TestApi.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.queue.spec.Before;
import sluice.record.Kind;

/** Scheduling and the {@code Idempotency-Key} header, with the queue on another node than the schedule. */
class ScheduledRoutesIT extends ApiScenario {
    private static final String ONE_FITS = "{'limits': {'max_shard_message_count': 1, 'overflow': 'reject_new'}}";

    @Override
    boolean isLinked() {
        return true;
    }

    private JsonNode schedule(String payload, String key, String when) {
        return api.post(
                        "/publish",
                        "{'topic': 'jobs/%s', 'payload': '%s', %s, 'properties': {'user_properties': {'sluice-key': '%s'}}}"
                                .formatted(payload, payload, when, key))
                .ok();
    }

    private void awaitTotals(String expected) {
        await().pollInterval(Duration.ofMillis(5))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertHas(api.get("/scheduled/stats").ok(), expected));
    }

    private TestApi.Answer publishOnce(String credentials, String path, String key, String body) {
        return api.send(api.request(credentials, "POST", path, body).header("Idempotency-Key", key));
    }

    private long stored() {
        return api.get(QUEUE + "/stats").ok().at("/totals/enqueued").asLong();
    }

    @Test
    void aMessageIsListedUntilItIsCancelledOrPublished() {
        api.createJobs("{'data_retention_period': '1m'}");
        JsonNode late = schedule("late", "a", "'delay': '2h'");
        JsonNode soon = schedule("soon", "b", "'deliver_at': '2026-03-02 10:00'");
        schedule("keyed", "c", "'delay': 5400000");
        schedule("too", "c", "'delay': '3h'");
        api.restart();

        assertHas(late, "{'deliver_at': '2026-03-02T11:00:00.000Z'}");
        JsonNode first = api.get("/scheduled?limit=1").ok();
        assertHas(first.at("/data/0"), soon.toString());
        assertHas(first.at("/data/0"), "{'topic': 'jobs/soon', 'key': 'b', 'payload': 'soon', 'refused': null}");
        assertHas(first.path("meta"), "{'count': 4, 'hasnext': true}");
        assertThat(column(
                        api.get("/scheduled?cursor=" + first.at("/meta/cursor").asText())
                                .ok(),
                        "payload"))
                .containsExactly("keyed", "late", "too");
        assertThat(column(api.get("/scheduled?key=c&topic=%2B/too").ok(), "payload"))
                .containsExactly("too");

        assertThat(api.delete("/scheduled?key=c").ok()).isEqualTo(json("{'cancelled': 2}"));
        assertThat(api.delete("/scheduled?key=c").ok()).isEqualTo(json("{'cancelled': 0}"));
        assertThat(api.delete("/scheduled/" + late.path("id").asText()).ok()).isEqualTo(json("{'cancelled': 1}"));
        assertThat(stored()).isZero();
        api.advance("1h");
        awaitTotals("{'scheduled': 4, 'published': 1, 'cancelled': 3, 'waiting': 0}");

        assertHas(
                api.pull(GROUP).at("/data/0"),
                "{'payload': 'soon', 'key': 'b', 'received_at': '2026-03-02T10:00:00.000Z'}");
        api.delete("/scheduled/" + soon.path("id").asText()).refused(404, "NOT_FOUND", "published or cancelled");
        assertThat(api.get("/audit?action=cancel_scheduled").ok().findValues("detail"))
                .containsExactly(
                        json("{'id': %s, 'messages': 1}".formatted(late.path("id"))),
                        json("{'key': 'c', 'messages': 2}"));
    }

    @Test
    void badRequestsAndALowDiskScheduleNothing() {
        String message = "{'topic': 'jobs/1', 'payload': '', %s}";
        api.post("/publish", message.formatted("'delay': 'soon'")).bad("delay: \"soon\" is not a duration");
        api.post("/publish", message.formatted("'delay': '367d'")).bad("scheduled.max_delay");
        api.post("/publish", message.formatted("'delay': '1s', 'deliver_at': '2026-03-03'"))
                .bad("only one of");
        api.post("/publish", "{'topic': '$delayed/5/$SYS/x', 'payload': ''}").bad("belong to the server");
        api.post(
                        "/publish/bulk",
                        "[%s, %s]"
                                .formatted(
                                        message.formatted("'delay': '1s'"), message.formatted("'deliver_at': 'nine'")))
                .bad("[1].deliver_at");
        api.delete("/scheduled").bad("key=KEY");
        api.delete("/scheduled?key=").bad("key");
        api.delete("/scheduled/zzzzzzzzzzzzz-1-1").refused(404, "NOT_FOUND", "not the id");
        api.freeBytes.set(0);
        api.advance("1s");
        api.post("/publish", message.formatted("'delay': '1s'")).refused(429, "TOO_MANY_REQUESTS", "min_free");

        awaitTotals("{'scheduled': 0}");
    }

    @Test
    void aQueueThatRefusesGetsTheMessageLaterAndNoOtherQueueGetsItTwice() {
        api.createJobs(ONE_FITS);
        api.post("/queues", "{'name': 'other', 'topic_filter': 'other/x', 'is_lastvalue': false}")
                .ok();
        api.post("/queues", "{'name': 'spare', 'topic_filter': 'other/y', 'is_lastvalue': false}")
                .ok();
        api.post("/queues", "{'name': 'wide', 'topic_filter': '+/x', 'is_lastvalue': false}")
                .ok();
        assertThat(api.engine.catalog().shardOf("wide"))
                .isNotEqualTo(api.engine.catalog().shardOf("jobs"));
        api.publish("fills it");
        String id = schedule("x", "k", "'delay': '1s'").path("id").asText();
        api.post("/publish", "{'topic': '$delayed/2/other/y', 'payload': 'not held up'}")
                .ok();
        api.advance("3s");
        awaitTotals("{'published': 1, 'waiting': 1, 'overdue': 1}");
        api.restart();
        api.advance("3s");

        JsonNode row = api.get("/scheduled").ok().at("/data/0");
        assertHas(row, "{'partly_published': true}");
        assertThat(row.path("refused").asText()).contains("jobs");
        assertHas(api.get("/queue/jobs/stats").ok(), "{'totals': {'refused': 0}}");
        api.delete("/scheduled/" + id).refused(404, "NOT_FOUND", "may have it already");
        assertThat(api.delete("/scheduled?key=k").ok()).isEqualTo(json("{'cancelled': 0, 'too_late': 1}"));

        api.engine.queues().purge("jobs", false, Before.END, "test").join();
        await().pollInterval(Duration.ofMillis(5)).until(() -> {
            api.advance("1s");
            return api.get("/scheduled/stats").ok().path("published").asInt() == 2;
        });
        assertThat(api.pullPayloads(GROUP)).containsExactly("x");
        assertThat(api.pullPayloads("/queue/wide/groups/default")).containsExactly("x");
    }

    @Test
    void theSameKeyAndBodyGivesTheFirstReplyForADay() {
        api.createJobs("{}");
        String body = "{'topic': 'jobs/1', 'payload': 'x'}";
        List<String> replies = IntStream.range(0, 8)
                .parallel()
                .mapToObj(i -> publishOnce(ADMIN, "/publish", "k", body).ok().toString())
                .distinct()
                .toList();
        assertThat(replies).hasSize(1);
        api.restart();
        api.advance("23h");

        TestApi.Answer again = publishOnce(ADMIN, "/publish", "k", "{'payload':'x',  'topic':'jobs/1'}");
        assertThat(again.ok().toString()).isEqualTo(replies.get(0));
        assertThat(again.header("Idempotent-Replayed")).isEqualTo("true");
        publishOnce(ADMIN, "/publish", "k", body.replace("'x'", "'y'"))
                .refused(422, "IDEMPOTENCY_KEY_REUSED", "another body");
        publishOnce(ADMIN, "/publish", "k".repeat(256), body).bad("255 characters");
        assertThat(stored()).isOne();
        publishOnce("publisher:pw", "/publish", "k", body).ok();
        assertThat(stored()).isEqualTo(2);
        api.advance("1h");
        publishOnce(ADMIN, "/publish", "k", body).ok();
        assertThat(stored()).isEqualTo(3);

        api.advance("25h");
        byte[] prefix = Kind.IDEMPOTENCY.key().toBytes();
        await().until(() -> api.engine
                .shard()
                .ask(state -> state.context().records().scanPrefix(prefix, 1))
                .join()
                .isEmpty());
    }

    @Test
    void aBulkThatWasPartlyRefusedGoesOnFromWhereItStopped() {
        api.createJobs(ONE_FITS);
        String body =
                "[{'topic': 'jobs/1', 'payload': 'a'}, {'topic': 'jobs/1', 'payload': 'b'}, {'topic': 'jobs/1', 'payload': 'c', 'delay': '1h'}]";
        JsonNode first = publishOnce(ADMIN, "/publish/bulk", "k", body).expect(429);
        api.engine.queues().purge("jobs", false, Before.END, "test").join();
        api.restart();

        JsonNode second = publishOnce(ADMIN, "/publish/bulk", "k", body).ok();

        assertThat(List.of(second.get(0), second.get(2))).containsExactly(first.get(0), first.get(2));
        assertThat(api.pullPayloads(GROUP)).containsExactly("b");
        awaitTotals("{'scheduled': 1}");
    }
}
