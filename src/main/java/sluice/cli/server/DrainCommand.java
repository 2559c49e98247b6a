package sluice.cli.server;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Span;
import sluice.setting.Units;

@Command(
        name = "drain",
        description = "Hand a node's shards to the others, and wait until it can be stopped.",
        footer = {"  sluice cluster drain b", "  sluice cluster drain b --undo"})
final class DrainCommand implements Callable<Integer> {
    private static final long POLL_MS = 250;

    @Parameters(paramLabel = "NODE", description = "Its cluster.node_id.")
    private String nodeId = "";

    @Option(names = "--undo", description = "Let it take shards again, as a restart also does.")
    private boolean undo;

    @Option(names = "--no-wait", description = "Return once the handover has begun.")
    private boolean noWait;

    @Option(
            names = "--timeout",
            paramLabel = "DURATION",
            converter = Span.class,
            description = "Stop waiting after this long. The drain goes on (default: 10m).")
    private Duration timeout = Duration.ofMinutes(10);

    @Mixin
    private RestOptions client;

    @Override
    public Integer call() throws InterruptedException {
        Rest rest = client.rest();
        Rest.Reply reply =
                rest.call(undo ? "DELETE" : "POST", "/cluster/nodes/" + Rest.encode(nodeId) + "/drain", null);
        if (undo || noWait) {
            client.show(
                    reply,
                    "Node " + nodeId
                            + (undo ? " takes shards again." : " is handing its shards over. See: sluice cluster"));
            return 0;
        }
        long sinceNs = System.nanoTime();
        // A node may miss one answer. If it has died, the group drops it within seconds.
        while (Set.of("draining", "unreachable").contains(stateIn(reply))) {
            if (otherNodes(reply).map(DrainCommand::state).allMatch(Set.of("draining", "drained")::contains)) {
                throw new CommandFailure("No other node can take the shards of node " + nodeId
                        + ". Start one, undo another drain, or run: sluice cluster drain " + nodeId + " --undo");
            }
            if (Duration.ofNanos(System.nanoTime() - sinceNs).compareTo(timeout) > 0) {
                throw new CommandFailure(whatIsLeft(reply));
            }
            Thread.sleep(POLL_MS);
            reply = rest.get("/cluster");
        }
        if (!stateIn(reply).equals("drained")) {
            throw new CommandFailure(
                    "Node " + nodeId + " is " + stateIn(reply) + ", and no longer being drained. See: sluice cluster");
        }
        client.show(reply, "Node " + nodeId + " is drained, and can be stopped.");
        return 0;
    }

    private String whatIsLeft(Rest.Reply cluster) {
        String shards = cluster.json()
                .path("shards")
                .valueStream()
                .filter(shard -> shard.path("owner").asText().equals(nodeId))
                .map(shard -> shard.path("shard").asText())
                .collect(Collectors.joining(", "));
        String others = otherNodes(cluster)
                .map(node -> node.path("node_id").asText() + " is " + state(node))
                .collect(Collectors.joining(", "));
        return "Node " + nodeId + " is not drained after " + Units.duration(timeout.toMillis()) + ", and is "
                + stateIn(cluster)
                + ". Its shards: " + (shards.isEmpty() ? "none" : shards) + ". The other nodes: " + others
                + ". A node takes a shard once it has caught up, which needs storage.min_free on its disk. See: sluice cluster";
    }

    private Stream<JsonNode> otherNodes(Rest.Reply cluster) {
        return cluster.json()
                .path("nodes")
                .valueStream()
                .filter(node -> !node.path("node_id").asText().equals(nodeId));
    }

    private static String state(JsonNode node) {
        return node.path("state").asText();
    }

    private String stateIn(Rest.Reply cluster) {
        return cluster.json()
                .path("nodes")
                .valueStream()
                .filter(node -> node.path("node_id").asText().equals(nodeId))
                .map(DrainCommand::state)
                .findFirst()
                .orElse("gone");
    }
}
