package sluice.cli.work;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Terminal;
import sluice.message.TraceContext;
import sluice.setting.Text;
import sluice.setting.Units;
import sluice.worker.SluiceMessage;
import sluice.worker.SluiceOutcome;

/** A command that is run once for each message. A message reaches it only by standard input and the environment. */
final class Program {
    /** EX_DATAERR and EX_TEMPFAIL of sysexits.h. */
    private static final int REJECT = 65;

    private static final int BUSY = 75;

    /** A child that the program has left running may keep its standard error open for good. */
    private static final long LAST_OUTPUT_MS = 500;

    private final List<String> words = new ArrayList<>();
    private final boolean ownGroup;
    private final Duration timeout;
    private final Terminal terminal;

    Program(List<String> command, Duration timeout, Terminal terminal) {
        this.timeout = timeout;
        this.terminal = terminal;
        // Without this check, a misspelt name would use up the attempts of every message.
        if (find(command.get(0)) == null) {
            throw new CommandFailure(
                    "Cannot run " + Text.quote(command.get(0))
                            + ": there is no such program, or it is not executable. Give the program and each argument as a word of its own.");
        }
        // In a process group of its own, a program is spared the terminal's Ctrl-C, and its orphans can be found.
        Path setsid = find("setsid");
        ownGroup = setsid != null;
        if (setsid != null) {
            words.add(setsid.toString());
        }
        words.addAll(command);
    }

    private @Nullable Path find(String name) {
        String path = terminal.environment().getOrDefault("PATH", "/usr/bin:/bin");
        Stream<Path> places = name.contains("/")
                ? Stream.of(Path.of(name))
                : Stream.of(path.split(File.pathSeparator, -1)).map(directory -> Path.of(directory, name));
        return places.filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
                .findFirst()
                .orElse(null);
    }

    /** @throws OutcomeException unless it exits with 0 */
    void run(SluiceMessage message) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(words).redirectOutput(ProcessBuilder.Redirect.INHERIT);
        describe(message, builder.environment());
        Process process = builder.start();
        ErrorTail errors = new ErrorTail();
        inBackground(() -> feed(process, message.payload()));
        Thread copying = inBackground(() -> errors.copy(process.getErrorStream(), terminal.err()));
        boolean inTime = process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS);
        if (!inTime) {
            new ProcessTree(process, ownGroup).end();
        }
        copying.join(LAST_OUTPUT_MS);

        String said = errors.text();
        if (!inTime) {
            throw SluiceOutcome.RETRY.because(
                    (said + "\ntimed out after " + Units.duration(timeout.toMillis())).strip());
        }
        int status = process.exitValue();
        if (status != 0) {
            SluiceOutcome outcome =
                    status == REJECT ? SluiceOutcome.REJECT : status == BUSY ? SluiceOutcome.BUSY : SluiceOutcome.RETRY;
            throw outcome.because(said.isEmpty() ? "exit status " + status : said);
        }
    }

    private static void describe(SluiceMessage message, Map<String, String> environment) {
        environment.put("SLUICE_ID", message.id());
        environment.put("SLUICE_TOPIC", message.topic());
        environment.put("SLUICE_KEY", Objects.requireNonNullElse(message.key(), ""));
        environment.put("SLUICE_ATTEMPT", Integer.toString(message.attempt()));
        environment.remove("TRACEPARENT");
        environment.remove("TRACESTATE");
        TraceContext trace = TraceContext.in(message.properties().entrySet());
        if (trace != null) {
            trace.fields().forEach((name, value) -> environment.put(name.toUpperCase(Locale.ROOT), value));
        }
    }

    private static void feed(Process process, byte[] payload) {
        try (OutputStream in = process.getOutputStream()) {
            in.write(payload);
        } catch (IOException e) {
            // A program need not read its input.
        }
    }

    private static Thread inBackground(Runnable task) {
        Thread thread = new Thread(task, "program-pipe");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
