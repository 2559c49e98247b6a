package sluice.insight.autopilot;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.admin.CureAdmin;
import sluice.insight.alert.Alert;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.insight.incident.Incidents;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;

/** Takes each sampled group through its incident and its autopilot. */
public final class Supervisor {
    private final Incidents incidents = new Incidents();

    /** By the id of a group that has an autopilot. */
    private final Map<Integer, Edits> edits = new HashMap<>();

    /** The incidents whose step has been sent and not yet answered. */
    private final Set<String> waiting = new HashSet<>();

    /** A group's own settings at the last sample, and when a person last changed those of each cure. */
    private record Edits(GroupSpec group, QueueSpec queue, long retentionMs, Map<Cure, Long> atMs) {
        static Edits of(GroupCase now) {
            return new Edits(
                    now.group().ownSpec(), now.queue().spec(), now.queue().retentionMs(), new EnumMap<>(Cure.class));
        }

        Edits then(Edits next, long nowMs) {
            if (group.equals(next.group) && queue.equals(next.queue) && retentionMs == next.retentionMs) {
                return this;
            }
            next.atMs.putAll(atMs);
            for (Cure cure : Cure.values()) {
                if (cure.isOfQueue()
                        ? cure.differsIn(queueJson(), next.queueJson())
                        : cure.differsIn(group.toJson(), next.group.toJson())) {
                    next.atMs.put(cure, nowMs);
                }
            }
            return next;
        }

        private JsonNode queueJson() {
            return queue.toJson().put(QueueSpec.RETENTION, retentionMs);
        }

        Set<Cure> since(long timeMs) {
            return atMs.entrySet().stream()
                    .filter(each -> each.getValue() >= timeMs)
                    .map(Map.Entry::getKey)
                    .collect(Collectors.toSet());
        }
    }

    public Incidents incidents() {
        return incidents;
    }

    /**
     * Returns what the autopilot has decided, to be carried out and then passed to {@link #done}.
     *
     * @param findings the root cause first
     */
    public List<Autopilot.Decision> observe(ServerCase server, List<Finding> findings) {
        Map<String, List<Finding>> byQueue = findings.stream()
                .collect(Collectors.groupingBy(finding -> Objects.requireNonNullElse(finding.queue(), "")));
        List<Autopilot.Decision> decisions = new ArrayList<>();
        server.groups().forEach(group -> {
            if (group.spec().autopilot() == null) {
                edits.remove(group.group().id());
            } else {
                edits.merge(group.group().id(), Edits.of(group), (last, now) -> last.then(now, group.nowMs()));
            }
            Incidents.State state = incidents.observe(
                    group,
                    Stream.of("", group.queueName())
                            .flatMap(queue -> byQueue.getOrDefault(queue, List.of()).stream())
                            .filter(finding -> finding.concerns(group.queueName(), group.name()))
                            .sorted(Finding.ORDER)
                            .toList());
            if (state != null && !waiting.contains(state.incident().id())) {
                step(state, decisions);
            }
        });
        return decisions;
    }

    private void step(Incidents.State state, List<Autopilot.Decision> decisions) {
        Incident incident = state.incident();
        GroupCase group = state.group();
        Edits edited = edits.get(group.group().id());
        // An edit shortly before the incident may have been meant to slow the group down.
        Autopilot.Decision decision = Autopilot.decide(
                state,
                edited == null
                        ? Set.of()
                        : edited.since(
                                incident.startedAtMs() - 2 * group.window().ms()));
        // The group has to show that it is well without the last cure.
        long quietMs = Math.abs(group.nowMs()
                - incident.events().get(incident.events().size() - 1).atMs());
        if (decision != null) {
            waiting.add(incident.id());
            decisions.add(decision);
        } else if (Math.min(state.calmMs(), quietMs) >= group.window().ms()
                && group.group().cures().isEmpty()) {
            incidents.end(incident, group.nowMs(), new Phrase("The group keeps up again.", "消费组已恢复正常。"));
        }
    }

    /** Returns the notice for the alert webhook; null if the step was not carried out, or is no news. */
    public @Nullable Alert done(Autopilot.Decision decision, boolean carriedOut) {
        Incident incident = decision.incident();
        Event event = decision.event();
        waiting.remove(incident.id());
        if (!carriedOut || incident.endedAtMs() != null) {
            return null;
        }
        incident.add(event);
        return event.type() == Event.Type.KEPT
                ? null
                : Alert.notice(
                        incident.id() + "-" + incident.events().size(),
                        CureAdmin.ACTOR,
                        incident.queue(),
                        incident.group(),
                        event.summary(),
                        event.atMs());
    }

    /** Forgets the groups that have been deleted, and ends their incidents. */
    public void retain(Predicate<Integer> groupExists, Set<String> unseenQueues, long nowMs) {
        incidents.retain(groupExists, unseenQueues, nowMs);
        edits.keySet().removeIf(groupExists.negate());
    }
}
