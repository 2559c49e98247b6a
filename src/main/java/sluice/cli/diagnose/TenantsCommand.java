package sluice.cli.diagnose;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.queue.GroupName;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Watching;

@Command(
        name = "tenants",
        description = "Show the tenants with the largest backlogs in a group.",
        footer = {"  sluice tenants sms", "  sluice tenants sms billing --watch"})
public final class TenantsCommand implements Callable<Integer> {
    @Mixin
    private GroupName group;

    @Mixin
    private Watching watching;

    @Mixin
    private RestOptions client;

    @Override
    public Integer call() throws InterruptedException {
        Table table = new Table()
                .count("LAG", "lag")
                .number("OLDEST", "oldest_age_ms", Format::duration)
                .text(
                        "TENANT",
                        row -> row.path("tenant").asText().isEmpty()
                                ? "(none)"
                                : row.path("tenant").asText());
        Rest rest = client.rest();
        watching.repeat(() -> client.show(rest.pages(group.path() + "/tenants"), rows -> {
            watching.beginScreen();
            table.print(
                    client.terminal(), rows, "Nothing waits in " + group + ", or its queue has no tenant_expression.");
        }));
        return 0;
    }
}
