package sluice.http.api.message;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.admin.DeadLetterAdmin;
import sluice.engine.admin.LetterEdit;
import sluice.engine.admin.LetterImport;
import sluice.engine.state.EngineSettings;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.queue.delivery.Envelope;
import sluice.queue.delivery.MessageId;
import sluice.queue.progress.Failure;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Times;

/** Lists, redrives, imports and deletes a group's dead letters. */
public final class DeadLetterRoutes {
    private static final int MAX_IDS = 10_000;
    private static final int MAX_IMPORTED = 1000;
    private static final int MAX_REASON_CHARS = 1000;
    private static final List<String> SELECTORS = List.of("ids", "reason", "all");

    private static final Schema IDS = Schema.TEXT.about("Message ids, separated by commas");
    private static final Schema REASON = Schema.TEXT.about("Part of the last error, or a reason from the errors route");
    private static final Schema CHOICE = Schema.object()
            .field("ids", Schema.TEXT.list())
            .field("reason", REASON)
            .field("all", Schema.BOOLEAN)
            .field("until", Schema.TIME.about("Leave out letters that died later"))
            .about("Exactly one of ids, reason and all, here or in the query");
    private static final Schema CHOICE_IN_QUERY =
            Call.DRY_RUN.field("ids", IDS).field("reason", REASON).field("all", Schema.BOOLEAN);
    private static final Schema LETTER = PullRoutes.ENVELOPE
            .field("attempts", Schema.INTEGER)
            .field("last_error", Schema.TEXT)
            .field("dead_at", Schema.TIME)
            .field(
                    "history",
                    Schema.object()
                            .field("attempt", Schema.INTEGER)
                            .field("at", Schema.TIME)
                            .fields(Schema.TEXT, "consumer", "error")
                            .list());

    /** The fields of a listed letter that an import takes back and does not act on. */
    private static final List<String> SHOWN_ONLY = List.of(
            "dedupe_id",
            "queue",
            "offset",
            "priority",
            "tenant",
            "clientid",
            "qos",
            "payload_encoding",
            "correlation_data_encoding",
            "received_at",
            "attempts",
            "last_error",
            "history");

    private static final Schema IMPORTED = Schema.object()
            .required("id", Schema.TEXT)
            .required("result", Schema.words(LetterImport.Result.class))
            .field("reason", Schema.TEXT.orNull());

    private interface Change {
        CompletableFuture<Long> apply(
                String queue, String group, DeadLetterAdmin.Choice choice, boolean dryRun, String actor);
    }

    private final Engine engine;
    private final DeadLetterAdmin letters;

    private final int maxMessageBytes;

    public DeadLetterRoutes(Engine engine, int maxMessageBytes) {
        this.maxMessageBytes = maxMessageBytes;
        this.engine = engine;
        letters = engine.deadLetters();
    }

    public List<Route> routes() {
        String dead = Route.GROUP + "/dead";
        return List.of(
                Route.get(dead, "List dead letters by offset", this::list)
                        .withQuery(Paging.QUERY
                                .field("ids", IDS)
                                .field("reason", REASON)
                                .field("all", Schema.BOOLEAN))
                        .gives(Paging.of(LETTER)),
                Route.post(
                                dead + "/redrive",
                                "Deliver dead letters again",
                                call -> change(call, letters::redrive, "redriven"))
                        .withQuery(CHOICE_IN_QUERY)
                        .takes(CHOICE)
                        .gives(Schema.object()
                                .required("redriven", Schema.INTEGER)
                                .field("pin", Call.PIN)),
                Route.post(
                                dead + "/import",
                                "Deliver up to 1,000 listed dead letters again, as edited",
                                this::importLetters)
                        .withQuery(Call.DRY_RUN)
                        .takes(Schema.object()
                                .required("letters", LETTER.requiring("id").list()))
                        .gives(Paging.of(IMPORTED)),
                Route.delete(dead, "Delete dead letters", call -> change(call, letters::delete, "deleted"))
                        .withQuery(CHOICE_IN_QUERY)
                        .takes(CHOICE)
                        .gives(Schema.object()
                                .required("deleted", Schema.INTEGER)
                                .field("pin", Call.PIN)));
    }

    private Future<Reply> list(Call call) {
        Fields query = call.query();
        String queue = call.queueName(engine.catalog());
        DeadLetterAdmin.Choice choice = selectors(query) == 0 ? DeadLetterAdmin.Choice.ALL : choice(query, null);
        long from = Paging.number(query, 0);
        int limit = Paging.limit(query);
        return call.answerSearch(
                () -> letters.list(queue, call.groupName(), choice, from, limit),
                listing -> listing.letters().stream()
                        .map(letter -> letter.message().message()),
                listing -> {
                    ObjectNode page =
                            Paging.page(listing.letters().stream().map(each -> letter(queue, each)), listing.next());
                    page.withObjectProperty("meta").put("count", listing.held());
                    return page;
                });
    }

