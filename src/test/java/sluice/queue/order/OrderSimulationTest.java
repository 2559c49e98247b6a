package sluice.queue.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.group.DeliveryState;
import sluice.queue.log.Lane;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.mark.Status;
import sluice.queue.spec.GroupSpec;
import sluice.record.ShardId;
import sluice.setting.Fields;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

/** Random traffic, outcomes, resets and crashes, with every delivery judged against a recount of all the messages. */
class OrderSimulationTest {
    private static final long PER_MS = 5000;
    private static final List<String> RESETS =
            List.of("to = now", "to = earliest", "to = \"-5s\", mode = skip", "to = \"-10s\", mode = replay");

    private static final Set<Status> REMOVED = Set.of(Status.EVICTED, Status.EXPIRED);

    private Simulation sim;
    private SplittableRandom random;
    private TestConsumer consumer;
    private int window;
    private int judged;
    private boolean countTenants;
    private int tenants;
    private int keyLimit;
    private GroupSpec.Order order;
    private final Map<Long, StoredMessage> messages = new TreeMap<>();
    private final Map<String, List<Long>> firstAttemptsMs = new HashMap<>();

    private final Set<String> keysWithRemovals = new HashSet<>();
    private final Set<Long> consumerHadBefore = new HashSet<>();

    /** For each lane with a ready message: how often each other lane has been served since it last was. */
    private final Map<Lane, Map<Lane, Integer>> overtaken = new HashMap<>();

    @RepeatedTest(24)
    void noMessageGoesOutOfTurnAndNoneIsStranded(RepetitionInfo run) {
        int seed = run.getCurrentRepetition();
        sim = new Simulation(seed);
        random = sim.random;
        // With so little memory, 32 tenants of one priority are more than a line holds.
        sim.shardId = new ShardId(0, ShardId.MAX_SHARDS);
        sim.crash();
        tenants = seed % 2 == 0 ? 4 : 300;
        order = List.of(GroupSpec.Order.values()).get(seed % 3);
        keyLimit = seed % 4 < 2 ? 0 : 1 + seed % 3;
        sim.createQueue(
                "priority_expression = \"payload.p\", tenant_expression = \"payload.t\", limits.max_shard_message_count = 400");
        sim.editGroup("breaker = false, prefetch = 100, ttl = 90s, retry { max_attempts = 2, backoff = [1s] }, order = "
                + Fields.word(order)
                + (keyLimit == 0 ? "" : ", key_rate_limit { per = 5s, count = " + keyLimit + " }"));
        subscribe();
        for (int step = 0; step < 250; step++) {
            act();
            judge("seed " + seed + ", step " + step);
        }
        for (int second = 0; second < 90 && sim.progress().lag() > 0; second++) {
            while (!consumer.held.isEmpty()) {
                consumer.answerAll(Outcome.ACK);
            }
            sim.editGroup("ttl = infinity");
            sim.advance(1000);
        }
        assertThat(sim.progress().lag()).as("lag at the end").isZero();
    }

    private void subscribe() {
        window = 1 + random.nextInt(8);
        consumer = new TestConsumer(sim, "worker").subscribe("q", window);
        judged = 0;
    }

    private void act() {
        int choice = random.nextInt(100);
        countTenants = choice >= 75 && choice < 88;
        if (choice < 20) {
            publishSome();
        } else if (choice < 75) {
            List.copyOf(consumer.held).forEach(delivery -> consumer.say(delivery, outcome(), "failed"));
            sim.settle();
        } else if (choice < 88) {
            sim.jump(1 + random.nextInt(2500));
        } else if (choice < 90) {
            consumer.leave();
            subscribe();
        } else if (choice < 92) {
            sim.group().deadLetters().redrive(DeadLetterOperations.Selection.ALL, 0);
            sim.settle();
        } else if (choice < 97) {
            overtaken.clear();
            sim.crash();
            subscribe();
        } else {
            overtaken.clear();
            if (sim.progress().undoable() && random.nextBoolean()) {
                sim.undo();
            } else {
                sim.reset(RESETS.get(random.nextInt(RESETS.size())));
            }
        }
    }

    private Outcome outcome() {
        int choice = random.nextInt(20);
        return choice < 2 ? Outcome.RETRY : choice < 3 ? Outcome.REJECT : Outcome.ACK;
    }

    private void publishSome() {
        for (int left = random.nextInt(10) == 0 ? 120 : random.nextInt(10); left > 0; left--) {
            String payload = "{\"p\":" + (random.nextInt(3) > 0 ? 4 : 1 + random.nextInt(5)) + ",\"t\":"
                    + (random.nextInt(3) == 0 ? 0 : random.nextInt(tenants)) + "}";
            long offset = sim.offer(Simulation.message("d", "t/1", payload, "k" + random.nextInt(150)))
                    .id()
                    .offset();
            messages.put(offset, sim.queue().log().read(offset));
        }
        sim.settle();
    }

