package sluice.engine.client;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.engine.publish.Publisher;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Partial;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.Disconnect;
import sluice.engine.state.Disconnects;
import sluice.engine.state.ShardState;
import sluice.setting.Refusal;

/** The connected clients and offline sessions of all shards. A client is served where the shard of its id is. */
public final class Clients {
    private record Rank(ClientQuery query) implements StateRequest<ShardClients.Ranking> {
        @Override
        public ShardClients.Ranking run(ShardState state) {
            return new ShardClients(state).rank(query);
        }
    }

    private record Describe(List<String> clientIds) implements StateRequest<List<ClientInfo>> {
        @Override
        public List<ClientInfo> run(ShardState state) {
            return new ShardClients(state).describe(clientIds);
        }
    }

    private record Kick(String clientId, String actor) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            return shard.ask(state -> new ShardClients(state).kick(clientId, actor))
                    .thenCompose(client -> client.isEmpty()
                            ? CompletableFuture.completedFuture(null)
                            // The second request completes once the session's end is on disk.
                            : client.get().kick().thenCompose(gone -> shard.ask(state -> null)));
        }
    }

    private record FindDisconnects(@Nullable String clientId, String like, int limit)
            implements ShardRequest<List<Disconnect>> {
        @Override
        public CompletableFuture<List<Disconnect>> handle(LocalShard shard) {
            return CompletableFuture.completedFuture(shard.clients().disconnects.find(clientId, like, limit));
        }
    }

    private record Stats() implements ShardRequest<BrokerStats> {
        @Override
        public CompletableFuture<BrokerStats> handle(LocalShard shard) {
            return shard.ask(state ->
                    new ShardClients(state).stats(shard.controller().shards().catalog()));
        }
    }

    private final Shards shards;
    private final Publisher publisher;

    public Clients(Shards shards, Publisher publisher) {
        this.shards = shards;
        this.publisher = publisher;
    }

    /** For a client that has no id yet, a shard that takes clients in this process, if there is one. */
    public int shardOf(String clientId) {
        return clientId.isEmpty()
                ? shards.here()
                        .filter(shard -> shard.clients().isOpen())
                        .map(LocalShard::number)
                        .findAny()
                        .orElse(Shards.FIRST)
                : shards.ofClient(clientId);
    }

    /** Whether this process serves the clients of a shard. */
    public boolean areServed(int shard) {
        LocalShard here = shards.find(shard);
        return here != null && here.clients().isOpen();
    }

    /** One that this process can serve, unless it serves none. */
    public String newId() {
        String id;
        do {
            id = UUID.randomUUID().toString().replace("-", "");
        } while (!areServed(shards.ofClient(id)) && areServed(shardOf("")));
        return id;
    }

    /** @throws Refusal if its shard is not in this process */
    public SessionRequests sessionOf(String clientId) {
        return new SessionRequests(shards.get(shards.ofClient(clientId)), shards, publisher);
    }

    public CompletableFuture<Partial<ClientPage>> list(ClientQuery query) {
        return shards.gather(new Rank(query)).thenCompose(ranked -> {
            Collection<ShardClients.Ranking> rankings = ranked.value().values();
            int count = rankings.stream().mapToInt(ShardClients.Ranking::count).sum();
            List<String> page = rankings.stream()
                    .flatMap(ranking -> ranking.first().stream())
                    .sorted(query.comparator())
                    .skip(query.skipped())
                    .limit(query.limit())
                    .map(ShardClients.Rank::clientId)
                    .toList();
            return describe(page)
                    .thenApply(found -> ranked.map(
                            unused -> new ClientPage(found, count, query.skipped() + query.limit() < count)));
        });
    }

    private CompletableFuture<List<ClientInfo>> describe(List<String> clientIds) {
        List<Integer> homes =
                clientIds.stream().map(shards::ofClient).distinct().toList();
        return shards.sendTo(homes, new Describe(clientIds)).thenApply(parts -> {
            Map<String, ClientInfo> byId =
                    parts.stream().flatMap(List::stream).collect(Collectors.toMap(ClientInfo::clientId, each -> each));
            return clientIds.stream().map(byId::get).filter(Objects::nonNull).toList();
        });
    }

    public CompletableFuture<ClientInfo> get(String clientId) {
        return shards.send(shards.ofClient(clientId), new Describe(List.of(clientId)))
                .thenApply(found -> found.stream().findFirst().orElseThrow(() -> ShardClients.unknown(clientId)));
    }

    /** As {@link ConnectedClients#refusesAsBanned}. A client whose shard is not here is refused for that. */
    public boolean refusesAsBanned(String clientId, String username, String host) {
        LocalShard home = shards.find(shards.ofClient(clientId));
        return home != null && home.clients().refusesAsBanned(clientId, username, host);
    }

    /** Kept in this process, with the client's own shard if that is here, so that a flood of refusals costs no requests. */
    public void disconnected(Disconnect disconnect) {
        Optional.ofNullable(shards.find(shards.ofClient(disconnect.clientId())))
                .or(() -> shards.here().findFirst())
                .ifPresent(shard -> shard.clients().disconnects.add(disconnect));
    }

    /**
     * How each client's last connection ended, newest first.
     *
     * @param like a part of the client id or address
     */
    public CompletableFuture<Partial<List<Disconnect>>> disconnects(@Nullable String clientId, String like, int limit) {
        return shards.gather(new FindDisconnects(clientId, like, limit))
                .thenApply(found -> found.map(
                        parts -> Disconnects.newest(parts.values().stream().flatMap(List::stream), limit)));
    }

    /** Closes the client's connection and ends its session, with whatever waits there. */
    public CompletableFuture<Void> kick(String clientId, String actor) {
        return shards.send(shards.ofClient(clientId), new Kick(clientId, actor));
    }

    public CompletableFuture<Partial<SortedMap<Integer, BrokerStats>>> stats() {
        return shards.gather(new Stats());
    }
}
