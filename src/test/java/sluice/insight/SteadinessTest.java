package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.trend.Edges;
import sluice.message.TopicFilter;
import sluice.queue.delivery.Outcome;
import sluice.simulation.SimulatedWorker;

/** What the doctor says in the seconds after a change, with the default window. */
class SteadinessTest {
    private static Clinic draining() {
        Clinic clinic = new Clinic("1m", "");
        clinic.sim.publishMany(2000);
        clinic.rate = 5;
        clinic.hire(1, 1);
        clinic.run(70_000);
        assertThat(clinic.progress().path("drain_eta_ms").isNumber()).isTrue();
        return clinic;
    }

    private static void watch(Clinic clinic, int seconds, Runnable check) {
        for (int i = 0; i < 2 * seconds; i++) {
            check.run();
            clinic.run(500);
        }
    }

    private static List<String> prefetchOffers(Clinic clinic) {
        return clinic.findings().stream()
                .flatMap(finding -> finding.actions().stream())
                .filter(action -> action.command().contains("--prefetch"))
                .map(action -> action.request().body().toString())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"paused = true, 0", "rate_limit.rate = 2, 2", ", 0"})
    void figuresFollowAPauseALimitAndTheLossOfTheOnlyWorker(String edit, double outRate) {
        Clinic clinic = draining();
        if (edit == null) {
            clinic.kill(1);
        } else {
            clinic.sim.editGroup(edit);
        }
        assertThat(clinic.progress().path("drain_eta_ms").isNull()).isTrue();
        clinic.run(8000);
        watch(clinic, 60, () -> {
            assertThat(clinic.progress().path("drain_eta_ms").isNull()).isTrue();
            assertThat(clinic.progress().path("out_rate").asDouble()).isBetween(outRate - 1, outRate + 1);
            assertThat(clinic.progress().path("in_rate").asDouble()).isBetween(4.0, 6.0);
        });
    }

    @Test
    void figuresFollowTheProducersButNotTheirClumps() {
        Clinic clinic = new Clinic("1m", "");
        clinic.hire(1, 10);
        clinic.rate = 20;
        clinic.run(70_000);
        clinic.rate = 60;
        clinic.run(7000);
        assertThat(clinic.progress().path("in_rate").asDouble()).isBetween(57.0, 63.0);
        clinic.clumpMs = 10_000;
        clinic.run(80_000);
        watch(
                clinic,
                30,
                () -> assertThat(clinic.progress().path("in_rate").asDouble()).isBetween(45.0, 75.0));
    }

    @ParameterizedTest
    @CsvSource({"paused = true, paused = false", "rate_limit.rate = 2, rate_limit.rate = 1000"})
    void liftingARestraintLeavesNoFalseDiagnosis(String restraint, String lifted) {
        Clinic clinic = new Clinic("1m", "");
        clinic.rate = 20;
        clinic.hire(2, 1);
        clinic.run(70_000);
        clinic.sim.editGroup(restraint);
        clinic.run(61_000);
        clinic.sim.editGroup(lifted);
        watch(clinic, 90, () -> assertThat(clinic.findings()).isEmpty());
    }

    @Test
    void onlyASourceThatFeedsAQueueIsItsCause() {
        Clinic clinic = new Clinic("5s", "");
        clinic.rate = 20;
        clinic.hire(1, 2);
        clinic.sim.editGroup("paused = true");
        Edges.Down other = new Edges.Down("plant", "refused", 0, List.of(TopicFilter.parse("plant/#")));
        Edges.Down own = new Edges.Down("field", "refused", 1, List.of(TopicFilter.parse("t/+")));
        clinic.edges = new Edges(List.of(other), List.of(), List.of(), Map.of(), 0, 0, List.of());
        clinic.run(6000);
        assertThat(clinic.codes()).contains(Code.SOURCE_DOWN);
        assertThat(clinic.diagnosis().chains())
                .singleElement()
                .matches(chain -> chain.cause().code() == Code.PAUSED);
        assertThat(new Diagnosis(clinic.diagnosis().server(), "q").findings())
                .extracting(Finding::code)
                .containsExactly(Code.PAUSED);

        clinic.edges = new Edges(List.of(other, own), List.of(), List.of(), Map.of(), 0, 0, List.of());
        assertThat(clinic.diagnosis()
                        .chains()
                        .findFirst()
                        .orElseThrow()
                        .cause()
                        .summary()
                        .en())
                .contains("field");
    }

    @Test
    void theFailuresOfASinkThatIsDownAreNeitherAStormNorPoison() {
        Clinic clinic = new Clinic("1m", "");
        clinic.attachSink("");
        clinic.burst(1);
        clinic.run(20_000);
        clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.RETRY, "Connection refused");
        Edges.Down down = new Edges.Down("gateway", "Connection refused", clinic.sim.nowMs());
        clinic.edges = new Edges(List.of(), List.of(down), List.of(), Map.of(), 0, 0, List.of());
        clinic.burst(3);
        clinic.run(4000);
        watch(
                clinic,
                30,
                () -> assertThat(clinic.codes())
                        .contains(Code.DOWNSTREAM_FAILING)
                        .doesNotContain(Code.RETRY_STORM, Code.POISON_MESSAGES));
    }

    @Test
    void aRejectedMessageIsNotBlamedOnAnOutageThatIsOver() {
        Clinic clinic = new Clinic("1m", "");
        clinic.attachSink("");
        clinic.burst(2);
        clinic.run(2000);
        clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.RETRY, "the table is missing");
        clinic.burst(1);
        clinic.run(10_000);
        clinic.work = delivery -> SimulatedWorker.Result.ack(10);
        clinic.run(15_000);
        clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.REJECT, "not a number");
        clinic.burst(1);
        clinic.run(3000);
        assertThat(clinic.finding(Code.POISON_MESSAGES).summary().en())
                .contains("1 failure", "not a number")
                .doesNotContain("table");
    }

    private static Clinic behindAPrefetch(int threads) {
        Clinic clinic = new Clinic("10s", "");
        clinic.sim.editGroup("prefetch = 4, breaker = false");
        clinic.rate = 33;
        clinic.hire(2, threads);
        clinic.run(20_000);
        clinic.work = delivery -> clinic.sim.random.nextDouble() < 0.12
                ? new SimulatedWorker.Result(10, Outcome.RETRY, "refused")
                : SimulatedWorker.Result.ack(clinic.about(2500, 0.1));
        clinic.run(30_000);
        return clinic;
    }

    @Test
    void aSurgeInBurstsIsNamedBetweenTheBurstsToo() {
        Clinic clinic = new Clinic("10s", "");
        clinic.rate = 30;
        clinic.hire(2, 2);
        clinic.run(20_000);
        for (long atMs = 0; atMs < 60_000; atMs += 3000) {
            clinic.sim.after(atMs, () -> clinic.burst(400));
        }
        clinic.run(15_000);

        watch(
                clinic,
                30,
                () -> assertThat(clinic.finding(Code.PRODUCER_SURGE).summary().en())
                        .doesNotContain("gap of -"));
    }

    @Test
    void quickFailuresAfterACureAreNoOutage() {
        Clinic clinic = behindAPrefetch(1000);
        clinic.sim.editGroup(prefetchOffers(clinic).get(0));
        watch(
                clinic,
                20,
                () -> assertThat(clinic.codes()).doesNotContain(Code.DOWNSTREAM_FAILING, Code.UNDER_CAPACITY));
    }

    @Test
    void aPrefetchThatOnlyFilledBuffersIsNotRaisedAgain() {
        Clinic clinic = behindAPrefetch(6);
        clinic.sim.editGroup(prefetchOffers(clinic).get(0));
        watch(clinic, 40, () -> assertThat(prefetchOffers(clinic)).isEmpty());
        assertThat(clinic.study().growing()).isTrue();
    }

    @Test
    void aPrefetchThatHelpedIsRaisedAgainOnceItIsMeasured() {
        Clinic clinic = behindAPrefetch(1000);
        clinic.sim.editGroup("prefetch = 12");
        watch(clinic, 2, () -> assertThat(prefetchOffers(clinic)).isEmpty());
        clinic.run(15_000);
        assertThat(prefetchOffers(clinic)).isNotEmpty();
    }
}
