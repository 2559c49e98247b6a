package sluice.cli.session;

import com.fasterxml.jackson.databind.JsonNode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Table;
import sluice.engine.state.Bans;
import sluice.setting.Json;
import sluice.setting.Text;

@Command(
        name = "ban",
        description = "Disconnect MQTT clients and keep them out.",
        footer = {"  sluice ban add pump-17 --until 1h", "  sluice ban rm pump-17"})
public final class BanCommand {
    static final class Target {
        @Parameters(index = "0", paramLabel = "WHO", description = "A client id, or what --as names.")
        String who;

        @Option(
                names = "--as",
                paramLabel = "KIND",
                defaultValue = "clientid",
                description = "clientid (the default), username, or peerhost for an IP address.")
        String as;

        @Override
        public String toString() {
            return as + " " + Text.quote(who);
        }
    }

    @Command(
            description = "Ban a client id, a user name or an address. Its clients are disconnected at once.",
            footer = {
                "  sluice ban add pump-17 --until 1h --reason flooding",
                "  sluice ban add 203.0.113.7 --as peerhost"
            })
    void add(
            @Mixin Target target,
            @Option(
                            names = "--until",
                            paramLabel = "TIME",
                            defaultValue = "infinity",
                            description = "A time, or a span from now such as 1h (default: until it is lifted).")
                    String until,
            @Option(
                            names = "--reason",
                            paramLabel = "TEXT",
                            defaultValue = "",
                            description = "A note that is shown with the ban.")
                    String reason,
            @Mixin RestOptions client) {
        Rest.Reply reply = client.rest()
                .call(
                        "POST",
                        "/banned",
                        Json.object()
                                .put("as", target.as)
                                .put("who", target.who)
                                .put("until", until)
                                .put("reason", reason));
        client.show(reply, "Banned the " + target + " until " + end(reply.json()) + ".");
    }

    @Command(aliases = "list", description = "List the bans in force, newest first.", footer = "  sluice ban ls")
    void ls(@Mixin RestOptions client) {
        Rest.Reply reply = client.rest().get("/banned?limit=" + Bans.MAX_BANS);
        client.show(
                reply,
                () -> new Table()
                        .text("WHO", "who")
                        .text("AS", "as")
                        .text("SINCE", ban -> Format.ago(ban.path("at")))
                        .text("UNTIL", BanCommand::end)
                        .text("BY", "by")
                        .text("REASON", "reason")
                        .print(client.terminal(), reply.rows(), "Nobody is banned."));
    }

    @Command(aliases = "delete", description = "Lift a ban.", footer = "  sluice ban rm pump-17")
    void rm(@Mixin Target target, @Mixin RestOptions client) {
        client.show(
                client.rest().call("DELETE", "/banned/" + Rest.encode(target.as) + "/" + Rest.encode(target.who), null),
                "Lifted the ban on the " + target + ".");
    }

    private static String end(JsonNode ban) {
        String until = ban.path("until").asText();
        return until.equals("infinity") ? "lifted" : until;
    }
}
