package sluice.fault;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.testing.ServerProcess;

/** After kill -9 the kernel still writes out what the server wrote. After a power cut, only what was synced is there. */
class PowerLossIT {
    private static final int CYCLES = Integer.getInteger("sluice.power_cuts", 2);
    private static final long SEED = Long.getLong("sluice.seed", 1);

    @TempDir
    Path directory;

    private final History history = new History(SEED);
    private int bulkAcknowledged;

    @ParameterizedTest
    @MethodSource("sluice.fault.History#shardCounts")
    void nothingConfirmedIsLostWithTheUnsyncedWrites(int shards) throws IOException {
        SplittableRandom random = new SplittableRandom(SEED);
        try (LoopDisk disk = new LoopDisk(directory.resolve("data"), 768 + 16 * CYCLES);
                ServerProcess server = ServerProcess.start(
                        directory,
                        History.configWith(shards) + "queues.bulk { topic_filter = bulk, is_lastvalue = false }")) {
            for (int cycle = 0; cycle < CYCLES; cycle++) {
                try (Load load = new Load(history, server)) {
                    // The first cut comes early, when all rests on how the directory was created.
                    if (cycle > 0) {
                        load.runRoundAnd(random.nextInt(2000));
                    }
                    if (cycle % 2 == 1) {
                        fillLogTwice(server, random.nextInt(64));
                    }
                    load.floodAndKill(server, 200 + random.nextInt(2000));
                }
                disk.cutPower();
                server.restart();
            }
            assertThat(server.rest().get("/queue/bulk/stats").path("messages").asInt())
                    .isEqualTo(bulkAcknowledged);
            history.verifyAllShards(server);
        }
    }

    /** So that the cut comes while a file of the write-ahead log is being overwritten. Zeros take little room in the tables. */
    private void fillLogTwice(ServerProcess server, int moreMegabytes) {
        try (Mqtt client = new Mqtt(server.mqttPort())) {
            for (int i = 0; i < 130 + moreMegabytes; i++, bulkAcknowledged++) {
                client.publish("bulk", new byte[1_040_000]).join();
            }
        }
    }

    @Test
    void theSameCheckFailsIfSyncsDoNothing() throws IOException {
        try (LoopDisk disk = new LoopDisk(directory.resolve("data"), 256);
                ServerProcess server = ServerProcess.start(directory, History.CONFIG)) {
            Process strace = fakeSyncs(server);
            try (Load load = new Load(history, server)) {
                load.floodAndKill(server, 200);
            }
            strace.onExit().join();
            assertThat(Files.readString(directory.resolve("syncs.txt"))).contains("INJECTED");
            disk.cutPower();
            server.restart();

            assertThatThrownBy(() -> history.verify(server))
                    .hasMessageContaining("acknowledged messages lost from plain");
        }
    }

    /** Has each of the server's syncs report success without being made. It ends with the server. */
    private Process fakeSyncs(ServerProcess server) throws IOException {
        Process strace = new ProcessBuilder(
                        "strace",
                        "--follow-forks",
                        "--attach=" + server.pid(),
                        "--trace=fsync,fdatasync",
                        "--inject=fsync,fdatasync:retval=0",
                        "--output=" + directory.resolve("syncs.txt"))
                .start();
        assertThat(strace.errorReader().readLine()).contains("attached");
        return strace;
    }
}
