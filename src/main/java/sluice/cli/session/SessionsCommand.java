package sluice.cli.session;

import com.fasterxml.jackson.databind.JsonNode;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.connect.RowLimit;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Positive;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Tone;

@Command(
        name = "sessions",
        description = "List MQTT sessions, the largest offline backlog first.",
        footer = {"  sluice sessions --offline", "  sluice sessions --like pump- --page 2"})
public final class SessionsCommand implements Runnable {
    @Option(names = "--offline", description = "Only those with no connection.")
    private boolean offline;

    @Option(names = "--like", paramLabel = "TEXT", description = "Only client ids that hold this text.")
    private @Nullable String like;

    @Mixin
    private RowLimit limit;

    @Option(
            names = "--page",
            paramLabel = "N",
            defaultValue = "1",
            converter = Positive.class,
            description = "Which page to show.")
    private long page;

    @Mixin
    private RestOptions client;

    @Override
    public void run() {
        String path = "/clients?sort=mqueue_len&limit=" + limit.rows() + "&page=" + page;
        Rest.Reply reply = client.rest()
                .get(Rest.with(Rest.with(path, "like_clientid", like), "conn_state", offline ? "disconnected" : null));
        client.show(reply, () -> {
            new Table()
                    .text("CLIENT", "clientid")
                    .text("USER", "username")
                    .text("ADDRESS", "ip_address")
                    .text(
                            "STATE",
                            SessionsCommand::state,
                            session -> session.path("connected").asBoolean() ? Tone.GOOD : Tone.WARNING)
                    .count("SUBSCRIPTIONS", "subscriptions_cnt")
                    .number(
                            "WAITING",
                            session ->
                                    Format.outOf(session.path("mqueue_len"), session.path("mqueue_max"), Format::count))
                    .count("IN FLIGHT", "inflight_cnt")
                    .count("DROPPED", "mqueue_dropped")
                    .print(client.terminal(), reply.rows(), "There are no sessions.");
            JsonNode meta = reply.json().path("meta");
            if (meta.path("hasnext").asBoolean()) {
                client.terminal()
                        .note("There are " + Format.count(meta.path("count")) + " in all. Add --page " + (page + 1)
                                + " for more.");
            }
        });
    }

    private static String state(JsonNode session) {
        return session.path("connected").asBoolean()
                ? "online"
                : "offline " + Format.ago(session.path("disconnected_at")).replace(" ago", "");
    }
}
