package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;
import sluice.cli.connect.DemoDirectory;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.demo.DemoClients;
import sluice.cli.demo.Story;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Terminal;
import sluice.config.ConfigSource;
import sluice.config.LocalServer;
import sluice.insight.finding.Commands;
import sluice.log.LineLogger;
import sluice.server.Server;

/** A server in a temporary directory, and its clients. Closing it, or Ctrl-C, leaves nothing behind. */
final class DemoServer implements AutoCloseable {

    /** The doctor and the alerts usually look at minutes, which would make for a long demo. */
    private static final String HURRIED = """
            data_dir = data
            storage.min_free = 10MB
            doctor.window = 10s
            alerts.rules.lag_growing.growing_for = 4s
            """;

    private final DemoDirectory directory;
    private final Server server;
    private final LocalServer local;
    private final DemoClients cast;
    private final Thread onSignal = new Thread(this::stopAndExit, "stop");

    DemoServer(Story incident, @Nullable String mqtt, @Nullable String http) {
        directory = DemoDirectory.create(HURRIED + incident.config());
        try {
            LineLogger.writeTo(open(directory.logFile()));
            server = Server.start(new ConfigSource(
                    directory.configFile(),
                    Map.of(),
                    List.of(
                            new ConfigSource.Flag(
                                    "--mqtt", "listeners.tcp.default.bind", mqtt != null ? mqtt : usualOrAny(1883)),
                            new ConfigSource.Flag("--http", "http.bind", http != null ? http : usualOrAny(18083)))));
        } catch (RuntimeException e) {
            directory.remove();
            throw e;
        }
        local = requireNonNull(LocalServer.read(dataDir()));
        cast = new DemoClients(local.mqtt());
        Runtime.getRuntime().addShutdownHook(onSignal);
    }

    private static PrintStream open(Path file) {
        try {
            return new PrintStream(Files.newOutputStream(file), true, UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Many who try the demo already run a broker. */
    private static String usualOrAny(int port) {
        try (ServerSocket free = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return "127.0.0.1:" + free.getLocalPort();
        } catch (IOException taken) {
            return "127.0.0.1:0";
        }
    }

    Path dataDir() {
        return directory.dataDir();
    }

    Rest rest() {
        return RestOptions.restOf(local);
    }

    DemoClients cast() {
        return cast;
    }

    /** Each call makes a new sign-in link, since one works only once. */
    Facts facts(Terminal terminal) {
        return new Facts()
                .add("Dashboard", server.dashboard(terminal.keyboard() != null))
                .add("MQTT", local.mqtt())
                .add("Log", directory.logFile().toString())
                .add(
                        "In a second terminal",
                        "export SLUICE_DATA_DIR=" + Commands.word(dataDir().toString()) + pathToSluice(terminal));
    }

    /** The commands that are printed start with a bare {@code sluice}, which a new user does not have yet. */
    private static String pathToSluice(Terminal terminal) {
        String launcherDir = System.getProperty("sluice.launcher.dir");
        List<String> path =
                List.of(terminal.environment().getOrDefault("PATH", "").split(File.pathSeparator, -1));
        return launcherDir == null || path.contains(launcherDir)
                ? ""
                : " PATH=" + Commands.word(launcherDir) + ":\"$PATH\"";
    }

    /** Ctrl-C waits for this command, which would otherwise report that the server has gone. */
    synchronized int runUndisturbed(IntSupplier command) {
        return command.getAsInt();
    }

    /**
     * The lock is held to the end, so a story that fails because the server has gone waits in {@link #close}, and prints no
     * error. Without the halt, the JVM would report the signal as a failure.
     */
    private synchronized void stopAndExit() {
        stop();
        Runtime.getRuntime().halt(0);
    }

    private synchronized void stop() {
        cast.close();
        server.close();
        directory.remove();
    }

    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(onSignal);
        } catch (IllegalStateException signalled) {
            // Ctrl-C came during the clean-up, and the hook ends the process.
        }
    }
}
