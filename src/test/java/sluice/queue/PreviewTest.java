package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import sluice.expr.MessageScope;
import sluice.message.Message;
import sluice.queue.delivery.Outcome;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.group.ExpiryPreview;
import sluice.queue.group.Group;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

/**
 * Every preview equals the loss that follows, on queues in random states. Things happen on whole seconds and limits
 * fall between them, so nothing crosses a limit in the moment that a change takes to apply.
 */
class PreviewTest {
    private static final int SEEDS = 250;

    private Simulation sim;
    private SplittableRandom random;

    /** @param property checks one state, and gives the loss that it saw */
    private void forRandomStates(ToLongFunction<String> property) {
        int withLoss = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            buildState(seed);
            withLoss += property.applyAsLong("seed " + seed) > 0 ? 1 : 0;
        }
        assertThat(withLoss).as("states that lost something").isBetween(SEEDS / 10, SEEDS - 1);
    }

    private void buildState(int seed) {
        sim = new Simulation(seed);
        random = new SplittableRandom(seed);
        sim.createQueue(
                "time_expression = \"payload.ts\", key_expression = \"payload.k\", is_lastvalue = " + (seed % 3 == 0));
        sim.editGroup("breaker = false");
        for (int extra = random.nextInt(3); extra > 0; extra--) {
            sim.createGroup("breaker = false, name = g" + extra);
        }
        for (int round = random.nextInt(2, 7); round > 0; round--) {
            for (int count = random.nextInt(25); count > 0; count--) {
                sim.offer(randomMessage());
            }
            sim.settle();
            groups().forEach(this::consumeSome);
            switch (random.nextInt(9)) {
                case 0 -> sim.redriveAll();
                case 1 -> sim.reset("to = earliest, mode = replay, statuses = [acked, expired]");
                case 2 -> purge(random.nextLong(sim.queue().log().next() + 1), random.nextBoolean());
                case 3 -> expireSome();
                case 4 -> sim.crash();
                default -> {}
            }
            sim.jump(1000L * random.nextInt(1, 20));
        }
        if (random.nextBoolean()) {
            new TestConsumer(sim, "holder").subscribe("q", 3);
        }
    }

    private Message randomMessage() {
        String key = random.nextInt(8) == 0 ? "" : "k" + random.nextInt(30);
        String filling = "x".repeat(random.nextInt(10) == 0 ? random.nextInt(9000) : random.nextInt(100));
        long eventTimeMs = sim.nowMs() - 1000L * random.nextInt(-20, 60);
        return Simulation.message(
                "d", "t/1", "{\"k\":\"" + key + "\",\"ts\":" + eventTimeMs + ",\"v\":\"" + filling + "\"}", null);
    }

    private void consumeSome(Group group) {
        TestConsumer worker =
                new TestConsumer(sim, "w").subscribe("q@" + group.spec().name(), 20);
        List<Outcome> outcomes = List.of(Outcome.ACK, Outcome.ACK, Outcome.REJECT, Outcome.RETRY);
        List.copyOf(worker.held).stream()
                .filter(delivery -> random.nextBoolean())
                .forEach(delivery -> worker.say(delivery, outcomes.get(random.nextInt(outcomes.size())), "failed"));
        worker.leave();
    }

    private void expireSome() {
        sim.editGroup("ttl = 40500");
        sim.jump(1000);
        sim.editGroup("ttl = infinity");
        sim.reset("to = earliest, mode = replay, statuses = [expired]");
    }

    private void purge(long before, boolean finishedOnly) {
        while (!sim.queue().purge(before, finishedOnly)) {
            sim.settle();
        }
        sim.settle();
    }

    private List<Group> groups() {
        return List.copyOf(sim.queue().groups().all());
    }

    private String between(int maxSeconds) {
        return 1000 * random.nextInt(maxSeconds) + 500 + "ms";
    }

    /** Makes a change, and counts the messages that some group had yet to finish and now never will. */
    private long lostBy(Runnable change) {
        List<Set<Long>> before = groups().stream().map(this::unfinished).toList();
        change.run();
        sim.advance(300);
        Set<Long> lost = new TreeSet<>();
        for (int i = 0; i < before.size(); i++) {
            before.get(i).removeAll(unfinished(groups().get(i)));
            lost.addAll(before.get(i));
        }
        return lost.size();
    }

    private Set<Long> unfinished(Group group) {
        return new TreeSet<>(LongStream.range(0, sim.queue().log().next())
                .filter(group.progress()::isUnfinished)
                .boxed()
                .toList());
    }

    private long previewOfEdit(String patch) {
        QueueSpec edited = sim.queue().spec().patched(Simulation.json(patch), "");
        EvictionPreview preview =
                EvictionPreview.ofEdit(sim.queue(), edited, sim.queues().settings(), sim.nowMs());
        Losses losses = null;
        while (losses == null) {
            losses = preview.step(sim.queue());
        }
        return losses.waiting();
    }

    @Test
    void ofLimitsAndRetention() {
        forRandomStates(where -> {
            String patch =
                    (random.nextBoolean() ? "limits.max_shard_message_count = " + random.nextInt(1, 40) + "\n" : "")
                            + (random.nextBoolean()
                                    ? "limits.max_shard_message_bytes = " + random.nextInt(1, 20_000) + "\n"
                                    : "")
                            + (random.nextInt(3) == 0 ? "data_retention_period = " + between(50) + "\n" : "")
                            + (random.nextInt(5) == 0 ? "retain_unfinished = true\n" : "")
                            + (random.nextInt(5) == 0 ? "limits.overflow = reject_new" : "");
            long said = previewOfEdit(patch);
            assertThat(lostBy(() -> sim.editQueue(patch)))
                    .as("%s: %s", where, patch)
                    .isEqualTo(said);
            return said;
        });
    }

    @Test
    void ofTtlAndDeadRetention() {
        forRandomStates(where -> {
            String patch = "ttl = " + between(140) + ", dead_retention = " + between(90);
            Group group = sim.group();
            ExpiryPreview preview =
                    new ExpiryPreview(group.spec(), group.spec().patched("q", Simulation.json(patch), ""), sim.clock());
            assertThat(preview.step(group)).as("done in one slice").isTrue();
            long letters = group.deadLetters().count();
            assertThat(lostBy(() -> sim.editGroup(patch)))
                    .as("%s: %s", where, patch)
                    .isEqualTo(preview.waiting());
            assertThat(letters - group.deadLetters().count())
                    .as("%s: %s", where, patch)
                    .isEqualTo(preview.deadLetters());
            return Math.min(preview.waiting(), preview.deadLetters());
        });
    }

    @Test
    void ofTheSharedRetention() {
        forRandomStates(where -> {
            MqSettings settings = sim.queues()
                    .settings()
                    .updated(Simulation.json("regular_queue_retention_period = " + between(50)), "");
            long said = Losses.ofRetention(sim.queue(), settings, sim.nowMs()).waiting();
            assertThat(lostBy(() -> sim.queues().configure(settings))).as(where).isEqualTo(said);
            return said;
        });
    }

    @Test
    void ofAPurge() {
        forRandomStates(where -> {
            boolean finishedOnly = random.nextBoolean();
            Losses said = Losses.ofPurge(sim.queue(), Long.MAX_VALUE, finishedOnly);
            long held = sim.queue().log().messages();
            long lost = lostBy(() -> purge(sim.queue().log().next(), finishedOnly));
            assertThat(new Losses(held - sim.queue().log().messages(), lost, 0))
                    .as(where)
                    .isEqualTo(said);
            return lost;
        });
    }

    @Test
    void ofADeletion() {
        forRandomStates(where -> {
            Set<Long> waiting = new TreeSet<>();
            groups().forEach(group -> waiting.addAll(unfinished(group)));
            long letters = groups().stream()
                    .mapToLong(group -> group.view().snapshot().deadLetters())
                    .sum();
            assertThat(Losses.ofDeletion(sim.queue()))
                    .as(where)
                    .isEqualTo(new Losses(sim.queue().log().messages(), waiting.size(), letters));
            return letters;
        });
    }

    @Test
    void ofARedrive() {
        forRandomStates(where -> {
            DeadLetterOperations operations = sim.group().deadLetters();
            long held = operations.count();
            long said = operations
                    .redrivable(DeadLetterOperations.Selection.ALL, 0)
                    .letters()
                    .size();
            sim.redriveAll();
            assertThat(held - operations.count()).as(where).isEqualTo(said);
            return held - said;
        });
    }

    @Test
    void ofWhetherAQueueIsFull() {
        forRandomStates(where -> {
            sim.editQueue("limits { overflow = reject_new, max_shard_message_count = " + random.nextInt(1, 80)
                    + ", max_shard_message_bytes = " + random.nextInt(10_000, 30_000) + " }");
            Message message = randomMessage();
            boolean said = EvictionPreview.isFull(
                    sim.queue(),
                    sim.queue()
                            .label(new MessageScope(message, sim.nowMs(), ZoneOffset.UTC))
                            .stored());
            assertThat(sim.publish(message).refusal() != null).as(where).isEqualTo(said);
            return said ? 1 : 0;
        });
    }

    @Test
    void ofABacklogOfManyPagesAndRuns() {
        sim = new Simulation();
        sim.createQueue("");
        sim.editGroup("breaker = false, prefetch = 1000");
        sim.publishMany(140_000);
        TestConsumer worker = sim.subscribe("w");
        for (int i = 0; i < 1500; i++) {
            worker.answer(worker.oldest(), i % 2 == 0 ? Outcome.ACK : Outcome.RETRY);
        }
        worker.leave();
        String patch = "limits.max_shard_message_bytes = 100KB";
        long said = previewOfEdit(patch);
        assertThat(said).isGreaterThan(131_072);
        assertThat(lostBy(() -> sim.editQueue(patch))).isEqualTo(said);
    }
}
