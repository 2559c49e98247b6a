package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.setting.Json;
import sluice.testing.RestClient;
import sluice.testing.TestServer;

/** A partitioned queue through the command line and the REST API, on one server with four shards. */
class PartitionsIT {
    @TempDir
    static Path directory;

    private static TestServer server;
    private static RestClient rest;
    private static Shell shell;

    @BeforeAll
    static void start() {
        server = TestServer.start(directory, "storage.shards = 4");
        rest = server.rest();
        shell = new Shell(server.dataDir());
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    /** Gives the path of its default group. */
    private static String create(String queue, int partitions, String options) {
        shell.ok("queue create %s --filter %s/# --regular --key payload.k --partitions %d %s"
                .formatted(queue, queue, partitions, options));
        return "/queue/" + queue + "/groups/default";
    }

    private static void publish(String queue, int from, int to) {
        rest.publish(
                queue + "/1",
                IntStream.range(from, to).mapToObj(PartitionsIT::payload).toArray(String[]::new));
    }

    private static String payload(int number) {
        return "{\"k\":\"key" + number % 40 + "\",\"n\":" + number + ",\"t\":\"t" + number % 2 + "\"}";
    }

    private static JsonNode pullAndSettle(String group, int max, String outcome) {
        JsonNode pulled =
                rest.post(group + "/pull", "{'max':" + max + ",'wait':'1s'}").path("data");
        String results = pulled.valueStream()
                .map(each -> "{'receipt':'" + each.path("receipt").asText() + "','outcome':'" + outcome
                        + "','reason':'bad row 7'}")
                .collect(Collectors.joining(","));
        assertThat(rest.post(group + "/settle", "{'results':[" + results + "]}").findValuesAsText("result"))
                .doesNotContain("stale");
        return pulled;
    }

    private static List<JsonNode> allPages(String path) {
        List<JsonNode> rows = new ArrayList<>();
        JsonNode page = rest.get(path);
        for (page.path("data").forEach(rows::add);
                page.at("/meta/hasnext").asBoolean();
                page.path("data").forEach(rows::add)) {
            page = rest.get(path + "&cursor=" + page.at("/meta/cursor").asText());
        }
        return rows;
    }

    private static List<String> audited(String queue, String action) {
        return rest.get("/audit?queue=" + queue + "&action=" + action)
                .path("data")
                .valueStream()
                .map(JsonNode::toString)
                .toList();
    }

    @Test
    void itIsListedCountedAndSearchedAsOneQueue() {
        String group = create("one", 2, "--tenant-expression payload.t");
        shell.ok("queue edit one --partitions 4");
        publish("one", 0, 120);

        assertThat(rest.get("/queues").findValuesAsText("name")).containsOnlyOnce("one");
        JsonNode stats = rest.get("/queue/one/stats");
        assertThat(stats.path("messages").asInt()).isEqualTo(120);
        assertThat(stats.path("partitions").findValuesAsText("shard")).containsExactlyInAnyOrder("0", "1", "2", "3");
        assertThat(rest.get("/progress?queue=one").findValuesAsText("lag")).containsExactly("120");
        assertThat(rest.get(group + "/tenants").findValuesAsText("lag")).containsExactly("60", "60");
        assertThat(rest.scrape())
                .containsOnlyOnce("sluice_queue_messages{queue=\"one\"} 120")
                .contains("sluice_queue_partitions{queue=\"one\"} 4");
        assertThat(shell.ok("queue info one")).containsPattern("SHARD +MESSAGES +SIZE");
        assertThat(rest.get("/doctor?queue=one").path("chains")).hasSize(1);

        List<JsonNode> all = allPages("/queue/one/messages?limit=7");
        assertThat(all.stream().map(each -> each.path("payload").asText()))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, 120).mapToObj(PartitionsIT::payload).toList());
        assertThat(rest.get("/queue/one/messages?key=key5").findValuesAsText("payload"))
                .containsExactly(payload(5), payload(45), payload(85));
        assertThat(rest.get("/queue/one/messages?id=" + all.get(119).path("id").asText())
                        .path("data"))
                .containsExactly(all.get(119));
        assertThat(rest.post("/explain", "{'topic':'one/1','payload':'x'}").findValuesAsText("queue"))
                .containsOnlyOnce("one");
    }

    @Test
    void deadLettersOfAllPartsAreListedImportedAndRedriven() {
        String group = create("dead", 4, "");
        rest.put(group, "{'breaker':false}");
        publish("dead", 0, 40);
        assertThat(pullAndSettle(group, 100, "reject")).hasSize(40);

        assertThat(rest.get(group + "/errors").path("data").findValuesAsText("count"))
                .containsExactly("40");
        assertThat(rest.get(group + "/dead?limit=3").at("/meta/count").asInt()).isEqualTo(40);
        List<String> ids = allPages(group + "/dead?limit=3").stream()
                .map(each -> each.path("id").asText())
                .toList();
        assertThat(ids).hasSize(40).doesNotHaveDuplicates();
        JsonNode imported = rest.post(
                group + "/dead/import",
                "{'letters':[{'id':'%s','payload':'a'},{'id':'%s','payload':'b'}]}".formatted(ids.get(39), ids.get(0)));
        assertThat(imported.findValuesAsText("id")).containsExactly(ids.get(39), ids.get(0));
        assertThat(imported.findValuesAsText("result")).containsOnly("imported");
        assertThat(rest.post(group + "/dead/redrive", "{'all':true}")
                        .path("redriven")
                        .asInt())
                .isEqualTo(38);
        assertThat(audited("dead", "redrive")).singleElement().asString().contains("\"messages\":38");
        assertThat(pullAndSettle(group, 100, "ack")).hasSize(40);
    }

    @Test
    void aResetOrAPurgeTakesWhatItsDryRunCountedInEachPart() {
        String group = create("pinned", 3, "");
        publish("pinned", 0, 40);
        ObjectNode reset = (ObjectNode)
                rest.post(group + "/reset?dry_run=true", "{'to':'now'}").path("pin");
        JsonNode purge = rest.post("/queue/pinned/purge?dry_run=true", "{}");
        publish("pinned", 40, 100);

        JsonNode done = rest.post(group + "/reset", reset.put("to", "now").toString());
        assertThat(done.path("skipped").asInt()).isEqualTo(40);
        assertThat(audited("pinned", "reset")).singleElement().asString().contains("\"skipped\":40");
        assertThat(rest.post(group + "/undo?reset_id=" + done.path("reset_id"), "")
                        .path("restored")
                        .asInt())
                .isEqualTo(40);
        assertThat(purge.path("purged").asInt()).isEqualTo(40);
        assertThat(rest.post("/queue/pinned/purge", purge.path("pin").toString())
                        .path("purged")
                        .asInt())
                .isEqualTo(40);
        assertThat(shell.ok("group skip pinned --to now --force")).contains("skipped 60 messages");
        assertThat(shell.ok("group replay pinned --from -1h --force")).contains("replayed 60 messages");
    }

    @Test
    void whatCannotWorkIsRefusedWithItsCause() {
        String group = create("refusing", 2, "");
        assertThat(shell.fails("queue edit refusing --partitions 1")).contains("cannot be lowered");
        assertThat(shell.fails("queue edit refusing --partitions 5")).contains("storage.shards is 4");
        assertThat(shell.fails("queue create wide --filter w --partitions 5")).contains("storage.shards is 4");
        assertThat(shell.fails("group skip refusing --to-offset 5 --force")).contains("cannot be an offset");
        assertThat(rest.send("GET", "/queue/refusing/messages?from=5", "").body())
                .contains("cannot be an offset");
        assertThat(rest.send("POST", "/queue/refusing/groups", "{'name':'g','start':{'offset':5}}")
                        .body())
                .contains("cannot be an offset");
        assertThat(rest.send("POST", group + "/reset", "{'to':'now','before':5}")
                        .body())
                .contains("an offset for each partition");
    }

    @Test
    void groupsAndTheQueueItselfGoFromEveryPart() {
        create("gone", 4, "");
        publish("gone", 0, 40);
        rest.post("/queue/gone/groups", "{'name':'late','start':'now'}");
        publish("gone", 40, 60);
        assertThat(rest.progress("gone", "late").path("lag").asInt()).isEqualTo(20);
        rest.delete("/queue/gone/groups/late");
        rest.post("/queue/gone/groups", "{'name':'late'}");
        assertThat(rest.progress("gone", "late").path("lag").asInt()).isEqualTo(60);

        rest.delete("/queue/gone");
        assertThat(audited("gone", "delete_queue")).singleElement().asString().contains("\"messages\":60");
        create("gone", 4, "");
        assertThat(rest.get("/queue/gone/stats").path("messages").asInt()).isZero();
    }

    @Test
    void itIsWidenedUnderLoadWithNothingLostDoubledOrReordered() {
        String group = create("busy", 1, "--dedupe-id payload.n");
        rest.put(group, "{'order':'per_key'}");
        int total = 800;
        CompletableFuture<Void> publishing = CompletableFuture.runAsync(() -> {
            for (int from = 0; from < total; from += 20) {
                publish("busy", Math.max(0, from - 10), from + 20);
            }
        });
        Map<String, Integer> latest = new HashMap<>();
        int[] got = {0};
        await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(1)).until(() -> {
            rest.put("/queue/busy", "{'partitions':" + Math.min(4, 1 + got[0] / 100) + "}");
            for (JsonNode each : pullAndSettle(group, 100, "ack")) {
                int number = Json.read(each.path("payload").asText().getBytes(UTF_8))
                        .path("n")
                        .asInt();
                assertThat(latest.put(each.path("key").asText(), number)).isEqualTo(number < 40 ? null : number - 40);
                got[0]++;
            }
            return got[0] == total;
        });
        publishing.join();
        assertThat(rest.progress("busy", "default").at("/totals/enqueued").asInt())
                .isEqualTo(total);
        assertThat(rest.get("/queue/busy/stats").path("partitions")).hasSize(4);
    }
}
