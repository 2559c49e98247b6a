package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** {@code -Dincidents.seed=N} draws another set, and {@code -Dincidents.rounds=N} one that is N times as large. {@code -Dincidents.only=REGEX} plays only the kinds of that name. */
class IncidentSimulationTest {
    private static final int EACH = 4;
    /** A single round is too small to hold the doctor to one miss in a hundred. */
    private static final int MISSES_BY_CHANCE = 4;

    private static final int INCIDENTS = 240 * Integer.getInteger("incidents.rounds", 1);

    static final List<Scenario> HEALTHY = Stream.concat(
                    PlainIncidents.HEALTHY.stream(), MisleadingIncidents.HEALTHY.stream())
            .toList();
    static final List<Scenario> SICK = Stream.concat(PlainIncidents.SICK.stream(), MisleadingIncidents.SICK.stream())
            .toList();

    @Test
    void theFirstFindingIsTheTrueCauseAndHealthGetsNoWarning() {
        long firstSeed = Long.getLong("incidents.seed", 0);
        List<String> falseAlarms = new ArrayList<>();
        List<String> misses = new ArrayList<>();
        int troubles = 0;
        for (int i = 0; i < INCIDENTS; i++) {
            boolean well = i % EACH == 0;
            Scenario incident = well ? HEALTHY.get(i / EACH % HEALTHY.size()) : SICK.get(troubles++ % SICK.size());
            if (!incident.name().matches(System.getProperty("incidents.only", ".*"))) {
                continue;
            }
            String mistake = incident.play(firstSeed + i);
            if (mistake != null) {
                (well ? falseAlarms : misses).add(mistake);
            }
        }
        long otherwiseWrong = misses.stream()
                .filter(miss -> miss.startsWith(Scenario.RIGHT_CAUSE))
                .count();
        System.out.printf(
                "%d of %d causes named first, %d of them with wrong advice or an alert that fired twice; false alarms in %d of %d healthy runs%n",
                troubles - misses.size() + otherwiseWrong,
                troubles,
                otherwiseWrong,
                falseAlarms.size(),
                INCIDENTS - troubles);
        Stream.concat(falseAlarms.stream(), misses.stream()).forEach(System.out::println);

        // The goal is under one in 200, which allows none in a single round.
        assertThat(200 * falseAlarms.size()).isLessThan(INCIDENTS - troubles);
        assertThat(misses.size() - otherwiseWrong).isLessThanOrEqualTo(Math.max(MISSES_BY_CHANCE, troubles / 100));
        assertThat(misses).hasSizeLessThanOrEqualTo(troubles / 20);
    }
}
