package sluice.cluster;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.netty.channel.Channel;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.cluster.link.ClientHandler;
import sluice.cluster.link.ClientRouter;
import sluice.cluster.link.PeerHandler;
import sluice.cluster.membership.Member;
import sluice.cluster.rpc.RpcConnector;
import sluice.cluster.rpc.RpcServer;
import sluice.engine.rpc.ShardPort;
import sluice.engine.rpc.Shards;

/** Joins a node's replicas to its sockets: it is their transport, and answers the clients and nodes that connect. */
final class NodeNetwork implements ReplicaTransport, PeerHandler, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeNetwork.class);

    final ReplicaManager replicas;

    private final NodeServices services;
    private final ClientRouter router;
    private final List<RpcConnector> connectors;
    private final Map<Integer, RpcServer> servers = new ConcurrentHashMap<>();
    private volatile boolean closing;
    private volatile boolean draining;

    /** @param context makes the replicas' context, given their transport */
    NodeNetwork(NodeServices services, ClientRouter router, Function<ReplicaTransport, ReplicaContext> context) {
        this.services = services;
        this.router = router;
        connectors = IntStream.range(0, services.engine().shards().count())
                .mapToObj(shard -> new RpcConnector(
                        shard, router.peerClient(), services.engine().shardManager()))
                .toList();
        replicas = new ReplicaManager(context.apply(this));
    }

    @Override
    public void route(int shard, @Nullable Member owner) {
        router.relayTo(shard, owner);
        connectors.get(shard).reach(owner);
    }

    @Override
    public void expose(int shard, ShardPort port) {
        servers.put(shard, new RpcServer(port));
    }

    @Override
    public CompletableFuture<Void> withdraw(int shard) {
        RpcServer server = requireNonNull(servers.remove(shard));
        return CompletableFuture.runAsync(
                server::close, services.engine().shards().scheduler().executor("sluice-rpc-close"));
    }

    @Override
    public CompletableFuture<Boolean> isOpenAt(Member member, int shard) {
        return router.peerClient()
                .statusOf(member)
                .thenApply(status -> ClusterReport.isOpen(status, shard))
                .exceptionally(unreachable -> false);
    }

    @Override
    public ClientHandler clients() {
        return services;
    }

    @Override
    public boolean servesClientsOf(int shard) {
        return !closing && services.engine().clients().areServed(shard);
    }

    @Override
    public void drain(boolean wanted) {
        if (draining != wanted) {
            LOG.info(
                    wanted
                            ? "cluster_draining This node hands its shards over."
                            : "cluster_undrained This node takes shards again.");
        }
        draining = wanted;
    }

    boolean isDraining() {
        return draining;
    }

    private Optional<ShardLeadership> firstShard() {
        return replicas.replicas().get(Shards.FIRST).leadership();
    }

    @Override
    public @Nullable Consumer<Channel> rpcAcceptor(int shard) {
        RpcServer server = servers.get(shard);
        return server == null ? null : server::accept;
    }

    @Override
    public JsonNode status() {
        return ClusterReport.status(replicas, draining, services.status());
    }

    /**
     * Clients go first, while every shard is still there for their last acknowledgements and wills.
     *
     * @throws CompletionException with the failure of a replica
     */
    @Override
    public void close() {
        closing = true;
        CompletableFuture<?> relayed = router.dismissRelayed();
        firstShard().ifPresent(ShardLeadership::stopLead);
        services.dismissClients();
        relayed.join();
        replicas.stop().join();
    }
}
