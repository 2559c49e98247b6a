package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;
import static sluice.http.TestApi.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.auth.AuthSettings;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.setting.Fields;

class PullRoutesIT extends ApiScenario {
    @BeforeEach
    void createQueue() {
        api.createJobs("{}");
        api.put(GROUP, "{'ack_timeout': '30s', 'retry': {'max_attempts': 3, 'backoff': ['10s'], 'jitter': 0}}")
                .ok();
    }

    private static void holdKeysTo(String rules) {
        Fields auth = new Fields(TestApi.json("{'acl': [" + rules + "]}"), "auth");
        TestApi.KEYS.holdTo(AuthSettings.parse(auth, Path.of("")).acl().keyRules());
    }

    @Test
    void aKeyIsHeldToItsTopicsQueuesAndGroups() {
        String other = "/queue/jobs/groups/other";
        api.post("/queue/jobs/groups", "{'name': 'other'}");
        holdKeysTo("""
            {'permission': 'allow', 'api_key': 'publisher', 'topic': 'jobs/a/#'},
            {'permission': 'allow', 'api_key': 'consumer', 'queue': 'jobs', 'group': 'other'},
            {'permission': 'deny', 'api_key': 'ops', 'action': 'subscribe', 'topic': 'jobs/secret'}""");
        try {
            String own = "{'topic': 'jobs/a/1', 'payload': 'own'}";
            api.as("publisher:pw", "POST", "/publish", own).ok();
            for (String topic : List.of("jobs/b", "$delayed/1/jobs/b")) {
                String both = "[" + own + ", {'topic': '" + topic + "', 'payload': 'x'}]";
                assertThat(api.as("publisher:pw", "POST", "/publish/bulk", both).status())
                        .isEqualTo(403);
            }
            assertThat(api.as("consumer:pw", "POST", GROUP + "/pull", "{}").status())
                    .isEqualTo(403);
            assertThat(api.as("consumer:pw", "POST", GROUP + "/settle", "{'results': []}")
                            .status())
                    .isEqualTo(403);
            assertThat(api.as("ops:pw", "POST", other + "/pull", "{}").status()).isEqualTo(403);
            assertThat(TestApi.column(
                            api.as("consumer:pw", "POST", other + "/pull", "{'max': 9}")
                                    .ok(),
                            "payload"))
                    .containsExactly("own");
            assertThat(api.pullPayloads(GROUP)).containsExactly("own");
        } finally {
            holdKeysTo("");
        }
    }

    private void awaitWaitingPulls(int count) {
        await().atMost(Duration.ofSeconds(30))
                .pollInterval(Duration.ofMillis(10))
                .until(() -> count
                        == api.engine
                                .shards()
                                .sendToQueue("jobs", new WaitingPulls())
                                .join());
    }

    private record WaitingPulls() implements StateRequest<Integer> {
        @Override
        public Integer run(ShardState state) {
            return state.queues().group("jobs", "default").pulls().size();
        }
    }

    private CompletableFuture<TestApi.Answer> waitingPull() {
        CompletableFuture<TestApi.Answer> pull = CompletableFuture.supplyAsync(
                () -> api.post(GROUP + "/pull", "{'max': 10, 'wait': '20s'}"), task -> new Thread(task).start());
        awaitWaitingPulls(1);
        return pull;
    }

    @Test
    void pullsGoByPriorityAndTenantAndTheBacklogIsShownByBoth() {
        api.put(
                        "/queue/jobs",
                        "{'priority_expression': 'substr(message.payload, 0, 1)', 'tenant_expression': 'substr(message.payload, 1, 1)'}")
                .ok();
        api.publish("5a", "3a-first", "3a-second", "3a-third");
        api.advance("5s");
        api.publish("3b", "1b");
        assertHas(
                api.progress(GROUP), "{'key_limited': 0, 'lag_by_priority': {'1': 1, '2': 0, '3': 4, '4': 0, '5': 1}}");
        JsonNode tenants = api.get(GROUP + "/tenants").ok();
        assertHas(tenants.at("/data/0"), "{'tenant': 'a', 'lag': 4, 'oldest_age_ms': 5000}");
        assertHas(tenants.at("/data/1"), "{'tenant': 'b', 'lag': 2, 'oldest_age_ms': 0}");
        assertHas(api.post(GROUP + "/pull", "").ok().at("/data/0"), "{'payload': '1b', 'priority': 1, 'tenant': 'b'}");
        assertThat(api.consume(GROUP, 2)).containsExactlyInAnyOrder("3a-first", "3b");
        assertThat(api.consume(GROUP, 3)).containsExactly("3a-second", "3a-third", "5a");
    }

