package sluice.cli.queue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;

/** What {@code group skip}, {@code replay} and {@code reset} share: the point to move to, the preview and the move. */
final class Reset {
    @Option(
            names = {"--to", "--from"},
            paramLabel = "WHEN",
            description = "now, earliest, a span back such as -10m, RFC 3339, epoch ms, or yyyy-MM-dd#HH:mm:ss:SSS.")
    private @Nullable String time;

    @Option(
            names = {"--to-offset", "--from-offset"},
            paramLabel = "N",
            description = "An offset instead of a time.")
    private @Nullable Long offset;

    @Option(names = "--to-group", paramLabel = "GROUP", description = "Skip what that group has finished.")
    private @Nullable String otherGroup;

    @Option(
            names = {"--status", "--statuses"},
            paramLabel = "STATUS",
            split = ",",
            description = "Replay only these: acked, ignored, dead, expired, skipped.")
    private @Nullable List<String> statuses;

    @Option(names = "--dry-run", description = "Only say what would happen.")
    private boolean dryRun;

    void run(GroupName group, String mode, Confirmation confirmation, RestOptions client) {
        ObjectNode request = request(mode, client);
        Rest rest = client.rest();
        Supplier<Rest.Reply> preview = () ->
                rest.call("POST", group.path() + "/reset", request.deepCopy().put("dry_run", true));
        if (dryRun) {
            Rest.Reply reply = preview.get();
            client.show(reply, "This would " + effect(reply, mode, "skip", "replay") + " in " + group + ".");
            return;
        }
        confirmation.requireCounted(() -> {
            Rest.Reply counted = preview.get();
            counted.pin(request);
            return new Confirmation.Cost(
                    counted.number("skipped"),
                    "This will " + effect(counted, mode, "skip", "replay") + " in " + group + ".");
        });
        Rest.Reply reply = rest.call("POST", group.path() + "/reset", request);
        String undo = reply.json().has("reset_id")
                ? " Take it back with: sluice group undo " + group.arguments() + " --reset " + reply.number("reset_id")
                : "";
        client.show(reply, "Done: " + effect(reply, mode, "skipped", "replayed") + "." + undo);
    }

    private ObjectNode request(String mode, RestOptions client) {
        long points =
                Stream.of(time, offset, otherGroup).filter(Objects::nonNull).count();
        if (points > 1 || (points == 0 && !mode.equals("skip"))) {
            throw client.wrongUsage(
                    "Give one point in the queue, such as " + (mode.equals("replay") ? "--from" : "--to") + " -10m.");
        }
        ObjectNode request = JsonText.object().put("mode", mode);
        if (offset != null) {
            request.putObject("to").put("offset", offset);
        } else if (otherGroup != null) {
            request.putObject("to").put("group", otherGroup);
        } else {
            request.set("to", FieldFlag.moment(Objects.requireNonNullElse(time, "now")));
        }
        if (statuses != null) {
            statuses.forEach(request.putArray("statuses")::add);
        }
        return request;
    }

    private static String effect(Rest.Reply reply, String mode, String skipVerb, String replayVerb) {
        String skips = skipVerb + " " + Format.count(reply.number("skipped"), "message");
        String replays = replayVerb + " " + Format.count(reply.number("replayed"), "message");
        return switch (mode.toLowerCase(Locale.ROOT)) {
            case "skip" -> skips;
            case "replay" -> replays;
            default -> skips + " and " + replays;
        };
    }
}
