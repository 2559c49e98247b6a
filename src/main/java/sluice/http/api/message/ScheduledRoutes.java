package sluice.http.api.message;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.engine.admin.ScheduleAdmin;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.message.Message;
import sluice.message.Scheduling;
import sluice.message.TopicFilter;
import sluice.queue.delivery.Envelope;
import sluice.schedule.Schedule;
import sluice.schedule.ScheduleId;
import sluice.schedule.ScheduleTotals;
import sluice.schedule.ScheduledMessage;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Times;

/** Lists, counts and cancels the messages that wait to be published. */
public final class ScheduledRoutes {
    private static final String PATH = Route.API + "/scheduled";
    private static final Schema KEY = Schema.TEXT.about("The user property " + Scheduling.KEY);

    private static final Schema ROW = Schema.object()
            .fields(Schema.TEXT, "id", "topic")
            .field("key", KEY.orNull())
            .field("deliver_at", Schema.TIME)
            .field("retain", Schema.BOOLEAN)
            .field("clientid", Schema.TEXT)
            .field("qos", Schema.between(0, 2))
            .field("payload", Schema.TEXT)
            .field("payload_encoding", Schema.words(PublishBody.Encoding.class))
            .fields(Schema.TEXT, "response_topic", "correlation_data")
            .field("correlation_data_encoding", Schema.words(PublishBody.Encoding.class))
            .field("user_properties", Schema.MAP)
            .field("refused", Schema.TEXT.orNull().about("Why it was refused when it came due"))
            .field("partly_published", Schema.BOOLEAN.about("Another shard has taken it, so it cannot be cancelled"));

    private static final Schema TOTALS = Schema.object()
            .field("scheduled", Schema.INTEGER.about("published + cancelled + waiting"))
            .fields(Schema.INTEGER, "published", "cancelled", "waiting")
            .field(
                    "overdue",
                    Schema.INTEGER.about("Of the waiting messages, those that were refused when they came due"))
            .field("overdue_ms", Schema.INTEGER.about("How long ago the first of those was due"));

    private static final Schema CANCELLED = Schema.object()
            .required("cancelled", Schema.INTEGER)
            .field("too_late", Schema.INTEGER.about("Present if some are being published, or are partly published"));

    private final ScheduleAdmin scheduled;

    public ScheduledRoutes(ScheduleAdmin scheduled) {
        this.scheduled = scheduled;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(PATH, "List scheduled messages, soonest first", this::list)
                        .withQuery(Paging.QUERY
                                .field("key", KEY)
                                .field("topic", Schema.TEXT.about("A topic or a topic filter")))
                        .gives(Paging.of(ROW)),
                Route.get(
                                PATH + "/stats",
                                "Count scheduled messages",
                                call -> call.answer(scheduled.totals(), ScheduledRoutes::totals))
                        .gives(TOTALS),
                Route.delete(PATH, "Cancel the scheduled messages with a key", this::cancelByKey)
                        .withQuery(Schema.object().field("key", KEY))
                        .gives(CANCELLED),
                Route.delete(PATH + "/{id}", "Cancel a scheduled message", this::cancelById)
                        .gives(CANCELLED));
    }

    private Future<Reply> list(Call call) {
        Fields query = call.query();
        String key = query.has("key") ? query.parsed("key", ScheduledRoutes::checkKey) : null;
        TopicFilter topic = query.has("topic") ? query.parsed("topic", TopicFilter::parse) : null;
        Schedule.Cursor from = cursor(Paging.place(query, "\\d{1,18} \\d{1,18}"));
        int limit = Paging.limit(query);
        return call.answerSearch(
                () -> scheduled.list(key, topic, from, limit),
                listing -> listing.messages().stream().map(ScheduledMessage::message),
                listing -> {
                    Schedule.Cursor next = listing.next();
                    ObjectNode page = Paging.page(
                            listing.messages().stream().map(ScheduledRoutes::row),
                            next == null ? null : next.deliverAtMs() + " " + next.number());
                    page.withObjectProperty("meta").put("count", listing.waiting());
                    return page;
                });
    }

    private static Schedule.Cursor cursor(@Nullable String place) {
        if (place == null) {
            return Schedule.Cursor.START;
        }
        String[] parts = place.split(" ", 2);
        return new Schedule.Cursor(Long.parseLong(parts[0]), Long.parseLong(parts[1]));
    }

    private static String checkKey(String key) {
        if (key.isEmpty() || key.length() > Scheduling.MAX_KEY_CHARS) {
            throw Problem.BAD_LENGTH.exception(Scheduling.MAX_KEY_CHARS);
        }
        return key;
    }

    private Future<Reply> cancelByKey(Call call) {
        if (!call.query().has("key")) {
            throw Refusal.badRequest("Name what to cancel: /scheduled/{id}, or /scheduled?key=KEY.");
        }
        String key = call.query().parsed("key", ScheduledRoutes::checkKey);
        return call.answerWhenDone(scheduled.cancel(key, call.actor()), result -> {
            ObjectNode body = Json.object().put("cancelled", result.cancelled());
            long tooLate = result.claimed() + result.partlyPublished();
            return tooLate == 0 ? body : body.put("too_late", tooLate);
        });
    }

    private Future<Reply> cancelById(Call call) {
        String written = call.path("id");
        ScheduleId id = ScheduleId.parse(written);
        if (id == null) {
            throw notWaiting(written, "This is not the id of a scheduled message.");
        }
        return call.answer(scheduled.cancel(id, call.actor()), result -> {
            if (result.cancelled() == 0) {
                throw notWaiting(
                        written,
                        result.claimed() + result.partlyPublished() > 0
                                ? "It is being published, and some queues or subscribers may have it already."
                                : "It may have been published or cancelled.");
            }
            return Json.object().put("cancelled", result.cancelled());
        });
    }

    private static Refusal notWaiting(String id, String why) {
        return Refusal.notFound(Problem.NOT_SCHEDULED.with(Text.quote(id), why));
    }

    private static ObjectNode row(ScheduledMessage scheduled) {
        Message message = scheduled.message();
        ObjectNode out = Json.object()
                .put("id", scheduled.id().toString())
                .put("topic", message.topic())
                .put("key", Scheduling.keyOf(message))
                .put("deliver_at", Times.format(scheduled.deliverAtMs()))
                .put("retain", message.retain());
        return Envelope.putContent(message, out)
                .put("refused", scheduled.isOverdue() ? scheduled.refusal() : null)
                .put("partly_published", scheduled.isPartlyPublished());
    }

    private static JsonNode totals(ScheduleTotals totals) {
        return Json.object()
                .put("scheduled", totals.scheduled())
                .put("published", totals.published())
                .put("cancelled", totals.cancelled())
                .put("waiting", totals.waiting())
                .put("overdue", totals.overdue())
                .put("overdue_ms", totals.overdueMs());
    }
}
