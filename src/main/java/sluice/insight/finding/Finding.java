package sluice.insight.finding;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;

/**
 * One thing that the doctor says.
 *
 * @param queue null if it is about the whole server
 * @param group null if it is about a whole queue, or the server
 * @param weight how much it explains, against findings whose codes have the same rank
 * @param onlyQueues those that a finding about the server affects; null if it may affect any
 */
public record Finding(
        Code code,
        Severity severity,
        @Nullable String queue,
        @Nullable String group,
        Phrase summary,
        ObjectNode evidence,
        List<Action> actions,
        double weight,
        @Nullable Set<String> onlyQueues) {

    private static final ObjectNode NO_EVIDENCE = Json.object();

    /** The root cause first, and advice last. */
    public static final Comparator<Finding> ORDER = Comparator.<Finding, Boolean>comparing(
                    finding -> finding.severity == Severity.ADVICE)
            // A full disk refuses publishers, whatever else is wrong.
            .thenComparingInt(finding -> finding.code == Code.DISK_FILLING && finding.severity == Severity.CRITICAL
                    ? -1
                    : finding.code.rank())
            .thenComparing(Comparator.comparingDouble(Finding::weight).reversed())
            .thenComparing(Finding::code);

    /** Whether it is about this group, its queue or the whole server. */
    public boolean concerns(String ofQueue, String ofGroup) {
        return concerns(ofQueue) && (group == null || group.equals(ofGroup));
    }

    public boolean concerns(String ofQueue) {
        return queue == null ? onlyQueues == null || onlyQueues.contains(ofQueue) : queue.equals(ofQueue);
    }

    /** Only what orders and counts it, in a fraction of the memory. */
    public Finding withoutText() {
        return new Finding(code, severity, queue, group, Phrase.NONE, NO_EVIDENCE, List.of(), weight, onlyQueues);
    }

    /** Reads what {@link #toJson} wrote, which has no weight. */
    public static Finding fromJson(JsonNode in) {
        return new Finding(
                Fields.constant(Code.class, in.path("code").asText()),
                Fields.constant(Severity.class, in.path("severity").asText()),
                in.path("queue").textValue(),
                in.path("group").textValue(),
                Phrase.fromJson(in, "summary"),
                (ObjectNode) in.path("evidence"),
                in.path("actions").valueStream().map(Action::fromJson).toList(),
                1,
                null);
    }

    public ObjectNode toJson() {
        ObjectNode out = Json.object()
                .put("code", Fields.word(code))
                .put("severity", Fields.word(severity))
                .put("queue", queue)
                .put("group", group)
                .put("summary", summary.en())
                .put("summary_zh", summary.zh());
        out.set("evidence", evidence);
        out.putArray("actions").addAll(actions.stream().map(Action::toJson).toList());
        return out;
    }
}
