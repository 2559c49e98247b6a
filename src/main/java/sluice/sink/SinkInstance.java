package sluice.sink;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.setting.Units;

/** One version of a sink's settings at work: its writer, its threads, and the batches that wait for a turn. */
@SuppressWarnings("FutureReturnValueIgnored") // every stage ends in a future that is returned
final class SinkInstance {
    private static final long IDLE_THREAD_SECONDS = 60;

    /** Lets a library's own timeout, which says more, come first. */
    private static final long GRACE_MS = 1000;

    final SinkSpec spec;
    final Attribution attribution = new Attribution(System::nanoTime);
    final Throttle throttle = new Throttle(System::nanoTime);
    private final ThreadPoolExecutor threads;
    private final Deque<Runnable> waiting = new ArrayDeque<>();
    private final CompletableFuture<Void> closed = new CompletableFuture<>();
    private final Object opening = new Object();
    private @Nullable Writer<?> writer;
    private int running;
    private boolean retired;

    SinkInstance(SinkSpec spec) {
        this.spec = spec;
        int count = spec.destination.threads();
        threads = new ThreadPoolExecutor(
                count, count, IDLE_THREAD_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                    Thread thread = new Thread(task, "sluice-sink-" + spec.name);
                    thread.setDaemon(true);
                    return thread;
                });
        threads.allowCoreThreadTimeOut(true);
    }

    /** Runs a job on its threads, once fewer than the destination's concurrency are unfinished. */
    synchronized <T> CompletableFuture<T> inTurn(Supplier<CompletableFuture<T>> job) {
        CompletableFuture<T> done = new CompletableFuture<>();
        waiting.add(() -> CompletableFuture.supplyAsync(job, threads)
                .thenCompose(started -> started)
                .whenComplete((value, failure) -> {
                    finished();
                    complete(done, value, failure);
                }));
        startNext();
        return done;
    }

    private synchronized void finished() {
        running--;
        startNext();
    }

    private void startNext() {
        if (!waiting.isEmpty() && running < spec.destination.concurrency()) {
            running++;
            waiting.remove().run();
        } else if (retired && running == 0) {
            threads.execute(this::close);
        }
    }

    Executor threads() {
        return threads;
    }

    Writer<?> writer() throws Exception {
        synchronized (opening) {
            if (writer == null) {
                writer = spec.destination.open(spec.name, spec.timeouts);
            }
            return writer;
        }
    }

    /**
     * Makes a call to the outside system, and fails it if it outlasts the timeouts. A call that blocks its thread, as on
     * a socket that nobody reads, is not interrupted, but {@code then} hears of the failure on time.
     */
    <T, R> CompletableFuture<R> timed(
            Callable<CompletableFuture<T>> call, Function<CompletableFuture<T>, CompletableFuture<R>> then) {
        long limitMs = spec.timeouts.totalMs();
        CompletableFuture<T> answer = new CompletableFuture<T>().orTimeout(limitMs + GRACE_MS, TimeUnit.MILLISECONDS);
        CompletableFuture<R> handled = then.apply(answer.exceptionallyCompose(failure -> CompletableFuture.failedFuture(
                failure instanceof TimeoutException && failure.getMessage() == null
                        ? new TimeoutException(
                                "no answer within connect_timeout plus timeout, " + Units.duration(limitMs))
                        : failure)));
        try {
            call.call().whenComplete((value, failure) -> complete(answer, value, failure));
        } catch (Exception e) {
            answer.completeExceptionally(e);
        }
        return handled;
    }

    /** @param thorough whether a user asked for the check, and not the server for the state of an idle sink */
    CompletableFuture<CheckResult> check(boolean thorough) {
        CompletableFuture<String> checked = new CompletableFuture<>();
        inTurn(() -> {
            try {
                return timed(
                        thorough ? writer()::check : writer()::reach,
                        answer -> answer.whenComplete((found, failure) -> complete(checked, found, failure)));
            } catch (Exception e) {
                checked.completeExceptionally(e);
                return checked;
            }
        });
        return checked.handle((found, failure) -> new CheckResult(
                spec.name,
                spec.destination.target(),
                failure == null,
                failure == null ? found : Verdict.outage(failure).reason()));
    }

    /** It gets no more jobs, and closes once those that it has are done. */
    synchronized CompletableFuture<Void> retire() {
        retired = true;
        startNext();
        return closed;
    }

    private void close() {
        threads.shutdown();
        try {
            synchronized (opening) {
                if (writer != null) {
                    writer.close();
                }
            }
        } finally {
            closed.complete(null);
        }
    }

    private static <T> void complete(CompletableFuture<T> future, T value, @Nullable Throwable failure) {
        if (failure == null) {
            future.complete(value);
        } else {
            future.completeExceptionally(failure);
        }
    }
}
