package sluice.mqtt.connection;

import java.security.cert.X509Certificate;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import sluice.auth.Authenticator;
import sluice.auth.Login;
import sluice.engine.state.ConnectedClients;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.OutcomeTopic;
import sluice.memory.Account;
import sluice.memory.MemoryUse;
import sluice.message.Message;
import sluice.message.MessageLimits;
import sluice.message.Topics;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.Peer;
import sluice.mqtt.wire.Property;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.session.ConnectionInfo;
import sluice.session.Principal;
import sluice.session.Will;
import sluice.session.stored.OpenRequest;
import sluice.session.stored.Sessions;
import sluice.setting.Refusal;
import sluice.setting.Units;

/** Answers a CONNECT: checks it, logs the client in, waits for any earlier connection to go, and opens the session. */
final class Handshake {
    /** So much of a will is part of what any connection costs. */
    private static final int FREE_WILL_BYTES = 4 << 10;

    private final Connection connection;
    private final BrokerContext broker;
    private final Limits limits;
    private final Packet.Connect connect;
    private final boolean sentNoId;
    private final @Nullable X509Certificate certificate;
    private final Peer peer;
    private final String clientId;
    private final String host;

    Handshake(Connection connection, Packet.Connect sent, @Nullable X509Certificate certificate, Peer peer) {
        this.connection = connection;
        this.broker = connection.broker;
        this.limits = broker.limits();
        this.certificate = certificate;
        connect = limits.naming().rename(sent, certificate);
        sentNoId = sent.clientId().isEmpty();
        this.peer = peer;
        clientId = connect.clientId().isEmpty() ? broker.engine().clients().newId() : connect.clientId();
        host = connection.address.getAddress().getHostAddress();
    }

    void begin() {
        if (connect.clientId().isEmpty() && (peer.level() == 3 || (peer.level() == 4 && !connect.cleanStart()))) {
            throw new Violation(Reason.CLIENT_IDENTIFIER_NOT_VALID, "This client must bring its own client id.");
        }
        if (clientId.length() > MessageLimits.MAX_NAME_CHARS) {
            throw new Violation(
                    Reason.CLIENT_IDENTIFIER_NOT_VALID,
                    "A client id may have " + MessageLimits.MAX_NAME_CHARS + " characters at most.");
        }
        if (Objects.requireNonNullElse(connect.username(), "").length() > MessageLimits.MAX_NAME_CHARS) {
            throw new Violation(
                    Reason.BAD_USER_NAME_OR_PASSWORD,
                    "A user name may have " + MessageLimits.MAX_NAME_CHARS + " characters at most.");
        }
        if (connect.properties().has(Property.AUTHENTICATION_METHOD)) {
            throw new Violation(
                    Reason.BAD_AUTHENTICATION_METHOD,
                    "No Authentication Method is supported. Send a name and password.");
        }
        if (broker.engine()
                .clients()
                .refusesAsBanned(clientId, Objects.requireNonNullElse(connect.username(), ""), host)) {
            throw new Violation(Reason.BANNED, ConnectedClients.BANNED);
        }
        Login login = new Login(
                clientId,
                Objects.requireNonNullElse(connect.username(), ""),
                connect.password(),
                host,
                connection.listenerInfo.loopback(),
                certificate,
                certificate != null && limits.naming().certificateIsUsername(),
                connection::isAbandoned);
        connection.holdFor(broker.authenticator().login(login), this::enter, this::refuse);
    }

    private void enter(Authenticator.Admission admission) {
        check(admission.verdict());
        Principal principal = admission.principal();
        if (connection.isClosing()) {
            return;
        }
        String username = Objects.requireNonNullElse(connect.username(), "");
        ConnectionInfo connectionInfo = new ConnectionInfo(
                username,
                principal != null || broker.authenticator().isUser(username),
                host,
                connection.address.getPort(),
                connection.listenerInfo.name(),
                peer.level(),
                overridesKeepAlive() ? limits.serverKeepAliveSeconds() : connect.keepAliveSeconds(),
                connect.cleanStart(),
                broker.nowMs(),
                principal);
        try {
            Client client = new Client(connection, clientId, connect.clientId().isEmpty(), connectionInfo, peer);
            if (principal != null && !client.rights.stillAdmitted(connection.listenerInfo.loopback())) {
                throw new Violation(Reason.SERVER_UNAVAILABLE, "The settings for logins have just changed. Try again.");
            }
            OpenRequest opening = new OpenRequest(
                    clientId,
                    connectionInfo,
                    expiryMs(),
                    will(client),
                    client.outbox.ordinaryWindow(),
                    client,
                    broker.authenticator()::isUser);
            CompletableFuture<?> alone = client.session.enter(client, opening, limits.maxConnections());
            connection.belongsTo(client);
            connection.holdFor(
                    alone.thenCompose(gone -> client.session.open(opening)),
                    opened -> accept(client, opening, opened),
                    this::refuse);
        } catch (Refusal refusal) {
            refuse(refusal);
        }
    }

