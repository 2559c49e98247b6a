package sluice.source;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.Engine;
import sluice.message.TopicFilter;

/** The running sources. One that cannot connect keeps trying, and holds up neither the start nor a reload. */
public final class Sources implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Sources.class);

    /** How long a removed connection goes on working while those that take its place subscribe. */
    private static final long HANDOVER_MS = 10_000;

    private static final long STOP_WAIT_MS = 10_000;

    private record Upstream(UpstreamSettings settings, SourceMeter meter, List<UpstreamConnection> connections) {
        SourceStatus status() {
            List<UpstreamConnection.Standing> all =
                    connections.stream().map(UpstreamConnection::standing).toList();
            UpstreamConnection.Standing worst = Collections.max(
                    all,
                    Comparator.comparing(UpstreamConnection.Standing::state)
                            .thenComparingLong(standing -> -standing.sinceMs()));
            int connected = (int)
                    all.stream().filter(UpstreamConnection.Standing::connected).count();
            return meter.status(
                    "mqtt", settings.server().toString(), worst.state(), worst.sinceMs(), all.size(), connected);
        }
    }

    private final Engine engine;

    private final Intake intake;
    private final WebhookSource webhook;

    /** Every connection whose thread may still run, those on their way out included. */
    private final List<UpstreamConnection> running = new ArrayList<>();

    private volatile List<Upstream> upstreams = List.of();
    private boolean closed;

    /**
     * Nothing runs until {@link #apply}.
     *
     * @param maxMessageBytes {@code mqtt.max_packet_size}
     */
    public Sources(Engine engine, int maxMessageBytes) {
        this.engine = engine;
        intake = new Intake(engine, maxMessageBytes);
        webhook = new WebhookSource(intake, engine.settings().clock());
    }

    public WebhookSource webhook() {
        return webhook;
    }

    /** The webhook, if it is on, and then the others by name. */
    public List<SourceStatus> status() {
        return Stream.concat(
                        Stream.ofNullable(webhook.status()), upstreams.stream().map(Upstream::status))
                .toList();
    }

    /** The topics that an MQTT source subscribes to; empty for any other name. */
    public List<TopicFilter> topicsOf(String name) {
        return upstreams.stream()
                .filter(upstream -> upstream.settings().name().equals(name))
                .flatMap(upstream -> upstream.settings().filters().stream())
                .map(UpstreamSettings::topicsOf)
                .toList();
    }

    /** Starts, replaces and removes sources. Those whose settings are the same are not disturbed. */
    public synchronized void apply(SourceSettings settings) {
        if (closed) {
            return;
        }
        keepUnmatchedIn(settings.unmatchedQueue());
        webhook.setTokens(settings.webhookTokens());
        running.removeIf(connection -> connection.ended().isDone());
        List<UpstreamConnection> old = List.copyOf(running);
        List<Upstream> before = upstreams;
        upstreams = settings.upstreams().stream().map(this::keptOrNew).toList();
        List<UpstreamConnection> wanted = upstreams.stream()
                .flatMap(upstream -> upstream.connections().stream())
                .toList();
        List<UpstreamConnection> added =
                wanted.stream().filter(connection -> !old.contains(connection)).toList();
        for (UpstreamConnection connection : added) {
            List<UpstreamConnection> predecessors =
                    old.stream().filter(connection::usesSessionOf).toList();
            predecessors.forEach(UpstreamConnection::stop);
            connection.start(all(predecessors, UpstreamConnection::ended));
            running.add(connection);
        }
        CompletableFuture<?> handedOver =
                all(added, UpstreamConnection::subscribed).orTimeout(HANDOVER_MS, TimeUnit.MILLISECONDS);
        old.stream().filter(connection -> !wanted.contains(connection)).forEach(gone -> gone.retire(handedOver));
        upstreams.stream()
                .filter(upstream -> before.stream().noneMatch(each -> each.meter() == upstream.meter()))
                .forEach(upstream -> retireLeftOver(upstream, handedOver));
    }

    /** Connections that were taken away while Sluice was stopped still have sessions, which go on taking their share. */
    private void retireLeftOver(Upstream upstream, CompletableFuture<?> handedOver) {
        UpstreamSettings settings = upstream.settings();
        List<String> clientIds = SessionFilters.subscribedAmong(
                        engine.shard(), settings.name(), settings.unusedClientIds())
                .exceptionally(storageIsFailing -> List.of())
                .join();
        for (String clientId : clientIds) {
            UpstreamConnection connection =
                    new UpstreamConnection(settings, clientId, engine.shard(), intake, upstream.meter());
            if (running.stream().noneMatch(connection::usesSessionOf)) {
                connection.retire(handedOver);
                connection.start(CompletableFuture.completedFuture(null));
                running.add(connection);
            }
        }
    }

    private void keepUnmatchedIn(@Nullable String queue) {

        intake.keepUnmatchedIn(queue);
        if (queue != null && !queue.equals(UnmatchedQueue.DEFAULT_NAME)) {
            UnmatchedQueue.ensure(engine, queue)
                    .exceptionally(failure -> {
                        LOG.warn(
                                "unmatched_queue_not_created, so unmatched messages are refused: {}",
                                Intake.ofFailure(failure).getMessage());
                        return null;
                    })
                    .join();
        }
    }

    private Upstream keptOrNew(UpstreamSettings settings) {
        Upstream before = upstreams.stream()
                .filter(upstream -> upstream.settings().name().equals(settings.name()))
                .findFirst()
                .orElse(null);
        if (before != null && before.settings().equals(settings)) {
            return before;
        }
        SourceMeter meter = before != null
                ? before.meter()
                : new SourceMeter(settings.name(), engine.settings().clock());
        return new Upstream(
                settings,
                meter,
                settings.clientIds().stream()
                        .map(clientId -> new UpstreamConnection(settings, clientId, engine.shard(), intake, meter))
                        .toList());
    }

    private static CompletableFuture<Void> all(
            List<UpstreamConnection> connections, Function<UpstreamConnection, CompletableFuture<?>> event) {
        return CompletableFuture.allOf(connections.stream().map(event).toArray(CompletableFuture<?>[]::new));
    }

    /** Stores and acknowledges what is under way, and leaves the sessions at their brokers. Close the engine after. */
    @Override
    public synchronized void close() {
        closed = true;
        running.forEach(UpstreamConnection::stop);
        all(running, UpstreamConnection::ended)
                .completeOnTimeout(null, STOP_WAIT_MS, TimeUnit.MILLISECONDS)
                .join();
    }
}
