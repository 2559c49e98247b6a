package sluice.http.api.message;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.time.ZoneId;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.engine.search.Explainer;
import sluice.expr.EvaluationException;
import sluice.expr.Expression;
import sluice.expr.MessageScope;
import sluice.http.rest.Access;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.message.Message;
import sluice.message.Scheduling;
import sluice.queue.Admission;
import sluice.queue.delivery.Envelope;
import sluice.queue.spec.QueueSpec;
import sluice.setting.BadValue;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Times;
import sluice.setting.Wording;

/** Tries a sample message on the queues, or on one expression. Nothing is stored, so viewers may call both. */
public final class ExplainRoutes {

    /** The compiler's errors begin like this. */
    private static final Pattern POSITION = Pattern.compile("at position (\\d+) of ");

    private static final Schema SAMPLE = Schema.object()
            .fields(Schema.TEXT, "topic", "payload", "clientid")
            .field("payload_encoding", Schema.words(PublishBody.Encoding.class))
            .field("qos", Schema.between(0, 2))
            .field("user_properties", Schema.MAP);

    private static final Schema FATE = Schema.object()
            .fields(Schema.TEXT, "queue", "topic_filter")
            .fields(Schema.BOOLEAN, "matches", "accepted")
            .field("verdict", Schema.words("enqueue", "filtered", "duplicate", "shed", "refuse", "no_match"))
            .field("reason", Schema.TEXT.orNull().about("Why the queue would not take it"))
            .fields(Schema.TEXT.orNull(), "key", "dedupe_id")
            .field("event_time", Schema.TIME.orNull())
            .field(
                    "priority",
                    Schema.between(1, 5).about("Absent unless it would have a tenant or a priority other than 3"))
            .field("tenant", Schema.TEXT)
            .field("notes", Schema.TEXT.list());

    private static final Schema TRIAL = Schema.object()
            .required("ok", Schema.BOOLEAN)
            .fields(Schema.TEXT, "result", "error", "error_zh")
            .field("position", Schema.INTEGER.orNull().about("Of a syntax error, in characters from 1"));

    private final Engine engine;
    private final Explainer explainer;
    private final int maxMessageBytes;

    public ExplainRoutes(Engine engine, int maxMessageBytes) {
        this.engine = engine;
        this.maxMessageBytes = maxMessageBytes;
        explainer = new Explainer(engine.shards());
    }

    public List<Route> routes() {
        return List.of(
                Route.post(Route.API + "/explain", "Say which queues would take a message, and why not", this::explain)
                        .needs(Access.READ)
                        .takes(SAMPLE.requiring("topic"))
                        .gives(Paging.of(FATE)),
                Route.post(Route.API + "/expression", "Try an expression on a sample message", this::evaluate)
                        .needs(Access.READ)
                        .takes(SAMPLE.required("expression", Schema.TEXT)
                                .field("as_time", Schema.BOOLEAN.about("Read the result as an event time")))
                        .gives(TRIAL));
    }

    private Future<Reply> explain(Call call) {
        Fields in = call.fields();
        Message message = sample(in, in.text("topic"), call.actor());
        return call.answer(
                explainer.explain(message),
                fates -> Paging.whole(Stream.concat(fates.stream().map(ExplainRoutes::fate), misses(message.topic()))));
    }

    private Future<Reply> evaluate(Call call) {
        Fields in = call.fields();
        String source = in.text("expression");
        boolean asTime = in.bool("as_time", false);
        long nowMs = engine.settings().clock().millis();
        ZoneId zone = engine.settings().zone();
        MessageScope scope = new MessageScope(sample(in, in.text("topic", "sample"), call.actor()), nowMs, zone);
        ObjectNode trial = Json.object().put("ok", false);
        try {
            String result = Expression.compile(source).checkVariables().render(scope);
            boolean isTime = asTime && !result.isEmpty();
            trial.put(
                            "result",
                            isTime
                                    ? Times.format(
                                            Times.read(result, zone, nowMs).toEpochMilli())
                                    : result)
                    .put("ok", true);
        } catch (IllegalArgumentException | EvaluationException e) {
            String error = String.valueOf(e.getMessage());
            Matcher at = POSITION.matcher(error);
            Wording wording = e instanceof BadValue bad ? Wording.of(bad) : Problem.EXPRESSION_FAILED.with(error);
            trial.put("error", error)
                    .put("error_zh", wording.chinese())
                    .put("position", at.lookingAt() ? Integer.valueOf(at.group(1)) : null);
        }
        return Future.succeededFuture(Reply.ok(trial));
    }

    /** Read as a publish would be, so that it is held to the same rules. */
    private Message sample(Fields in, String topic, String apiKey) {
        ObjectNode publish = Json.object().put("topic", topic).put("payload", "");
        Stream.of("payload", "payload_encoding", "clientid", "qos")
                .filter(in::has)
                .forEach(field -> publish.set(field, in.raw(field)));
        if (in.has("user_properties")) {
            publish.putObject("properties").set("user_properties", in.raw("user_properties"));
        }
        in.finish();
        Message message = PublishBody.read(new Fields(publish, ""), apiKey, maxMessageBytes);
        return Scheduling.isAskedBy(message) ? Scheduling.whenDue(message) : message;
    }

    private static ObjectNode fate(Explainer.Fate fate) {
        ObjectNode out = row(fate.queue(), Fields.word(fate.verdict()), fate.reason())
                .put("matches", true)
                .put("accepted", fate.verdict() == Admission.Verdict.ENQUEUE)
                .put("key", fate.stored().key())
                .put("dedupe_id", fate.stored().dedupeId())
                .put("event_time", Times.format(fate.stored().eventTimeMs()));
        Envelope.putLane(fate.stored().lane(), out);
        fate.notes().forEach(out.withArrayProperty("notes")::add);
        return out;
    }

    /** The nearest first. */
    private Stream<ObjectNode> misses(String topic) {
        Catalog catalog = engine.catalog();
        Set<Integer> matched = Set.copyOf(catalog.route(topic));
        return catalog.queues().stream()
                .filter(queue -> !matched.contains(queue.id()))
                .map(queue -> Map.entry(queue.spec(), FilterMiss.of(queue.spec().filter(), topic)))
                .sorted(Comparator.comparingInt(miss -> -miss.getValue().sharedLevels()))
                .map(miss -> row(miss.getKey(), "no_match", miss.getValue().reason()));
    }

    private static ObjectNode row(QueueSpec queue, String verdict, @Nullable String reason) {
        ObjectNode out = Json.object()
                .put("queue", queue.name())
                .put("topic_filter", queue.filter().toString())
                .put("matches", false)
                .put("accepted", false)
                .put("verdict", verdict)
                .put("reason", reason);
        Stream.of("key", "dedupe_id", "event_time").forEach(out::putNull);
        out.putArray("notes");
        return out;
    }
}
