package sluice.cluster.simulation;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import sluice.engine.client.SessionRequests;
import sluice.engine.publish.PublishChannel;
import sluice.engine.state.Disconnect;
import sluice.engine.state.OnlineClient;
import sluice.memory.Account;
import sluice.memory.MemoryUse;
import sluice.record.ShardId;
import sluice.session.ClientConnection;
import sluice.session.ConnectionInfo;
import sluice.session.Outgoing;
import sluice.session.SessionMessage;
import sluice.session.Will;
import sluice.session.stored.OpenRequest;
import sluice.session.stored.Sessions;

/** An MQTT client with a persistent session. It calls the engine as a real connection does, and always comes back. */
@SuppressWarnings("FutureReturnValueIgnored")
abstract class SimulatedClient {
    private static final long SESSION_MS = 3_600_000;
    private static final long KEEP_ALIVE_MS = 3000;

    /** The server's end, which goes on after the client has left until its node notices. */
    final class Connection implements OnlineClient, ClientConnection {
        final SimulatedNode node;
        final Executor thread;
        final SessionRequests session;
        final PublishChannel channel;
        final CompletableFuture<Void> closed = new CompletableFuture<>();
        private final Account memory;
        private final ConnectionInfo info = new ConnectionInfo("", false, "host", 1, "tcp", 4, 0, false, 0, null);
        private CompletableFuture<?> opening = CompletableFuture.completedFuture(null);
        private boolean closing;
        private long heardAtMs = timeline.nowMs();
        long sessionCreatedAtMs;
        boolean accepted;

        Connection(SimulatedNode node) {
            this.node = node;
            thread = node.process.executor("connection");
            session = node.engine.clients().sessionOf(id);
            channel = session.newPublishChannel();
            memory = node.engine.memory().pool(MemoryUse.SUBSCRIBERS).open();
        }

        private void open() {
            OpenRequest request = new OpenRequest(id, info, SESSION_MS, will(), 8, this, user -> false);
            CompletableFuture<Sessions.Opened> opened = CompletableFuture.completedFuture(request)
                    .thenCompose(sent -> session.enter(this, sent, 100))
                    .thenComposeAsync(entered -> session.open(request), thread);
            opening = opened;
            then(opened, stored -> {
                accepted = true;
                sessionCreatedAtMs = stored.createdAtMs();
                timeline.note("connect: " + id + " at " + node.run);
                connected(this);
            });
        }

        /** Answers the client once the work is done, or disconnects it if the work has failed. */
        <T> void then(CompletableFuture<T> work, Consumer<T> answer) {
            work.whenComplete((result, failure) -> thread.execute(() -> {
                if (failure != null) {
                    dropped(Invariant.refusalIn(failure).getMessage());
                } else if (isLive()) {
                    answer.accept(result);
                }
            }));
        }

        Timeline timeline() {
            return timeline;
        }

        boolean isLive() {
            return equals(connection) && !closing;
        }

        /** Runs at the server what the client has sent, unless the connection has been closed there. */
        void receive(Runnable packet) {
            thread.execute(() -> {
                if (!closing) {
                    packet.run();
                }
            });
        }

        CompletableFuture<?> close() {
            if (!closing) {
                closing = true;
                CompletableFuture.allOf(opening, channel.allSent())
                        .whenCompleteAsync(
                                (done, failure) -> {
                                    session.close(id, this, SESSION_MS, true);
                                    session.leave(this, Disconnect.Cause.CONNECTION_LOST);
                                    memory.close();
                                    closed.complete(null);
                                },
                                thread);
            }
            return closed;
        }

        @Override
        public void dropped(String reason) {
            Invariant.checkReason(reason);
            close();
        }

        @Override
        public void deliver(List<SessionMessage> messages) {
            receive(() -> messages.forEach(message -> {
                memory.release(message.memoryBytes());
                if (isLive()) {
                    received(this, message);
                }
            }));
        }

        @Override
        public void offer(Outgoing message) {
            Invariant.NO_INTERNAL_ERROR.check(false, () -> "a message for " + id + " was kept in memory only");
        }

        @Override
        public boolean mayReceive(String topic) {
            return true;
        }

        @Override
        public Account memory() {
            return memory;
        }

        @Override
        public String clientId() {
            return id;
        }

        @Override
        public ConnectionInfo connectionInfo() {
            return info;
        }

        @Override
        public Traffic traffic() {
            return Traffic.NONE;
        }

        @Override
        public CompletableFuture<?> takeOver() {
            return close();
        }

        @Override
        public CompletableFuture<?> kick() {
            return close();
        }

        @Override
        public void ban() {
            thread.execute(this::close);
        }

        @Override
        public CompletableFuture<?> dismiss() {
            return close();
        }
    }

    final String id;
    final Timeline timeline;
    private final SimulatedCluster cluster;
    private Connection connection;

    SimulatedClient(String id, SimulatedCluster cluster) {
        this.id = id;
        this.cluster = cluster;
        timeline = cluster.timeline;
        timeline.repeat(400, this::look);
    }

    private void look() {
        if (connection == null) {
            List<SimulatedNode> nodes = cluster.serving(ShardId.ofClient(id, cluster.shards));
            if (!nodes.isEmpty()) {
                connection = new Connection(timeline.anyOf(nodes));
                connection.open();
            }
        } else if (connection.closing || timeline.nowMs() - connection.heardAtMs > KEEP_ALIVE_MS) {
            hangUp();
        } else if (connection.node.process.isRunning()) {
            connection.heardAtMs = timeline.nowMs();
            if (connection.accepted) {
                act(connection);
            }
        }
    }

    /** Leaves without a goodbye. */
    void hangUp() {
        if (connection != null) {
            timeline.note("disconnect: " + id);
            connection.thread.execute(connection::close);
            disconnected(connection);
            connection = null;
        }
    }

    boolean isConnected() {
        return connection != null && connection.accepted && connection.isLive();
    }

    /** For the next connection; null for none. */
    Will will() {
        return null;
    }

    abstract void connected(Connection opened);

    void disconnected(Connection ended) {}

    /** Called now and then while it is connected. */
    void act(Connection open) {}

    void received(Connection open, SessionMessage message) {}
}
