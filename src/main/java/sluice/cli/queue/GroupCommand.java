package sluice.cli.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.Terminal;
import sluice.queue.spec.GroupSpec;

@Command(
        name = "group",
        description = "Create, inspect, change, pause and rewind the groups that read a queue.",
        footer = {
            "  sluice group edit orders --order fresh_first --rate 400",
            "  sluice group replay orders billing --from -10m"
        })
public final class GroupCommand {
    @Command(
            description = "Create a group: one more independent reader of a queue.",
            footer = {
                "  sluice group create orders billing --start now",
                "  sluice group create orders catchup --start-group default --rate 200"
            })
    void create(
            @Mixin GroupName group,
            @Option(
                            names = "--start",
                            paramLabel = "WHEN",
                            description = "earliest (the default), now, or a time such as -10m.")
                    @Nullable
                    String start,
            @Option(
                            names = "--start-group",
                            paramLabel = "GROUP",
                            description = "Start with what that group has yet to finish.")
                    @Nullable
                    String startGroup,
            @Mixin FieldFlags.OfGroup flags,
            @Mixin RestOptions client) {
        ObjectNode fields = flags.patch().put("name", group.onlyGroup());
        if (start != null && startGroup != null) {
            throw client.wrongUsage("Give --start or --start-group, not both.");
        } else if (start != null) {
            fields.set("start", FieldFlag.moment(start));
        } else if (startGroup != null) {
            fields.putObject("start").put("group", startGroup);
        }
        Rest.Reply reply = client.rest().call("POST", GroupName.queuePath(group.queue) + "/groups", fields);
        client.show(
                reply,
                "Created " + group + ". Consume it by subscribing to $queue/" + group.queue + "@" + group.group());
    }

    @Command(aliases = "list", description = "List a queue's groups.", footer = "  sluice group ls orders")
    void ls(@Mixin QueueCommand.Name queue, @Mixin RestOptions client) {
        Rest rest = client.rest();
        client.show(
                rest.pages(queue.path() + "/groups"),
                groups -> LagTable.printGroups(client.terminal(), rest, queue.name, groups));
    }

    @Command(
            description = "Show a group's progress, its ledger and its settings.",
            footer = "  sluice group info orders billing")
    void info(@Mixin GroupName group, @Mixin RestOptions client) {
        Rest rest = client.rest();
        Rest.Reply settings = rest.get(group.path());
        client.show(settings, () -> {
            Terminal terminal = client.terminal();
            JsonNode progress = rest.get(group.path() + "/progress").json();
            new Facts()
                    .add("state", LagTable.state(progress))
                    .add("consumers", Format.count(progress.path("consumers")))
                    .add("lag", Format.count(progress.path("lag")))
                    .add("by priority", byPriority(progress))
                    .add("ready", Format.count(progress.path("ready")))
                    .add(
                            "held by key",
                            progress.path("key_limited").asLong() == 0
                                    ? ""
                                    : Format.count(progress.path("key_limited")))
                    .add(
                            "in flight",
                            Format.outOf(
                                    progress.path("inflight"), settings.json().path("max_inflight"), Format::count))
                    .add("retrying", Format.count(progress.path("retrying")))
                    .add("dead letters", Format.count(progress.path("dead_letters")))
                    .add("oldest", LagTable.oldest(progress))
                    .add("on time", LagTable.onTime(progress))
                    .add(
                            "cures in force",
                            progress.path("cures").isEmpty()
                                    ? ""
                                    : rest.get(group.path() + "/autopilot")
                                            .json()
                                            .path("active")
                                            .valueStream()
                                            .map(cure -> cure.path("cure").asText() + " " + cure.path("change"))
                                            .collect(Collectors.joining(", ")))
                    .add("in", Format.rate(progress.path("in_rate")))
                    .add("out", Format.rate(progress.path("out_rate")))
                    .add("drained in", LagTable.drainTime(progress))
                    .print(terminal, "Group " + group.group() + " of queue " + group.queue);
            new Facts().addCounts(progress.path("totals")).print(terminal, "Totals");
            Facts fields = new Facts();
            FieldFlags.describe(FieldFlag.of(GroupSpec.class), settings.json()).forEach(fields::add);
            fields.print(terminal, "Settings");
        });
    }

    /** Empty while everything is of ordinary priority. */
    private static String byPriority(JsonNode progress) {
        JsonNode lags = progress.path("lag_by_priority");
        return lags.path("3").equals(progress.path("lag"))
                ? ""
                : lags.propertyStream()
                        .map(each -> each.getKey() + ": " + Format.count(each.getValue()))
                        .collect(Collectors.joining("  "));
    }

