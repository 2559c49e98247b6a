package sluice.engine.state;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import sluice.session.stored.OpenRequest;
import sluice.session.stored.Sessions;
import sluice.setting.Refusal;

/** Who is connected, of the client ids that belong to one shard. Each has one connection at a time. Safe on any thread. */
public final class ConnectedClients {
    private static final int MAX_TAKEOVERS = 100;

    public final Disconnects disconnects;
    public final Map<String, OnlineClient> online = new ConcurrentHashMap<>();

    /** The least lately taken over first. */
    private final Map<String, Long> takeovers = new LinkedHashMap<>(16, 0.75f, true);

    private final CompletableFuture<Void> opened = new CompletableFuture<>();
    private volatile boolean open;

    public ConnectedClients(int shards) {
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
     * @throws Refusal if the id is another user's, who is then left undisturbed
     */
    public CompletableFuture<?> enter(OnlineClient client, OpenRequest request, Supplier<Sessions> stored) {
        OnlineClient earlier;
        synchronized (this) {
            if (!open) {
                throw Refusal.stopping();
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
            takeovers.merge(client.clientId(), 1L, Long::sum);
            if (takeovers.size() > MAX_TAKEOVERS) {
                takeovers.remove(takeovers.keySet().iterator().next());
            }
        }
        return earlier.takeOver();
    }

    public void leave(OnlineClient client) {
        online.remove(client.clientId(), client);
    }

    public synchronized Map<String, Long> takeovers() {
        return Map.copyOf(takeovers);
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
