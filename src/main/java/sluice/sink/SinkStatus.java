package sluice.sink;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/**
 * How a sink is doing. Its counts are of messages, since the server started.
 *
 * @param sinceMs when it entered its state
 * @param groups those that it serves, as {@code queue@group}
 * @param failed tries that ended in a retry
 * @param duplicatesSkipped acked without a write, because the table had the row or a newer one
 * @param throttled tries that the outside system answered by asking for a pause
 */
public record SinkStatus(
        String name,
        String type,
        String target,
        State state,
        long sinceMs,
        @Nullable String lastError,
        long lastErrorAtMs,
        List<String> groups,
        long written,
        long failed,
        long rejected,
        long duplicatesSkipped,
        long throttled) {
    public enum State {
        CONNECTING,
        UP,
        THROTTLED,
        DOWN
    }

    /** Of the same sink on two nodes together. Its state is the worse one, of a node where it has groups if there is such. */
    public SinkStatus plus(SinkStatus other) {
        SinkStatus worst = Collections.max(
                List.of(this, other),
                Comparator.comparing((SinkStatus each) -> !each.groups.isEmpty())
                        .thenComparing(SinkStatus::state)
                        .thenComparingLong(each -> -each.sinceMs));
        SinkStatus failedLast = other.lastErrorAtMs > lastErrorAtMs ? other : this;
        return new SinkStatus(
                name,
                type,
                target,
                worst.state,
                worst.sinceMs,
                failedLast.lastError,
                failedLast.lastErrorAtMs,
                Stream.concat(groups.stream(), other.groups.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                written + other.written,
                failed + other.failed,
                rejected + other.rejected,
                duplicatesSkipped + other.duplicatesSkipped,
                throttled + other.throttled);
    }

    public ObjectNode toJson() {
        ObjectNode out = Json.object().put("name", name).put("type", type).put("target", target);
        out.put("state", Fields.word(state)).put("since", Times.format(sinceMs));
        out.put("last_error", lastError).put("last_error_at", lastError == null ? null : Times.format(lastErrorAtMs));
        groups.forEach(out.putArray("groups")::add);
        out.putObject("totals")
                .put("written", written)
                .put("failed", failed)
                .put("rejected", rejected)
                .put("duplicates_skipped", duplicatesSkipped)
                .put("throttled", throttled);
        return out;
    }
}
