package sluice.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import com.hivemq.client.mqtt.mqtt5.message.publish.puback.Mqtt5PubAckReasonCode;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.testing.ServerProcess;

/** A real file system runs out of room. */
class FullDiskIT {
    private static final int DISK_MB = 256;
    private static final int BULK_BYTES = 256 << 10;
    private static final String QUEUES = """
            queues.plain { topic_filter = "t/#", is_lastvalue = false }
            queues.finished { topic_filter = finished, is_lastvalue = false }
            queues.bulk { topic_filter = bulk, is_lastvalue = false }
            """;

    @TempDir
    Path directory;

    private final Readings readings = new Readings();
    private final SplittableRandom random = new SplittableRandom(1);
    private int bulkAcknowledged;

    @Test
    void atTheFloorFinishedMessagesGoAndThenPublishersWaitForConsumers() throws IOException {
        try (LoopDisk disk = new LoopDisk(directory.resolve("data"), DISK_MB);
                ServerProcess server = ServerProcess.start(directory, QUEUES + "storage.min_free = 96MB");
                Mqtt client = new Mqtt(server.mqttPort())) {
            publishReadings(client);
            IntStream.range(0, 40)
                    .forEach(each -> client.publish("finished", noise()).join());
            server.rest().post("/queue/finished/groups/default/reset", "{'to':'now'}");

            assertThatThrownBy(() -> publishBulkUntilRefused(client))
                    .cause()
                    .isInstanceOfSatisfying(Mqtt5PubAckException.class, refusal -> {
                        assertThat(refusal.getMqttMessage().getReasonCode())
                                .isEqualTo(Mqtt5PubAckReasonCode.QUOTA_EXCEEDED);
                        assertThat(refusal.getMqttMessage()
                                        .getReasonString()
                                        .orElseThrow()
                                        .toString())
                                .contains("storage.min_free");
                    });
            await().atMost(Mqtt.PATIENCE).until(() -> messages(server, "finished") == 0);
            assertThat(messages(server, "bulk")).isEqualTo(bulkAcknowledged);

            assertNothingLost(server);
            client.consume("bulk", payload -> {});
            Mqtt.awaitNoLag(server.rest(), "bulk", "default");
            await().atMost(Mqtt.PATIENCE).until(() -> disk.freeBytes() > 128 << 20);
            awaitWrites(server);
            assertThat(server.log()).doesNotContain("ERROR");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whenAnotherProgramTakesTheLastByteConsumersDrainAndFreeTheDisk(boolean restarted) throws IOException {
        try (LoopDisk disk = new LoopDisk(directory.resolve("data"), DISK_MB);
                ServerProcess server = ServerProcess.start(directory, QUEUES + "storage.min_free = 16MB")) {
            try (Mqtt client = new Mqtt(server.mqttPort())) {
                publishReadings(client);
                IntStream.range(0, 200)
                        .forEach(each -> client.publish("bulk", noise()).join());
            }
            if (restarted) {
                server.kill();
            }
            fillUntilRefused(server, restarted);
            if (restarted) {
                server.restart();
            }
            await().atMost(Mqtt.PATIENCE).until(() -> server.log().contains("disk_reserve_released"));
            AtomicInteger drained = new AtomicInteger();
            await().atMost(Mqtt.PATIENCE).ignoreExceptions().untilAsserted(() -> {
                try (Mqtt consumer = new Mqtt(server.mqttPort())) {
                    consumer.consume("bulk", payload -> drained.incrementAndGet());
                    Mqtt.awaitNoLag(server.rest(), "bulk", "default");
                }
            });
            assertThat(drained).hasValueGreaterThanOrEqualTo(200);
            awaitWrites(server);
            assertNothingLost(server);
            assertThat(disk.freeBytes()).isGreaterThan(16 << 20);
        }
    }

    @Test
    void shardsWhoseLogsTogetherExceedTheReserveStartOnAFullDisk() throws IOException {
        List<String> queues = List.of("bulk", "finished", "plain");
        try (LoopDisk disk = new LoopDisk(directory.resolve("data"), DISK_MB);
                ServerProcess server =
                        ServerProcess.start(directory, QUEUES + "storage { min_free = 16MB, shards = 3 }")) {
            Path reserve = server.dataDir().resolve("RESERVE");
            long reserveBytes = server.dataDir().toFile().getTotalSpace() / 4;
            await().until(() -> Files.exists(reserve) && Files.size(reserve) >= reserveBytes);
            try (Mqtt client = new Mqtt(server.mqttPort())) {
                for (int each = 0; each < 85; each++) {
                    List.of("bulk", "finished", "t/1")
                            .forEach(topic -> client.publish(topic, noise()).join());
                }
            }
            server.kill();
            try (Stream<Path> files = Files.walk(server.dataDir())) {
                List<Long> logs = files.filter(file -> file.toString().endsWith(".wal"))
                        .map(file -> file.toFile().length())
                        .toList();
                assertThat(logs).hasSize(3).allMatch(bytes -> bytes > reserveBytes / 3);
            }
            fillUntilRefused(server, true);
            assertThat(disk.freeBytes()).isLessThan(1 << 20);

            server.restart();

            assertThat(queues).map(queue -> messages(server, queue)).containsOnly(85L);
        }
    }

    /** Takes the space that is free now, and not what the server frees in answer. */
    private static void fillUntilRefused(ServerProcess server, boolean stopped) throws IOException {
        if (!stopped) {
            server.signal("STOP");
        }
        assertThatThrownBy(() -> fill(server.dataDir().resolve("another-program")))
                .hasMessageContaining("No space left");
        if (!stopped) {
            server.signal("CONT");
        }
    }

    @Test
    void withNoByteLeftNothingIsAcknowledgedAndServiceResumesByItself() throws IOException {
        try (LoopDisk disk = new LoopDisk(directory.resolve("data"), DISK_MB);
                ServerProcess server = ServerProcess.start(directory, QUEUES);
                Mqtt client = new Mqtt(server.mqttPort())) {
            publishReadings(client);
            Path filler = server.dataDir().resolve("another-program");
            await().until(() -> server.dataDir().resolve("RESERVE").toFile().length() > 32 << 20);
            await().atMost(Mqtt.PATIENCE).until(() -> {
                assertThatThrownBy(() -> fill(filler)).hasMessageContaining("No space left");
                return server.log().contains("disk_reserve_released") && disk.freeBytes() < 1 << 20;
            });

            assertThatThrownBy(() -> publishBulkUntilRefused(client)).isInstanceOf(CompletionException.class);
            assertThat(server.log()).contains("shard_failed", "No space left on device");

            Files.delete(filler);
            awaitWrites(server);
            assertNothingLost(server);
            assertThat(messages(server, "bulk")).isBetween((long) bulkAcknowledged, bulkAcknowledged + 1L);
        }
    }

    private void publishReadings(Mqtt client) {
        IntStream.range(0, 500)
                .mapToObj(each -> client.publish(readings, readings.next()))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void publishBulkUntilRefused(Mqtt client) {
        for (; bulkAcknowledged < (DISK_MB << 20) / BULK_BYTES; bulkAcknowledged++) {
            client.publish("bulk", noise()).join();
        }
    }

    private byte[] noise() {
        byte[] noise = new byte[BULK_BYTES];
        random.nextBytes(noise);
        return noise;
    }

    private static void fill(Path file) throws IOException {
        try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            for (int megabytes = 0; megabytes < DISK_MB; megabytes++) {
                out.write(new byte[1 << 20]);
            }
        }
    }

    private void awaitWrites(ServerProcess server) {
        await().atMost(Mqtt.PATIENCE).ignoreException(CompletionException.class).untilAsserted(() -> {
            try (Mqtt client = new Mqtt(server.mqttPort())) {
                client.publish(readings, readings.next()).join();
            }
        });
    }

    private void assertNothingLost(ServerProcess server) {
        History.assertNoneLost("plain", readings.acknowledged(), Mqtt.drain(server.mqttPort(), server.rest(), "plain"));
    }

    private static long messages(ServerProcess server, String queue) {
        return server.rest().get("/queue/" + queue + "/stats").path("messages").asLong();
    }
}
