package sluice.cli.session;

import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Format;
import sluice.setting.Text;

@Command(
        name = "kick",
        description = "Disconnect an MQTT client and discard its session.",
        footer = "  sluice kick pump-17")
public final class KickCommand implements Runnable {
    @Parameters(paramLabel = "CLIENT_ID", description = "As sluice sessions shows it.")
    private String clientId;

    @Mixin
    private Confirmation confirmation;

    @Mixin
    private RestOptions client;

    @Override
    public void run() {
        Rest rest = client.rest();
        String path = "/clients/" + Rest.encode(clientId);
        confirmation.requireCounted(() -> {
            long waiting = rest.get(path).number("undelivered_cnt");
            return new Confirmation.Cost(
                    waiting,
                    "This ends the session of " + Text.quote(clientId) + " and discards the "
                            + Format.count(waiting, "message") + " waiting in it.");
        });
        client.show(rest.call("DELETE", path, null), "Kicked " + Text.quote(clientId) + ".");
    }
}