    private void check(Authenticator.Verdict verdict) {
        switch (verdict) {
            case ACCEPTED -> {}
            case BAD_CREDENTIALS ->
                throw new Violation(Reason.BAD_USER_NAME_OR_PASSWORD, "The user name or password is wrong.");
            case NOT_AUTHORIZED ->
                throw new Violation(Reason.NOT_AUTHORIZED, "This server needs a user name and password.");
            case TOO_MANY_FAILURES ->
                throw new Violation(
                        Reason.CONNECTION_RATE_EXCEEDED, "Too many logins from this address have failed. Wait.");
            case BUSY -> throw new Violation(Reason.SERVER_BUSY, "Too many logins are waiting. Try again.");
            case UNAVAILABLE ->
                throw new Violation(Reason.SERVER_UNAVAILABLE, "Logins cannot be checked now. Try again.");
        }
    }

    private @Nullable Will will(Client client) {
        Packet.LastWill will = connect.will();
        if (will == null) {
            return null;
        }
        String problem = Topics.problemWithName(will.topic());
        if (problem != null || OutcomeTopic.covers(will.topic())) {
            throw new Violation(
                    Reason.TOPIC_NAME_INVALID,
                    "The will's topic is not valid: " + Objects.requireNonNullElse(problem, "it is for outcomes")
                            + ".");
        }
        Message message =
                new Message(will.topic(), will.payload(), will.qos(), will.retain(), client.sender, will.properties());
        Answer objection = PublishRules.objection(message, client.rights);
        if (objection != null) {
            throw new Violation(objection.code(), "The will is refused. " + objection.reason());
        }
        try {
            EngineSettings settings = broker.engine().settings();
            settings.scheduling().read(message, settings.clock().millis());
        } catch (IllegalArgumentException e) {
            throw new Violation(Reason.IMPLEMENTATION_SPECIFIC_ERROR, "The will is refused. " + e.getMessage());
        }
        reserveForWill(message.memoryBytes() - FREE_WILL_BYTES);
        return new Will(message, 1000 * will.delaySeconds());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // closing an account cannot fail
    private void reserveForWill(long bytes) {
        if (bytes > 0) {
            Account memory = broker.memory(MemoryUse.WILLS).open();
            if (!memory.takeOrRefuse(bytes)) {
                throw new Violation(
                        Reason.QUOTA_EXCEEDED,
                        "The memory for large wills is full. Use a will of under 4KB, or give the server a larger heap.");
            }
            connection.ended().thenRun(memory::close);
        }
    }

    private void accept(Client client, OpenRequest opening, Sessions.Opened opened) {
        if (connection.isClosing()) {
            client.holdSession(opening, opened);
            return;
        }
        Map<Property, Object> properties = new EnumMap<>(Property.class);
        properties.put(Property.RECEIVE_MAXIMUM, limits.receiveMaximum());
        properties.put(Property.MAXIMUM_PACKET_SIZE, limits.maxPacketBytes());
        properties.put(Property.TOPIC_ALIAS_MAXIMUM, limits.maxTopicAliases());
        if (sentNoId) {
            properties.put(Property.ASSIGNED_CLIENT_ID, clientId);
        }
        if (overridesKeepAlive()) {
            properties.put(Property.SERVER_KEEP_ALIVE, limits.serverKeepAliveSeconds());
        }
        if (expiryMs() != askedExpiryMs()) {
            properties.put(Property.SESSION_EXPIRY, expiryMs() / 1000);
        }
        connection.control().accept(opened.resumed(), properties);
        connection.accepted(client.connectionInfo().keepAliveSeconds());
        client.begin(opening, opened);
        Principal principal = client.connectionInfo().principal();
        if (principal != null && principal.expiresAtMs() != Units.INFINITE) {
            endAfter(connection, principal.expiresAtMs() - broker.nowMs());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // cancelling cannot fail
    private static void endAfter(Connection connection, long delayMs) {
        Future<?> timer = connection.schedule(
                delayMs, () -> connection.dismiss(Reason.NOT_AUTHORIZED, "This client's login has expired."));
        connection.ended().thenRun(() -> timer.cancel(false));
    }

    private void refuse(Refusal refusal) {
        int code = switch (refusal.code()) {
            case TOO_MANY_REQUESTS -> Reason.QUOTA_EXCEEDED;
            case FORBIDDEN -> Reason.NOT_AUTHORIZED;
            default -> Reason.SERVER_UNAVAILABLE;
        };
        connection.fail(new Violation(code, refusal.getMessage()));
    }

    private boolean overridesKeepAlive() {
        return peer.isMqtt5() && limits.serverKeepAliveSeconds() != Limits.CLIENTS_CHOICE;
    }

    private long askedExpiryMs() {
        return 1000 * connect.properties().number(Property.SESSION_EXPIRY, 0);
    }

    private long expiryMs() {
        if (peer.isMqtt5()) {
            return Math.min(askedExpiryMs(), limits.maxSessionExpiryMs());
        }
        return connect.cleanStart() ? 0 : limits.sessionExpiryMs();
    }
}
