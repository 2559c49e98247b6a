package sluice.http.auth;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.HttpServerRequest;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKey;
import sluice.auth.ApiKeys;
import sluice.engine.Engine;

/** The dashboard's sessions and one-time links. The methods that take a request are for the event loop. */
public final class SignIns {
    /**
     * The cookie counts only beside this header. Another origin's page cannot send it, because the server allows no
     * cross-origin request; SameSite alone would let in a page on another port of the same host.
     */
    public static final String HEADER = "X-Sluice-Dashboard";

    public static final Duration SESSION_LIFE = Duration.ofHours(12);
    static final Duration LINK_LIFE = Duration.ofMinutes(10);

    /** For each key, so that one key's holder cannot push out the others. */
    public static final int MAX_PER_KEY = 100;

    private static final SecureRandom RANDOM = new SecureRandom();

    private final ApiKeys keys;
    private final Grants grants;
    private final InstantSource clock;
    private final @Nullable String cluster;

    /** @param cluster its id; null on a single server */
    public SignIns(ApiKeys keys, Engine engine, @Nullable String cluster) {
        this.keys = keys;
        this.cluster = cluster;
        grants = new Grants(engine.shards());
        // Nodes can compare only the time of day.
        clock = engine.shards().isClustered()
                ? engine.settings().clock()
                : engine.settings().monotonic();
    }

    /** Browsers share cookies between the ports of a host, and two servers there must not sign each other out. */
    public String cookieName(HttpServerRequest request) {
        return "sluice_session_" + (cluster == null ? request.localAddress().port() : cluster);
    }

    /** Ends the request's session, if it has one, and gives the cookie's value for a new one. */
    public Future<String> openSession(HttpServerRequest request, ApiKeys.Pinned key) {
        return onLoop(grant(token(request), false, key, SESSION_LIFE));
    }

    /** Gives nothing unless the request comes from the dashboard, in a session that has not ended. */
    public Future<Optional<ApiKey>> keyOf(HttpServerRequest request) {
        return find(token(request), false, false).map(key -> key.map(ApiKeys.Pinned::current));
    }

    public Future<?> closeSession(HttpServerRequest request) {
        return find(token(request), false, true);
    }

    /** Gives the link's token. */
    CompletableFuture<String> openLink(ApiKeys.Pinned key) {
        return grant("", true, key, LINK_LIFE);
    }

    /** Gives nothing if the link is unknown, used or too old. */
    Future<Optional<ApiKeys.Pinned>> useLink(String token) {
        return find(token, true, true);
    }

    private String token(HttpServerRequest request) {
        Cookie cookie = request.getCookie(cookieName(request));
        return cookie == null || !request.headers().contains(HEADER) ? "" : cookie.getValue();
    }

    private Future<Optional<ApiKeys.Pinned>> find(String token, boolean link, boolean ending) {
        if (token.isEmpty()) {
            return Future.succeededFuture(Optional.empty());
        }
        return onLoop(grants.run(new Grants.Lookup(clock.millis(), ApiKeys.digestOf(token), link, ending, null)))
                .map(found ->
                        found.stream().findAny().map(grant -> keys.pinByProof(grant.key(), token, grant.proof())));
    }

    private CompletableFuture<String> grant(String replacedToken, boolean link, ApiKeys.Pinned key, Duration life) {
        byte[] secret = new byte[24];
        RANDOM.nextBytes(secret);
        String token = Base64.getUrlEncoder().encodeToString(secret);
        long nowMs = clock.millis();
        Grants.Grant added = new Grants.Grant(
                ApiKeys.digestOf(token), link, key.name(), key.proofOf(token), nowMs + life.toMillis());
        return grants.run(new Grants.Lookup(nowMs, ApiKeys.digestOf(replacedToken), link, true, added))
                .thenApply(replaced -> token);
    }

    private static <T> Future<T> onLoop(CompletableFuture<T> result) {
        return Future.fromCompletionStage(result, Vertx.currentContext());
    }
}
