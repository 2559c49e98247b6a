package sluice.mqtt;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.record.Kind;

/** Writes a fixture with a cure in force and an open incident. It runs only when named. */
class AutopilotFixtureWriter {
    static final String GROUP = "/queue/held/groups/default";

    private static final Path FIXTURE = Path.of("target/fixture-autopilot.zip");

    @Test
    void write(@TempDir Path home) throws IOException {
        Files.deleteIfExists(FIXTURE);
        try (FixtureServer server = new FixtureServer(
                home, FixtureServer.START, store -> FixtureWriter.savedWhileItHolds(Kind.BAN, FIXTURE, store))) {
            server.rest.post(
                    "/queues",
                    "{'name':'held','topic_filter':'held/#','is_lastvalue':false,'data_retention_period':'50m'}");
            server.rest.put(GROUP, "{'deadline':'30s','autopilot':true}");
            server.rest.publish("held/1", "waits");
            await().atMost(Duration.ofMinutes(2))
                    .pollInterval(Duration.ofSeconds(1))
                    .until(() -> {
                        server.advance(Duration.ofSeconds(2));
                        return !server.rest
                                .get(GROUP + "/autopilot")
                                .path("history")
                                .isEmpty();
                    });
            // The fixture is saved at the first ban, which comes after all of the above.
            server.rest.post("/banned", "{'as':'clientid','who':'last'}");
            await().until(() -> Files.exists(FIXTURE));
        }
        FixtureWriter.compress(FIXTURE);
    }
}
