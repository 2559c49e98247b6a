package sluice.cli.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Comparator;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.cli.terminal.ProgressBar;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Terminal;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Text;

@Command(
        name = "queue",
        description = "Create, inspect, change and delete queues.",
        footer = {"  sluice queue create orders --filter 'shop/+/orders'", "  sluice queue info orders"})
public final class QueueCommand {
    public static final class Name {
        @Parameters(index = "0", paramLabel = "QUEUE", description = "The queue's name.")
        public String name;

        public String path() {
            return GroupName.queuePath(name);
        }

        @Override
        public String toString() {
            return "queue " + Text.quote(name);
        }
    }

    @Command(
            description = "Create a queue. It keeps every message, unless you say --lastvalue.",
            footer = {
                "  sluice queue create orders --filter 'shop/+/orders' --retention 3d",
                "  sluice queue create state --filter 'device/+/state' --lastvalue --key payload.device_id"
            })
    void create(
            @Mixin Name queue,
            @Option(names = "--regular", description = "Keep every message: the default, which --key needs stated.")
                    boolean regular,
            @Mixin FieldFlags.OfQueue flags,
            @Mixin RestOptions client) {
        ObjectNode fields = flags.patch().put("name", queue.name);
        if (!fields.has("topic_filter")) {
            throw client.wrongUsage("Say which topics the queue keeps, such as --filter 'device/+/telemetry'.");
        }
        boolean ambiguous = fields.hasNonNull("key_expression") && !fields.hasNonNull("is_lastvalue");
        if (regular ? fields.path("is_lastvalue").asBoolean() : ambiguous) {
            throw client.wrongUsage(
                    "Say which kind of queue: --regular keeps every message, --lastvalue only the latest for each key.");
        }
        Rest.Reply reply = client.rest().call("POST", "/queues", regular ? fields.put("is_lastvalue", false) : fields);
        client.show(
                reply,
                "Created " + kind(reply.json()) + " " + queue + ". Consume it by subscribing to $queue/" + queue.name);
    }

    @Command(
            aliases = "list",
            description = "List the queues, each with its largest lag.",
            footer = "  sluice queue ls")
    void ls(@Mixin RestOptions client) {
        Rest rest = client.rest();
        client.show(rest.pages("/queues?limit=10000"), queues -> {
            Map<String, LongSummaryStatistics> lags = rest.rows("/progress").stream()
                    .collect(Collectors.groupingBy(
                            group -> group.path("queue").asText(),
                            Collectors.summarizingLong(
                                    group -> group.path("lag").asLong())));
            Function<JsonNode, LongSummaryStatistics> groups =
                    queue -> lags.getOrDefault(queue.path("name").asText(), new LongSummaryStatistics());
            new Table()
                    .text("QUEUE", "name")
                    .text("FILTER", "topic_filter")
                    .text("KIND", QueueCommand::kind)
                    .number("RETENTION", "data_retention_period", Format::duration)
                    .number("GROUPS", queue -> Format.count(groups.apply(queue).getCount()))
                    .number(
                            "LAG",
                            queue ->
                                    Format.count(Math.max(0, groups.apply(queue).getMax())))
                    .print(
                            client.terminal(),
                            queues.stream()
                                    .sorted(Comparator.comparing(
                                            queue -> queue.path("name").asText()))
                                    .toList(),
                            "There are no queues. Create one with: sluice queue create");
        });
    }

    @Command(
            description = "Show what a queue holds, its settings and its groups.",
            footer = "  sluice queue info orders")
    void info(@Mixin Name queue, @Mixin RestOptions client) {
        Rest rest = client.rest();
        Rest.Reply settings = rest.get(queue.path());
        client.show(settings, () -> {
            Terminal terminal = client.terminal();
            JsonNode stats = rest.get(queue.path() + "/stats").json();
            contents(stats, settings.json())
                    .print(terminal, "Queue " + queue.name + " (" + kind(settings.json()) + ")");
            new Facts().addCounts(stats.path("totals")).print(terminal, "Totals");
            Facts fields = new Facts();
            FieldFlags.describe(FieldFlag.of(QueueSpec.class), settings.json()).forEach(fields::add);
            fields.print(terminal, "Settings");
            if (stats.path("partitions").size() > 1) {
                terminal.say("");
                new Table()
                        .count("SHARD", "shard")
                        .text("NODE", "node")
                        .count("MESSAGES", "messages")
                        .number("SIZE", "bytes", Format::bytes)
                        .print(terminal, stats.path("partitions").valueStream().toList(), "");
            }
            terminal.say("");
            LagTable.printGroups(terminal, rest, queue.name, rest.rows(queue.path() + "/groups"));
        });
    }

