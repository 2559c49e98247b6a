package sluice.insight.incident;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sluice.engine.admin.CureAdmin;
import sluice.engine.state.AuditLog;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Say;
import sluice.setting.Text;

/** An incident in full: with what people did meanwhile, and as a post-mortem in Markdown. */
public final class Report {
    private static final Pattern MARKUP = Pattern.compile("[\\\\`*_\\[\\]<>|~&@#$]");

    private Report() {}

    /**
     * @param incident as {@link Incident#toJson} gives it
     * @param audit entries about its queue
     */
    public static ObjectNode of(ObjectNode incident, List<AuditLog.Entry> audit, long leadMs) {
        long fromMs = timeOf(incident, "started_at") - leadMs;
        long toMs = incident.hasNonNull("ended_at") ? timeOf(incident, "ended_at") : Long.MAX_VALUE;
        Stream<JsonNode> actions = audit.stream()
                .filter(entry -> entry.atMs() >= fromMs
                        && entry.atMs() <= toMs
                        && !entry.actor().equals(CureAdmin.ACTOR))
                .filter(entry -> entry.group().isEmpty()
                        || entry.group().equals(incident.path("group").asText()))
                .sorted(Comparator.comparingLong(AuditLog.Entry::id))
                .map(Report::action);
        List<JsonNode> timeline = Stream.concat(
                        actions, incident.path("timeline").valueStream())
                .sorted(Comparator.comparingLong(event -> timeOf(event, "at")))
                .toList();
        incident.putArray("timeline").addAll(timeline);
        return incident.put("markdown", markdown(incident));
    }

    private static long timeOf(JsonNode json, String field) {
        return Instant.parse(json.path(field).asText()).toEpochMilli();
    }

    private static JsonNode action(AuditLog.Entry entry) {
        String text = entry.action() + " " + Text.cut(entry.detail().toString(), 300);
        return new Event(entry.atMs(), Event.Type.ACTION, new Phrase(text, text), null, null, entry.detail(), null)
                .toJson()
                .put("actor", entry.actor())
                .put("action", entry.action());
    }

    private static String markdown(JsonNode incident) {
        String end = incident.hasNonNull("ended_at")
                ? incident.path("ended_at").asText() + ", after "
                        + Say.time((double) (timeOf(incident, "ended_at") - timeOf(incident, "started_at")))
                                .en()
                : "not yet";
        StringBuilder out = new StringBuilder(String.format(
                Locale.ROOT,
                """
                # Incident in %s/%s

                - **Started:** %s
                - **Ended:** %s
                - **Cause:** `%s`. %s
                - **Messages:** %,d late, %,d lost, %,d dead-lettered; the lag peaked at %,d

                ## Evidence

                """,
                text(incident.path("queue")),
                text(incident.path("group")),
                incident.path("started_at").asText(),
                end,
                incident.path("cause").asText("unknown"),
                text(incident.path("summary")),
                incident.path("late").asLong(),
                incident.path("lost").asLong(),
                incident.path("dead").asLong(),
                incident.path("peak_lag").asLong()));
        incident.at("/finding/evidence").forEachEntry((name, value) -> {
            if (!value.isNull() && !(value.isContainerNode() && value.isEmpty())) {
                out.append("- `").append(name).append("`: ").append(text(value)).append('\n');
            }
        });
        out.append("\n## Timeline\n\n| Time | Who | What |\n|---|---|---|\n");
        incident.path("timeline")
                .forEach(event -> out.append("| %s | %s | %s |\n"
                        .formatted(
                                event.path("at").asText(),
                                event.hasNonNull("actor") ? text(event.path("actor")) : "doctor",
                                text(event.path("summary")))));
        return out.toString();
    }

    /** Names and errors come from clients, so nothing in them may become markup. */
    private static String text(JsonNode value) {
        String plain = value.isValueNode() ? value.asText() : value.toString();
        return MARKUP.matcher(plain.replaceAll("\\p{Cntrl}", " ")).replaceAll("\\\\$0");
    }
}
