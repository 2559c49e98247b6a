package sluice.http.api.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import sluice.engine.Engine;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.ResetRequest;
import sluice.setting.Json;
import sluice.setting.Units;

/** A queue's groups: their settings, pausing, resets and undo. */
public final class GroupRoutes {
    private static final Schema RESET = Schema.object()
            .required("to", SpecSchemas.POSITION)
            .field("mode", Schema.words(ResetRequest.Mode.class))
            .field(
                    "statuses",
                    Schema.words("acked", "ignored", "dead", "expired", "skipped")
                            .list())
            .field("before", SpecSchemas.BEFORE)
            .field("dry_run", Schema.BOOLEAN);

    private final Engine engine;

    public GroupRoutes(Engine engine) {
        this.engine = engine;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(Route.QUEUE + "/groups", "List a queue's groups", this::list)
                        .gives(Paging.of(SpecSchemas.GROUP)),
                Route.post(Route.QUEUE + "/groups", "Create a group", this::create)
                        .takes(SpecSchemas.GROUP.requiring("name"))
                        .gives(SpecSchemas.GROUP),
                Route.get(Route.GROUP, "Read a group", this::read).gives(SpecSchemas.GROUP),
                Route.put(Route.GROUP, "Change a group, by a JSON merge patch", call -> update(call, call.body()))
                        .withQuery(Call.DRY_RUN)
                        .takes(SpecSchemas.GROUP)
                        .gives(SpecSchemas.GROUP
                                .field("waiting_lost", SpecSchemas.WAITING_LOST)
                                .field("dead_letters_lost", SpecSchemas.DEAD_LETTERS_LOST)),
                Route.delete(Route.GROUP, "Delete a group with its progress and dead letters", this::delete),
                Route.post(Route.GROUP + "/pause", "Stop deliveries; intake goes on", call -> setPaused(call, true))
                        .gives(SpecSchemas.GROUP),
                Route.post(Route.GROUP + "/resume", "Start deliveries again", call -> setPaused(call, false))
                        .gives(SpecSchemas.GROUP),
                Route.post(Route.GROUP + "/reset", "Skip what came before a place, replay what came after", this::reset)
                        .withQuery(Call.DRY_RUN)
                        .takes(RESET)
                        .gives(Schema.object()
                                .fields(Schema.INTEGER, "skipped", "replayed")
                                .field(
                                        "reset_id",
                                        Schema.INTEGER.about("Names the reset for an undo, if it changed anything"))
                                .field("pin", Call.PIN)),
                Route.post(Route.GROUP + "/undo", "Take back the last reset", this::undo)
                        .withQuery(Schema.object()
                                .field("reset_id", Schema.INTEGER.about("Refuse unless this is the last reset")))
                        .gives(Schema.object().fields(Schema.INTEGER, "restored", "gone")));
    }

    private Future<Reply> list(Call call) {
        List<GroupSpec> groups = call.queue(engine.catalog()).groups();
        return Future.succeededFuture(Reply.ok(Paging.whole(groups.stream().map(GroupSpec::toJson))));
    }

    private Future<Reply> create(Call call) {
        return call.answer(engine.groups().create(queue(call), call.body(), call.actor()), GroupSpec::toJson);
    }

    private Future<Reply> read(Call call) {
        return call.answer(
                engine.groups().snapshot(queue(call), call.groupName()),
                group -> group.ownSpec().toJson());
    }

    private Future<Reply> update(Call call, JsonNode patch) {
        if (call.dryRun()) {
            return call.answerWhenDone(
                    engine.previews().groupEdit(queue(call), call.groupName(), patch),
                    edit -> edit.spec()
                            .toJson()
                            .put("waiting_lost", edit.losses().waiting())
                            .put("dead_letters_lost", edit.losses().deadLetters()));
        }
        return call.answer(
                engine.groups().update(queue(call), call.groupName(), patch, call.actor()), GroupSpec::toJson);
    }

    private Future<Reply> setPaused(Call call, boolean paused) {
        return update(call, Json.object().put("paused", paused));
    }

    private Future<Reply> delete(Call call) {
        return call.await(engine.groups().delete(queue(call), call.groupName(), call.actor()))
                .map(Reply.NO_CONTENT);
    }

    private Future<Reply> reset(Call call) {
        JsonNode request = call.dryRun() ? Json.merge(call.body(), Json.object().put("dry_run", true)) : call.body();
        return call.answer(engine.resets().reset(queue(call), call.groupName(), request, call.actor()), reset -> {
            ObjectNode reply = Json.object().put("skipped", reset.skipped()).put("replayed", reset.replayed());
            if (reset.pin() instanceof ObjectNode pin) {
                reply.set("pin", pin);
            }
            return reset.id() == 0 ? reply : reply.put("reset_id", reset.id());
        });
    }

    private Future<Reply> undo(Call call) {
        return call.answer(
                engine.resets()
                        .undo(
                                queue(call),
                                call.groupName(),
                                call.query().integer("reset_id", 0, 0, Units.INFINITE),
                                call.actor()),
                undo -> Json.object().put("restored", undo.restored()).put("gone", undo.gone()));
    }

    private String queue(Call call) {
        return call.queueName(engine.catalog());
    }
}
