package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.cli.Shell;
import sluice.store.Disk;
import sluice.testing.TestServer;

/** A whole server whose data goes from one shard to several, and on through a backup. */
class MoreShardsIT {
    private static final String QUEUE = "queues.q { topic_filter = \"t/#\", is_lastvalue = false }\n";
    private static final int DEVICES = 12;

    @TempDir
    Path directory;

    private static RawClient device(TestServer server, int number) {
        return RawClient.attempt(server.mqttPort(), Hello.v5("device" + number).persistent());
    }

    private void fill() {
        try (TestServer server = TestServer.start(directory, QUEUE)) {
            for (int number = 0; number < DEVICES; number++) {
                RawClient device = device(server, number).subscribe("cmd", 1);
                device.offer(1, false, "t/1", "unreleased");
                device.disconnect();
            }
            server.rest().publish("cmd", "before");
        }
    }

    private static void assertWhole(TestServer server) {
        assertThat(server.engine().clients().stats().join().value().values().stream()
                        .mapToInt(shard -> shard.sessions())
                        .sum())
                .isEqualTo(DEVICES);
        server.rest().publish("cmd", "after");
        for (int number = 0; number < DEVICES; number++) {
            try (RawClient device = device(server, number)) {
                assertThat(device.take(2)).containsExactly("before", "after");
                device.offer(1, true, "t/1", "unreleased");
                assertThat(device.release(1).code()).isZero();
            }
        }
        assertThat(server.rest().progress("q", "default").path("lag").asInt()).isEqualTo(DEVICES);
    }

    @Test
    void sessionsMoveQueuesStayAndABackupHoldsEveryShard() {
        fill();
        TestServer.start(directory, QUEUE + "storage.shards = 2").close();
        Path backup = directory.resolve("backup.zip");
        try (TestServer server = TestServer.start(directory, QUEUE + "storage.shards = 4")) {
            server.rest().createRegularQueue("later", "u");
            server.rest().publish("u", "in the last shard");
            assertThat(Stream.of("q", "later").map(server.engine().catalog()::shardOf))
                    .containsExactly(0, 3);
            new Shell(server.dataDir()).ok("backup '" + backup + "'");
        }
        new Shell(directory.resolve("restored/data")).ok("restore '" + backup + "'");
        try (TestServer restored = TestServer.start(directory.resolve("restored"), QUEUE)) {
            assertThat(restored.engine().shards().count()).isEqualTo(4);
            assertThat(restored.rest().progress("later", "default").path("lag").asInt())
                    .isOne();
            assertWhole(restored);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1 growing", "3 from 1"})
    void aGrowthThatACrashCutShortIsFinished(String count) throws IOException {
        fill();
        Path shards = directory.resolve("data/shards");
        Path before = Files.createDirectory(directory.resolve("before"));
        for (File file : shards.resolve("0").toFile().listFiles()) {
            Files.copy(file.toPath(), before.resolve(file.getName()));
        }
        TestServer.start(directory, QUEUE + "storage.shards = 3").close();
        Disk.delete(shards.resolve("0"));
        Files.move(before, shards.resolve("0"));
        Files.writeString(shards.resolve("COUNT"), count);
        try (TestServer server = TestServer.start(directory, QUEUE + "storage.shards = 3")) {
            assertWhole(server);
        }
    }

    @Test
    void fewerShardsOrAMissingOneAreRefused() throws IOException {
        TestServer.start(directory, "storage.shards = 2").close();
        assertThatThrownBy(() -> TestServer.start(directory, "storage.shards = 3"))
                .hasMessageContaining("to a multiple of 2");
        assertThatThrownBy(() -> TestServer.start(directory, "storage.shards = 65"))
                .hasMessageContaining("storage.shards");
        Path count = Files.move(directory.resolve("data/shards/COUNT"), directory.resolve("COUNT"));
        assertThatThrownBy(() -> TestServer.start(directory))
                .hasMessageContaining("COUNT should hold the number of shards");
        Files.move(count, directory.resolve("data/shards/COUNT"));
        Disk.delete(directory.resolve("data/shards/1"));
        assertThatThrownBy(() -> TestServer.start(directory)).hasMessageContaining("shards/1 is missing");
    }
}
