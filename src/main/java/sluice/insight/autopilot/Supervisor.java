package sluice.insight.autopilot;

import sluice.insight.incident.Incident;
import java.util.stream.Collectors;
import sluice.insight.incident.Event;
import java.util.HashSet;
import java.util.Objects;
import java.util.ArrayList;
import sluice.insight.trend.GroupCase;
import sluice.insight.finding.Phrase;
import sluice.engine.admin.CureAdmin;
import java.util.stream.Stream;
import java.util.HashMap;
import org.jspecify.annotations.Nullable;
import java.util.Map;
import java.util.function.Predicate;
import java.util.List;
import sluice.insight.alert.Alert;
import sluice.insight.trend.ServerCase;
import sluice.queue.spec.GroupSpec;
import java.util.Set;
import sluice.insight.incident.Incidents;
import sluice.insight.finding.Finding;
import sluice.queue.spec.Cure;
import sluice.queue.spec.QueueSpec;
/** Takes each sampled group through its incident and its autopilot. */
public final class Supervisor {
    private final Incidents incidents = new Incidents();

    /** By the id of an open incident, the user's settings of its group and queue at the last sample. */
    private final Map<String, Settings> lastSettings = new HashMap<>();

    /** The incidents whose step has been sent and not yet answered. */
    private final Set<String> waiting = new HashSet<>();

    private record Settings(GroupSpec group, QueueSpec queue) {
        boolean differsFor(Cure cure, Settings other) {
            return cure.isOfQueue() ? cure.differsIn(queue.toJson(), other.queue.toJson()) : cure.differsIn(group.toJson(), other.group.toJson());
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
        Map<String, List<Finding>> byQueue = findings.stream().collect(Collectors.groupingBy(finding -> Objects.requireNonNullElse(finding.queue(), "")));
        List<Autopilot.Decision> decisions = new ArrayList<>();
        server.groups().forEach(group -> {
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
        Settings now = new Settings(group.group().ownSpec(), group.queue().spec());
        Settings last = lastSettings.computeIfAbsent(incident.id(), id -> now);
        Autopilot.Decision decision = Autopilot.decide(
                state, last.equals(now) ? Set.of() : Stream.of(Cure.values()).filter(cure -> last.differsFor(cure, now)).collect(Collectors.toSet()));
        // One edit may overrule several cures, and each takes a sample to note.
        if (decision == null || decision.event().type() != Event.Type.OVERRULED) {
            lastSettings.put(incident.id(), now);
        }
        if (decision != null) {
            waiting.add(incident.id());
            decisions.add(decision);
        } else if (state.calmMs() >= group.window().ms() && group.group().cures().isEmpty()) {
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
                : Alert.notice(incident.id() + "-" + incident.events().size(), CureAdmin.ACTOR, incident.queue(), incident.group(), event.summary(), event.atMs());
    }

    /** Ends the incidents of the groups that have been deleted, and forgets those that have ended. */
    public void retain(Predicate<Integer> groupExists, Set<String> unseenQueues, long nowMs) {
        incidents.retain(groupExists, unseenQueues, nowMs);
        if (!lastSettings.isEmpty()) {
            incidents.list().stream().filter(each -> each.endedAtMs() != null).map(Incident::id).forEach(lastSettings::remove);
        }
    }
}
