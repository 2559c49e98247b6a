package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.insight.finding.Code;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;

/** Crash loops, flows that end and slow kinds of messages, each beside what only looks like it. */
class PatternsTest {
    private static void neverSays(Clinic clinic, int seconds, Code code) {
        for (int i = 0; i < seconds; i++) {
            clinic.run(1000);
            assertThat(clinic.codes()).doesNotContain(code);
        }
    }

    @Test
    void aCrashLoopIsTheCauseWhetherTheWorkerIsUpOrDownAndEndsWithIt() {
        Clinic clinic = new Clinic("10s", "");
        clinic.rate = 15;
        clinic.hire(1, 1);
        clinic.run(20_000);
        for (int round = 1; round <= 8; round++) {
            clinic.kill(1);
            clinic.run(3000);
            assertThat(clinic.codes().indexOf(Code.CONSUMERS_FLAPPING)).isEqualTo(round < 3 ? -1 : 0);
            clinic.hire(1, 1);
            clinic.run(2000);
            assertThat(clinic.codes().indexOf(Code.CONSUMERS_FLAPPING)).isEqualTo(round < 3 ? -1 : 0);
        }
        clinic.run(10_000);
        neverSays(clinic, 5, Code.CONSUMERS_FLAPPING);
    }

    @Test
    void killingEveryWorkerInTurnIsNoLoop() {
        Clinic clinic = new Clinic("10s", "");
        clinic.rate = 15;
        clinic.hire(8, 1);
        clinic.run(20_000);
        for (int i = 0; i < 8; i++) {
            clinic.kill(1);
            clinic.hire(1, 1);
            neverSays(clinic, 1, Code.CONSUMERS_FLAPPING);
        }
    }

    @Test
    void aFlowThatEndsIsNamedAfterAWindowUntilItResumes() {
        Clinic clinic = new Clinic("10s", "");
        clinic.hire(1, 1);
        clinic.rate = 5;
        clinic.run(120_000);
        clinic.rate = 0;
        neverSays(clinic, 9, Code.PRODUCERS_STOPPED);
        clinic.run(2000);
        assertThat(clinic.finding(Code.PRODUCERS_STOPPED)
                        .evidence()
                        .path("in_rate_before")
                        .asDouble())
                .isEqualTo(5);
        clinic.sim.publishMany(1);
        neverSays(clinic, 30, Code.PRODUCERS_STOPPED);
    }

    @ParameterizedTest
    @CsvSource({"20, 20", "20, 120"})
    void aBatchBetweenRunsIsHealthy(int firstRunSeconds, int runSeconds) {
        Clinic clinic = new Clinic("10s", "");
        clinic.hire(1, 1);
        for (int run = 0; run < 4; run++) {
            clinic.rate = 5;
            clinic.run(1000L * (run == 0 ? firstRunSeconds : runSeconds));
            clinic.rate = 0;
            if (run == 1 && runSeconds > firstRunSeconds) {
                // The first long run looks like a flow until its pause has been seen.
                clinic.run(60_000);
            } else {
                neverSays(clinic, 60, Code.PRODUCERS_STOPPED);
            }
        }
    }

    private static Clinic withReports(String trait, int threads) {
        Clinic clinic = new Clinic("10s", trait.equals("tenant") ? "tenant_expression = \"payload % 10\"" : "");
        clinic.messages = number -> Simulation.message(
                trait.equals("sender") && number % 10 == 0 ? "0" : "device-" + number % 997,
                trait.equals("topic") && number % 10 == 0 ? "t/0" : "t/a" + number % 13,
                Long.toString(number),
                null);
        clinic.randomArrivals = true;
        clinic.rate = 20 * threads;
        clinic.work = delivery -> SimulatedWorker.Result.ack(clinic.about(50, 0.5));
        clinic.hire(2, threads);
        clinic.run(20_000);
        return clinic;
    }

    @ParameterizedTest
    @CsvSource({"topic, 1, t/0", "topic, 8, t/0", "sender, 1, 0", "sender, 4, 0", "tenant, 2, 0"})
    void slowMessagesAreNamedInPlaceOfTheDownstream(String trait, int threads, String name) {
        Clinic clinic = withReports(trait, threads);
        clinic.work = delivery ->
                SimulatedWorker.Result.ack(clinic.about(Clinic.number(delivery) % 10 == 0 ? 1500 : 50, 0.5));
        clinic.run(30_000);
        assertThat(clinic.codes()).startsWith(Code.SLOW_MESSAGES).doesNotContain(Code.SLOW_DOWNSTREAM);
        JsonNode evidence = clinic.finding(Code.SLOW_MESSAGES).evidence();
        assertThat(evidence.path(trait).asText()).isEqualTo(name);
        assertThat(evidence.path("extra_ms").asInt()).isBetween(700, 2200);
    }

    @Test
    void aTopicThatWasAlwaysSlowDoesNotHideASlowDownstream() {
        Clinic clinic = withReports("topic", 4);
        clinic.rate = 20;
        clinic.work = delivery -> SimulatedWorker.Result.ack(Clinic.number(delivery) % 10 == 0 ? 500 : 50);
        clinic.run(150_000);
        clinic.work = delivery -> SimulatedWorker.Result.ack(Clinic.number(delivery) % 10 == 0 ? 5000 : 500);
        clinic.run(30_000);
        assertThat(clinic.codes()).containsExactly(Code.SLOW_DOWNSTREAM);
    }

    @ParameterizedTest
    @CsvSource({"1", "8"})
    void slowCallsThatFallOnAnyMessageAreTheDownstreams(int threads) {
        Clinic clinic = withReports("topic", threads);
        clinic.work = delivery -> SimulatedWorker.Result.ack(clinic.sim.random.nextInt(10) == 0 ? 1500 : 50);
        neverSays(clinic, 60, Code.SLOW_MESSAGES);
        assertThat(clinic.codes()).contains(Code.SLOW_DOWNSTREAM);
    }
}
