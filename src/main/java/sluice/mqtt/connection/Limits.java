package sluice.mqtt.connection;

import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.memory.MemoryBudget;
import sluice.message.MessageLimits;
import sluice.session.SessionSettings;
import sluice.setting.Fields;

/**
 * What the {@code mqtt} block allows a connection.
 *
 * @param serverKeepAliveSeconds replaces the keep-alive of MQTT 5 clients; or {@link #CLIENTS_CHOICE}
 * @param connectTimeoutMs the time from accepting a socket to its CONNECT
 * @param sessionExpiryMs for MQTT 3, which cannot ask for one
 */
public record Limits(
        int maxPacketBytes,
        int receiveMaximum,
        int serverKeepAliveSeconds,
        long connectTimeoutMs,
        int maxConnections,
        int maxSubscriptions,
        int maxTopicAliases,
        long sessionExpiryMs,
        long maxSessionExpiryMs,
        SessionSettings sessions,
        ClientNaming naming) {

    static final int CLIENTS_CHOICE = -1;

    private static final Logger LOG = LoggerFactory.getLogger(Limits.class);
    private static final int MAX_TWO_BYTES = 65_535;
    private static final long MAX_PACKET_BYTES = 256 << 20;

    /** MQTT 5's way to say never. */
    private static final long LONGEST_EXPIRY_MS = 0xFFFF_FFFFL * 1000;

    public static Limits parse(Fields in) {
        long maxPacketBytes = in.bytes("max_packet_size", MessageLimits.DEFAULT_MAX_BYTES, 1024);
        if (maxPacketBytes > MAX_PACKET_BYTES) {
            throw in.bad("max_packet_size", "must be at most 256MB, the limit of MQTT itself.");
        }
        int largest = MemoryBudget.largestMessageBytes();
        if (maxPacketBytes > largest) {
            LOG.warn(
                    "limit_lowered mqtt.max_packet_size is {}MB, the most that this heap allows. For {} bytes, raise -Xmx in JAVA_OPTS to 32 times that.",
                    largest >> 20,
                    maxPacketBytes);
        }
        Limits limits = new Limits(
                (int) Math.min(maxPacketBytes, largest),
                (int) in.integer("receive_maximum", 1000, 1, MAX_TWO_BYTES),
                in.is("server_keepalive", "disabled")
                        ? CLIENTS_CHOICE
                        : (int) in.integer("server_keepalive", CLIENTS_CHOICE, 1, MAX_TWO_BYTES),
                in.durationMs("idle_timeout", 15_000, 1),
                (int) Math.min(in.integer("max_connections", 50_000, 1, 100_000_000), MemoryBudget.mostConnections()),
                (int) in.integer("max_subscriptions", 1000, 1, 100_000),
                (int) in.integer("max_topic_alias", 64, 0, MAX_TWO_BYTES),
                expiryMs(in, "session_expiry_interval", Duration.ofDays(7)),
                expiryMs(in, "max_session_expiry_interval", Duration.ofDays(30)),
                SessionSettings.parse(in),
                ClientNaming.parse(in));
        in.finish();
        return limits;
    }

    private static long expiryMs(Fields in, String name, Duration fallback) {
        return in.is(name, "infinity")
                ? LONGEST_EXPIRY_MS
                : Math.min(in.durationMs(name, fallback.toMillis(), 0), LONGEST_EXPIRY_MS);
    }
}
