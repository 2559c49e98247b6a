package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.setting.Json;

class GroupCommandIT extends AgainstServer {
    @Test
    void deadLettersAreExportedEditedAndImportedOnceToTheirGroupAlone() throws IOException {
        shell.ok("queue edit orders --dedupe-id message.payload");
        shell.ok("group create orders other");
        publish(130);
        while (progress("/lag") > 0) {
            reject(rest.post(GROUP + "/pull", "{'max':100,'wait':'30s'}").path("data"));
        }
        List<String> lines = shell.ok("dead export orders")
                .replace("\"payload\":\"m0\"", "\"payload\":\"修好\"")
                .lines()
                .toList();
        assertThat(lines).hasSize(130);
        String all = "\uFEFF" + String.join("\r\n", lines) + "\r\n\r\n";
        Path file = directory.resolve("dead.jsonl");
        for (String mistake : List.of(
                lines.get(1).replace("\"payload\":", "\"paylod\":"),
                lines.get(1).replace("\"key\":null", "\"key\":\"k\""),
                "{",
                lines.get(0))) {
            Files.writeString(file, lines.get(0) + "\n" + mistake);
            assertThat(shell.fails("dead import orders " + file + " --force")).contains("Line 2");
        }
        assertThat(progress("/dead_letters")).isEqualTo(130);

        assertThat(shell.reading(lines.get(0)).ok("dead import orders - --force"))
                .contains("1 dead letter imported");
        JsonNode repaired = rest.post(GROUP + "/pull", "{'wait':'30s'}").at("/data/0");
        assertThat(repaired.path("payload").asText()).isEqualTo("修好");
        reject(List.of(repaired));
        Files.writeString(file, all);
        assertThat(shell.ok("dead import orders default " + file + " --force"))
                .contains("129 dead letters imported. 1 skipped");
        Files.writeString(file, all, StandardCharsets.UTF_16LE);
        assertThat(shell.ok("dead import orders " + file + " --force"))
                .contains("0 dead letters imported. 130 skipped");

        assertThat(Stream.of("/totals/enqueued", "/totals/replayed", "/totals/dead", "/lag")
                        .map(this::progress))
                .containsExactly(130L, 130L, 131L, 129L);
        assertThat(rest.progress("orders", "other").path("lag").asInt()).isEqualTo(130);
        assertThat(rest.post("/queue/orders/groups/other/pull", "{}")
                        .at("/data/0/payload")
                        .asText())
                .isEqualTo("m0");
        assertThat(rest.get("/audit?action=import_dead").path("data").findValuesAsText("messages"))
                .containsExactly("129", "1");
    }

    @Test
    void aCommandTakesWhatItShowedOrAsksAgain() {
        publish(2);
        shell.agreeingAfter(() -> publish(3));
        String skipped = shell.ok("group skip orders");
        assertThat(skipped).contains("skipped 2 messages");
        assertThat(shell.ok("queue purge orders")).contains("Purged 5 messages");
        assertThat(progress("/lag")).isEqualTo(3);

        shell.ok("group skip orders --force");
        assertThat(shell.fails(skipped.strip().replaceAll(".*: sluice ", ""))).contains("has been reset again");
        assertThat(shell.run("queue rm orders").err())
                .containsSubsequence("holds 3 messages", "has risen", "holds 6 messages");
    }

    @Test
    void aFlagAsksForAUnit() {
        for (String line : List.of(
                "queue edit orders --retention 30",
                "group edit orders --ack-timeout 30",
                "group edit orders --backoff 1s,30",
                "group skip orders --to -30")) {
            assertThat(shell.fails(line + " --force")).contains("30 needs a unit");
        }
        assertThat(shell.fails("queue edit orders --max-bytes 30")).contains("30MB");
        assertThat(shell.misused("pub o/1 x --delay 30")).contains("30 needs a unit");
    }

