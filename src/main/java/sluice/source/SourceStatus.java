package sluice.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/**
 * How a source is doing. Counts run from the server's start.
 *
 * @param sinceMs when it entered its state
 * @param connections how many it should have; 0 for the webhook
 * @param lastReceivedAtMs 0 if never
 * @param received messages that were accepted, unmatched ones included
 * @param unmatched messages that no queue's filter matched
 * @param unmatchedKept those of them that the unmatched queue took
 * @param unmatchedTopics the latest of their topics, newest last
 */
public record SourceStatus(
        String name,
        String type,
        String address,
        State state,
        long sinceMs,
        int connections,
        int connected,
        @Nullable String lastError,
        long lastErrorAtMs,
        long lastReceivedAtMs,
        long received,
        long unmatched,
        long unmatchedKept,
        List<String> unmatchedTopics,
        Map<Cause, Long> rejected,
        long otherEvents) {

    /** From the best to the worst. A source is in the state of its worst connection. */
    public enum State {
        UP,
        CONNECTING,
        /** A queue or the disk refuses messages, so they wait at the broker. */
        BLOCKED,
        SUBSCRIPTION_REFUSED,
        DOWN
    }

    /** Why something was not stored. After the last two it is tried again, and each try counts. */
    public enum Cause {
        WRONG_TOKEN,
        BAD_BODY,
        BAD_TOPIC,
        TOO_LARGE,
        /** A QoS 0 message still waited for room when its connection ended, and no broker sends one twice. */
        ABANDONED,
        FULL,
        UNAVAILABLE
    }

    /** Of the same source on two nodes together. A node that runs none of its connections has no say in its state. */
    public SourceStatus plus(SourceStatus other) {
        SourceStatus worst = Collections.max(
                List.of(this, other),
                Comparator.comparing((SourceStatus each) -> each.connections > 0)
                        .thenComparing(SourceStatus::state)
                        .thenComparingLong(each -> -each.sinceMs));
        SourceStatus failedLast = other.lastErrorAtMs > lastErrorAtMs ? other : this;
        Map<Cause, Long> causes = new HashMap<>(rejected);
        other.rejected.forEach((cause, count) -> causes.merge(cause, count, Long::sum));
        return new SourceStatus(
                name,
                type,
                address,
                worst.state,
                worst.sinceMs,
                connections + other.connections,
                connected + other.connected,
                failedLast.lastError,
                failedLast.lastErrorAtMs,
                Math.max(lastReceivedAtMs, other.lastReceivedAtMs),
                received + other.received,
                unmatched + other.unmatched,
                unmatchedKept + other.unmatchedKept,
                Stream.concat(unmatchedTopics.stream(), other.unmatchedTopics.stream())
                        .distinct()
                        .limit(SourceMeter.RECENT_TOPICS)
                        .toList(),
                causes,
                otherEvents + other.otherEvents);
    }

    public ObjectNode toJson() {
        ObjectNode json = Json.object()
                .put("name", name)
                .put("type", type)
                .put("address", address)
                .put("state", Fields.word(state))
                .put("since", Times.format(sinceMs))
                .put("connections", connections)
                .put("connected", connected)
                .put("last_error", lastError)
                .put("last_error_at", lastError == null ? null : Times.format(lastErrorAtMs))
                .put("last_received_at", lastReceivedAtMs == 0 ? null : Times.format(lastReceivedAtMs))
                .put("received", received)
                .put("unmatched", unmatched)
                .put("unmatched_kept", unmatchedKept)
                .put("other_events", otherEvents);
        unmatchedTopics.forEach(json.putArray("unmatched_topics")::add);
        ObjectNode causes = json.putObject("rejected");
        for (Cause cause : Cause.values()) {
            causes.put(Fields.word(cause), rejected.getOrDefault(cause, 0L));
        }
        return json;
    }
}
