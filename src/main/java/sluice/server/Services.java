package sluice.server;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKeys;
import sluice.auth.ServerTls;
import sluice.auth.Update;
import sluice.cluster.Node;
import sluice.cluster.NodeServices;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.http.HttpApi;
import sluice.http.api.server.Management;
import sluice.insight.Insight;
import sluice.insight.trend.ClusterHealth;
import sluice.store.DataDirectory;

/** What runs once in a server: HTTP, the doctor, sources and sinks. A single server runs these for its whole life, and a node while it owns the first shard. */
final class Services implements NodeServices.Lead, Management {
    /**
     * What they need of the process.
     *
     * @param tree as it was when the process started
     * @param node null in a single server, whose services listen for themselves
     * @param applied told of the settings in force, at the start and at each reload
     */
    record Context(
            ConfigTree tree,
            DataDirectory directory,
            ApiKeys keys,
            @Nullable Node node,
            Consumer<Settings> applied) {}

    final Insight insight;
    final HttpApi http;

    private final Context context;
    private final Engine engine;
    private final Closeables parts;
    private final SourcesAndSinks connectors;
    private final CompletableFuture<Reloader> started = new CompletableFuture<>();
    private final Broker broker;
    private volatile List<ServerTls.Validity> certificates = List.of();

    private Services(Context context, Settings settings, Broker broker, Closeables parts) {
        this.context = context;
        this.parts = parts;
        this.broker = broker;
        engine = broker.engine;
        ApiKeys keys = context.keys();
        keys.holdTo(settings.auth().acl().keyRules());
        connectors = parts.add(new SourcesAndSinks(engine, settings));
        Node node = context.node();
        insight = parts.add(Insight.start(
                settings.insight(),
                engine,
                () -> connectors
                        .edges()
                        .with(certificates, node == null ? Map.of("", broker.authenticator.status()) : node.logins()),
                () -> node == null ? ClusterHealth.NONE : node.health()));
        Reloader reloader = parts.add(
                new Reloader(context.tree(), engine, () -> certificates, reloaded -> prepare(reloaded, keys), node));
        http = parts.add(HttpApi.start(
                node != null ? settings.http().asRelayed() : settings.http(), engine, insight, keys, connectors, this));
        apply(settings);
        started.complete(reloader);
    }

    /** The settings' queues must have been declared. If it throws, nothing is left open. */
    static Services start(Context context, Settings settings, Broker broker) {
        return Closeables.opening(parts -> new Services(context, settings, broker, parts));
    }

    /** Reads and checks all that a reload changes but the queues. */
    private Update prepare(Settings next, ApiKeys keys) {
        return broker.prepare(next)
                .and(keys.prepare(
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
        insight.reload(current.insight());
    }

    @Override
    public CompletableFuture<JsonNode> reload(String actor) {
        return started.thenCompose(reloader -> reloader.reload(actor));
    }

    @Override
    public CompletableFuture<JsonNode> cluster() {
        Node node = context.node();
        return node == null ? Management.super.cluster() : node.report(engine.catalog());
    }

    @Override
    public boolean isOwnSocket(SocketAddress address) {
        Node node = context.node();
        return node != null && node.isOwnSocket(address);
    }

    @Override
    public int httpPort() {
        return http.port();
    }

    @Override
    public void close() {
        parts.close();
    }
}