    private void reject(Iterable<JsonNode> envelopes) {
        StringJoiner results = new StringJoiner(",", "{'results':[", "]}");
        envelopes.forEach(envelope -> results.add("{'receipt':" + envelope.path("receipt") + ",'outcome':'reject'}"));
        rest.post(GROUP + "/settle", results.toString());
    }

    @Test
    void aGroupIsNamedByPositionOrByOptionAndIsOtherwiseDefault() {
        shell.ok("group create orders --group billing");

        assertThat(shell.json("group info orders billing")).isEqualTo(shell.json("group info orders -g billing"));
        assertThat(shell.json("group info orders").path("name").asText()).isEqualTo("default");
        assertThat(shell.misused("group info orders billing --group other")).contains("one group");
        assertThat(shell.fails("group info orders biling"))
                .contains("Did you mean \"billing\"? List them with: sluice group ls orders");
    }

    @Test
    void aSharedLimitIsSetJoinedShownAndDeleted() {
        shell.ok("limit set provider --rate 0.5 --algorithm sliding_window --window 1m");
        assertThat(shell.ok("group edit orders --shared-limit provider")).contains("-> provider");

        assertThat(shell.ok("limit ls")).containsPattern("provider +sliding_window +0.5/s");
        assertThat(shell.ok("limit info provider"))
                .containsPattern("window +1m")
                .containsPattern("orders +default");
        assertThat(shell.fails("limit rm provider")).contains("in use by orders@default");
        shell.ok("group edit orders --rate 5 --shared-limit none");
        shell.ok("limit rm provider");
    }

    @Test
    void everyFieldHasAFlag() {
        JsonNode group = shell.json(
                "group create orders g --start now --order per_key --ttl 1m --paused --share-name s --ack explicit"
                        + " --format envelope --ack-timeout 2s --prefetch 3 --max-inflight 4 --rate 0.5 --burst 6 --max-attempts 7"
                        + " --backoff-initial 8ms --backoff-factor 1.5 --backoff-max 9s --jitter 0.1 --budget 0.3 --breaker-failure-ratio 0.9"
                        + " --breaker-min-calls 10 --breaker-open-for 11s --dead-retention 12s --consumer-idle-after 13s --batch-size 14 --batch-linger 15ms --sink none"
                        + " --tenant-weights acme=3,b=2 --key-rate-limit-count 1 --key-rate-limit-per 1m --deadline 16s --autopilot off");

        assertThat(group).isEqualTo(Json.read("""
                {"name":"g","start":"now","order":"per_key","ttl":60000,"paused":true,"share_name":"s","ack":"explicit",
                 "format":"envelope","ack_timeout":2000,"prefetch":3,"max_inflight":4,
                 "rate_limit":{"algorithm":"token_bucket","rate":0.5,"burst":6},
                 "retry":{"max_attempts":7,"backoff":{"initial":8,"factor":1.5,"max":9000},"jitter":0.1,"budget":0.3},
                 "breaker":{"failure_ratio":0.9,"min_calls":10,"open_for":11000},"dead_retention":12000,
                 "deadline":16000,"autopilot":false,"consumer_idle_after":13000,"batch":{"size":14,"linger":15},"sink":null,
                 "tenant_weights":{"acme":3,"b":2},"key_rate_limit":{"count":1,"per":60000}}""".getBytes(UTF_8)));

        assertThat(
                        shell.ok(
                                "group edit orders g --algorithm sliding_window --window 4s --backoff 1s,5m --breaker off --paused=false"))
                .contains("token_bucket -> sliding_window", "-> 4s", "-> 1s, 5m", "-> off", "true -> false");
        assertThat(shell.json("group edit orders g --rate-limit off")
                        .path("rate_limit")
                        .asText())
                .isEqualTo("false");
    }

