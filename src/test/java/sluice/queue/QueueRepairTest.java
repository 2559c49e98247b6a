package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.log.MessageLog;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardId;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;
import sluice.store.MemoryStore;
import sluice.store.OfflineRecords;

/** Whichever records or batches a disk loses, a repair leaves queues that deliver what they hold and balance. */
class QueueRepairTest {
    private final List<String> report = new ArrayList<>();

    static IntStream seeds() {
        return IntStream.range(0, 150);
    }

    private void repair(Simulation simulation) {
        OfflineRecords records = new OfflineRecords(simulation.store);
        QueueRepair.run(records, simulation.clock(), ShardId.ALONE, report::add);
        records.flush();
        simulation.crash();
    }

    private static void lose(Simulation simulation, Kind kind, Predicate<Records.Entry> which) {
        OfflineRecords records = new OfflineRecords(simulation.store);
        records.forEach(kind.key().toBytes(), row -> {
            if (which.test(row)) {
                records.delete(row.key());
            }
        });
        records.flush();
    }

    @Test
    void aLostMessageIsNamedAndCountedAndMayBeSentAgain() {
        Simulation simulation = new Simulation();
        simulation.createQueue("dedupe { id_expression = payload.n }");
        IntStream.range(0, 6).forEach(n -> simulation.publish("{\"n\":" + n + "}"));
        lose(simulation, Kind.CHUNK, row -> Set.of(1, 2, 4).contains((int) row.key()[row.key().length - 1]));
        repair(simulation);

        assertThat(report).containsExactly("Queue \"q\": 3 messages saved, 3 missing (offsets 1 to 2, 4).");
        assertThat(simulation.totals().evicted()).isEqualTo(3);
        simulation.publish("{\"n\":3}", "{\"n\":4}");
        assertThat(simulation.drain()).containsExactly("{\"n\":0}", "{\"n\":3}", "{\"n\":5}", "{\"n\":4}");
    }

    @Test
    void aRetryKeepsItsPriority() {
        Simulation simulation = new Simulation();
        simulation.createQueue("priority_expression = message.payload");
        simulation.editGroup("retry { backoff = [1s], budget = 1 }, breaker = false");
        simulation.publish("5", "1");
        TestConsumer failing = simulation.subscribe("failing");
        failing.answerAll(Outcome.RETRY);
        failing.leave();
        simulation.publish("2", "4");
        lose(simulation, Kind.PRIORITY_RETRY_DUE, row -> true);
        repair(simulation);
        simulation.advance(2000);

        assertThat(simulation.drain()).containsExactly("1", "2", "4", "5");
    }

    @Test
    void messagesOutliveTheSettingsOfTheirQueue() {
        Simulation simulation = new Simulation();
        simulation.createQueue("");
        simulation.publish("a", "b");
        lose(simulation, Kind.QUEUE, row -> true);
        repair(simulation);

        assertThat(report.get(0)).contains("settings of a queue are lost", "recovered-1");
        assertThat(new TestConsumer(simulation, "c")
                        .subscribe("recovered-1", 10)
                        .payloads())
                .containsExactly("a", "b");
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void soundRecordsAreLeftAsTheyAre(int seed) {
        Simulation simulation = busyQueue(seed, false);
        simulation.crash();
        GroupSnapshot before = simulation.progress();
        long bytes = simulation.queue().log().bytes();
        repair(simulation);

        assertThat(report).singleElement().asString().endsWith("messages saved.");
        assertThat(simulation.totals()).isEqualTo(before.totals());
        assertThat(simulation.progress().retrying()).isEqualTo(before.retrying());
        assertThat(simulation.progress().deadLetters()).isEqualTo(before.deadLetters());
        assertThat(simulation.queue().log().bytes()).isEqualTo(bytes);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void afterAnyLossEveryGroupDrains(int seed) {
        Simulation simulation = busyQueue(seed, true);
        for (Kind kind : Kind.values()) {
            double share = kind != Kind.QUEUE && kind != Kind.GROUP && simulation.random.nextInt(4) == 0
                    ? simulation.random.nextDouble(1.5)
                    : 0;
            lose(simulation, kind, row -> simulation.random.nextDouble() < share);
        }
        repair(simulation);

        MessageLog log = simulation.queue().log();
        long[] held = LongStream.range(0, log.next()).filter(log::contains).toArray();
        assertThat(log.messages()).isEqualTo(held.length);
        assertThat(log.bytes()).isEqualTo(Arrays.stream(held).map(log::bytesOf).sum());
        simulation.redriveAll();
        simulation.advance(60_000);
        long lag = simulation.progress().lag();
        assertThat(simulation.drain()).hasSize((int) lag).doesNotHaveDuplicates();
        assertThat(simulation.progress().lag()).isZero();
        simulation.publish(Simulation.message("device", "t/1", "new", "k0"));
        assertThat(simulation.drain()).containsExactly("new");
        simulation.queue().purge(log.next(), false);
        assertThat(List.of(log.messages(), log.bytes())).containsOnly(0L);
    }

    private static Simulation busyQueue(int seed, boolean losingBatches) {
        Simulation simulation = new Simulation(seed);
        simulation.createQueue(
                "key_expression = \"message.headers.properties.User-Property.sluice-key\", is_lastvalue = "
                        + (seed % 3 == 0) + ", limits.max_shard_message_count = 30");
        simulation.editGroup("breaker = false, retry { max_attempts = 3, backoff = [1s] }, order = "
                + (seed % 2 == 0 ? "per_key" : "oldest_first"));
        TestConsumer consumer = simulation.subscribe("worker");
        MemoryStore damaged = new MemoryStore();
        simulation.store.copyTo(damaged);
        simulation.store.afterCommit(batch -> {
            if (!losingBatches || simulation.random.nextInt(15) > 0) {
                damaged.commit(batch);
            }
        });
        List<Outcome> outcomes = List.of(Outcome.ACK, Outcome.RETRY, Outcome.REJECT);
        for (int step = 0; step < 150; step++) {
            int choice = simulation.random.nextInt(20);
            if (choice < 10) {
                simulation.publish(
                        Simulation.message("device", "t/1", "m" + step, "k" + simulation.random.nextInt(12)));
            } else if (choice < 18 && !consumer.held.isEmpty()) {
                consumer.answer(consumer.oldest(), outcomes.get(simulation.random.nextInt(3)));
            } else if (choice == 18) {
                simulation.redriveAll();
            } else {
                simulation.advance(300);
            }
        }
        simulation.store.afterCommit(batch -> {});
        damaged.copyTo(simulation.store);
        return simulation;
    }
}
