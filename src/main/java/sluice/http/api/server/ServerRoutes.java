package sluice.http.api.server;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.vertx.core.Future;
import java.util.List;
import sluice.engine.Engine;
import sluice.http.rest.Access;
import sluice.http.rest.Call;
import sluice.http.rest.Reply;
import sluice.http.rest.Route;
import sluice.http.rest.Schema;
import sluice.setting.Json;

/** The server as a whole: whether it is up, its cluster, and reloading its config file. */
public final class ServerRoutes {
    private enum Format {
        TEXT,
        JSON
    }

    private static final String DRAIN = Route.API + "/cluster/nodes/{node}/drain";

    private static final Schema CLUSTER = Schema.object()
            .field("enabled", Schema.BOOLEAN)
            .field(
                    "left",
                    Schema.TEXT.list().about("The nodes that have left within an hour, and have not been replaced"))
            .field(
                    "nodes",
                    Schema.object()
                            .fields(Schema.TEXT, "node_id", "address")
                            .field(
                                    "state",
                                    Schema.words(
                                            "owner",
                                            "standby",
                                            "rebuilding",
                                            "draining",
                                            "drained",
                                            "isolated",
                                            "unreachable"))
                            .list())
            .field(
                    "shards",
                    Schema.object()
                            .fields(Schema.INTEGER, "shard", "epoch", "next_offset")
                            .field("owner", Schema.TEXT)
                            .field("queues", Schema.TEXT.list())
                            .field(
                                    "standbys",
                                    Schema.object()
                                            .field("node_id", Schema.TEXT)
                                            .field("lag", Schema.INTEGER.about("Entries of the journal"))
                                            .field("lag_ms", Schema.INTEGER.orNull())
                                            .list())
                            .list());

    private final Engine engine;
    private final String node;
    private final Management management;

    public ServerRoutes(Engine engine, String node, Management management) {
        this.engine = engine;
        this.node = node;
        this.management = management;
    }

    public List<Route> routes() {
        return List.of(
                Route.get(
                                Route.API + "/status",
                                "200 while it can serve clients, else 503; text by default",
                                this::status)
                        .alsoAt(List.of("/status"))
                        .needs(Access.OPEN)
                        .withQuery(Schema.object().field("format", Schema.words(Format.class)))
                        .gives(Schema.object()
                                .fields(Schema.TEXT, "node_name", "cluster", "broker_status", "app_status")
                                .field("reason", Schema.TEXT.about("On a node that should get no clients, why"))),
                Route.get(Route.API + "/cluster", "The nodes, each shard's owner and its standbys' lag", this::cluster)
                        .needs(Access.MONITOR)
                        .gives(CLUSTER),
                Route.post(
                                DRAIN,
                                "Have a node hand its shards over, so that it can be stopped",
                                call -> drain(call, true))
                        .needs(Access.SYSTEM)
                        .gives(CLUSTER),
                Route.delete(DRAIN, "Have a drained node take shards again", call -> drain(call, false))
                        .needs(Access.SYSTEM)
                        .gives(CLUSTER));
    }

    public Route reloadRoute() {
        return Route.post(
                        Route.API + "/reload",
                        "Apply the config file again, or nothing if it has an error",
                        this::reload)
                .needs(Access.SYSTEM)
                .gives(Schema.MAP);
    }

    /** Health checks written for EMQX look for its words. */
    private Future<Reply> status(Call call) {
        String reason = management.unreadiness();
        boolean running = engine.isWorking() && reason == null;
        int status = running ? 200 : 503;
        String state = running ? "running" : "not_running";
        Reply reply = switch (call.query().choice("format", Format.TEXT)) {
            case TEXT ->
                Reply.text(
                        status,
                        "Node " + node + " is started\nemqx is " + state + (reason == null ? "" : "\n" + reason));
            case JSON -> {
                ObjectNode body = Json.object()
                        .put("node_name", node)
                        .put("cluster", "sluice")
                        .put("broker_status", "started")
                        .put("app_status", state);
                yield Reply.json(status, reason == null ? body : body.put("reason", reason));
            }
        };
        return Future.succeededFuture(reply.with("Retry-After", "15"));
    }

    private Future<Reply> cluster(Call call) {
        return call.await(management.cluster()).map(Reply::ok);
    }

    /** The node has been told by the time of the audit, so a first shard that is away must not make the call look refused. */
    private Future<Reply> drain(Call call, boolean draining) {
        String nodeId = call.path("node");
        return call.await(management
                        .drain(nodeId, draining)
                        .thenCompose(told -> engine.audit()
                                .add(
                                        call.actor(),
                                        draining ? "drain_node" : "undrain_node",
                                        Json.object().put("node_id", nodeId))
                                .exceptionally(notAudited -> null)))
                .compose(audited -> cluster(call));
    }

    private Future<Reply> reload(Call call) {
        return call.await(management.reload(call.actor())).map(Reply::ok);
    }
}
