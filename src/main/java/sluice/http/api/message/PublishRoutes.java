package sluice.http.api.message;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import sluice.auth.ApiKeys;
import sluice.engine.Engine;
import sluice.engine.publish.Publisher;
import sluice.engine.publish.Resend;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.PublishResult;
import sluice.http.rest.Access;
import sluice.http.rest.ApiError;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.message.Message;
import sluice.message.Scheduling;
import sluice.message.TraceContext;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.setting.Times;

/** Publishing over HTTP. A 200 comes only once the message is synced in every queue that keeps it. */
public final class PublishRoutes {
    private static final int MAX_BULK = 10_000;
    private static final int NO_MATCHING_SUBSCRIBERS = 0x10;

    private static final Schema RESULT = Schema.object()
            .field("id", Schema.TEXT)
            .field("deliver_at", Schema.TIME.about("Present when the message is scheduled"))
            .field(
                    "stored",
                    Schema.BOOLEAN.about(
                            "When no queue holds it: whether a persistent session or the retained store does"))
            .field(
                    "duplicate",
                    Schema.BOOLEAN.about("Present, and true, when a queue that deduplicates had it already"))
            .field("reason_code", Schema.INTEGER.about("16: nothing matched (202). 151: refused, send it again (429)"))
            .fields(Schema.TEXT, "code", "message");

    private static final Schema HEADERS = IdempotentRequests.HEADERS.fields(
            Schema.TEXT.about("W3C trace context. It becomes a user property of each message that has no traceparent"),
            TraceContext.PARENT,
            TraceContext.STATE);

    private final EngineSettings settings;
    private final ApiKeys keys;
    private final Publisher publisher;
    private final IdempotentRequests idempotent;
    private final int maxMessageBytes;

    public PublishRoutes(Engine engine, ApiKeys keys, int maxMessageBytes) {
        this.keys = keys;
        settings = engine.settings();
        publisher = engine.publisher();
        idempotent = new IdempotentRequests(engine.idempotencyKeys());
        this.maxMessageBytes = maxMessageBytes;
    }

    public List<Route> routes() {
        return List.of(
                Route.post(Route.API + "/publish", "Publish a message", this::one)
                        .needs(Access.PUBLISH)
                        .withHeaders(HEADERS)
                        .takes(PublishBody.SCHEMA)
                        .gives(RESULT),
                Route.post(Route.API + "/publish/bulk", "Publish up to 10,000 messages, in order", this::bulk)
                        .needs(Access.PUBLISH)
                        .withHeaders(HEADERS)
                        .takes(PublishBody.SCHEMA.list())
                        .gives(RESULT.list()));
    }

    private Future<Reply> one(Call call) {
        return publish(call, List.of(read(call, call.body(), "")), results -> body(results.get(0)));
    }

    private Future<Reply> bulk(Call call) {
        JsonNode items = call.body();
        if (!items.isArray() || items.isEmpty() || items.size() > MAX_BULK) {
            throw Refusal.badRequest("The body must be a list of 1 to " + MAX_BULK + " messages.");
        }
        List<Message> messages = IntStream.range(0, items.size())
                .mapToObj(index -> read(call, items.get(index), "[" + index + "]"))
                .toList();
        return publish(call, messages, results -> {
            ArrayNode bodies = JsonNodeFactory.instance.arrayNode();
            results.forEach(result -> bodies.add(body(result)));
            return bodies;
        });
    }

    private Message read(Call call, JsonNode item, String path) {
        return PublishBody.readToPublish(
                new Fields(item, path),
                call.actor(),
                maxMessageBytes,
                settings.scheduling(),
                settings.clock().millis());
    }

    private Future<Reply> publish(Call call, List<Message> given, Function<List<PublishResult>, JsonNode> render) {
        TraceContext trace = call.trace();
        List<Message> messages = trace == null
                ? given
                : given.stream()
                        .map(message -> trace.addTo(message, maxMessageBytes))
                        .toList();
        keys.rules()
                .checkPublish(call.actor(), messages.stream().map(message -> Scheduling.realTopic(message.topic())));
        return idempotent.run(call, token -> {
            if (publisher.isFull()) {
                throw refused(
                        "Messages are arriving faster than the disk or the subscribers take them. Nothing was published; try again.");
            }
            Resend resend = token == null ? null : Resend.ofAll(token, messages.size());
            return call.await(publisher.publish(messages, resend))
                    .map(results -> Reply.json(status(results), render.apply(results)));
        });
    }

    private static int status(List<PublishResult> results) {
        if (results.stream().anyMatch(result -> result.is(PublishResult.Cause.UNKNOWN))) {
            return 503;
        }
        if (results.stream().anyMatch(result -> result.problem() != null)) {
            return 429;
        }
        return results.stream().allMatch(PublishResult::matched) ? 200 : 202;
    }

    private static ObjectNode body(PublishResult result) {
        PublishResult.Problem problem = result.problem();
        if (problem != null && problem.cause() == PublishResult.Cause.UNKNOWN) {
            return new ApiError(503, "SERVICE_UNAVAILABLE", problem.reason())
                    .withReasonCode(PublishBody.IMPLEMENTATION_ERROR)
                    .body();
        }
        if (problem != null) {
            return refused(problem.reason()).body();
        }
        PublishResult.Scheduled scheduled = result.scheduled();
        if (scheduled != null) {
            return Json.object()
                    .put("id", scheduled.id().toString())
                    .put("deliver_at", Times.format(scheduled.deliverAtMs()));
        }
        if (!result.matched()) {
            ObjectNode body =
                    Json.object().put("reason_code", NO_MATCHING_SUBSCRIBERS).put("message", "no_matching_subscribers");
            return result.stored() ? body.put("stored", true) : body;
        }
        if (result.id() != null) {
            ObjectNode body = Json.object().put("id", result.id().toString());
            return result.duplicate() ? body.put("duplicate", true) : body;
        }
        // EMQX's clients expect an id with every 200.
        String id = UUID.randomUUID().toString().replace("-", "").toUpperCase(Locale.ROOT);
        return Json.object().put("id", id).put("stored", result.stored());
    }

    private static ApiError refused(String why) {
        return new ApiError(429, "TOO_MANY_REQUESTS", why).withReasonCode(PublishBody.QUOTA_EXCEEDED);
    }
}
