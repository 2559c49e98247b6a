package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.Activity;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

class DeadlineTest {
    private final Simulation sim = new Simulation();

    private void assertCounts(long due, long late) {
        Activity.Counts counts = sim.progress().activity();
        assertThat(List.of(counts.due(), counts.late())).containsExactly(due, late);
    }

    @Test
    void aMessageIsCountedOnceWhenItIsDueAndIsLateUnlessDoneByThen() {
        sim.createQueue("");
        sim.editGroup("deadline = 30s");
        sim.advance(1000);
        sim.publish("acked", "ignored", "rejected", "slow");
        TestConsumer worker = sim.subscribe("worker");
        List<Delivery> held = List.copyOf(worker.held);
        worker.say(held.get(0), Outcome.ACK, "");
        worker.say(held.get(1), Outcome.IGNORE, "");
        worker.say(held.get(2), Outcome.REJECT, "bad");
        sim.advance(29_000);
        assertCounts(0, 0);

        sim.advance(1200);
        assertCounts(4, 2);
        worker.say(held.get(3), Outcome.ACK, "");
        sim.advance(60_000);
        assertCounts(4, 2);
    }

    @Test
    void aQueueAtRestStillCountsOnTime() {
        sim.createQueue("");
        sim.editGroup("deadline = 3s");
        sim.advance(60_000);
        sim.publish("waits");
        sim.advance(3200);
        assertCounts(1, 1);
    }

    @Test
    void messagesThatLeaveTheLogEarlyCountByTheirFate() {
        sim.createQueue("limits { max_shard_message_count = 2, overflow = drop_oldest }");
        sim.editGroup("deadline = 30s");
        sim.advance(200);
        sim.publish("done");
        sim.drain();
        sim.publish("evicted", "a", "b");
        assertCounts(2, 1);
    }

    @Test
    void skippedAndSupersededMessagesAreNotDue() {
        sim.createQueue("is_lastvalue = true");
        sim.editGroup("deadline = 5s");
        sim.advance(200);
        sim.publish("old", "new");
        sim.reset("to = now");
        sim.advance(6000);
        assertCounts(0, 0);
    }

    @Test
    void underFreshFirstWhatCanStillMeetTheDeadlineGoesFirstAndInOrder() {
        sim.createQueue("");
        sim.editGroup("deadline = 30s, order = fresh_first");
        sim.publish("stale");
        sim.advance(20_000);
        sim.publish("older");
        sim.advance(10_000);
        sim.publish("newer");
        assertThat(sim.drain()).containsExactly("older", "newer", "stale");
    }
}
