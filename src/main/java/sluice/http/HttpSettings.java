package sluice.http;

import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.auth.ServerTls;
import sluice.auth.TlsOptions;
import sluice.memory.MemoryBudget;
import sluice.setting.Fields;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * The {@code http} block of the config file.
 *
 * @param host as it stands in a URL, so an IPv6 address is in brackets
 * @param port 0 picks a free one
 * @param tls null for plain HTTP. Its files are read with the settings, so that a node needs none of them at a failover
 * @param maxMessageBytes {@code mqtt.max_packet_size}, which holds for every way in
 * @param headerTimeoutMs from the first byte of a request to the end of its headers
 */
public record HttpSettings(
        String host,
        int port,
        @Nullable ServerTls tls,
        int maxBodyBytes,
        int maxMessageBytes,
        int maxConnections,
        long headerTimeoutMs) {
    private static final Logger LOG = LoggerFactory.getLogger(HttpSettings.class);
    private static final String LOOPBACK = "127.0.0.1";
    private static final long MAX_SIZE = 256L << 20;

    /** @param baseDir what the relative paths of certificates start from */
    public static HttpSettings parse(Fields http, Path baseDir, int maxMessageBytes) {
        if (http.has("max_payload_size")) {
            throw http.bad("max_payload_size", "has gone: mqtt.max_packet_size limits a message however it arrives.");
        }
        URI bind = http.has("bind") ? http.parsed("bind", HttpSettings::address) : address("18083");
        Fields ssl = http.object("ssl_options");
        HttpSettings settings = new HttpSettings(
                bind.getHost(),
                bind.getPort(),
                ssl.names().isEmpty() ? null : ServerTls.load(TlsOptions.parseForListener(ssl, baseDir), "http"),
                maxBodyBytes(http),
                maxMessageBytes,
                (int) http.integer("max_connections", 4096, 1, 1_000_000),
                http.durationMs("header_timeout", 15_000, 1));
        http.finish();
        return settings;
    }

    /** With the newer TLS options, unless they turn TLS on or off. */
    public HttpSettings reloadedWith(HttpSettings newer) {
        return tls == null || newer.tls == null
                ? this
                : new HttpSettings(
                        host, port, newer.tls, maxBodyBytes, maxMessageBytes, maxConnections, headerTimeoutMs);
    }

    /** @throws Refusal if the host is unknown */
    public InetSocketAddress address() {
        InetSocketAddress address = new InetSocketAddress(host, port);
        if (address.isUnresolved()) {
            throw cannotListen("the host is unknown");
        }
        return address;
    }

    Refusal cannotListen(String cause) {
        return Refusal.badField(
                "http.bind",
                "cannot listen on " + host + ":" + port + ": " + cause + ". Choose another address with --http.");
    }

    /** Without a path. */
    public String url(int actualPort) {
        return (tls == null ? "http://" : "https://") + host + ":" + actualPort;
    }

    private static URI address(String written) {
        String text = written.strip();
        String authority = text.matches("\\d+") ? LOOPBACK + ":" + text : text;
        String problem = Text.quote(written) + " is not an address. Write a host and a port, such as 127.0.0.1:18083.";
        try {
            URI uri = new URI("http://" + authority);
            if (!authority.equals(uri.getHost() + ":" + uri.getPort()) || uri.getPort() > 65_535) {
                throw new IllegalArgumentException(problem);
            }
            return uri;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(problem, e);
        }
    }

    private static int maxBodyBytes(Fields http) {
        long bytes = http.bytes("max_body_size", 4 << 20, 1024);
        if (bytes > MAX_SIZE) {
            throw http.bad("max_body_size", "must be at most 256MB.");
        }
        // Enough for the largest message in base64.
        long largest = MemoryBudget.largestMessageBytes() / 2 * 3L;
        if (bytes > largest) {
            LOG.warn(
                    "limit_lowered http.max_body_size is {} bytes, the most that this heap allows. Raise -Xmx in JAVA_OPTS.",
                    largest);
        }
        return (int) Math.min(bytes, largest);
    }
}
