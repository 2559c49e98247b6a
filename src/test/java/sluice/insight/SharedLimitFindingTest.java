package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Severity;
import sluice.queue.delivery.Outcome;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class SharedLimitFindingTest {
    private final Clinic clinic = new Clinic("5s", "");
    private final Simulation sim = clinic.sim;

    private void share(int rate) {
        sim.defineLimit("provider", "rate = " + rate);
        sim.editGroup("rate_limit.shared = provider");
        clinic.rate = 20;
        clinic.hire(2, 1);
    }

    @Test
    void aGroupThatWaitsBehindUrgentMessagesIsToldWhoseAndIsNoFault() {
        share(30);
        clinic.run(6000);
        assertThat(clinic.findings()).isEmpty();

        sim.queues()
                .create(QueueSpec.parse(
                        Simulation.json("name = codes, topic_filter = codes, priority_expression = \"1\""), ""));
        sim.queues()
                .updateGroup(
                        "codes",
                        GroupSpec.parse("codes", Simulation.json("name = default, rate_limit.shared = provider"), ""));
        TestConsumer sender = new TestConsumer(sim, "sender");
        sender.handling(delivery -> sim.after(5, () -> sender.say(delivery, Outcome.ACK, "")))
                .subscribe("codes", 100);
        sim.produce(28, 30_000, number -> sim.offer(Simulation.message("app", "codes", "", null)));
        clinic.run(25_000);

        Finding finding = clinic.findings().stream()
                .filter(each -> "q".equals(each.queue()))
                .findFirst()
                .orElseThrow();
        assertThat(finding.code()).isEqualTo(Code.SHARED_LIMIT_EXHAUSTED);
        assertThat(finding.summary().en()).contains("provider of 30/s", "codes@default gets 28/s", "more urgent");
        assertThat(clinic.findings()).allMatch(each -> each.severity() == Severity.ADVICE);
    }

    @Test
    void slowWorkersUnderALimitWithRoomAreStillToBlame() {
        share(1000);
        clinic.work = delivery -> SimulatedWorker.Result.ack(200);

        clinic.run(20_000);

        assertThat(clinic.codes()).containsExactly(Code.UNDER_CAPACITY);
    }
}
