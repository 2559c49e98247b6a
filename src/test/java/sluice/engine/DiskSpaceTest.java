package sluice.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.engine.state.EngineSettings;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.queue.spec.Before;
import sluice.simulation.Simulation;
import sluice.store.DataDirectory;

/** Removed messages really leave the disk, also where queues share files. */
class DiskSpaceTest {
    private static final long MB = 1 << 20;

    private final AtomicLong skewMs = new AtomicLong();
    private final SplittableRandom random = new SplittableRandom(1);
    private DataDirectory directory;
    private Engine engine;

    @BeforeEach
    void start(@TempDir Path path) {
        directory = DataDirectory.open(path);
        engine = Engine.open(
                1,
                shard -> directory.openShard(0),
                directory::freeBytes,
                new EngineSettings(() -> Instant.now().plusMillis(skewMs.get()), ZoneOffset.UTC, 0));
    }

    @AfterEach
    void stop() {
        engine.close();
        directory.close();
    }

    private void create(String name, String settings) {
        engine.queues()
                .create(
                        Simulation.json(
                                "name = " + name + ", topic_filter = " + name + ", is_lastvalue = false\n" + settings),
                        "test")
                .join();
    }

    private void publishMegabyte(String topic) {
        engine.publisher()
                .publish(IntStream.range(0, 256)
                        .mapToObj(i -> {
                            byte[] payload = new byte[4096];
                            random.nextBytes(payload);
                            return new Message(
                                    topic, payload, 1, false, Sender.named("device" + i), MessageProperties.NONE);
                        })
                        .toList())
                .join();
    }

    private long megabytesOnDisk() {
        return Arrays.stream(directory.path().resolve("shards/0").toFile().listFiles())
                        .mapToLong(java.io.File::length)
                        .sum()
                / MB;
    }

    @Test
    void aPurgeFreesTheDiskAtOnceAndSparesANeighbour() {
        create("big", "");
        create("small", "");
        for (int i = 0; i < 48; i++) {
            publishMegabyte(i % 8 == 0 ? "small" : "big");
        }
        assertThat(megabytesOnDisk()).isGreaterThan(45);
        assertThat(engine.queues().purge("big", false, Before.END, "test").join())
                .isEqualTo(42 * 256);
        assertThat(megabytesOnDisk()).isBetween(6L, 8L);
        assertThat(engine.consumers()
                        .pull("small", "default", "w", "", 500, 0, CompletableFuture.completedFuture(true))
                        .join())
                .hasSize(500);
    }

    @Test
    void garbageCollectionFreesWhatRetentionRemoved() {
        create("q", "data_retention_period = 30m");
        IntStream.range(0, 20).forEach(i -> publishMegabyte("q"));
        skewMs.set(Duration.ofHours(1).toMillis());
        await().atMost(Duration.ofSeconds(30)).until(() -> megabytesOnDisk() == 0);
    }

    @Test
    void aDeletedQueueGivesItsDiskBack() {
        create("q", "");
        IntStream.range(0, 20).forEach(i -> publishMegabyte("q"));
        engine.queues().delete("q", "test").join();
        await().atMost(Duration.ofSeconds(30)).until(() -> megabytesOnDisk() == 0);
    }

    @Test
    void aLastValueQueueKeepsLittleMoreThanItsLiveKeys() {
        create("q", "is_lastvalue = true");
        IntStream.range(0, 40).forEach(i -> publishMegabyte("q"));
        skewMs.set(Duration.ofHours(1).toMillis());
        await().atMost(Duration.ofSeconds(30)).until(() -> megabytesOnDisk() <= 3);
    }
}
