package sluice.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.auth.UsersFile;
import sluice.config.ConfigSource;
import sluice.config.ConfigTree;
import sluice.engine.Engine;
import sluice.store.StoreException;
import sluice.testing.RestClient;
import sluice.testing.TestServer;

class ReloadIT {
    private static final String KEYS = "api_key.bootstrap_file = keys.txt\n";
    private static final String ORDERS = "queues.orders { topic_filter = \"o/#\", is_lastvalue = false }\n";

    @TempDir
    Path directory;

    private TestServer server;
    private RestClient admin;

    @BeforeEach
    void start() throws IOException {
        Files.writeString(directory.resolve("keys.txt"), "old:secret\n");
        server = TestServer.start(directory, KEYS + ORDERS);
        admin = server.rest();
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private int statusFor(String apiKey) {
        return new RestClient(server.url(), apiKey).send("GET", "/queues", "").status();
    }

    @Test
    void appliesQueuesAndKeys() throws IOException {
        Files.writeString(directory.resolve("keys.txt"), "new:secret\n");
        server.editConfig(KEYS + ORDERS + "queues.orders.groups.billing.ttl = 1m");

        assertThat(admin.post("/reload", ""))
                .hasToString(
                        "{\"users\":0,\"queues\":1,\"sources\":0,\"sinks\":0,\"restart_needed\":[],\"overridden\":[]}");

        assertThat(statusFor("old:secret")).isEqualTo(401);
        assertThat(server.rest().get("/queue/orders/groups/billing").path("ttl").asLong())
                .isEqualTo(60_000);
    }

    @Test
    void appliesTheEditedKeysOfSharedLimitsAndKeepsLiveChanges() {
        String queues = KEYS + ORDERS + "queues.orders.groups.default.rate_limit.shared = sms\n";
        server.editConfig(queues);
        assertThat(admin.send("POST", "/reload", "").body()).contains("sluice.conf:4: ", "there is no rate limit");

        server.editConfig(queues + "rate_limits.sms { rate = 20, burst = 5 }");
        admin.post("/reload", "");
        admin.put("/rate_limits/sms", "{'burst': 7}");
        server.editConfig(queues + "rate_limits.sms { rate = 30, burst = 5 }");

        assertThat(admin.post("/reload", "").path("restart_needed")).isEmpty();
        assertThat(admin.get("/rate_limits/sms").toString())
                .contains("\"rate\":30,\"burst\":7", "\"queue\":\"orders\"");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "auth.no_mtach = deny",
                "queues.orders.topic_filter = other",
                "mq.max_queue_count = 1",
                "mq { = }"
            })
    void appliesNothingIfAnythingIsRefused(String mistake) throws IOException {
        Files.writeString(directory.resolve("keys.txt"), "new:secret\n");
        server.editConfig(KEYS + ORDERS + "queues.more { topic_filter = m, is_lastvalue = true }\n" + mistake);

        RestClient.Response reply = admin.send("POST", "/reload", "");

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.json().path("message").asText())
                .contains("sluice.conf:5: ")
                .endsWith("Nothing was reloaded.");
        assertThat(statusFor("new:secret")).isEqualTo(401);
        assertThat(admin.send("GET", "/queue/more", "").status()).isEqualTo(404);
    }

    @Test
    void aShardThatFailsMidwayIsReportedAndGetsItsPartLater() throws IOException {
        String sharded = KEYS.replace("keys.txt", "../keys.txt") + "storage.shards = 3\n";
        try (TestServer three = TestServer.start(directory.resolve("three"), sharded)) {
            Engine engine = three.engine();
            RestClient old = three.rest();
            engine.shards().get(1).runtime().tell(state -> {
                await().until(() -> !engine.catalog().queues().isEmpty());
                throw new StoreException("The disk broke.");
            });
            Files.writeString(directory.resolve("keys.txt"), "new:secret\n");
            three.editConfig(sharded + "queues { a.topic_filter = a, b.topic_filter = b }");

            RestClient.Response reply = old.send("POST", "/reload", "");

            assertThat(reply.status()).isEqualTo(503);
            assertThat(reply.body()).contains("The reload is in force, but not yet everywhere", "The disk broke.");
            RestClient renewed = new RestClient(three.url(), "new:secret");
            await().until(() -> renewed.get("/queues").path("data").size() == 2);
        }
    }

    @Test
    void aBrokenKeyFileKeepsTheQueuesFromChanging() throws IOException {
        Files.writeString(directory.resolve("keys.txt"), "hunter2\n");
        server.editConfig(KEYS + ORDERS + "queues.more { topic_filter = m, is_lastvalue = true }");

        assertThat(admin.send("POST", "/reload", "").body())
                .contains("keys.txt, line 1")
                .doesNotContain("hunter2");
        assertThat(admin.send("GET", "/queue/more", "").status()).isEqualTo(404);
    }

    @Test
    void namesTheKeysThatNeedARestartUntilThereIsOne() {
        UsersFile.add(server.dataDir().resolve("users.txt"), "pump", "secret".toCharArray());
        server.editConfig(KEYS + ORDERS + "http.max_connections = 9, data_dir = moved, mq.gc_interval = 2h");

        for (int time = 0; time < 2; time++) {
            assertThat(admin.post("/reload", ""))
                    .hasToString(
                            "{\"users\":1,\"queues\":1,\"sources\":0,\"sinks\":0,\"restart_needed\":[\"data_dir\",\"http.max_connections\"],\"overridden\":[]}");
        }
    }

    @Test
    void whatAReloadChangesIsInTheAuditLogWithoutItsSecrets() throws IOException {
        Files.writeString(directory.resolve("keys.txt"), "old:secret\nboss:hunter2\n");
        UsersFile.add(server.dataDir().resolve("users.txt"), "pump", "hunter2".toCharArray());
        server.editConfig(KEYS + ORDERS + "sources.webhook.token = hunter2, auth.no_match = deny");

        admin.post("/reload", "");

        JsonNode entry = admin.get("/audit?action=reload").at("/data/0");
        assertThat(entry.path("actor").asText()).isEqualTo("old");
        assertThat(entry.path("detail").toString())
                .contains(
                        "boss (administrator)", "\"users_added\":[\"pump\"]", "auth.no_match", "sources.webhook.token")
                .doesNotContain("hunter2");
    }

    @Test
    void anEditThatTheEnvironmentOverridesIsNamed() throws IOException {
        Path file = Files.writeString(directory.resolve("other.conf"), "auth.no_match = allow");
        ConfigSource source = new ConfigSource(file, Map.of("SLUICE_AUTH__NO_MATCH", "allow"), List.of());
        ConfigTree before = ConfigTree.load(source);
        assertThat(ConfigTree.load(source).overriddenEditsSince(before)).isEmpty();

        Files.writeString(file, "auth.no_match = deny");

        assertThat(ConfigTree.load(source).overriddenEditsSince(before)).containsExactly("auth.no_match");
    }
}
