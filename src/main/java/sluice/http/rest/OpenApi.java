package sluice.http.rest;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import sluice.setting.Json;

/** Describes the table of routes as an OpenAPI 3.1 document. */
public final class OpenApi {
    public static final String PATH = "/api-docs/openapi.json";

    private static final Pattern PARAMETER = Pattern.compile("\\{(\\w+)}");

    private OpenApi() {}

    /** The routes, and one more that serves their description. */
    public static List<Route> withDocument(List<Route> routes) {
        List<Route> all = new ArrayList<>(routes);
        all.add(Route.get(PATH, "This document", call -> Future.succeededFuture(Reply.ok(document(all))))
                .alsoAt(List.of(Route.API + PATH))
                .needs(Access.OPEN)
                .gives(Schema.MAP));
        return all;
    }

    private static ObjectNode document(List<Route> routes) {
        ObjectNode document = Json.object().put("openapi", "3.1.0");
        document.putObject("info").put("title", "Sluice").put("version", "5");
        ObjectNode paths = document.putObject("paths");
        for (Route route : routes) {
            String method = route.method().name().toLowerCase(Locale.ROOT);
            route.paths().forEach(path -> paths.withObjectProperty(path).set(method, operation(route, path)));
        }
        ObjectNode components = document.putObject("components");
        components
                .putObject("securitySchemes")
                .putObject("apiKey")
                .put("type", "http")
                .put("scheme", "basic");
        components.putObject("responses").set("Error", content(ApiError.SCHEMA).put("description", "A refusal"));
        return document;
    }

    private static ObjectNode operation(Route route, String path) {
        ObjectNode operation = Json.object().put("summary", route.summary());
        if (!path.equals(route.paths().get(0))) {
            operation.put("description", "Another spelling of " + route.paths().get(0));
        }
        ArrayNode security = operation.putArray("security");
        if (route.access() != Access.OPEN) {
            security.addObject().putArray("apiKey");
            route.access().roleNames().forEach(operation.putArray("x-roles")::add);
            operation.put("x-scope", route.access().scope());
        }
        operation.set("parameters", parameters(route, path));
        if (route.request() != null) {
            operation.set("requestBody", content(route.request()));
        }
        ObjectNode responses = operation.putObject("responses");
        if (route.reply() == null) {
            responses.putObject("204").put("description", "Done");
        } else {
            responses.set("200", content(route.reply()).put("description", "Done"));
        }
        if (route.preview() != null) {
            responses.set("200", content(route.preview()).put("description", "With dry_run: what would be lost"));
        }
        responses.putObject("default").put("$ref", "#/components/responses/Error");
        return operation;
    }

    private static ArrayNode parameters(Route route, String path) {
        ArrayNode parameters = JsonNodeFactory.instance.arrayNode();
        PARAMETER
                .matcher(path)
                .results()
                .forEach(name -> parameters
                        .addObject()
                        .put("name", name.group(1))
                        .put("in", "path")
                        .put("required", true)
                        .set("schema", Schema.TEXT.toJson()));
        addEach(route.query(), "query", parameters);
        addEach(route.headers(), "header", parameters);
        return parameters;
    }

    private static void addEach(Schema named, String place, ArrayNode parameters) {
        named.toJson()
                .path("properties")
                .forEachEntry((name, schema) -> parameters
                        .addObject()
                        .put("name", name)
                        .put("in", place)
                        .set("schema", schema));
    }

    private static ObjectNode content(Schema schema) {
        ObjectNode holder = Json.object();
        String type = schema.equals(Schema.TEXT)
                ? "text/plain"
                : schema.toJson().path("contentMediaType").asText("application/json");
        holder.putObject("content").putObject(type).set("schema", schema.toJson());
        return holder;
    }
}
