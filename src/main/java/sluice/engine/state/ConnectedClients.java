package sluice.engine.state;

import java.time.InstantSource;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import sluice.engine.metadata.MetadataCache;
import sluice.message.ClientEvent;
import sluice.session.ConnectionInfo;
import sluice.session.stored.OpenRequest;
import sluice.session.stored.Sessions;
import sluice.setting.Refusal;

/** Who is connected, of the client ids that belong to one shard. Each has one connection at a time. Safe on any thread. */
public final class ConnectedClients {

    public static final String BANNED = "This client is banned.";

    public final Disconnects disconnects;
    public final Map<String, OnlineClient> online = new ConcurrentHashMap<>();

    public final RecentCounts takeovers = new RecentCounts();

    /** For how long a listener's rates have kept each client unread. */
    public final RecentCounts slowedMs = new RecentCounts();

    /** The messages that each client has sent in bursts. */
    public final RecentCounts burstMessages = new RecentCounts();

    public final AtomicLong bannedConnects = new AtomicLong();

    /** The connections that have a session, by client id. During a takeover {@link #online} has the next one already. */
    final Map<String, ConnectionInfo> present = new ConcurrentHashMap<>();

    /** Whether {@link Presence} keeps records, and so must hear of every client that leaves. */
    volatile boolean recorded;

    private final MetadataCache metadata;
    private final InstantSource clock;

    private final CompletableFuture<Void> opened = new CompletableFuture<>();
    private volatile boolean open;

    public ConnectedClients(int shards, MetadataCache metadata, InstantSource clock) {
        this.metadata = metadata;
        this.clock = clock;
        disconnects = new Disconnects(Disconnects.MAX_BYTES / shards);
    }

    /** Completes once clients are let in, and fails if the shard is closed first. */
    public CompletableFuture<Void> opened() {
        return opened;
    }

    public boolean isOpen() {
        return open;
    }

    public void open() {
        open = true;
        opened.complete(null);
    }

    /**
     * Completes once any earlier connection with that id has let go of the session.
     *
     * @throws Refusal if the client is banned, or the id is another user's, who is then left undisturbed
     */
    public CompletableFuture<?> enter(OnlineClient client, OpenRequest request, Supplier<Sessions> stored) {
        OnlineClient earlier;
        synchronized (this) {
            if (!open) {
                throw Refusal.stopping();
            }
            if (isBanned(client)) {
                bannedConnects.incrementAndGet();
                throw new Refusal(Refusal.Code.FORBIDDEN, BANNED);
            }
            // In this order: a connection that leaves meanwhile has stored its session by then.
            OnlineClient connected = online.get(client.clientId());
            if (connected != null) {
                request.checkMayReplace(connected.connectionInfo());
            }
            stored.get().checkOwner(request);
            earlier = online.put(client.clientId(), client);
            if (earlier == null) {
                return CompletableFuture.completedFuture(null);
            }
            takeovers.add(client.clientId(), 1);
        }
        return earlier.takeOver();
    }

    public void leave(OnlineClient client) {
        online.remove(client.clientId(), client);
    }

    /** Whether to refuse a client before its login is checked, which is then counted. */
    public boolean refusesAsBanned(String clientId, String username, String host) {
        boolean banned = metadata.bans().covers(clientId, username, host, clock.millis());
        if (banned) {
            bannedConnects.incrementAndGet();
        }
        return banned;
    }

    private boolean isBanned(OnlineClient client) {
        ConnectionInfo info = client.connectionInfo();
        return metadata.bans().covers(client.clientId(), info.username(), info.host(), clock.millis());
    }

    /** It shares a lock with {@link #enter}, so a client that enters while the bans change is caught by one of the two. */
    public synchronized void disconnectBanned() {
        online.values().stream().filter(this::isBanned).forEach(OnlineClient::ban);
    }

    Set<ClientEvent> wantedEvents() {
        return metadata.wantedEvents();
    }

    /** Notes that a connection has its session, and gives whether {@link Presence} must hear of that. */
    public boolean arrive(String clientId, ConnectionInfo connection) {
        present.put(clientId, connection);
        return recorded || !wantedEvents().isEmpty();
    }

    /** The reverse of {@link #arrive}. */
    public boolean depart(String clientId, ConnectionInfo connection) {
        return present.remove(clientId, connection)
                && (recorded || !wantedEvents().isEmpty());
    }

    /** Lets nobody else in, and completes once all have let go of their sessions. */
    public CompletableFuture<?> dismissAll() {
        close();
        return CompletableFuture.allOf(
                online.values().stream().map(OnlineClient::dismiss).toArray(CompletableFuture<?>[]::new));
    }

    public void close() {
        synchronized (this) {
            open = false;
        }
        opened.completeExceptionally(Refusal.stopping());
    }
}