    @Test
    void aGroupStartsFromATimeOrFromAnother() {
        publish(5);
        settle(2, "ack", "");

        shell.ok("group create orders catchup --start-group default --max-inflight 100");
        shell.ok("group create orders recent --start -10m");

        assertThat(shell.ok("group ls orders"))
                .containsPattern("catchup +0 +3 +0 of 100")
                .containsPattern("recent +0 +5 ");
    }

    @Test
    void aTtlThatExpiresTheBacklogAsksFirst() {
        publish(3);
        await().until(() -> progress("/oldest_age_ms") > 50);

        assertThat(shell.fails("group edit orders --ttl 1ms")).contains("3 waiting messages", "--force");
        shell.ok("group edit orders --ttl 1h");
        assertThat(progress("/lag")).isEqualTo(3);
    }

    @Test
    void pauseShowsUntilResume() {
        assertThat(shell.ok("group pause orders")).contains("sluice group resume orders default");
        assertThat(shell.ok("group info orders")).containsPattern("state +paused");

        shell.ok("group resume orders");
        assertThat(shell.ok("lag")).doesNotContain("paused");
    }

    @Test
    void aSkipIsPreviewedAndCanBeUndone() {
        publish(5);

        assertThat(shell.ok("group skip orders --dry-run")).contains("would skip 5 messages");
        assertThat(shell.fails("group skip orders --to-offset 2")).contains("skip 2 messages", "--force");
        assertThat(progress("/lag")).isEqualTo(5);

        assertThat(shell.ok("group skip orders --force"))
                .contains("skipped 5 messages", "sluice group undo orders default");
        assertThat(progress("/lag")).isZero();
        assertThat(shell.ok("group skip orders -f"))
                .contains("skipped 0 messages")
                .doesNotContain("undo");
        assertThat(shell.ok("group undo orders")).contains("5 messages restored");
        assertThat(progress("/lag")).isEqualTo(5);
    }

    @Test
    void replayAndResetNeedOnePoint() {
        publish(5);
        settle(2, "ack", "");
        settle(1, "ignore", "stale");

        assertThat(shell.misused("group replay orders")).contains("--from");
        assertThat(shell.misused("group reset orders --to now --to-offset 1")).contains("one point");
        assertThat(shell.fails("group reset orders --to yesterday -f")).contains("is not a time");
        assertThat(shell.ok("group replay orders --from -10m --status ignored,dead -f"))
                .contains("replayed 1 message.");
        assertThat(shell.json("group reset orders --to-offset 1 -f")
                        .path("replayed")
                        .asInt())
                .isEqualTo(1);
        assertThat(progress("/lag")).isEqualTo(4);
    }

    @Test
    void skipCanFollowAnotherGroup() {
        publish(5);
        shell.ok("group create orders other");
        settle(2, "ack", "");

        assertThat(shell.json("group skip orders other --to-group default -f")
                        .path("skipped")
                        .asInt())
                .isEqualTo(2);
    }

    @Test
    void rmSaysWhatIsLost() {
        publish(3);
        settle(1, "reject", "bad");

        assertThat(shell.fails("group rm orders")).contains("2 unfinished messages and 1 dead letter.");
        shell.ok("group rm orders --force");
        assertThat(shell.ok("group ls orders")).startsWith("There are no groups");
    }

    @Test
    void whatWouldDeleteDeadLettersSaysHowManyAndAsks() {
        publish(3);
        settle(1, "reject", "bad");
        await().untilAsserted(() -> assertThat(shell.ok("group edit orders --set dead_retention=1ms --dry-run"))
                .contains("0 waiting messages and 1 dead letter"));
        assertThat(shell.fails("group edit orders --set dead_retention=1ms")).contains("1 dead letter", "--force");
        assertThat(shell.fails("queue rm orders")).contains("1 dead letter", "3 messages, 2 of them unfinished");
        assertThat(shell.fails("queue purge orders --finished-only")).contains("the 1 message that");
        assertThat(progress("/dead_letters")).isOne();
    }
}
