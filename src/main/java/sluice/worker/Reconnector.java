package sluice.worker;

import java.io.EOFException;
import java.io.IOException;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Keeps a worker connected: it reads from one connection until that ends, waits a little, and makes the next. */
final class Reconnector implements Runnable {
    private static final long FIRST_PAUSE_MS = 100;
    private static final long MAX_PAUSE_MS = 5000;

    private final Endpoint server;
    private final Demand demand;
    private final HeldMessages messages;
    private final WorkerEvents events;
    private final CountDownLatch stopping = new CountDownLatch(1);

    private volatile ServerLink link;
    private volatile boolean connected;
    private long pauseMs = FIRST_PAUSE_MS;
    private String lastProblem = "";

    Reconnector(Endpoint server, Demand demand, HeldMessages messages, WorkerEvents events) {
        this.server = server;
        this.demand = demand;
        this.messages = messages;
        this.events = events;
        link = new ServerLink(messages::add);
    }

    boolean isConnected() {
        return connected;
    }

    @Override
    public void run() {
        do {
            try (ServerLink current = new ServerLink(messages::add)) {
                link = current;
                if (stopping.getCount() > 0) {
                    current.open(server, demand);
                    current.read(this::subscribed);
                }
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                connected = false;
                messages.connectionEnded();
                report(e);
            }
        } while (pause());
    }

    private void subscribed() {
        connected = true;
        pauseMs = FIRST_PAUSE_MS;
        lastProblem = "";
        SluiceWorker.report(() -> events.connected("Working on " + demand + " at " + server + "."));
    }

    private void report(Throwable error) {
        String cause = error instanceof EOFException
                ? "the connection was closed"
                : error instanceof UnknownHostException
                        ? "unknown host"
                        : Objects.requireNonNullElse(error.getMessage(), error.toString());
        String problem = "Cannot work on " + demand + " at " + server + ": " + cause + (cause.endsWith(".") ? "" : ".");
        if (stopping.getCount() > 0 && !problem.equals(lastProblem)) {
            lastProblem = problem;
            SluiceWorker.report(() -> events.disconnected(problem, error instanceof ServerLink.Refused));
        }
    }

    /** Returns whether to go on. The pause is partly random, so that workers do not all come back at once. */
    private boolean pause() {
        long waitMs = ThreadLocalRandom.current().nextLong(pauseMs / 2, pauseMs);
        pauseMs = Math.min(2 * pauseMs, MAX_PAUSE_MS);
        try {
            return !stopping.await(waitMs, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            return false;
        }
    }

    /** {@link #run} returns once the server has read the last outcome and hung up. */
    void disconnect() {
        stopping.countDown();
        if (connected) {
            link.disconnect();
        } else {
            link.close();
        }
    }

    /** For a server that does not hang up. */
    void abort() {
        link.close();
    }
}