    @Command(
            description = "Show only a queue's figures; with --json, for scripts.",
            footer = "  sluice queue stats orders --json")
    void stats(@Mixin Name queue, @Mixin RestOptions client) {
        Rest rest = client.rest();
        Rest.Reply stats = rest.get(queue.path() + "/stats");
        client.show(
                stats,
                () -> contents(stats.json(), rest.get(queue.path()).json())
                        .addCounts(stats.json().path("totals"))
                        .print(client.terminal(), "Queue " + queue.name));
    }

    @Command(
            description = "Change a queue's settings. It asks first if waiting messages would be lost.",
            footer = {
                "  sluice queue edit orders --max-bytes 10GB --overflow reject_new",
                "  sluice queue edit orders --shed-keep 0.1 --shed-above-lag 1000000"
            })
    void edit(
            @Mixin Name queue,
            @Mixin FieldFlags.OfQueue flags,
            @Option(names = "--dry-run", description = "Only say what would change.") boolean dryRun,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        flags.edit(client, confirmation, dryRun, queue.path(), queue.toString());
    }

    @Command(
            description = "Remove a queue's messages and free their disk now.",
            footer = "  sluice queue purge orders --finished-only")
    void purge(
            @Mixin Name queue,
            @Option(names = "--finished-only", description = "Only what every group has finished.")
                    boolean finishedOnly,
            @Mixin Confirmation confirmation,
            @Mixin RestOptions client) {
        Rest rest = client.rest();
        LongSupplier held = () -> rest.get(queue.path() + "/stats").number("messages");
        double before = (double) Math.max(1, held.getAsLong());
        ObjectNode request = JsonText.object().put("finished_only", finishedOnly);
        confirmation.require(() -> {
            Rest.Reply preview = rest.call("POST", Rest.dryRun(queue.path() + "/purge"), request);
            preview.pin(request);
            return finishedOnly
                    ? "This removes from " + queue + " the " + Format.count(preview.number("purged"), "message")
                            + " that every group has finished, which can then no longer be replayed."
                    : "This empties " + queue + ", " + holding(preview, "purged") + ".";
        });
        Rest.Reply reply = ProgressBar.during(
                client.terminal(),
                "Purging",
                () -> 1 - held.getAsLong() / before,
                () -> rest.call("POST", queue.path() + "/purge", request));
        client.show(reply, "Purged " + Format.count(reply.number("purged"), "message") + " from " + queue + ".");
    }

    @Command(
            aliases = "delete",
            description = "Delete a queue with its messages, groups and dead letters.",
            footer = "  sluice queue rm orders")
    void rm(@Mixin Name queue, @Mixin Confirmation confirmation, @Mixin RestOptions client) {
        Rest rest = client.rest();
        confirmation.requireCounted(() -> {
            Rest.Reply preview = rest.call("DELETE", Rest.dryRun(queue.path()), null);
            return new Confirmation.Cost(
                    preview.number("messages") + preview.number("dead_letters_lost"),
                    "This deletes, with its groups and "
                            + Format.count(preview.number("dead_letters_lost"), "dead letter") + ", " + queue + ", "
                            + holding(preview, "messages") + ".");
        });
        client.show(rest.call("DELETE", queue.path(), null), "Deleted " + queue + ".");
    }

    private static String holding(Rest.Reply preview, String field) {
        return "which holds " + Format.count(preview.number(field), "message") + ", "
                + Format.count(preview.number("waiting_lost")) + " of them unfinished";
    }

    private static Facts contents(JsonNode stats, JsonNode settings) {
        JsonNode limits = settings.path("limits");
        long next = stats.path("next_offset").asLong();
        long first = stats.path("first_offset").asLong();
        return new Facts()
                .add(
                        "messages",
                        Format.outOf(stats.path("messages"), limits.path("max_shard_message_count"), Format::count))
                .add("size", Format.outOf(stats.path("bytes"), limits.path("max_shard_message_bytes"), Format::bytes))
                .add("offsets", first < next && stats.path("partitions").size() <= 1 ? first + " to " + (next - 1) : "")
                .add("retention", Format.duration(stats.path("retention_ms")))
                .add("last write", Format.ago(stats.path("last_write_at")))
                .add("in", Format.rate(stats.path("in_rate")));
    }

    private static String kind(JsonNode queue) {
        return queue.path("is_lastvalue").asBoolean() ? "last-value" : "regular";
    }
}
