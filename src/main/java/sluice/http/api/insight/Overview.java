package sluice.http.api.insight;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.http.rest.Paging;
import sluice.http.rest.Schema;
import sluice.insight.Diagnosis;
import sluice.insight.GroupProgress;
import sluice.insight.alert.Alert;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Severity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.Reading;
import sluice.insight.trend.ServerCase;
import sluice.setting.Fields;
import sluice.setting.Json;

/** All that the dashboard's first page shows, from one diagnosis. */
final class Overview {

    private static final int SPARKLINE_POINTS = 20;
    private static final int ALERTS_ON_A_PAGE = 10;

    static final Schema SCHEMA = Schema.object()
            .field(
                    "queues",
                    Schema.object()
                            .fields(Schema.TEXT, "queue", "topic_filter")
                            .field("is_lastvalue", Schema.BOOLEAN)
                            .fields(Schema.INTEGER, "messages", "bytes")
                            .field("in_rate", Schema.NUMBER)
                            .list())
            .field(
                    "groups",
                    ProgressJson.PROGRESS
                            .field("sparkline", Schema.INTEGER.list().about("The lag over the last doctor.window"))
                            .field(
                                    "finding",
                                    InsightSchemas.FINDING.orNull().about("The first about this group or its queue"))
                            .list())
            .field("findings", InsightSchemas.FINDING.list().about("Those that are about no one group"))
            .field("alerts", InsightSchemas.ALERT.list().about("Those firing; with a limit, the first ten"))
            .field(
                    "disk",
                    Schema.object()
                            .fields(Schema.INTEGER, "free_bytes", "min_free_bytes")
                            .field("used_bytes", Schema.INTEGER.about("By the queues' messages"))
                            .fields(Schema.NUMBER, "commit_ms", "busy_share"))
            .field(
                    "totals",
                    Schema.object()
                            .fields(
                                    Schema.INTEGER,
                                    "groups",
                                    "warning",
                                    "critical",
                                    "lag",
                                    "oldest_age_ms",
                                    "alerts",
                                    "dead_letters")
                            .fields(Schema.NUMBER, "in_rate", "out_rate")
                            .about("Of all groups, whatever the page"))
            .field(
                    "meta",
                    Schema.object()
                            .fields(Schema.INTEGER, "count", "page")
                            .field("missing_shards", Schema.INTEGER.list())
                            .about("The rows that match, and the page given"));

    static final Schema QUERY = Schema.object()
            .field(
                    "limit",
                    Schema.between(1, Paging.MAX_LIMIT)
                            .about("Gives one page of this many rows, the worst first; all unless given"))
            .field("page", Schema.INTEGER.about("From 1. One past the end gives the last"))
            .field("search", Schema.TEXT.about("Only rows with this text in their queue, group or topic filter"));

    /** A group, or a queue that has none. */
    private record Row(
            QueueCase queue,
            @Nullable GroupCase group,
            @Nullable Finding finding) {
        int urgency() {
            return finding == null
                    ? 0
                    : switch (finding.severity()) {
                        case ADVICE -> 1;
                        case WARNING -> 2;
                        case CRITICAL -> 3;
                    };
        }

        /** 0 while consumers keep up, so that healthy rows stay in the order of their names. */
        long backlog() {
            return group != null
                            && (group.growing()
                                    || group.spec().paused()
                                    || group.consumers() == 0
                                    || group.oldestAgeMs() > PASSING_MS + 2 * group.serviceMs())
                    ? group.group().lag()
                    : 0;
        }

        String text() {
            return queue.name() + " " + (group == null ? "" : group.name()) + " "
                    + queue.spec().filter();
        }
    }

    /** A backlog younger than this is only passing through. The dashboard has the same figure. */
    private static final long PASSING_MS = 5000;

    private static final Pattern DIGITS = Pattern.compile("\\d+");

    private final long limit;
    private final long page;
    private final String search;

    Overview(Fields query) {
        limit = query.has("limit") ? Paging.limit(query) : Integer.MAX_VALUE;
        page = query.integer("page", 1, 1, Integer.MAX_VALUE);
        search = query.text("search", "").strip().toLowerCase(Locale.ROOT);
    }

    void write(Diagnosis diagnosis, List<Alert> alerts, JsonGenerator json) throws IOException {
        List<Row> all = rows(diagnosis);
        List<Row> matching = all.stream()
                .filter(row ->
                        search.isEmpty() || row.text().toLowerCase(Locale.ROOT).contains(search))
                .toList();
        long pageShown = Math.min(page, Math.max(1, (matching.size() + limit - 1) / limit));
        List<Row> shown = limit == Integer.MAX_VALUE
                ? matching
                : worstFirst(matching)
                        .skip((pageShown - 1) * limit)
                        .limit(limit)
                        .toList();
        Map<String, QueueCase> queues = new LinkedHashMap<>();
        shown.forEach(row -> queues.put(row.queue().name(), row.queue()));
        Reports.array(json, "queues", queues.values().stream().map(Overview::queue));
        Reports.array(
                json,
                "groups",
                shown.stream()
                        .flatMap(row ->
                                Stream.ofNullable(row.group()).map(group -> group(group, row.finding(), diagnosis))));
        Reports.array(
                json,
                "findings",
                diagnosis.findings().stream()
                        .filter(finding -> finding.group() == null)
                        .filter(finding -> finding.queue() == null
                                || shown.size() == all.size()
                                || queues.containsKey(finding.queue()))
                        .map(Finding::toJson));
        List<Alert> firing = alerts.stream().filter(Alert::firing).toList();
        Reports.array(
                json,
                "alerts",
                firing.stream()
                        .limit(limit == Integer.MAX_VALUE ? limit : ALERTS_ON_A_PAGE)
                        .map(Alert::toJson));
        json.writeObjectField("disk", disk(diagnosis.server()));
        json.writeObjectField("totals", totals(diagnosis.server(), all).put("alerts", firing.size()));
        ObjectNode meta = Json.object().put("count", matching.size()).put("page", pageShown);
        diagnosis
                .server()
                .now()
                .shards()
                .missing()
                .forEach(each -> meta.withArrayProperty("missing_shards").add(each.shard()));
        json.writeObjectField("meta", meta);
    }

