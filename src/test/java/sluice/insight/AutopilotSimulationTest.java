package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import sluice.insight.incident.Event;
import sluice.queue.group.Activity;
import sluice.queue.progress.Totals;
import sluice.simulation.Simulation;

/**
 * Plays each incident twice from one seed, with the autopilot and without. {@code -Dincidents.seed=N} draws another set,
 * and {@code -Dincidents.rounds=N} plays more of each kind. {@code -Dincidents.only=REGEX} plays only the kinds of that name.
 */
class AutopilotSimulationTest {
    private static final long FIRST_SEED = Long.getLong("incidents.seed", 0);
    private static final int ROUNDS = Integer.getInteger("incidents.rounds", 1);

    /** @param back whether nine in ten of the messages that came in the fourth window were on time */
    private record Run(Ward ward, long onsetMs, long due, long onTime, long failedCalls, long lost, boolean back) {
        List<Event> steps() {
            return ward.clinic.steps().stream()
                    .filter(event -> event.type() == Event.Type.APPLIED)
                    .toList();
        }

        /** The two runs' calls take other random times, so small differences are chance. */
        boolean isWorseThan(Run other) {
            return onTime < other.onTime - 0.03 * due - Math.sqrt((double) due)
                    || failedCalls > 1.1 * other.failedCalls + 3 * Math.sqrt(other.failedCalls + 1.0);
        }

        @Override
        public String toString() {
            return "%d/%d on time, %d failed calls, %d lost; from %.1f %s"
                    .formatted(
                            onTime,
                            due,
                            failedCalls,
                            lost,
                            (onsetMs - Simulation.START_MS) / (double) ward.unitMs(),
                            ward.clinic.incidents().stream()
                                    .flatMap(incident -> incident.events().stream())
                                    .map(event -> "%.1f %s"
                                            .formatted(
                                                    (event.atMs() - Simulation.START_MS) / (double) ward.unitMs(),
                                                    event.type().isOfAutopilot()
                                                            ? event.summary().en()
                                                            : event.finding()))
                                    .toList());
        }
    }

    private static Run play(Scenario scenario, long seed, boolean autopilot) {
        Ward ward = new Ward(seed, scenario.staff(), scenario.leastWorkers());
        Clinic clinic = ward.clinic;
        long deadlineMs = (long) (ward.unitMs() * ward.between(0.5, 1)) / 10 * 10;
        ward.edit("deadline = " + deadlineMs + "ms, autopilot = " + autopilot);
        scenario.opening().accept(ward);
        ward.run(ward.between(1, 1.6));
        long onsetMs = clinic.sim.nowMs();
        scenario.onset().accept(ward);
        ward.run(3);
        clinic.run(deadlineMs);
        Activity.Counts before = clinic.sim.progress().activity();
        ward.run(1);
        Activity.Counts after = clinic.sim.progress().activity();
        Totals totals = clinic.sim.totals();
        return new Run(
                ward,
                onsetMs,
                after.due(),
                after.due() - after.late(),
                ward.failedCalls,
                totals.expired()
                        + totals.evicted()
                        + totals.skipped()
                        + clinic.sim.queue().snapshot().totals().shed(),
                after.late() - before.late() <= 0.1 * (after.due() - before.due()));
    }

    /** Two troubles at once, drawn from those that need no particular past. */
    private static Scenario mix(SplittableRandom random) {
        List<Scenario> parts = PlainIncidents.SICK.stream()
                .filter(each -> Set.of(
                                "surge",
                                "slowdown",
                                "slowdown with timeouts",
                                "flaky",
                                "poison",
                                "outage",
                                "throttled",
                                "it turns calls away")
                        .contains(each.name()))
                .toList();
        Scenario first = CurableIncidents.ALL.get(random.nextInt(CurableIncidents.ALL.size()));
        Scenario second = parts.get(random.nextInt(parts.size()));
        return new Scenario(
                first.name() + ", and " + second.name(),
                Set.of(),
                first.staff(),
                first.leastWorkers(),
                first.opening(),
                first.onset().andThen(ward -> {
                    ward.run(ward.between(0, 1));
                    second.onset().accept(ward);
                }));
    }

    private static final class Tally {
        final List<String> notBack = new ArrayList<>();
        final List<String> worse = new ArrayList<>();
        final List<String> lossy = new ArrayList<>();
        final List<String> meddled = new ArrayList<>();
        int runs;
        int curable;
        int healthy;

        void compare(Scenario scenario, long seed, boolean canBeCured, boolean isHealthy) {
            if (!scenario.name().matches(System.getProperty("incidents.only", ".*"))) {
                return;
            }
            Run with = play(scenario, seed, true);
            // Until its first step the autopilot changes nothing, so such a run is its own control.
            Run without = with.steps().isEmpty() ? with : play(scenario, seed, false);
            String story = "%s with seed %d (%s): %s; without, %s"
                    .formatted(scenario.name(), seed, with.ward(), with, without);
            runs++;
            note(worse, with.isWorseThan(without), story);
            // Where a ttl takes messages either way, the two runs differ by chance.
            note(lossy, with.lost() > 1.1 * without.lost() + 3 * Math.sqrt((double) without.lost()), story);
            if (canBeCured && !without.back()) {
                curable++;
                note(notBack, !with.back(), story);
            }
            if (isHealthy && without.onTime() == without.due()) {
                healthy++;
                // Some of these begin with an earlier trouble.
                note(meddled, with.steps().stream().anyMatch(step -> step.atMs() >= with.onsetMs()), story);
            }
        }

        private static void note(List<String> stories, boolean applies, String story) {
            if (applies) {
                stories.add(story);
            }
        }
    }

    @Test
    void itCuresWhatCanBeCuredAndDoesNoHarm() {
        Tally tally = new Tally();
        long seed = FIRST_SEED;
        SplittableRandom mixes = new SplittableRandom(FIRST_SEED);
        for (int round = 0; round < ROUNDS; round++) {
            for (Scenario scenario : CurableIncidents.ALL) {
                for (int i = 0; i < 3; i++) {
                    tally.compare(scenario, seed++, true, false);
                }
                tally.compare(mix(mixes), seed++, false, false);
            }
            for (Scenario scenario : IncidentSimulationTest.SICK) {
                tally.compare(scenario, seed++, false, false);
            }
            for (Scenario scenario : IncidentSimulationTest.HEALTHY) {
                tally.compare(scenario, seed++, false, true);
            }
        }
        System.out.printf(
                "%d of %d curable incidents back in time; of %d runs, %d made worse and %d with more lost; steps in %d of %d healthy runs%n",
                tally.curable - tally.notBack.size(),
                tally.curable,
                tally.runs,
                tally.worse.size(),
                tally.lossy.size(),
                tally.meddled.size(),
                tally.healthy);
        Map.of("not back", tally.notBack, "worse", tally.worse, "lost", tally.lossy, "healthy", tally.meddled)
                .forEach((kind, stories) -> stories.forEach(story -> System.out.println(kind + ": " + story)));

        assertThat(tally.lossy).isEmpty();
        assertThat(tally.meddled).isEmpty();
        assertThat(tally.notBack).hasSizeLessThanOrEqualTo(tally.curable / 20);
        assertThat(tally.worse).hasSizeLessThanOrEqualTo(tally.runs / 100);
    }
}
