package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.engine.state.AuditLog;
import sluice.insight.finding.Code;
import sluice.insight.finding.Phrase;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.insight.incident.Report;
import sluice.message.MessageProperties;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.AppliedCure;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;

class AutopilotTest {
    private static final long WINDOW_MS = 10_000;

    private Clinic clinic;
    private long serviceMs = 50;

    /** Two workers that keep up with 30 a second, four at a time each. */
    private void start(String queue, String group, int threads) {
        clinic = new Clinic("10s", queue);
        clinic.sim.editGroup("prefetch = 4, deadline = 8s, autopilot = true\n" + group);
        clinic.work = delivery -> SimulatedWorker.Result.ack(clinic.about((double) serviceMs, 0.2));
        clinic.rate = 30;
        clinic.hire(2, threads);
        run(2);
    }

    private void slowGateway(String group) {
        start("", group, 1000);
        serviceMs = 1000;
    }

    private void run(double windows) {
        clinic.run((long) (windows * WINDOW_MS));
    }

    private List<Event> events(Event.Type type) {
        return clinic.steps().stream().filter(event -> event.type() == type).toList();
    }

    private List<Cure> applied() {
        return events(Event.Type.APPLIED).stream().map(Event::cure).toList();
    }

    private List<AppliedCure> inForce() {
        return clinic.sim.progress().cures();
    }

    @Test
    void itHoldsACureWhileThatIsNeededAndThenTakesEverythingBack() {
        slowGateway("");
        run(4);
        assertThat(clinic.progress().path("on_time").asDouble()).isEqualTo(1);
        assertThat(events(Event.Type.APPLIED).get(0).change().path("prefetch").asInt())
                .isEqualTo(8);
        assertThat(clinic.sim.group().spec().prefetch()).isEqualTo(4);

        int steps = clinic.steps().size();
        run(20);
        assertThat(clinic.steps()).as("no going back and forth").hasSize(steps);
        assertThat(clinic.progress().path("on_time").asDouble()).isEqualTo(1);

        serviceMs = 50;
        run(3);
        assertThat(inForce()).isEmpty();
        assertThat(clinic.incidents()).singleElement().satisfies(incident -> {
            assertThat(incident.endedAtMs()).isNotNull();
            assertThat(incident.toJson().path("cause").asText()).isEqualTo("slow_downstream");
        });
        assertThat(clinic.notices)
                .extracting(notice -> notice.summary().en())
                .anyMatch(text -> text.startsWith("Applied"))
                .anyMatch(text -> text.startsWith("Took back"));
    }

    @Test
    void aStepThatDoesNotHelpIsTakenBackAndNotRepeatedAndTheAlertCountsTheWorkersNeeded() {
        start("", "", 4);
        serviceMs = 1000;
        run(20);

        assertThat(applied()).containsExactly(Cure.CONCURRENCY, Cure.FRESH_FIRST);
        assertThat(inForce()).extracting(AppliedCure::cure).containsExactly(Cure.FRESH_FIRST);
        assertThat(clinic.notices)
                .extracting(notice -> notice.summary().en())
                .filteredOn(text -> text.startsWith("No allowed cure"))
                .singleElement(InstanceOfAssertFactories.STRING)
                .containsPattern("It takes (9|10|11) consumers, and has 2");
    }

    @Test
    void itGivesWayToAPersonsEditBeforeOrAfterItsOwnStep() {
        for (double windows : new double[] {0, 0.7, 2}) {
            serviceMs = 50;
            slowGateway("autopilot.allow = [concurrency]");
            run(windows);
            int steps = applied().size();
            clinic.sim.editGroup("prefetch = 5");
            assertThat(clinic.sim.progress().spec().prefetch()).isEqualTo(5);

            run(10);
            assertThat(applied()).hasSize(steps);
            assertThat(events(Event.Type.OVERRULED)).hasSize(1);
        }
    }

    @Test
    void aFewFailuresThatCameWithTheSlowdownDoNotCountAgainstARaise() {
        for (int phase = 0; phase < 16; phase++) {
            serviceMs = 50;
            start("", "", 1000);
            clinic.run(170L * phase);
            clinic.work = delivery -> new SimulatedWorker.Result(
                    clinic.about(2000, 0.2),
                    clinic.sim.random.nextInt(9) == 0 ? Outcome.RETRY : Outcome.ACK,
                    "HTTP 502");
            run(3);

            assertThat(clinic.sim.progress().spec().prefetch())
                    .as("phase %d", phase)
                    .isGreaterThanOrEqualTo(32);
        }
    }

