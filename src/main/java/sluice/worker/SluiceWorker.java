package sluice.worker;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * Takes a group's messages and calls a handler for each. Returning acks a message, and throwing retries it. The worker
 * renews leases, reconnects, and keeps the JVM alive until it is closed.
 *
 * <pre>{@code
 * SluiceWorker worker = SluiceWorker.on("orders").concurrency(8).start(message -> ship(message.text()));
 * }</pre>
 */
public final class SluiceWorker implements AutoCloseable {
    /** Does the work. Several threads call it at once if the concurrency is above 1. */
    @FunctionalInterface
    public interface Handler<T> {
        void handle(T value) throws Exception;
    }

    /** Makes what a handler takes. If it throws, the message is rejected with the cause. */
    @FunctionalInterface
    public interface Decoder<T> {
        T decode(SluiceMessage message) throws Exception;
    }

    /** A worker's settings. A value that cannot work gives an {@link IllegalArgumentException}. */
    public static final class Builder {
        private static final int MAX_CONCURRENCY = 1000;
        private static final int MAX_BATCH = 1000;
        private static final int MAX_PREFETCH = 65_535;

        private final String queue;
        private final Map<Class<?>, SluiceOutcome> outcomes = new HashMap<>();
        private String group = "default";
        private String server = "127.0.0.1:1883";
        private @Nullable SSLSocketFactory tls;
        private @Nullable String username;
        private String password = "";
        private @Nullable String clientId;
        private int concurrency = 1;
        private int prefetch = MAX_PREFETCH;
        private Duration timeout = Duration.ofHours(1);
        private Duration shutdownTimeout = Duration.ofSeconds(25);
        private WorkerEvents events = new WorkerEvents() {};

        private Builder(String queue) {
            this.queue = name("queue", queue);
        }

        /** {@code default} unless given. */
        public Builder group(String name) {
            group = name("group", name);
            return this;
        }

        /** The MQTT listener: {@code 127.0.0.1:1883} unless given. Put {@code mqtts://} in front for TLS. */
        public Builder server(String address) {
            server = address;
            return this;
        }

        /** Uses TLS with these sockets, for a private CA or a client certificate. The server's name is checked. */
        public Builder tls(SSLSocketFactory sockets) {
            tls = sockets;
            return this;
        }

        /** An MQTT user. */
        public Builder login(String username, String password) {
            this.username = username;
            this.password = password;
            return this;
        }

        /** The name that the server shows, which no other client may have. Unless given, it is the host's with a random end. */
        public Builder clientId(String id) {
            clientId = id;
            return this;
        }

        /** How many calls of the handler may run at once: 1 unless given, and at most 1,000. */
        public Builder concurrency(int threads) {
            concurrency = within("concurrency", threads, MAX_CONCURRENCY);
            return this;
        }

        /** The most messages to hold unsettled from each part of the queue. Unless given, the group's {@code prefetch} alone decides. */
        public Builder prefetch(int messages) {
            prefetch = within("prefetch", messages, MAX_PREFETCH);
            return this;
        }

        /** After this long a handler is interrupted, and its lease is no longer renewed. An hour unless given. */
        public Builder timeout(Duration limit) {
            if (limit.isNegative() || limit.isZero()) {
                throw new IllegalArgumentException("The timeout must be above zero.");
            }
            timeout = limit;
            return this;
        }

        /** How long {@link SluiceWorker#close} waits for handlers: 25 seconds unless given. */
        public Builder shutdownTimeout(Duration limit) {
            shutdownTimeout = limit;
            return this;
        }

        /** Gives this outcome when the handler throws this type or a subclass of it, also as the cause of another. */
        public Builder when(Class<? extends Throwable> thrown, SluiceOutcome outcome) {
            outcomes.put(thrown, outcome);
            return this;
        }

        /** Takes the place of the worker's own logging. */
        public Builder events(WorkerEvents listener) {
            events = listener;
            return this;
        }

        /** Returns at once. The worker connects in the background, and tries until it is closed. */
        public SluiceWorker start(Handler<SluiceMessage> handler) {
            return start(message -> message, handler);
        }

        /** As {@link #start(Handler)}, for a handler of a type of your own. */
        public <T> SluiceWorker start(Decoder<T> decoder, Handler<T> handler) {
            return startBatches(1, Duration.ZERO, decoder, batch -> handler.handle(batch.get(0)));
        }