    @Test
    void aPullTakesOneMessageUnlessItAsksForMore() {
        api.publish("a", "b", "c", "d");
        assertThat(column(api.post(GROUP + "/pull", "").ok(), "payload")).containsExactly("a");
        assertThat(api.consume(GROUP, 2)).containsExactly("b", "c");
        api.advance("5s");
        assertHas(api.progress(GROUP), """
                {'queue': 'jobs', 'group': 'default', 'lag': 2, 'ready': 1, 'inflight': 1, 'retrying': 0, 'consumers': 1,
                 'oldest_age_ms': 5000, 'expires_in_ms': 604795000, 'breaker': 'closed', 'totals': {'acked': 2}}""");
        assertHas(
                api.get(GROUP + "/consumers").ok().at("/data/0"),
                "{'consumer': 'key@127.0.0.1', 'type': 'pull', 'inflight': 1, 'settled': 2, 'oldest_delivery_age_ms': 5000}");
    }

    @Test
    void aWaitingPullIsAnsweredByTheFirstArrival() {
        CompletableFuture<TestApi.Answer> pull = waitingPull();
        api.publish("a");
        assertThat(column(pull.join().ok(), "payload")).containsExactly("a");
    }

    @Test
    void aWaitingPullEndsEmptyWhenItsWaitRunsOut() {
        CompletableFuture<TestApi.Answer> pull = waitingPull();
        api.advance("19999ms");
        awaitWaitingPulls(1);
        api.advance("1ms");
        assertThat(pull.join().ok()).isEqualTo(json("{'data': []}"));
    }

    @Test
    void aWaitingPullEndsEmptyWhenTheServerStops() {
        CompletableFuture<TestApi.Answer> pull = waitingPull();
        api.restart();
        assertThat(pull.join().ok()).isEqualTo(json("{'data': []}"));
    }

    @Test
    void aWaitingPullIsToldWhenItsGroupIsDeleted() {
        CompletableFuture<TestApi.Answer> pull = waitingPull();
        api.delete(GROUP).expect(204);
        pull.join().refused(503, "SERVICE_UNAVAILABLE", "deleted");
    }

