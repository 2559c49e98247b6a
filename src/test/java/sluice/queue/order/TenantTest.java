package sluice.queue.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.queue.delivery.Outcome;
import sluice.record.Kind;
import sluice.record.ShardId;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;
import sluice.store.BufferedRecords;

class TenantTest {
    private final Simulation sim = new Simulation();

    @BeforeEach
    void createQueue() {
        sim.createQueue("tenant_expression = \"payload.t\", priority_expression = \"payload.p\"");
    }

    private void publish(String tenant, int count) {
        IntStream.range(0, count).forEach(i -> offer(tenant));
        sim.settle();
    }

    private void offer(String tenant) {
        sim.offer(Simulation.message("d", "t/1", "{\"t\":\"" + tenant + "\"}", null));
    }

    private List<String> take(int count) {
        TestConsumer consumer = new TestConsumer(sim, "worker").subscribe("q", Math.min(count, 50));
        while (consumer.received.size() < count && !consumer.held.isEmpty()) {
            consumer.answerAll(Outcome.ACK);
        }
        List.copyOf(consumer.held).forEach(delivery -> consumer.say(delivery, Outcome.ACK, ""));
        consumer.leave();
        return consumer.received.stream()
                .map(delivery -> delivery.stored().lane().tenant())
                .toList();
    }

    static TenantBacklogs count(Simulation sim) {
        for (int slices = 0; slices < 10_000; slices++) {
            TenantBacklogs counted = sim.group().countTenants(sim.clock().nowMs());
            if (counted != null) {
                return counted;
            }
        }
        throw new AssertionError("the count never ends");
    }

    @Test
    void tenantsTakeTurnsAndMessagesWithoutOneAreOneTenant() {
        publish("big", 5);
        publish("small", 1);
        sim.publish("{}", "not json");
        assertThat(take(8)).containsExactly("big", "small", "", "big", "", "big", "big", "big");
    }

    @Test
    void aWeightGivesMoreTurns() {
        sim.editGroup("tenant_weights { acme = 3 }");
        publish("acme", 7);
        publish("other", 3);
        assertThat(String.join(" ", take(10))).isEqualTo("acme acme acme other acme acme acme other acme other");
    }

    @Test
    void priorityComesBeforeTurns() {
        sim.publish("{\"t\":\"a\"}", "{\"t\":\"b\",\"p\":1}", "{\"t\":\"b\",\"p\":1}");
        assertThat(take(3)).containsExactly("b", "b", "a");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void moreTenantsThanMemoryHoldsAreAllServedInTheFirstRound(boolean restart) {
        publish("big", 20_000);
        IntStream.range(0, 5000).forEach(i -> offer("small-" + i));
        sim.settle();
        if (restart) {
            sim.crash();
        }
        List<String> served = take(5100);
        assertThat(served.subList(0, 5005).stream().filter(tenant -> !tenant.equals("big")))
                .hasSize(5000)
                .doesNotHaveDuplicates();
    }

    @Test
    void restartsGiveNoTenantASecondTurnBeforeAllHaveHadOne() {
        IntStream.range(0, 6000).forEach(i -> offer("tenant-" + i % 3000));
        sim.settle();
        List<String> served = new ArrayList<>();
        for (int restarts = 0; restarts < 5; restarts++) {
            served.addAll(take(500));
            sim.crash();
        }
        assertThat(served).hasSizeGreaterThanOrEqualTo(2500).doesNotHaveDuplicates();
    }

    @Test
    void aStreamOfNewTenantsDoesNotStarveAnOldOne() {
        sim.shardId = new ShardId(0, ShardId.MAX_SHARDS);
        sim.crash();
        publish("old", 1000);
        List<String> served = new ArrayList<>();
        IntStream.range(0, 200).forEach(i -> offer("x-" + i));
        for (int round = 0; round < 40; round++) {
            for (int i = 0; i < 50; i++) {
                offer(String.format("z-%02d-%02d", round, i));
            }
            served.addAll(take(50));
            sim.advance(1000);
        }
        assertThat(served.stream().filter("old"::equals)).hasSizeGreaterThanOrEqualTo(4);
    }

    @Test
    void theLargestBacklogsAreCountedAcrossPrioritiesWithRetriesAndRedrives() {
        publish("a", 2);
        TestConsumer failing = sim.subscribe("failing");
        failing.say(failing.oldest(), Outcome.REJECT, "bad");
        failing.answerAll(Outcome.RETRY);
        failing.leave();
        sim.advance(10_000);
        sim.redriveAll();
        publish("b", 300);
        sim.publish("{\"t\":\"a\",\"p\":1}");
        assertThat(count(sim))
                .isEqualTo(new TenantBacklogs(
                        2,
                        303,
                        List.of(
                                new TenantBacklogs.Backlog("b", 300, Simulation.START_MS + 10_001),
                                new TenantBacklogs.Backlog("a", 3, Simulation.START_MS))));
    }

    @Test
    void finishedMessagesLeaveNoRows() {
        IntStream.range(0, 3000).forEach(i -> offer("tenant-" + i % 700));
        sim.advance(2000);
        assertThat(rows()).isPositive();
        sim.reset("to = now");
        sim.advance(30_000);
        assertThat(rows()).isZero();
    }

    private int rows() {
        return new BufferedRecords(sim.store)
                .scanPrefix(Kind.LANE.key().toBytes(), 10_000)
                .size();
    }
}
