package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.DeadLetterOperations;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

/** A publish is synced with whatever a job has written in its turn, so that must be little. */
class LongJobsTest {
    private static final int MESSAGES = 900;
    private static final int MOST_RECORDS = 300;

    private final Simulation sim = new Simulation();
    private int mostRecords;
    private long mostBytes;

    private void watchBatches() {
        sim.store.afterCommit(batch -> {
            int[] records = {0};
            batch.forEach((key, value) -> records[0]++);
            mostRecords = Math.max(mostRecords, records[0]);
            mostBytes = Math.max(mostBytes, batch.bytes());
        });
    }

    private void bury(int messages, int payloadBytes) {
        sim.createQueue("");
        sim.editGroup("breaker = false");
        IntStream.range(0, messages).forEach(i -> sim.publish("x".repeat(payloadBytes)));
        TestConsumer consumer = sim.subscribe("w");
        while (!consumer.held.isEmpty()) {
            consumer.answerAll(Outcome.REJECT);
        }
        consumer.leave();
        assertThat(sim.group().deadLetters().count()).isEqualTo(messages);
        watchBatches();
    }

    private void sweep(LongFunction<DeadLetterOperations.Slice> slice) {
        for (Long from = 0L; from != null; sim.settle()) {
            from = slice.apply(from).next();
        }
        assertThat(sim.group().deadLetters().count()).isZero();
    }

    private void fillLastValues() {
        sim.createQueue("is_lastvalue = true, key_expression = \"message.topic\"");
        IntStream.range(0, MESSAGES).forEach(i -> sim.offer(Simulation.message("device", "t/" + i, "x", null)));
        sim.settle();
    }

    @Test
    void aRedriveWritesFewRecordsInATurn() {
        bury(MESSAGES, 10);
        sweep(from -> sim.group().deadLetters().redrive(DeadLetterOperations.Selection.ALL, from));
        assertThat(mostRecords).isBetween(1, MOST_RECORDS);
    }

    @Test
    void aRedriveOfLargeMessagesWritesFewBytesInATurn() {
        bury(40, 50_000);
        sweep(from -> sim.group().deadLetters().redrive(DeadLetterOperations.Selection.ALL, from));
        assertThat(mostBytes).isBetween(50_000L, 400_000L);
    }

    @Test
    void deletingDeadLettersWritesFewRecordsInATurn() {
        bury(MESSAGES, 10);
        sweep(from -> sim.group().deadLetters().delete(DeadLetterOperations.Selection.ALL, from));
        assertThat(mostRecords).isBetween(1, MOST_RECORDS);
    }

    @Test
    void aPurgeOfLastValuesWritesFewRecordsInATurn() {
        fillLastValues();
        watchBatches();
        for (boolean done = false; !done; sim.settle()) {
            done = sim.queue().purge(MESSAGES - 1, false);
        }
        assertThat(sim.queue().log().messages()).isOne();
        assertThat(mostRecords).isBetween(1, MOST_RECORDS);
    }

    @ParameterizedTest
    @ValueSource(strings = {"drop_oldest", "reject_new"})
    void aLoweredLimitIsReachedInSmallTurnsWithoutWaitingForATimer(String overflow) {
        fillLastValues();
        sim.drain();
        watchBatches();
        sim.editQueue("limits { max_shard_message_count = 5, overflow = " + overflow + " }");
        assertThat(sim.queue().log().messages()).isEqualTo(5);
        assertThat(mostRecords).isBetween(1, MOST_RECORDS);
    }
}
