package sluice.http.api.insight;

import io.vertx.core.Future;
import java.util.List;
import java.util.function.Supplier;
import sluice.http.connector.Connectors;
import sluice.http.metrics.Metrics;
import sluice.http.rest.Access;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.insight.Insight;

/** What Prometheus scrapes. */
public final class MetricsRoutes {

    private final Supplier<Insight> insight;
    private final Reports reports;
    private final Connectors connectors;

    public MetricsRoutes(Supplier<Insight> insight, Connectors connectors, Reports reports) {
        this.reports = reports;
        this.insight = insight;
        this.connectors = connectors;
    }

    public List<Route> routes() {
        return List.of(Route.get("/metrics", "Every figure, in Prometheus's text format", this::scrape)
                .needs(Access.MONITOR)
                .gives(Schema.TEXT));
    }

    private Future<Reply> scrape(Call call) {
        return reports.send(
                call,
                Metrics.CONTENT_TYPE,
                () -> insight.get().diagnose(null),
                (diagnosis, out) -> Metrics.write(
                        diagnosis, insight.get().alerts(), connectors.sources(), connectors.sinks(), out));
    }
}
