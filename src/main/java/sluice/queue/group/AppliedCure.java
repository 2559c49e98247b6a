package sluice.queue.group;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/**
 * A cure that the autopilot has in force.
 *
 * @param finding the code of the finding that it answers
 * @param sinceMs a wall time
 * @param change a merge patch over the settings of the group or, if the cure {@linkplain Cure#isOfQueue is of it}, the queue
 */
public record AppliedCure(Cure cure, String finding, long sinceMs, JsonNode change) {
    static AppliedCure fromJson(JsonNode in) {
        return new AppliedCure(
                Fields.constant(Cure.class, in.path("cure").asText()),
                in.path("finding").asText(),
                Instant.parse(in.path("since").asText()).toEpochMilli(),
                in.path("change"));
    }

    public ObjectNode toJson() {
        return Json.object()
                .put("cure", Fields.word(cure))
                .put("finding", finding)
                .put("since", Times.format(sinceMs))
                .set("change", change);
    }
}
