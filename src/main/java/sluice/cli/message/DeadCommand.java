package sluice.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintStream;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import sluice.cli.connect.ListPage;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.queue.GroupName;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.ProgressBar;
import sluice.cli.terminal.Table;
import sluice.setting.Text;

@Command(
        name = "dead",
        description = "List, redrive, repair and delete dead letters.",
        subcommands = DeadImportCommand.class,
        footer = {"  sluice dead ls orders", "  sluice dead redrive orders --reason 'HTTP 503'"})
public final class DeadCommand {
    private static final int SHOWN_CHARS = 60;

    /** Which letters to act on, and the acting. */
    static final class Selection {
        @Option(
                names = {"--id", "--ids"},
                paramLabel = "ID",
                split = ",",
                description = "The letters with these ids.")
        private @Nullable List<String> ids;

        @Option(
                names = "--reason",
                paramLabel = "TEXT",
                description = "Those whose last error has this text, or is this line of sluice errors.")
        private @Nullable String reason;

        @Option(names = "--all", description = "Every dead letter of the group.")
        private boolean all;

        @Option(names = "--dry-run", description = "Only count them.")
        private boolean dryRun;

        private ObjectNode toJson(RestOptions client) {
            ObjectNode selection = JsonText.object();
            if (ids != null) {
                ids.forEach(selection.putArray("ids")::add);
            }
            if (reason != null) {
                selection.put("reason", reason);
            }
            if (all) {
                selection.put("all", true);
            }
            if (selection.size() != 1) {
                throw client.wrongUsage("Choose the letters with one of --all, --reason and --id.");
            }
            return selection;
        }

        /** @param counted the field of the reply that counts the letters, which is also the verb's participle */
        void apply(
                String method,
                String route,
                String verb,
                String counted,
                GroupName group,
                Confirmation confirmation,
                RestOptions client) {
            ObjectNode selection = toJson(client);
            Rest rest = client.rest();
            String path = group.path() + route;
            Rest.Reply preview = rest.call(method, Rest.dryRun(path), selection);
            long chosen = preview.number(counted);
            String effect = verb + " " + Format.count(chosen, "dead letter") + " of " + group + ".";
            if (dryRun) {
                client.show(preview, "This would " + effect);
                return;
            }
            if (chosen == 0) {
                client.show(preview, "No dead letter of " + group + " matches.");
                return;
            }
            confirmation.require(() -> {
                preview.pin(selection);
                return "This will " + effect;
            });
            LongSupplier held = () -> rest.get(group.path() + "/progress").number("dead_letters");
            long before = held.getAsLong();
            Rest.Reply reply = ProgressBar.during(
                    client.terminal(),
                    "Working",
                    () -> (before - held.getAsLong()) / (double) chosen,
                    () -> rest.call(method, path, selection));
            client.show(reply, Format.count(reply.number(counted), "dead letter") + " " + counted + ".");
        }
    }

    @Command(
            aliases = "list",
            description = "List a group's dead letters, the oldest first.",
            footer = "  sluice dead ls orders billing --reason timeout")
    void ls(
            @Mixin GroupName group,
            @Option(names = "--reason", paramLabel = "TEXT", description = "Only those whose last error has this text.")
                    @Nullable
                    String reason,
            @Mixin ListPage page,
            @Mixin RestOptions client) {
        Table table = new Table()
                .text("ID", "id")
                .text("TOPIC", "topic")
                .text("KEY", "key")
                .count("ATTEMPTS", "attempts")
                .number("DIED", "dead_at", Format::ago)
                .text("LAST ERROR", letter -> Text.cut(letter.path("last_error").asText(""), SHOWN_CHARS))
                .text("PAYLOAD", letter -> Text.cut(letter.path("payload").asText(""), SHOWN_CHARS));
        page.show(
                client,
                Rest.with(group.path() + "/dead", "reason", reason),
                table,
                "There are no " + (reason == null ? "" : "such ") + "dead letters.");
    }

    @Command(
            description =
                    "Print a group's dead letters as JSON Lines, to be edited and imported. They stay in the group.",
            footer = "  sluice dead export orders billing --reason 'not a number'")
    void export(
            @Mixin GroupName group,
            @Option(names = "--reason", paramLabel = "TEXT", description = "Only those whose last error has this text.")
                    @Nullable
                    String reason,
            @Option(
                            names = {"--id", "--ids"},
                            paramLabel = "ID",
                            description = "Only those with these ids, separated by commas.")
                    @Nullable
                    String ids,
            @Option(names = "--all", description = "Every dead letter, which is the default.") boolean all,
            @Mixin RestOptions client) {
        Rest rest = client.rest();
        PrintStream out = client.terminal().out();
        String path = Rest.with(
                Rest.with(Rest.with(group.path() + "/dead", "reason", reason), "ids", ids), "all", all ? true : null);
        String cursor = null;
        do {
            Rest.Reply page = rest.get(Rest.with(path, "cursor", cursor));
            page.rows().forEach(letter -> out.writeBytes((JsonText.write(letter) + "\n").getBytes(UTF_8)));
            if (out.checkError()) {
                throw new CommandFailure("The output could not be written, so the export is not whole.");
            }
            cursor = page.json().at("/meta/cursor").asText(null);
        } while (cursor != null);
    }

    @Command(
            description = "Deliver dead letters again, at the group's pace and with fresh attempts.",
            footer = {"  sluice dead redrive orders --all", "  sluice dead redrive orders billing --reason 'HTTP 503'"})
    void redrive(
            @Mixin GroupName group,
            @Mixin Selection selection,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        selection.apply("POST", "/dead/redrive", "redrive", "redriven", group, confirmation, client);
    }

    @Command(
            aliases = "delete",
            description = "Delete dead letters for good.",
            footer = "  sluice dead rm orders --reason 'invalid number'")
    void rm(
            @Mixin GroupName group,
            @Mixin Selection selection,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        selection.apply("DELETE", "/dead", "delete", "deleted", group, confirmation, client);
    }
}
