package sluice.insight;

import static sluice.insight.Ward.Staff.PULLERS;
import static sluice.insight.Ward.Staff.SINK;
import static sluice.insight.Ward.Staff.SUBSCRIBERS;

import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;

/**
 * A kind of trouble, or of health, that is played in a ward drawn at random.
 *
 * @param causes each must be a warning, and one of them the first; empty if it is healthy
 * @param opening what is so from the start, so that there may be no healthy past to compare with
 */
record Scenario(
        String name,
        Set<Code> causes,
        List<Ward.Staff> staff,
        int leastWorkers,
        Consumer<Ward> opening,
        Consumer<Ward> onset) {
    private static final Set<Code> NOT_FOR_MORE_WORKERS =
            Set.of(Code.DOWNSTREAM_SATURATED, Code.DOWNSTREAM_FAILING, Code.RATE_LIMITED);

    /** Begins the description of a mistake that is only in the advice or the alert. */
    static final String RIGHT_CAUSE = "right cause: ";

    static Scenario incident(String name, Code... causes) {
        return new Scenario(name, Set.of(causes), List.of(SUBSCRIBERS, PULLERS, SINK), 1, ward -> {}, ward -> {});
    }

    Scenario among(Ward.Staff... kinds) {
        return new Scenario(name, causes, List.of(kinds), leastWorkers, opening, onset);
    }

    Scenario withSeveral() {
        return new Scenario(name, causes, staff, 4, opening, onset);
    }

    Scenario from(Consumer<Ward> start) {
        return new Scenario(name, causes, staff, leastWorkers, start, onset);
    }

    Scenario then(Consumer<Ward> change) {
        return new Scenario(name, causes, staff, leastWorkers, opening, change);
    }

    /** Returns what the doctor got wrong: the cause, the advice or an alert that fired twice; null if nothing. A healthy group is examined all along. */
    @Nullable
    String play(long seed) {
        Ward ward = new Ward(seed, staff, leastWorkers);
        Clinic clinic = ward.clinic;
        opening.accept(ward);
        // The shortest windows are stretched to the least time in which a trend can show.
        long unitMs = Math.max(2000, ward.windowMs);
        long onsetMs = (long) (unitMs * ward.between(0.8, 1.6));
        long endMs = onsetMs
                + (long) (unitMs * (clinic.sim.random.nextInt(6) == 0 ? ward.between(3, 5) : ward.between(1.2, 1.8)));
        clinic.sim.after(onsetMs, () -> {
            clinic.told.clear();
            onset.accept(ward);
        });
        if (causes.isEmpty()) {
            for (long atMs = 0; atMs < endMs; atMs += unitMs / 13) {
                clinic.run(unitMs / 13);
                if (!clinic.warnings().isEmpty()) {
                    return describe(seed, ward);
                }
            }
            return null;
        }
        clinic.run(endMs);
        List<Code> warned = clinic.warnings().stream().map(Finding::code).toList();
        boolean misadvised = NOT_FOR_MORE_WORKERS.containsAll(causes) && asksForMore(clinic);
        boolean flapped = clinic.told.stream()
                        .filter(alert -> alert.firing() && alert.rule().equals("lag_growing"))
                        .count()
                > 1;

        if (!warned.containsAll(causes) || !causes.contains(warned.get(0))) {
            return describe(seed, ward);
        }
        return misadvised || flapped ? RIGHT_CAUSE + describe(seed, ward) : null;
    }

    private static boolean asksForMore(Clinic clinic) {
        return clinic.progress().path("consumers_needed").asInt()
                        > clinic.progress().path("consumers").asInt()
                || clinic.findings().stream()
                        .flatMap(finding -> finding.actions().stream())
                        .anyMatch(action -> action.command().startsWith("sluice plan"));
    }

    private String describe(long seed, Ward ward) {
        return name + " with seed " + seed + " (" + ward + "): "
                + ward.clinic.findings().stream()
                        .map(each -> each.code() + " " + each.severity() + " "
                                + each.summary().en())
                        .toList();
    }
}
