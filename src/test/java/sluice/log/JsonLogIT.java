package sluice.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.setting.Json;
import sluice.testing.ServerProcess;

class JsonLogIT {
    @Test
    void everyLineOfBothOutputsIsJson(@TempDir Path directory) {
        try (ServerProcess server = ServerProcess.start(directory, "log.format = json")) {
            server.editConfig("log.format = text");
            assertThat(server.rest()
                            .post("/reload", "{}")
                            .path("restart_needed")
                            .toString())
                    .contains("log.format");
            assertThat(server.stop()).isZero();

            List<JsonNode> entries = server.log()
                    .lines()
                    .filter(line -> !line.startsWith("Picked up JAVA_TOOL_OPTIONS"))
                    .map(line -> Json.read(line.getBytes(StandardCharsets.UTF_8)))
                    .toList();
            assertThat(entries)
                    .map(entry -> entry.path("event").asText())
                    .containsSubsequence("api_key_generated", "server_ready", "reloaded", "server_stopped");
            assertThat(entries)
                    .anyMatch(entry -> entry.at("/fields/http").asText().equals(server.url()));
        }
    }
}
