package sluice.http.api.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;
import sluice.engine.Engine;
import sluice.engine.metadata.Ban;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Times;
import sluice.setting.Units;

/** Bans, at EMQX's paths and in its shapes. */
public final class BanRoutes {
    private static final String BANNED = Route.API + "/banned";
    private static final int MAX_TEXT_CHARS = 256;

    private static final Schema BAN = Schema.object()
            .required("as", Schema.words(Ban.As.class))
            .required("who", Schema.TEXT.about("A client id, a user name or an IP address"))
            .field("by", Schema.TEXT.about("The API key's name unless given"))
            .field("reason", Schema.TEXT)
            .field("at", Schema.anyOf(Schema.TEXT, Schema.INTEGER).about("For the record only; now unless given"))
            .field(
                    "until",
                    Schema.anyOf(Schema.TEXT, Schema.INTEGER)
                            .about("A time, a span from now such as 1h, or infinity, which is the default"));

    private static final Schema QUERY = Schema.object()
            .field("page", Schema.between(1, Integer.MAX_VALUE))
            .field("limit", Paging.LIMIT)
            .fields(Schema.TEXT, "clientid", "username", "peerhost")
            .field("like", Schema.TEXT.about("A part of who"));

    private final Engine engine;

    public BanRoutes(Engine engine) {
        this.engine = engine;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(BANNED, "List the bans in force, newest first", this::list)
                        .withQuery(QUERY)
                        .gives(Paging.of(BAN)),
                Route.post(BANNED, "Disconnect MQTT clients and keep them out", this::add)
                        .takes(BAN)
                        .gives(BAN),
                Route.delete(BANNED + "/{as}/{who}", "Lift a ban", call -> remove(call, call.path("who"))),
                Route.delete(
                                BANNED + "/{as}",
                                "The same, for a name such as .. that a path cannot hold",
                                call -> remove(call, call.query().text("who")))
                        .withQuery(Schema.object().required("who", Schema.TEXT)));
    }

    private Future<Reply> list(Call call) {
        Fields in = call.query();
        long page = in.integer("page", 1, 1, Integer.MAX_VALUE);
        int limit = Paging.limit(in);
        List<Ban.Target> only = Stream.of(Ban.As.values())
                .filter(as -> in.has(Fields.word(as)))
                .map(as -> in.parsed(Fields.word(as), who -> Ban.Target.parse(as, who)))
                .toList();
        return call.answer(engine.bans().list(only, in.text("like", ""), (page - 1) * limit, limit), found -> {
            ObjectNode reply = Paging.page(found.bans().stream().map(Ban::toJson), null);
            reply.withObjectProperty("meta")
                    .put("hasnext", page * limit < found.count())
                    .put("page", page)
                    .put("limit", limit)
                    .put("count", found.count());
            return reply;
        });
    }

    private Future<Reply> add(Call call) {
        Fields in = call.fields();
        long nowMs = engine.settings().clock().millis();
        Ban ban = new Ban(
                target(in),
                shortText(in, "by", call.actor()),
                shortText(in, "reason", ""),
                in.has("at") ? in.parsed("at", text -> time(text, nowMs)) : nowMs,
                in.has("until") ? in.parsed("until", text -> end(text, nowMs)) : Units.INFINITE);
        in.finish();
        return call.answer(engine.bans().add(ban, call.actor()).thenApply(added -> ban), Ban::toJson);
    }

    private Future<Reply> remove(Call call, String who) {
        Fields path = new Fields(Json.object().put("as", call.path("as")).put("who", who), "");
        return call.await(engine.bans().remove(target(path), call.actor())).map(Reply.NO_CONTENT);
    }

    private static Ban.Target target(Fields in) {
        Ban.As as = in.parsed("as", text -> Fields.constant(Ban.As.class, text));
        return in.parsed("who", who -> Ban.Target.parse(as, who));
    }

    private static String shortText(Fields in, String name, String fallback) {
        String text = in.text(name, fallback);
        if (in.has(name) && text.length() > MAX_TEXT_CHARS) {
            throw in.bad(name, Problem.TOO_LONG.with(MAX_TEXT_CHARS));
        }
        return text;
    }

    private long time(String text, long nowMs) {
        return Times.read(text, engine.settings().zone(), nowMs).toEpochMilli();
    }

    private long end(String text, long nowMs) {
        if (text.equals("infinity")) {
            return Units.INFINITE;
        }
        long untilMs = text.matches("(\\d{1,9}(ms|[smhdw])){1,6}") ? nowMs + Units.durationMs(text) : time(text, nowMs);
        if (untilMs <= nowMs) {
            throw Problem.TIME_HAS_PASSED.exception(Text.quote(text), Times.format(nowMs));
        }
        return untilMs;
    }
}
