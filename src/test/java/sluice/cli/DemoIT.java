package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.testing.ServerProcess;

class DemoIT {

    private static final Duration PATIENCE = Duration.ofMinutes(5);

    @TempDir
    Path directory;

    private Process demo;

    private void start(String... more) throws IOException {
        List<String> arguments = new ArrayList<>(List.of("demo", "--mqtt", "127.0.0.1:0", "--http", "127.0.0.1:0"));
        arguments.addAll(List.of(more));
        demo = ServerProcess.command(
                        directory, List.of(temporaryFiles(), "-Dsluice.launcher.dir=/opt/my sluice"), arguments)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("screen.txt").toFile())
                .start();
    }

    private String temporaryFiles() {
        return "-Djava.io.tmpdir=" + directory;
    }

    private String inAnotherProcess(String... arguments) throws IOException {
        Process command = ServerProcess.command(directory, List.of(temporaryFiles()), List.of(arguments))
                .redirectErrorStream(true)
                .start();
        return new String(command.getInputStream().readAllBytes(), UTF_8);
    }

    @AfterEach
    void kill() {
        demo.destroyForcibly().onExit().join();
    }

    private String screen() throws IOException {
        return new String(Files.readAllBytes(directory.resolve("screen.txt")), UTF_8);
    }

    private void assertEndsCleanly() throws Exception {
        assertThat(demo.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                .as(screen())
                .isTrue();
        assertThat(demo.exitValue()).as(screen()).isZero();
        assertThat(screen()).doesNotContain("\tat ", "error:");
        assertThat(directory).isDirectoryNotContaining("glob:**/sluice-demo-*");
    }

    @Test
    void aSlowGatewayIsDiagnosedAndThePrintedCommandsCureIt() throws Exception {
        start("--once");

        assertEndsCleanly();
        assertThat(screen())
                .containsSubsequence(
                        "The gateway slows",
                        "Alert consumers_lost is firing",
                        "$ sluice doctor",
                        "the slow link",
                        "slow_downstream",
                        "consumers_lost",
                        "$ sluice group edit sms",
                        "Recovered")
                .containsPattern("1\\. \\w+ slow_downstream");
    }

    @Test
    void theAutopilotCuresTheSlowGatewayAndTakesItsStepsBack() throws Exception {
        start("--autopilot", "--once");

        assertEndsCleanly();
        assertThat(screen())
                .containsSubsequence(
                        "The gateway slows",
                        "Autopilot: Applied: prefetch = ",
                        "Recovered",
                        "Autopilot: Took back: prefetch",
                        "$ sluice incident show",
                        "slow_downstream",
                        "The group keeps up again.")
                .doesNotContain("$ sluice group edit");
    }

    @Test
    void aSecondTerminalReachesItAndStoppingItLeavesNothing() throws Exception {
        start("outage");
        await().atMost(PATIENCE).until(() -> !demo.isAlive() || screen().contains("Payments arrive"));
        Matcher export = Pattern.compile("export SLUICE_DATA_DIR=(.*) PATH='/opt/my sluice':\"\\$PATH\"")
                .matcher(screen());
        assertThat(export.find()).as(screen()).isTrue();

        assertThat(new Shell(Path.of(export.group(1))).ok("consumers payments")).contains("writer-3");
        assertThat(inAnotherProcess("lag")).as("without the export").contains("payments");
        assertThat(inAnotherProcess("lag", "--data", "elsewhere")).contains("No server has run");

        demo.destroy();
        assertEndsCleanly();
    }
}
