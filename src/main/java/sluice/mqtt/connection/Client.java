package sluice.mqtt.connection;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.auth.Rights;
import sluice.engine.client.SessionRequests;
import sluice.engine.state.ConnectedClients;
import sluice.engine.state.Disconnect;
import sluice.engine.state.OnlineClient;
import sluice.engine.state.OutcomeTopic;
import sluice.memory.Account;
import sluice.message.Message;
import sluice.message.Scheduling;
import sluice.message.Sender;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.PacketType;
import sluice.mqtt.wire.Peer;
import sluice.mqtt.wire.Property;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.session.ClientConnection;
import sluice.session.ConnectionInfo;
import sluice.session.Outgoing;
import sluice.session.SessionMessage;
import sluice.session.Subscriber;
import sluice.session.Will;
import sluice.session.stored.AwaitingPubrel;
import sluice.session.stored.OpenRequest;
import sluice.session.stored.Sessions;

/**
 * A client that has logged in. Its session is either stored on the shard or, if it ends with the connection, held here.
 * The methods of its three interfaces may be called on any thread.
 */
final class Client implements OnlineClient, ClientConnection, Subscriber {
    final Connection connection;
    final BrokerContext broker;
    final Peer peer;
    final Rights rights;
    final Sender sender;
    final SessionRequests session;
    final Outbox outbox;
    final InboundPublishes intake;
    final PublishThrottle throttle;

    private final String clientId;
    private final ConnectionInfo connectionInfo;
    private final ClientSubscriptions subscriptions;
    private boolean sessionIsStored;
    private boolean kicked;
    private long expiryMs;
    private long sessionCreatedAtMs;
    private @Nullable Will will;

    /**
     * @param idIsAssigned whether the server chose the client id, which then differs on every connection
     * @throws Refusal if the shard of its session is not in this process
     */
    Client(Connection connection, String clientId, boolean idIsAssigned, ConnectionInfo connectionInfo, Peer peer) {
        this.connection = connection;
        this.broker = connection.broker;
        this.clientId = clientId;
        this.connectionInfo = connectionInfo;
        this.peer = peer;
        session = broker.engine().clients().sessionOf(clientId);
        rights = broker.authenticator()
                .rights(clientId, connectionInfo.username(), connectionInfo.host(), connectionInfo.principal());
        sender = new Sender(
                clientId,
                connectionInfo.username(),
                peer.level(),
                connectionInfo.host(),
                connectionInfo.port(),
                idIsAssigned ? connectionInfo.username() : null);
        outbox = new Outbox(this);
        intake = new InboundPublishes(this);
        throttle = new PublishThrottle(this);
        subscriptions = new ClientSubscriptions(this);
    }

    /** Its session is open and CONNACK has been written. */
    void begin(OpenRequest opening, Sessions.Opened opened) {
        holdSession(opening, opened);
        will = opening.will();
        subscriptions.resume(opened.subscriptions());
    }

    /** Alone, for a connection that ended before its CONNACK: it lets go of the session, and leaves no will. */
    void holdSession(OpenRequest opening, Sessions.Opened opened) {
        sessionIsStored = opened.stored();
        sessionCreatedAtMs = opened.createdAtMs();
        expiryMs = opening.expiryMs();
    }

    boolean sessionIsStored() {
        return sessionIsStored;
    }

    /** Names a QoS 2 message of a stored session. */
    Message.Origin originOf(int packetId) {
        return AwaitingPubrel.origin(clientId, sessionCreatedAtMs, packetId);
    }

    void handle(Packet packet, int packetBytes) {
        if (packet instanceof Packet.Publish publish) {
            throttle.take(packetBytes);
            if (outbox.hasOutcomes() && OutcomeTopic.covers(publish.topic())) {
                submit();
            }
            intake.add(publish);
        } else if (packet instanceof Packet.Ack ack) {
            if (ack.type() == PacketType.PUBREL) {
                intake.release(ack.packetId());
            } else {
                outbox.acknowledged(ack);
            }
        } else if (packet instanceof Packet.Ping) {
            connection.control().pingResponse();
        } else if (packet instanceof Packet.Subscribe subscribe) {
            submit();
            subscriptions.subscribe(subscribe);
        } else if (packet instanceof Packet.Unsubscribe unsubscribe) {
            submit();
            subscriptions.unsubscribe(unsubscribe);
        } else {
            disconnect((Packet.Disconnect) packet);
        }
    }

