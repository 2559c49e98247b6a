package sluice.cli.diagnose;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.queue.GroupName;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Tone;
import sluice.cli.terminal.Watching;

@Command(
        name = "consumers",
        description = "Show who is working on a group.",
        footer = {"  sluice consumers orders billing", "  sluice consumers orders --watch"})
public final class ConsumersCommand implements Callable<Integer> {
    @Mixin
    private GroupName group;

    @Option(
            names = "--take-back",
            paramLabel = "CONSUMER",
            description = "Give what this consumer holds to the others, with no attempt spent. Can be repeated.")
    private List<String> takeBack = new ArrayList<>();

    @Mixin
    private Watching watching;

    @Mixin
    private RestOptions client;

    @Override
    public Integer call() throws InterruptedException {
        if (!takeBack.isEmpty()) {
            ObjectNode body = JsonText.object();
            takeBack.forEach(body.putArray("consumers")::add);
            Rest.Reply reply = client.rest().call("POST", group.path() + "/take_back", body);
            client.show(reply, "Took back " + Format.count(reply.number("messages"), "message") + ".");
            return 0;
        }
        Table table = new Table()
                .text("CONSUMER", "consumer")
                .text("TYPE", "type")
                .text("ADDRESS", "address")
                .number("IN FLIGHT", row -> Format.outOf(row.path("inflight"), row.path("window"), Format::count))
                .count("SETTLED", "settled")
                .count("FAILED", "failed")
                .number("RATE", "rate", Format::rate)
                .number("LATENCY", "latency_ms", Format::duration)
                .number("OLDEST", "oldest_delivery_age_ms", Format::duration)
                .text("STATE", ConsumersCommand::state, row -> Tone.BAD);
        Rest rest = client.rest();
        watching.repeat(() -> client.show(rest.pages(group.path() + "/consumers"), rows -> {
            watching.beginScreen();
            table.print(client.terminal(), rows, "Nobody consumes " + group + ".");
        }));
        return 0;
    }

    private static String state(JsonNode consumer) {
        return Stream.of("stuck", "benched")
                .filter(state -> consumer.path(state).asBoolean())
                .collect(Collectors.joining(", "));
    }
}
