package sluice.http.api.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import sluice.engine.Engine;
import sluice.engine.admin.Previews;
import sluice.engine.metadata.Catalog;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.queue.spec.Before;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;

/** Queues and the settings that they share, at every path that EMQX has used for them. */
public final class QueueRoutes {
    private static final String QUEUES = Route.API + "/queues";
    private static final String OLD = Route.API + "/message_queues";
    private static final List<String> OTHER_LISTS = List.of(OLD, OLD + "/queues");
    private static final List<String> OTHER_QUEUES = List.of(OLD + "/{name}", OLD + "/queues/{name}");
    private static final List<String> OTHER_SETTINGS = List.of(OLD + "/config");

    private static final Schema WAITING_LOST = Schema.object().required("waiting_lost", SpecSchemas.WAITING_LOST);

    /** No filter holds a NUL, so these sort by filter and then by name. */
    private static final String PLACE = "(?s).+\0.+";

    private final Engine engine;
    private final Previews previews;

    public QueueRoutes(Engine engine) {
        this.engine = engine;
        previews = engine.previews();
    }

    public List<Route> routes() {
        return List.of(
                Route.get(QUEUES, "List queues by topic filter", this::list)
                        .alsoAt(OTHER_LISTS)
                        .withQuery(Paging.QUERY)
                        .gives(Paging.of(SpecSchemas.QUEUE)),
                Route.post(QUEUES, "Create a queue", this::create)
                        .alsoAt(OTHER_LISTS)
                        .takes(SpecSchemas.QUEUE.requiring("name", "topic_filter"))
                        .gives(SpecSchemas.QUEUE),
                Route.get(Route.QUEUE, "Read a queue", this::read)
                        .alsoAt(OTHER_QUEUES)
                        .gives(SpecSchemas.QUEUE),
                Route.put(Route.QUEUE, "Change a queue, by a JSON merge patch", this::update)
                        .alsoAt(OTHER_QUEUES)
                        .withQuery(Call.DRY_RUN)
                        .takes(SpecSchemas.QUEUE)
                        .gives(SpecSchemas.QUEUE.field("waiting_lost", SpecSchemas.WAITING_LOST)),
                Route.delete(Route.QUEUE, "Delete a queue with its messages", this::delete)
                        .alsoAt(OTHER_QUEUES)
                        .previews(WAITING_LOST
                                .required("messages", Schema.INTEGER)
                                .required("dead_letters_lost", SpecSchemas.DEAD_LETTERS_LOST)),
                Route.post(Route.QUEUE + "/purge", "Remove a queue's messages and free their disk", this::purge)
                        .withQuery(Call.DRY_RUN)
                        .takes(Schema.object()
                                .field("finished_only", Schema.BOOLEAN.about("Keep what any group has yet to finish"))
                                .field("before", SpecSchemas.BEFORE))
                        .gives(Schema.object()
                                .required("purged", Schema.INTEGER)
                                .field("pin", Call.PIN)
                                .field("waiting_lost", SpecSchemas.WAITING_LOST)),
                Route.get(QUEUES + "/config", "Read the settings that queues share", this::settings)
                        .alsoAt(OTHER_SETTINGS)
                        .gives(SpecSchemas.SETTINGS),
                Route.put(QUEUES + "/config", "Change the settings that queues share", this::configure)
                        .alsoAt(OTHER_SETTINGS)
                        .takes(SpecSchemas.SETTINGS)
                        .previews(WAITING_LOST));
    }

    private Future<Reply> list(Call call) {
        int limit = Paging.limit(call.query());
        String after = Paging.place(call.query(), PLACE);
        NavigableMap<String, QueueSpec> byPlace = new TreeMap<>();
        catalog().queues().forEach(queue -> byPlace.put(place(queue.spec()), queue.spec()));
        Collection<QueueSpec> rest = (after == null ? byPlace : byPlace.tailMap(after, false)).values();
        List<QueueSpec> page = rest.stream().limit(limit).toList();
        String next = rest.size() > limit ? place(page.get(limit - 1)) : null;
        return Future.succeededFuture(Reply.ok(Paging.page(page.stream().map(this::json), next)));
    }

    private static String place(QueueSpec spec) {
        return spec.filter() + "\0" + spec.name();
    }

    private Future<Reply> create(Call call) {
        Fields in = new Fields(call.body(), "");
        if (in.names().contains("topic_filter") && !in.has("name")) {
            throw in.bad(
                    "name",
                    "is required. Queues have names, as in EMQX since 6.1.1: add \"name\": \"my_queue\", and subscribe"
                            + " to $queue/my_queue.");
        }
        return call.answer(engine.queues().create(call.body(), call.actor()), this::json);
    }

    private Future<Reply> read(Call call) {
        return Future.succeededFuture(Reply.ok(json(call.queue(catalog()).spec())));
    }

    private Future<Reply> update(Call call) {
        String name = call.queueName(catalog());
        return call.dryRun()
                ? call.answerWhenDone(
                        previews.queueEdit(name, call.body()),
                        edit -> json(edit.spec())
                                .put("waiting_lost", edit.losses().waiting()))
                : call.answer(engine.queues().update(name, call.body(), call.actor()), this::json);
    }

    private Future<Reply> delete(Call call) {
        if (call.dryRun()) {
            return call.answer(
                    previews.deletion(call.queueName(catalog())),
                    losses -> Json.object()
                            .put("messages", losses.messages())
                            .put("waiting_lost", losses.waiting())
                            .put("dead_letters_lost", losses.deadLetters()));
        }
        return call.await(engine.queues().delete(call.queueName(catalog()), call.actor()))
                .map(Reply.NO_CONTENT);
    }

    private Future<Reply> purge(Call call) {
        Fields in = call.fields();
        boolean finishedOnly = in.bool("finished_only", false);
        String name = call.queueName(catalog());
        Before before = Before.parse(in, catalog().shardsOf(name).size() > 1);
        in.finish();
        if (call.dryRun()) {
            return call.await(engine.queues().snapshot(name)).compose(queue -> {
                Before end = new Before(queue.parts().stream()
                        .map(part -> Math.min(before.of(part.index()), part.nextOffset()))
                        .toList());
                return call.answer(
                        previews.purge(name, finishedOnly, end),
                        losses -> Json.object()
                                .put("purged", losses.messages())
                                .put("waiting_lost", losses.waiting())
                                .set("pin", end.toJson()));
            });
        }
        return call.answerWhenDone(
                engine.queues().purge(name, finishedOnly, before, call.actor()),
                purged -> Json.object().put("purged", purged));
    }

    private Future<Reply> settings(Call call) {
        return Future.succeededFuture(Reply.ok(engine.catalog().settings().written()));
    }

    private Future<Reply> configure(Call call) {
        if (call.dryRun()) {
            return call.answer(
                    previews.settingsEdit(call.body()), losses -> Json.object().put("waiting_lost", losses.waiting()));
        }
        return call.await(engine.queues().configure(call.body(), call.actor())).map(Reply.NO_CONTENT);
    }

    private ObjectNode json(QueueSpec spec) {
        return spec.toJson(engine.catalog().settings());
    }

    private Catalog catalog() {
        Catalog catalog = engine.catalog();
        if (!catalog.settings().enabled()) {
            throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, Problem.QUEUES_OFF.with());
        }
        return catalog;
    }
}
