package sluice.servers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Another maker's server in a child process, on a free loopback port, with its data in a directory of its own. */
public abstract class ChildServer implements AutoCloseable {
    /** Below the ports that outgoing connections take, so that a port stays free until its server has started. */
    private static final int FIRST_PORT = 10_000;

    private static final int PORTS = 20_000;

    /** Each of Maven's test processes begins at its own place. */
    private static final AtomicInteger NEXT_PORT = new AtomicInteger(PORTS / 3 * Integer.getInteger("sluice.fork", 0)
            + (int) (ProcessHandle.current().pid() % 50) * 100);

    /** A test in a network of its own gives another. */
    public static final String HOST = System.getProperty("sluice.host", "127.0.0.1");

    static final boolean ROOT = System.getProperty("user.name").equals("root");
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    final Path directory;
    private final int port = freePort();
    private final Thread killAtExit = new Thread(this::discard);
    private volatile Process process;

    ChildServer() {
        try {
            directory = Files.createTempDirectory("sluice-server-");
            // A server that refuses to run as root must reach its files as another user.
            Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(killAtExit);
    }

    abstract List<String> command();

    /** Throws until the server takes work. */
    void probe() throws Exception {
        new Socket(HOST, port).close();
    }

    public static int freePort() {
        IOException taken = null;
        for (int tries = 0; tries < 100; tries++) {
            int port = FIRST_PORT + NEXT_PORT.getAndIncrement() % PORTS;
            try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException e) {
                taken = e;
            }
        }
        throw new UncheckedIOException(taken);
    }

    public int port() {
        return port;
    }

    public String address() {
        return HOST + ":" + port;
    }

    /** Stops it if it runs, then starts it on the same data and port. */
    public void restart() {
        stop();
        process = spawn(command());
        await().atMost(PATIENCE).ignoreExceptions().until(() -> {
            if (process.isAlive()) {
                probe();
            }
            return true;
        });
        assertThat(process.isAlive()).as(this::log).isTrue();
    }

    /** A clean shutdown. */
    public void stop() {
        if (process != null && process.isAlive()) {
            askToStop(process);
            awaitExit(process);
        }
    }

    void askToStop(Process running) {
        running.destroy();
    }

    /** SIGKILL. */
    public void kill() {
        if (process != null) {
            List<ProcessHandle> children = process.descendants().toList();
            process.destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
            awaitExit(process);
        }
    }

    public String log() {
        try {
            return new String(Files.readAllBytes(directory.resolve("server.log")), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs one of the server's tools to its end. */
    void run(List<String> words) {
        assertThat(awaitExit(spawn(words))).as(this::log).isZero();
    }

    String write(String name, String text) {
        try {
            return Files.writeString(directory.resolve(name), text).toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Looks on PATH, then where Debian keeps servers. */
    static String program(String name) {
        Stream<String> postgres = IntStream.iterate(30, version -> version >= 12, version -> version - 1)
                .mapToObj(version -> "/usr/lib/postgresql/" + version + "/bin");
        return Stream.concat(Stream.of((System.getenv("PATH") + ":/usr/sbin").split(":", -1)), postgres)
                .map(folder -> Path.of(folder, name))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() -> new AssertionError(name + " is not installed. ./test installs it."))
                .toString();
    }

    private Process spawn(List<String> words) {
        try {
            return new ProcessBuilder(words)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            directory.resolve("server.log").toFile()))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static int awaitExit(Process child) {
        return child.onExit()
                .orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .exitValue();
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(killAtExit);
        discard();
    }

    private void discard() {
        kill();
        try (Stream<Path> files = Files.walk(directory)) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
