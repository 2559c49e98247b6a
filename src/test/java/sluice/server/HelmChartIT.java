package sluice.server;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.worker.GroupUnderTest.eventually;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.config.LocalServer;
import sluice.servers.Kafka;
import sluice.testing.RestClient;
import sluice.testing.ServerProcess;

/** Renders the chart, and plays Kubernetes' part: it lays out each pod's files and variables, and runs its commands on loopback. */
class HelmChartIT {
    private static final String CHART = "packaging/helm/sluice";
    private static final String API_KEY = "admin:a-secret-for-the-tests";
    private static final String VALUES = """
            image.repository=registry.example/sluice
            config=queues.orders.topic_filter = orders
            prometheus.enabled=true
            keda.prometheusUrl=http://prometheus:9090
            keda.workers[0].deployment=orders-worker
            keda.workers[0].queue=orders
            """;

    @TempDir
    Path directory;

    private final List<Process> pods = new ArrayList<>();
    private List<JsonNode> objects;

    @AfterEach
    void endPods() {
        pods.forEach(pod -> pod.destroyForcibly().onExit().join());
    }

    private String run(ProcessBuilder command, int status) throws Exception {
        Path output = Files.createTempFile(directory, "output", "");
        int exit = command.redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start()
                .waitFor();
        assertThat(exit).as(Files.readString(output)).isEqualTo(status);
        return Files.readString(output);
    }

    private void render(String values) throws Exception {
        String set = "--set=" + String.join(",", values.lines().toList());
        assertThat(run(new ProcessBuilder("helm", "lint", "--strict", CHART, set), 0))
                .contains("0 chart(s) failed");
        String yaml = run(
                new ProcessBuilder("helm", "template", "sluice", CHART, "--namespace", "t" + UUID.randomUUID(), set),
                0);
        objects = new YAMLMapper()
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(yaml)
                .readAll();
    }

    private JsonNode object(String kind) {
        return objects.stream()
                .filter(each -> each.path("kind").asText().equals(kind))
                .findFirst()
                .orElseThrow();
    }

    private JsonNode container() {
        return object("StatefulSet").at("/spec/template/spec/containers/0");
    }

    /** Moves the pod's absolute paths into its folder. */
    private String within(String pod, String text) {
        return text.replaceAll("/(etc|var/lib)/sluice", directory.resolve(pod) + "$0");
    }

    private ProcessBuilder in(String pod, ProcessBuilder command) {
        Map<String, String> references = Map.of(
                "metadata.name",
                pod,
                "status.podIP",
                "127.0.0.1",
                "cluster-secret",
                "0123456789abcdef0123456789abcdef");
        for (JsonNode variable : container().path("env")) {
            String reference = variable.findPath("fieldPath")
                    .asText(variable.findPath("key").asText());
            command.environment()
                    .put(
                            variable.path("name").asText(),
                            variable.has("value")
                                    ? within(pod, variable.path("value").asText())
                                    : references.get(reference));
        }
        return command;
    }

    private RestClient start(String pod) throws Exception {
        Path secret = Files.createDirectories(Path.of(within(pod, "/etc/sluice/secret")));
        Files.writeString(
                secret.resolve("api_keys.txt"), "prometheus:another-long-secret:viewer:monitoring\n" + API_KEY);
        Files.writeString(secret.resolve("users.txt"), "");
        Path config = Files.createDirectories(Path.of(within(pod, "/etc/sluice/config")))
                .resolve("sluice.conf");
        Files.writeString(
                config, within(pod, object("ConfigMap").at("/data/sluice.conf").asText()));

        List<String> arguments = container()
                .path("args")
                .valueStream()
                .map(word -> within(pod, word.asText()))
                .toList();
        ProcessBuilder serve = in(pod, ServerProcess.command(directory, List.of(), arguments));
        Stream.of("LISTENERS__TCP__DEFAULT", "HTTP", "CLUSTER")
                .forEach(block -> serve.environment().put("SLUICE_" + block + "__BIND", "127.0.0.1:0"));
        serve.environment().put("SLUICE_STORAGE__MIN_FREE", "0");
        Path log = directory.resolve(pod + ".log");
        Process process =
                serve.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        pods.add(process);
        eventually().until(() -> !process.isAlive() || Files.readString(log).contains("\"event\":\"server_ready\""));
        assertThat(process.isAlive()).as(Files.readString(log)).isTrue();

        String url = LocalServer.read(Path.of(serve.environment().get("SLUICE_DATA_DIR")))
                .url();
        run(
                new ProcessBuilder(
                        "curl",
                        "-fsS",
                        "--noproxy",
                        "*",
                        "--retry",
                        "20",
                        "--retry-all-errors",
                        url + container().at("/startupProbe/httpGet/path").asText()),
                0);
        return new RestClient(url, API_KEY);
    }

    @Test
    void oneServerStartsAndHasTheFigureThatKedaAsksFor() throws Exception {
        render(VALUES);
        assertThat(object("StatefulSet").at("/spec/replicas").asInt()).isOne();
        assertThat(object("ServiceMonitor").at("/spec/endpoints/0/port").asText())
                .isEqualTo("http");
        RestClient rest = start("sluice-0");
        rest.publish("orders", "m");

        String query =
                object("ScaledObject").at("/spec/triggers/0/metadata/query").asText();
        assertThat(query).contains("queue=\"orders\"", "group=\"default\"");
        String figure = query.substring("max(".length(), query.indexOf('{'));
        eventually().untilAsserted(() -> assertThat(rest.scrape()).contains("# TYPE " + figure + " "));
    }

    @Test
    void aMissingValueIsNamed() throws Exception {
        assertThat(run(new ProcessBuilder("helm", "template", CHART), 1)).contains("image.repository must name");
    }

    @Test
    void aClustersNodeHandsItsShardsOverBeforeItStops() throws Exception {
        render(VALUES + "cluster.enabled=true\ncluster.replicationFactor=1\ncluster.kafkaBootstrapServers="
                + Kafka.shared().address());
        start("sluice-0").publish("orders", "m");
        RestClient other = start("sluice-1");

        Path launcher = Files.writeString(
                directory.resolve("sluice"),
                "#!/bin/sh\nexec '"
                        + String.join(
                                "' '",
                                ServerProcess.command(directory, List.of(), List.of())
                                        .command()) + "' \"$@\"\n");
        assertThat(launcher.toFile().setExecutable(true)).isTrue();
        ProcessBuilder preStop = new ProcessBuilder(container()
                .at("/lifecycle/preStop/exec/command")
                .valueStream()
                .map(JsonNode::asText)
                .toList());
        preStop.environment().merge("PATH", directory.toString(), (path, ours) -> ours + ":" + path);
        assertThat(run(in("sluice-0", preStop), 0)).contains("drained");

        assertThat(other.get("/cluster").path("shards").findValuesAsText("owner"))
                .hasSize(6)
                .containsOnly("sluice-1");
        assertThat(other.progress("orders", "default").path("lag").asInt()).isOne();
    }
}
