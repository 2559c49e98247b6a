package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.mqtt.FixtureWriter.BILLING;
import static sluice.mqtt.FixtureWriter.ORDERS;
import static sluice.mqtt.FixtureWriter.order;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.cluster.journal.ReplicaStore;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.server.Repair;
import sluice.setting.Json;
import sluice.store.DataDirectory;
import sluice.store.OfflineRecords;
import sluice.store.Store;
import sluice.testing.RestClient;

/** Data directories that earlier releases wrote must open whole. A fixture is never changed or removed. */
class StoredFormatIT {
    @TempDir
    Path home;

    private static List<File> fixtures() {
        return List.of(new File("src/test/fixtures").listFiles());
    }

    static Stream<File> ofOneShard() {
        return fixtures().stream()
                .filter(file -> !file.getName().matches(".*-(shards|scheduling|autopilot|partitions|dedupe)\\.zip"));
    }

    static Stream<File> ofScheduling() {
        return fixtures().stream().filter(file -> file.getName().endsWith("-scheduling.zip"));
    }

    static Stream<File> ofSeveralShards() {
        return fixtures().stream().filter(file -> file.getName().endsWith("-shards.zip"));
    }

    private static Path unpack(File fixture, Path into) throws IOException {
        try (ZipFile zip = new ZipFile(fixture)) {
            for (ZipEntry entry : zip.stream().toList()) {
                Path file = into.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip.getInputStream(entry), file);
            }
        }
        return into;
    }

    @Test
    void aCureInForceAndItsIncidentAreRead() throws IOException {
        unpack(new File("src/test/fixtures/format-2-autopilot.zip"), home.resolve("data"));
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(180), UnaryOperator.identity())) {
            JsonNode autopilot = server.rest.get(AutopilotFixtureWriter.GROUP + "/autopilot");
            assertThat(autopilot.path("active").findValuesAsText("cure")).containsExactly("retention");
            assertThat(autopilot.path("history").findValuesAsText("event")).contains("applied");
            assertThat(server.rest.get("/incidents").at("/data/0/cause").asText())
                    .isEqualTo("no_consumers");
        }
    }

    @Test
    void everyKindOfRecordIsInAFixture() throws IOException {
        Set<Kind> missing = EnumSet.allOf(Kind.class);
        for (File fixture : fixtures()) {
            try (DataDirectory directory = DataDirectory.open(unpack(fixture, home.resolve(fixture.getName())))) {
                for (int shard = 0; shard < directory.shardCount().get(); shard++) {
                    try (Store store = directory.openShard(shard)) {
                        missing.removeIf(kind -> store.last(
                                        kind.key().toBytes(),
                                        Records.end(kind.key().toBytes()))
                                != null);
                    }
                }
            }
        }
        assertThat(missing)
                .as("kinds that need a new fixture; see CONTRIBUTING.md")
                .isEmpty();
    }

    @ParameterizedTest
    @MethodSource("ofOneShard")
    void allThatWasStoredIsThereAndWorks(File fixture) throws IOException {
        try (DataDirectory directory = DataDirectory.open(unpack(fixture, home.resolve("data")));
                ReplicaStore replica = new ReplicaStore(directory, 0)) {
            assertThat(replica.position()).isEqualTo(FixtureWriter.POSITION);
        }
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            checkSettingsAndHistory(server.rest);
            checkMessages(server);
            checkGroups(server.rest);
            checkTimers(server);
            checkSessions(server);
        }
    }

    @ParameterizedTest
    @MethodSource("ofOneShard")
    void aStoredQueueIsWidenedWithItsOrderAndItsDedupeIds(File fixture) throws IOException {
        try (DataDirectory directory = DataDirectory.open(unpack(fixture, home.resolve("data")))) {
            directory.shardCount().growTo(3);
        }
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            PartitionedFixtureWriter.publish(server.rest, 100, 124);
            server.rest.put("/queue/orders", "{'partitions':3}");
            server.rest.publish(
                    "o/1", IntStream.range(0, 16).mapToObj(FixtureWriter::order).toArray(String[]::new));
            PartitionedFixtureWriter.publish(server.rest, 124, 148);
            server.advance(Duration.ofMinutes(11)); // an earlier message waits for a retry
            checkWidened(server, 16 + 48);
        }
    }

    @Test
    void aWidenedQueueGoesOnWhereItWas() throws IOException {
        unpack(new File("src/test/fixtures/format-2-partitions.zip"), home.resolve("data"));
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            checkWidened(server, 48);
        }
    }

    @Test
    void theOtherPartsKeepTheirMessagesWhenARepairLosesTheFirst() throws IOException {
        try (DataDirectory directory = DataDirectory.open(
                unpack(new File("src/test/fixtures/format-2-partitions.zip"), home.resolve("old")))) {
            for (int shard = 0; shard < 3; shard++) {
                try (Store store = directory.openShard(shard)) {
                    OfflineRecords records = new OfflineRecords(store);
                    records.scanPrefix(Kind.LAYOUT.key().toBytes(), 10).stream()
                            .filter(row -> sluice.queue.partition.Layout.read(row.value())
                                    .isFirst())
                            .forEach(row -> records.delete(row.key()));
                    records.flush();
                }
            }
        }
        Repair.run(home.resolve("old"), home.resolve("data"));
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            await().untilAsserted(() -> assertThat(server.rest.get("/queues").findValuesAsText("name").stream()
                            .filter(name -> name.startsWith("recovered-"))
                            .mapToInt(name -> server.rest
                                    .get("/queue/" + name + "/stats")
                                    .path("messages")
                                    .asInt())
                            .sum())
                    .isEqualTo(48));
        }
    }

    private static void checkWidened(FixtureServer server, int enqueued) {
        PartitionedFixtureWriter.publish(server.rest, 100, 148);
        JsonNode stats = server.rest.get("/queue/orders/stats");
        assertThat(stats.at("/totals/enqueued").asInt()).isEqualTo(enqueued);
        assertThat(stats.path("partitions"))
                .hasSize(3)
                .allMatch(part -> part.path("messages").asInt() > 0);
        List<JsonNode> got = new ArrayList<>();
        try (RawClient worker = server.connect(Hello.v5("worker")).subscribe("$queue/orders", 1)) {
            while (got.size() < 48) {
                Stream.of(Json.read(worker.take(1).get(0).getBytes(UTF_8)))
                        .filter(order -> order.path("seq").asInt() >= 100)
                        .forEach(got::add);
            }
        }
        got.stream()
                .collect(Collectors.groupingBy(order -> order.path("key").asText()))
                .values()
                .forEach(ofKey -> assertThat(ofKey.stream()
                                .map(order -> order.path("seq").asInt())
                                .toList())
                        .hasSize(4)
                        .isSorted()
                        .doesNotHaveDuplicates());
    }

    @ParameterizedTest
    @MethodSource("ofScheduling")
    void prioritiesLimitsSchedulesBansAndPresenceGoOn(File fixture) throws IOException {
        unpack(fixture, home.resolve("data"));
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            RestClient rest = server.rest;
            assertThat(rest.get(SchedulingFixtureWriter.SMS + "/tenants").findValuesAsText("tenant"))
                    .containsExactly("bank", "商店");
            assertThat(rest.post(SchedulingFixtureWriter.SMS + "/pull", "{'max':10}")
                            .findValuesAsText("key"))
                    .containsExactly("a", "d", "b", "c");
            assertThat(rest.progress("sms", "default").path("key_limited").asInt())
                    .isOne();
            assertThat(rest.publishOnce("order-42", SchedulingFixtureWriter.PUBLISHED_ONCE)
                            .status())
                    .isEqualTo(200);
            assertThat(rest.get("/banned").findValuesAsText("who")).containsExactly("flooder");
            try (RawClient worker = server.connect(Hello.v5("worker")).subscribe("$queue/limited", 1)) {
                await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                    server.advance(Duration.ofSeconds(1));
                    assertThat(payloads(rest, "/queue/once/messages")).containsExactly("once", "soon");
                    assertThat(rest.get("/queue/presence/messages")
                                    .path("data")
                                    .valueStream()
                                    .filter(event ->
                                            event.path("clientid").asText().equals("device"))
                                    .map(event -> event.path("topic").asText()))
                            .containsExactly("$events/client/connected", "$events/client/disconnected");
                    assertThat(rest.get("/rate_limits/provider")
                                    .at("/groups/0/waiting")
                                    .asBoolean())
                            .isTrue();
                });
                worker.ping();
                assertThat(rest.progress("limited", "default").path("ready").asInt())
                        .as("the shared limit is still used up")
                        .isOne();
            }
            assertThat(payloads(rest, "/scheduled?key=%E9%A2%84%E7%BA%A6")).containsExactly("later");
        }
    }

    @ParameterizedTest
    @MethodSource("ofSeveralShards")
    void everyQueueAndSessionIsFoundInItsShardAndAWillGoesOnItsWay(File fixture) throws IOException {
        unpack(fixture, home.resolve("data"));
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            await().untilAsserted(() ->
                    assertThat(payloads(server.rest, "/queue/q/messages")).containsExactly("first", "gone"));
            for (String id : ShardedFixtureWriter.DEVICES) {
                try (RawClient device = server.connect(Hello.v5(id).persistent())) {
                    assertThat(device.take(1)).containsExactly("open");
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("ofOneShard")
    void aRepairOfSoundDataLosesNothing(File fixture) throws IOException {
        Repair.run(unpack(fixture, home.resolve("old")), home.resolve("data"));
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            checkSettingsAndHistory(server.rest);
            checkMessages(server);
            checkSessions(server);
        }
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.MATCH_ALL, names = "SESSION(_BACKLOG|_MESSAGE|_WILL)?")
    void sessionsWorkAfterARepairThoughOneKindOfTheirRecordsIsLost(Kind lost) throws IOException {
        try (DataDirectory directory =
                        DataDirectory.open(unpack(ofOneShard().findAny().orElseThrow(), home.resolve("old")));
                Store store = directory.openShard(0)) {
            OfflineRecords records = new OfflineRecords(store);
            records.deletePrefix(lost.key().toBytes());
            records.flush();
        }
        boolean commandIsLost = lost == Kind.SESSION || lost == Kind.SESSION_MESSAGE;
        assertThat(Repair.run(home.resolve("old"), home.resolve("data"))
                        .toString()
                        .contains("Persistent sessions"))
                .isEqualTo(commandIsLost);
        try (FixtureServer server =
                new FixtureServer(home, FixtureServer.START.plusSeconds(90), UnaryOperator.identity())) {
            server.advance(Duration.ofMinutes(10));
            try (RawClient device = server.connect(Hello.v5("device").persistent())) {
                if (!commandIsLost) {
                    assertThat(device.take(1)).containsExactly("open");
                }
                device.subscribe("cmd/#", 1);
                server.rest.publish("cmd/1", "close");
                assertThat(device.take(1)).containsExactly("close");
            }
        }
    }

    private static void checkSettingsAndHistory(RestClient rest) {
        assertThat(rest.get("/queues/config").path("gc_interval").asText()).isIn("7200000", "2h");
        assertThat(rest.get(BILLING).path("ack_timeout").asLong())
                .as("a live change, over a file that has not changed")
                .isEqualTo(7 * 60_000);
        assertThat(rest.get("/audit").findValuesAsText("action")).hasSizeGreaterThanOrEqualTo(4);
        assertThat(rest.get(ORDERS + "/history?span=5m").at("/data/0/lag").asInt())
                .isEqualTo(3);
    }

    private static void checkMessages(FixtureServer server) {
        RestClient rest = server.rest;
        JsonNode orders = rest.get("/queue/orders/messages");
        assertThat(orders.findValuesAsText("payload"))
                .isEqualTo(IntStream.range(0, 16).mapToObj(FixtureWriter::order).toList());
        assertThat(orders.at("/data/0/event_time").asText()).startsWith("2026-03-02T08:59:00");
        assertThat(orders.at("/data/0/received_at").asText()).startsWith("2026-03-02T09:00:00");
        try (RawClient reader = server.connect(Hello.v5("reader"))) {
            assertThat(String.join(",", orders.findValuesAsText("id")))
                    .isEqualTo(reader.subscribe("ids", 0).message().payload);
            assertThat(reader.subscribe("notice", 0).message().payload).isEqualTo("soon gone");
        }
        assertThat(server.retainedCount()).isEqualTo(2);
        assertThat(payloads(rest, "/queue/orders/messages?key=dead")).containsExactly(order(1));

        rest.publish("o/1", order(7));
        assertThat(rest.get("/queue/orders/stats").at("/totals/duplicates").asInt())
                .isEqualTo(2);
        assertThat(payloads(rest, "/queue/capped/messages")).containsExactly("three", "exactly once");
        assertThat(payloads(rest, "/queue/status/messages")).containsExactly("on");
        rest.publish("s/pump", "idle");
        assertThat(payloads(rest, "/queue/status/messages")).containsExactly("idle");
    }

    private static void checkGroups(RestClient rest) {
        JsonNode progress = rest.get(ORDERS + "/progress"); // a redriven message counts as retrying
        assertThat(List.of(
                        "/lag", "/retrying", "/totals/enqueued", "/totals/acked", "/totals/dead", "/totals/replayed"))
                .map(figure -> progress.at(figure).asInt())
                .containsExactly(4, 2, 16, 11, 2, 1);
        assertThat(rest.get(ORDERS + "/errors").findValuesAsText("reason"))
                .containsExactlyInAnyOrder("busy database", "bad order", "bug");
        JsonNode dead = rest.get(ORDERS + "/dead");
        assertThat(dead.findValuesAsText("payload")).containsExactly(order(1));
        assertThat(dead.findValuesAsText("last_error")).containsExactly("bad order");
        assertThat(rest.post(ORDERS + "/pull", "{'max':10}").findValuesAsText("payload"))
                .containsExactlyInAnyOrder(order(2), order(14));
        assertThat(rest.post(BILLING + "/undo", "").path("restored").asInt()).isEqualTo(5);
    }

    /** The will, the retained message's expiry and the retry all come due. */
    private static void checkTimers(FixtureServer server) {
        server.rest.put(ORDERS, "{'ack_timeout':'1h'}");
        try (RawClient watcher = server.connect(Hello.v5("watcher")).subscribe("wills/#", 0)) {
            server.advance(Duration.ofMinutes(10));
            assertThat(watcher.message().payload).isEqualTo("gone");
            watcher.subscribe("notice", 0).ping();
        }
        assertThat(server.rest.post(ORDERS + "/pull", "{'max':10,'wait':'30s'}").path("data"))
                .anyMatch(each -> each.path("payload").asText().equals(order(0))
                        && each.path("attempt").asInt() == 2);
    }

    private static void checkSessions(FixtureServer server) {
        try (RawClient device = server.connect(Hello.v5("device").persistent())) {
            Received command = device.ack(device.message());
            assertThat(List.of(command.payload, command.userProperty("by"))).containsExactly("open", "操作员");
            device.offer(9, true, "c/1", "exactly once");
            assertThat(device.release(9).code()).isZero();
            assertThat(payloads(server.rest, "/queue/capped/messages")).containsExactly("three", "exactly once");
            server.rest.publish("cmd/1", "close");
            assertThat(device.message().payload).isEqualTo("close");
        }
        for (int member = 0; member < FixtureWriter.FLEET; member++) {
            try (RawClient device = server.connect(Hello.v5("fleet" + member).persistent())) {
                assertThat(device.take(1).get(0).equals(FixtureWriter.FIRMWARE)).isTrue();
                device.ping();
            }
        }
    }

    private static List<String> payloads(RestClient rest, String path) {
        return rest.get(path).findValuesAsText("payload");
    }
}
