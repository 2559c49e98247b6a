package sluice.cli.message;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.ListPage;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Table;
import sluice.setting.Text;

@Command(
        name = "scheduled",
        description = "List and cancel the messages that wait to be published.",
        footer = {"  sluice scheduled ls", "  sluice scheduled cancel --key order-7"})
public final class ScheduledCommand {
    private static final String PATH = "/scheduled";
    private static final int SHOWN_CHARS = 60;

    @Command(
            aliases = "list",
            description = "List scheduled messages, the soonest first.",
            footer = "  sluice scheduled ls --topic 'sms/#'")
    void ls(
            @Option(names = "--key", paramLabel = "KEY", description = "Only those with this sluice-key.") @Nullable
                    String key,
            @Option(names = "--topic", paramLabel = "FILTER", description = "Only those whose topic matches.") @Nullable
                    String topic,
            @Mixin ListPage page,
            @Mixin RestOptions client) {
        Table table = new Table()
                .text("ID", "id")
                .text("TOPIC", "topic")
                .text("KEY", "key")
                .text("DELIVER AT", "deliver_at")
                .text("DUE", ScheduledCommand::due)
                .text("PAYLOAD", row -> Text.cut(row.path("payload").asText(""), SHOWN_CHARS));
        page.show(client, path(key, topic), reply -> {
            long waiting = reply.json().at("/meta/count").asLong();
            boolean more = reply.json().at("/meta/hasnext").asBoolean();
            table.print(
                    client.terminal(),
                    reply.rows(),
                    waiting == 0
                            ? "No message is scheduled."
                            : more ? "Nothing so far." : "No scheduled message matches.");
            reply.rows().stream()
                    .filter(row -> row.hasNonNull("refused"))
                    .findFirst()
                    .ifPresent(row -> client.terminal()
                            .note("Refused: " + row.path("refused").asText()));
            if (waiting > reply.rows().size()) {
                client.terminal().note("In all, " + Format.count(waiting, "message") + " scheduled.");
            }
        });
    }

    static String path(@Nullable String key, @Nullable String topic) {
        return Rest.with(Rest.with(PATH, "key", key), "topic", topic);
    }

    static String due(JsonNode row) {
        long ms = Instant.parse(row.path("deliver_at").asText()).toEpochMilli() - System.currentTimeMillis();
        if (row.hasNonNull("refused")) {
            return "refused, " + Format.duration(Math.max(0, -ms)) + " overdue";
        }
        return ms > 0 ? "in " + Format.duration(ms) : "now";
    }

    @Command(
            description = "Cancel a scheduled message, or all with a key.",
            footer = {"  sluice scheduled cancel 0-mjx0k3k0-w2fkq7d1c", "  sluice scheduled cancel --key order-7"})
    void cancel(
            @Parameters(arity = "0..1", paramLabel = "ID", description = "From sluice scheduled ls.") @Nullable
                    String id,
            @Option(names = "--key", paramLabel = "KEY", description = "Every message with this sluice-key.") @Nullable
                    String key,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        if ((id == null) == (key == null)) {
            throw client.wrongUsage("Name what to cancel with one of an ID and --key.");
        }
        if (key != null) {
            confirmation.requireCounted(() -> {
                Rest.Reply first = client.rest().get(path(key, null));
                return new Confirmation.Cost(
                        first.rows().size(),
                        "This will cancel " + (first.json().at("/meta/hasnext").asBoolean() ? "more than " : "")
                                + Format.count(first.rows().size(), "scheduled message") + " with the key "
                                + Text.quote(key) + ".");
            });
        }
        Rest.Reply reply =
                client.rest().call("DELETE", id != null ? PATH + "/" + Rest.encode(id) : path(key, null), null);
        long tooLate = reply.json().path("too_late").asLong();
        client.show(
                reply,
                Format.count(reply.number("cancelled"), "scheduled message") + " cancelled."
                        + (tooLate == 0
                                ? ""
                                : " It is too late for " + Format.count(tooLate)
                                        + " that some queues or subscribers may have already."));
    }
}