    @Test
    void aClientThatGoesAwayTakesNoMessageWithIt() throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), api.http.port())) {
            socket.getOutputStream()
                    .write(String.join(
                                    "\r\n",
                                    "POST /api/v5" + GROUP + "/pull HTTP/1.1",
                                    "Host: localhost",
                                    "Authorization: " + TestApi.basic(TestApi.ADMIN),
                                    "Content-Type: application/json",
                                    "Content-Length: 14",
                                    "",
                                    "{\"wait\":\"60s\"}")
                            .getBytes(UTF_8));
            awaitWaitingPulls(1);
        }
        awaitWaitingPulls(0);
        api.publish("a");
        assertHas(api.pull(GROUP).at("/data/0"), "{'payload': 'a', 'attempt': 1}");
    }

    @Test
    void aLeaseThatRunsOutIsRetriedAndItsReceiptGoesStale() {
        api.publish("a");
        JsonNode first = api.pull(GROUP);
        api.advance("29s");
        assertHas(api.progress(GROUP), "{'inflight': 1}");
        api.advance("1s");
        assertHas(api.progress(GROUP), "{'inflight': 0, 'retrying': 1}");
        api.advance("10s");
        JsonNode second = api.pull(GROUP);
        assertHas(second.at("/data/0"), "{'attempt': 2, 'id': " + first.at("/data/0/id") + "}");
        assertThat(api.settle(GROUP, first, "{'outcome': 'ack'}")).containsExactly("stale");
        assertHas(api.progress(GROUP), "{'lag': 1}");
        assertThat(api.settle(GROUP, second, "{'outcome': 'ACK'}")).containsExactly("ok");
        assertThat(api.settle(GROUP, second, "{'outcome': 'reject'}")).containsExactly("stale");
        assertHas(api.progress(GROUP), "{'lag': 0, 'totals': {'acked': 1, 'dead': 0}}");
    }

    @Test
    void extendRenewsTheLeaseOrSetsItsLength() {
        api.publish("a");
        JsonNode pulled = api.pull(GROUP);
        api.advance("20s");
        assertThat(api.settle(GROUP, pulled, "{'outcome': 'extend'}")).containsExactly("ok");
        api.advance("29s");
        assertThat(api.settle(GROUP, pulled, "{'outcome': 'extend', 'delay': '10m'}"))
                .containsExactly("ok");
        api.advance("9m");
        assertThat(api.settle(GROUP, pulled, "{'outcome': 'ack'}")).containsExactly("ok");
    }

    @Test
    void busySpendsNoAttemptAndRetryTakesItsOwnDelay() {
        api.publish("a");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'busy', 'delay': '2s'}");
        assertThat(api.pullPayloads(GROUP)).isEmpty();
        api.advance("2s");
        JsonNode again = api.pull(GROUP);
        assertThat(column(again, "attempt")).containsExactly("1");
        api.settle(GROUP, again, "{'outcome': 'retry', 'delay': '1m'}");
        api.advance("59s");
        assertThat(api.pullPayloads(GROUP)).isEmpty();
        api.advance("1s");
        api.settle(GROUP, api.pull(GROUP), "{'outcome': 'ignore', 'reason': 'too late'}");
        assertHas(api.progress(GROUP), "{'lag': 0, 'totals': {'ignored': 1}}");
    }

    @Test
    void aReceiptOfAnotherGroupOrOfNoneIsStaleAndTheRestAreSettled() {
        api.post(QUEUE + "/groups", "{'name': 'other'}").ok();
        api.publish("a");
        JsonNode own = api.pull(GROUP).at("/data/0");
        JsonNode others = api.pull(QUEUE + "/groups/other").at("/data/0");
        JsonNode mixed = json("{'data': [{'receipt': 'made up'}, " + others + ", " + own + "]}");
        assertThat(api.settle(GROUP, mixed, "{'outcome': 'ack'}")).containsExactly("stale", "stale", "ok");
        assertHas(api.progress(QUEUE + "/groups/other"), "{'inflight': 1}");
    }

    @Test
    void aRequestPastALimitIsRefusedWholeWithItsCause() {
        api.publish("a");
        api.post(GROUP + "/pull", "{'max': 1001}").bad("max: must be a whole number from 1 to 1000");
        api.post(GROUP + "/pull", "{'wait': '61s'}").bad("wait: must be at most 1m");
        api.post(GROUP + "/pull", "{'consumer': ' '}").bad("consumer");
        api.post(QUEUE + "/groups/defalt/pull", "{}").refused(404, "NOT_FOUND", "Did you mean \"default\"");
        String ack = "{'outcome': 'ack', 'receipt': " + api.pull(GROUP).at("/data/0/receipt") + "}";
        String settle = GROUP + "/settle";
        api.post(settle, "{'results': [" + ack + ", {'receipt': 'r', 'outcome': 'nack'}]}")
                .bad("results[1].outcome");
        api.post(settle, "{'results': [{'receipt': 'r', 'outcome': 'retry', 'delay': '8d'}]}")
                .bad("at most 7d");
        api.post(settle, "{'results': " + Collections.nCopies(1001, ack) + "}").bad("up to 1000");
        api.post(settle, ack).bad("unknown field");
        assertThat(api.post(settle, "{'results': []}").ok().path("data")).isEmpty();
        assertHas(api.progress(GROUP), "{'inflight': 1}");
    }
}
