package sluice.http.api.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import sluice.engine.Engine;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.insight.finding.Say;
import sluice.queue.pacing.LimitUsage;
import sluice.queue.pacing.SharedLimits;
import sluice.queue.spec.RateLimit;
import sluice.queue.spec.SettingField;
import sluice.setting.Json;

/** The rate limits that groups share. */
public final class LimitRoutes {
    private static final String LIMITS = Route.API + "/rate_limits";
    private static final String LIMIT = LIMITS + "/{name}";

    private static final Schema SETTINGS = SpecSchemas.of(SettingField.of(RateLimit.class).stream()
            .filter(field -> !field.name().equals("shared"))
            .toList());

    private static final Schema GROUP = Schema.object()
            .fields(Schema.TEXT, "queue", "group")
            .field("used_rate", Schema.NUMBER)
            .field("waiting", Schema.BOOLEAN.about("Whether the limit holds its messages back now"))
            .field("priority", Schema.INTEGER.orNull().about("At which it last asked; null if it has not lately"));

    private static final Schema WITH_USAGE = SETTINGS.field("name", Schema.TEXT)
            .field("used_rate", Schema.NUMBER.about("Recent deliveries a second, by all its groups"))
            .field("groups", GROUP.list().about("Every group that names the limit"));

    /** So that a client may send back what it has read. */
    private static final List<String> READ_ONLY = List.of("name", "used_rate", "groups");

    private final Engine engine;

    public LimitRoutes(Engine engine) {
        this.engine = engine;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(LIMITS, "List the shared rate limits, with who uses them", this::list)
                        .gives(Paging.of(WITH_USAGE)),
                Route.get(
                                LIMIT,
                                "Read a shared rate limit",
                                call -> read(call, engine.limits().usage()))
                        .gives(WITH_USAGE),
                Route.put(LIMIT, "Create a shared rate limit, or change it by a JSON merge patch", this::set)
                        .takes(SETTINGS)
                        .gives(WITH_USAGE),
                Route.delete(LIMIT, "Delete a shared rate limit that no group names", this::delete));
    }

    private Future<Reply> list(Call call) {
        return call.answer(engine.limits().usage(), limits -> {
            Map<String, List<String>> groups = engine.catalog().groupsByLimit();
            return Paging.whole(limits.stream().map(limit -> json(limit, groups)));
        });
    }

    private Future<Reply> read(Call call, CompletableFuture<List<LimitUsage>> usage) {
        String name = call.path("name");
        return call.answer(
                usage,
                limits -> limits.stream()
                        .filter(limit -> limit.name().equals(name))
                        .findFirst()
                        .map(limit -> json(limit, engine.catalog().groupsByLimit()))
                        .orElseThrow(() -> SharedLimits.noSuchLimit(
                                name, engine.catalog().limits().keySet())));
    }

    private Future<Reply> set(Call call) {
        JsonNode patch =
                call.body() instanceof ObjectNode fields ? fields.deepCopy().without(READ_ONLY) : call.body();
        return read(
                call,
                engine.limits()
                        .set(call.path("name"), patch, call.actor())
                        .thenCompose(done -> engine.limits().usage()));
    }

    private Future<Reply> delete(Call call) {
        return call.await(engine.limits().delete(call.path("name"), call.actor()))
                .map(Reply.NO_CONTENT);
    }

    private static ObjectNode json(LimitUsage limit, Map<String, List<String>> groupsByLimit) {
        ObjectNode json = Json.object().put("name", limit.name());
        json.setAll(limit.limit().toJson(false));
        ArrayNode groups = json.put("used_rate", Say.round(limit.rate())).putArray("groups");
        for (String address : groupsByLimit.getOrDefault(limit.name(), List.of())) {
            String[] names = address.split("@", 2);
            LimitUsage.ByGroup use = limit.of(names[0], names[1]);
            groups.addObject()
                    .put("queue", names[0])
                    .put("group", names[1])
                    .put("used_rate", use == null ? 0 : Say.round(use.rate()))
                    .put("waiting", use != null && use.waiting())
                    .put("priority", use == null ? null : Integer.valueOf(use.priority()));
        }
        return json;
    }
}
