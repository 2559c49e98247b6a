package sluice.http.api.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import sluice.engine.Engine;
import sluice.engine.admin.AuditAdmin;
import sluice.engine.state.AuditLog;
import sluice.http.rest.Access;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/** Who changed what. */
public final class AuditRoutes {
    private static final Schema ENTRY = Schema.object()
            .field("id", Schema.INTEGER)
            .field("at", Schema.TIME)
            .field("actor", Schema.TEXT.about("The name of the API key, or: config file"))
            .field("action", Schema.TEXT)
            .fields(Schema.TEXT.orNull(), "queue", "group")
            .field("detail", Schema.MAP);

    private final Engine engine;

    public AuditRoutes(Engine engine) {
        this.engine = engine;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(Route.API + "/audit", "The latest 10,000 changes in each shard, newest first", this::list)
                        .needs(Access.AUDIT)
                        .withQuery(Paging.QUERY.fields(Schema.TEXT, "queue", "group", "actor", "action"))
                        .gives(Paging.of(ENTRY)));
    }

    private Future<Reply> list(Call call) {
        Fields query = call.query();
        int limit = Paging.limit(query);
        AuditAdmin.Query wanted = new AuditAdmin.Query(
                Paging.number(query, Long.MAX_VALUE),
                limit + 1,
                query.optionalText("actor"),
                query.optionalText("action"),
                query.optionalText("queue"),
                query.optionalText("group"));
        return call.answer(engine.audit().find(wanted), found -> {
            List<AuditLog.Entry> entries = found.value();
            Long next = entries.size() > limit ? entries.get(limit - 1).id() : null;
            return Paging.lacking(Paging.page(entries.stream().limit(limit).map(AuditRoutes::entry), next), found);
        });
    }

    private static ObjectNode entry(AuditLog.Entry entry) {
        return Json.object()
                .put("id", entry.id())
                .put("at", Times.format(entry.atMs()))
                .put("actor", entry.actor())
                .put("action", entry.action())
                .put("queue", entry.queue().isEmpty() ? null : entry.queue())
                .put("group", entry.group().isEmpty() ? null : entry.group())
                .set("detail", entry.detail());
    }
}
