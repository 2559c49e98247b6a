package sluice.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import sluice.config.LocalServer;

/** {@code sluice serve} in a child JVM, laid out as a {@link TestServer} is. It can be killed, and keeps its ports. */
public final class ServerProcess implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Path directory;
    private final List<String> launcher;
    private final List<String> jvmOptions;
    private final Map<String, String> environment;
    private final LocalServer local;
    private Process process;

    private ServerProcess(
            Path directory, List<String> launcher, List<String> jvmOptions, Map<String, String> environment) {
        this.launcher = launcher;
        this.environment = environment;
        this.directory = directory;
        this.jvmOptions = jvmOptions;
        launch(List.of());
        local = requireNonNull(LocalServer.read(dataDir()));
    }

    public static ServerProcess start(Path directory, String hocon, String... jvmOptions) {
        return start(directory, hocon, Map.of(), jvmOptions);
    }

    public static ServerProcess start(
            Path directory, String hocon, Map<String, String> environment, String... jvmOptions) {
        TestServer.writeConfig(directory, hocon);
        return new ServerProcess(directory, List.of(), List.of(jvmOptions), environment);
    }

    /** @param launcher a command that replaces itself with the one that follows it, such as nsenter */
    public static ServerProcess startUnder(List<String> launcher, Path directory, String hocon) {
        TestServer.writeConfig(directory, hocon);
        return new ServerProcess(directory, launcher, List.of(), Map.of());
    }

    /** The sluice command on the tests' class path, with none of the caller's SLUICE_ variables. */
    public static ProcessBuilder command(Path workingDirectory, List<String> jvmOptions, List<String> arguments) {
        List<String> words = new ArrayList<>();
        words.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        words.addAll(List.of("-Xmx256m", "-XX:TieredStopAtLevel=1"));
        words.addAll(jvmOptions);
        words.addAll(List.of("-cp", System.getProperty("java.class.path"), "sluice.cli.Main"));
        words.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(words).directory(workingDirectory.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("SLUICE_"));
        return builder;
    }

    private void spawn(List<String> flags) {
        List<String> arguments = Stream.concat(Stream.of("serve", "--config", "sluice.conf"), flags.stream())
                .toList();
        try {
            ProcessBuilder builder = command(directory, jvmOptions, arguments);
            builder.command().addAll(0, launcher);
            builder.environment().putAll(environment);
            process = builder.redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(logFile().toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void launch(List<String> flags) {
        int earlier = log().length();
        spawn(flags);
        try {
            await().atMost(PATIENCE).until(() -> !process.isAlive() || log().indexOf("Sluice is ready", earlier) >= 0);
            assertThat(process.isAlive()).as(this::log).isTrue();
        } catch (RuntimeException e) {
            kill();
            throw e;
        }
    }

    /** SIGKILL. */
    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    public void signal(String name) throws IOException {
        Process kill = new ProcessBuilder("kill", "-" + name, Long.toString(pid())).start();
        assertThat(kill.onExit().join().exitValue()).isZero();
    }

    /** SIGTERM; gives the exit status. */
    public int stop() {
        process.destroy();
        return process.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    /** Kills it if it still runs, then starts it on the same data and the same ports. */
    public void restart() {
        kill();
        launch(samePorts());
    }

    /** Starts it again, and kills it so long after it has begun to open its store. */
    public void killWhileRecovering(Duration after) {
        kill();
        File shard = dataDir().resolve("shards/0").toFile();
        long untouched = shard.lastModified();
        spawn(samePorts());
        try {
            await().atMost(PATIENCE).pollInterval(Duration.ofMillis(1)).until(() -> shard.lastModified() != untouched);
            await().pollDelay(after).until(() -> true);
        } finally {
            kill();
        }
    }

    private List<String> samePorts() {
        return List.of("--http", URI.create(url()).getAuthority(), "--mqtt", local.mqtt());
    }

    /** Replaces the file's text, for the next reload or restart. */
    public void editConfig(String hocon) {
        TestServer.writeConfig(directory, hocon);
    }

    public Path dataDir() {
        return directory.resolve("data");
    }

    public String url() {
        return local.url();
    }

    public int mqttPort() {
        return URI.create("tcp://" + local.mqtt()).getPort();
    }

    public RestClient rest() {
        return RestClient.beside(dataDir());
    }

    public long pid() {
        return process.pid();
    }

    /** Standard output and error of every run so far. */
    public String log() {
        try {
            return Files.exists(logFile()) ? new String(Files.readAllBytes(logFile()), UTF_8) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Path logFile() {
        return directory.resolve("server.log");
    }

    @Override
    public void close() {
        kill();
    }
}
