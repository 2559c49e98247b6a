package sluice.mqtt.connection;

import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.engine.state.Disconnect;
import sluice.engine.state.Disconnect.Cause;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.Property;
import sluice.mqtt.wire.Reason;
import sluice.setting.Fields;
import sluice.setting.Text;

/** Says why one connection ended, in the log and in the list of disconnects. The first cause is the one that counts. */
final class CloseReport {
    private static final int MAX_CHARS = 1024;

    private final BrokerContext broker;
    private final InetSocketAddress address;
    private final String listener;
    private String clientId = "";
    private volatile @Nullable Cause cause;

    CloseReport(BrokerContext broker, InetSocketAddress address, String listener) {
        this.broker = broker;
        this.address = address;
        this.listener = listener;
    }

    void setClientId(String clientId) {
        this.clientId = Text.cut(clientId, MAX_CHARS);
    }

    Cause cause() {
        return Objects.requireNonNullElse(cause, Cause.CONNECTION_LOST);
    }

    /** The connection as the log names it. */
    String describe() {
        return (clientId.isEmpty() ? "" : "clientid=" + Text.quote(clientId) + " ") + "peer="
                + address.getAddress().getHostAddress() + ":" + address.getPort() + " listener=" + listener;
    }

    /** @param accepted whether the client had been let in */
    void closedByServer(int code, String detail, boolean accepted) {
        if (record(causeOf(code), detail) && code != Reason.SERVER_SHUTTING_DOWN) {
            log(accepted ? "mqtt_connection_closed" : "mqtt_connection_refused", causeOf(code), detail);
        }
    }

    void closedByClient(Packet.Disconnect packet) {
        String words = Objects.requireNonNullElse(packet.properties().text(Property.REASON_STRING), "");
        String detail = "The client sent DISCONNECT"
                + (packet.code() == Reason.SUCCESS ? "" : " with the code 0x" + Integer.toHexString(packet.code()))
                + (words.isEmpty() ? "." : ": " + Text.quote(words));
        if (record(Cause.NORMAL_DISCONNECTION, detail) && Reason.isFailure(packet.code())) {
            log("mqtt_connection_closed", Cause.NORMAL_DISCONNECTION, detail);
        }
    }

    /** A socket that closes without having named a client is taken for a health check. */
    void lost() {
        String detail = "The network connection ended with no DISCONNECT.";
        if (!clientId.isEmpty() && record(Cause.CONNECTION_LOST, detail)) {
            log("mqtt_connection_closed", Cause.CONNECTION_LOST, detail);
        }
    }

    void transportFailed(Throwable failure) {
        String detail = Failures.ofTransport(failure);
        if (record(Cause.TRANSPORT_ERROR, detail)) {
            log("mqtt_transport_error", Cause.TRANSPORT_ERROR, detail);
        }
    }

    private boolean record(Cause cause, String detail) {
        if (this.cause != null) {
            return false;
        }
        this.cause = cause;
        String host = address.getAddress().getHostAddress();
        broker.engine()
                .clients()
                .disconnected(new Disconnect(
                        clientId,
                        host,
                        address.getPort(),
                        listener,
                        broker.nowMs(),
                        cause,
                        Text.cut(detail, MAX_CHARS)));
        return true;
    }

    private void log(String event, Cause cause, String detail) {
        broker.log().warnByReason(event, detail, () -> describe() + " reason=" + Fields.word(cause) + " " + detail);
    }

    private static Cause causeOf(int code) {
        return switch (code) {
            case Reason.KEEP_ALIVE_TIMEOUT -> Cause.KEEP_ALIVE_TIMEOUT;
            case Reason.SESSION_TAKEN_OVER -> Cause.SESSION_TAKEN_OVER;
            case Reason.ADMINISTRATIVE_ACTION -> Cause.ADMINISTRATIVE_ACTION;
            case Reason.BANNED -> Cause.BANNED;
            case Reason.BAD_USER_NAME_OR_PASSWORD -> Cause.BAD_USER_NAME_OR_PASSWORD;
            case Reason.NOT_AUTHORIZED, Reason.BAD_AUTHENTICATION_METHOD -> Cause.NOT_AUTHORIZED;
            case Reason.CLIENT_IDENTIFIER_NOT_VALID -> Cause.CLIENT_IDENTIFIER_NOT_VALID;
            case Reason.UNSUPPORTED_PROTOCOL_VERSION -> Cause.UNSUPPORTED_PROTOCOL_VERSION;
            case Reason.MALFORMED_PACKET -> Cause.MALFORMED_PACKET;
            case Reason.TOPIC_NAME_INVALID -> Cause.TOPIC_NAME_INVALID;
            case Reason.PACKET_TOO_LARGE -> Cause.PACKET_TOO_LARGE;
            case Reason.QUOTA_EXCEEDED, Reason.RECEIVE_MAXIMUM_EXCEEDED, Reason.CONNECTION_RATE_EXCEEDED ->
                Cause.QUOTA_EXCEEDED;
            case Reason.SERVER_UNAVAILABLE, Reason.SERVER_BUSY, Reason.SERVER_SHUTTING_DOWN, Reason.UNSPECIFIED_ERROR ->
                Cause.SERVER_UNAVAILABLE;
            default -> Cause.PROTOCOL_ERROR;
        };
    }
}