    @Test
    void aDryRunRecordsAndChangesNothing() {
        slowGateway("autopilot.dry_run = true");
        run(5);

        assertThat(events(Event.Type.WOULD_APPLY))
                .extracting(Event::cure)
                .containsExactly(Cure.CONCURRENCY, Cure.FRESH_FIRST);
        assertThat(applied()).isEmpty();
        assertThat(inForce()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void afterACrashNothingIsLeftBehindEvenIfTheIncidentWasLost(boolean incidentStored) {
        slowGateway("");
        run(2);
        assertThat(inForce()).isNotEmpty();

        clinic.kill(2);
        clinic.sim.crash();
        if (!incidentStored) {
            clinic.storedIncidents.clear();
        }
        clinic.restartWatch();
        clinic.hire(2, 1000);
        run(4);
        assertThat(clinic.progress().path("on_time").asDouble()).isEqualTo(1);

        serviceMs = 50;
        run(3);
        assertThat(inForce()).isEmpty();
        assertThat(clinic.incidents()).singleElement().matches(incident -> incident.endedAtMs() != null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"paused = true", "rate_limit.rate = 5"})
    void itLiftsNoPauseAndNoRateLimit(String setting) {
        start("", "", 1000);
        clinic.sim.editGroup(setting);
        run(10);

        assertThat(applied()).isSubsetOf(Cure.FRESH_FIRST);
        assertThat(clinic.study().recent().outRate()).isLessThan(6);
        assertThat(events(Event.Type.NO_CURE))
                .singleElement()
                .matches(event -> event.summary().en().contains("More consumers would not help"));
    }

    @Test
    void itBreaksNoOrderThatWasAskedFor() {
        start("", "order = per_key", 4);
        clinic.messages = number -> Simulation.message("app", "t/1", Long.toString(number), "k" + number % 100);
        clinic.workers.get(0).consumer.handling(delivery -> {});
        serviceMs = 1000;
        run(10);

        assertThat(clinic.codes()).contains(Code.DEADLINE_AT_RISK);
        assertThat(applied()).isSubsetOf(Cure.CONCURRENCY);
    }

    @Test
    void aStuckConsumersMessagesGoToTheOthersLongBeforeTheirLeasesEnd() {
        start("", "", 4);
        clinic.workers.get(0).consumer.handling(delivery -> {});
        run(2);

        assertThat(applied()).containsExactly(Cure.CONSUMERS);
        assertThat(clinic.study().oldestAgeMs()).isLessThan(1000);
    }

    @Test
    void unfinishedMessagesOutlastTheirRetentionUntilTheyAreDone() {
        start("data_retention_period = 1m", "", 4);
        clinic.kill(2);
        run(12);
        clinic.hire(2, 4);
        run(8);

        assertThat(applied()).contains(Cure.RETENTION);
        assertThat(clinic.sim.totals().evicted()).isZero();
        assertThat(inForce()).isEmpty();
    }

    @Test
    void retentionIsHeldForMessagesThatWaitOutABackoff() {
        start("data_retention_period = 1m", "retry.backoff = [1m]", 4);
        clinic.kill(2);
        run(12);
        clinic.work = delivery -> new SimulatedWorker.Result(
                10,
                Clinic.number(delivery) == 1000 && delivery.attempt() < 4 ? Outcome.RETRY : Outcome.ACK,
                "HTTP 500");
        clinic.hire(2, 4);
        run(30);

        assertThat(clinic.sim.totals().evicted()).isZero();
        assertThat(inForce()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"70s, false", "50s, true"})
    void onlyAShorterRetentionEndsTheHold(String retention, boolean evicts) {
        start("data_retention_period = 1m", "", 4);
        clinic.kill(2);
        run(9);
        clinic.sim.editQueue("data_retention_period = " + retention);
        run(2);

        assertThat(clinic.sim.totals().evicted() > 0).isEqualTo(evicts);
        assertThat(events(Event.Type.OVERRULED)).hasSize(evicts ? 1 : 0);
    }

    @Test
    void retentionIsHeldAgainInTheSameIncident() {
        start("data_retention_period = 1m", "autopilot.allow = [concurrency, retention]", 1000);
        serviceMs = 1000;
        run(4);
        for (int outage = 0; outage < 2; outage++) {
            clinic.kill(2);
            run(12);
            clinic.hire(2, 1000);
            run(30);
            assertThat(inForce()).extracting(AppliedCure::cure).containsExactly(Cure.CONCURRENCY);
        }

        assertThat(clinic.incidents()).hasSize(1);
        assertThat(clinic.sim.totals().evicted()).isZero();
    }

    @Test
    void whileRetentionIsHeldTheDoctorBlamesTheTtl() {
        start("data_retention_period = 1m", "ttl = 5m", 4);
        clinic.kill(2);
        run(12);

        assertThat(clinic.finding(Code.DATA_EXPIRING).summary().en()).contains("lost to the ttl");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void deadLettersThatARedriveWouldExpireAreKept(boolean byTtl) {
        start("", "breaker = false, retry { max_attempts = 2, backoff = [100ms] }" + (byTtl ? ", ttl = 5s" : ""), 1);
        if (!byTtl) {
            MessageProperties fiveSeconds = new MessageProperties(-1, 5, null, null, null, List.of());
            clinic.messages =
                    number -> Simulation.message("app", "t/1", "", null).withProperties(fiveSeconds);
        }
        clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.RETRY, "HTTP 503");
        run(2);
        clinic.work = delivery -> SimulatedWorker.Result.ack(50);
        run(0.05);
        long expired = clinic.sim.totals().expired();
        assertThat(clinic.sim.progress().deadLetters()).isGreaterThan(500);
        run(8);

        assertThat(clinic.sim.totals().expired()).isEqualTo(expired);
    }

    @Test
    void aFullTimelineEndsTheStepsAndSaysSo() {
        slowGateway("autopilot = false");
        run(1);
        Incident incident = clinic.incidents().get(0);
        while (!incident.isFull()) {
            incident.add(Event.of(clinic.sim.nowMs(), Event.Type.DIAGNOSED, Phrase.NONE, null));
        }
        clinic.sim.editGroup("autopilot = true");
        run(4);

        assertThat(clinic.steps()).extracting(Event::type).containsExactly(Event.Type.NO_CURE);
    }

    @Test
    void aLongIncidentIsKeptThoughManyShortOnesEndedMeanwhile() {
        slowGateway("autopilot = false");
        run(1);
        Incident lengthy = clinic.incidents().get(0);
        for (int i = 0; i < 200; i++) {
            Incident brief = Incident.fromStoredJson(lengthy.toStoredJson().put("id", "brief" + i));
            brief.add(Event.of(clinic.sim.nowMs(), Event.Type.ENDED, Phrase.NONE, null));
            clinic.watch.supervisor().incidents().restore(List.of(brief));
        }
        serviceMs = 10;
        run(6);

        assertThat(lengthy.endedAtMs()).isNotNull();
        assertThat(clinic.incidents()).extracting(Incident::id).hasSize(200).contains(lengthy.id());
    }

    @Test
    void aBacklogThatWouldExpireBehindNewMessagesKeepsItsTurn() {
        start("", "ttl = 50s, autopilot.allow = [fresh_first]", 1);
        clinic.sim.editGroup("paused = true");
        run(4);
        clinic.sim.editGroup("paused = false");
        run(20);

        assertThat(clinic.sim.totals().expired()).isZero();
        assertThat(clinic.sim.progress().lag()).isLessThan(10);
    }

    @Test
    void whatDiedOfAnOutageIsRedrivenOnceAndWhatWasRejectedIsNot() {
        start("", "breaker = false, retry { max_attempts = 2, backoff = [100ms] }", 4);
        clinic.work = delivery -> new SimulatedWorker.Result(
                10, Clinic.number(delivery) % 50 == 0 ? Outcome.REJECT : Outcome.RETRY, "HTTP 503");
        run(2);
        clinic.work = delivery -> SimulatedWorker.Result.ack(50);
        run(0.2);
        assertThat(clinic.sim.progress().deadLetters()).isGreaterThan(500);
        run(5);

        assertThat(applied()).containsOnlyOnce(Cure.REDRIVE);
        assertThat(clinic.sim.progress().deadLetters()).isEqualTo(12);
    }

    @Test
    void retriesThatCrowdOutNewMessagesGetASmallerShare() {
        start("", "retry.backoff = [100ms], retry.max_attempts = 1000, autopilot.allow = [retries]", 1);
        clinic.rate = 36;
        clinic.work = delivery -> new SimulatedWorker.Result(
                50, Clinic.number(delivery) % 25 == 0 ? Outcome.RETRY : Outcome.ACK, "HTTP 500");
        run(40);

        assertThat(applied()).containsExactly(Cure.RETRIES);
        assertThat(clinic.progress().path("on_time").asDouble()).isGreaterThan(0.9);
    }

    @ParameterizedTest
    @ValueSource(strings = {"expire", "shed"})
    void aCureThatLosesMessagesKeepsTheBacklogShortIfItIsNamed(String cure) {
        start("", "order = per_key, autopilot.allow = [" + cure + "]", 1);
        serviceMs = 100;
        run(10);

        assertThat(applied()).extracting(Fields::word).containsExactly(cure);
        assertThat(clinic.study().oldestAgeMs()).isLessThan(9000);
    }

    @Test
    void aDownstreamThatABurstOverwhelmedIsGivenFewerCallsAndNeverMore() {
        start("", "prefetch = 16, max_inflight = 32", 1000);
        clinic.work = delivery ->
                SimulatedWorker.Result.ack(clinic.about(200 * Math.pow(Math.max(1, clinic.running() / 8.0), 2), 0.2));
        clinic.rate = 20;
        run(12);
        clinic.burst(80);
        run(4);

        assertThat(events(Event.Type.APPLIED))
                .filteredOn(step -> step.cure() == Cure.CONCURRENCY)
                .first()
                .satisfies(step ->
                        assertThat(step.change().path("max_inflight").asInt()).isBetween(6, 16));
        assertThat(clinic.progress().path("on_time").asDouble()).isEqualTo(1);
    }

    @Test
    void aCutThatACrashInterruptsIsJudgedByTheCallsAfterIt() {
        start("", "prefetch = 32, autopilot.allow = [concurrency]", 1000);
        clinic.work = delivery ->
                SimulatedWorker.Result.ack(clinic.about(50 * Math.pow(Math.max(1, clinic.running() / 8.0), 2), 0));
        run(30);
        clinic.rate = 300;
        for (int i = 0; i < 50 && applied().isEmpty(); i++) {
            run(0.1);
        }
        clinic.kill(2);
        clinic.sim.crash();
        clinic.restartWatch();
        clinic.hire(2, 1000);
        run(2);

        assertThat(clinic.sim.progress().spec().maxInflight()).isBetween(1, 32);
        assertThat(events(Event.Type.KEPT)).isNotEmpty();
    }

    @Test
    void aRaiseMovesThePrefetchTooIfThatWouldStillHoldTheGroupBack() {
        slowGateway("max_inflight = 8");
        run(4);

        assertThat(events(Event.Type.APPLIED).get(0).change().toString())
                .isEqualTo("{\"max_inflight\":16,\"prefetch\":8}");
        assertThat(clinic.progress().path("on_time").asDouble()).isEqualTo(1);
    }

    @Test
    void aLimitThatItLoweredIsTriedAgainOnceTheDownstreamHasRecovered() {
        start("", "prefetch = 32, autopilot.allow = [concurrency]", 1000);
        AtomicInteger slots = new AtomicInteger(2);
        clinic.work = delivery -> SimulatedWorker.Result.ack(clinic.about(
                50 * Math.pow(Math.max(1, (double) clinic.running() / slots.get()), 1.6), 0));
        run(1);
        clinic.rate = 200;
        run(10);
        assertThat(clinic.sim.progress().spec().maxInflight()).isBetween(1, 8);

        slots.set(1000);
        run(40);
        assertThat(inForce()).isEmpty();
        assertThat(clinic.sim.progress().lag()).isLessThan(30);
    }

    @Test
    void anIncidentIsRecordedWithoutAnAutopilotAndEndsWithItsGroup() {
        slowGateway("autopilot = false");
        run(4);
        assertThat(clinic.steps()).isEmpty();
        JsonNode incident = clinic.incidents().get(0).toJson();
        assertThat(incident.path("late").asLong())
                .isCloseTo(clinic.sim.progress().activity().late(), Offset.offset(15L))
                .isPositive();

        clinic.kill(2);
        clinic.rate = 0;
        clinic.sim.queues().delete("q");
        run(0.2);
        assertThat(clinic.incidents().get(0).endedAtMs()).isNotNull();
    }

    @Test
    void anIncidentsCauseIsWhatLedTheLongestAndNotWhatWasSeenFirst() {
        start("", "autopilot = false", 1);
        clinic.kill(1);
        run(1);
        assertThat(clinic.incidents().get(0).toJson().path("cause").asText()).isEqualTo("consumers_lost");

        serviceMs = 1000;
        run(3);
        assertThat(clinic.incidents().get(0).toJson().path("cause").asText()).isEqualTo("slow_downstream");
    }

    @Test
    void theWorkersNeededAllowForTheDeadline() {
        start("", "autopilot = false", 1);
        assertThat(clinic.progress().path("consumers_needed").asInt()).isEqualTo(2);
        clinic.burst(2000);
        run(1);

        // 1,900 waiting, 8 s, 20 a second each, and 30% headroom.
        assertThat(clinic.progress().path("consumers_needed").asInt()).isBetween(15, 17);
        assertThat(clinic.codes()).contains(Code.DEADLINE_AT_RISK);
    }

    @Test
    void aPostMortemShowsWhatClientsWroteAsText() {
        start("", "", 4);
        clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.RETRY, "<img src=x> | [click](http://x) @all");
        run(2);
        List<AuditLog.Entry> audit =
                List.of(new AuditLog.Entry(1, clinic.sim.nowMs(), "on*call", "pause", "q", "default", Json.object()));

        assertThat(Report.of(clinic.incidents().get(0).toJson(), audit, 0)
                        .path("markdown")
                        .asText())
                .contains("`downstream_failing`", "\\<img src=x\\> \\| \\[click\\]", "| on\\*call | pause {} |")
                .doesNotContainPattern("[^\\\\][<@]");
    }
}
