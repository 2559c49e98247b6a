package sluice.server;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKeys;
import sluice.auth.LoginStatus;
import sluice.auth.ServerTls;
import sluice.auth.Update;
import sluice.cluster.Node;
import sluice.cluster.NodeServices;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.engine.rpc.MetadataPublisher;
import sluice.engine.rpc.Shards;
import sluice.http.HttpApi;
import sluice.http.api.server.Management;
import sluice.insight.Insight;
import sluice.insight.trend.Edges;
import sluice.store.DataDirectory;

/** What every process runs beside its {@link Broker}: HTTP, sources and sinks. It starts and stops the {@link FirstShardServices}. */
final class Services implements Management, AutoCloseable {
    /**
     * What they need of the process.
     *
     * @param tree as it was when the process started
     * @param node null in a single server
     * @param applied told of the settings in force, at each reload
     */
    record Context(
            ConfigTree tree,
            DataDirectory directory,
            ApiKeys keys,
            @Nullable Node node,
            Consumer<Settings> applied) {}

    final Context context;
    final Engine engine;
    final HttpApi http;
    private final Broker broker;
    private final Closeables parts;
    private final SourcesAndSinks connectors;

    /** HTTP takes requests a moment before the start has ended, and a reload must not race with that. */
    private final CompletableFuture<Void> started = new CompletableFuture<>();

    private volatile List<ServerTls.Validity> certificates = List.of();

    /** On a node, those of its latest time as the owner of the first shard. */
    private volatile @Nullable FirstShardServices once;

    private volatile boolean leading;

    private Services(Context context, Settings settings, Broker broker, Closeables parts) {
        this.context = context;
        this.parts = parts;
        this.broker = broker;
        engine = broker.engine;
        context.keys().holdTo(settings.auth().acl().keyRules());
        connectors = parts.add(
                new SourcesAndSinks(engine, settings, () -> otherNodes().values()));
        if (context.node() == null) {
            parts.add(startLeading(settings));
        }
        http = parts.add(HttpApi.start(settings.http(), engine, this::insight, context.keys(), connectors, this));
        apply(settings);
        started.complete(null);
    }

    /** On a single server, the settings' queues must have been declared. If it throws, nothing is left open. */
    static Services start(Context context, Settings settings, Broker broker) {
        return Closeables.opening(parts -> new Services(context, settings, broker, parts));
    }

    private FirstShardServices startLeading(Settings settings) {
        FirstShardServices started = FirstShardServices.start(this, settings);
        once = started;
        leading = true;
        return started;
    }

    /** For a node that has gained the first shard. */
    NodeServices.Lead lead(Settings settings) {
        FirstShardServices started = startLeading(settings);
        return () -> {
            leading = false;
            http.finishForwardedCalls();
            started.close();
        };
    }

    FirstShardServices once() {
        return requireNonNull(once, "this node has never owned the first shard");
    }

    Insight insight() {
        return once().insight;
    }

    NodeStatus status() {
        return connectors.ownStatus(broker.authenticator.status());
    }

    private Map<String, NodeStatus> otherNodes() {
        Map<String, NodeStatus> byId = new TreeMap<>();
        Optional.ofNullable(context.node())
                .ifPresent(node -> node.servicesOfOthers().forEach((id, json) -> byId.put(id, NodeStatus.of(json))));
        return byId;
    }

    Edges edges() {
        Node node = context.node();
        Map<String, LoginStatus> logins = new TreeMap<>();
        otherNodes().forEach((id, status) -> logins.put(id, status.logins()));
        logins.put(node == null ? "" : node.id(), broker.authenticator.status());
        return connectors.edges().with(certificates, logins);
    }

    List<ServerTls.Validity> certificates() {
        return certificates;
    }

    /** Reads and checks all that a reload changes but the queues. */
    Update prepare(Settings next) {
        return broker.prepare(next)
                .and(context.keys()
                        .prepare(
                                next.bootstrapFile(),
                                context.directory().path(),
                                next.auth().acl().keyRules()))
                .and(http.prepareTls(next.http().tls()))
                .and(Update.of(() -> {
                    apply(next);
                    context.applied().accept(next);
                }));
    }

    /** What follows a start and each reload. It cannot be refused. */
    private void apply(Settings current) {
        certificates =
                Stream.concat(broker.mqtt.certificates(), http.certificates()).toList();
        http.limitFailedLogins(current.auth().failedLogins());
        connectors.apply(current);
        if (leading) {
            once().apply(current);
        }
    }

    @Override
    public boolean leads() {
        return leading;
    }

    @Override
    public CompletableFuture<JsonNode> reload(String actor) {
        return started.thenCompose(whole -> once().reloader.reload(actor));
    }

    @Override
    public CompletableFuture<JsonNode> cluster() {
        Node node = context.node();
        return node == null
                ? Management.super.cluster()
                : MetadataPublisher.refreshCatalog(engine.shards())
                        .thenCompose(current -> node.report(engine.catalog()));
    }

    @Override
    public @Nullable String clusterId() {
        return context.node() == null
                ? null
                : Integer.toHexString(
                        String.valueOf(context.directory().journalId()).hashCode());
    }

    @Override
    public @Nullable String unreadiness() {
        Node node = context.node();
        if (node == null) {
            return null;
        }
        Shards shards = engine.shards();
        String reason = node.unreadiness();
        return reason == null
                        && shards.numbers().stream()
                                .noneMatch(shard -> shards.proxy(shard).hasOwner())
                ? "No shard has an owner that this node can reach."
                : reason;
    }

    @Override
    public CompletableFuture<?> drain(String nodeId, boolean draining) {
        Node node = context.node();
        return node == null ? Management.super.drain(nodeId, draining) : node.drain(nodeId, draining);
    }

    @Override
    public void close() {
        parts.close();
    }
}
