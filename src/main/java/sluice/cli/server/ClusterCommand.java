package sluice.cli.server;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import sluice.cli.connect.Home;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Terminal;
import sluice.cli.terminal.Tone;
import sluice.cli.terminal.Watching;
import sluice.server.ClusterImport;

@Command(
        name = "cluster",
        description = "Show the nodes, each shard's owner and queues, and how far its standby is behind.",
        footer = {
            "  sluice cluster",
            "  sluice cluster --watch",
            "  sluice cluster drain b",
            "  sluice cluster import --config sluice.conf"
        },
        subcommands = {DrainCommand.class, ClusterCommand.ImportCommand.class})
public final class ClusterCommand implements Callable<Integer> {
    @Command(
            name = "import",
            description = "Move a stopped server's data into a new cluster. Its directory becomes that of a node.",
            footer = "  sluice cluster import --config sluice.conf")
    static final class ImportCommand implements Runnable {
        private final Terminal terminal;

        @Mixin
        private Home home;

        ImportCommand(Terminal terminal) {
            this.terminal = terminal;
        }

        @Override
        public void run() {
            ClusterImport.Done done = ClusterImport.run(home.source(List.of()));
            terminal.say("Imported " + Format.bytes(LongNode.valueOf(done.bytes())) + " from " + done.dataDir()
                    + " into the Kafka topic " + done.topic() + ". Start this node, then the others.");
        }
    }

    private static final int QUEUES_SHOWN = 3;

    @Mixin
    private Watching watching;

    @Mixin
    private RestOptions client;

    @Override
    public Integer call() throws InterruptedException {
        Table nodes = new Table()
                .text("NODE", "node_id")
                .text("ADDRESS", "address")
                .text("STATE", node -> node.path("state").asText(), ClusterCommand::tone);
        Table shards = new Table()
                .count("SHARD", "shard")
                .text("OWNER", "owner")
                .text("STANDBY", "node_id")
                .count("LAG", "lag")
                .number("BEHIND", "lag_ms", Format::duration)
                .text("QUEUES", ClusterCommand::queues);
        Rest rest = client.rest();
        watching.repeat(() -> {
            Rest.Reply reply = rest.get("/cluster");
            client.show(reply, () -> {
                watching.beginScreen();
                nodes.print(
                        client.terminal(),
                        Stream.concat(
                                        reply.json().path("nodes").valueStream(),
                                        reply.json()
                                                .path("left")
                                                .valueStream()
                                                .map(id -> JsonText.object()
                                                        .put("node_id", id.asText())
                                                        .put("address", "")
                                                        .put("state", "left")))
                                .toList(),
                        "This is a single server. docs/cluster.md says how to make a cluster.");
                if (reply.json().path("enabled").asBoolean()) {
                    client.terminal().say("");
                    shards.print(
                            client.terminal(),
                            reply.json()
                                    .path("shards")
                                    .valueStream()
                                    .flatMap(ClusterCommand::rows)
                                    .toList(),
                            "");
                }
            });
        });
        return 0;
    }

    /** One for each standby, or one without. */
    private static Stream<JsonNode> rows(JsonNode shard) {
        JsonNode standbys = shard.path("standbys");
        return standbys.isEmpty()
                ? Stream.of(shard)
                : standbys.valueStream()
                        .map(standby -> shard.<ObjectNode>deepCopy().setAll((ObjectNode) standby));
    }

    private static String queues(JsonNode shard) {
        List<String> names =
                shard.path("queues").valueStream().map(JsonNode::asText).toList();
        String first = String.join(", ", names.subList(0, Math.min(QUEUES_SHOWN, names.size())));
        return names.size() > QUEUES_SHOWN ? first + " and " + (names.size() - QUEUES_SHOWN) + " more" : first;
    }

    private static Tone tone(JsonNode node) {
        return switch (node.path("state").asText()) {
            case "unreachable", "isolated", "left" -> Tone.ofSeverity("critical");
            case "rebuilding", "draining", "drained" -> Tone.ofSeverity("warning");
            default -> Tone.GOOD;
        };
    }
}
