package sluice.queue.group;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.queue.delivery.Outcome;
import sluice.queue.log.StoredMessage;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class OrderTest {
    private final Simulation sim = new Simulation();

    @BeforeEach
    void createQueue() {
        sim.createQueue("");
    }

    private void offer(String key, int number) {
        sim.offer(Simulation.message("device", "t/1", key + number, key));
    }

    @Test
    void aWideWindowIsFilledInOrderThoughItTakesSeveralRounds() {
        sim.editGroup("prefetch = 900");
        IntStream.range(0, 1000).forEach(i -> offer("k", i));
        sim.settle();
        TestConsumer worker = new TestConsumer(sim, "w").subscribe("q", 900);

        assertThat(worker.payloads())
                .isEqualTo(IntStream.range(0, 900).mapToObj(i -> "k" + i).toList());
    }

    @Test
    void aHotKeyStaysInOrderAndOthersDoNotWaitForIt() {
        sim.editGroup("order = per_key");
        IntStream.range(0, 10_000).forEach(i -> offer("hot", i));
        IntStream.range(0, 10).forEach(i -> offer("cold" + i, 0));
        TestConsumer worker = sim.subscribe("w");
        assertThat(worker.held).hasSize(11);
        while (!worker.held.isEmpty()) {
            worker.answerAll(Outcome.ACK);
        }
        assertThat(worker.payloads())
                .filteredOn(payload -> payload.startsWith("hot"))
                .isEqualTo(IntStream.range(0, 10_000).mapToObj(i -> "hot" + i).toList());
    }

    @Test
    void aKeyWaitsBehindItsRetryEvenAcrossACrash() {
        sim.editGroup("order = per_key, retry.jitter = 0");
        offer("a", 1);
        offer("a", 2);
        offer("b", 1);
        TestConsumer failing = sim.subscribe("w");
        failing.answer(failing.oldest(), Outcome.RETRY);
        sim.crash();
        assertThat(sim.drain()).containsExactly("b1");
        sim.advance(1000);
        assertThat(sim.drain()).containsExactly("a1", "a2");
    }

    @RepeatedTest(20)
    void keysFinishInOrderUnderFailuresAndLostWorkers(RepetitionInfo run) {
        SplittableRandom random = new SplittableRandom(run.getCurrentRepetition());
        sim.editGroup("order = per_key, retry { max_attempts = 1000, backoff = [50ms] }, breaker.open_for = 100ms");
        Map<String, Long> lastAcked = new HashMap<>();
        List<TestConsumer> workers = new ArrayList<>(List.of(sim.subscribe("a"), sim.subscribe("b")));
        IntStream.range(0, 300).forEach(i -> offer("k" + random.nextInt(8), i));
        for (int step = 0; step < 5000 && sim.progress().lag() > 0; step++) {
            assertThat(workers.stream()
                            .flatMap(worker -> worker.held.stream())
                            .map(delivery -> delivery.stored().key()))
                    .doesNotHaveDuplicates();
            TestConsumer worker = workers.get(random.nextInt(2));
            if (random.nextInt(40) == 0) {
                worker.die();
                workers.set(workers.indexOf(worker), sim.subscribe("again"));
            } else if (!worker.held.isEmpty() && random.nextInt(3) == 0) {
                worker.answer(worker.oldest(), Outcome.RETRY);
            } else if (!worker.held.isEmpty()) {
                StoredMessage message = worker.oldest().stored();
                assertThat(lastAcked.getOrDefault(message.key(), -1L)).isLessThan(message.offset());
                lastAcked.put(message.key(), message.offset());
                worker.answer(worker.oldest(), Outcome.ACK);
            }
            sim.advance(10);
        }
        assertThat(sim.totals().acked()).isEqualTo(300);
    }

    @Test
    void freshFirstStartsNewMessagesWithinASecondWhileTheBacklogGetsTheSpareCapacity() {
        sim.editGroup("order = fresh_first");
        sim.publishMany(100_000);
        sim.advance(2000);
        List<Long> waitsMs = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            new SimulatedWorker(sim, "w" + i, 5, delivery -> {
                        if (delivery.stored().offset() >= 100_000) {
                            waitsMs.add(sim.nowMs() - delivery.stored().receivedAtMs());
                        }
                        return SimulatedWorker.Result.ack(50);
                    })
                    .overNetwork(1)
                    .start();
        }
        sim.produce(33, 60_000, number -> sim.publish("code"));
        sim.advance(61_000);
        assertThat(waitsMs).hasSize(33 * 60).allMatch(waitMs -> waitMs < 1000);
        assertThat(100_000 - sim.progress().lag()).isGreaterThan((long) (0.95 * (400 - 33) * 61));
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 4500})
    void redrivenLettersThatTheLogHasLostKeepTheirKeysOrder(int count) {
        IntStream.range(0, count).forEach(i -> offer("a", i));
        TestConsumer worker = sim.subscribe("w");
        while (!worker.held.isEmpty()) {
            worker.answerAll(Outcome.REJECT);
        }
        worker.leave();
        sim.queue().purge(count, false);
        sim.editGroup("order = per_key, retry.jitter = 0");
        sim.redriveAll();
        offer("a", count);
        sim.settle();
        sim.crash();

        TestConsumer failing = sim.subscribe("w");
        failing.answerAll(Outcome.RETRY);
        assertThat(failing.payloads()).containsExactly("a0");
        failing.leave();
        sim.advance(1000);
        assertThat(sim.drain())
                .isEqualTo(
                        IntStream.rangeClosed(0, count).mapToObj(i -> "a" + i).toList());
    }

    @Test
    void aKeyWhoseFirstMessageIsEvictedGoesOnThoughTheBacklogNeverEnds() {
        sim.editGroup("order = per_key, prefetch = 1, retry.backoff = [1h]");
        offer("a", 0);
        offer("a", 1);
        offer("b", 0);
        offer("a", 2);
        IntStream.range(0, 100).forEach(i -> offer("c" + i, 0));
        TestConsumer worker = sim.subscribe("w");
        worker.answerAll(Outcome.RETRY);
        sim.queue().purge(1, false);
        IntStream.range(0, 4).forEach(i -> worker.answerAll(Outcome.ACK));
        assertThat(worker.payloads()).contains("a1", "a2");
    }

    @Test
    void droppingFinishedMessagesDoesNotRescanABlockedBacklog() {
        sim.editGroup("order = per_key, retry.backoff = [1h]");
        offer("done", 0);
        IntStream.range(0, 1000).forEach(i -> offer("blocked", i));
        TestConsumer worker = sim.subscribe("w");
        worker.answer(worker.oldest(), Outcome.ACK);
        worker.answerAll(Outcome.RETRY);
        long before = sim.store.scans();
        sim.queue().purge(1, false);
        sim.advance(2000);
        assertThat(sim.store.scans() - before).isLessThan(100);
    }
}
