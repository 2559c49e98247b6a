package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.worker.GroupUnderTest.eventually;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.testing.ServerProcess;
import sluice.testing.TestServer;
import sluice.worker.GroupUnderTest;

/** Runs {@code sluice work} as a process, since it answers signals. */
class WorkCommandIT {
    private static final String TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    private static TestServer server;

    @TempDir
    Path directory;

    private final List<Process> workers = new ArrayList<>();
    private GroupUnderTest group;

    @BeforeAll
    static void start(@TempDir Path home) {
        server = TestServer.start(home);
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @BeforeEach
    void createQueue() {
        group = GroupUnderTest.create(server.rest(), "");
    }

    @AfterEach
    void endWorkers() throws IOException {
        Files.writeString(directory.resolve("go"), "");
        for (Process worker : workers) {
            worker.descendants().forEach(ProcessHandle::destroyForcibly);
            worker.destroyForcibly().onExit().join();
        }
    }

    private Process work(String options, String... command) throws IOException {
        List<String> words = new ArrayList<>(
                List.of(("work " + group.queue() + " --data " + server.dataDir() + options + " --").split(" ", -1)));
        words.addAll(List.of(command));
        ProcessBuilder builder = ServerProcess.command(directory, List.of(), words);
        builder.environment().putAll(Map.of("LC_ALL", "C.UTF-8", "TRACEPARENT", "the worker's own"));
        Process worker = builder.redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(
                        directory.resolve("log").toFile()))
                .start();
        workers.add(worker);
        return worker;
    }

    private List<String> lines(String file) throws IOException {
        return Files.exists(directory.resolve(file)) ? Files.readAllLines(directory.resolve(file)) : List.of();
    }

    @Test
    void aPhpProgramGetsTheMessageAsDataAndItsExitStatusIsTheOutcome() throws IOException {
        Files.writeString(directory.resolve("job.php"), """
                <?php
                $payload = stream_get_contents(STDIN, 100);
                $names = ['SLUICE_TOPIC', 'SLUICE_KEY', 'SLUICE_ATTEMPT', 'TRACEPARENT', 'TRACESTATE'];
                $seen = [strlen(getenv('SLUICE_ID')), ...array_map('getenv', $names), $argv[1], substr($payload, 0, 20)];
                file_put_contents('seen', implode('|', $seen) . PHP_EOL, FILE_APPEND);
                if ($payload === 'bad') { fwrite(STDERR, str_repeat('noise ', 50000) . '没有客户'); exit(65); }
                if ($payload === 'busy' && !file_exists('rested')) { touch('rested'); exit(75); }
                exit($payload === 'fails' ? 3 : 0);
                """);
        group.publish(
                "/温度 $(touch x)",
                "`touch x`".getBytes(UTF_8),
                Map.of("sluice-key", "; touch x #", "traceparent", TRACE, "tracestate", "a=1"));
        group.publish("bad", "busy", "fails", "z".repeat(500_000));
        work("", "php", "job.php", "$HOME *");
        group.awaitFigure("/lag", 0);

        String plain = "32|" + group.queue() + "||%d|||$HOME *|%s";
        assertThat(lines("seen"))
                .containsExactlyInAnyOrder(
                        "32|" + group.queue() + "/温度 $(touch x)|; touch x #|1|" + TRACE + "|a=1|$HOME *|`touch x`",
                        plain.formatted(1, "bad"),
                        plain.formatted(1, "busy"),
                        plain.formatted(1, "busy"),
                        plain.formatted(1, "fails"),
                        plain.formatted(2, "fails"),
                        plain.formatted(3, "fails"),
                        plain.formatted(1, "z".repeat(20)));
        assertThat(directory.resolve("x")).doesNotExist();
        assertThat(group.dead()).hasSize(2).containsEntry("fails", "exit status 3");
        assertThat(group.dead().get("bad")).endsWith("noise 没有客户");
    }

    @Test
    void theTimeoutEndsChildrenAndOrphansEvenIfTheyIgnoreSigterm() throws IOException {
        server.rest().put("/queue/" + group.queue() + "/groups/default", "{'retry':{'max_attempts':1}}");
        group.publish("m");
        work(" --timeout 1s", "sh", "-c", """
                (trap '' TERM; sleep 300 & echo $! >> pids)
                setsid sleep 300 & echo $! >> pids
                sleep 300 & echo $! >> pids
                echo waiting >&2; wait
                """);
        group.awaitFigure("/totals/dead", 1);

        assertThat(group.dead().get("m")).contains("waiting", "timed out after 1s");
        assertThat(lines("pids")).hasSize(3);
        for (String pid : lines("pids")) {
            // One that nobody has reaped yet has no command.
            eventually()
                    .until(() -> ProcessHandle.of(Long.parseLong(pid))
                            .flatMap(left -> left.info().command())
                            .isEmpty());
        }
    }

    @Test
    void aKilledWorkersMessagesGoToTheNextAndSigtermFinishesWhatRuns() throws Exception {
        String script = "echo $(cat) >> began; until [ -e go ]; do sleep 0.05; done";
        group.publish("a", "b", "c");
        Process killed = work(" --concurrency 2", "sh", "-c", script);
        eventually().until(() -> lines("began").size() == 2);
        List<ProcessHandle> programs = killed.children().toList();
        killed.destroyForcibly().waitFor();
        programs.forEach(ProcessHandle::destroyForcibly);

        Process stopped = work("", "sh", "-c", script);
        eventually().until(() -> lines("began").size() == 3);
        assertThat(lines("began").get(2)).isIn("a", "b");
        stopped.destroy();
        eventually().until(() -> lines("log").toString().contains("Stopping"));
        Files.writeString(directory.resolve("go"), "");

        assertThat(stopped.waitFor()).isZero();
        group.awaitFigure("/totals/acked", 1);
        group.awaitFigure("/ready", 2);
        assertThat(lines("began")).hasSize(3);
        assertThat(group.errors()).isEmpty();
    }

    @Test
    void aMistakeInTheCommandIsNamedBeforeAnyMessageIsTaken() {
        Shell shell = new Shell(server.dataDir());
        String work = "work " + group.queue();
        assertThat(shell.fails("work ordres -- cat")).contains("ordres@default", "no such queue or group");
        assertThat(shell.fails(work + " -- 'php job.php'")).contains("Cannot run \"php job.php\"");
        assertThat(shell.misused(work)).contains("COMMAND");
        assertThat(shell.misused(work + " --concurrency 0 -- cat")).contains("from 1 to 1000");
        assertThat(shell.misused(work + " --timeout 0 -- cat")).contains("above zero");
    }
}
