package sluice.mqtt;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.store.DataDirectory;
import sluice.testing.RestClient;

/** Writes target/fixture-partitions.zip: a queue raised from one part to three, with a backlog. It runs only when named. */
class PartitionedFixtureWriter {
    static final int KEYS = 12;

    static void publish(RestClient rest, int from, int to) {
        rest.publish(
                "o/1",
                IntStream.range(from, to)
                        .mapToObj(seq -> "{\"device_id\":\"d\",\"seq\":" + seq + ",\"key\":\"k" + seq % KEYS + "\"}")
                        .toArray(String[]::new));
    }

    @Test
    void write(@TempDir Path home) throws IOException {
        try (DataDirectory directory = DataDirectory.open(home.resolve("data"))) {
            directory.shardCount().growTo(3);
        }
        try (FixtureServer server = new FixtureServer(home, FixtureServer.START, UnaryOperator.identity());
                OutputStream out = Files.newOutputStream(Path.of("target/fixture-partitions.zip"))) {
            publish(server.rest, 100, 124);
            server.rest.put("/queue/orders", "{'partitions':3}");
            publish(server.rest, 124, 148);
            server.backUpTo(out);
        }
        FixtureWriter.compress(Path.of("target/fixture-partitions.zip"));
    }
}