    /** Passes on what has been read. Publishes go first, since an outcome among them came before its PUBACK. */
    void submit() {
        intake.submit();
        outbox.report();
    }

    private void disconnect(Packet.Disconnect packet) {
        if (packet.properties().has(Property.SESSION_EXPIRY)) {
            long askedMs = 1000 * packet.properties().number(Property.SESSION_EXPIRY, 0);
            if (expiryMs == 0 && askedMs > 0) {
                throw Violation.protocolError("A session that began with an expiry of 0 cannot be given another.");
            }
            expiryMs = Math.min(askedMs, broker.limits().maxSessionExpiryMs());
        }
        if (packet.code() == Reason.SUCCESS) {
            will = null;
        }
        submit();
        connection.report.closedByClient(packet);
        connection.close(false);
    }

    /**
     * Completes once a later connection with its client id can overtake nothing of this one's.
     *
     * @param lost whether it went without a word, so that what it held may be to blame
     */
    CompletableFuture<?> end(boolean lost) {
        try {
            submit();
            subscriptions.end(lost);
            outbox.end();
        } catch (RuntimeException fault) {
            session.leave(this, connection.report.cause());
            throw fault;
        }
        Message last = will != null
                        && connection.report.cause() != Disconnect.Cause.BANNED
                        && rights.mayPublish(Scheduling.realTopic(will.message().topic()))
                ? will.message()
                : null;
        long keptMs = kicked ? 0 : expiryMs;
        return intake.publishChannel
                .allSent()
                .thenCompose(published -> letGo(last, keptMs))
                .whenComplete((done, failure) -> session.leave(this, connection.report.cause()));
    }

    private CompletableFuture<?> letGo(@Nullable Message lastWill, long keptMs) {
        if (sessionIsStored) {
            session.close(clientId, this, keptMs, lastWill != null);
        } else if (lastWill != null) {
            // Sending it is not enough: a later message that needs no disk is delivered without waiting at the shard.
            return intake.publishChannel.publish(List.of(lastWill));
        }
        return intake.publishChannel.allSent();
    }

    @Override
    public String clientId() {
        return clientId;
    }

    @Override
    public ConnectionInfo connectionInfo() {
        return connectionInfo;
    }

    @Override
    public Traffic traffic() {
        return new Traffic(
                subscriptions.size(),
                outbox.inflight(),
                outbox.memory.inflight(),
                outbox.ordinaryWindow(),
                outbox.memory.size(),
                outbox.memory.dropped(),
                intake.messagesIn(),
                outbox.messagesOut(),
                connection.bytesIn(),
                connection.output.bytesOut());
    }

    @Override
    public CompletableFuture<?> takeOver() {
        connection.execute(() -> connection.fail(
                new Violation(Reason.SESSION_TAKEN_OVER, "Another connection has taken this client id.")));
        return connection.ended();
    }

    @Override
    public CompletableFuture<?> kick() {
        connection.execute(() -> {
            kicked = true;
            connection.dismiss(Reason.ADMINISTRATIVE_ACTION, "An administrator has ended this session.");
        });
        return connection.ended();
    }

    @Override
    public void ban() {
        connection.execute(() -> connection.dismiss(Reason.BANNED, ConnectedClients.BANNED));
    }

    @Override
    public CompletableFuture<?> dismiss() {
        connection.dismissOnceAnswered("This session is moving to another node. Connect again.");
        return connection.ended();
    }

    /** As a subscriber it stands only for a session in memory. */
    @Override
    public boolean isStored() {
        return false;
    }

    @Override
    public ClientConnection link() {
        return this;
    }

    @Override
    public boolean mayReceive(String topic) {
        return rights.mayReceive(topic);
    }

    @Override
    public void offer(Outgoing message) {
        outbox.memory.offer(message);
    }

    @Override
    public Account memory() {
        return outbox.stored.memory;
    }

    @Override
    public void deliver(List<SessionMessage> sessionMessages) {
        connection.execute(() -> outbox.stored.add(sessionMessages));
    }

    @Override
    public void dropped(String reason) {
        connection.execute(() -> connection.dismiss(Reason.UNSPECIFIED_ERROR, reason));
    }
}
