package sluice.insight.autopilot;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.insight.trend.Baseline;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Onset;
import sluice.insight.trend.Saturation;
import sluice.queue.group.Activity;
import sluice.queue.group.AppliedCure;
import sluice.queue.pacing.Breaker;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Json;

/** Bounds the steps that move {@code prefetch} and {@code max_inflight}, and keeps them from going back and forth. */
final class Concurrency {
    private static final int FIRST_FACTOR = 2;
    private static final int LATER_FACTOR = 4;

    /** A limit that the autopilot set is tested again after so many windows, and twice as many after each failure. */
    private static final int RETEST_WINDOWS = 3;

    /** A raise has backfired if throughput fell to the first share and is below the usual, or else fell to the second. */
    private static final double BACKFIRED = 0.9;

    private static final double COLLAPSED = 0.7;

    /** The downstream may be overloaded if it has this many times the usual calls, and does less than so many times the usual work. */
    private static final int MORE_CALLS = 4;

    private static final double MORE_WORK = 1.5;
    /** A limit is in use if the mean number of messages in flight is above this share of it. */
    private static final double IN_USE = 0.8;

    private Concurrency() {}

    /** How many messages the settings in force let out at once. */
    static long limit(GroupCase group) {
        return limit(group.spec(), group);
    }

    private static long limit(GroupSpec spec, GroupCase group) {
        long byPrefetch = spec.prefetch() == GroupSpec.AUTO || spec.sink() != null
                ? GroupSpec.MAX_INFLIGHT
                : (long) spec.prefetch() * Math.max(1, group.consumers());
        return Math.min(byPrefetch, spec.maxInflight() == GroupSpec.AUTO ? GroupSpec.MAX_INFLIGHT : spec.maxInflight());
    }

    static boolean isRaised(GroupCase group) {
        return limit(group) > limit(group.group().ownSpec(), group);
    }

    /** Whether the group is well only because of the override: it uses more than its own limit allows, or presses on a lowered one. */
    static boolean isNeeded(GroupCase group) {
        double inFlight = group.whole().perSecond(group.whole().count(Activity.Counts::latencySumMs)) / 1000;
        return inFlight > IN_USE * Math.min(limit(group), limit(group.group().ownSpec(), group));
    }

    /** The override that goes one bounded step towards what the doctor advises; null if that way is closed. */
    static @Nullable JsonNode step(JsonNode advised, Incident incident, GroupCase group) {
        String field = advised.fieldNames().next();
        long wanted = advised.path(field).asLong();
        int setting = field.equals("prefetch")
                ? group.spec().prefetch()
                : group.spec().maxInflight();
        boolean up = setting != GroupSpec.AUTO && wanted > setting;
        boolean wentDown = steps(incident).anyMatch(step -> !wentUp(step, group));
        if (failures(incident, group, up) > 0 || (up && wentDown && failures(incident, group, false) == 0)) {
            return null;
        }
        if (up) {
            int factor = steps(incident).anyMatch(step -> wentUp(step, group)) ? LATER_FACTOR : FIRST_FACTOR;
            return raise(field, Math.min(wanted, (long) setting * factor), group);
        }
        return lower(wanted, group);
    }

    /** A higher {@code max_inflight} changes nothing while the prefetch allows no more, so then both go up. */
    private static JsonNode raise(String field, long value, GroupCase group) {
        JsonNode change = with(field, value, group);
        GroupSpec raised = group.group().ownSpec().patched("", change, "");
        return field.equals("prefetch") || limit(raised, group) >= value
                ? change
                : Json.merge(change, Json.object().put("prefetch", (int)
                        Math.min(GroupSpec.MAX_PREFETCH, (value - 1) / Math.max(1, group.consumers()) + 1)));
    }

    /**
     * A downstream that has slowed and one that its load has overwhelmed look alike: many more calls at once, and no more done.
     * Fewer calls tell them apart at no risk to the downstream, so they are tried before more. Null if that is not in doubt.
     */
    static @Nullable JsonNode probe(Incident incident, GroupCase group) {
        Baseline baseline = group.baseline();
        // Automatic limits make this experiment themselves.
        boolean fixed = limit(group) < GroupSpec.MAX_INFLIGHT;
        if (!fixed
                || baseline == null
                || group.onset() == Onset.SLOWNESS
                || steps(incident).findAny().isPresent()) {
            return null;
        }
        double usualCalls = baseline.outRate() * group.usualServiceMs() / 1000;
        long calls = group.group().inflight();
        boolean inDoubt = usualCalls > 0
                && calls >= MORE_CALLS * Math.max(1, usualCalls)
                && group.recent().outRate() < MORE_WORK * baseline.outRate()
                && group.deliverable() > 0
                && group.recent().failureShare() < 0.1
                && group.crawling().isEmpty()
                && group.members().stream().noneMatch(GroupCase.Member::silent);
        return inDoubt ? cut(Math.max(calls / LATER_FACTOR, (long) Math.ceil(1.5 * usualCalls)), group) : null;
    }

