package sluice.queue.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.queue.delivery.Outcome;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;
import sluice.store.BufferedRecords;

class KeyRateLimitTest {
    private final Simulation sim = new Simulation();

    @BeforeEach
    void createQueue() {
        sim.createQueue("");
        sim.editGroup("key_rate_limit { count = 1, per = 1m }");
    }

    private void publish(String key, String... payloads) {
        Arrays.stream(payloads).forEach(payload -> sim.publish(Simulation.message("d", "t/1", payload, key)));
    }

    @Test
    void aKeyAtItsLimitWaitsWhileOthersPass() {
        publish("a", "a1", "a2", "a3");
        publish("b", "b1");
        publish(null, "keyless 1", "keyless 2");
        assertThat(sim.drain()).containsExactly("a1", "b1", "keyless 1", "keyless 2");
        assertThat(sim.progress().ordering().keyLimited()).isEqualTo(2);
        TestConsumer consumer = sim.subscribe("worker");
        sim.advance(59_999);
        assertThat(consumer.payloads()).isEmpty();
        sim.advance(1);
        assertThat(consumer.payloads()).containsExactly("a2");
        assertThat(consumer.oldest().attempt()).isEqualTo(1);
        sim.advance(60_000);
        assertThat(consumer.payloads()).containsExactly("a2", "a3");
    }

    @Test
    void theLimitHoldsInAnySpanNotInFixedWindows() {
        sim.editGroup("key_rate_limit { count = 2, per = 10s }");
        TestConsumer consumer = sim.subscribe("worker");
        publish("a", "1");
        sim.advance(9000);
        publish("a", "2", "3", "4");
        sim.advance(1000);
        assertThat(consumer.payloads()).containsExactly("1", "2", "3");
        sim.advance(8999);
        assertThat(consumer.payloads()).hasSize(3);
        sim.advance(1);
        assertThat(consumer.payloads()).hasSize(4);
    }

    @Test
    void neitherARestartNorAClockThatRunsAheadLetsAKeyExceedIt() {
        publish("a", "a1");
        sim.drain();
        sim.restartAfter(1000, 365 * 86_400_000L);
        publish("a", "a2");
        assertThat(sim.drain()).isEmpty();
        sim.setClockError(0);
        sim.advance(58_000);
        assertThat(sim.drain()).isEmpty();
        sim.advance(3000);
        assertThat(sim.drain()).containsExactly("a2");
    }

    @Test
    void aRetryIsNotAFirstAttemptButARedriveIs() {
        sim.editGroup("retry { backoff = [1s], max_attempts = 2 }");
        publish("a", "a1");
        TestConsumer consumer = sim.subscribe("worker");
        consumer.answerAll(Outcome.RETRY);
        sim.advance(2000);
        consumer.answerAll(Outcome.RETRY);
        sim.redriveAll();
        sim.advance(57_000);
        assertThat(consumer.payloads()).hasSize(2);
        sim.advance(1000);
        assertThat(consumer.payloads()).hasSize(3);
    }

    @Test
    void theMostUrgentHeldMessageTakesTheKeysNextTurn() {
        sim.editQueue("priority_expression = \"message.payload\"");
        publish("a", "4", "5");
        sim.drain();
        publish("a", "1");
        sim.drain();
        sim.advance(60_000);
        assertThat(sim.drain()).containsExactly("1");
    }

    @Test
    void skippingHeldMessagesDoesNotDelayTheNext() {
        publish("a", "a1", "a2", "a3", "a4");
        sim.drain();
        sim.reset("to = now");
        assertThat(sim.progress().ordering().keyLimited()).isZero();
        publish("a", "a5");
        sim.drain();
        sim.advance(60_000);
        assertThat(sim.drain()).containsExactly("a5");
    }

    @Test
    void aChangedLimitAppliesAtOnceAndRemembersWhatWentOut() {
        publish("a", "a1", "a2", "a3", "a4");
        sim.drain();
        sim.editGroup("key_rate_limit.count = 2");
        assertThat(sim.drain()).containsExactly("a2");
        sim.editGroup("key_rate_limit = false");
        assertThat(sim.drain()).containsExactly("a3", "a4");
    }

    @Test
    void aMessageThatKillsItsConsumerIsStillFoundOut() {
        sim.editGroup("retry.max_attempts = 1");
        publish("a", "poison");
        for (int minute = 0; minute < 3; minute++) {
            publish("innocent-" + minute, "innocent");
            TestConsumer consumer = sim.subscribe("worker");
            while (!consumer.held.isEmpty() && !consumer.heldPayloads().contains("poison")) {
                consumer.answerAll(Outcome.ACK);
            }
            consumer.die();
            sim.drain();
            sim.advance(60_000);
        }
        assertThat(sim.totals().dead()).isEqualTo(1);
    }

    @Test
    void aKeyThatFallsSilentLeavesNoRows() {
        IntStream.range(0, 1000).forEach(i -> publish("key-" + i, "m"));
        sim.drain();
        assertThat(rows()).isEqualTo(2000);
        sim.advance(60_000);
        assertThat(rows()).isZero();
    }

    private int rows() {
        Records records = new BufferedRecords(sim.store);
        return Stream.of(Kind.KEY_RATE, Kind.KEY_RATE_DUE)
                .mapToInt(
                        kind -> records.scanPrefix(kind.key().toBytes(), 10_000).size())
                .sum();
    }
}
