package sluice.http.dashboard;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import io.vertx.core.http.Cookie;
import io.vertx.core.http.CookieSameSite;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKey;
import sluice.http.auth.KeyCheck;
import sluice.http.auth.SignIns;
import sluice.http.rest.ApiError;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;

/** The dashboard's own routes: its files, and signing in and out. For everything else it calls the public API. */
public final class Dashboard {
    /** A cookie without a Path belongs to its URL's directory: to /api, under whatever prefix a proxy adds. */
    public static final String SESSION = "/api/session";

    private final KeyCheck keyCheck;
    private final SignIns signIns;
    private final DashboardFiles files = new DashboardFiles();

    public Dashboard(KeyCheck keyCheck) {
        this.keyCheck = keyCheck;
        signIns = keyCheck.signIns();
    }

    public void mount(Router router) {
        router.route().order(-1).handler(Dashboard::withoutBasicChallenge);
        router.route(SESSION).useNormalizedPath(false).handler(this::session);
        router.route().handler(this::file);
    }

    /** The challenge would make the browser ask for a password in a dialog of its own. */
    private static void withoutBasicChallenge(RoutingContext context) {
        if (context.request().headers().contains(SignIns.HEADER)) {
            context.addHeadersEndHandler(end -> context.response().headers().remove("WWW-Authenticate"));
        }
        context.next();
    }

    private void file(RoutingContext context) {
        Reply file = files.answer(context.request());
        if (file == null) {
            context.next();
        } else {
            file.send(context.response());
        }
    }

    private void session(RoutingContext context) {
        Future.succeededFuture()
                .compose(start -> changeSession(context.request()))
                .map(key -> Reply.ok(describe(key.orElse(null))))
                .otherwise(failure -> ApiError.of(failure).reply())
                .onSuccess(reply -> reply.send(context.response()));
    }

    /** Gives the key that is signed in afterwards. */
    private Future<Optional<ApiKey>> changeSession(HttpServerRequest request) {
        if (!request.headers().contains(SignIns.HEADER)) {
            throw Refusal.badRequest(
                    "This route is the dashboard's own. Send an API key to " + Route.API + " instead.");
        }
        return switch (request.method().name()) {
            case "GET" -> signIns.keyOf(request);
            case "POST" ->
                keyCheck.signIn(request)
                        .compose(key -> signIns.openSession(request, key).map(token -> {
                            setCookie(request, token, SignIns.SESSION_LIFE);
                            return Optional.ofNullable(key.current());
                        }));
            case "DELETE" ->
                signIns.closeSession(request).map(closed -> {
                    setCookie(request, "", Duration.ZERO);
                    return Optional.empty();
                });
            default -> throw new ApiError(405, "METHOD_NOT_ALLOWED", "This route takes GET, POST and DELETE.");
        };
    }

    /** The origin tells of TLS that ends at a proxy. */
    private void setCookie(HttpServerRequest request, String token, Duration life) {
        boolean secure =
                request.isSSL() || String.valueOf(request.getHeader("Origin")).startsWith("https://");
        request.response()
                .addCookie(Cookie.cookie(signIns.cookieName(request), token)
                        .setMaxAge(life.toSeconds())
                        .setHttpOnly(true)
                        .setSameSite(CookieSameSite.STRICT)
                        .setSecure(secure));
    }

    private static ObjectNode describe(@Nullable ApiKey key) {
        return key == null
                ? Json.object().putNull("key")
                : Json.object().put("key", key.name()).put("role", Fields.word(key.role()));
    }
}