    private void judge(String where) {
        Map<Long, DeliveryState> states = new TreeMap<>();
        messages.keySet().stream()
                .filter(sim.group().progress()::isUnfinished)
                .forEach(offset -> states.put(offset, sim.group().view().standing(offset)));
        List<Delivery> delivered = List.copyOf(consumer.received.subList(judged, consumer.received.size()));
        judged = consumer.received.size();
        delivered.forEach(delivery -> checkKeyLimit(delivery, where));
        messages.values().stream()
                .filter(each -> REMOVED.contains(sim.group().view().status(each.offset())))
                .forEach(each -> keysWithRemovals.add(each.key()));
        List<StoredMessage> couldGo = couldGo(states);
        if (consumer.held.size() < window) {
            assertThat(couldGo)
                    .as("left waiting while the consumer has room, " + where)
                    .isEmpty();
        }
        for (Delivery delivery : delivered) {
            assertThat(couldGo)
                    .as("more urgent than what went out, " + where)
                    .noneMatch(other ->
                            other.lane().priority() < delivery.stored().lane().priority());
        }
        if (order == GroupSpec.Order.OLDEST_FIRST && keyLimit == 0) {
            checkTurns(
                    delivered,
                    couldGo.stream()
                            .filter(each -> states.get(each.offset()).status() == Status.READY)
                            .toList(),
                    where);
        }
        checkCounts(states.keySet().stream().map(messages::get).toList(), where);
    }

    private void checkKeyLimit(Delivery delivery, String where) {
        if (keyLimit > 0 && delivery.attempt() == 1) {
            assertThat(recentAttempts(delivery.stored().key()))
                    .as("earlier attempts in the span, " + where)
                    .isLessThan(keyLimit);
            firstAttemptsMs
                    .computeIfAbsent(delivery.stored().key(), key -> new ArrayList<>())
                    .add(sim.nowMs());
        }
    }

    private long recentAttempts(String key) {
        return firstAttemptsMs.getOrDefault(key, List.of()).stream()
                .filter(atMs -> atMs > sim.nowMs() - PER_MS)
                .count();
    }

    /** A key whose earlier message was finished in bulk goes on only after a rescan, so under per_key those are left out. */
    private List<StoredMessage> couldGo(Map<Long, DeliveryState> states) {
        Set<String> blockedKeys = new HashSet<>();
        if (order == GroupSpec.Order.PER_KEY) {
            consumer.held.forEach(delivery -> blockedKeys.add(delivery.stored().key()));
            messages.values().stream()
                    .filter(each -> Set.of(Status.EVICTED, Status.EXPIRED)
                            .contains(sim.group().view().status(each.offset())))
                    .forEach(each -> blockedKeys.add(each.key()));
        }
        List<StoredMessage> couldGo = new ArrayList<>();
        states.forEach((offset, state) -> {
            StoredMessage message = messages.get(offset);
            boolean firstOfKey = order != GroupSpec.Order.PER_KEY || blockedKeys.add(message.key());
            boolean due = state.status() == Status.READY
                    || (state.status() == Status.RETRYING && state.nextAttemptMs() <= sim.nowMs());
            // A key releases as many as it allows. Those may wait for their turns, or be removed unsent and waste one
            // span.
            boolean limited = keyLimit > 0
                    && state.attempts() == 0
                    && (recentAttempts(message.key()) >= keyLimit
                            || (sim.group().progress().isHeld(offset) && hasReleased(message.key())));
            if (firstOfKey && due && !limited) {
                couldGo.add(message);
            }
        });
        return couldGo;
    }

    private boolean hasReleased(String key) {
        return keysWithRemovals.contains(key)
                || messages.values().stream()
                        .anyMatch(each ->
                                each.key().equals(key) && sim.group().progress().isReady(each.offset()));
    }

    private void checkTurns(List<Delivery> delivered, List<StoredMessage> ready, String where) {
        for (Delivery delivery : delivered) {
            StoredMessage served = delivery.stored();
            boolean hadItsTurn = consumerHadBefore.contains(served.offset());
            consumerHadBefore.add(served.offset());
            overtaken.remove(served.lane());
            if (!hadItsTurn) {
                assertThat(ready)
                        .as("older in the same lane, " + where)
                        .noneMatch(other -> other.lane().equals(served.lane()) && other.offset() < served.offset());
                overtaken.forEach((lane, others) -> assertThat(
                                lane.priority() != served.lane().priority()
                                        ? 0
                                        : others.merge(served.lane(), 1, Integer::sum))
                        .as("turns of " + served.lane() + " while " + lane + " waits, " + where)
                        .isLessThanOrEqualTo(tenants < 30 ? 2 : 3));
            }
        }
        Set<Lane> waiting = ready.stream().map(StoredMessage::lane).collect(Collectors.toSet());
        overtaken.keySet().retainAll(waiting);
        waiting.forEach(lane -> overtaken.putIfAbsent(lane, new HashMap<>()));
    }

    private void checkCounts(List<StoredMessage> unfinished, String where) {
        assertThat(sim.progress().ordering().lagByPriority())
                .as("lag by priority, " + where)
                .isEqualTo(IntStream.rangeClosed(1, 5)
                        .mapToObj(priority -> unfinished.stream()
                                .filter(each -> each.lane().priority() == priority)
                                .count())
                        .toList());
        assertThat(sim.progress().ordering().keyLimited())
                .as("held, " + where)
                .isEqualTo(messages.keySet().stream()
                        .filter(offset -> sim.group().progress().has(Mark.HELD, offset))
                        .count());
        if (countTenants) {
            Map<String, Long> lags = unfinished.stream()
                    .collect(Collectors.groupingBy(each -> each.lane().tenant(), Collectors.counting()));

            TenantBacklogs counted = TenantTest.count(sim);
            assertThat(counted.tenants()).as("tenants, " + where).isEqualTo(lags.size());
            assertThat(counted.largest())
                    .as("lag by tenant, " + where)
                    .allMatch(each -> each.lag() == lags.get(each.tenant()));
            sim.settle();
        }
    }
}
