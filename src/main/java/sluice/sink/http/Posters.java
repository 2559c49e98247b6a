package sluice.sink.http;

import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.TrustOptions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import sluice.auth.ClientTls;
import sluice.httpclient.Poster;
import sluice.sink.Address;
import sluice.sink.Timeouts;

/** Makes the HTTP client of a sink. */
public final class Posters {
    public static final Address.Schemes SCHEMES = new Address.Schemes(List.of("http"), 80, List.of("https"), 443);

    /** Below the five seconds after which Node and Apache close an idle connection. */
    private static final int KEEP_ALIVE_SECONDS = 4;

    private Posters() {}

    public static Poster<HttpReply> to(Address server, int connections, Timeouts timeouts) {
        HttpClientOptions options = new HttpClientOptions()
                .setDefaultHost(server.host())
                .setDefaultPort(server.port())
                .setConnectTimeout(timeouts.connectMs())
                .setKeepAliveTimeout(KEEP_ALIVE_SECONDS);
        ClientTls tls = server.tls();
        if (tls != null) {
            options.setSsl(true)
                    .setVerifyHost(tls.options().verifyPeer())
                    .setEnabledSecureTransportProtocols(Set.copyOf(tls.options().protocols()));
            Optional.ofNullable(tls.trustManagers()).map(TrustOptions::wrap).ifPresent(options::setTrustOptions);
            Optional.ofNullable(tls.keyManagers()).map(KeyCertOptions::wrap).ifPresent(options::setKeyCertOptions);
        }
        return new Poster<>(options, connections, timeouts.writeMs(), HttpReply::new);
    }
}
