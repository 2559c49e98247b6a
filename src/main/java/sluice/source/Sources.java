package sluice.source;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.Engine;
import sluice.engine.rpc.Shards;
import sluice.message.TopicFilter;

/** The sources that run in this process; in a cluster, their connections are spread with the shards. One that cannot connect keeps trying, and holds up neither the start nor a reload. */
public final class Sources implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Sources.class);

    /** How long a removed connection goes on working while those that take its place subscribe. */
    private static final long HANDOVER_MS = 10_000;

    private static final long STOP_WAIT_MS = 10_000;

    private record Upstream(UpstreamSettings settings, SourceMeter meter, List<UpstreamConnection> connections) {
        /** Of the connections in this process. */
        SourceStatus status() {
            List<UpstreamConnection.Standing> all =
                    connections.stream().map(UpstreamConnection::standing).toList();
            UpstreamConnection.Standing worst = all.stream()
                    .max(Comparator.comparing(UpstreamConnection.Standing::state)
                            .thenComparingLong(standing -> -standing.sinceMs()))
                    .orElse(new UpstreamConnection.Standing(SourceStatus.State.CONNECTING, meter.nowMs(), false));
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
    /** The shards that take clients in this process. */
    private List<Integer> served;

    private @Nullable String unmatchedQueue;
    private boolean closed;

    /**
     * Nothing runs until {@link #apply}.
     *
     * @param maxMessageBytes {@code mqtt.max_packet_size}
     */
    public Sources(Engine engine, int maxMessageBytes) {
        this.engine = engine;
        served = servedShards();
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
        run(settings.upstreams(), List.of());
    }

    /** Runs the connections of the shards that are served here now. Completes once those of the others have ended. */
    public synchronized CompletableFuture<?> followShards() {
        List<Integer> before = served;
        served = servedShards();
        if (!before.contains(Shards.FIRST)) {
            CompletableFuture<?> unused = ensureUnmatchedQueue();
        }
        if (!closed) {
            run(
                    upstreams.stream().map(Upstream::settings).toList(),
                    served.stream().filter(shard -> !before.contains(shard)).toList());
        }
        return all(running.stream().filter(connection -> !isHere(connection)).toList(), UpstreamConnection::ended);
    }

    private List<Integer> servedShards() {
        return engine.shards().numbers().stream()
                .filter(engine.clients()::areServed)
                .toList();
    }

    private boolean isHere(UpstreamConnection connection) {
        return served.contains(connection.shard(engine.shards().count()));
    }

    /** @param gained the shards that have just come to this process */
    private void run(List<UpstreamSettings> configured, List<Integer> gained) {
        running.removeIf(connection -> connection.ended().isDone());
        List<UpstreamConnection> old = List.copyOf(running);
        List<Upstream> before = upstreams;
        upstreams = configured.stream().map(this::keptOrNew).toList();
        List<UpstreamConnection> wanted = upstreams.stream()
                .flatMap(upstream -> upstream.connections().stream())
                .toList();
        List<UpstreamConnection> added = wanted.stream()
                .filter(connection -> before.stream()
                        .noneMatch(upstream -> upstream.connections().contains(connection)))
                .toList();
        for (UpstreamConnection connection : added) {
            connection.start(all(old.stream().filter(connection::usesSessionOf).toList(), UpstreamConnection::ended));
            running.add(connection);
        }
        CompletableFuture<?> handedOver =
                all(added, UpstreamConnection::subscribed).orTimeout(HANDOVER_MS, TimeUnit.MILLISECONDS);
        for (UpstreamConnection connection : old) {
            if (wanted.contains(connection)) {
                continue;
            }
            if (!isHere(connection) || isStillConfigured(connection)) {
                connection.stop();
            } else if (before.stream()
                    .anyMatch(upstream -> upstream.connections().contains(connection))) {
                connection.retire(handedOver);
            }
        }
        for (Upstream upstream : upstreams) {
            boolean isNew = before.stream().noneMatch(each -> each.meter() == upstream.meter());
            retireLeftOver(upstream, isNew ? served : gained, handedOver);
        }
    }

    /** Whether some connection, here or on another node, is to go on with its session. */
    private boolean isStillConfigured(UpstreamConnection connection) {
        return upstreams.stream()
                .map(Upstream::settings)
                .anyMatch(source -> source.clientIds().stream().anyMatch(id -> connection.usesSession(source, id)));
    }

    /** Connections that were taken away while Sluice was stopped still have sessions, which go on taking their share. */
    @SuppressWarnings("FutureReturnValueIgnored") // if storage is failing, the next start finds them
    private void retireLeftOver(Upstream upstream, List<Integer> inShards, CompletableFuture<?> handedOver) {
        UpstreamSettings settings = upstream.settings();
        Shards shards = engine.shards();
        List<String> unused = settings.unusedClientIds().stream()
                .filter(id -> inShards.contains(settings.shardOf(id, shards.count())))
                .toList();
        if (!unused.isEmpty()) {
            SessionFilters.subscribedAmong(shards, settings.name(), unused)
                    .thenAcceptAsync(found -> found.forEach(id -> retire(
                            new UpstreamConnection(settings, id, shards, intake, upstream.meter()), handedOver)));
        }
    }

    private synchronized void retire(UpstreamConnection leftOver, CompletableFuture<?> handedOver) {
        if (!closed
                && isHere(leftOver)
                && !isStillConfigured(leftOver)
                && running.stream().noneMatch(leftOver::usesSessionOf)) {
            leftOver.retire(handedOver);
            leftOver.start(CompletableFuture.completedFuture(null));
            running.add(leftOver);
        }
    }

    private void keepUnmatchedIn(@Nullable String queue) {
        intake.keepUnmatchedIn(queue);
        unmatchedQueue = queue;
        ensureUnmatchedQueue().join();
    }

    /** In a cluster this falls to the first shard's owner. */
    private CompletableFuture<Void> ensureUnmatchedQueue() {
        String queue = unmatchedQueue;
        if (queue == null || queue.equals(UnmatchedQueue.DEFAULT_NAME) || !served.contains(Shards.FIRST)) {
            return CompletableFuture.completedFuture(null);
        }
        return UnmatchedQueue.ensure(engine, queue).exceptionally(failure -> {
            LOG.warn(
                    "unmatched_queue_not_created, so unmatched messages are refused: {}",
                    Intake.ofFailure(failure).getMessage());
            return null;
        });
    }

    private Upstream keptOrNew(UpstreamSettings settings) {
        Upstream before = upstreams.stream()
                .filter(upstream -> upstream.settings().name().equals(settings.name()))
                .findFirst()
                .orElse(null);
        Map<String, UpstreamConnection> kept = before == null
                        || !before.settings().equals(settings)
                ? Map.of()
                : before.connections().stream().collect(Collectors.toMap(UpstreamConnection::clientId, each -> each));
        SourceMeter meter = before != null
                ? before.meter()
                : new SourceMeter(settings.name(), engine.settings().clock());
        return new Upstream(
                settings,
                meter,
                settings.clientIds().stream()
                        .filter(id -> served.contains(
                                settings.shardOf(id, engine.shards().count())))
                        .map(id -> Objects.requireNonNullElseGet(
                                kept.get(id),
                                () -> new UpstreamConnection(settings, id, engine.shards(), intake, meter)))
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
