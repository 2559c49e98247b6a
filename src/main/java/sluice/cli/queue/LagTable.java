package sluice.cli.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.cli.connect.Rest;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.Table;
import sluice.cli.terminal.Terminal;
import sluice.cli.terminal.Tone;

/** Groups' progress as a table, which several commands show. */
public final class LagTable {
    private LagTable() {}

    public static String path(@Nullable String queue) {
        return Rest.with("/progress", "queue", queue);
    }

    static List<JsonNode> progress(Rest rest, String queue) {
        return rest.rows(path(queue));
    }

    /** The largest lag first. */
    public static void print(Terminal terminal, List<JsonNode> progress) {
        List<JsonNode> sorted = progress.stream()
                .sorted(Comparator.comparingLong(group -> -group.path("lag").asLong()))
                .toList();
        figures(new Table().text("QUEUE", "queue")).print(terminal, sorted, "There are no groups.");
    }

    /** One queue's groups, with the limits from their settings. */
    static void printGroups(Terminal terminal, Rest rest, String queue, List<JsonNode> settings) {
        Map<String, JsonNode> byName = settings.stream()
                .collect(Collectors.toMap(group -> group.path("name").asText(), group -> group));
        List<JsonNode> rows = progress(rest, queue);
        for (JsonNode row : rows) {
            ((ObjectNode) row).set("settings", byName.get(row.path("group").asText()));
        }
        figures(new Table())
                .print(terminal, rows, "There are no groups. Create one with: sluice group create " + queue + " GROUP");
    }

    private static Table figures(Table table) {
        return table.text("GROUP", "group")
                .count("CONSUMERS", "consumers")
                .number("NEEDED", LagTable::shortage)
                .count("LAG", "lag")
                .number(
                        "IN FLIGHT",
                        row -> Format.outOf(row.path("inflight"), row.at("/settings/max_inflight"), Format::count))
                .count("RETRYING", "retrying")
                .number(
                        "DEAD",
                        row -> row.path("dead_letters").asLong() > 0 ? Format.count(row.path("dead_letters")) : "")
                .number("OLDEST", LagTable::oldest)
                .number("ON TIME", LagTable::onTime)
                .number("IN", "in_rate", Format::rate)
                .number("OUT", "out_rate", Format::rate)
                .number("DRAINED IN", LagTable::drainTime)
                .text("STATE", LagTable::state, row -> row.path("paused").asBoolean() ? Tone.WARNING : Tone.BAD);
    }

    private static String shortage(JsonNode progress) {
        JsonNode needed = progress.path("consumers_needed");
        return progress.path("growing").asBoolean()
                        && needed.asLong() > progress.path("consumers").asLong()
                ? Format.count(needed)
                : "";
    }

    static String oldest(JsonNode progress) {
        return progress.path("lag").asLong() == 0 ? "" : Format.duration(progress.path("oldest_age_ms"));
    }

    /** Rounded down, so that 100% means all. */
    public static String onTime(JsonNode progress) {
        return progress.hasNonNull("on_time")
                ? (int) (100 * progress.path("on_time").asDouble() + 1e-9) + "%"
                : "";
    }

    static String drainTime(JsonNode progress) {
        if (progress.path("growing").asBoolean()) {
            return "growing";
        }
        return progress.path("lag").asLong() == 0 ? "" : Format.duration(progress.path("drain_eta_ms"));
    }

    /** Why nothing is being delivered; empty if nothing stands in the way. */
    public static String state(JsonNode progress) {
        String breaker = progress.path("breaker").asText("");
        if (progress.path("paused").asBoolean()) {
            return "paused";
        }
        if (breaker.contains("open")) {
            return "breaker " + breaker.replace('_', ' ');
        }
        return progress.path("lag").asLong() > 0 && progress.path("consumers").asLong() == 0 ? "no consumers" : "";
    }
}
