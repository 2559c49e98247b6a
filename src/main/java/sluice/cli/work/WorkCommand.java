package sluice.cli.work;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.MqttOptions;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.OnExit;
import sluice.cli.terminal.Span;
import sluice.setting.Fields;
import sluice.worker.SluiceMessage;
import sluice.worker.SluiceOutcome;
import sluice.worker.SluiceWorker;
import sluice.worker.WorkerEvents;

@Command(
        name = "work",
        description = {
            "Run a program once for each message of a queue, until SIGTERM or Ctrl-C.",
            "It gets the payload on standard input, and SLUICE_ID, SLUICE_TOPIC, SLUICE_KEY and SLUICE_ATTEMPT in its environment."
                    + " Exit status 0 is ack, 65 reject, 75 busy and any other retry. The end of its standard error is the reason."
        },
        footer = {
            "  sluice work orders -- php artisan orders:ship",
            "  sluice work orders --group billing --concurrency 8 --timeout 2m -- ./bill.sh"
        })
public final class WorkCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "QUEUE", description = "The queue's name.")
    private String queue;

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "COMMAND",
            description = "The program and its arguments, after --. No shell reads them.")
    private List<String> command;

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "The group's name (default: default).")
    private String group = "default";

    @Option(
            names = "--concurrency",
            paramLabel = "N",
            description = "How many to run at once, up to 1000 (default: 1).")
    private int concurrency = 1;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            converter = Span.class,
            description = "End the program and its children after this long, and retry (default: 1h).")
    private Duration timeout = Duration.ofHours(1);

    @Mixin
    private MqttOptions broker;

    /** Completes if the server refuses the worker before it has ever worked, which is a mistake in the command. */
    private final CompletableFuture<String> refusal = new CompletableFuture<>();

    private final class Notes implements WorkerEvents {
        private boolean hasConnected;

        @Override
        public void connected(String what) {
            hasConnected = true;
            broker.terminal().note(what);
        }

        @Override
        public void disconnected(String why, boolean refused) {
            if (refused && !hasConnected) {
                refusal.complete(why);
            } else {
                broker.terminal().note(why + " Trying again.");
            }
        }

        @Override
        public void settled(SluiceMessage message, SluiceOutcome outcome, String reason, @Nullable Throwable cause) {
            if (outcome != SluiceOutcome.ACK) {
                String lastLine = reason.substring(reason.lastIndexOf('\n') + 1);
                broker.terminal()
                        .note(Fields.word(outcome) + " " + message.id() + ", attempt " + message.attempt() + ": "
                                + lastLine);
            }
        }
    }

    @Override
    public Integer call() {
        if (timeout.isZero()) {
            throw broker.wrongUsage("--timeout must be above zero.");
        }
        Program program = new Program(command, timeout, broker.terminal());
        // A signal may come as soon as the first program runs, so the hook is there before the worker is.
        CompletableFuture<SluiceWorker> started = new CompletableFuture<>();
        OnExit onSignal = new OnExit(() -> stop(started.get()));
        try (onSignal;
                SluiceWorker worker = start(program)) {
            started.complete(worker);
            throw new CommandFailure(refusal.join());
        } finally {
            started.cancel(false);
        }
    }

    private SluiceWorker start(Program program) {
        try {
            return broker.apply(SluiceWorker.on(queue))
                    .group(group)
                    .concurrency(concurrency)
                    // Starting a program takes longer than fetching a message, so none is held in reserve.
                    .prefetch(concurrency)
                    // The program keeps its own time, so that its lease is renewed while it is being ended.
                    .timeout(ChronoUnit.FOREVER.getDuration())
                    .shutdownTimeout(ChronoUnit.FOREVER.getDuration())
                    .events(new Notes())
                    .start(program::run);
        } catch (IllegalArgumentException e) {
            throw broker.wrongUsage(String.valueOf(e.getMessage()));
        }
    }

    /** The JVM would report the signal as status 143, which service managers take for a failure. */
    private void stop(SluiceWorker worker) {
        broker.terminal().note("Stopping once the programs that run have ended.");
        worker.close();
        Runtime.getRuntime().halt(0);
    }
}
