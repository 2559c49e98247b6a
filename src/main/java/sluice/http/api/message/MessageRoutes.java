package sluice.http.api.message;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.search.MessageFinder;
import sluice.engine.search.MessageQuery;
import sluice.engine.state.EngineSettings;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.message.TopicFilter;
import sluice.queue.delivery.Envelope;
import sluice.queue.group.DeliveryState;
import sluice.queue.mark.Status;
import sluice.queue.progress.Failure;
import sluice.queue.spec.Position;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Times;
import sluice.setting.Units;

/** Finds a queue's messages, and says what became of each in every group. */
public final class MessageRoutes {

    private static final int MAX_LIMIT = 1000;
    private static final int MAX_TEXT_CHARS = 1024;

    private static final Schema QUERY = Paging.QUERY
            .field("limit", Schema.between(1, MAX_LIMIT).about("The most rows on a page; 100 unless given"))
            .field("key", Schema.TEXT)
            .field("id", Schema.TEXT.about("Sluice's id, or the device's dedupe id"))
            .field("from", Schema.INTEGER.about("The first offset to look at"))
            .field("since", Schema.TEXT.about("The earliest arrival: a time, or a span back such as -10m"))
            .field("group", Schema.TEXT.about("The group in which status is judged; any unless given"))
            .field("status", Schema.TEXT.about("Statuses, separated by commas"))
            .field("topic", Schema.TEXT.about("A topic filter"))
            .field("contains", Schema.TEXT.about("Text within the payload"));

    private static final Schema REPLY = Schema.object()
            .required(
                    "data",
                    PullRoutes.ENVELOPE
                            .field(
                                    "groups",
                                    Schema.MAP.about(
                                            "By group: status, key_limited, attempts, next_attempt_at, consumer, lease_until, last_error, history"))
                            .list())
            .required(
                    "meta",
                    Schema.object()
                            .required("hasnext", Schema.BOOLEAN.about("It can be true on an empty page"))
                            .field("cursor", Schema.TEXT)
                            .field("scanned", Schema.INTEGER.about("How many messages were looked at"))
                            .field(
                                    "gone",
                                    Schema.INTEGER.about(
                                            "Messages with the key or id that the queue no longer holds")));

    private final Engine engine;
    private final MessageFinder finder;

    public MessageRoutes(Engine engine) {
        this.engine = engine;
        finder = new MessageFinder(engine.shards());
    }

    public List<Route> routes() {
        return List.of(Route.get(Route.QUEUE + "/messages", "Find messages by key, by id or by a scan", this::find)
                .withQuery(QUERY)
                .gives(REPLY));
    }

    private Future<Reply> find(Call call) {
        Fields in = call.query();
        String queue = call.queueName(engine.catalog());
        long first = in.integer("from", 0, 0, Units.INFINITE);
        if (engine.catalog().shardsOf(queue).size() > 1) {
            new Position.Offset(first).checkFitsPartitions("from");
        }
        long from = Paging.number(in, first);
        int limit = (int) in.integer("limit", 100, 1, MAX_LIMIT);
        MessageQuery query = query(in);
        return call.answerSearch(
                () -> finder.find(queue, query, from, limit),
                listing ->
                        listing.messages().stream().map(found -> found.message().message()),
                listing -> {
                    ObjectNode page =
                            Paging.page(listing.messages().stream().map(each -> message(queue, each)), listing.next());
                    page.withObjectProperty("meta")
                            .put("scanned", listing.scanned())
                            .put("gone", listing.gone());
                    return page;
                });
    }

    private MessageQuery query(Fields in) {
        EngineSettings settings = engine.settings();
        return new MessageQuery(
                text(in, "key"),
                text(in, "id"),
                in.has("since")
                        ? in.parsed(
                                "since",
                                time -> Times.moment(
                                        time, settings.zone(), settings.clock().millis()))
                        : 0,
                in.optionalText("group"),
                in.has("status") ? in.parsed("status", MessageRoutes::statuses) : Set.of(),
                in.has("topic") ? in.parsed("topic", TopicFilter::parse) : null,
                text(in, "contains"));
    }

    private static @Nullable String text(Fields in, String field) {
        String text = in.optionalText(field);
        if (text != null && (text.isEmpty() || text.length() > MAX_TEXT_CHARS)) {
            throw in.bad(field, Problem.BAD_LENGTH.with(MAX_TEXT_CHARS));
        }
        return text;
    }

    private static Set<Status> statuses(String words) {
        return Stream.of(words.split(",", -1))
                .map(word -> Fields.constant(Status.class, word))
                .collect(Collectors.toSet());
    }

    private static ObjectNode message(String queue, MessageFinder.Found found) {
        ObjectNode out = Envelope.of(queue, found.id(), found.message());
        ObjectNode groups = out.putObject("groups");
        found.standings().forEach((group, standing) -> groups.set(group, standing(standing)));
        return out;
    }

    private static ObjectNode standing(DeliveryState standing) {
        List<Failure.Attempt> attempts = standing.history();
        ObjectNode out = Json.object()
                .put("status", Fields.word(standing.status()))
                .put("key_limited", standing.keyLimited())
                .put("attempts", standing.attempts())
                .put("next_attempt_at", time(standing.nextAttemptMs()))
                .put("consumer", standing.consumer())
                .put("lease_until", time(standing.leaseUntilMs()))
                .put(
                        "last_error",
                        attempts.isEmpty()
                                ? null
                                : attempts.get(attempts.size() - 1).error());
        ArrayNode history = out.putArray("history");
        attempts.forEach(attempt -> history.addObject()
                .put("attempt", attempt.number())
                .put("at", Times.format(attempt.atMs()))
                .put("consumer", attempt.consumer())
                .put("error", attempt.error()));
        return out;
    }

    private static @Nullable String time(@Nullable Long epochMs) {
        return epochMs == null ? null : Times.format(epochMs);
    }
}
