package sluice.insight.incident;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import sluice.engine.admin.CureAdmin;
import sluice.insight.finding.Code;
import sluice.insight.finding.Phrase;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/**
 * One line of an incident's timeline.
 *
 * @param change of a step, what it put in force; of a person's action, the audit log's detail
 * @param before the figures just before a step, or before it was taken back
 */
public record Event(
        long atMs,
        Type type,
        Phrase summary,
        @Nullable Code finding,
        @Nullable Cure cure,
        @Nullable JsonNode change,
        @Nullable JsonNode before) {
    public enum Type {
        STARTED,
        /** The doctor names another cause. */
        DIAGNOSED,
        APPLIED,
        WOULD_APPLY,
        KEPT,
        TAKEN_BACK,
        /** A person's edit has ended a cure, or ruled it out. */
        OVERRULED,
        NO_CURE,
        /** From the audit log. */
        ACTION,
        ENDED;

        public boolean isOfAutopilot() {
            return this != STARTED && this != DIAGNOSED && this != ACTION && this != ENDED;
        }
    }

    public static Event of(long atMs, Type type, Phrase summary, @Nullable Code finding) {
        return new Event(atMs, type, summary, finding, null, null, null);
    }

    static Event fromJson(JsonNode in) {
        return new Event(
                Instant.parse(in.path("at").asText()).toEpochMilli(),
                Fields.constant(Type.class, in.path("event").asText()),
                Phrase.fromJson(in, "summary"),
                in.hasNonNull("finding")
                        ? Fields.constant(Code.class, in.path("finding").asText())
                        : null,
                in.hasNonNull("cure")
                        ? Fields.constant(Cure.class, in.path("cure").asText())
                        : null,
                in.hasNonNull("change") ? in.path("change") : null,
                in.hasNonNull("before") ? in.path("before") : null);
    }

    public ObjectNode toJson() {
        ObjectNode out = Json.object()
                .put("at", Times.format(atMs))
                .put("event", Fields.word(type))
                .put("actor", type.isOfAutopilot() ? CureAdmin.ACTOR : null)
                .put("cure", cure == null ? null : Fields.word(cure))
                .put("finding", finding == null ? null : Fields.word(finding))
                .put("summary", summary.en())
                .put("summary_zh", summary.zh());
        out.set("change", change);
        return out.set("before", before);
    }
}
