package sluice.http.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import java.time.InstantSource;
import java.util.Base64;
import java.util.function.BiFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKey;
import sluice.auth.ApiKeys;
import sluice.auth.FailedLogins;
import sluice.http.rest.Access;
import sluice.http.rest.ApiError;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** Finds the API key of a request, and holds off an address that keeps guessing. */
public final class KeyCheck {
    private static final Pattern BASIC = Pattern.compile("(?i)Basic +([A-Za-z0-9+/]+)={0,2}");
    private static final String BEARER = "Bearer ";
    private static final String HOW = " Send an API key and its secret by HTTP Basic, as curl -u key:secret does.";

    private final ApiKeys keys;
    private final FailedLogins failures;
    private final SignIns signIns;

    public KeyCheck(ApiKeys keys, SignIns signIns, InstantSource clock) {
        this.keys = keys;
        failures = new FailedLogins(FailedLogins.Limit.DEFAULT, clock);
        this.signIns = signIns;
    }

    public void limitFailures(FailedLogins.Limit limit) {
        failures.limitTo(limit);
    }

    /** Gives the name of the key, which is empty on an open route. Only a dashboard's request has to wait for it. */
    public Future<String> admit(HttpServerRequest request, Access access) {
        if (access == Access.OPEN) {
            return Future.succeededFuture("");
        }
        Future<ApiKey> found = request.headers().contains(SignIns.HEADER)
                ? signedIn(request)
                : Future.succeededFuture(byBasic(request, keys::authenticate));
        return found.map(key -> {
            access.check(key);
            return key.name();
        });
    }

    /** Checks what the dashboard presents to start a session: a key by Basic, or a link's token by Bearer. */
    public Future<ApiKeys.Pinned> signIn(HttpServerRequest request) {
        String header = String.valueOf(request.getHeader(HttpHeaders.AUTHORIZATION));
        Future<ApiKeys.Pinned> found = header.startsWith(BEARER)
                ? byLink(request, header.substring(BEARER.length()))
                : Future.succeededFuture(byBasic(request, keys::pin));
        return found.map(key -> {
            ApiKey current = key.current();
            if (current == null) {
                throw wrongKey();
            }
            Access.READ.check(current);
            return key;
        });
    }

    /** Blocks. The token of a link that signs in as an administrator; null if there is no such key, or no shard to keep it. */
    public @Nullable String openLink() {
        ApiKeys.Pinned administrator = keys.pinAdministrator();
        return administrator == null
                ? null
                : signIns.openLink(administrator)
                        .exceptionally(unavailable -> null)
                        .join();
    }

    public SignIns signIns() {
        return signIns;
    }

    private Future<ApiKey> signedIn(HttpServerRequest request) {
        return signIns.keyOf(request)
                .map(key -> key.orElseThrow(
                        () -> new ApiError(401, "SIGNED_OUT", "The dashboard's session has ended. Sign in again.")));
    }

    private <T> T byBasic(HttpServerRequest request, BiFunction<String, String, @Nullable T> authenticate) {
        String[] credentials = credentials(request.getHeader(HttpHeaders.AUTHORIZATION));
        String host = unblockedHost(request, credentials[0]);
        T key = authenticate.apply(credentials[0], credentials[1]);
        if (key == null) {
            failures.record(host, credentials[0], credentials[1]);
            throw wrongKey();
        }
        return key;
    }

    private Future<ApiKeys.Pinned> byLink(HttpServerRequest request, String token) {
        String host = unblockedHost(request, "");
        return signIns.useLink(token)
                .map(key -> key.orElseThrow(() -> {
                    failures.record(host, "", token);
                    return new ApiError(
                            401, "BAD_LINK", "This link has been used, or is too old. Sign in with an API key.");
                }));
    }

    private String unblockedHost(HttpServerRequest request, String keyName) {
        String host = request.remoteAddress().hostAddress();
        long blockedMs = failures.blockedForMs(host, keyName);
        if (blockedMs > 0) {
            throw new Refusal(
                    Refusal.Code.TOO_MANY_REQUESTS, Problem.TOO_MANY_WRONG_KEYS.with(host, blockedMs / 1000 + 1));
        }
        return host;
    }

    private static ApiError wrongKey() {
        return new ApiError(401, "BAD_API_KEY_OR_SECRET", "The API key or its secret is wrong.");
    }

    private static String[] credentials(@Nullable String header) {
        if (header == null) {
            throw badHeader("There is no Authorization header.");
        }
        Matcher basic = BASIC.matcher(header.strip());
        if (!basic.matches() || basic.group(1).length() % 4 == 1) {
            throw badHeader("The Authorization header is not Basic and base64.");
        }
        String[] credentials = new String(Base64.getDecoder().decode(basic.group(1)), UTF_8).split(":", 2);
        if (credentials.length != 2) {
            throw badHeader("The Authorization header has no colon between key and secret.");
        }
        return credentials;
    }

    private static ApiError badHeader(String problem) {
        return new ApiError(401, "AUTHORIZATION_HEADER_ERROR", problem + HOW);
    }
}
