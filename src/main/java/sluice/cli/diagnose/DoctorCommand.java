package sluice.cli.diagnose;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Watching;

@Command(
        name = "doctor",
        description = "Say why a backlog grows and what to do. Exits with 3 if a finding is critical.",
        footer = {
            "  sluice doctor",
            "  sluice doctor orders --watch",
            "  sluice doctor --fix",
            "  sluice doctor orders --group billing --json"
        })
public final class DoctorCommand implements Callable<Integer> {

    private static final int CRITICAL = 3;

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "QUEUE",
            description = "Only this queue, and the server as a whole.")
    private @Nullable String queue;

    @Parameters(index = "1", arity = "0..1", paramLabel = "GROUP", description = "Only this group of it.")
    private @Nullable String positionalGroup;

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "Another way to name the group.")
    private @Nullable String group;

    @Option(names = "--all", description = "Show every group and finding, however many there are.")
    private boolean all;

    @Option(names = "--fix", description = "Apply the cures that lose nothing, once, after showing them.")
    private boolean fix;

    @Mixin
    private Confirmation confirmation;

    @Mixin
    private Watching watching;

    @Mixin
    private RestOptions client;

    private boolean critical;

    @Override
    public Integer call() throws InterruptedException {
        String named = positionalGroup != null ? positionalGroup : group;
        if (named != null && queue == null) {
            throw client.wrongUsage("Name the queue that the group belongs to.");
        }
        Rest rest = client.rest();
        String path = Rest.with(Rest.with("/doctor", "queue", queue), "group", named);
        if (fix) {
            fix(rest, rest.get(path).rows());
            return 0;
        }
        watching.repeat(() -> show(rest.get(path)));
        return critical ? CRITICAL : 0;
    }

    /** Takes one cure of each kind for each group: that of the finding nearest to the root cause. */
    private void fix(Rest rest, List<JsonNode> findings) {
        Map<String, JsonNode> cures = new LinkedHashMap<>();
        for (JsonNode finding : findings) {
            finding.path("actions")
                    .valueStream()
                    .filter(action -> action.hasNonNull("cure")
                            && !action.path("destructive").asBoolean()
                            && !finding.path("severity").asText().equals("advice"))
                    .forEach(action -> cures.putIfAbsent(
                            action.at("/request/path").asText() + " "
                                    + action.path("cure").asText(),
                            action));
        }
        if (cures.isEmpty()) {
            client.terminal()
                    .note(
                            findings.isEmpty()
                                    ? "Nothing is wrong."
                                    : "No cure that loses nothing applies now. See: sluice doctor");
            return;
        }
        confirmation.require(() -> {
            cures.values()
                    .forEach(cure -> client.terminal()
                            .note(cure.path("description").asText() + ": "
                                    + cure.path("command").asText()));
            return "This runs " + Format.count(cures.size(), "command")
                    + ". A changed setting stays until you change it back.";
        });
        for (JsonNode cure : cures.values()) {
            JsonNode request = cure.path("request");
            client.show(
                    rest.call(
                            request.path("method").asText(),
                            request.path("path").asText().replaceFirst("^/api/v5", ""),
                            request.path("body")),
                    "Done: " + cure.path("command").asText());
        }
    }

    private void show(Rest.Reply reply) {
        critical = reply.rows().stream()
                .anyMatch(finding -> finding.path("severity").asText().equals("critical"));
        client.show(reply, () -> {
            watching.beginScreen();
            new DoctorScreen(client.terminal(), all).print(reply.json());
        });
    }
}
