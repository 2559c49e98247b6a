package sluice.http.api.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;
import sluice.engine.client.ClientInfo;
import sluice.engine.client.ClientQuery;
import sluice.engine.client.Clients;
import sluice.engine.state.Disconnect;
import sluice.http.rest.Call;
import sluice.http.rest.Paging;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.setting.Fields;

/** MQTT clients and their offline sessions, as EMQX lists them. */
public final class ClientRoutes {
    private enum Sort {
        CLIENTID,
        MQUEUE_LEN
    }

    private enum State {
        CONNECTED,
        DISCONNECTED
    }

    private static final Schema DISCONNECT = Schema.object()
            .field("clientid", Schema.TEXT.orNull().about("Null if the connection ended before naming one"))
            .fields(Schema.TEXT, "ip_address", "listener", "detail")
            .field("port", Schema.INTEGER)
            .field("at", Schema.TIME)
            .field("reason", Schema.words(Disconnect.Cause.class));
    private static final Schema DISCONNECT_QUERY = Schema.object()
            .field("clientid", Schema.TEXT)
            .field("like", Schema.TEXT.about("A part of the client id or address, in any case"))
            .field("limit", Paging.LIMIT);
    private static final Schema CLIENT = Schema.object()
            .fields(Schema.TEXT, "clientid", "node", "ip_address", "listener", "proto_name")
            .field("username", Schema.TEXT.orNull())
            .field("last_disconnect", DISCONNECT.orNull())
            .fields(Schema.BOOLEAN, "connected", "clean_start", "is_persistent")
            .fields(Schema.INTEGER, "port", "proto_ver", "subscriptions_cnt", "inflight_cnt", "inflight_max")
            .fields(Schema.INTEGER.about("Seconds"), "keepalive", "expiry_interval")
            .fields(Schema.TIME, "created_at", "connected_at", "disconnected_at")
            .fields(Schema.INTEGER, "mqueue_len", "mqueue_max", "mqueue_dropped")
            .field("undelivered_cnt", Schema.INTEGER.about("What ending the session would lose: waiting or in flight"))
            .fields(Schema.INTEGER.about("On the present connection"), "recv_msg", "send_msg", "recv_oct", "send_oct");
    private static final Schema QUERY = Schema.object()
            .field("page", Schema.between(1, Integer.MAX_VALUE))
            .field("limit", Paging.LIMIT)
            .field("sort", Schema.words(Sort.class).about("mqueue_len puts the largest backlog first"))
            .fields(Schema.TEXT.list(), "clientid", "username")
            .fields(Schema.TEXT, "like_clientid", "like_username", "ip_address")
            .field("conn_state", Schema.words(State.class))
            .field("proto_ver", Schema.between(3, 5))
            .field("clean_start", Schema.BOOLEAN);

    private final Clients clients;
    private final String node;

    public ClientRoutes(Clients clients, String node) {
        this.clients = clients;
        this.node = node;
    }

    public List<Route> routes() {
        String one = Route.API + "/clients/{clientid}";
        return List.of(
                Route.get(Route.API + "/clients", "List connected clients and offline sessions", this::list)
                        .withQuery(QUERY)
                        .gives(Paging.of(CLIENT)),
                Route.get(one, "Read a client", call -> call.answer(clients.get(call.path("clientid")), this::client))
                        .gives(CLIENT),
                Route.delete(one, "Disconnect a client and end its session", call -> kick(call, call.path("clientid"))),
                Route.delete(
                                Route.API + "/clients",
                                "The same, for an id such as .. that a path cannot hold",
                                call -> kick(call, call.query().text("clientid")))
                        .withQuery(Schema.object().required("clientid", Schema.TEXT)),
                Route.get(
                                Route.API + "/disconnects",
                                "List why clients were last disconnected or refused",
                                this::disconnects)
                        .withQuery(DISCONNECT_QUERY)
                        .gives(Paging.of(DISCONNECT)));
    }

    private Future<Reply> disconnects(Call call) {
        Fields in = call.query();
        int limit = Paging.limit(in);
        return call.answer(clients.disconnects(in.optionalText("clientid"), in.text("like", ""), limit + 1), found -> {
            ObjectNode page = Paging.page(found.value().stream().limit(limit).map(Disconnect::toJson), null);
            page.withObjectProperty("meta").put("hasnext", found.value().size() > limit);
            return Paging.lacking(page, found);
        });
    }

    private Future<Reply> list(Call call) {
        ClientQuery query = query(call.query());
        return call.answer(clients.list(query), found -> {
            ObjectNode page = Paging.page(found.value().clients().stream().map(this::client), null);
            page.withObjectProperty("meta")
                    .put("hasnext", found.value().hasNext())
                    .put("page", query.page())
                    .put("limit", query.limit())
                    .put("count", found.value().count());
            return Paging.lacking(page, found);
        });
    }

    private static ClientQuery query(Fields in) {
        return new ClientQuery(
                in.list("clientid", Function.identity()),
                in.list("username", Function.identity()),
                in.optionalText("like_clientid"),
                in.optionalText("like_username"),
                in.optionalText("ip_address"),
                in.has("conn_state") ? in.choice("conn_state", State.CONNECTED) == State.CONNECTED : null,
                in.has("proto_ver") ? (int) in.integer("proto_ver", 5, 3, 5) : null,
                in.has("clean_start") ? in.bool("clean_start", true) : null,
                in.choice("sort", Sort.CLIENTID) == Sort.CLIENTID
                        ? ClientQuery.Order.CLIENTID
                        : ClientQuery.Order.BACKLOG,
                (int) in.integer("page", 1, 1, Integer.MAX_VALUE),
                Paging.limit(in));
    }

    private Future<Reply> kick(Call call, String clientId) {
        return call.await(clients.kick(clientId, call.actor())).map(Reply.NO_CONTENT);
    }

    private ObjectNode client(ClientInfo client) {
        return client.toJson().put("node", node);
    }
}
