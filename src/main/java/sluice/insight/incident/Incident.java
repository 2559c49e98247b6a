package sluice.insight.incident;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Stretch;
import sluice.queue.group.Activity;
import sluice.queue.progress.Totals;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/** One spell of trouble in one group, from the first warning that held until the group is well without help. */
public final class Incident {
    /** Past this many, no new finding is noted and the autopilot takes no new step. It still takes its cures back. */
    private static final int MAX_EVENTS = 100;

    /** What it has cost so far. The shard's counters start again with the shard, so their rises are added up here. */
    private record Cost(long late, long lost, long dead) {
        static Cost counted(GroupCase group) {
            Totals totals = group.group().totals();
            return new Cost(
                    group.group().activity().late(),
                    totals.expired() + totals.evicted() + group.queue().totals().shed(),
                    totals.dead());
        }

        Cost plusRise(Cost from, Cost to) {
            return new Cost(
                    late + Math.max(0, to.late - from.late),
                    lost + Math.max(0, to.lost - from.lost),
                    dead + Math.max(0, to.dead - from.dead));
        }
    }

    private final String id;
    private final int groupId;
    private final String queue;
    private final String group;
    private final List<Event> events = new ArrayList<>();

    private final Map<Code, Integer> samplesLed = new HashMap<>();

    private @Nullable Finding cause;
    private long peakLag;
    private Cost cost = new Cost(0, 0, 0);
    private @Nullable Cost lastCounted;
    private long changes;

    private Incident(String id, int groupId, String queue, String group) {
        this.id = id;
        this.groupId = groupId;
        this.queue = queue;
        this.group = group;
    }

    /** @param cause null if all that is known is that the autopilot has cures in force */
    static Incident open(GroupCase group, @Nullable Finding cause, long sinceMs) {
        Incident incident =
                new Incident(sinceMs + "-" + group.group().id(), group.group().id(), group.queueName(), group.name());
        incident.cause = cause;
        incident.add(
                cause == null
                        ? Event.of(
                                sinceMs,
                                Event.Type.STARTED,
                                new Phrase("The autopilot still had cures in force.", "自动驾驶仍有措施在生效。"),
                                null)
                        : Event.of(sinceMs, Event.Type.STARTED, cause.summary(), cause.code()));
        // The trouble is older than the warning that has held.
        Stretch since =
                group.whole().ending(group.nowMs() - sinceMs + group.window().recentMs());
        incident.cost = new Cost(
                since.count(Activity.Counts::late),
                since.total(Totals::expired) + since.total(Totals::evicted),
                since.total(Totals::dead));
        return incident;
    }

    public String id() {
        return id;
    }

    int groupId() {
        return groupId;
    }

    public String queue() {
        return queue;
    }

    public String group() {
        return group;
    }

    public List<Event> events() {
        return Collections.unmodifiableList(events);
    }

    public long startedAtMs() {
        return events.get(0).atMs();
    }

    /** Null while it is open. */
    public @Nullable Long endedAtMs() {
        Event last = events.get(events.size() - 1);
        return last.type() == Event.Type.ENDED ? last.atMs() : null;
    }

    public long dead() {
        return cost.dead();
    }

    public boolean isFull() {
        return events.size() >= MAX_EVENTS;
    }

    /** Rises with each event, so that a store can tell what it has to write. */
    long changes() {
        return changes;
    }

    public void add(Event event) {
        events.add(event);
        changes++;
    }

    /** The latest event of a kind; null if there is none. */
    public @Nullable Event last(Predicate<Event> wanted) {
        return events.stream().filter(wanted).reduce((earlier, later) -> later).orElse(null);
    }

    void count(GroupCase now) {
        Cost counted = Cost.counted(now);
        cost = lastCounted == null ? cost : cost.plusRise(lastCounted, counted);
        lastCounted = counted;
        peakLag = Math.max(peakLag, now.group().lag());
    }

    /** Notes the doctor's first finding, once for each code. The incident's cause is the one that has led the longest, and is no mere effect. */
    void diagnose(Finding finding, long nowMs) {
        int led = samplesLed.merge(finding.code(), finding.code().link() == null ? 0 : 1, Integer::sum);
        if (cause == null || led > samplesLed.getOrDefault(cause.code(), 0)) {
            cause = finding;
        }
        if (!isFull() && last(event -> !event.type().isOfAutopilot() && event.finding() == finding.code()) == null) {
            add(Event.of(nowMs, Event.Type.DIAGNOSED, finding.summary(), finding.code()));
        }
    }

    /** Without the evidence and the timeline. */
    public ObjectNode toBriefJson() {
        Long endedAtMs = endedAtMs();
        Phrase summary = cause == null ? events.get(0).summary() : cause.summary();
        return Json.object()
                .put("id", id)
                .put("queue", queue)
                .put("group", group)
                .put("state", endedAtMs == null ? "open" : "ended")
                .put("started_at", Times.format(startedAtMs()))
                .put("ended_at", endedAtMs == null ? null : Times.format(endedAtMs))
                .put("cause", cause == null ? null : Fields.word(cause.code()))
                .put("summary", summary.en())
                .put("summary_zh", summary.zh())
                .put("peak_lag", peakLag)
                .put("late", cost.late())
                .put("lost", cost.lost())
                .put("dead", cost.dead());
    }

    public ObjectNode toJson() {
        ObjectNode out = toBriefJson().set("finding", cause == null ? null : cause.toJson());
        events.stream().map(Event::toJson).forEach(out.putArray("timeline")::add);
        return out;
    }

    public ObjectNode toStoredJson() {
        return toJson().put("group_id", groupId);
    }

    public static Incident fromStoredJson(JsonNode in) {
        Incident incident = new Incident(
                in.path("id").asText(),
                in.path("group_id").asInt(),
                in.path("queue").asText(),
                in.path("group").asText());
        in.path("timeline").forEach(event -> incident.events.add(Event.fromJson(event)));
        incident.cause = in.hasNonNull("finding") ? Finding.fromJson(in.path("finding")) : null;
        if (incident.cause != null && incident.cause.code().link() != null) {
            // What a restart itself causes must not replace the cause that was found before it.
            incident.samplesLed.put(incident.cause.code(), Integer.MAX_VALUE / 2);
        }
        incident.peakLag = in.path("peak_lag").asLong();
        incident.cost = new Cost(
                in.path("late").asLong(),
                in.path("lost").asLong(),
                in.path("dead").asLong());
        return incident;
    }
}
