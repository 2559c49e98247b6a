package sluice.engine.state;

import com.fasterxml.jackson.databind.node.ObjectNode;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/**
 * How an MQTT connection ended, or why it was refused.
 *
 * @param clientId empty if it ended before naming one
 * @param detail a sentence; where the server closed the connection, the one that it gave an MQTT 5 client
 */
public record Disconnect(
        String clientId, String host, int port, String listener, long atMs, Cause cause, String detail) {

    /** Where MQTT 5 has a reason code for it, this is that code's name. */
    public enum Cause {
        NORMAL_DISCONNECTION,
        CONNECTION_LOST,
        TRANSPORT_ERROR,
        KEEP_ALIVE_TIMEOUT,
        SESSION_TAKEN_OVER,
        ADMINISTRATIVE_ACTION,
        BANNED,
        BAD_USER_NAME_OR_PASSWORD,
        NOT_AUTHORIZED,
        CLIENT_IDENTIFIER_NOT_VALID,
        UNSUPPORTED_PROTOCOL_VERSION,
        MALFORMED_PACKET,
        PROTOCOL_ERROR,
        TOPIC_NAME_INVALID,
        PACKET_TOO_LARGE,
        QUOTA_EXCEEDED,
        SERVER_UNAVAILABLE
    }

    /** A connection that named no client is known by its address. No client id holds a NUL. */
    String key() {
        return clientId.isEmpty() ? "\0" + host : clientId;
    }

    public ObjectNode toJson() {
        return Json.object()
                .put("clientid", clientId.isEmpty() ? null : clientId)
                .put("ip_address", host)
                .put("port", port)
                .put("listener", listener)
                .put("at", Times.format(atMs))
                .put("reason", Fields.word(cause))
                .put("detail", detail);
    }
}
