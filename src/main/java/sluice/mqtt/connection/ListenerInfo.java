package sluice.mqtt.connection;

/**
 * The listener by which a connection came.
 *
 * @param name such as {@code tcp:default}
 * @param plain whether MQTT is directly on TCP
 * @param messagesRate for each client, as is {@code bytesRate}
 */
public record ListenerInfo(String name, boolean loopback, boolean plain, Rate messagesRate, Rate bytesRate) {
    /** For a client whose socket is at another node, which sees to any TLS and WebSocket. */
    public ListenerInfo relayed() {
        return new ListenerInfo(name, loopback, false, messagesRate, bytesRate);
    }
}
