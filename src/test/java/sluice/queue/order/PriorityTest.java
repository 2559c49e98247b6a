package sluice.queue.order;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.queue.delivery.Outcome;
import sluice.queue.log.Lane;
import sluice.setting.Json;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class PriorityTest {
    private final Simulation sim = new Simulation();

    @BeforeEach
    void createQueue() {
        sim.createQueue("priority_expression = \"payload.p\"");
    }

    private static String message(Object priority, String name) {
        return "{\"p\":" + priority + ",\"name\":\"" + name + "\"}";
    }

    private static List<String> names(List<String> payloads) {
        return payloads.stream()
                .map(payload -> Json.read(payload.getBytes(UTF_8)).path("name").asText())
                .toList();
    }

    private List<Long> lags() {
        return sim.progress().ordering().lagByPriority();
    }

    @Test
    void theMostUrgentGoesFirstAndEqualsKeepTheirOrder() {
        sim.publish(
                message(5, "e"),
                message(3, "c1"),
                message(1, "a1"),
                message(4, "d"),
                message(3, "c2"),
                message(1, "a2"),
                message(2, "b"));
        assertThat(lags()).containsExactly(2L, 1L, 2L, 1L, 1L);
        assertThat(names(sim.drain())).containsExactly("a1", "a2", "b", "c1", "c2", "d", "e");
        assertThat(lags()).containsOnly(0L);
    }

    @Test
    void aPriorityIsReadAsSendersWriteItAndAnythingElseIsOrdinary() {
        Stream.of("1", "1.0", "\"1\"", "\" 1\\r\\n\"", "\"01\"", "\"1.00\"", "\"１\"")
                .forEach(one -> sim.publish(message(one, "urgent")));
        Stream.of("0", "6", "-1", "1.5", "11", "null", "true", "\"high\"", "\"\"", "[1]")
                .forEach(other -> sim.publish(message(other, "ordinary")));
        sim.publish("not json");
        assertThat(lags()).containsExactly(7L, 0L, 11L, 0L, 0L);
    }

    @Test
    void anUrgentMessageBehindABacklogIsNextOutAlsoAfterARestart() {
        sim.publish(IntStream.range(0, 70_000).mapToObj(i -> message(4, "bulk")).toArray(String[]::new));
        sim.publish(message(1, "before"));
        sim.crash();
        TestConsumer consumer = new TestConsumer(sim, "worker").subscribe("q", 1);
        consumer.answerAll(Outcome.ACK);
        sim.publish(message(2, "after"));
        consumer.answerAll(Outcome.ACK);
        assertThat(names(consumer.payloads())).containsExactly("before", "bulk", "after");
    }

    @Test
    void aRetryKeepsItsPriority() {
        sim.editGroup("retry { backoff = [1s], budget = 1 }, breaker = false");
        sim.publish(message(5, "late"), message(1, "urgent"));
        TestConsumer failing = sim.subscribe("failing");
        failing.answerAll(Outcome.RETRY);
        failing.leave();
        sim.publish(message(3, "ordinary"));
        sim.advance(2000);
        assertThat(names(sim.drain())).containsExactly("urgent", "ordinary", "late");
    }

    @Test
    void aRedrivenMessageKeepsItsPriorityAfterTheLogHasLostIt() {
        sim.publish(message(5, "late"), message(1, "urgent"));
        TestConsumer failing = sim.subscribe("failing");
        failing.answerAll(Outcome.REJECT);
        failing.leave();
        sim.publishMany(5000);
        sim.queue().purge(5002, false);
        sim.publish(message(3, "ordinary"));
        sim.crash();
        sim.redriveAll();
        assertThat(lags()).containsExactly(1L, 0L, 1L, 0L, 1L);
        assertThat(names(sim.drain())).containsExactly("urgent", "ordinary", "late");
    }

    @Test
    void aKeysOrderWinsOverPriority() {
        sim.editGroup("order = per_key");
        sim.publish(Simulation.message("d", "t/1", message(5, "first of a"), "a"));
        sim.publish(Simulation.message("d", "t/1", message(1, "second of a"), "a"));
        sim.publish(Simulation.message("d", "t/1", message(3, "b"), "b"));
        sim.publish(Simulation.message("d", "t/1", message(5, "c"), "c"));
        sim.editGroup("max_inflight = 1");
        assertThat(names(sim.drain())).containsExactly("b", "first of a", "second of a", "c");
    }

    @Test
    void aReplayGoesByPriorityAgain() {
        sim.publish(message(5, "late"), message(1, "urgent"));
        sim.drain();
        sim.advance(20_000);
        sim.reset("to = earliest");
        assertThat(lags()).containsExactly(1L, 0L, 0L, 0L, 1L);
        assertThat(names(sim.drain())).containsExactly("urgent", "late");
    }

    @Test
    void aBacklogFromBeforePrioritiesIsOrdinaryAndTurningThemOffRestoresTheLogsOrder() {
        sim.editQueue("priority_expression = null");
        sim.publish(message(1, "old"));
        sim.editQueue("priority_expression = \"payload.p\"");
        sim.publish(message(4, "late"), message(2, "urgent"));
        assertThat(names(sim.drain())).containsExactly("urgent", "old", "late");
        sim.reset("to = earliest");
        sim.editQueue("priority_expression = null");
        assertThat(sim.progress().lag(Lane.ORDINARY)).isEqualTo(3);
        assertThat(names(sim.drain())).containsExactly("old", "late", "urgent");
    }

    @ParameterizedTest
    @CsvSource({"1, 2", "1, 20", "8, 5", "8, 20", "50, 20", "4, 50"})
    void automaticPrefetchKeepsAnUrgentMessageUnder200MsOfWork(int threads, long workMs) {
        sim.publish(IntStream.range(0, (int) (threads * 25_000L / workMs))
                .mapToObj(i -> message(4, "bulk"))
                .toArray(String[]::new));
        List<Long> waitsMs = new ArrayList<>();
        SimulatedWorker worker = new SimulatedWorker(sim, "worker", threads, delivery -> {
                    if (delivery.stored().lane().priority() == 1) {
                        waitsMs.add(sim.nowMs() - delivery.stored().receivedAtMs());
                    }
                    return SimulatedWorker.Result.ack(workMs);
                })
                .start();
        sim.produce(7, 20_000, number -> sim.publish(message(1, "urgent")));
        sim.advance(20_500);
        assertThat(waitsMs.size()).isEqualTo(140);
        assertThat(Collections.max(waitsMs)).isLessThan(200);
        assertThat(worker.busyMs).as("the worker is kept busy").isGreaterThan(threads * 18_000L);
    }
}
