package sluice.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.RepetitionInfo;
import sluice.message.Message;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.group.Group;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.mark.Status;
import sluice.queue.progress.Totals;
import sluice.queue.spec.QueueSpec;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

/** Random publishing, outcomes, edits, resets and crashes, with the ledger recounted from the messages at every step. */
class LedgerSimulationTest {
    private static final List<String> QUEUE_EDITS = List.of(
            "limits { max_shard_message_count = 25, overflow = drop_oldest }",
            "limits { max_shard_message_count = 40, overflow = reject_new }",
            "limits { max_shard_message_bytes = 1500 }",
            "limits { max_shard_message_count = infinity, max_shard_message_bytes = infinity }",
            "data_retention_period = 40s",
            "data_retention_period = 7d",
            "retain_unfinished = true",
            "dedupe.window = 20s",
            "dedupe = false",
            "shed { keep = 0.5, above_lag = 20 }",
            "dispatch_strategy = least_inflight",
            "priority_expression = \"payload.seq\"",
            "priority_expression = null",
            "tenant_expression = \"payload.key\"",
            "tenant_expression = null");
    private static final List<String> GROUP_EDITS = List.of(
            "order = per_key",
            "order = fresh_first",
            "order = oldest_first",
            "ttl = 15s",
            "ttl = infinity",
            "paused = true",
            "paused = false",
            "paused = false",
            "rate_limit { rate = 5 }",
            "rate_limit = false",
            "key_rate_limit { count = 2, per = 3s }",
            "key_rate_limit = false",
            "max_inflight = 3",
            "max_inflight = auto",
            "ack = explicit",
            "ack = puback",
            "retry.max_attempts = 1",
            "retry.max_attempts = 3",
            "breaker { min_calls = 3, open_for = 2s }",
            "breaker = false",
            "dead_retention = 30s");
    private static final List<String> RESETS = List.of(
            "to = now",
            "to = earliest",
            "to = \"-10s\"",
            "to = \"-5s\", mode = skip",
            "to = \"-20s\", mode = replay",
            "to = earliest, statuses = [dead, expired]",
            "to { group = other }");

    private Simulation sim;
    private SplittableRandom random;
    private final List<TestConsumer> consumers = new ArrayList<>();
    private final Map<Long, String> acknowledged = new HashMap<>();
    private final Map<String, Totals> committedTotals = new HashMap<>();
    private long offered;

    @RepeatedTest(90)
    void everyMessageHasOneCountableFate(RepetitionInfo run) {
        sim = new Simulation(run.getCurrentRepetition());
        random = sim.random;
        boolean lastValue = run.getCurrentRepetition() % 3 == 0;
        sim.createQueue(
                lastValue
                        ? "is_lastvalue = true, key_expression = \"payload.key\", time_expression = \"payload.ts\""
                        : "");
        sim.editGroup("ack_timeout = 8s, retry { max_attempts = 3, backoff = [1s, 3s] }");
        sim.createGroup("name = other, ack_timeout = 8s");
        for (int step = 0; step < 400; step++) {
            act();
            check("seed " + run.getCurrentRepetition() + ", step " + step);
        }
        sim.setClockError(0);
        drainsOnceTheFaultsStop();
    }

    private void act() {
        int choice = random.nextInt(100);
        if (choice < 28) {
            publishSome();
        } else if (choice < 60) {
            answerSome();
        } else if (choice < 74) {
            sim.advance(random.nextInt(4000));
        } else if (choice < 80) {
            consumers.add(new TestConsumer(sim, "worker")
                    .subscribe(random.nextInt(4) == 0 ? "q@other" : "q", 1 + random.nextInt(8)));
        } else if (choice < 83 && !consumers.isEmpty()) {
            consumers.remove(random.nextInt(consumers.size())).die();
        } else if (choice < 88) {
            sim.editGroup(pick(GROUP_EDITS));
        } else if (choice < 91) {
            sim.editQueue(pick(QUEUE_EDITS));
        } else if (choice < 95) {
            operate();
        } else if (choice < 97) {
            setTheClock();
        } else {
            crashMidTurn();
        }
    }

