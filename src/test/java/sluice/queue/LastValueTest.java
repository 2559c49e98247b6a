package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import sluice.queue.delivery.Outcome;
import sluice.record.Kind;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class LastValueTest {
    private final Simulation sim = new Simulation();

    private void report(String device, String value, long secondsAgo) {
        sim.publishFrom(device, "{\"v\":\"" + value + "\",\"ts\":" + (sim.nowMs() / 1000 - secondsAgo) + "}");
    }

    @Test
    void theDefaultKeepsOneMessageForEachSenderAcrossTopics() {
        sim.createQueue("is_lastvalue = true");
        sim.publish(Simulation.message("a", "t/1", "a1", null));
        sim.publish(Simulation.message("b", "t/1", "b1", null));
        sim.crash();
        sim.publish(Simulation.message("a", "t/2", "a2", null));
        assertThat(sim.drain()).containsExactly("b1", "a2");
        assertThat(sim.totals().superseded()).isOne();
    }

    @Test
    void aKeyCanJoinSenders() {
        sim.createQueue("is_lastvalue = true, key_expression = \"message.topic\"");
        sim.publish(Simulation.message("a", "t/1", "a1", null));
        sim.publish(Simulation.message("a", "t/2", "a2", null));
        sim.publish(Simulation.message("b", "t/1", "b1", null));
        assertThat(sim.drain()).containsExactly("a2", "b1");
    }

    @Test
    void aMessageWithoutAKeyIsKeptAndCountedAndReplacesNothing() {
        sim.createQueue("is_lastvalue = true, key_expression = \"payload.id\"");
        sim.publish("{\"id\":0,\"v\":1}", "{}", "{\"id\":\"\"}", "not json", "{}", "{\"id\":0}");
        sim.crash();
        QueueTotals totals = sim.queue().snapshot().totals();
        assertThat(totals).isEqualTo(new QueueTotals(6, 0, 0, 4, 0, 0, 0, 0, 0, 0));
        assertThat(totals.matched()).isEqualTo(6);
        assertThat(sim.drain()).containsExactly("{}", "{\"id\":\"\"}", "not json", "{}", "{\"id\":0}");
    }

    @Test
    void aMessageWithoutAKeyCanBeRedrivenAndEvicted() {
        sim.createQueue("is_lastvalue = true, key_expression = \"payload.id\", limits.max_shard_message_count = 2");
        sim.publish("a", "b", "c");
        TestConsumer worker = sim.subscribe("w");
        worker.answerAll(Outcome.REJECT);
        worker.leave();
        assertThat(sim.redriveAll()).isEqualTo(2);
        assertThat(sim.drain()).containsExactly("b", "c");
    }

    @Test
    void anOlderEventNeverReplacesANewerOne() {
        sim.createQueue("is_lastvalue = true, time_expression = \"payload.ts\"");
        report("a", "new", 1);
        report("a", "old", 9);
        assertThat(sim.drain()).singleElement().asString().contains("new");
        assertThat(sim.totals().superseded()).isOne();
    }

    @Test
    void aClockThreeHoursAheadSuppressesNoLaterReading() {
        sim.createQueue("is_lastvalue = true, time_expression = \"payload.ts\"");
        report("a", "ahead", -10_800);
        report("a", "good", 2);
        assertThat(sim.drain()).singleElement().asString().contains("good");
    }

    @Test
    void neitherARewindNorARedriveRevivesASupersededValue() {
        sim.createQueue("is_lastvalue = true");
        sim.publishFrom("a", "acked");
        sim.drain();
        sim.publishFrom("b", "dead");
        TestConsumer worker = sim.subscribe("w");
        worker.answerAll(Outcome.REJECT);
        worker.leave();
        sim.publishFrom("a", "a2");
        sim.publishFrom("b", "b2");
        assertThat(sim.redriveAll()).isZero();
        assertThat(sim.reset("to = earliest").replayed()).isZero();
        assertThat(sim.drain()).containsExactly("a2", "b2");
        assertThat(sim.totals().superseded())
                .as("finished messages are not counted again")
                .isZero();
    }

    @Test
    void theDiskFollowsTheKeysNotTheTraffic() {
        sim.createQueue("is_lastvalue = true");
        sim.publishFrom("silent", "stays at the head");
        for (int i = 0; i < 70_000; i++) {
            sim.offer(Simulation.message("device" + i % 10, "t/1", "reading " + i, null));
        }
        sim.settle();
        assertThat(sim.store.count(Kind.CHUNK)).isEqualTo(11);
        assertThat(sim.store.bytes()).isLessThan(3000);
        assertThat(sim.drain()).hasSize(11);
    }

    @Test
    void aFullQueueStillTakesANewValueOfAKeyThatItHolds() {
        sim.createQueue("is_lastvalue = true, limits { max_shard_message_count = 1, overflow = reject_new }");
        sim.publishFrom("a", "1");
        assertThat(sim.publishFrom("b", "1").refusal()).isNotNull();
        assertThat(sim.publishFrom("a", "2").refusal()).isNull();
        assertThat(sim.drain()).containsExactly("2");
    }
}
