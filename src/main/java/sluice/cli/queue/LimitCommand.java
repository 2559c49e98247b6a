package sluice.cli.queue;

import com.fasterxml.jackson.databind.JsonNode;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Table;
import sluice.queue.spec.RateLimit;
import sluice.setting.Text;

@Command(
        name = "limit",
        description = "Set and inspect the rate limits that several groups share.",
        footer = {"  sluice limit set provider --rate 20", "  sluice group edit codes --shared-limit provider"})
public final class LimitCommand {
    static final class Name {
        @Parameters(index = "0", paramLabel = "LIMIT", description = "The limit's name.")
        String name;

        String path() {
            return "/rate_limits/" + GroupName.checked(name);
        }

        @Override
        public String toString() {
            return "rate limit " + Text.quote(name);
        }
    }

    @Command(
            aliases = {"create", "edit"},
            description = "Create a shared limit, or change it while its groups run.",
            footer = "  sluice limit set provider --rate 20 --algorithm sliding_window")
    void set(@Mixin Name limit, @Mixin FieldFlags.OfLimit flags, @Mixin RestOptions client) {
        Rest.Reply reply = client.rest().call("PUT", limit.path(), flags.patch());
        client.show(
                reply,
                "The " + limit + " is " + reply.json().path("rate").asText()
                        + " a second. A group joins it with: sluice group edit QUEUE --shared-limit " + limit.name);
    }

    @Command(
            aliases = "list",
            description = "List the shared limits, and how much of each is used.",
            footer = "  sluice limit ls")
    void ls(@Mixin RestOptions client) {
        client.show(
                client.rest().pages("/rate_limits"),
                limits -> new Table()
                        .text("LIMIT", "name")
                        .text("ALGORITHM", "algorithm")
                        .number("RATE", "rate", LimitCommand::rate)
                        .number("USED", "used_rate", LimitCommand::rate)
                        .number(
                                "GROUPS",
                                limit -> Format.count(limit.path("groups").size()))
                        .print(
                                client.terminal(),
                                limits,
                                "There are no shared limits. Create one with: sluice limit set"));
    }

    @Command(
            description = "Show a shared limit, and which groups use it or wait for it.",
            footer = "  sluice limit info provider")
    void info(@Mixin Name limit, @Mixin RestOptions client) {
        Rest.Reply reply = client.rest().get(limit.path());
        client.show(reply, () -> {
            Facts facts = new Facts();
            FieldFlags.describe(FieldFlag.of(RateLimit.class), reply.json()).forEach(facts::add);
            facts.add("used", rate(reply.json().path("used_rate")))
                    .print(client.terminal(), "Rate limit " + limit.name);
            client.terminal().say("");
            new Table()
                    .text("QUEUE", "queue")
                    .text("GROUP", "group")
                    .number("USED", "used_rate", LimitCommand::rate)
                    .number("PRIORITY", "priority", priority -> priority.asText("-"))
                    .text("WAITING", group -> group.path("waiting").asBoolean() ? "yes" : "no")
                    .print(
                            client.terminal(),
                            reply.json().path("groups").valueStream().toList(),
                            "No group names it.");
        });
    }

    @Command(
            aliases = "delete",
            description = "Delete a shared limit that no group names.",
            footer = "  sluice limit rm provider")
    void rm(@Mixin Name limit, @Mixin RestOptions client) {
        client.show(client.rest().call("DELETE", limit.path(), null), "Deleted the " + limit + ".");
    }

    /** A limit may be far below one a second, which {@link Format#rate} would round away. */
    private static String rate(JsonNode perSecond) {
        return perSecond.asDouble() > 0 && perSecond.asDouble() < 1
                ? perSecond.asText() + "/s"
                : Format.rate(perSecond);
    }
}