    /** Forward or back, by seconds or by a year, or right again. */
    private void setTheClock() {
        sim.advance(Queues.TICK_MS);
        // A queue at rest applies its retention at the next tick, or when it is next looked at.
        sim.queue();
        sim.settle();
        List<Long> before = List.of(
                sim.queue().log().messages(),
                sim.progress().deadLetters(),
                sim.totals().evicted());
        sim.setClockError(pick(List.of(0L, 0L, 45_000L, -45_000L, 365 * 86_400_000L, -30 * 86_400_000L)));
        assertThat(List.of(
                        sim.queue().log().messages(),
                        sim.progress().deadLetters(),
                        sim.totals().evicted()))
                .as("what is held after a jump of the clock")
                .isEqualTo(before);
    }

    private void publishSome() {
        Map<Long, String> taken = new HashMap<>();
        for (int left = 1 + random.nextInt(6); left > 0; left--) {
            Message message = randomMessage();
            EnqueueResult result = sim.offer(message);
            offered++;
            if (result.id() != null) {
                taken.put(result.id().offset(), new String(message.payload(), UTF_8));
            }
        }
        sim.settle();
        taken.forEach((offset, payload) -> assertThat(acknowledged.merge(offset, payload, (old, same) -> old))
                .isEqualTo(payload));
    }

    private Message randomMessage() {
        String key = "k" + random.nextInt(6);
        long seconds = sim.nowMs() / 1000 - random.nextInt(3);
        return Simulation.message(
                "device",
                "t/1",
                "{\"key\":\"" + key + "\",\"seq\":" + random.nextInt(3) + ",\"ts\":" + seconds + "}",
                key);
    }

    /** Late and repeated answers included. */
    private void answerSome() {
        for (TestConsumer consumer : consumers) {
            for (int left = random.nextInt(4); left > 0 && !consumer.received.isEmpty(); left--) {
                Delivery delivery = consumer.held.isEmpty() || random.nextInt(10) == 0
                        ? pick(consumer.received)
                        : pick(List.copyOf(consumer.held));
                assertThat(TestConsumer.payload(delivery))
                        .isEqualTo(acknowledged.get(delivery.stored().offset()));
                consumer.say(
                        delivery,
                        random.nextBoolean() ? Outcome.ACK : pick(List.of(Outcome.values())),
                        "error " + random.nextInt(99));
            }
        }
        sim.settle();
    }

    private void operate() {
        switch (random.nextInt(6)) {
            case 0 -> sim.redriveAll();
            case 1 -> {
                if (sim.progress().undoable()) {
                    sim.undo();
                }
            }
            case 2 -> sim.queue().purge(sim.queue().log().next(), random.nextInt(4) > 0);
            default -> {
                String reset = pick(RESETS);
                assertThat(sim.reset(reset + ", dry_run = true")).isEqualTo(sim.reset(reset));
            }
        }
        sim.settle();
    }

    private void crashMidTurn() {
        QueueTotals committed = sim.queue().snapshot().totals();
        sim.offer(randomMessage());
        consumers.forEach(consumer ->
                List.copyOf(consumer.held).forEach(delivery -> consumer.say(delivery, Outcome.RETRY, "lost")));
        sim.crash();
        consumers.clear();
        assertThat(sim.queue().snapshot().totals()).isEqualTo(committed);
        committedTotals.forEach((name, expected) ->
                assertThat(sim.queues().group("q", name).progress().totals()).isEqualTo(expected));
        sim.settle();
    }

