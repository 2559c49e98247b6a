package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import sluice.insight.alert.Alert;
import sluice.insight.finding.Finding;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.insight.trend.Sample;
import sluice.insight.trend.Surroundings;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.simulation.Simulation;

class ManyGroupsTest {
    private static final Surroundings CALM = new Surroundings(
            Clinic.ROOMY_DISK,
            Clinic.QUIET_BROKER,
            Edges.NONE,
            List.of(),
            List.of(),
            Surroundings.ShardHealth.SINGLE,
            ClusterHealth.NONE,
            List.of());

    private final Simulation sim = new Simulation();
    private final Watch watch =
            new Watch(InsightSettings.parse(new Fields(Json.object(), ""), new Fields(Json.object(), "")));
    private final List<Alert> told = new ArrayList<>();

    private static Map<String, Integer> queuesOfTenGroups(int queues) {
        return IntStream.range(0, queues).boxed().collect(Collectors.toMap(n -> "q" + n, n -> 10));
    }

    private Sample sample(Set<String> skipped) {
        return Sample.of(
                sim.queues(),
                sim.queues().all().stream()
                        .filter(queue -> !skipped.contains(queue.spec().name()))
                        .toList(),
                sim.clock(),
                60_000);
    }

    private void observe(int steps, Set<String> skipped) {
        for (int step = 0; step < steps; step++) {
            sim.advance(2000);
            told.addAll(watch.observe(sample(skipped), CALM, skipped).alerts());
        }
    }

    private void leaveAMessageInEachOf600Groups() {
        for (int queue = 0; queue < 6; queue++) {
            String name = queue == 0 ? "q" : "q" + queue;
            sim.createQueue("name = " + name);
            for (int group = 1; group < 100; group++) {
                sim.queues().createGroup(name, GroupSpec.parse(name, Simulation.json("name = g" + group), ""));
            }
        }
        sim.publishMany(1);
    }

    @Test
    void aSampleHoldsTheActiveQueuesAndTheOthersInTurn() {
        SampleSchedule schedule = new SampleSchedule();
        Set<String> seen = new HashSet<>();
        for (int step = 0; step < 100; step++) {
            Set<String> chosen = schedule.next(queuesOfTenGroups(2000), Set.of("q7"));
            assertThat(chosen).hasSize(21).contains("q7");
            seen.addAll(chosen);
        }
        assertThat(seen).hasSize(2000);
        assertThat(schedule.next(queuesOfTenGroups(2000), seen)).hasSize(120);
        assertThat(schedule.next(queuesOfTenGroups(20), Set.of())).hasSize(20);
    }

    @Test
    void anAlertStaysWhileItsQueueIsPassedOverAndResolvesOnceTheQueueIsGone() {
        sim.createQueue("");
        sim.publishMany(1);
        observe(60, Set.of());
        assertThat(told).singleElement().matches(Alert::firing);

        observe(60, Set.of("q"));
        assertThat(told).hasSize(1);

        sim.queues().delete("q");
        observe(1, Set.of());
        assertThat(told).hasSize(2).last().matches(alert -> !alert.firing());
    }

    @Test
    void oneRuleFiresAtMost500Alerts() {
        leaveAMessageInEachOf600Groups();
        observe(60, Set.of());
        assertThat(told).hasSize(500);
    }

    @Test
    void findingsThatAreKeptWithoutTextCanBeHadInFull() {
        leaveAMessageInEachOf600Groups();
        Diagnosis diagnosis = new Diagnosis(watch.trails().study(sample(Set.of()), CALM), null);

        assertThat(diagnosis.findings())
                .hasSize(600)
                .filteredOn(finding -> !finding.actions().isEmpty())
                .hasSize(500);
        for (Finding finding : diagnosis.findings()) {
            assertThat(diagnosis.inFull(finding).evidence().path("subscribe_to").asText())
                    .isEqualTo("$queue/" + finding.queue()
                            + ("default".equals(finding.group()) ? "" : "@" + finding.group()));
        }
    }
}
