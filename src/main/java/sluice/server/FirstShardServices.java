package sluice.server;

import sluice.cluster.Node;
import sluice.config.Settings;
import sluice.insight.Insight;
import sluice.insight.trend.ClusterHealth;

/** What runs once in a server: the doctor, alerts and reloads. A single server runs these for its whole life, and a node while it owns the first shard. */
final class FirstShardServices implements AutoCloseable {
    final Insight insight;
    final Reloader reloader;
    private final Closeables parts;

    private FirstShardServices(Services services, Settings settings, Closeables parts) {
        this.parts = parts;
        Node node = services.context.node();
        insight = parts.add(Insight.start(
                settings.insight(),
                services.engine,
                services::edges,
                () -> node == null ? ClusterHealth.NONE : node.health()));
        reloader = parts.add(new Reloader(
                services.context.tree(), services.engine, services::certificates, services::prepare, node));
    }

    /** The settings' queues must have been declared. If it throws, nothing is left open. */
    static FirstShardServices start(Services services, Settings settings) {
        return Closeables.opening(parts -> new FirstShardServices(services, settings, parts));
    }

    /** What follows each reload. */
    void apply(Settings current) {
        insight.reload(current.insight());
    }

    @Override
    public void close() {
        parts.close();
    }
}
