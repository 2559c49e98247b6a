package sluice.http.rest;

import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One operation: what the router needs to serve it and the OpenAPI document to describe it.
 *
 * @param paths every spelling, the documented one first, with parameters in braces
 * @param query the query parameters that it takes; any other is refused
 * @param headers the request headers that it acts on
 * @param request null if it takes no body
 * @param reply null if it answers 204
 * @param preview the reply to a dry run of an operation that otherwise answers 204
 */
public record Route(
        HttpMethod method,
        List<String> paths,
        String summary,
        Access access,
        Schema query,
        Schema headers,
        @Nullable Schema request,
        @Nullable Schema reply,
        @Nullable Schema preview,
        Action action) {

    public static final String API = "/api/v5";
    public static final String QUEUE = API + "/queue/{name}";
    public static final String GROUP = QUEUE + "/groups/{group}";

    /** Runs on the event loop. It may throw, or fail with, a {@link Refusal} or an {@link ApiError}. */
    public interface Action {
        Future<Reply> run(Call call);
    }

    public static Route get(String path, String summary, Action action) {
        return of(HttpMethod.GET, path, summary, Access.READ, action);
    }

    public static Route post(String path, String summary, Action action) {
        return of(HttpMethod.POST, path, summary, Access.MANAGE, action);
    }

    public static Route put(String path, String summary, Action action) {
        return of(HttpMethod.PUT, path, summary, Access.MANAGE, action);
    }

    public static Route delete(String path, String summary, Action action) {
        return of(HttpMethod.DELETE, path, summary, Access.MANAGE, action);
    }

    private static Route of(HttpMethod method, String path, String summary, Access access, Action action) {
        return new Route(
                method, List.of(path), summary, access, Schema.object(), Schema.object(), null, null, null, action);
    }

    public Route alsoAt(List<String> others) {
        List<String> all = Stream.concat(paths.stream(), others.stream()).toList();
        return new Route(method, all, summary, access, query, headers, request, reply, preview, action);
    }

    public Route doing(Action other) {
        return new Route(method, paths, summary, access, query, headers, request, reply, preview, other);
    }

    public Route needs(Access other) {
        return new Route(method, paths, summary, other, query, headers, request, reply, preview, action);
    }

    public Route withQuery(Schema parameters) {
        return new Route(method, paths, summary, access, parameters, headers, request, reply, preview, action);
    }

    public Route withHeaders(Schema named) {
        return new Route(method, paths, summary, access, query, named, request, reply, preview, action);
    }

    public Route takes(Schema body) {
        return new Route(method, paths, summary, access, query, headers, body, reply, preview, action);
    }

    public Route gives(Schema body) {
        return new Route(method, paths, summary, access, query, headers, request, body, preview, action);
    }

    public Route previews(Schema body) {
        return new Route(method, paths, summary, access, Call.DRY_RUN, headers, request, reply, body, action);
    }
}
