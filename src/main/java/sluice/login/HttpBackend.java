package sluice.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import sluice.auth.Backend;
import sluice.auth.BackendSettings;
import sluice.auth.Login;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Units;
import sluice.sink.Result;

/** Asks an HTTP service about each login. */
final class HttpBackend implements Backend {
    private static final String JSON = "application/json";
    private static final String FORM = "application/x-www-form-urlencoded";

    private enum Method {
        GET,
        POST
    }

    private record Request(
            Method method, Template path, Map<String, Template> headers, JsonNode body, boolean isJson) {}

    private final WebService service;
    private final Request request;
    private final InstantSource clock;

    private HttpBackend(WebService service, Request request, InstantSource clock) {
        this.service = service;
        this.request = request;
        this.clock = clock;
    }

    static BackendSettings parse(Fields in, Backends.Entry entry) {
        WebService.Address address = WebService.Address.parse(in, "url", entry.baseDir());
        Method method = in.choice("method", Method.POST);
        Map<String, Template> headers = WebService.headers(in);
        headers.putIfAbsent("accept", new Template(JSON));
        String type = method == Method.GET
                ? FORM
                : headers.computeIfAbsent("content-type", name -> new Template(JSON))
                        .text();
        if (!type.startsWith(JSON) && !type.startsWith(FORM)) {
            throw in.bad("headers", "must have the content-type " + JSON + " or " + FORM + ".");
        }
        JsonNode body = in.object("body").names().isEmpty() ? Json.object() : in.raw("body");
        try {
            mapText(body, text -> new Template(text).text());
        } catch (IllegalArgumentException e) {
            throw in.bad("body", String.valueOf(e.getMessage()));
        }
        Request request = new Request(
                method, in.parsed("url", url -> new Template(address.path())), headers, body, type.startsWith(JSON));
        long connectTimeoutMs = Backends.timeoutMs(in, "connect_timeout");
        long timeoutMs = Backends.timeoutMs(in, "request_timeout");
        // These tune EMQX's own client, and do not bear on who is let in.
        List.of("enable_pipelining", "max_inactive", "max_retries", "retry_interval")
                .forEach(in::raw);
        int connections = Backends.poolSize(in);
        return new BackendSettings(
                entry.key(),
                "http",
                address.toString(),
                address.path() + body,
                Template.bindsName(address.path() + body + in.raw("headers")),
                connections,
                entry.written(),
                () -> new HttpBackend(
                        new WebService(address, connections, connectTimeoutMs, timeoutMs), request, entry.clock()));
    }

    private static JsonNode mapText(JsonNode node, UnaryOperator<String> change) {
        if (node.isObject()) {
            ObjectNode out = Json.object();
            node.forEachEntry((name, value) -> {
                if (name.contains("${")) {
                    throw new IllegalArgumentException("has a placeholder in a key. Only values may have one.");
                }
                out.set(name, mapText(value, change));
            });
            return out;
        }
        if (node.isArray()) {
            return Json.MAPPER
                    .createArrayNode()
                    .addAll(node.valueStream()
                            .map(item -> mapText(item, change))
                            .toList());
        }
        return node.isTextual() ? TextNode.valueOf(change.apply(node.asText())) : node;
    }

    @Override
    public Answer ask(Login login) throws IOException {
        String path = request.path().fill(login, HttpBackend::encode);
        if (path.replaceFirst("\\?.*", "").matches(".*/\\.\\.?(/.*)?")) {
            throw new IllegalArgumentException("a value of . or .. would change the URL's path.");
        }
        Map<String, String> headers = new HashMap<>();
        request.headers()
                .forEach((name, template) -> headers.put(name, template.fill(login, HttpBackend::checkForHeader)));
        JsonNode body = mapText(request.body(), text -> new Template(text).fill(login, value -> value));
        if (request.method() == Method.POST) {
            return read(service.post(
                    path,
                    headers,
                    request.isJson() ? Json.write(body) : form(body).getBytes(UTF_8)));
        }
        return read(service.get(body.isEmpty() ? path : path + (path.contains("?") ? "&" : "?") + form(body), headers));
    }

    private static String checkForHeader(String value) {
        if (!WebService.isHeaderValue(value)) {
            throw new IllegalArgumentException("a value for a header is not printable ASCII.");
        }
        return value;
    }

    private static String encode(String value) {
        return URLEncoder.encode(value, UTF_8).replace("+", "%20");
    }

    private static String form(JsonNode body) {
        return body.propertyStream()
                .map(field -> encode(field.getKey()) + "="
                        + encode(
                                field.getValue().isValueNode()
                                        ? field.getValue().asText()
                                        : field.getValue().toString()))
                .collect(Collectors.joining("&"));
    }

    private Answer read(WebService.Reply reply) throws IOException {
        int status = reply.status();
        if (status >= 400 && status < 500 && status != 408 && status != 429) {
            return Answer.IGNORE;
        }
        if (status != 200 && status != 204) {
            throw new IOException("it answered with the status " + status);
        }
        JsonNode body = status == 204 ? Json.object().put("result", "allow") : jsonIn(reply);
        return switch (body.path("result").asText()) {
            case "allow" -> allowed(body);
            case "deny" -> Answer.DENY;
            case "ignore" -> Answer.IGNORE;
            default -> throw new IOException("its answer is not JSON with a result of allow, deny or ignore");
        };
    }

    private static JsonNode jsonIn(WebService.Reply reply) {
        try {
            return Json.read(reply.body());
        } catch (Refusal malformed) {
            return Json.object();
        }
    }

    private Answer allowed(JsonNode body) {
        if (body.hasNonNull("clientid_override")) {
            throw new IllegalArgumentException("the answer has clientid_override, which is not supported.");
        }
        long expireAt = new Fields(body, "").integer("expire_at", -1, 0, 99_999_999_999L);
        long expiresAtMs = expireAt < 0 ? Units.INFINITE : 1000 * expireAt;
        return expiresAtMs <= clock.millis()
                ? Answer.DENY
                : new Answer(
                        Result.ALLOW,
                        null,
                        Backends.isTrue(body.path("is_superuser").asText()),
                        body.path("acl"),
                        expiresAtMs);
    }

    @Override
    public String check() throws IOException {
        service.connect();
        return "it accepts a connection; no login was sent";
    }

    @Override
    public void close() {
        service.close();
    }
}
