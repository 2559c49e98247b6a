package sluice.worker;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * A server and how to log in to it.
 *
 * @param tls null for plain TCP
 */
record Endpoint(
        String host,
        int port,
        @Nullable SSLSocketFactory tls,
        @Nullable String username,
        String password,
        String clientId) {
    private static final Pattern ADDRESS =
            Pattern.compile("(?i)(?:(mqtts|ssl)://|(?:mqtt|tcp)://)?(\\[[\\p{XDigit}:]+]|[\\w.-]+)(?::(\\d{1,5}))?/?");

    /** @param sockets if given, they turn TLS on whatever the address says */
    static Endpoint of(
            String address,
            @Nullable SSLSocketFactory sockets,
            @Nullable String username,
            String password,
            String clientId) {
        Matcher parts = ADDRESS.matcher(address.strip());
        if (!parts.matches() || (parts.group(3) != null && Integer.parseInt(parts.group(3)) > 65_535)) {
            // The address is not quoted, since it may hold a password.
            throw new IllegalArgumentException(
                    "The server must be a host and its MQTT port, such as 127.0.0.1:1883 or mqtts://sluice.example.com:8883.");
        }
        SSLSocketFactory tls =
                sockets == null && parts.group(1) != null ? (SSLSocketFactory) SSLSocketFactory.getDefault() : sockets;
        int port = parts.group(3) != null ? Integer.parseInt(parts.group(3)) : tls != null ? 8883 : 1883;
        return new Endpoint(parts.group(2), port, tls, username, password, clientId);
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }
}
