package sluice.cli.message;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Terminal;
import sluice.setting.Text;

@Command(
        name = "explain",
        description = "Say which queues would take a message, and why the others would not. It stores nothing.",
        footer = {
            "  sluice explain shop/7/orders",
            "  sluice explain device/meter-7/telemetry '{\"seq\": 42}' --client-id meter-7"
        })
public final class ExplainCommand implements Runnable {

    private static final int SHOWN_MISSES = 10;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "The message's topic.")
    private String topic;

    @Parameters(index = "1", arity = "0..1", paramLabel = "PAYLOAD", description = "Its payload (default: empty).")
    private String payload = "";

    @Option(
            names = {"-i", "--client-id"},
            paramLabel = "ID",
            description = "Its publisher.")
    private @Nullable String clientId;

    @Option(names = "--key", paramLabel = "KEY", description = "The user property sluice-key.")
    private @Nullable String key;

    @Option(names = "--property", paramLabel = "NAME=VALUE", description = "A user property.")
    private Map<String, String> properties = new LinkedHashMap<>();

    @Mixin
    private RestOptions client;

    @Override
    public void run() {
        ObjectNode sample =
                JsonText.object().put("topic", topic).put("payload", payload).put("clientid", clientId);
        ObjectNode userProperties = sample.putObject("user_properties");
        properties.forEach(userProperties::put);
        if (key != null) {
            userProperties.put("sluice-key", key);
        }
        Rest.Reply reply = client.rest().call("POST", "/explain", sample);
        client.show(reply, () -> print(client.terminal(), reply.rows()));
    }

    private void print(Terminal terminal, List<JsonNode> queues) {
        Map<Boolean, List<JsonNode>> byMatch = queues.stream()
                .collect(
                        Collectors.partitioningBy(queue -> queue.path("matches").asBoolean()));
        List<JsonNode> matches = requireNonNull(byMatch.get(true));
        List<JsonNode> misses = requireNonNull(byMatch.get(false));
        if (matches.isEmpty()) {
            terminal.heading("No queue's filter matches " + Text.quote(topic) + ", so only subscribers would get it.");
        }
        matches.forEach(queue -> printMatch(terminal, queue));
        if (!misses.isEmpty()) {
            terminal.say("");
            new Table()
                    .text("NOT MATCHED", "queue")
                    .text("FILTER", "topic_filter")
                    .text("WHY", "reason")
                    .print(terminal, misses.stream().limit(SHOWN_MISSES).toList(), "");
        }
        if (misses.size() > SHOWN_MISSES) {
            terminal.say("And " + Format.count(misses.size() - SHOWN_MISSES) + " more, which --json lists.");
        }
    }

    private static void printMatch(Terminal terminal, JsonNode queue) {
        String verdict = switch (queue.path("verdict").asText()) {
            case "enqueue" -> "would take it";
            case "filtered" -> "would filter it out";
            case "refuse" -> "would refuse it";
            case "shed" -> "would shed it, unless it is among those kept";
            default -> "would drop it";
        };
        new Facts()
                .add("because", queue.path("reason").asText(""))
                .add("filter", queue.path("topic_filter").asText())
                .add("key", queue.path("key").asText("none"))
                .add("priority", queue.path("priority").asText(""))
                .add("tenant", queue.path("tenant").asText(""))
                .add("dedupe id", queue.path("dedupe_id").asText(""))
                .add("event time", queue.path("event_time").asText())
                .print(terminal, "Queue " + queue.path("queue").asText() + " " + verdict + ".");
        queue.path("notes").forEach(note -> terminal.say("  " + note.asText()));
    }
}
