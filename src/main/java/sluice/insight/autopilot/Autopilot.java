package sluice.insight.autopilot;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.admin.CureAdmin;
import sluice.insight.finding.Action;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Phrase;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.insight.incident.Incidents;
import sluice.insight.rule.common.Cures;
import sluice.insight.trend.GroupCase;
import sluice.queue.group.AppliedCure;
import sluice.queue.spec.AutopilotPolicy;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/** Decides on the next step in one incident. */
public final class Autopilot {
    /** @param event goes into the timeline once the step is done. It is all there is if {@code request} is null */
    public record Decision(Incident incident, Event event, CureAdmin.@Nullable Step request) {}

    /** The gentlest first. Nothing is lost while a cure that loses nothing is untried. */
    private static final List<Cure> PREFERENCE = List.of(
            Cure.RETENTION,
            Cure.CONSUMERS,
            Cure.CONCURRENCY,
            Cure.RETRIES,
            Cure.FRESH_FIRST,
            Cure.REDRIVE,
            Cure.EXPIRE,
            Cure.SHED);

    private record Offer(Cure cure, Code finding, JsonNode change) {}

    private final Incidents.State state;
    private final Incident incident;
    private final GroupCase group;

    private Autopilot(Incidents.State state) {
        this.state = state;
        incident = state.incident();
        group = state.group();
    }