    private Future<Reply> change(Call call, Change change, String counted) {
        Fields body = call.fields();
        long inBody = selectors(body);
        Long untilMs = time(body, "until");
        body.finish();
        if (inBody > 0 && selectors(call.query()) > 0) {
            throw Refusal.badRequest("Choose the dead letters in the body or in the query, not in both.");
        }
        DeadLetterAdmin.Choice choice = choice(inBody > 0 ? body : call.query(), untilMs);
        ObjectNode pin = Json.object()
                .put(
                        "until",
                        Times.format(untilMs == null ? engine.settings().clock().millis() : untilMs));
        String queue = call.queueName(engine.catalog());
        return call.answerWhenDone(
                change.apply(queue, call.groupName(), choice, call.dryRun(), call.actor()),
                count -> call.dryRun()
                        ? Json.object().put(counted, count).set("pin", pin)
                        : Json.object().put(counted, count));
    }

    private Future<Reply> importLetters(Call call) {
        Fields body = call.fields();
        JsonNode given = body.raw("letters");
        body.finish();
        if (!given.isArray() || given.size() > MAX_IMPORTED) {
            throw body.bad("letters", "must be a list of at most " + MAX_IMPORTED + " dead letters.");
        }
        List<LetterEdit> edits = IntStream.range(0, given.size())
                .mapToObj(index -> edit(new Fields(given.get(index), "letters[" + index + "]")))
                .toList();
        String queue = call.queueName(engine.catalog());
        return call.answerWhenDone(
                letters.importLetters(queue, call.groupName(), edits, maxMessageBytes, call.dryRun(), call.actor()),
                fates -> Paging.whole(fates.stream()
                        .map(fate -> Json.object()
                                .put("id", fate.id().toString())
                                .put("result", Fields.word(fate.result()))
                                .put("reason", fate.reason()))));
    }

    private LetterEdit edit(Fields in) {
        LetterEdit edit = new LetterEdit(
                in.parsed("id", DeadLetterRoutes::id),
                time(in, "dead_at"),
                in.optionalText("key"),
                time(in, "event_time"),
                in.has("topic") ? PublishBody.topic(in, "topic") : null,
                in.has("payload") ? PublishBody.payload(in) : null,
                in.has("response_topic") ? PublishBody.topic(in, "response_topic") : null,
                PublishBody.correlationData(in),
                in.has("user_properties") ? PublishBody.userProperties(in) : null);
        SHOWN_ONLY.forEach(in::raw);
        in.finish();
        return edit;
    }

    private @Nullable Long time(Fields in, String field) {
        EngineSettings settings = engine.settings();
        return in.has(field)
                ? in.parsed(
                        field,
                        text -> Times.read(
                                        text, settings.zone(), settings.clock().millis())
                                .toEpochMilli())
                : null;
    }

    private static long selectors(Fields in) {
        return SELECTORS.stream().filter(in::has).count();
    }

    private static DeadLetterAdmin.Choice choice(Fields in, @Nullable Long untilMs) {
        if (selectors(in) != 1 || !in.bool("all", true)) {
            throw Refusal.badRequest("Choose the dead letters by exactly one of ids, reason and \"all\": true.");
        }
        return new DeadLetterAdmin.Choice(
                in.has("ids") ? ids(in) : null,
                in.has("reason") ? in.parsed("reason", DeadLetterRoutes::checkReason) : null,
                untilMs);
    }

    private static List<MessageId> ids(Fields in) {
        List<MessageId> ids =
                in
                        .list(
                                "ids",
                                text -> Stream.of(text.split(",", -1))
                                        .map(DeadLetterRoutes::id)
                                        .toList())
                        .stream()
                        .flatMap(List::stream)
                        .toList();
        if (ids.size() > MAX_IDS) {
            throw in.bad("ids", "can hold at most " + MAX_IDS + " ids. Send several requests.");
        }
        return ids;
    }

    private static MessageId id(String text) {
        MessageId id = MessageId.parse(text.strip());
        if (id == null) {
            throw new IllegalArgumentException(Text.quote(text) + " is not a message id, which has 32 hex digits.");
        }
        return id;
    }

    /** Every error contains the empty text, so a script's unset variable would choose them all. */
    private static String checkReason(String reason) {
        if (reason.isBlank() || reason.length() > MAX_REASON_CHARS) {
            throw Problem.BAD_LENGTH.exception(MAX_REASON_CHARS);
        }
        return reason;
    }

    private static ObjectNode letter(String queue, DeadLetterAdmin.Letter letter) {
        Failure failure = letter.failure();
        ObjectNode out = Envelope.of(queue, letter.id(), letter.message())
                .put("attempts", failure.attempts())
                .put("last_error", failure.lastError())
                .put("dead_at", Times.format(failure.atMs()));
        ArrayNode history = out.putArray("history");
        for (Failure.Attempt attempt : failure.history()) {
            history.addObject()
                    .put("attempt", attempt.number())
                    .put("at", Times.format(attempt.atMs()))
                    .put("consumer", attempt.consumer())
                    .put("error", attempt.error());
        }
        return out;
    }
}
