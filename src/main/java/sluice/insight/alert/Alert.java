package sluice.insight.alert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Severity;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/**
 * One firing of a rule.
 *
 * @param id the same when it fires and when it resolves
 * @param finding the doctor's explanation; null if it has none
 * @param resolvedAtMs null while it fires
 * @param notice whether it only tells of something, such as a step of the autopilot. It is then not listed, and never resolves
 */
public record Alert(
        String id,
        String rule,
        @Nullable String queue,
        @Nullable String group,
        Phrase summary,
        @Nullable Finding finding,
        long firedAtMs,
        @Nullable Long resolvedAtMs,
        boolean notice) {
    public static Alert notice(String id, String rule, String queue, String group, Phrase summary, long atMs) {
        return new Alert(id, rule, queue, group, summary, null, atMs, null, true);
    }

    public boolean firing() {
        return resolvedAtMs == null;
    }

    public String state() {
        return notice ? "notice" : firing() ? "firing" : "resolved";
    }

    /** An alert is at least a warning, whatever its finding. */
    public Severity severity() {
        return finding != null && finding.severity() == Severity.CRITICAL ? Severity.CRITICAL : Severity.WARNING;
    }

    Alert resolved(long nowMs) {
        return new Alert(id, rule, queue, group, summary, finding, firedAtMs, nowMs, false);
    }

    /** When it fired, or resolved if it has. */
    long changedAtMs() {
        return resolvedAtMs == null ? firedAtMs : resolvedAtMs;
    }

    static Alert fromJson(JsonNode in) {
        return new Alert(
                in.path("id").asText(),
                in.path("rule").asText(),
                in.path("queue").textValue(),
                in.path("group").textValue(),
                Phrase.fromJson(in, "summary"),
                in.hasNonNull("finding") ? Finding.fromJson(in.path("finding")) : null,
                Instant.parse(in.path("fired_at").asText()).toEpochMilli(),
                in.hasNonNull("resolved_at")
                        ? Instant.parse(in.path("resolved_at").asText()).toEpochMilli()
                        : null,
                in.path("state").asText().equals("notice"));
    }

    public ObjectNode toJson() {
        return Json.object()
                .put("id", id)
                .put("rule", rule)
                .put("state", state())
                .put("severity", Fields.word(severity()))
                .put("queue", queue)
                .put("group", group)
                .put("summary", summary.en())
                .put("summary_zh", summary.zh())
                .put("fired_at", Times.format(firedAtMs))
                .put("resolved_at", resolvedAtMs == null ? null : Times.format(resolvedAtMs))
                .set("finding", finding == null ? null : finding.toJson());
    }
}
