package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.jwk.source.RateLimitReachedException;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.Resource;
import java.io.IOException;
import java.net.MalformedURLException;
import java.net.URI;
import java.security.Key;
import java.text.ParseException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The public keys at a JWKS endpoint. They are fetched again when they are old, and when a token names one that is not among them. */
final class JwksKeys implements JwtKeys {
    private static final long TIMEOUT_MS = 5000;
    /** The library fetches at most twice in this time, however many tokens name unknown keys. */
    private static final long FETCH_INTERVAL_MS = 4000;
    /** How long the last keys serve while the endpoint is away. */
    private static final long OUTAGE_MS = 3_600_000;

    private final WebService service;
    private final JWKSource<SecurityContext> source;
    private final JWSVerificationKeySelector<SecurityContext> selector;
    private volatile @Nullable String lastFailure;

    JwksKeys(WebService.Address address, Map<String, String> headers, long refreshMs) {
        service = new WebService(address, 1, TIMEOUT_MS, TIMEOUT_MS);
        try {
            source = JWKSourceBuilder.<SecurityContext>create(
                            URI.create(address.toString()).toURL(), unused -> fetch(address.path(), headers))
                    .cache(refreshMs, TIMEOUT_MS)
                    .refreshAheadCache(false)
                    .rateLimited(FETCH_INTERVAL_MS)
                    .outageTolerant(OUTAGE_MS)
                    .build();
        } catch (MalformedURLException e) {
            throw new IllegalStateException(e);
        }
        Set<JWSAlgorithm> algorithms = new HashSet<>(JWSAlgorithm.Family.RSA);
        algorithms.addAll(JWSAlgorithm.Family.EC);
        selector = new JWSVerificationKeySelector<>(algorithms, source);
    }

    private Resource fetch(String path, Map<String, String> headers) throws IOException {
        try {
            WebService.Reply reply = service.get(path, headers);
            if (reply.status() != 200) {
                throw new IOException("it answered with the status " + reply.status());
            }
            String keys = new String(reply.body(), UTF_8);
            JWKSet.parse(keys);
            lastFailure = null;
            return new Resource(keys, "application/json");
        } catch (ParseException e) {
            lastFailure = "its answer is not a key set of up to 64KB";
            throw new IOException(lastFailure, e);
        } catch (IOException e) {
            lastFailure = e.getMessage();
            throw e;
        }
    }

    /** A key that is missing while the endpoint is away may be a new one, so its token is not judged. */
    @Override
    public List<Key> keysFor(JWSHeader header) throws IOException {
        if (!selector.isAllowed(header.getAlgorithm())) {
            return List.of();
        }
        List<Key> keys;
        try {
            keys = selector.selectJWSKeys(header, null);
        } catch (RateLimitReachedException justFetched) {
            keys = List.of();
        } catch (KeySourceException e) {
            throw failure(e);
        }
        String failure = lastFailure;
        if (keys.isEmpty() && failure != null) {
            throw new IOException(failure);
        }
        return keys;
    }

    @Override
    public String check() throws IOException {
        try {
            return "keys at the endpoint: "
                    + source.get(new JWKSelector(new JWKMatcher.Builder().build()), null)
                            .size();
        } catch (KeySourceException e) {
            throw failure(e);
        }
    }

    private IOException failure(KeySourceException e) {
        return new IOException(Objects.requireNonNullElse(lastFailure, "its keys did not come in time"), e);
    }

    @Override
    public void close() {
        service.close();
    }
}
