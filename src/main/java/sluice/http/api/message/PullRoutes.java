package sluice.http.api.message;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.auth.ApiKeys;
import sluice.engine.Engine;
import sluice.http.rest.Access;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Envelope;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Receipt;
import sluice.queue.delivery.Settlement;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;

/** Consuming over HTTP: take messages on a lease, then say what became of them. */
public final class PullRoutes {
    private static final int MAX_BATCH = 1000;
    private static final long MAX_WAIT_MS = 60_000;
    private static final long MAX_DELAY_MS = Duration.ofDays(7).toMillis();
    private static final int MAX_NAME_CHARS = 200;

    /** A message as every listing shows it: without a receipt. */
    static final Schema ENVELOPE = Schema.object()
            .field("id", Schema.TEXT.about("The same on every delivery, and never another message's"))
            .fields(Schema.TEXT, "queue", "topic", "clientid", "payload")
            .fields(Schema.TEXT.orNull(), "dedupe_id", "key")
            .fields(Schema.INTEGER, "offset", "qos")
            .field("priority", Schema.between(1, 5).about("Absent unless it has a tenant or a priority other than 3"))
            .field("tenant", Schema.TEXT.about("Absent unless it has one"))
            .field("payload_encoding", Schema.words(PublishBody.Encoding.class))
            .fields(Schema.TEXT.about("Absent unless the message has one"), "response_topic", "correlation_data")
            .field("correlation_data_encoding", Schema.words(PublishBody.Encoding.class))
            .field("user_properties", Schema.MAP)
            .fields(Schema.TIME, "received_at", "event_time");

    private static final Schema PULL = Schema.object()
            .field("max", Schema.between(1, MAX_BATCH).about("1 unless given"))
            .field("wait", Schema.DURATION.about("How long to wait for a first message: up to 60s, and 0 unless given"))
            .field("consumer", Schema.TEXT.about("This worker's name; the key's name and the address unless given"));
    private static final Schema RESULT = Schema.object()
            .required("receipt", Schema.TEXT)
            .required("outcome", Schema.words(Outcome.class))
            .field("reason", Schema.TEXT)
            .field("delay", Schema.DURATION.about("Up to 7d. retry: the wait; busy: the rest; extend: the new lease"));

    /** @param settlement null if the receipt is not one that Sluice could have given */
    private record Result(String receipt, @Nullable Settlement settlement) {}

    private final Engine engine;
    private final ApiKeys keys;

    public PullRoutes(Engine engine, ApiKeys keys) {
        this.keys = keys;
        this.engine = engine;
    }

    public List<Route> routes() {
        Schema delivery = ENVELOPE.field("attempt", Schema.INTEGER).field("receipt", Schema.TEXT);
        Schema answer = Schema.object().field("receipt", Schema.TEXT).field("result", Schema.words("ok", "stale"));
        return List.of(
                Route.post(Route.GROUP + "/pull", "Take messages on a lease", this::pull)
                        .needs(Access.CONSUME)
                        .takes(PULL)
                        .gives(Schema.object().required("data", delivery.list())),
                Route.post(Route.GROUP + "/settle", "Give the outcomes of deliveries", this::settle)
                        .needs(Access.CONSUME)
                        .takes(Schema.object().required("results", RESULT.list()))
                        .gives(Schema.object().required("data", answer.list())));
    }

    private Future<Reply> pull(Call call) {
        Fields in = call.fields();
        int max = (int) in.integer("max", 1, 1, MAX_BATCH);
        long waitMs = duration(in, "wait", MAX_WAIT_MS);
        String host = call.peer().hostAddress();
        String name = in.has("consumer") ? in.parsed("consumer", PullRoutes::checkName) : call.actor() + "@" + host;
        in.finish();
        String queue = allowedQueue(call);
        CompletableFuture<Void> rendered = new CompletableFuture<>();
        CompletableFuture<List<Delivery>> pull = engine.consumers()
                .pull(queue, call.groupName(), name, host + ":" + call.peer().port(), max, waitMs, rendered);
        call.whenAbandoned(() -> pull.cancel(false));
        return call.await(pull)
                .recover(failure ->
                        pull.isCancelled() ? Future.succeededFuture(List.of()) : Future.failedFuture(failure))
                .compose(deliveries -> handOver(call, deliveries))
                .andThen(ended -> rendered.complete(null));
    }

    private String allowedQueue(Call call) {
        QueueSpec queue = call.queue(engine.catalog()).spec();
        keys.rules().checkConsume(call.actor(), queue.name(), queue.filter(), call.groupName());
        return queue.name();
    }

    private Future<Reply> handOver(Call call, List<Delivery> deliveries) {
        List<Receipt> receipts = deliveries.stream().map(Delivery::receipt).toList();
        call.whenUnsent(() -> engine.consumers().giveBack(receipts));
        return call.answerWith(deliveries.stream().map(Delivery::stored), () -> {
                    ObjectNode out = Json.object();
                    deliveries.stream().map(Envelope::of).forEach(out.putArray("data")::add);
                    return out;
                })
                .onFailure(noRoom -> engine.consumers().giveBack(receipts));
    }

    private static String checkName(String name) {
        if (name.isBlank() || name.length() > MAX_NAME_CHARS) {
            throw new IllegalArgumentException("must have from 1 to " + MAX_NAME_CHARS + " characters.");
        }
        return name;
    }

    private Future<Reply> settle(Call call) {
        List<Result> results = results(new Fields(call.body(), ""));
        List<Settlement> settlements = results.stream()
                .map(Result::settlement)
                .filter(Objects::nonNull)
                .toList();
        return call.answer(
                engine.consumers().settle(allowedQueue(call), call.groupName(), settlements),
                applied -> answers(results, applied.iterator()));
    }

    private static List<Result> results(Fields in) {
        JsonNode list = in.raw("results");
        in.finish();
        if (!list.isArray() || list.size() > MAX_BATCH) {
            throw in.bad(
                    "results", "must be a list of up to " + MAX_BATCH + " objects, each with receipt and outcome.");
        }
        return IntStream.range(0, list.size())
                .mapToObj(index -> result(new Fields(list.get(index), "results[" + index + "]")))
                .toList();
    }

    private static Result result(Fields in) {
        String text = in.text("receipt");
        Outcome outcome = in.parsed("outcome", word -> Fields.constant(Outcome.class, word));
        String reason = in.text("reason", "");
        long delayMs = in.has("delay") ? duration(in, "delay", MAX_DELAY_MS) : Settlement.NO_DELAY;
        in.finish();
        Receipt receipt = Receipt.parse(text.strip());
        return new Result(text, receipt == null ? null : new Settlement(receipt, outcome, reason, delayMs));
    }

    private static JsonNode answers(List<Result> results, Iterator<Boolean> applied) {
        ObjectNode out = Json.object();
        ArrayNode data = out.putArray("data");
        for (Result result : results) {
            boolean ok = result.settlement() != null && applied.next();
            data.addObject().put("receipt", result.receipt()).put("result", ok ? "ok" : "stale");
        }
        return out;
    }

    private static long duration(Fields in, String field, long maxMs) {
        long ms = in.durationMs(field, 0, 0);
        if (ms > maxMs) {
            throw in.bad(field, "must be at most " + Units.duration(maxMs) + ", but is " + Units.duration(ms) + ".");
        }
        return ms;
    }
}
