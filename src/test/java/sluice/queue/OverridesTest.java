package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.queue.group.AppliedCure;
import sluice.queue.spec.Cure;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class OverridesTest {
    private final Simulation sim = new Simulation();

    private void apply(Cure cure, String change) {
        sim.group().applyCure(new AppliedCure(cure, "under_capacity", sim.nowMs(), Simulation.json(change)));
        sim.settle();
    }

    private List<Cure> inForce() {
        return sim.progress().cures().stream().map(AppliedCure::cure).toList();
    }

    @Test
    void aCureWorksAcrossACrashAndLeavesTheUsersSettingsAlone() {
        sim.createQueue("");
        sim.editGroup("autopilot = true, prefetch = 2");
        apply(Cure.CONCURRENCY, "prefetch = 5");
        sim.crash();
        sim.publishMany(10);

        assertThat(sim.subscribe("worker").held).hasSize(5);
        assertThat(sim.group().spec().prefetch()).isEqualTo(2);

        sim.group().withdrawCures(cure -> true);
        sim.settle();
        sim.crash();
        assertThat(sim.subscribe("worker").held).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ack_timeout = 1m                  | CONCURRENCY FRESH_FIRST
            prefetch = 3                      | FRESH_FIRST
            max_inflight = 9                  | FRESH_FIRST
            order = per_key                   | CONCURRENCY
            autopilot.allow = [concurrency]   | CONCURRENCY
            autopilot.dry_run = true          | ''
            autopilot = false                 | ''
            """)
    void anEditWithdrawsTheCuresThatItOverrules(String edit, String left) {
        sim.createQueue("");
        sim.editGroup("autopilot = true");
        apply(Cure.CONCURRENCY, "prefetch = 5");
        apply(Cure.FRESH_FIRST, "order = fresh_first");
        sim.editGroup(edit);
        sim.crash();

        assertThat(inForce().stream().map(Cure::name).collect(Collectors.joining(" ")))
                .isEqualTo(left);
    }

    @Test
    void retentionIsHeldOffUntilTheDiskRunsShort() {
        sim.createQueue("data_retention_period = 1m");
        sim.editGroup("autopilot = true");
        sim.publishMany(3);
        apply(Cure.RETENTION, "retain_unfinished = true");
        sim.advance(120_000);
        assertThat(sim.progress().lag()).isEqualTo(3);

        sim.queues().setFreeBytes(Simulation.MIN_FREE_BYTES);
        sim.advance(1000);
        assertThat(sim.totals().evicted()).isEqualTo(3);
    }

    @Test
    void sheddingSparesUrgentMessagesAndOtherGroups() {
        sim.createQueue("priority_expression = \"payload.priority\"");
        sim.editGroup("autopilot.allow = [shed], deadline = 10s");
        apply(Cure.SHED, "shed.above_lag = 2");
        sim.publish("{\"priority\":5}", "{\"priority\":5}", "{\"priority\":5}", "{\"priority\":1}");
        assertThat(List.of(sim.progress().lag(5), sim.progress().lag(1))).containsExactly(2L, 1L);

        sim.createGroup("name = audit");
        sim.publish("{\"priority\":5}");
        assertThat(sim.progress().lag(5)).isEqualTo(3);
    }

    @Test
    void workTakenBackSpendsNoAttemptAndGoesToAnotherConsumer() {
        sim.createQueue("");
        TestConsumer stuck = sim.subscribe("stuck");
        sim.publishMany(3);
        TestConsumer other = sim.subscribe("other");

        assertThat(sim.group().takeBack(Set.of("stuck"))).isEqualTo(3);
        sim.publish("new");

        assertThat(other.held).hasSize(4).allMatch(delivery -> delivery.attempt() == 1);
        assertThat(stuck.held).hasSize(3);
    }

    @Test
    void onlyCuresThatLoseNothingAreAllowedUnlessNamed() {
        sim.createQueue("");
        sim.editGroup("autopilot = true");
        assertThat(sim.group().spec().autopilot().allow())
                .containsExactlyElementsOf(Stream.of(Cure.values())
                        .filter(cure -> !cure.losesMessages())
                        .toList());
        assertThatThrownBy(() -> sim.editGroup("autopilot.allow = [shedd]"))
                .hasMessageContaining("autopilot.allow")
                .hasMessageContaining("shedd");
    }
}
