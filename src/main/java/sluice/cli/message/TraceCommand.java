package sluice.cli.message;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import sluice.cli.connect.ListPage;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.queue.QueueCommand;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Glyphs;
import sluice.cli.terminal.Terminal;
import sluice.cli.terminal.Tone;
import sluice.message.Scheduling;
import sluice.setting.Text;

@Command(
        name = "trace",
        description = "Show what became of a message in every group.",
        footer = {
            "  sluice trace sms --key 13800138000",
            "  sluice trace sms --key 13800138000 --since -10m",
            "  sluice trace telemetry --id meter-7:42"
        })
public final class TraceCommand implements Runnable {

    private static final int SHOWN_CHARS = 300;

    @Mixin
    private QueueCommand.Name queue;

    @Option(names = "--key", paramLabel = "KEY", description = "The messages with this business key.")
    private @Nullable String key;

    @Option(
            names = "--id",
            paramLabel = "ID",
            description = "The message with this id: Sluice's, or the device's dedupe id.")
    private @Nullable String id;

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "Show only this group.")
    private @Nullable String group;

    @Option(names = "--since", paramLabel = "WHEN", description = "Only what arrived from then on, such as -10m.")
    private @Nullable String since;

    @Mixin
    private ListPage page;

    @Mixin
    private RestOptions client;

    @Override
    public void run() {
        if ((key == null) == (id == null)) {
            throw client.wrongUsage(
                    "Name the message with one of --key and --id. To search otherwise, use sluice peek.");
        }
        String path = Rest.with(queue.path() + "/messages", key != null ? "key" : "id", key != null ? key : id);
        page.show(client, Rest.with(Rest.with(path, "group", group), "since", since), this::withScheduled, this::print);
    }

    /** Adds the messages with the key that are scheduled for the queue's topics, if there are any. */
    private Rest.Reply withScheduled(Rest.Reply reply) {
        if (key == null || key.isEmpty() || key.length() > Scheduling.MAX_KEY_CHARS) {
            return reply;
        }
        String filter =
                client.rest().get(queue.path()).json().path("topic_filter").asText();
        Rest.Reply scheduled = client.rest().get(ScheduledCommand.path(key, filter));
        if (scheduled.rows().isEmpty()) {
            return reply;
        }
        ObjectNode json = reply.json().deepCopy();
        json.putArray("scheduled").addAll(scheduled.rows());
        json.withObjectProperty("meta")
                .put("more_scheduled", scheduled.json().at("/meta/hasnext").asBoolean());
        return new Rest.Reply(json.toString(), json);
    }

    private void print(Rest.Reply reply) {
        Terminal terminal = client.terminal();
        List<JsonNode> messages = reply.rows();
        for (int each = 0; each < messages.size(); each++) {
            terminal.out().print(each == 0 ? "" : "\n");
            print(terminal, messages.get(each));
        }
        JsonNode scheduled = reply.json().path("scheduled");
        for (int each = 0; each < scheduled.size(); each++) {
            terminal.out().print(each == 0 && messages.isEmpty() ? "" : "\n");
            printScheduled(terminal, scheduled.get(each));
        }
        if (reply.json().at("/meta/more_scheduled").asBoolean()) {
            terminal.note("More are scheduled. List them with: sluice scheduled ls --key KEY");
        }
        long gone = reply.json().at("/meta/gone").asLong();
        if (gone > 0) {
            terminal.say(
                    "The queue had " + Format.count(gone, messages.isEmpty() ? "such message" : "more such message")
                            + ", since removed by retention, a limit, a purge or a newer value.");
        } else if (messages.isEmpty() && scheduled.isEmpty()) {
            terminal.say("Queue " + Text.quote(queue.name) + " holds no message with the "
                    + (key != null ? "key " + Text.quote(key) : "id " + Text.quote(requireNonNull(id))) + ".");
            terminal.say("See which key and id a message would get with: sluice explain TOPIC PAYLOAD");
        }
    }

    private static void printScheduled(Terminal terminal, JsonNode message) {
        boolean binary = message.path("payload_encoding").asText().equals("base64");
        new Facts()
                .add("due", message.path("deliver_at").asText() + " (" + ScheduledCommand.due(message) + ")")
                .add("refused", message.path("refused").asText(""))
                .add("topic", message.path("topic").asText())
                .add("key", message.path("key").asText(""))
                .add(
                        binary ? "base64" : "payload",
                        Text.cut(message.path("payload").asText(), SHOWN_CHARS))
                .print(terminal, "Scheduled message " + message.path("id").asText());
    }

    private void print(Terminal terminal, JsonNode message) {
        String received = message.path("received_at").asText();
        String eventTime = message.path("event_time").asText();
        boolean binary = message.path("payload_encoding").asText().equals("base64");
        new Facts()
                .add(
                        "arrived",
                        received + " (" + Format.ago(message.path("received_at")) + "), from "
                                + Text.quote(message.path("clientid").asText()))
                .add("event time", eventTime.equals(received) ? "" : eventTime)
                .add("topic", message.path("topic").asText())
                .add("key", message.path("key").asText(""))
                .add("priority", message.path("priority").asText(""))
                .add("tenant", message.path("tenant").asText(""))
                .add("dedupe id", message.path("dedupe_id").asText(""))
                .add(
                        binary ? "base64" : "payload",
                        Text.cut(message.path("payload").asText(), SHOWN_CHARS))
                .print(
                        terminal,
                        "Message " + message.path("id").asText() + " at offset "
                                + message.path("offset").asText());
        message.path("groups").forEachEntry((name, standing) -> {
            if (group == null || group.equals(name)) {
                print(terminal, name, standing);
            }
        });
    }

    private static void print(Terminal terminal, String group, JsonNode standing) {
        String status = standing.path("status").asText();
        terminal.out()
                .println("  group " + group + ": " + terminal.paint(tone(status), status)
                        + Glyphs.harmless(detail(standing)));
        for (JsonNode failure : standing.path("history")) {
            terminal.say("    attempt " + failure.path("attempt").asText() + ", " + Format.ago(failure.path("at"))
                    + ", " + failure.path("consumer").asText() + ": "
                    + Text.cut(failure.path("error").asText(), SHOWN_CHARS));
        }
    }

    private static Tone tone(String status) {
        return switch (status) {
            case "acked" -> Tone.GOOD;
            case "dead", "expired", "evicted" -> Tone.BAD;
            case "retrying", "skipped" -> Tone.WARNING;
            default -> Tone.STRONG;
        };
    }

    private static String ahead(JsonNode time) {
        long ms = Instant.parse(time.asText()).toEpochMilli() - System.currentTimeMillis();
        return ms > 0 ? "in " + Format.duration(ms) : "now";
    }

    private static String detail(JsonNode standing) {
        long attempts = standing.path("attempts").asLong();
        return switch (standing.path("status").asText()) {
            case "ready" ->
                standing.path("key_limited").asBoolean()
                        ? ", held back by the key_rate_limit"
                        : ", waiting for a consumer";
            case "inflight" ->
                " with " + standing.path("consumer").asText() + ", attempt " + attempts + ", lease ends "
                        + ahead(standing.path("lease_until"));
            case "retrying" ->
                " after " + Format.count(attempts, "attempt") + ", next " + ahead(standing.path("next_attempt_at"));
            default -> attempts == 0 ? "" : " after " + Format.count(attempts, "attempt");
        };
    }
}
