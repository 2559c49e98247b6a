package sluice.cli.session;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.connect.RowLimit;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Table;

@Command(
        name = "disconnects",
        description = "Show why MQTT clients were last disconnected or refused.",
        footer = {"  sluice disconnects", "  sluice disconnects pump-7"})
public final class DisconnectsCommand implements Runnable {
    @Parameters(arity = "0..1", paramLabel = "TEXT", description = "Only client ids or addresses that hold this text.")
    private @Nullable String like;

    @Mixin
    private RowLimit limit;

    @Mixin
    private RestOptions client;

    @Override
    public void run() {
        Rest.Reply reply = client.rest().get(Rest.with("/disconnects?limit=" + limit.rows(), "like", like));
        client.show(reply, () -> {
            new Table()
                    .text("CLIENT", "clientid")
                    .text("ADDRESS", "ip_address")
                    .text("WHEN", row -> Format.ago(row.path("at")))
                    .text("REASON", "reason")
                    .text("DETAIL", "detail")
                    .print(client.terminal(), reply.rows(), "No disconnect is known.");
            if (reply.json().at("/meta/hasnext").asBoolean()) {
                client.terminal().note("There are older ones. Raise --limit, or name a client.");
            }
        });
    }
}