        /**
         * Calls the handler with up to {@code size} messages, waiting at most {@code linger} for them. If it throws, all are
         * retried, each in a batch of its own. If it rejects or ignores a batch, it is first called for each message alone.
         */
        public <T> SluiceWorker startBatches(int size, Duration linger, Decoder<T> decoder, Handler<List<T>> handler) {
            HeldMessages messages =
                    new HeldMessages(concurrency, within("batch size", size, MAX_BATCH), linger, timeout);
            Endpoint endpoint =
                    Endpoint.of(server, tls, username, password, clientId != null ? clientId : newClientId());
            return new SluiceWorker(
                    this,
                    messages,
                    new Reconnector(
                            endpoint,
                            new Demand(queue, group, Math.min(concurrency * size, prefetch), prefetch),
                            messages,
                            events),
                    new HandlerLoop<>(messages, decoder, handler, Map.copyOf(outcomes), events));
        }

        private static String newClientId() {
            String host = Objects.requireNonNullElse(System.getenv("HOSTNAME"), "worker");
            return host + "-" + ProcessHandle.current().pid() + "-"
                    + UUID.randomUUID().toString().substring(0, 8);
        }

        /** A slash or an at sign would change what the subscription means. The server checks the rest. */
        private static String name(String kind, String name) {
            if (!name.matches("[^/@+#\\x00]{1,1000}")) {
                throw new IllegalArgumentException("\"" + name + "\" is not the name of a " + kind + ".");
            }
            return name;
        }

        private static int within(String setting, int value, int max) {
            if (value < 1 || value > max) {
                throw new IllegalArgumentException(
                        "The " + setting + " must be from 1 to " + max + ", but is " + value + ".");
            }
            return value;
        }
    }

    private static final long TICK_MS = 50;
    private static final long DISCONNECT_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(3);

    private final HeldMessages messages;
    private final Reconnector connection;
    private final long shutdownTimeoutNs;
    private final Thread reader;
    private final List<Thread> handlers;
    private final ScheduledExecutorService timer;

    @SuppressWarnings("FutureReturnValueIgnored") // the timer runs until it is shut down
    private SluiceWorker(Builder settings, HeldMessages messages, Reconnector connection, Runnable handlerLoop) {
        this.messages = messages;
        this.connection = connection;
        shutdownTimeoutNs = TimeUnit.NANOSECONDS.convert(settings.shutdownTimeout);
        String name = "sluice-" + settings.queue + "-";
        handlers = IntStream.rangeClosed(1, settings.concurrency)
                .mapToObj(number -> daemon(handlerLoop, name + number))
                .toList();
        timer = Executors.newSingleThreadScheduledExecutor(task -> daemon(task, name + "timer"));
        reader = new Thread(connection, name + "link");
        reader.setDaemon(false);
        timer.scheduleWithFixedDelay(messages::tick, TICK_MS, TICK_MS, TimeUnit.MILLISECONDS);
        handlers.forEach(Thread::start);
        reader.start();
    }

    /** Begins the settings of a worker for this queue. */
    public static Builder on(String queue) {
        return new Builder(queue);
    }

    private static Thread daemon(Runnable task, String name) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        return thread;
    }

    /** A fault in a listener must not end one of the worker's threads. */
    static void report(Runnable event) {
        try {
            event.run();
        } catch (RuntimeException e) {
            System.getLogger(SluiceWorker.class.getName())
                    .log(System.Logger.Level.ERROR, "A WorkerEvents method failed.", e);
        }
    }

    /** Whether it is subscribed to its group now. */
    public boolean isConnected() {
        return connection.isConnected();
    }

    /**
     * Starts no more handlers, waits for those that run, and sends their outcomes. The other messages go back to the group
     * and spend no attempt. So do those of handlers that outlast the shutdown timeout, which are then interrupted.
     */
    @Override
    public void close() {
        messages.stop();
        join(handlers, shutdownTimeoutNs);
        connection.disconnect();
        join(List.of(reader), DISCONNECT_TIMEOUT_NS);
        connection.abort();
        timer.shutdownNow();
        handlers.forEach(Thread::interrupt);
    }

    private static void join(List<Thread> threads, long timeoutNs) {
        long beganNs = System.nanoTime();
        try {
            for (Thread thread : threads) {
                if (!thread.equals(Thread.currentThread())) {
                    TimeUnit.NANOSECONDS.timedJoin(thread, timeoutNs - (System.nanoTime() - beganNs));
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
