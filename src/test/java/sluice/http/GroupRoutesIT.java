package sluice.http;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GroupRoutesIT extends ApiScenario {
    private static final String GROUPS = QUEUE + "/groups";

    @BeforeEach
    void createQueue() {
        api.createJobs("{}");
    }

    @Test
    void groupsAreCreatedListedChangedAndDeleted() {
        JsonNode created = api.post(GROUPS, "{'name': 'billing', 'ttl': '10m'}").ok();
        assertHas(created, "{'share_name': 'jobs@billing', 'ttl': 600000, 'start': 'earliest', 'prefetch': 'auto'}");
        assertThat(api.get(GROUPS + "/billing").ok()).isEqualTo(created);
        assertThat(api.put(GROUPS + "/billing", created.toString()).ok()).isEqualTo(created);
        assertHas(
                api.put(GROUPS + "/billing", "{'ttl': null, 'breaker': false}").ok(), "{'ttl': 'infinity'}");
        assertHas(api.progress(GROUPS + "/billing"), "{'breaker': 'off', 'oldest_age_ms': 0, 'expires_in_ms': null}");
        assertThat(column(api.get(GROUPS).ok(), "name")).containsExactly("default", "billing");
        api.post(GROUPS, "{'name': 'billing'}").refused(400, "ALREADY_EXISTS", "billing");
        api.post(GROUPS, "{'name': 'x', 'start': 'yesterday'}").bad("not a time");
        api.put(GROUP, "{'sink': 'nowhere'}").bad("no sink");
        api.put(GROUP, "{'retry': {'max_attempt': 1}}").bad("retry.max_attempt: unknown field");
        api.delete(GROUP).expect(204);
        api.get(GROUP).refused(404, "NOT_FOUND", "no group \"default\"");
    }

    @Test
    void aSharedLimitIsSetJoinedUsedAndDeletedOnceNoGroupNamesIt() {
        String limit = "/rate_limits/provider";
        String join = "{'rate_limit': {'shared': 'provider'}}";
        api.put(GROUP, join).bad("rate_limit.shared: there is no rate limit \"provider\"");
        api.put(GROUP + "?dry_run=true", join).bad("there is no rate limit");
        api.post(GROUPS, "{'name': 'g', 'rate_limit': {'shared': 'provider'}}").bad("there is no rate limit");
        api.put(limit, "{'burst': 2}").bad("rate: is required");
        api.put("/rate_limits/-x", "{'rate': 1}").bad("not a valid name");

        assertHas(
                api.put(limit, "{'rate': 20}").ok(), "{'name': 'provider', 'algorithm': 'token_bucket', 'burst': 20}");
        assertHas(api.put(limit, "{'burst': 2}").ok(), "{'rate': 20, 'burst': 2}");
        assertThat(api.put(GROUP, join).ok().path("rate_limit")).hasToString("{\"shared\":\"provider\"}");
        api.restart();
        api.publish("a", "b", "c");

        assertThat(api.post(GROUP + "/pull", "{'max': 10, 'wait': '10s'}").ok().path("data"))
                .hasSize(2);
        assertHas(api.get(limit).ok().path("groups").get(0), "{'queue': 'jobs', 'group': 'default'}");
        assertThat(column(api.get("/rate_limits").ok(), "name")).containsExactly("provider");
        api.delete(limit).bad("is in use by jobs@default");
        api.put(GROUP, "{'rate_limit': false}").ok();
        api.delete(limit).expect(204);
        api.get(limit).refused(404, "NOT_FOUND", "no rate limit");
        api.delete(limit).refused(404, "NOT_FOUND", "no rate limit");
        assertThat(column(api.get("/audit").ok(), "action")).contains("set_rate_limit", "delete_rate_limit");
    }

    @Test
    void progressListsEveryGroupOrThoseOfOneQueue() {
        api.post("/queues", "{'name': 'all', 'topic_filter': '#', 'is_lastvalue': false, 'retain_unfinished': true}")
                .ok();
        api.publish("a", "b");
        api.post(GROUPS, "{'name': 'late', 'start': 'now'}").ok();
        JsonNode all = api.get("/progress").ok();
        assertThat(column(all, "queue")).containsExactly("all", "jobs", "jobs");
        assertThat(column(all, "lag")).containsExactly("2", "2", "0");
        assertThat(column(all, "expires_in_ms")).containsExactly("null", "604800000", "null");
        assertThat(column(api.get("/progress?queue=jobs").ok(), "group")).containsExactly("default", "late");
        api.get("/progress?queue=job").refused(404, "NOT_FOUND", "Did you mean \"jobs\"");
    }

    @Test
    void aSkipCanBePreviewedMadeAndUndone() {
        api.publish("old1", "old2", "old3");
        api.advance("20m");
        api.publish("new");
        JsonNode held = api.post(GROUP + "/pull", "").ok();
        String result = "{'skipped': 3, 'replayed': 0}";
        assertHas(api.post(GROUP + "/reset", "{'to': '-10m', 'dry_run': true}").ok(), result);
        assertHas(api.post(GROUP + "/reset?dry_run=true", "{'to': '-10m'}").ok(), result);
        assertHas(api.progress(GROUP), "{'lag': 4, 'undoable': false}");
        assertHas(api.post(GROUP + "/reset", "{'to': '-10m', 'mode': 'skip'}").ok(), result);
        assertThat(api.settle(GROUP, held, "{'outcome': 'retry'}")).containsExactly("stale");
        assertThat(api.consume(GROUP, 10)).containsExactly("new");
        api.restart();
        api.post(GROUP + "/undo", "{'dry_run': true}").bad("takes no body");
        assertHas(api.post(GROUP + "/undo", "").ok(), "{'restored': 3, 'gone': 0}");
        assertThat(api.consume(GROUP, 10)).containsExactly("old1", "old2", "old3");
        assertHas(api.progress(GROUP), "{'lag': 0, 'totals': {'acked': 4, 'skipped': 3, 'replayed': 3}}");
        api.post(GROUP + "/undo", "").bad("no reset");
    }

    @Test
    void aReplayDeliversAgainFromATimeAnOffsetOrByStatus() {
        api.publish("a");
        api.advance("1h");
        api.publish("b", "c");
        api.consume(GROUP, 2);
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'reject'}");
        assertHas(
                api.post(GROUP + "/reset", "{'to': 'earliest', 'statuses': ['dead']}")
                        .ok(),
                "{'replayed': 1}");
        assertThat(api.consume(GROUP, 10)).containsExactly("c");
        for (String to : List.of(
                "'2026-03-02T17:30:00+08:00'",
                "'2026-03-02#09:30:00:000'",
                "{'offset': 1}",
                "" + (TestApi.START_MS + 1))) {
            assertHas(api.post(GROUP + "/reset", "{'to': " + to + "}").ok(), "{'skipped': 0, 'replayed': 2}");
            assertThat(api.consume(GROUP, 10)).containsExactly("b", "c");
        }
        api.post(GROUP + "/reset", "{}").bad("to: is required");
        api.post(GROUP + "/reset", "{'to': {'group': 'nobody'}}").refused(404, "NOT_FOUND", "nobody");
        assertHas(api.progress(GROUP), "{'lag': 0, 'dead_letters': 0}");
    }

    @Test
    void aCatchUpGroupDrainsTheBacklogAndHandsItsProgressBack() {
        api.publish("a", "b", "c", "d");
        api.consume(GROUP, 1);
        api.post(GROUPS, "{'name': 'catchup', 'start': {'group': 'default'}}").ok();
        assertThat(api.consume(GROUPS + "/catchup", 2)).containsExactly("b", "c");
        assertHas(api.post(GROUP + "/reset", "{'to': {'group': 'catchup'}}").ok(), "{'skipped': 2}");
        api.delete(GROUPS + "/catchup").expect(204);
        assertThat(api.consume(GROUP, 10)).containsExactly("d");
    }

    @Test
    void aPausedGroupTakesMessagesInAndGivesNoneOut() {
        assertHas(api.post(GROUP + "/pause", "").ok(), "{'paused': true}");
        api.publish("a");
        assertThat(api.pullPayloads(GROUP)).isEmpty();
        assertHas(api.progress(GROUP), "{'lag': 1, 'paused': true}");
        assertHas(api.post(GROUP + "/resume", "{}").ok(), "{'paused': false}");
        assertThat(api.pullPayloads(GROUP)).containsExactly("a");
    }

    @Test
    void aRateLimitHoldsMessagesBackAndDropsNone() {
        api.put(GROUP, "{'rate_limit': {'rate': 2, 'burst': 3}}").ok();
        api.publish("1", "2", "3", "4", "5", "6", "7");
        api.advance("1m");
        assertThat(api.consume(GROUP, 10)).containsExactly("1", "2", "3");
        assertThat(api.consume(GROUP, 10)).isEmpty();
        api.advance("1s");
        assertThat(api.consume(GROUP, 10)).containsExactly("4", "5");
        api.put(GROUP, "{'rate_limit': false}").ok();
        assertThat(api.consume(GROUP, 10)).containsExactly("6", "7");
    }

    @Test
    void progressCountsDownAMessagesOwnExpiry() {
        api.post("/publish", "{'topic': 'jobs/1', 'payload': 'a', 'properties': {'message_expiry_interval': 30}}")
                .ok();
        api.advance("10s");
        assertHas(api.progress(GROUP), "{'expires_in_ms': 20000}");
    }

    @Test
    void aTtlCanBePreviewedAndExpiresMessagesWithNoConsumer() {
        api.publish("a", "b");
        api.advance("5m");
        api.publish("c");
        assertHas(api.put(GROUP + "?dry_run=true", "{'ttl': '1m'}").ok(), "{'ttl': 60000, 'waiting_lost': 2}");
        assertHas(api.get(GROUP).ok(), "{'ttl': 'infinity'}");
        api.put(GROUP, "{'ttl': '6m'}").ok();
        assertHas(api.progress(GROUP), "{'lag': 3, 'oldest_age_ms': 300000, 'expires_in_ms': 60000}");
        api.advance("61s");
        assertHas(api.progress(GROUP), "{'lag': 1, 'totals': {'expired': 2}}");
        assertThat(api.pullPayloads(GROUP)).containsExactly("c");
    }

    @Test
    void perKeyOrderHoldsAKeyBackWhileOthersPass() {
        api.put(QUEUE, "{'key_expression': 'message.topic'}").ok();
        api.put(GROUP, "{'order': 'per_key'}").ok();
        for (String payload : List.of("a1", "a2", "b1", "b2")) {
            api.post("/publish", "{'topic': 'jobs/" + payload.charAt(0) + "', 'payload': '" + payload + "'}")
                    .ok();
        }
        JsonNode first = api.post(GROUP + "/pull", "").ok();
        api.settle(GROUP, first, "{'outcome': 'retry', 'delay': '5s'}");
        assertThat(api.consume(GROUP, 10)).containsExactly("b1");
        assertThat(api.consume(GROUP, 10)).containsExactly("b2");
        assertThat(api.consume(GROUP, 10)).isEmpty();
        api.advance("5s");
        assertThat(api.consume(GROUP, 10)).containsExactly("a1");
        assertThat(api.consume(GROUP, 10)).containsExactly("a2");
    }

    @Test
    void freshFirstServesArrivalsBeforeTheBacklog() {
        api.put(GROUP, "{'order': 'fresh_first'}").ok();
        api.publish("old1", "old2");
        api.advance("10s");
        api.publish("new");
        assertThat(api.consume(GROUP, 1)).containsExactly("new");
        assertThat(api.consume(GROUP, 10)).containsExactly("old1", "old2");
    }

    @Test
    void anOutageOpensTheBreakerAndSpendsNoAttempts() {
        api.put(GROUP, "{'breaker': {'min_calls': 4, 'open_for': '1m'}, 'retry': {'max_attempts': 2}}")
                .ok();
        api.publish("1", "2", "3", "4", "5", "6");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'retry', 'reason': 'down'}");
        assertHas(api.progress(GROUP), "{'breaker': 'open', 'lag': 6}");
        api.advance("30s");
        assertThat(api.pullPayloads(GROUP)).isEmpty();
        api.advance("31s");
        assertThat(column(api.pull(GROUP), "attempt")).containsExactly("1");
    }

    @Test
    void settingsAndProgressSurviveARestart() {
        api.put("/queues/config", "{'gc_interval': '2h'}").expect(204);
        api.put(QUEUE, "{'dedupe': {'window': '1h'}, 'shed': {'keep': 0.5, 'above_lag': 1000}}")
                .ok();
        api.post(GROUPS, """
                {'name': 'slow', 'paused': true, 'order': 'per_key', 'ttl': '1d', 'max_inflight': 7, 'ack': 'explicit',
                 'rate_limit': {'algorithm': 'sliding_window', 'rate': 0.5, 'window': '1m'},
                 'retry': {'backoff': ['1s', '1m']}}""").ok();
        api.publish("a", "b");
        api.consume(GROUP, 1);
        api.pull(GROUP);
        List<String> paths = List.of("/queues/config", QUEUE, GROUPS, QUEUE + "/stats", "/audit");
        List<JsonNode> before = paths.stream().map(path -> api.get(path).ok()).toList();
        api.restart();
        assertThat(paths.stream().map(path -> api.get(path).ok())).isEqualTo(before);
        assertHas(api.pull(GROUP).at("/data/0"), "{'payload': 'b', 'attempt': 1}");
    }

    @Test
    void theAuditLogNamesTheKeyBehindEachChangeNewestFirst() {
        api.publish("a");
        api.as("ops:pw", "POST", GROUP + "/pause", "").ok();
        api.as("ops:pw", "POST", GROUP + "/reset", "{'to': 'now', 'dry_run': true}")
                .ok();
        api.as("ops:pw", "POST", GROUP + "/reset", "{'to': 'now'}").ok();
        api.put("/queues/config", "{'gc_interval': '2h'}").expect(204);
        JsonNode first = api.get("/audit?limit=2").ok();
        assertHas(first.at("/data/0"), "{'action': 'edit_settings', 'actor': 'key', 'queue': null}");
        assertHas(first.at("/data/1"), """
                {'action': 'reset', 'actor': 'ops', 'queue': 'jobs', 'group': 'default',
                 'at': '2026-03-02T09:00:00.000Z', 'detail': {'to': 'now', 'skipped': 1}}""");
        JsonNode last = api.get(
                        "/audit?limit=2&cursor=" + first.at("/meta/cursor").asText())
                .ok();
        assertThat(column(last, "action")).containsExactly("pause", "create_queue");
        assertHas(last.path("meta"), "{'hasnext': false}");
        assertThat(column(api.get("/audit?queue=jobs&actor=ops").ok(), "action"))
                .containsExactly("reset", "pause");
    }

    @Test
    void aFieldThatWouldHaveNoEffectIsRefusedAndADefaultGivesWay() {
        api.put(GROUP, "{'rate_limit': {'rate': 100, 'window': '1m'}}").bad("only to the algorithm sliding_window");
        api.put(GROUP, "{'rate_limit': {'algorithm': 'leaky_bucket', 'rate': 1, 'burst': 9}}")
                .bad("only to the algorithm token_bucket");
        api.put(GROUP, "{'retry': {'backoff': {'initial': '2h'}}}").bad("is above retry.backoff.max, 1h");
        assertHas(
                api.post(QUEUE + "/groups", "{'name': 'slow', 'retry': {'backoff': {'initial': '2h'}}}")
                        .json(),
                "{'retry': {'backoff': {'initial': 7200000, 'max': 7200000}}}");
    }
}
