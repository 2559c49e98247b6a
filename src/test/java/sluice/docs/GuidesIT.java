package sluice.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.servers.ChildServer;
import sluice.servers.MariaDb;
import sluice.testing.ServerProcess;

/** Types the commands of each guide into one bash, as a reader would, and compares what they print with the guide. */
class GuidesIT {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    /** Commands that only look. The server works in the background, so they are repeated until it has caught up. */
    private static final Pattern LOOKS = Pattern.compile("(cat|grep|sql 'SELECT|sluice (lag|doctor|dead ls|sinks)).*");

    @TempDir
    Path checkout;

    /** From the ports and the password in a guide to those of this run. */
    private final Map<String, String> standIns = new HashMap<>();

    @Test
    void aFirstQueueAndWorker() throws Exception {
        follow("first-queue.md", "orders");
    }

    @Test
    void theChineseGuideHasTheSameCommands() throws IOException {
        assertThat(Transcript.steps(guide("first-queue.zh-CN.md")))
                .isEqualTo(Transcript.steps(guide("first-queue.md")));
    }

    @Test
    void anSmsService() throws Exception {
        follow("sms.md", "sms");
    }

    @Test
    void aFleetIntoMySql() throws Exception {
        try (MariaDb database = MariaDb.start()) {
            standIns.putAll(Map.of("3306", "" + database.port(), "change-me", MariaDb.PASSWORD));
            follow("fleet.md", "fleet");
        }
    }

    @Test
    void movingFromEmqx() throws Exception {
        follow("from-emqx.md", "emqx");
    }

    private static String guide(String name) throws IOException {
        return Files.readString(Path.of("docs/guides", name));
    }

    private void follow(String guide, String example) throws Exception {
        Stream.of("1883", "18083", "9000").forEach(port -> standIns.put(port, "" + ChildServer.freePort()));
        copyExample(example);
        List<Transcript.Step> steps = Transcript.steps(withStandIns(guide(guide)));
        assertThat(steps).isNotEmpty();
        Process bash = startBash();
        try {
            for (Transcript.Step step : steps) {
                run(bash, step);
            }
            await("the guide stops what it started")
                    .atMost(PATIENCE)
                    .until(() -> bash.children().findAny().isEmpty());
        } finally {
            bash.descendants().forEach(ProcessHandle::destroyForcibly);
            bash.destroyForcibly();
        }
    }

    private String withStandIns(String text) {
        return Pattern.compile("\\b(" + String.join("|", standIns.keySet()) + ")\\b")
                .matcher(text)
                .replaceAll(found -> standIns.get(found.group()));
    }

    private void copyExample(String name) throws IOException {
        Path copy = Files.createDirectories(checkout.resolve("examples").resolve(name));
        try (Stream<Path> files = Files.list(Path.of("examples", name))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                Path target = Files.copy(file, copy.resolve(file.getFileName()));
                Files.writeString(target, withStandIns(Files.readString(file)));
            }
        }
    }

    private Process startBash() throws IOException {
        ProcessBuilder builder = ServerProcess.command(checkout, List.of(), List.of());
        String java = builder.command().stream().map(word -> "'" + word + "'").collect(Collectors.joining(" "));
        Path launcher = Files.writeString(checkout.resolve("sluice"), "#!/bin/sh\nexec " + java + " \"$@\"\n");
        assertThat(launcher.toFile().setExecutable(true)).isTrue();
        builder.environment()
                .putAll(Map.of(
                        "TMPDIR", checkout.toString(),
                        "SLUICE_STORAGE__MIN_FREE", "0",
                        "SLUICE_HTTP__BIND", withStandIns("127.0.0.1:18083"),
                        "SLUICE_LISTENERS__TCP__DEFAULT__BIND", withStandIns("127.0.0.1:1883")));
        return builder.command("bash")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    private void run(Process bash, Transcript.Step step) throws IOException {
        boolean looks = LOOKS.matcher(step.command()).matches();
        Path once = looks ? null : type(bash, step.command());
        await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInSameThread().untilAsserted(() -> {
            String output = Files.readString(once != null ? once : type(bash, step.command()));
            assertThat(step.isShownBy(output))
                    .withFailMessage(
                            "$ %s%nprinted:%n%s%nand the guide shows:%n%s", step.command(), output, step.output())
                    .isTrue();
        });
    }

    /** Gives the file with the command's output. A program that it left in the background goes on writing to that. */
    private Path type(Process bash, String command) throws IOException {
        Path output = Files.createTempFile(checkout, "output", "");
        Path status = Path.of(output + ".status");
        String line = "{ " + command + "\n} >'" + output + "' 2>&1 </dev/null; echo $? >'" + status + "'\n";
        bash.getOutputStream().write(line.getBytes(UTF_8));
        bash.getOutputStream().flush();
        await(command)
                .atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> status.toFile().length() > 0);
        if (!LOOKS.matcher(command).matches()) {
            assertThat(Files.readString(status))
                    .as("the status of %s, which printed %s", command, Files.readString(output))
                    .isEqualTo("0\n");
        }
        return output;
    }
}