    private static List<Row> rows(Diagnosis diagnosis) {
        List<Row> rows = new ArrayList<>();
        for (QueueCase queue : diagnosis.server().queues()) {
            List<Finding> findings = diagnosis.findingsOf(queue.name());
            if (queue.groups().isEmpty()) {
                rows.add(new Row(queue, null, findings.stream().findFirst().orElse(null)));
            }
            for (GroupCase group : queue.groups()) {
                rows.add(new Row(
                        queue,
                        group,
                        findings.stream()
                                .filter(finding -> finding.concerns(queue.name(), group.name()))
                                .findFirst()
                                .orElse(null)));
            }
        }
        return rows;
    }

    private static Stream<Row> worstFirst(List<Row> rows) {
        Map<String, String> sortKeys = new HashMap<>();
        return rows.stream()
                .sorted(Comparator.comparingInt(Row::urgency)
                        .thenComparingLong(Row::backlog)
                        .reversed()
                        .thenComparing(
                                row -> sortKeys.computeIfAbsent(row.queue().name(), Overview::sortKey)));
    }

    /** Puts a number's length before it, so that q2 sorts before q10. */
    private static String sortKey(String name) {
        return DIGITS.matcher(name.toLowerCase(Locale.ROOT))
                .replaceAll(number -> "%03d$0".formatted(number.group().length()));
    }

    private static ObjectNode totals(ServerCase server, List<Row> rows) {
        Map<Severity, Long> bySeverity = rows.stream()
                .filter(row -> row.group() != null)
                .flatMap(row -> Stream.ofNullable(row.finding()))
                .collect(Collectors.groupingBy(Finding::severity, Collectors.counting()));
        return Json.object()
                .put("groups", server.groups().count())
                .put("warning", bySeverity.getOrDefault(Severity.WARNING, 0L))
                .put("critical", bySeverity.getOrDefault(Severity.CRITICAL, 0L))
                .put(
                        "lag",
                        server.groups().mapToLong(each -> each.group().lag()).sum())
                .put(
                        "oldest_age_ms",
                        server.groups().mapToLong(GroupCase::oldestAgeMs).max().orElse(0))
                .put(
                        "dead_letters",
                        server.groups()
                                .mapToLong(each -> each.group().deadLetters())
                                .sum())
                .put(
                        "in_rate",
                        ProgressJson.rounded(
                                server.groups().mapToDouble(GroupCase::inRate).sum()))
                .put(
                        "out_rate",
                        ProgressJson.rounded(
                                server.groups().mapToDouble(GroupCase::outRate).sum()));
    }

    private static ObjectNode disk(ServerCase server) {
        return Json.object()
                .put("free_bytes", server.now().disk().freeBytes())
                .put("min_free_bytes", server.now().disk().minFreeBytes())
                .put(
                        "used_bytes",
                        server.queues().stream()
                                .mapToLong(queue -> queue.sample().snapshot().bytes())
                                .sum())
                .put("commit_ms", ProgressJson.rounded(server.commitMs()))
                .put("busy_share", ProgressJson.rounded(server.diskBusyShare()));
    }

    private static ObjectNode queue(QueueCase queue) {
        return Json.object()
                .put("queue", queue.name())
                .put("topic_filter", queue.spec().filter().toString())
                .put("is_lastvalue", queue.spec().lastValue())
                .put("messages", queue.sample().snapshot().messages())
                .put("bytes", queue.sample().snapshot().bytes())
                .put("in_rate", ProgressJson.rounded(queue.inRate()));
    }

    private static ObjectNode group(GroupCase group, @Nullable Finding finding, Diagnosis diagnosis) {
        ObjectNode out = GroupProgress.toJson(group);
        List<Reading> readings = group.whole().readings();
        ArrayNode sparkline = out.putArray("sparkline");
        int stride = (readings.size() + SPARKLINE_POINTS - 1) / SPARKLINE_POINTS;
        for (int each = (readings.size() - 1) % stride; each < readings.size() - 1; each += stride) {
            sparkline.add(readings.get(each).totals().lag());
        }
        sparkline.add(group.group().lag());
        return out.set(
                "finding", finding == null ? null : diagnosis.inFull(finding).toJson());
    }
}
