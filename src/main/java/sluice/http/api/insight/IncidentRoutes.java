package sluice.http.api.insight;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.admin.CureAdmin;
import sluice.http.rest.Access;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.insight.Insight;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.queue.group.AppliedCure;
import sluice.setting.Fields;
import sluice.setting.Json;

/** Incidents, and what the autopilot did in them. */
public final class IncidentRoutes {
    private static final int MAX_HISTORY = 200;
    private static final int MAX_CONSUMERS = 10_000;

    private final Engine engine;
    private final Supplier<Insight> insight;

    public IncidentRoutes(Engine engine, Supplier<Insight> insight) {
        this.engine = engine;
        this.insight = insight;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(Route.API + "/incidents", "Open incidents, then the last 200 that ended", this::list)
                        .withQuery(Schema.object().fields(Schema.TEXT, "queue", "group"))
                        .gives(Paging.of(InsightSchemas.INCIDENT)),
                Route.get(Route.API + "/incidents/{id}", "An incident with its evidence and timeline", this::read)
                        .needs(Access.READ_AND_AUDIT)
                        .gives(InsightSchemas.INCIDENT_IN_FULL),
                Route.get(
                                Route.GROUP + "/autopilot",
                                "The cures that the autopilot has in force, and its past steps",
                                this::autopilot)
                        .gives(InsightSchemas.AUTOPILOT),
                Route.post(
                                Route.GROUP + "/take_back",
                                "Give what some consumers hold to the others, with no attempt spent",
                                this::takeBack)
                        .takes(Schema.object().required("consumers", Schema.TEXT.list()))
                        .gives(Schema.object().field("messages", Schema.INTEGER)));
    }

    private static Stream<Incident> of(List<Incident> all, @Nullable String queue, @Nullable String group) {
        return all.stream()
                .filter(each ->
                        (queue == null || queue.equals(each.queue())) && (group == null || group.equals(each.group())));
    }

    private Future<Reply> list(Call call) {
        String queue = call.query().optionalText("queue");
        String group = call.query().optionalText("group");
        return call.answer(
                insight.get()
                        .incidents(all -> Paging.whole(of(all, queue, group).map(Incident::toBriefJson))),
                page -> page);
    }

    private Future<Reply> read(Call call) {
        return call.answer(insight.get().report(call.path("id")), report -> report);
    }

    private Future<Reply> autopilot(Call call) {
        String queue = call.queueName(engine.catalog());
        String group = call.groupName();
        return call.answer(
                engine.groups()
                        .snapshot(queue, group)
                        .thenCompose(snapshot -> insight.get().incidents(all -> {
                            ObjectNode out = Json.object();
                            snapshot.cures().stream().map(AppliedCure::toJson).forEach(out.putArray("active")::add);
                            of(all, queue, group)
                                    .flatMap(incident -> incident.events().stream())
                                    .filter(event -> event.type().isOfAutopilot())
                                    .sorted(Comparator.comparingLong(Event::atMs)
                                            .reversed())
                                    .limit(MAX_HISTORY)
                                    .map(Event::toJson)
                                    .forEach(out.putArray("history")::add);
                            return out;
                        })),
                out -> out);
    }

    private Future<Reply> takeBack(Call call) {
        Fields in = call.fields();
        List<String> consumers = in.list("consumers", name -> name);
        in.finish();
        if (consumers.isEmpty() || consumers.size() > MAX_CONSUMERS) {
            throw in.bad("consumers", "must name from 1 to " + MAX_CONSUMERS + " consumers.");
        }
        return call.answer(
                new CureAdmin(engine.shards())
                        .takeBack(call.queueName(engine.catalog()), call.groupName(), consumers, call.actor()),
                messages -> Json.object().put("messages", messages));
    }
}
