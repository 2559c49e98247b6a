package sluice.http.api.insight;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.insight.Chain;
import sluice.insight.Diagnosis;
import sluice.insight.Insight;
import sluice.insight.alert.Alert;
import sluice.insight.finding.Finding;
import sluice.insight.history.History;
import sluice.insight.history.Point;

/** Why the backlog grows, how it got there, and what has been raised. */
public final class InsightRoutes {

    private static final long DEFAULT_SPAN_MS = 3_600_000;

    private final Engine engine;
    private final Supplier<Insight> insight;
    private final Reports reports;

    public InsightRoutes(Engine engine, Supplier<Insight> insight, Reports reports) {
        this.reports = reports;
        this.engine = engine;
        this.insight = insight;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(Route.API + "/doctor", "What is wrong and what helps, the root cause first", this::doctor)
                        .withQuery(Schema.object()
                                .field("queue", Schema.TEXT.about("Only this queue, and the server as a whole"))
                                .field("group", Schema.TEXT.about("Only this group of that queue")))
                        .gives(Paging.of(InsightSchemas.FINDING).field("chains", InsightSchemas.CHAIN.list())),
                Route.get(Route.API + "/alerts", "Alerts that are firing, then those lately resolved", this::alerts)
                        .gives(Paging.of(InsightSchemas.ALERT)),
                Route.get(Route.API + "/overview", "Every queue and group at a glance", this::overview)
                        .withQuery(Overview.QUERY)
                        .gives(Overview.SCHEMA),
                Route.get(
                                Route.GROUP + "/history",
                                "A group's lag and rates over time, the oldest first",
                                this::history)
                        .withQuery(Schema.object().field("span", Schema.DURATION.about("Up to 24h; 1h unless given")))
                        .gives(Paging.of(InsightSchemas.POINT)));
    }

    private Future<Reply> doctor(Call call) {
        String queue = call.query().optionalText("queue");
        String group = call.query().optionalText("group");
        if (queue == null) {
            if (group != null) {
                throw call.query().bad("group", "needs the parameter queue too.");
            }
            return reports.sendJson(call, () -> insight.get().diagnose(null), (all, json) -> {
                Reports.list(json, all.findings().stream().map(all::inFull).map(Finding::toJson));
                Reports.array(json, "chains", all.chains().map(InsightRoutes::toJson));
            });
        }
        if (group == null) {
            return call.answer(
                    insight.get().diagnose(queue), all -> toJson(all, all.findings().stream(), all.chains()));
        }
        // Asking for a group is what refuses an unknown one. A known one is not asked for, since its shard may be
        // missing.
        Catalog.Entry known = engine.catalog().find(queue);
        return call.answer(
                known != null && known.group(group) != null
                        ? insight.get().diagnose(queue)
                        : insight.get()
                                .group(queue, group)
                                .thenCompose(found -> insight.get().diagnose(queue)),
                all -> toJson(
                        all,
                        all.findings().stream().filter(finding -> finding.concerns(queue, group)),
                        all.chains().filter(chain -> chain.group().name().equals(group))));
    }

    private static ObjectNode toJson(Diagnosis diagnosis, Stream<Finding> findings, Stream<Chain> chains) {
        ObjectNode out = Paging.whole(findings.map(diagnosis::inFull).map(Finding::toJson));
        chains.map(InsightRoutes::toJson).forEach(out.putArray("chains")::add);
        return out;
    }

    private static ObjectNode toJson(Chain chain) {
        return chain.toJson()
                .put("growing", chain.group().growing())
                .put("oldest_age_ms", chain.group().oldestAgeMs())
                .put("drain_eta_ms", chain.group().drainEtaMs());
    }

    private Future<Reply> alerts(Call call) {
        return Future.succeededFuture(
                Reply.ok(Paging.whole(insight.get().alerts().stream().map(Alert::toJson))));
    }

    private Future<Reply> overview(Call call) {
        Overview overview = new Overview(call.query());
        return reports.sendJson(
                call,
                () -> insight.get().diagnose(null),
                (diagnosis, json) -> overview.write(diagnosis, insight.get().alerts(), json));
    }

    private Future<Reply> history(Call call) {
        long spanMs = call.query().durationMs("span", DEFAULT_SPAN_MS, 1000);
        if (spanMs > History.MAX_SPAN_MS) {
            throw call.query().bad("span", "must be at most 24h, which is as long as history is kept.");
        }
        return call.answer(
                insight.get().history(call.queueName(engine.catalog()), call.groupName(), spanMs),
                points -> Paging.whole(points.stream().map(Point::toJson)));
    }
}
