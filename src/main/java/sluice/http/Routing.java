package sluice.http;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import sluice.http.auth.KeyCheck;
import sluice.http.rest.Access;
import sluice.http.rest.ApiError;
import sluice.http.rest.Bodies;
import sluice.http.rest.Call;
import sluice.http.rest.OpenApi;
import sluice.http.rest.Queries;
import sluice.http.rest.Reply;
import sluice.http.rest.RequestMemory;
import sluice.http.rest.Route;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Takes a request through its steps: route, key, query, body, action. Whatever fails gets a JSON error. */
final class Routing {
    /** For the request line, and again for the headers. */
    static final int MAX_HEAD_BYTES = 16 << 10;

    private static final long FIRST_REPORT_BYTES = 1 << 20;

    private final KeyCheck keyCheck;
    private final Bodies bodies;

    private final MemoryBudget budget;

    /** A report reserves as much as the last of its route took. */
    private final IdentityHashMap<Route, Long> reportBytes = new IdentityHashMap<>();

    Routing(KeyCheck keyCheck, Bodies bodies, MemoryBudget budget) {
        this.budget = budget;
        this.keyCheck = keyCheck;
        this.bodies = bodies;
    }

    Router router(Vertx vertx, List<Route> routes) {
        // A literal path claims every method before a path with a parameter is tried, so that
        // DELETE /message_queues/config cannot delete a queue named config.
        Map<String, List<Route>> byPath = new TreeMap<>(
                Comparator.comparing((String path) -> path.contains("{")).thenComparing(Comparator.naturalOrder()));
        for (Route route : routes) {
            route.paths()
                    .forEach(path -> byPath.computeIfAbsent(path, unused -> new ArrayList<>())
                            .add(route));
        }
        Router router = Router.router(vertx);
        byPath.forEach((path, operations) -> mount(router, path.replaceAll("\\{(\\w+)}", ":$1"), operations));
        router.errorHandler(404, context -> notFound(context.request()).send(context.response()));
        router.errorHandler(400, context -> Queries.malformedUrl().reply().send(context.response()));
        router.errorHandler(
                500, context -> ApiError.of(context.failure()).reply().send(context.response()));
        return router;
    }

    /** Holds a request back while the replies before it are unread, so that a client cannot pile them up. */
    static void whenWritable(HttpServerRequest request, Handler<HttpServerRequest> router) {
        if (!request.response().writeQueueFull()) {
            router.handle(request);
            return;
        }
        request.pause().response().drainHandler(drained -> {
            request.response().drainHandler(null);
            router.handle(request.resume());
        });
    }

    /** Paths are not normalised: a DELETE of the group {@code ..} would delete its queue. */
    private void mount(Router router, String pattern, List<Route> operations) {
        List<String> allowed = new ArrayList<>();
        for (Route route : operations) {
            List<HttpMethod> methods = route.method().equals(HttpMethod.GET)
                    ? List.of(HttpMethod.GET, HttpMethod.HEAD)
                    : List.of(route.method());
            for (HttpMethod method : methods) {
                router.route(method, pattern).useNormalizedPath(false).handler(context -> serve(route, context));
                allowed.add(method.name());
            }
        }
        router.route(pattern)
                .useNormalizedPath(false)
                .handler(context -> wrongMethod(context.request(), String.join(", ", allowed))
                        .send(context.response()));
    }

    private void serve(Route route, RoutingContext context) {
        RequestMemory memory = new RequestMemory(budget, context);
        Future.succeededFuture()
                .compose(start -> admit(route, context, memory))
                .otherwise(failure -> ApiError.of(failure).reply())
                .onSuccess(reply -> {
                    if (route.method().equals(HttpMethod.GET) && reply.status() == 200) {
                        reportBytes.put(
                                route,
                                Math.max(MemoryPool.SMALL_BYTES, memory.holds(MemoryUse.REPORTS) ? reply.bytes() : 0));
                    }
                    memory.send(reply);
                });
    }

    private Future<Reply> admit(Route route, RoutingContext context, RequestMemory memory) {
        Future<String> admitted = keyCheck.admit(context.request(), route.access());
        if (admitted.isComplete()) {
            return admitted.compose(actor -> run(route, context, actor, memory));
        }
        // The body must not pass while nothing reads it.
        context.request().pause();
        Future<Reply> reply = admitted.compose(actor -> run(route, context, actor, memory));
        admitted.onComplete(checked -> context.request().resume());
        return reply;
    }

    private Future<Reply> run(Route route, RoutingContext context, String actor, RequestMemory memory) {
        ObjectNode query = Queries.read(route, context);
        return bodies.read(context, body -> {
            if (route.request() == null && !body.isMissingNode() && !body.equals(Json.object())) {
                throw Refusal.badRequest("This route takes no body.");
            }
            Call call = new Call(context, actor, query, body, memory);
            if (!route.method().equals(HttpMethod.GET) || route.access() == Access.OPEN) {
                return route.action().run(call);
            }
            return memory.reserve(MemoryUse.REPORTS, reportBytes.getOrDefault(route, FIRST_REPORT_BYTES))
                    .compose(room -> route.action().run(call));
        });
    }

    private static Reply notFound(HttpServerRequest request) {
        String message = "There is no route " + Text.quote(String.valueOf(request.path())) + ". " + OpenApi.PATH
                + " lists them all; most start with " + Route.API + ".";
        return new ApiError(404, "NOT_FOUND", message).reply();
    }

    private static Reply wrongMethod(HttpServerRequest request, String allowed) {
        String message = "This route takes " + allowed + ", not "
                + Text.quote(request.method().name()) + ".";
        return new ApiError(405, "METHOD_NOT_ALLOWED", message).reply().with("Allow", allowed);
    }

    /** For what is not HTTP, or too long to be read as such. */
    static void refuseMalformed(HttpServerRequest request) {
        Throwable cause = request.decoderResult().cause();
        String limit = " longer than the limit of " + MAX_HEAD_BYTES + " bytes.";
        ApiError error;
        if (cause instanceof TooLongHttpLineException) {
            error = new ApiError(414, "URI_TOO_LONG", "The URL is" + limit);
        } else if (cause instanceof TooLongHttpHeaderException) {
            error = new ApiError(431, "HEADERS_TOO_LARGE", "The headers are" + limit);
        } else {
            error = new ApiError(400, "BAD_REQUEST", "The request is not valid HTTP/1.1.");
        }
        error.reply().with("Connection", "close").send(request.response());
        request.connection().close();
    }
}
