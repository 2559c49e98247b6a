package sluice.insight.incident;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.finding.Severity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Window;

/** Opens an incident when a warning about a group has held, and ends it once the group has been well for a window. */
public final class Incidents {
    private static final int MAX_ENDED = 200;

    /** Each holds a finding in memory. Past this many, only a group with an autopilot gets one. */
    private static final int MAX_OPEN = 500;

    /** The findings that open an incident though they slow nothing. */
    private static final Set<Code> HARMS =
            Set.of(Code.DEADLINE_AT_RISK, Code.DATA_EXPIRING, Code.DEAD_LETTERS_GROWING, Code.MESSAGES_DROPPED);

    /**
     * An open incident at one sample.
     *
     * @param held the warnings about its group that have lasted, the root cause first
     * @param calmMs for how long the group has had no warning and no backlog
     */
    public record State(Incident incident, GroupCase group, List<Finding> held, long calmMs) {}

    /** @param saved the incidents to write, by id; null for one to delete */
    public record Writes(Map<String, @Nullable JsonNode> saved) {}

    /** What is known of a group that has a warning or an incident. */
    private static final class Watched {
        /** By code, since when the warning has stood. */
        final Map<Code, Long> sinceMs = new EnumMap<>(Code.class);

        /** By code, when it was last seen. A warning outlasts a lapse of one sample. */
        final Map<Code, Long> seenMs = new EnumMap<>(Code.class);

        long troubledAtMs;

        @Nullable
        Incident incident;
    }

    private record Stored(long changes, long atMs) {}

    private final Map<Integer, Watched> watched = new HashMap<>();

    /** The oldest first. */
    private final Map<String, Incident> all = new LinkedHashMap<>();

    private final Map<String, Stored> stored = new HashMap<>();
    private int open;

    /** Takes up the incidents of an earlier run, before the first sample. */
    public void restore(List<Incident> earlier) {
        earlier.stream().sorted(Comparator.comparingLong(Incident::startedAtMs)).forEach(incident -> {
            all.put(incident.id(), incident);
            stored.put(incident.id(), new Stored(incident.changes(), 0));
            if (incident.endedAtMs() == null) {
                watched.computeIfAbsent(incident.groupId(), id -> new Watched()).incident = incident;
                open++;
            }
        });
    }

    /**
     * Returns null unless the group has an open incident.
     *
     * @param findings those that concern the group, the root cause first
     */
    public @Nullable State observe(GroupCase group, List<Finding> findings) {
        List<Finding> warnings = findings.stream()
                .filter(each -> each.severity() != Severity.ADVICE
                        && (each.code().link() != null || HARMS.contains(each.code())))
                .toList();
        boolean troubled = warnings.stream().anyMatch(each -> each.group() != null);
        boolean hasCures = !group.group().cures().isEmpty();
        Watched known = watched.get(group.group().id());
        if (!troubled && !hasCures && (known == null || known.incident == null)) {
            watched.remove(group.group().id());
            return null;
        }
        known = watched.computeIfAbsent(group.group().id(), id -> new Watched());
        long nowMs = group.nowMs();
        List<Finding> held = held(known, warnings, group);
        if (troubled || hasBacklog(group) || known.troubledAtMs == 0 || known.troubledAtMs > nowMs) {
            known.troubledAtMs = nowMs;
        }
        Incident incident = known.incident;
        if (incident == null) {
            boolean lasting = held.stream().anyMatch(each -> each.group() != null);
            if (!hasCures && (!lasting || (open >= MAX_OPEN && group.spec().autopilot() == null))) {
                return null;
            }
            incident = Incident.open(
                    group,
                    held.isEmpty() ? null : held.get(0),
                    known.sinceMs.values().stream().reduce(nowMs, Math::min));
            known.incident = incident;
            all.put(incident.id(), incident);
            open++;
        }
        incident.count(group);
        if (!held.isEmpty()) {
            incident.diagnose(held.get(0), nowMs);
        }
        return new State(incident, group, held, nowMs - known.troubledAtMs);
    }

    private static List<Finding> held(Watched known, List<Finding> warnings, GroupCase group) {
        long nowMs = group.nowMs();
        for (Finding warning : warnings) {
            known.sinceMs.merge(warning.code(), nowMs, Math::min);
            known.seenMs.put(warning.code(), nowMs);
        }
        known.seenMs
                .values()
                .removeIf(
                        seenMs -> Math.abs(nowMs - seenMs) > 2 * group.window().stepMs());
        known.sinceMs.keySet().retainAll(known.seenMs.keySet());
        return warnings.stream()
                .filter(each -> nowMs - known.sinceMs.getOrDefault(each.code(), nowMs)
                        >= group.window().recentMs())
                .toList();
    }

    private static boolean hasBacklog(GroupCase group) {
        return group.deliverable() > 0
                && group.oldestAgeMs() > group.window().recentMs()
                && group.deliverable() > group.whole().inRate();
    }

    public void end(Incident incident, long nowMs, Phrase summary) {
        incident.add(Event.of(nowMs, Event.Type.ENDED, summary, null));
        watched.remove(incident.groupId());
        open--;
        if (all.size() - open > MAX_ENDED) {
            all.values().stream()
                    .filter(each -> each.endedAtMs() != null)
                    .min(Comparator.comparingLong(each -> requireNonNull(each.endedAtMs())))
                    .ifPresent(oldest -> all.remove(oldest.id()));
        }
    }

    /** Ends the incidents of the groups that have been deleted. */
    public void retain(Predicate<Integer> groupExists, Set<String> unseenQueues, long nowMs) {
        for (Map.Entry<Integer, Watched> each : List.copyOf(watched.entrySet())) {
            Incident incident = each.getValue().incident;
            if (groupExists.test(each.getKey()) || (incident != null && unseenQueues.contains(incident.queue()))) {
                continue;
            }
            watched.remove(each.getKey());
            if (incident != null) {
                end(incident, nowMs, new Phrase("The group was deleted.", "消费组已被删除。"));
            }
        }
    }

    /** What has to be stored: each new event at once, and the counts of an open incident once a window. */
    public Writes writes(long nowMs, Window window) {
        Map<String, @Nullable JsonNode> writes = new HashMap<>();
        for (Incident incident : all.values()) {
            Stored last = stored.get(incident.id());
            if (last == null
                    || last.changes() != incident.changes()
                    || (incident.endedAtMs() == null && Math.abs(nowMs - last.atMs()) >= window.ms())) {
                writes.put(incident.id(), incident.toStoredJson());
                stored.put(incident.id(), new Stored(incident.changes(), nowMs));
            }
        }
        stored.keySet().stream().filter(id -> !all.containsKey(id)).forEach(id -> writes.put(id, null));
        stored.keySet().retainAll(all.keySet());
        return new Writes(writes);
    }

    /** Those open, then those ended; in each, the newest first. */
    public List<Incident> list() {
        return all.values().stream()
                .sorted(Comparator.comparing((Incident each) -> each.endedAtMs() == null)
                        .thenComparingLong(Incident::startedAtMs)
                        .reversed())
                .toList();
    }
}
