package sluice.queue.spec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Units;

/**
 * The field {@code before} of a purge or a reset: the offset from which messages are left alone.
 *
 * @param offsets for each part of the queue; empty for no limit
 */
public record Before(List<Long> offsets) {
    public static final String FIELD = "before";
    public static final Before END = new Before(List.of());

    public static Before parse(Fields in, boolean partitioned) {
        if (!in.has(FIELD)) {
            return END;
        }
        if (!partitioned) {
            return new Before(List.of(in.integer(FIELD, 0, 0, Units.INFINITE)));
        }
        JsonNode list = in.raw(FIELD);
        if (list.isEmpty()
                || !list.isArray()
                || !list.valueStream()
                        .allMatch(each -> each.isIntegralNumber() && each.canConvertToLong() && each.asLong() >= 0)) {
            throw in.bad(FIELD, Problem.OFFSET_FOR_EACH_PARTITION.with());
        }
        return new Before(list.valueStream().map(JsonNode::asLong).toList());
    }

    /** A part that was added after the list was made has only later messages. */
    public long of(int part) {
        return offsets.isEmpty() ? Units.INFINITE : part < offsets.size() ? offsets.get(part) : 0;
    }

    /** As the pin of a dry run. */
    public ObjectNode toJson() {
        return Json.object().set(FIELD, Json.MAPPER.valueToTree(offsets.size() == 1 ? offsets.get(0) : offsets));
    }
}