    private void check(String where) {
        Queue queue = sim.queue();
        QueueSnapshot snapshot = queue.snapshot();
        assertThat(snapshot.totals().matched()).as("matched, " + where).isEqualTo(offered);
        long[] held = LongStream.range(0, snapshot.nextOffset())
                .filter(queue.log()::contains)
                .toArray();
        assertThat(snapshot.messages()).as("messages, " + where).isEqualTo(held.length);
        assertThat(snapshot.bytes())
                .as("bytes, " + where)
                .isEqualTo(Arrays.stream(held)
                        .map(offset -> queue.log().read(offset).storedBytes())
                        .sum());
        if (snapshot.spec().limits().overflow() == QueueSpec.Overflow.DROP_OLDEST) {
            assertThat(snapshot.messages())
                    .as("limit, " + where)
                    .isLessThanOrEqualTo(snapshot.spec().limits().maxMessages());
        }
        long timeMs = sim.nowMs() - random.nextInt(30_000);
        long divide = queue.log().offsetAt(timeMs);
        assertThat(Arrays.stream(held))
                .as("search by time, " + where)
                .allMatch(offset -> (offset < divide) == (queue.log().arrivalMs(offset) < timeMs));
        if (snapshot.spec().lastValue()) {
            assertThat(Arrays.stream(held)
                            .mapToObj(offset -> queue.log().read(offset).key()))
                    .as("keys, " + where)
                    .doesNotHaveDuplicates();
        }
        queue.groups()
                .all()
                .forEach(group ->
                        check(group, snapshot.nextOffset(), group.spec().name() + ", " + where));
    }

    private void check(Group group, long nextOffset, String where) {
        GroupSnapshot progress = group.view().snapshot();
        Map<Status, Long> counted = LongStream.range(0, nextOffset)
                .mapToObj(group.view()::status)
                .collect(Collectors.groupingBy(status -> status, Collectors.counting()));
        assertThat(List.of(progress.ready(), progress.inflight(), progress.retrying()))
                .as("unfinished, " + where)
                .isEqualTo(Stream.of(Status.READY, Status.INFLIGHT, Status.RETRYING)
                        .map(status -> counted.getOrDefault(status, 0L))
                        .toList());
        assertThat(IntStream.rangeClosed(1, 5).mapToLong(progress::lag))
                .as("lag by priority, " + where)
                .allMatch(lag -> lag >= 0 && lag <= progress.lag());
        Totals totals = progress.totals();
        assertThat(totals.enqueued()).as("enqueued, " + where).isEqualTo(nextOffset);
        assertThat(totals.enqueued() + totals.replayed())
                .as("ledger, " + where)
                .isEqualTo(totals.finished() + progress.lag());
        assertThat(group.deadLetters()
                        .list(DeadLetterOperations.Selection.ALL, 0, 1000)
                        .letters())
                .as("letters, " + where)
                .hasSize((int) progress.deadLetters());
        Totals before = committedTotals.put(group.spec().name(), totals);
        for (int i = 0; before != null && i < figures(totals).size(); i++) {
            assertThat(figures(totals).get(i))
                    .as("total " + i + " only rises, " + where)
                    .isGreaterThanOrEqualTo(figures(before).get(i));
        }
    }

    private static List<Long> figures(Totals t) {
        return List.of(
                t.enqueued(),
                t.replayed(),
                t.acked(),
                t.ignored(),
                t.dead(),
                t.expired(),
                t.superseded(),
                t.skipped(),
                t.evicted());
    }

    /** With the order and the breaker left as they are, nothing may be stranded. */
    private void drainsOnceTheFaultsStop() {
        consumers.forEach(TestConsumer::leave);
        sim.editQueue("data_retention_period = 7d");
        sim.editGroup("paused = false, rate_limit = false, key_rate_limit = false, ttl = infinity");
        for (int second = 0; second < 30 && sim.progress().lag() > 0; second++) {
            sim.drain();
            sim.advance(1000);
        }
        assertThat(sim.progress().lag()).isZero();
        check("the end");
    }

    private <T> T pick(List<T> from) {
        return from.get(random.nextInt(from.size()));
    }
}
