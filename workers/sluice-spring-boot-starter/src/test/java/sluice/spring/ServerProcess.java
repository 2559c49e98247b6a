package sluice.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.StringReader;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Properties;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** The server of this checkout, on free loopback ports that it keeps when it is killed and started again. */
final class ServerProcess {
    static final String API_KEY = "tests:a-secret-for-the-tests";
    static final String PASSWORD = "a-password-for-the-tests";

    private final Path directory;
    private Process process;
    String url = "http://127.0.0.1:0";
    String mqtt = "127.0.0.1:0";

    /** Its one MQTT user is {@code app}. */
    ServerProcess(Path directory, String hocon) throws Exception {
        this.directory = directory;
        Files.writeString(directory.resolve("keys.txt"), API_KEY);
        Files.writeString(
                directory.resolve("sluice.conf"),
                "data_dir = data, storage.min_free = 0, api_key.bootstrap_file = keys.txt\n" + hocon);
        Process adding = command("user", "add", "app").start();
        try (var in = adding.getOutputStream()) {
            in.write(PASSWORD.getBytes(UTF_8));
        }
        assertThat(adding.waitFor()).as(log()).isZero();
        start();
    }

    static ConditionFactory eventually() {
        return Awaitility.await().atMost(Duration.ofSeconds(90)).pollInterval(Duration.ofMillis(20));
    }

    private ProcessBuilder command(String... words) {
        List<String> line = new ArrayList<>(
                List.of(Path.of("../../bin/sluice").toAbsolutePath().toString()));
        line.addAll(List.of(words));
        line.addAll(List.of("--config", "sluice.conf"));
        ProcessBuilder builder = new ProcessBuilder(line).directory(directory.toFile());
        builder.environment().put("JAVA_OPTS", "-Xmx256m -XX:TieredStopAtLevel=1");
        return builder.redirectErrorStream(true)
                .redirectOutput(directory.resolve("log").toFile());
    }

    private String log() throws IOException {
        return Files.readString(directory.resolve("log"));
    }

    void start() throws IOException {
        process = command("serve", "--mqtt", mqtt, "--http", URI.create(url).getAuthority())
                .start();
        eventually().until(() -> !process.isAlive() || log().contains("Sluice is ready"));
        assertThat(process.isAlive()).as(log()).isTrue();
        Properties addresses = new Properties();
        addresses.load(new StringReader(Files.readString(directory.resolve("data/server.properties"))));
        url = addresses.getProperty("url");
        mqtt = addresses.getProperty("mqtt");
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    /** @param route of the queue's default group */
    JsonNode get(String queue, String route) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(
                        URI.create(url + "/api/v5/queue/" + queue + "/groups/default/" + route))
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(API_KEY.getBytes(UTF_8)))
                .build();
        return new ObjectMapper()
                .readTree(HttpClient.newHttpClient()
                        .send(request, HttpResponse.BodyHandlers.ofString())
                        .body());
    }
}
