package sluice.cli.diagnose;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Glyphs;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Terminal;
import sluice.cli.terminal.Tone;

@Command(
        name = "incident",
        description = "List and show incidents: what went wrong, what was done, and what it cost.",
        footer = {"  sluice incident ls", "  sluice incident show --markdown"})
public final class IncidentCommand {
    @Command(
            aliases = "list",
            description = "List the open incidents, then the last 200 that ended.",
            footer = "  sluice incident ls orders")
    void ls(
            @Parameters(arity = "0..1", paramLabel = "QUEUE", description = "Only this queue's.") @Nullable
                    String queue,
            @Mixin RestOptions client) {
        client.show(
                client.rest().pages(Rest.with("/incidents", "queue", queue)),
                incidents -> new Table()
                        .text("ID", "id")
                        .text(
                                "STATE",
                                each -> each.path("state").asText(),
                                each -> each.hasNonNull("ended_at") ? Tone.GOOD : Tone.WARNING)
                        .text("WHERE", Format::subject)
                        .text("CAUSE", each -> each.path("cause").asText(""))
                        .number("STARTED", "started_at", Format::ago)
                        .number("LASTED", IncidentCommand::lasted)
                        .count("LATE", "late")
                        .count("LOST", "lost")
                        .print(client.terminal(), incidents, "There has been no incident."));
    }

    @Command(
            aliases = "info",
            description = "Show an incident's cause, evidence and timeline.",
            footer = "  sluice incident show --markdown")
    void show(
            @Parameters(
                            arity = "0..1",
                            paramLabel = "ID",
                            description = "From sluice incident ls (default: the first there).")
                    @Nullable
                    String id,
            @Option(names = "--markdown", description = "Print it as a post-mortem to paste.") boolean markdown,
            @Mixin RestOptions client) {
        Rest rest = client.rest();
        String wanted = id != null
                ? id
                : rest.rows("/incidents").stream()
                        .findFirst()
                        .orElseThrow(() -> new CommandFailure("There has been no incident."))
                        .path("id")
                        .asText();
        Rest.Reply reply = rest.get("/incidents/" + Rest.encode(wanted));
        client.show(reply, () -> {
            if (markdown) {
                reply.json()
                        .path("markdown")
                        .asText()
                        .lines()
                        .forEach(line -> client.terminal().out().println(Glyphs.harmless(line)));
            } else {
                print(client.terminal(), reply.json());
            }
        });
    }

    private static void print(Terminal terminal, JsonNode incident) {
        new Facts()
                .add("cause", incident.path("cause").asText(""))
                .add("started", incident.path("started_at").asText())
                .add("lasted", incident.hasNonNull("ended_at") ? lasted(incident) : "still open")
                .add("peak lag", Format.count(incident.path("peak_lag")))
                .add("late", Format.count(incident.path("late")))
                .add("lost", Format.count(incident.path("lost")))
                .add("dead letters", Format.count(incident.path("dead")))
                .print(terminal, "Incident " + incident.path("id").asText() + " in " + Format.subject(incident));
        terminal.paragraph(
                "  ",
                Tone.FAINT,
                Evidence.figures(incident.at("/finding/evidence")).toList(),
                " · ");
        terminal.say("");
        for (JsonNode event : incident.path("timeline")) {
            long afterMs = millis(event, "at") - millis(incident, "started_at");
            terminal.paragraph(
                    "  ",
                    Tone.STRONG,
                    (afterMs < 0 ? "-" : "+") + Format.duration(Math.abs(afterMs)) + " "
                            + event.path("actor").asText("doctor"));
            terminal.paragraph("      ", Tone.PLAIN, event.path("summary").asText());
        }
    }

    private static String lasted(JsonNode incident) {
        return incident.hasNonNull("ended_at")
                ? Format.duration(millis(incident, "ended_at") - millis(incident, "started_at"))
                : "";
    }

    private static long millis(JsonNode json, String field) {
        return Instant.parse(json.path(field).asText()).toEpochMilli();
    }
}
