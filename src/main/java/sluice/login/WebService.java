package sluice.login;

import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.auth.ClientTls;
import sluice.httpclient.Poster;
import sluice.setting.Addresses;
import sluice.setting.Fields;
import sluice.setting.Text;
import sluice.setting.Units;

/** Blocking calls to one HTTP server. No error shows a path or a query, which may hold a secret. */
final class WebService implements AutoCloseable {
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Reply(int status, byte[] body) {}

    /** @param path with the query */
    record Address(boolean secure, String host, int port, String path, ClientTls tls) {
        private static final Pattern URL =
                Pattern.compile("(?i)(https?)://(\\[[0-9a-f:.]+]|[\\w.-]+)(?::(\\d{1,5}))?([/?][!-~&&[^#]]*)?");

        static Address parse(Fields in, String field, Path baseDir) {
            Matcher url = URL.matcher(in.text(field).strip());
            if (!url.matches() || (url.group(3) != null && Integer.parseInt(url.group(3)) > 65_535)) {
                throw in.bad(
                        field,
                        "must be an http or https URL in ASCII, with no placeholder in its host. Put credentials in headers.");
            }
            boolean secure = url.group(1).equalsIgnoreCase("https");
            ClientTls tls = Backends.tls(in, baseDir);
            if (tls.options().enable() && !secure) {
                throw in.bad("ssl.enable", "is true, but " + field + " does not start with https.");
            }
            if (tls.options().serverNameIndication() != null) {
                throw in.bad("ssl.server_name_indication", "is not supported here. Put that name in " + field + ".");
            }
            String path = Objects.requireNonNullElse(url.group(4), "");
            int port = url.group(3) != null ? Integer.parseInt(url.group(3)) : secure ? 443 : 80;
            return new Address(
                    secure,
                    url.group(2).replaceAll("[\\[\\]]", ""),
                    port,
                    path.startsWith("/") ? path : "/" + path,
                    tls);
        }

        @Override
        public String toString() {
            return (secure ? "https://" : "http://") + Addresses.write(host, port);
        }
    }

    private final Poster<Reply> poster;
    private final long waitMs;

    WebService(Address address, int connections, long connectTimeoutMs, long timeoutMs) {
        HttpClientOptions options = new HttpClientOptions()
                .setDefaultHost(address.host())
                .setDefaultPort(address.port())
                .setConnectTimeout((int) connectTimeoutMs);
        if (address.secure()) {
            ClientTls tls = address.tls();
            options.setSsl(true)
                    .setVerifyHost(tls.options().verifyPeer())
                    .setEnabledSecureTransportProtocols(Set.copyOf(tls.options().protocols()));
            Optional.ofNullable(tls.trustManagers()).map(TrustOptions::wrap).ifPresent(options::setTrustOptions);
            Optional.ofNullable(tls.keyManagers()).map(KeyCertOptions::wrap).ifPresent(options::setKeyCertOptions);
        }
        poster = new Poster<>(
                options, connections, timeoutMs, (status, retryAfter, date, body) -> new Reply(status, body));
        waitMs = connectTimeoutMs + timeoutMs;
    }

    /** By name in lower case. */
    static Map<String, Template> headers(Fields owner) {
        Fields in = owner.object("headers");
        Map<String, Template> headers = new HashMap<>();
        for (String name : in.names()) {
            if (!name.matches("[\\w-]+") || !isHeaderValue(in.text(name))) {
                throw in.bad(
                        name,
                        "is not a header: its name and value must be printable ASCII, with no placeholder in the name.");
            }
            headers.put(name.toLowerCase(Locale.ROOT), in.parsed(name, Template::new));
        }
        return headers;
    }

    /** A space at either end would be dropped on the way, and make one name pass for another. */
    static boolean isHeaderValue(String value) {
        return value.chars().allMatch(c -> c >= ' ' && c <= '~') && value.equals(value.strip());
    }

    Reply get(String path, Map<String, String> headers) throws IOException {
        return await(poster.ask("GET", path, headers));
    }

    Reply post(String path, Map<String, String> headers, byte[] body) throws IOException {
        return await(poster.post(path, headers, body));
    }

    void connect() throws IOException {
        await(poster.connect());
    }

    private <T> T await(CompletableFuture<T> call) throws IOException {
        try {
            return call.get(waitMs, TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw new IOException(Text.deepestCause(e), e);
        } catch (TimeoutException e) {
            throw new IOException("no answer within " + Units.duration(waitMs), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }

    @Override
    public void close() {
        poster.close();
    }
}