    @Command(
            description = "Change a group's settings while it runs. It asks first if waiting messages would expire.",
            footer = {
                "  sluice group edit orders --ttl 10m",
                "  sluice group edit orders billing --max-attempts 5 --backoff 1s,10s,5m",
                "  sluice group edit orders billing --rate-limit off"
            })
    void edit(
            @Mixin GroupName group,
            @Mixin FieldFlags.OfGroup flags,
            @Option(names = "--dry-run", description = "Only say what would change.") boolean dryRun,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        flags.edit(client, confirmation, dryRun, group.path(), group.toString());
    }

    @Command(
            aliases = "delete",
            description = "Delete a group with its progress and dead letters. The queue keeps its messages.",
            footer = "  sluice group rm orders catchup")
    void rm(@Mixin GroupName group, @Mixin Confirmation confirmation, @Mixin RestOptions client) {
        Rest rest = client.rest();
        confirmation.requireCounted(() -> {
            Rest.Reply progress = rest.get(group.path() + "/progress");
            return new Confirmation.Cost(
                    progress.number("lag") + progress.number("dead_letters"),
                    "This deletes " + group + ", which has "
                            + Format.count(progress.number("lag"), "unfinished message") + " and "
                            + Format.count(progress.number("dead_letters"), "dead letter") + ".");
        });
        client.show(rest.call("DELETE", group.path(), null), "Deleted " + group + ".");
    }

    @Command(
            description = "Stop delivering. The queue goes on taking messages.",
            footer = "  sluice group pause orders billing")
    void pause(@Mixin GroupName group, @Mixin RestOptions client) {
        Rest.Reply reply =
                client.rest().call("PUT", group.path(), JsonText.object().put("paused", true));
        client.show(reply, "Paused " + group + ". Go on with: sluice group resume " + group.arguments());
    }

    @Command(description = "Deliver again after a pause.", footer = "  sluice group resume orders billing")
    void resume(@Mixin GroupName group, @Mixin RestOptions client) {
        client.show(
                client.rest().call("PUT", group.path(), JsonText.object().put("paused", false)),
                "Resumed " + group + ".");
    }

    @Command(
            description = "Finish, undelivered, what arrived before a point: by default, the whole backlog.",
            footer = {"  sluice group skip orders --to -10m", "  sluice group skip orders default --to-group catchup"})
    void skip(@Mixin GroupName group, @Mixin Reset reset, @Mixin Confirmation confirmation, @Mixin RestOptions client) {
        reset.run(group, "skip", confirmation, client);
    }

    @Command(
            description = "Deliver again what arrived from a point on.",
            footer = {
                "  sluice group replay orders --from 2026-03-02T09:15:00+08:00",
                "  sluice group replay orders --from earliest --status skipped,expired"
            })
    void replay(
            @Mixin GroupName group, @Mixin Reset reset, @Mixin Confirmation confirmation, @Mixin RestOptions client) {
        reset.run(group, "replay", confirmation, client);
    }

    @Command(
            description = "Move a group to a point: skip what is before it, and replay what is after.",
            footer = "  sluice group reset orders billing --to -1h --dry-run")
    void reset(
            @Mixin GroupName group,
            @Mixin Reset reset,
            @Option(
                            names = "--mode",
                            paramLabel = "MODE",
                            defaultValue = "both",
                            description = "skip, replay or both (the default).")
                    String mode,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        reset.run(group, mode, confirmation, client);
    }

    @Command(
            description = "Take back the last skip, replay or reset. Work done since stays done.",
            footer = "  sluice group undo orders billing")
    void undo(
            @Mixin GroupName group,
            @Option(
                            names = {"-f", "--force"},
                            description = "Has no effect: undo does not ask.")
                    boolean unusedForce,
            @Option(names = "--reset", paramLabel = "ID", description = "Refuse unless this is still the last reset.")
                    long resetId,
            @Mixin RestOptions client) {
        Rest.Reply reply = client.rest().call("POST", group.path() + "/undo?reset_id=" + resetId, JsonText.object());
        long gone = reply.number("gone");
        client.show(
                reply,
                "Undid the last reset of " + group + ": " + Format.count(reply.number("restored"), "message")
                        + " restored" + (gone == 0 ? "." : ", and " + Format.count(gone) + " no longer in the queue."));
    }
}
