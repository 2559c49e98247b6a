package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.cluster.journal.ReplicaPosition;
import sluice.cluster.journal.Replicas;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.store.BackupWriter;
import sluice.store.DataDirectory;
import sluice.store.Snapshot;
import sluice.store.Store;
import sluice.testing.RestClient;

/** Writes target/fixture.zip, with what {@link StoredFormatIT} expects. It is no *IT, so it runs only when named. */
class FixtureWriter {
    static final String ORDERS = "/queue/orders/groups/default";
    static final String BILLING = "/queue/orders/groups/billing";
    static final ReplicaPosition POSITION =
            new ReplicaPosition(42, 1772442000000L, 7, true, new ReplicaPosition.Checkpoint(5, true, 900, 3));
    static final int FLEET = 8;
    static final String FIRMWARE = "x".repeat(900_000);

    private static final Path FILE = Path.of("target/fixture.zip");

    static String order(int seq) {
        String key = seq < 3 ? List.of("retried", "dead", "redriven").get(seq) : "订单";
        return "{\"device_id\":\"d\",\"seq\":" + seq + ",\"key\":\"" + key + "\",\"ts\":\"2026-03-02T08:59:00Z\"}";
    }

    @Test
    void write(@TempDir Path home) throws IOException {
        Files.deleteIfExists(FILE);
        try (FixtureServer server = new FixtureServer(home, FixtureServer.START, UnaryOperator.identity())) {
            fillQueues(server.rest);
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> {
                        server.advance(Duration.ofSeconds(1));
                        return !server.rest
                                .get(ORDERS + "/history?span=5m")
                                .path("data")
                                .isEmpty();
                    });
        }
        try (DataDirectory directory = DataDirectory.open(home.resolve("data"))) {
            Replicas.place(directory, POSITION);
        }
        try (FixtureServer server = new FixtureServer(
                home,
                FixtureServer.START.plusSeconds(60),
                store -> savedWhileItHolds(Kind.FAN_OUT_PROGRESS, FILE, store))) {
            server.rest.publish("o/1", order(15));
            fillSessions(server);
            await().until(() -> Files.exists(FILE));
        }
        compress(FILE);
    }

    /** A backup's entries are not compressed, and the firmware would make the file too large to keep. */
    static void compress(Path file) throws IOException {
        byte[] backup = Files.readAllBytes(file);
        try (ZipInputStream in = new ZipInputStream(new ByteArrayInputStream(backup));
                ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(file))) {
            for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                out.putNextEntry(new ZipEntry(entry.getName()));
                in.transferTo(out);
            }
        }
    }

    private static void fillQueues(RestClient rest) {
        rest.put("/queues/config", "{'gc_interval':'2h'}");
        rest.put(BILLING, "{'ack_timeout':'7m'}");
        for (int seq = 0; seq < 15; seq++) {
            rest.publish("o/1", order(seq));
        }
        rest.publish("o/1", order(0));
        rest.publish("s/pump", "off", "on");
        rest.publish("c/1", "one", "two", "three");

        for (int round = 0; round < 11; round++) {
            for (JsonNode delivery :
                    rest.post(ORDERS + "/pull", "{'max':10,'wait':'10s'}").path("data")) {
                String result = switch (delivery.path("key").asText()) {
                    case "retried" -> "'outcome':'retry','reason':'busy database','delay':'10m'";
                    case "dead" -> "'outcome':'reject','reason':'bad order'";
                    case "redriven" -> "'outcome':'reject','reason':'bug'";
                    default -> "'outcome':'ack'";
                };
                rest.post(
                        ORDERS + "/settle",
                        "{'results':[{'receipt':'" + delivery.path("receipt").asText() + "'," + result + "}]}");
            }
        }
        rest.post(ORDERS + "/dead/redrive", "{'reason':'bug'}");
        rest.post(BILLING + "/reset", "{'mode':'skip','to':{'offset':5}}");
    }

    private static void fillSessions(FixtureServer server) {
        try (RawClient device = server.connect(Hello.v5("device").persistent().will("wills/device", 300))) {
            device.subscribe("cmd/#", 1).offer(9, false, "c/1", "exactly once");
        }
        await().until(() ->
                !server.rest.get("/clients/device").path("connected").asBoolean());
        for (int member = 0; member < FLEET; member++) {
            server.connect(Hello.v5("fleet" + member).persistent())
                    .subscribe("firmware", 1)
                    .disconnect();
        }
        try (RawClient operator = server.connect(Hello.v5("operator"))) {
            operator.publish("cmd/1", "open", Bytes.userProperty("by", "操作员"));
            List<String> ids = server.rest.get("/queue/orders/messages").findValuesAsText("id");
            assertThat(ids).hasSize(16);
            operator.retain("ids", String.join(",", ids));
            operator.send(operator.publishPacket(
                            3, 100, "notice", "soon gone", Bytes.of(0x02).u32(200)))
                    .expect(Received.PUBACK);
            operator.publish("firmware", FIRMWARE);
        }
    }

    /** Saves the store the first time that it has a kind of record which is on disk for a few batches only. */
    static Store savedWhileItHolds(Kind kind, Path file, Store store) {
        return (Store) Proxy.newProxyInstance(
                Store.class.getClassLoader(), new Class<?>[] {Store.class}, (proxy, method, arguments) -> {
                    Object result = method.invoke(store, arguments);
                    if (method.getName().equals("commit")
                            && !Files.exists(file)
                            && store.last(
                                            kind.key().toBytes(),
                                            Records.end(kind.key().toBytes()))
                                    != null) {
                        try (Snapshot snapshot = store.snapshot();
                                OutputStream out = Files.newOutputStream(file)) {
                            BackupWriter backup = new BackupWriter(out, 1);
                            for (Snapshot.Piece piece = snapshot.next(); piece != null; piece = snapshot.next()) {
                                backup.add(0, piece);
                            }
                            backup.finish();
                        }
                    }
                    return result;
                });
    }
}
