package sluice.cluster.link;

import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.cluster.membership.Member;
import sluice.engine.rpc.Shards;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;

/** Takes each MQTT client of a node to the owner of its session's shard. While that shard has none, the client waits. */
@SuppressWarnings("FutureReturnValueIgnored") // every failure ends in another try or a closed socket
public final class ClientRouter implements AutoCloseable {
    /** Longer than a takeover. */
    private static final long WAIT_FOR_OWNER_NS = TimeUnit.SECONDS.toNanos(15);

    /** An MQTT client's shard is not known until its CONNECT has been read. */
    private static final int NO_SHARD = -1;

    private static final long RETRY_MS = 100;
    private static final long DISMISS_WITHIN_MS = 3000;
    private static final int MAX_LINKS = 16_384;

    private final Sockets sockets = new Sockets();
    private final PeerClient peerClient;
    private final PeerServer peerServer;
    private final Map<String, Integer> ports = new HashMap<>();
    private final int linkPort;
    private volatile boolean leaving;
    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);
    /** By shard, for those that other nodes own. */
    private final Map<Integer, Relay> relays = new ConcurrentHashMap<>();

    /** @throws Refusal if an address cannot be had */
    public ClientRouter(List<Listener> listeners, InetSocketAddress linkBind, Secret secret) {
        LinkTls tls = new LinkTls(secret);
        peerClient = new PeerClient(sockets, tls);
        peerServer = new PeerServer(listeners, sockets, tls);
        try {
            linkPort =
                    sockets.listen(new Listener("link", "cluster.bind", linkBind, MAX_LINKS), peerServer::acceptLink);
            for (Listener listener : listeners) {
                ports.put(listener.name(), sockets.listen(listener, client -> accept(listener, client)));
            }
        } catch (Refusal refusal) {
            sockets.close();
            throw refusal;
        }
    }

    public int port(String listener) {
        return requireNonNull(ports.get(listener), listener);
    }

    public int linkPort() {
        return linkPort;
    }

    public PeerClient peerClient() {
        return peerClient;
    }

    public void serve(PeerHandler service) {
        peerServer.service = service;
    }

    /** @param owner null if it is this node */
    public void relayTo(int shard, @Nullable Member owner) {
        Relay before = relays.get(shard);
        if (before == null || owner == null || !before.owner.run().equals(owner.run())) {
            relays.compute(shard, (key, old) -> owner == null ? null : new Relay(owner));
            if (before != null) {
                before.close();
            }
        }
    }

    /** Relays no more clients. Completes once their owners have answered and disconnected those that it has, or are overdue. */
    public CompletableFuture<?> dismissRelayed() {
        leaving = true;
        List<Relay> all = List.copyOf(relays.values());
        all.stream().map(relay -> relay.owner).distinct().forEach(peerClient::announceLeaving);
        return Shards.all(all.stream().map(Relay::emptied).toList())
                .completeOnTimeout(List.of(), DISMISS_WITHIN_MS, TimeUnit.MILLISECONDS);
    }

    private void accept(Listener listener, Channel client) {
        new Search(listener, client, (InetSocketAddress) client.remoteAddress(), NO_SHARD, service -> true)
                .start()
                .thenRun(() -> {
                    requireNonNull(peerServer.service)
                            .clients()
                            .acceptMqtt(
                                    listener.name(), client, (shard, from) -> findRelay(listener, client, from, shard));
                    client.config().setAutoRead(true);
                })
                .exceptionally(failure -> {
                    client.close();
                    return null;
                });
    }

    /** Gives what takes the socket to another node, given the bytes read so far; or nothing if the client is served here. */
    private CompletableFuture<Optional<Consumer<ByteBuf>>> findRelay(
            Listener listener, Channel client, InetSocketAddress from, int shard) {
        return new Search(listener, client, from, shard, service -> service.servesClientsOf(shard))
                .start()
                .thenApply(found -> found.map(link -> read -> {
                    link.writeAndFlush(read);
                    RelayHandler.join(client, link, sockets.relayed);
                }));
    }

    /** One client's wait for a node that serves it. All on the client's event loop. */
    private final class Search {
        private final Listener listener;
        private final Channel client;
        private final InetSocketAddress from;
        private final int shard;
        private final Predicate<PeerHandler> servedHere;
        private final long sinceNs = System.nanoTime();
        private final CompletableFuture<Optional<Channel>> link = new CompletableFuture<>();

        Search(
                Listener listener,
                Channel client,
                InetSocketAddress from,
                int shard,
                Predicate<PeerHandler> servedHere) {
            this.from = from;
            this.listener = listener;
            this.client = client;
            this.shard = shard;
            this.servedHere = servedHere;
        }

        /** Completes with a stream to that node, or with nothing if it is this one. */
        CompletableFuture<Optional<Channel>> start() {
            look();
            return link;
        }

        private void look() {
            PeerHandler service = peerServer.service;
            Relay relay = relays.get(shard);
            if (service != null && servedHere.test(service)) {
                link.complete(Optional.empty());
            } else if (leaving) {
                link.completeExceptionally(Refusal.stopping());
            } else if (relay == null) {
                lookAgain();
            } else {
                peerClient.forClient(listener, client, from, relay.owner, shard).whenComplete((found, failure) -> {
                    if (failure != null) {
                        log.warn("cluster_owner_unreachable", () -> relay.owner + ": " + Text.deepestCause(failure));
                    }
                    if (failure == null && found.isPresent()) {
                        relay.streams.add(found.get());
                        link.complete(found);
                    } else {
                        lookAgain();
                    }
                });
            }
        }

        private void lookAgain() {
            if (client.isActive() && System.nanoTime() - sinceNs < WAIT_FOR_OWNER_NS) {
                client.eventLoop().schedule(this::look, RETRY_MS, TimeUnit.MILLISECONDS);
                return;
            }
            if (client.isActive()) {
                log.warn("cluster_has_no_owner", () -> "A client was turned away. Is Kafka up?");
            }
            link.completeExceptionally(
                    new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "No node of the cluster can serve this client now."));
        }
    }

    @Override
    public void close() {
        sockets.close();
    }
}
