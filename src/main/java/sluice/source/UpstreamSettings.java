package sluice.source;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.auth.ClientTls;
import sluice.message.TopicFilter;
import sluice.setting.Fields;
import sluice.setting.Text;

/**
 * One block under {@code sources.mqtt}.
 *
 * @param server always with a port, and the scheme tcp or ssl
 * @param clientIds one for each connection
 * @param tls null for plain TCP
 */
public record UpstreamSettings(
        String name,
        URI server,
        boolean mqtt5,
        List<String> filters,
        int qos,
        List<String> clientIds,
        @Nullable String username,
        @Nullable String password,
        long sessionExpiryMs,
        int keepAliveSeconds,
        long connectTimeoutMs,
        @Nullable ClientTls tls) {

    private static final int MAX_FILTERS = 100;
    private static final int MAX_CONNECTIONS = 64;
    private static final Pattern SHARED = Pattern.compile("\\$share/[^/+#]+/(.+)|\\$queue/(.+)", Pattern.DOTALL);
    private static final long MAX_SESSION_EXPIRY_MS = 0xFFFF_FFFFL * 1000;

    static UpstreamSettings parse(String name, Fields in, Path baseDir) {
        ClientTls tls = ClientTls.parse(in, "ssl_options", baseDir);
        URI server =
                in.parsed("server", written -> address(written, tls.options().enable()));
        boolean secure = server.getScheme().equals("ssl");
        if (!secure
                && tls.options().cacertfile() != null
                && !in.object("ssl_options").has("enable")) {
            throw in.bad("ssl_options", "has no effect on a plain connection. Start the server's address with ssl://.");
        }
        UpstreamSettings settings = new UpstreamSettings(
                name,
                server,
                !in.has("proto_ver") || in.parsed("proto_ver", UpstreamSettings::isMqtt5),
                in.list("filters", UpstreamSettings::filter).stream().distinct().toList(),
                (int) in.integer("qos", 1, 0, 2),
                clientIds(name, in),
                in.has("username") ? in.parsed("username", MqttText::check) : null,
                in.has("password") ? in.parsed("password", MqttText::checkLength) : null,
                in.is("session_expiry", "infinity")
                        ? MAX_SESSION_EXPIRY_MS
                        : Math.min(MAX_SESSION_EXPIRY_MS, in.durationMs("session_expiry", 7 * 86_400_000L, 1000)),
                (int) Math.min(65_535, in.durationMs("keepalive", 30_000, 1000) / 1000),
                Math.min(Integer.MAX_VALUE, in.durationMs("connect_timeout", 10_000, 100)),
                secure ? tls : null);
        in.finish();
        settings.check(in);
        return settings;
    }

    /**
     * The shard whose owner runs the connection with that client id. They take the shards in turn. Where they begin depends only on
     * the broker, so that a connection and the one that replaces it at a reload are on one node.
     */
    int shardOf(String clientId, int shards) {
        int number = clientIds.contains(clientId)
                ? clientIds.indexOf(clientId)
                : clientIds.size() + unusedClientIds().indexOf(clientId);
        return Math.floorMod((long) server.toString().hashCode() + number, shards);
    }

    /** The client ids that more connections would have. */
    List<String> unusedClientIds() {
        return IntStream.rangeClosed(clientIds.size() + 1, MAX_CONNECTIONS)
                .mapToObj(number -> clientIds.get(0) + "-" + number)
                .toList();
    }

    private void check(Fields in) {
        if (filters.isEmpty() || filters.size() > MAX_FILTERS) {
            throw in.bad(
                    "filters",
                    "must list 1 to " + MAX_FILTERS + " topic filters, such as [\"$share/sluice/device/#\"].");
        }
        for (String filter : filters) {
            if (clientIds.size() > 1 && !SHARED.matcher(filter).matches()) {
                throw in.bad(
                        "filters",
                        Text.quote(filter) + " is not shared, so each of the " + clientIds.size()
                                + " connections would bring every message. Write "
                                + Text.quote("$share/sluice/" + filter) + ", or set connections = 1.");
            }
        }
        if (password != null && username == null && !mqtt5) {
            throw in.bad("username", "is required: MQTT 3.1.1 cannot send a password without one.");
        }
    }

    /** The text is never quoted back, in case it holds a password. */
    private static URI address(String written, boolean tlsEnabled) {
        String text = written.strip();
        if (text.contains("@")) {
            throw new IllegalArgumentException("cannot hold credentials. Give them as username and password.");
        }
        String problem = "is not an address. Write \"tcp://host:1883\", or \"ssl://host:8883\" for TLS.";
        try {
            URI uri = new URI(text.contains("://") ? text : "tcp://" + text);
            boolean secure = switch (String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT)) {
                case "tcp", "mqtt" -> tlsEnabled;
                case "ssl", "tls", "mqtts" -> true;
                default -> throw new IllegalArgumentException(problem);
            };
            // Not getHost(), which refuses the underscores that containers' names have.
            Matcher authority = Pattern.compile("([\\w.-]+|\\[[\\p{XDigit}:.]+])(?::(\\d{1,5}))?/?")
                    .matcher(uri.getRawSchemeSpecificPart().substring(2));
            if (!authority.matches()) {
                throw new IllegalArgumentException(problem);
            }
            int port = authority.group(2) != null ? Integer.parseInt(authority.group(2)) : secure ? 8883 : 1883;
            if (port < 1 || port > 65_535) {
                throw new IllegalArgumentException("has a port that is not from 1 to 65535.");
            }
            return new URI((secure ? "ssl://" : "tcp://") + authority.group(1) + ":" + port);
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(problem, e);
        }
    }

    private static boolean isMqtt5(String written) {
        return switch (written.strip().toLowerCase(Locale.ROOT).replaceFirst("^v", "")) {
            case "5", "5.0" -> true;
            case "4", "3.1.1" -> false;
            default -> throw new IllegalArgumentException(Text.quote(written) + " is not v5, or v4 for MQTT 3.1.1.");
        };
    }

    private static String filter(String written) {
        if (written.startsWith("$share/") && !SHARED.matcher(written).matches()) {
            throw new IllegalArgumentException(
                    Text.quote(written) + " is not a shared subscription. Write \"$share/<group>/<filter>\".");
        }
        topicsOf(MqttText.check(written));
        return written;
    }

    /** The topics that a subscription brings. */
    static TopicFilter topicsOf(String filter) {
        Matcher shared = SHARED.matcher(filter);
        return TopicFilter.parse(
                shared.matches() ? Objects.requireNonNullElse(shared.group(1), shared.group(2)) : filter);
    }

    /** Adding a connection changes no other's id. */
    private static List<String> clientIds(String name, Fields in) {
        String first = in.has("client_id") ? in.parsed("client_id", MqttText::check) : "sluice-" + name;
        if (first.isEmpty() || first.length() > 200) {
            throw in.bad("client_id", "must be 1 to 200 characters: the broker finds the session by it.");
        }
        return IntStream.rangeClosed(1, (int) in.integer("connections", 1, 1, MAX_CONNECTIONS))
                .mapToObj(number -> number == 1 ? first : first + "-" + number)
                .toList();
    }

    String host() {
        return server.getAuthority().substring(0, server.getAuthority().lastIndexOf(':'));
    }

    int port() {
        return Integer.parseInt(server.getAuthority().substring(host().length() + 1));
    }

    @Override
    public String toString() {
        return name + " at " + server;
    }
}
