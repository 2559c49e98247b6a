package sluice.mqtt;

import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.auth.TlsOptions;
import sluice.mqtt.connection.Rate;
import sluice.setting.Addresses;
import sluice.setting.Fields;
import sluice.setting.MonotonicClock;

/**
 * One block of {@code listeners}.
 *
 * @param tls null on a {@code tcp} or {@code ws} listener
 * @param path where a WebSocket listener takes its upgrade
 * @param origins the sites whose pages may connect to it, in lower case; empty if none are named
 * @param proxyProtocol whether each connection begins with a PROXY header
 * @param messagesRate for each client, as is {@code bytesRate}
 * @param connectionRate for the listener
 */
public record ListenerSettings(
        Type type,
        String name,
        InetSocketAddress bind,
        @Nullable TlsOptions tls,
        String path,
        List<String> origins,
        boolean proxyProtocol,
        Rate messagesRate,
        Rate bytesRate,
        Rate connectionRate) {

    public enum Type {
        TCP("mqtt", 1883),
        SSL("mqtts", 8883),
        WS("ws", 8083),
        WSS("wss", 8084);

        private final String scheme;
        private final int port;

        Type(String scheme, int port) {
            this.scheme = scheme;
            this.port = port;
        }

        boolean isWebSocket() {
            return this == WS || this == WSS;
        }
    }

    /** Null if it has {@code enable = false}. */
    static @Nullable ListenerSettings parse(Type type, String name, Fields in, Path baseDir) {
        if (!in.bool("enable", true)) {
            return null;
        }
        InetSocketAddress bind =
                in.has("bind") ? in.parsed("bind", Addresses::parse) : Addresses.parse(Integer.toString(type.port));
        boolean secure = type == Type.SSL || type == Type.WSS;
        TlsOptions tls = secure ? TlsOptions.parseForListener(in.object("ssl_options"), baseDir) : null;
        Fields websocket = type.isWebSocket() ? in.object("websocket") : null;
        List<String> origins = websocket == null ? List.of() : websocket.list("check_origins", OriginCheck::parse);
        String path = websocket == null ? "" : path(websocket);
        ListenerSettings listener = new ListenerSettings(
                type,
                name,
                bind,
                tls,
                path,
                origins,
                in.bool("proxy_protocol", false),
                rate(in, "messages_rate", false),
                rate(in, "bytes_rate", true),
                rate(in, "max_conn_rate", false));
        in.finish();
        return listener;
    }

    private static Rate rate(Fields in, String name, boolean ofBytes) {
        return in.has(name) ? in.parsed(name, text -> Rate.parse(text, ofBytes)) : Rate.UNLIMITED;
    }

    /** The handler for the listening socket, which applies {@code max_conn_rate}. */
    public ChannelHandler newAcceptThrottle() {
        return connectionRate.isUnlimited()
                ? new ChannelInboundHandlerAdapter()
                : new AcceptThrottle(connectionRate, MonotonicClock.SYSTEM);
    }

    /** Such as {@code tcp.default}. */
    public String id() {
        return Fields.word(type) + "." + name;
    }

    /** Whether its clients are all on this machine. Those that a balancer passes on are not, wherever it binds. */
    public boolean isLoopback() {
        return bind.getAddress().isLoopbackAddress() && !proxyProtocol;
    }

    public String url(int port) {
        return type.scheme + "://" + Addresses.write(bind.getHostString(), port) + path;
    }

    private static String path(Fields websocket) {
        String path = websocket.text("mqtt_path", "/mqtt");
        websocket.finish();
        if (!path.startsWith("/")) {
            throw websocket.bad("mqtt_path", "must start with /, as /mqtt does.");
        }
        return path;
    }
}
