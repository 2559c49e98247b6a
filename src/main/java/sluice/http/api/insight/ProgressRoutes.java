package sluice.http.api.insight;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.stream.Stream;
import sluice.engine.Engine;
import sluice.engine.rpc.Partial;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.insight.GroupProgress;
import sluice.insight.Insight;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;

/** Where the backlog is, who is working on it and what is failing. */
public final class ProgressRoutes {
    private final Engine engine;
    private final Supplier<Insight> insight;
    private final Reports reports;

    public ProgressRoutes(Engine engine, Supplier<Insight> insight, Reports reports) {
        this.reports = reports;
        this.insight = insight;
        this.engine = engine;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(Route.QUEUE + "/stats", "What a queue holds, and what became of arrivals", this::stats)
                        .gives(ProgressJson.STATS),
                Route.get(Route.API + "/progress", "The progress of every group", this::all)
                        .withQuery(Schema.object().field("queue", Schema.TEXT.about("Only this queue's groups")))
                        .gives(Paging.of(ProgressJson.PROGRESS)),
                Route.get(Route.GROUP + "/progress", "A group's lag and ledger", this::progress)
                        .gives(ProgressJson.PROGRESS),
                Route.get(Route.GROUP + "/consumers", "A group's consumers", this::consumers)
                        .gives(Paging.of(ProgressJson.CONSUMER)),
                Route.get(
                                Route.GROUP + "/tenants",
                                "The 100 tenants with the largest backlogs in a group",
                                this::tenants)
                        .gives(Paging.of(ProgressJson.TENANT)),
                Route.get(Route.GROUP + "/errors", "A group's failures by reason, most frequent first", this::errors)
                        .gives(Paging.of(ProgressJson.ERROR)));
    }

    private Future<Reply> stats(Call call) {
        Insight source = insight.get();
        return call.answer(
                source.queue(call.queueName(engine.catalog())), queue -> ProgressJson.stats(queue, source.owners()));
    }

    private Future<Reply> all(Call call) {
        String queue = call.query().optionalText("queue");
        return queue == null
                ? reports.sendJson(call, () -> insight.get().allQueues(), ProgressRoutes::write)
                : call.answer(insight.get().queue(queue), found -> Paging.whole(rows(List.of(found))));
    }

    private static void write(Partial<List<QueueCase>> queues, JsonGenerator json) throws IOException {
        int count = Reports.array(json, "data", rows(queues.value()));
        ObjectNode page = Paging.lacking(Paging.whole(Stream.empty()), queues);
        json.writeObjectField("meta", page.withObjectProperty("meta").put("count", count));
    }

    private static Stream<ObjectNode> rows(List<QueueCase> queues) {
        return queues.stream().flatMap(queue -> queue.groups().stream()).map(GroupProgress::toJson);
    }

    private Future<Reply> progress(Call call) {
        return call.answer(group(call), GroupProgress::toJson);
    }

    private Future<Reply> consumers(Call call) {
        return call.answer(
                group(call),
                group ->
                        Paging.whole(group.members().stream().map(each -> ProgressJson.consumer(each, group.nowMs()))));
    }

    private Future<Reply> tenants(Call call) {
        return call.answer(
                engine.groups().tenants(call.queueName(engine.catalog()), call.groupName()),
                counted ->
                        ProgressJson.tenants(counted, engine.settings().clock().millis()));
    }

    private Future<Reply> errors(Call call) {
        return call.answer(
                engine.groups().errors(call.queueName(engine.catalog()), call.groupName()),
                reasons -> Paging.whole(reasons.stream().map(ProgressJson::error)));
    }

    private CompletableFuture<GroupCase> group(Call call) {
        return insight.get().group(call.queueName(engine.catalog()), call.groupName());
    }
}
