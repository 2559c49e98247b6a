package sluice.cli.server;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.CommandFailure;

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
        while (stateIn(reply).equals("draining")) {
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

    private String stateIn(Rest.Reply cluster) {
        return cluster.json()
                .path("nodes")
                .valueStream()
                .filter(node -> node.path("node_id").asText().equals(nodeId))
                .map(node -> node.path("state").asText())
                .findFirst()
                .orElse("gone");
    }
}