    /** Less is worth trying only while the load does harm: it costs throughput, or the downstream turns calls away. */
    private static @Nullable JsonNode lower(long wanted, GroupCase group) {
        long bounded = Math.max(wanted, group.group().inflight() / LATER_FACTOR);
        boolean harmful = hasSlowed(group) || group.recent().failureShare() >= 0.1;
        if (group.group().breaker() != null && group.group().breaker() != Breaker.State.CLOSED) {
            return null;
        }
        return harmful && bounded < group.group().inflight() ? with("max_inflight", bounded, group) : null;
    }

    /** The step that the result of the last one calls for, whatever the doctor advises; null if there is none. */
    static @Nullable JsonNode followUp(Incident incident, GroupCase group) {
        Event last = incident.last(event -> event.cure() == Cure.CONCURRENCY);
        Event step = steps(incident).reduce((earlier, later) -> later).orElse(null);
        if (last == null || step == null || group.deliverable() == 0) {
            return null;
        }
        if (limit(group) < limit(group.group().ownSpec(), group)) {
            return retest(last, step, incident, group);
        }
        // More calls brought less, so the downstream may be slow because of the calls that it has already.
        boolean backfired = last.type() == Event.Type.TAKEN_BACK
                && last.before() != null
                && step.before() != null
                && wentUp(step, group)
                && group.isWell()
                && last.before().path("rate").asDouble()
                        < (hasSlowed(group) ? BACKFIRED : COLLAPSED)
                                * step.before().path("rate").asDouble();
        return backfired && failures(incident, group, false) == 0 ? cut(limit(group) / LATER_FACTOR, group) : null;
    }

    /** A downstream that has recovered does not show it under a lowered limit, so now and then the limit is doubled on trial. */
    private static @Nullable JsonNode retest(Event last, Event step, Incident incident, GroupCase group) {
        boolean paid = last.type() == Event.Type.KEPT && wentUp(step, group);
        long waitMs =
                paid ? 0 : (RETEST_WINDOWS * group.window().ms()) << Math.min(10, failures(incident, group, true));
        return group.nowMs() - last.atMs() < waitMs
                ? null
                : with(
                        "max_inflight",
                        Math.min(
                                FIRST_FACTOR * limit(group), limit(group.group().ownSpec(), group)),
                        group);
    }

    /** It finishes less than it has shown that it can, though work waits. */
    private static boolean hasSlowed(GroupCase group) {
        Baseline baseline = group.baseline();
        Saturation saturation = group.saturation();
        return group.recent().outRate()
                < BACKFIRED
                        * Math.max(
                                baseline == null ? 0 : baseline.outRate(),
                                saturation == null ? 0 : saturation.lowRate());
    }

    private static Stream<Event> steps(Incident incident) {
        return incident.events().stream()
                .filter(event -> event.cure() == Cure.CONCURRENCY && event.type() == Event.Type.APPLIED);
    }

    private static boolean wentUp(Event step, GroupCase group) {
        JsonNode change = step.change();
        return change == null
                || step.before() == null
                || limit(group.group().ownSpec().patched("", change, ""), group)
                        > step.before().path("concurrency").asLong();
    }

    /** How many steps in that direction did not help. */
    private static long failures(Incident incident, GroupCase group, boolean up) {
        long failures = 0;
        Event step = null;
        for (Event event : incident.events()) {
            if (event.cure() == Cure.CONCURRENCY) {
                failures += event.type() == Event.Type.TAKEN_BACK && step != null && wentUp(step, group) == up ? 1 : 0;
                step = event.type() == Event.Type.APPLIED ? event : null;
            }
        }
        return failures;
    }

    /** A sink keeps room for a whole batch. Null if that leaves nothing to cut. */
    private static @Nullable JsonNode cut(long wanted, GroupCase group) {
        long bounded = Math.max(
                wanted, group.spec().sink() == null ? 1 : group.spec().batch().size());
        return bounded < limit(group) ? with("max_inflight", bounded, group) : null;
    }

    private static JsonNode with(String field, long value, GroupCase group) {
        AppliedCure inForce = group.cure(Cure.CONCURRENCY);
        return Json.merge(
                inForce == null ? Json.object() : inForce.change(),
                Json.object().put(field, (int) value));
    }
}
