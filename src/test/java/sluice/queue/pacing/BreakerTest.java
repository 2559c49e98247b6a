package sluice.queue.pacing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.GroupSnapshot;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.SimulatedWorker.Result;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class BreakerTest {
    private static final Result REFUSED = new Result(10, Outcome.RETRY, "connection refused");

    private final Simulation sim = new Simulation();
    private boolean away;
    private int calls;

    @BeforeEach
    void createQueue() {
        sim.createQueue("");
    }

    private Result callDownstream() {
        calls++;
        return away ? REFUSED : Result.ack(10);
    }

    @Test
    void aDownstreamThatFailsAQuarterOfItsCallsIsNotStoppedByChanceButItsOutageIsSeen() {
        new SimulatedWorker(
                        sim, "worker", 50, delivery -> away || sim.random.nextInt(4) == 0 ? REFUSED : Result.ack(10))
                .start();
        sim.produce(100, 70_000, number -> sim.publish("m"));
        for (int second = 0; second < 60; second++) {
            sim.advance(1000);
            assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.CLOSED);
        }

        away = true;
        sim.advance(300);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.OPEN);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3, 16})
    void anOutageSpendsNoAttemptsAndTheDrainRampsUp(int maxAttempts) {
        sim.editGroup("retry.max_attempts = " + maxAttempts);
        Set<Integer> attempts = new HashSet<>();
        for (int i = 0; i < 3; i++) {
            new SimulatedWorker(sim, "w" + i, 50, delivery -> {
                        attempts.add(delivery.attempt());
                        return callDownstream();
                    })
                    .start();
        }
        sim.produce(50, 700_000, number -> sim.publish("m"));
        sim.advance(10_000);
        away = true;
        sim.advance(10_000);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.OPEN);
        calls = 0;
        sim.advance(590_000);
        assertThat(calls).as("one probe every five seconds").isEqualTo(118);
        assertThat(sim.progress().deadLetters()).isZero();

        away = false;
        List<Long> peaks = new ArrayList<>();
        for (int second = 0; second < 90; second++) {
            sim.advance(1000);
            if (sim.progress().breaker() != Breaker.State.OPEN) {
                peaks.add(sim.progress().inflight());
            }
        }
        assertThat(peaks.subList(0, 4)).isSorted().allMatch(inflight -> inflight <= 16);
        sim.advance(1000);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.CLOSED);
        assertThat(sim.progress().lag() + sim.progress().deadLetters()).isZero();
        assertThat(attempts).containsOnly(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 1000})
    void aRunOfBadMessagesIsNoOutage(int good) {
        sim.editGroup("retry { max_attempts = 3, backoff = [1s] }");
        sim.publishMany(1000 + good);
        new SimulatedWorker(sim, "w", 10, delivery -> delivery.stored().offset() < 1000 ? REFUSED : Result.ack(10))
                .start();
        sim.advance(30_000);
        assertThat(sim.totals().acked()).isEqualTo(good);
        assertThat(sim.progress().deadLetters()).isEqualTo(1000);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 19, 60})
    void aSparseBacklogResumesWithinSecondsOfASinksLongOutage(int backlog) {
        TestConsumer sink = sim.subscribe("sink");
        for (int second = 0; second < 3 * 3600; second++) {
            if (second % 60 == 0 && second / 60 < backlog) {
                sim.publish("m");
            }
            sink.reportOutage();
            sim.advance(1000);
        }
        for (int second = 0; second < 20; second++) {
            assertThat(sink.held).allMatch(delivery -> delivery.attempt() <= 4);
            sink.answerAll(Outcome.ACK);
            sim.advance(1000);
        }
        assertThat(sim.totals().acked()).isEqualTo(backlog);
    }

    @Test
    void oneFailingConsumerIsBenchedAndComesBack() {
        away = true;
        new SimulatedWorker(sim, "broken", 4, delivery -> callDownstream()).start();
        for (int i = 0; i < 3; i++) {
            new SimulatedWorker(sim, "healthy" + i, 4, delivery -> Result.ack(10)).start();
        }
        sim.produce(200, 60_000, number -> sim.publish("m"));
        sim.advance(30_000);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.CLOSED);
        assertThat(sim.progress().consumers())
                .extracting(GroupSnapshot.ConsumerView::benched)
                .containsExactly(true, false, false, false);
        assertThat(calls).isLessThan(40);
        away = false;
        sim.advance(35_000);
        assertThat(calls).isGreaterThan(1000);
        assertThat(sim.totals().acked()).isEqualTo(12_000);
    }

    @Test
    void oneMessageThatKeepsFailingDoesNotOpenIt() {
        sim.editGroup("retry { max_attempts = 50, backoff = [10ms] }");
        sim.publish("bad");
        new SimulatedWorker(sim, "w", 1, delivery -> REFUSED).start();
        sim.advance(2000);
        assertThat(sim.totals().dead()).isOne();
    }

    @Test
    void itClosesWhenASmallBacklogIsGoneBeforeTheRampEnds() {
        new SimulatedWorker(sim, "w", 5, delivery -> callDownstream()).start();
        away = true;
        sim.publishMany(40);
        sim.advance(20_000);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.OPEN);
        away = false;
        sim.advance(20_000);
        assertThat(sim.totals().acked()).isEqualTo(40);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.CLOSED);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void idleWorkersDoNotHideAnOutage(int maxAttempts) {
        sim.editGroup("retry.max_attempts = " + maxAttempts);
        for (int i = 0; i < 50; i++) {
            new SimulatedWorker(sim, "w" + i, 1, delivery -> callDownstream()).start();
        }
        sim.publishMany(200);
        sim.advance(1000);
        away = true;
        sim.produce(100, 300, number -> sim.publish("m"));
        sim.advance(60_000);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.OPEN);
        away = false;
        sim.advance(20_000);
        assertThat(sim.totals().acked()).isEqualTo(230);
    }

    @Test
    void aConsumerThatFailsAWholeBatchBesideAnIdleOneIsBenched() {
        TestConsumer broken = sim.subscribe("broken");
        TestConsumer healthy = sim.subscribe("healthy");
        sim.publishMany(64);
        healthy.answerAll(Outcome.ACK);
        broken.answerAll(Outcome.RETRY);
        assertThat(sim.progress().breaker()).isEqualTo(Breaker.State.CLOSED);
        assertThat(sim.progress().consumers())
                .extracting(GroupSnapshot.ConsumerView::benched)
                .containsExactly(true, false);
    }
}
