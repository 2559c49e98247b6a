package sluice.engine.client;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import sluice.engine.publish.PublishChannel;
import sluice.engine.publish.Publisher;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Shards;
import sluice.engine.state.Disconnect;
import sluice.engine.state.OnlineClient;
import sluice.engine.state.ShardState;
import sluice.memory.MemoryBudget;
import sluice.session.ClientConnection;
import sluice.session.ConnectionInfo;
import sluice.session.Drop;
import sluice.session.Drops;
import sluice.session.Outgoing;
import sluice.session.Subscription;
import sluice.session.SubscriptionTable;
import sluice.session.stored.OpenRequest;
import sluice.session.stored.Sessions;
import sluice.session.stored.StoredSession;
import sluice.setting.Refusal;

/** What a connection asks of the shard that has its session, which is in this process. Requests take effect in the order in which they are made. */
public final class SessionRequests {
    /** @param cause why the connection dropped the message; null if the client acknowledged it */
    public record Finished(long sequence, @Nullable Drop cause) {}

    private final LocalShard shard;
    private final Shards shards;
    private final Publisher publisher;

    SessionRequests(LocalShard shard, Shards shards, Publisher publisher) {
        this.shard = shard;
        this.publisher = publisher;
        this.shards = shards;
    }

    /**
     * Gives a connection its client id. Completes once any earlier one has let go of the session.
     *
     * @throws Refusal if it would be one connection too many for this process, or the id is another user's
     */
    public CompletableFuture<?> enter(OnlineClient client, OpenRequest request, int maxConnections) {
        if (inProcess(each -> each.clients().online.size()) >= maxConnections
                && !shard.clients().online.containsKey(client.clientId())) {
            throw new Refusal(
                    Refusal.Code.TOO_MANY_REQUESTS,
                    "There are already " + maxConnections + " connections. Raise "
                            + cure("mqtt.max_connections", maxConnections, MemoryBudget.mostConnections()));
        }
        return shard.clients().enter(client, request, shard.subscribers()::sessions);
    }

    /** To be called before a later connection with its client id may open the session, so that their events are in order. */
    public void leave(OnlineClient client, Disconnect.Cause cause) {
        String clientId = client.clientId();
        ConnectionInfo connection = client.connectionInfo();
        if (shard.clients().depart(clientId, connection)) {
            boolean cleanly = shard.clients()
                    .online
                    .getOrDefault(clientId, client)
                    .connectionInfo()
                    .cleanStart();
            shard.runtime().tell(state -> state.presence().disconnected(clientId, connection, cause, cleanly));
        }
        shard.clients().leave(client);
    }

    public void slowed(String clientId, long forMs) {
        shard.clients().slowedMs.add(clientId, forMs);
    }

    public void sentBurst(String clientId, long messages) {
        shard.clients().burstMessages.add(clientId, messages);
    }

    private int inProcess(ToIntFunction<LocalShard> count) {
        return shards.here().mapToInt(count).sum();
    }

    public PublishChannel newPublishChannel() {
        return publisher.channelAt(shard);
    }

    /** Completes once every node sends this shard what its subscriptions so far match. */
    public CompletableFuture<?> subscriptionsAreKnown() {
        return shard.announcer().interestIsKnown();
    }

    /** Where a session that ends with its connection keeps its subscriptions. */
    public SubscriptionTable inMemory() {
        return shard.subscribers().inMemory();
    }

    /** Gives messages of shared subscriptions, which a session has ended without, to other members. Any thread. */
    public void passOn(List<Outgoing> messages) {
        publisher.passOn(shard, messages);
    }

    public Drops drops() {
        return shard.subscribers().drops();
    }

    public RetainedPages retained() {
        return new RetainedPages(shard, shards);
    }

    /** It needs no shard if the client neither has a stored session nor wants one, and nothing takes client events. */
    public CompletableFuture<Sessions.Opened> open(OpenRequest request) {
        Sessions stored = shard.subscribers().sessions();
        CompletableFuture<Sessions.Opened> opened = request.expiryMs() == 0
                        && stored.find(request.clientId()) == null
                        && !stored.hasDueWills()
                        && !shard.clients().arrive(request.clientId(), request.connectionInfo())
                ? CompletableFuture.completedFuture(Sessions.Opened.IN_MEMORY)
                : shard.ask(state -> {
                    checkRoom(request, state);
                    Sessions.Opened session = state.sessions().open(request);
                    state.followUpSessions();
                    if (shard.clients().arrive(request.clientId(), request.connectionInfo())) {
                        state.presence().connected(request.clientId(), request.connectionInfo(), request.expiryMs());
                    }
                    return session;
                });
        // The will of the client's last connection must not come after what this one publishes.
        return opened.thenCompose(
                session -> publisher.wills(shard.number()).published().thenApply(published -> session));
    }

    private void checkRoom(OpenRequest request, ShardState state) {
        int sessions = inProcess(each -> each.subscribers().sessions().all().size());
        if (sessions >= shard.environment().settings().sessions().maxSessions()
                && request.expiryMs() > 0
                && state.sessions().find(request.clientId()) == null) {
            throw new Refusal(
                    Refusal.Code.TOO_MANY_REQUESTS,
                    "There are already " + sessions + " persistent sessions. Connect without one, or raise "
                            + cure("mqtt.max_sessions", sessions, MemoryBudget.mostSessions()));
        }
    }

    private static String cure(String setting, int count, int mostInHeap) {
        return count < mostInHeap ? setting + "." : "-Xmx in JAVA_OPTS: the heap limits " + setting + " to that.";
    }

    public void close(String clientId, ClientConnection link, long expiryMs, boolean keepWill) {
        tell(clientId, link, (state, session) -> {
            state.sessions().close(session, expiryMs, keepWill);
            state.followUpSessions();
        });
    }

    public CompletableFuture<Void> subscribe(String clientId, ClientConnection link, Subscription subscription) {
        return ask(clientId, link, (state, session) -> state.sessions().subscribe(session, subscription));
    }

    public CompletableFuture<Void> unsubscribe(String clientId, ClientConnection link, String filter) {
        return ask(clientId, link, (state, session) -> state.sessions().unsubscribe(session, filter));
    }

    public void finish(String clientId, ClientConnection link, List<Finished> messages) {
        tell(
                clientId,
                link,
                (state, session) -> messages.forEach(
                        message -> state.sessions().mailboxes().finish(session, message.sequence(), message.cause())));
    }

    /** The memory that its next message waited for has come. */
    public void resume(String clientId, ClientConnection link) {
        tell(clientId, link, (state, session) -> state.sessions().mailboxes().wake(session));
    }

    /** The client has a QoS 2 message. Its PUBREL may be sent once this completes. */
    public CompletableFuture<Void> received(String clientId, ClientConnection link, long sequence) {
        return ask(
                clientId, link, (state, session) -> state.sessions().mailboxes().received(session, sequence));
    }

    private void tell(String clientId, ClientConnection link, BiConsumer<ShardState, StoredSession> action) {
        shard.runtime().tell(state -> {
            StoredSession session = state.sessions().attached(clientId, link);
            if (session != null) {
                action.accept(state, session);
            }
        });
    }

    private CompletableFuture<Void> ask(
            String clientId, ClientConnection link, BiConsumer<ShardState, StoredSession> action) {
        return shard.ask(state -> {
            StoredSession session = state.sessions().attached(clientId, link);
            if (session == null) {
                throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "The session has lost its connection.");
            }
            action.accept(state, session);
            return null;
        });
    }
}
