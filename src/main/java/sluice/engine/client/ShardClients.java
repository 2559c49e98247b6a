package sluice.engine.client;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.state.ConnectedClients;
import sluice.engine.state.LocalSubscribers;
import sluice.engine.state.OnlineClient;
import sluice.engine.state.ShardState;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.session.ConnectionInfo;
import sluice.session.SessionSettings;
import sluice.session.Subscription;
import sluice.session.stored.StoredSession;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** On a shard's thread, reads its connected clients and offline sessions. */
public final class ShardClients {
    /** Enough of a client to sort it by. */
    record Rank(String clientId, long waiting) {}

    /** @param count how many match, of which these are the first */
    record Ranking(List<Rank> first, int count) {}

    private record Row(
            String clientId,
            @Nullable OnlineClient client,
            @Nullable StoredSession session,
            long waiting) {}

    private static final TopicFilter EVERYTHING = TopicFilter.parse("#");

    private final ShardState state;
    private final LocalSubscribers subscribers;
    private final ConnectedClients connected;
    private final Map<String, OnlineClient> online;

    public ShardClients(ShardState state) {
        this.state = state;
        subscribers = state.environment().subscribers();
        connected = state.environment().clients();
        online = connected.online;
    }

    /** As many as could be on the query's page, or before it. */
    Ranking rank(ClientQuery query) {
        List<Rank> ranks = new ArrayList<>();
        online.forEach((id, client) -> {
            if (query.matches(id, client.connectionInfo(), true)) {
                ranks.add(new Rank(id, row(id).waiting()));
            }
        });
        for (StoredSession session : state.sessions().all()) {
            if (!online.containsKey(session.clientId())
                    && query.matches(session.clientId(), session.connectionInfo(), false)) {
                ranks.add(new Rank(session.clientId(), session.waiting()));
            }
        }
        return new Ranking(
                ranks.stream()
                        .sorted(query.comparator())
                        .limit(query.skipped() + query.limit())
                        .toList(),
                ranks.size());
    }

    /** Leaves out those that are not here. */
    List<ClientInfo> describe(List<String> clientIds) {
        return clientIds.stream()
                .map(this::row)
                .filter(row -> row.client() != null || row.session() != null)
                .map(this::describe)
                .toList();
    }

    /** Ends an offline session, or gives the connection that must end its own. */
    Optional<OnlineClient> kick(String clientId, String actor) {
        Row row = row(clientId);
        if (row.client() == null && row.session() == null) {
            throw unknown(clientId);
        }
        state.audit().add(actor, "client_kick", "", "", Json.object().put("clientid", clientId));
        if (row.client() == null) {
            state.sessions().end(requireNonNull(row.session()));
            state.followUpSessions();
        }
        return Optional.ofNullable(row.client());
    }

    static Refusal unknown(String clientId) {
        return Refusal.notFound(Problem.NO_CLIENT.with(Text.quote(clientId)));
    }

    BrokerStats stats(Catalog catalog) {
        int offlineSessions = 0;
        long offlineMessages = 0;
        for (StoredSession session : state.sessions().all()) {
            if (session.link() == null) {
                offlineSessions++;
                offlineMessages += session.waiting() + session.inflight();
            }
        }
        return new BrokerStats(
                online.size(),
                state.sessions().all().size(),
                offlineSessions,
                offlineMessages,
                subscribers.inMemory().size() + state.sessions().table().size(),
                state.retained().count(),
                subscribers.unmatched().get(),
                subscribers.drops().snapshot(),
                connected.takeovers.snapshot(),
                catalog.queues().stream()
                        .flatMap(queue ->
                                subscribedTo(queue.spec().filter(), queue.spec().name(), catalog))
                        .limit(BrokerStats.MAX_EXAMPLES)
                        .toList(),
                subscribedTo(EVERYTHING, "", catalog)
                        .limit(BrokerStats.MAX_EXAMPLES)
                        .toList(),
                state.schedule().totals(),
                new FloodStats(
                        connected.slowedMs.snapshot(),
                        connected.burstMessages.snapshot(),
                        state.bans().inForce().count(),
                        connected.bannedConnects.get()));
    }

    private Stream<BrokerStats.Subscribed> subscribedTo(TopicFilter filter, String queue, Catalog catalog) {
        return Stream.concat(
                        subscribers.inMemory().withFilter(filter),
                        state.sessions().table().withFilter(filter))
                .filter(entry -> !readsQueue(entry.subscription(), catalog))
                .map(entry -> new BrokerStats.Subscribed(
                        entry.subscriber().clientId(), entry.subscription().filter(), queue));
    }

    private static boolean readsQueue(Subscription subscription, Catalog catalog) {
        return subscription.isShared()
                && catalog.hasShare(new QueueAddress.ByShare(subscription.shareName(), subscription.topicFilter()));
    }

    private Row row(String clientId) {
        OnlineClient client = online.get(clientId);
        StoredSession session = state.sessions().find(clientId);
        long waiting = (client == null ? 0 : client.traffic().waiting()) + (session == null ? 0 : session.waiting());
        return new Row(clientId, client, session, waiting);
    }

    private ClientInfo describe(Row row) {
        OnlineClient client = row.client();
        StoredSession session = row.session();
        SessionSettings settings = state.environment().settings().sessions();
        ConnectionInfo connectionInfo = client != null
                ? client.connectionInfo()
                : requireNonNull(session).connectionInfo();
        OnlineClient.Traffic live = client != null ? client.traffic() : OnlineClient.Traffic.NONE;
        OnlineClient.Traffic traffic = new OnlineClient.Traffic(
                client != null
                        ? live.subscriptions()
                        : requireNonNull(session).subscriptions().size(),
                client != null ? live.inflight() : requireNonNull(session).inflight(),
                live.inflightInMemory(),
                client != null ? live.inflightMax() : settings.maxInflight(),
                (int) row.waiting(),
                live.dropped() + (session == null ? 0 : session.dropped()),
                live.messagesIn(),
                live.messagesOut(),
                live.bytesIn(),
                live.bytesOut());
        long disconnectedAtMs = client != null ? 0 : requireNonNull(session).disconnectedAtMs();
        return new ClientInfo(
                row.clientId(),
                client != null,
                connectionInfo,
                session == null ? connectionInfo.connectedAtMs() : session.createdAtMs(),
                // A connection that has just ended may not have told its session yet.
                client != null
                        ? 0
                        : state.context()
                                .clock()
                                .toWall(disconnectedAtMs == 0 ? state.context().nowMs() : disconnectedAtMs),
                session == null ? 0 : session.expiryMs(),
                settings.maxWaiting(),
                row.waiting() + live.inflightInMemory() + (session == null ? 0 : session.inflight()),
                traffic,
                connected.disconnects.of(row.clientId()));
    }
}
