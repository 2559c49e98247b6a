package sluice.queue.spec;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;

/**
 * A queue's fields that only EMQX reads. No rule looks at them. They are stored with the queue because EMQX's clients
 * expect to read back what they wrote.
 */
public record EmqxTuning(Map<String, Long> values) {
    private static final Map<String, Long> DURATIONS = Map.of(
            "consumer_max_inactive", 30_000L,
            "ping_interval", 10_000L,
            "redispatch_interval", 100L,
            "busy_session_retry_interval", 100L,
            "consumer_persistence_interval", 10_000L);
    private static final Map<String, Long> COUNTS =
            Map.of("local_max_inflight", 10L, "stream_max_buffer_size", 2000L, "stream_max_unacked", 1000L);

    public static final EmqxTuning DEFAULT = read(new Fields(Json.object(), ""));

    static EmqxTuning read(Fields in) {
        Map<String, Long> values = new TreeMap<>();
        DURATIONS.forEach((field, fallback) -> values.put(field, in.durationMs(field, fallback, 0)));
        COUNTS.forEach((field, fallback) -> values.put(field, in.integer(field, fallback, 0, Units.INFINITE)));
        return new EmqxTuning(Collections.unmodifiableMap(values));
    }

    /** The fields that were given a value of their own, to no effect. */
    List<String> changed() {
        return values.entrySet().stream()
                .filter(field -> !field.getValue().equals(DEFAULT.values.get(field.getKey())))
                .map(Map.Entry::getKey)
                .toList();
    }

    ObjectNode addTo(ObjectNode queue) {
        values.forEach(queue::put);
        return queue;
    }
}