    /**
     * Null if there is nothing to do or record now.
     *
     * @param edited the kinds of cure whose settings a person has changed during the incident, or just before it
     */
    public static @Nullable Decision decide(Incidents.State state, Set<Cure> edited) {
        Autopilot autopilot = new Autopilot(state);
        return Stream.<Supplier<@Nullable Decision>>of(
                        () -> autopilot.reconcile(edited), autopilot::judge, autopilot::release, autopilot::act)
                .map(Supplier::get)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Brings the timeline in line with what the group's shard holds, which a person or a crash may have changed. */
    private @Nullable Decision reconcile(Set<Cure> edited) {
        for (Cure cure : Cure.values()) {
            AppliedCure inForce = group.cure(cure);
            Event last = incident.last(event -> event.cure() == cure && event.type() != Event.Type.WOULD_APPLY);
            boolean recorded = last != null && last.change() != null && !cure.isOneOff();
            if (inForce != null && !recorded) {
                return note(new Event(
                        group.nowMs(),
                        Event.Type.APPLIED,
                        Wording.applied(cure, inForce.change()),
                        Fields.constant(Code.class, inForce.finding()),
                        cure,
                        inForce.change(),
                        null));
            }
            boolean ruledOut = edited.contains(cure) && allows(cure) && !isOverruled(cure);
            if (inForce == null && (recorded || ruledOut)) {
                return note(new Event(
                        group.nowMs(), Event.Type.OVERRULED, Wording.overruled(cure), null, cure, null, null));
            }
        }
        return null;
    }

    /** Keeps the last step or takes it back, once it has had time to show. */
    private @Nullable Decision judge() {
        for (AppliedCure inForce : group.group().cures()) {
            Trial trial = Trial.of(incident, inForce.cure(), group);
            if (trial == null) {
                continue;
            }
            if (trial.isDue() && trial.helped()) {
                return note(new Event(
                        group.nowMs(), Event.Type.KEPT, trial.verdict(), null, inForce.cure(), inForce.change(), null));
            }
            if (trial.isDue()) {
                return takeBack(inForce, trial.previous(), trial.verdict(), trial.outcome());
            }
        }
        return null;
    }

    /** Takes back a cure that now does harm, or that the group no longer needs. */
    private @Nullable Decision release() {
        AppliedCure concurrency = group.cure(Cure.CONCURRENCY);
        if (concurrency != null
                && Concurrency.isRaised(group)
                && held(Code.DOWNSTREAM_FAILING) != null
                && group.group().breaker() == null) {
            return takeBack(
                    concurrency,
                    null,
                    new Phrase("The downstream is failing, and more calls would burden it.", "下游故障，更多调用只会加重负担。"),
                    null);
        }
        AppliedCure freshFirst = group.cure(Cure.FRESH_FIRST);
        if (freshFirst != null
                && group.cure(Cure.EXPIRE) == null
                && group.deliverable() > 0
                && group.recent().handled() > 0
                && !group.backlogCanWait()) {
            return takeBack(freshFirst, null, new Phrase("The backlog would expire behind them.", "否则积压的消息会过期。"), null);
        }
        if (state.calmMs() < group.window().ms()) {
            return null;
        }
        return group.group().cures().stream()
                .filter(cure -> !isStillNeeded(cure.cure()))
                .findFirst()
                .map(cure -> takeBack(cure, null, new Phrase("It is no longer needed.", "已不再需要。"), null))
                .orElse(null);
    }

    /** Whether a group that is well now would not stay so without the cure. */
    private boolean isStillNeeded(Cure cure) {
        return switch (cure) {
            case CONCURRENCY -> Concurrency.isNeeded(group);
            // An old message that is in flight or waits for a retry is no backlog, but retention would take it.
            case RETENTION -> group.oldestAgeMs() > group.queue().retentionMs() / 2;
            default -> false;
        };
    }

    private @Nullable Decision act() {
        AutopilotPolicy policy = group.spec().autopilot();
        if (policy == null || !group.measured() || !Trial.hasSettled(incident, group)) {
            return null;
        }
        Offer offer = offers().filter(each ->
                        allows(each.cure()) && isCalledFor(each.cure()) && !isOverruled(each.cure()) && !wasTried(each))
                .min(Comparator.comparingInt(each -> PREFERENCE.indexOf(each.cure())))
                .orElse(null);
        if (offer == null || incident.isFull()) {
            return reportNoCure();
        }
        if (policy.dryRun()) {
            return note(new Event(
                    group.nowMs(),
                    Event.Type.WOULD_APPLY,
                    Wording.wouldApply(offer.cure(), offer.change()),
                    offer.finding(),
                    offer.cure(),
                    offer.change(),
                    null));
        }
        return new Decision(
                incident,
                new Event(
                        group.nowMs(),
                        Event.Type.APPLIED,
                        Wording.applied(offer.cure(), offer.change()),
                        offer.finding(),
                        offer.cure(),
                        offer.change(),
                        Trial.before(offer.cure(), group)),
                request(
                        new AppliedCure(offer.cure(), Fields.word(offer.finding()), group.nowMs(), offer.change()),
                        false));
    }

    private Stream<Offer> offers() {
        List<Offer> offers = new ArrayList<>();
        JsonNode probe = state.held().isEmpty() ? null : Concurrency.probe(incident, group);
        if (probe != null) {
            offers.add(new Offer(Cure.CONCURRENCY, state.held().get(0).code(), probe));
        }
        for (Finding finding : state.held()) {
            for (Action action : finding.actions()) {
                Cure cure = action.cure();
                JsonNode change =
                        action.request() == null ? null : action.request().body();
                if (cure == Cure.CONCURRENCY && change != null) {
                    change = Concurrency.step(change, incident, group);
                }
                // The doctor offers a person all the dead letters, and the autopilot takes only those of this outage.
                if (cure != null && change != null && cure != Cure.REDRIVE && finding.group() != null) {
                    offers.add(new Offer(cure, finding.code(), change));
                }
            }
        }
        JsonNode followUp = state.held().isEmpty() ? null : Concurrency.followUp(incident, group);
        if (followUp != null) {
            offers.add(new Offer(Cure.CONCURRENCY, state.held().get(0).code(), followUp));
        }
        boolean hadOutage = incident.last(event -> event.finding() == Code.DOWNSTREAM_FAILING) != null;
        if (hadOutage
                && incident.dead() > 0
                && group.group().deadLetters() > 0
                && group.deliverable() == 0
                && Cures.isSafeToRedrive(group)) {
            String since = Times.format(incident.startedAtMs() - group.window().ms());
            offers.add(new Offer(
                    Cure.REDRIVE, Code.DOWNSTREAM_FAILING, Json.object().put("died_since", since)));
        }
        return offers.stream();
    }

    private boolean allows(Cure cure) {
        AutopilotPolicy policy = group.spec().autopilot();
        return policy != null && policy.allow().contains(cure);
    }

    /** A group with a deadline is left alone while it will meet it, unless messages are about to be lost. */
    private boolean isCalledFor(Cure cure) {
        Long deadlineMs = group.spec().deadlineMs();
        if (cure == Cure.CONSUMERS && deadlineMs != null) {
            // What a stuck consumer holds is late already, and would make new messages late unless the others have time
            // for it.
            double doneByDeadline = group.recent().outRate() * deadlineMs / 1000;
            return group.group().inflight() <= doneByDeadline / 4
                    || group.consumersForDemand() <= group.recent().last().consumers();
        }
        return deadlineMs == null || held(Code.DEADLINE_AT_RISK) != null || cure.isOneOff() || cure == Cure.RETENTION;
    }

    private boolean isOverruled(Cure cure) {
        return incident.last(event -> event.cure() == cure && event.type() == Event.Type.OVERRULED) != null;
    }

    private boolean wasTried(Offer offer) {
        Event.Type step =
                requireNonNull(group.spec().autopilot()).dryRun() ? Event.Type.WOULD_APPLY : Event.Type.APPLIED;
        Event last = incident.last(event -> event.cure() == offer.cure() && event.type() == step);
        if (last == null || step == Event.Type.WOULD_APPLY) {
            return last != null;
        }
        return switch (offer.cure()) {
            case CONCURRENCY -> false; // it has rules of its own for repeats
            case RETENTION -> group.cure(Cure.RETENTION) != null; // it cannot fail, so it is repeated whenever needed
            case CONSUMERS -> offer.change().equals(last.change());
            // It may have failed only because calls took too long, which a later step has put right.
            case FRESH_FIRST ->
                incident.last(event -> event.cure() == Cure.CONCURRENCY
                                && event.type() == Event.Type.KEPT
                                && event.atMs() > last.atMs())
                        == null;
            default -> true;
        };
    }

    /** Says once that a person is needed, when the trouble has outlasted the last step by a window. */
    private @Nullable Decision reportNoCure() {
        boolean harmed = group.spec().deadlineMs() == null
                ? group.growing()
                : held(Code.DEADLINE_AT_RISK) != null && group.drainRate() == 0;
        Event lastStep =
                incident.last(event -> event.type() == Event.Type.APPLIED || event.type() == Event.Type.WOULD_APPLY);
        long quietMs = group.nowMs() - (lastStep == null ? incident.startedAtMs() : lastStep.atMs());
        if (!harmed
                || state.held().isEmpty()
                || quietMs < group.window().ms()
                || incident.last(event -> event.type() == Event.Type.NO_CURE) != null) {
            return null;
        }
        Finding cause = state.held().get(0);
        return note(Event.of(group.nowMs(), Event.Type.NO_CURE, Wording.noCure(cause, group), cause.code()));
    }

    private @Nullable Finding held(Code code) {
        return state.held().stream()
                .filter(each -> each.code() == code)
                .findAny()
                .orElse(null);
    }

    /**
     * @param remaining the earlier step of the same kind, which stays in force
     * @param figures those that showed that it did not help; null if it is taken back for another reason
     */
    private Decision takeBack(
            AppliedCure cure, @Nullable JsonNode remaining, Phrase reason, @Nullable JsonNode figures) {
        return new Decision(
                incident,
                new Event(
                        group.nowMs(),
                        Event.Type.TAKEN_BACK,
                        Wording.takenBack(cure.cure(), cure.change(), reason),
                        null,
                        cure.cure(),
                        remaining,
                        figures),
                remaining == null
                        ? request(cure, true)
                        : request(new AppliedCure(cure.cure(), cure.finding(), cure.sinceMs(), remaining), false));
    }

    private CureAdmin.Step request(AppliedCure cure, boolean withdraw) {
        return new CureAdmin.Step(group.queueName(), group.group().ownSpec(), cure, withdraw);
    }

    private Decision note(Event event) {
        return new Decision(incident, event, null);
    }
}
