package sluice.cluster.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.engine.Engine;
import sluice.engine.admin.CureAdmin;
import sluice.engine.admin.ResetAdmin;
import sluice.engine.metadata.Catalog;
import sluice.engine.publish.PublishChannel;
import sluice.engine.rpc.Shards;
import sluice.engine.state.PublishResult;
import sluice.insight.ClusterTrails;
import sluice.insight.rule.backlog.Capacity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Window;
import sluice.message.Message;
import sluice.queue.QueueAddress;
import sluice.queue.QueueSnapshot;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Settlement;
import sluice.queue.group.AppliedCure;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.partition.Layout;
import sluice.queue.progress.Totals;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.record.ShardId;
import sluice.session.stored.AwaitingPubrel;
import sluice.session.stored.PublishProgress;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.simulation.Simulation;

/** A queue over three nodes behaves as one. */
class PartitionedQueueTest {
    /** A consumer that takes the same time for each message. By default it works on all that it holds at once. */
    private final class Reader implements Consumer {
        final List<Delivery> got = new ArrayList<>();
        final List<Long> gotAtMs = new ArrayList<>();
        private final long workMs;
        private int holding;
        int mostHeld;
        boolean oneAtATime;
        private long busyUntilMs;

        Reader(String name, int window, long workMs) {
            this.workMs = workMs;
            done(engine.consumers()
                    .subscribe(
                            this,
                            QueueAddress.ByName.parse("q"),
                            new ConsumerProfile(name, "", ConsumerProfile.Type.MQTT, window, ConsumerProfile.UNLIMITED),
                            filter -> true));
        }

        @Override
        public void deliver(List<Delivery> deliveries) {
            for (Delivery delivery : deliveries) {
                got.add(delivery);
                gotAtMs.add(timeline.nowMs());
                mostHeld = Math.max(mostHeld, ++holding);
                mostHeldByAll = Math.max(mostHeldByAll, ++heldByAll);
                engine.consumers().written(this, delivery.receipt().queueId(), delivery.memoryBytes(false));
                busyUntilMs = Math.max(timeline.nowMs(), oneAtATime ? busyUntilMs : 0) + workMs;
                timeline.after(busyUntilMs - timeline.nowMs(), () -> {
                    holding--;
                    heldByAll--;
                    engine.consumers().report(List.of(Settlement.ack(delivery.receipt())));
                });
            }
        }

        @Override
        public void dropped(String reason) {
            throw new AssertionError(reason);
        }

        void awaitCount(int count, long withinMs) {
            timeline.runUntil(withinMs, () -> got.size() >= count);
            assertThat(got).hasSize(count);
        }
    }

    private Timeline timeline;
    private SimulatedCluster cluster;
    private Engine engine;
    private int heldByAll;
    private int mostHeldByAll;

    @BeforeEach
    void start() {
        start(1);
    }

    private void start(long seed) {
        Invariant.VIOLATIONS.get().clear();
        timeline = new Timeline(seed);
        cluster = new SimulatedCluster(timeline, 3, 3);
        LeadServices idle = new LeadServices(timeline, null);
        idle.producing = false;
        cluster.lead = idle::start;
        timeline.runFor(20_000);
        engine = cluster.serving(Shards.FIRST).get(0).engine;
    }

    @AfterEach
    void noInternalError() {
        assertThat(Invariant.VIOLATIONS.get()).isEmpty();
    }

    private <T> T done(CompletableFuture<T> work) {
        for (int ms = 0; ms < 30_000 && !work.isDone(); ms++) {
            timeline.runFor(1);
        }
        assertThat(work).isDone();
        return work.join();
    }

    private CompletableFuture<QueueSpec> creating(String settings) {
        return engine.queues()
                .create(
                        Simulation.json(
                                "name = q, topic_filter = \"t/#\", is_lastvalue = false, partitions = 3\n" + settings),
                        "test");
    }

    private void create(String settings, String group) {
        done(creating(settings));
        done(engine.groups().update("q", "default", Simulation.json(group), "test"));
    }

    private void widen(int partitions) {
        done(engine.queues().update("q", Simulation.json("partitions = " + partitions), "test"));
    }

    /** The payload of each is its number. */
    private static List<Message> messages(int from, int to, int keys) {
        return IntStream.range(from, to)
                .mapToObj(number -> Simulation.message("device", "t/1", Integer.toString(number), "k" + number % keys))
                .toList();
    }

    private List<PublishResult> publish(List<Message> messages) {
        return done(engine.publisher().publish(messages));
    }

    private List<Delivery> pull(int max, long waitMs) {
        return done(pulling(max, waitMs));
    }

    private CompletableFuture<List<Delivery>> pulling(int max, long waitMs) {
        return engine.consumers()
                .pull("q", "default", "puller", "", max, waitMs, CompletableFuture.completedFuture(null));
    }

    private void ack(List<Delivery> deliveries) {
        assertThat(done(engine.consumers()
                        .settle(
                                "q",
                                "default",
                                deliveries.stream()
                                        .map(each -> Settlement.ack(each.receipt()))
                                        .toList())))
                .doesNotContain(false);
    }

    private QueueSnapshot queue() {
        return done(engine.queues().snapshot("q"));
    }

    private GroupSnapshot group() {
        return done(engine.groups().snapshot("q", "default"));
    }

    private static int number(Delivery delivery) {
        return Integer.parseInt(new String(delivery.payload(), UTF_8));
    }

    private static void assertKeysInOrder(List<Delivery> deliveries) {
        deliveries.stream()
                .collect(Collectors.groupingBy(each -> each.stored().key()))
                .forEach((key, ofKey) -> assertThat(
                                ofKey.stream().map(PartitionedQueueTest::number).toList())
                        .as(key)
                        .isSorted()
                        .doesNotHaveDuplicates());
    }

    @Test
    void oneConsumerGetsTheWorkOfAllPartsUnderOneLedger() {
        create("", "");
        publish(messages(0, 600, 100));
        assertThat(queue().parts()).hasSize(3).allMatch(part -> part.messages() > 120);
        Reader reader = new Reader("w", 65_535, 1);
        reader.awaitCount(600, 3000);
        assertKeysInOrder(reader.got);
        timeline.runFor(500);
        assertThat(group().totals()).isEqualTo(new Totals(600, 0, 600, 0, 0, 0, 0, 0, 0));
        assertThat(group().consumers()).singleElement().matches(view -> view.settled() == 600);
    }

    /** With one key, all the work is in one part. */
    @ParameterizedTest
    @CsvSource({
        "prefetch = 1, 100, 100, 1",
        "prefetch = 1, 100, 1, 1",
        "prefetch = 7, 100, 100, 7",
        "prefetch = 7, 100, 1, 7",
        "prefetch = 50, 5, 100, 5",
        "prefetch = auto, 2, 100, 2"
    })
    void aConsumerHasOneWindowAndCanFillIt(String settings, int receiveMaximum, int keys, int window) {
        create("", settings);
        Reader reader = new Reader("w", receiveMaximum, 200);
        publish(messages(0, 30 * window, keys));
        reader.awaitCount(30 * window, 30 * 200 * 3 / 2);
        assertThat(reader.mostHeld).isEqualTo(window);
    }

    @ParameterizedTest
    @CsvSource({"1, 100", "1, 1", "10, 100", "10, 1"})
    void maxInflightHoldsForTheWholeAndCanBeFilled(int most, int keys) {
        create("", "prefetch = 4, max_inflight = " + most);
        List<Reader> readers = IntStream.range(0, 4)
                .mapToObj(number -> new Reader("w" + number, 100, 200))
                .toList();
        publish(messages(0, 30 * most, keys));
        timeline.runFor(30 * 200 * 3 / 2);
        assertThat(readers.stream().mapToInt(reader -> reader.got.size()).sum()).isEqualTo(30 * most);
        assertThat(mostHeldByAll).isEqualTo(most);
    }

    @ParameterizedTest
    @CsvSource({"20, 1000, 100", "20, 1000, 1", "1000, 20, 100"})
    void rateLimitsHoldForTheWholeAndAreUsedInFull(int own, int shared, int keys) {
        done(engine.limits().set("provider", Simulation.json("algorithm = sliding_window, rate = " + shared), "test"));
        create("", "rate_limit { algorithm = sliding_window, shared = provider, rate = " + own + " }");
        publish(messages(0, 1000, keys));
        List<Long> handedOutAtMs = new ArrayList<>();
        Map<Long, Long> drawnAtMs = new HashMap<>();
        timeline.onSecret = secret -> drawnAtMs.put(secret, timeline.nowMs());
        Reader reader = new Reader("w", 65_535, 1);
        timeline.runFor(10_000);
        reader.got.stream()
                .map(each -> drawnAtMs.get(each.receipt().secret()))
                .sorted()
                .forEach(handedOutAtMs::add);
        assertThat(handedOutAtMs).hasSizeGreaterThan(175);
        for (int first = 0; first + 20 < handedOutAtMs.size(); first++) {
            assertThat(handedOutAtMs.get(first + 20) - handedOutAtMs.get(first)).isGreaterThanOrEqualTo(1000);
        }
    }

    @Test
    void aPullTakesItsMaximumFromAllPartsAndWaitsForAny() {
        create("", "");
        publish(messages(0, 100, 100));
        List<Delivery> first = pull(70, 0);
        assertThat(first).hasSize(70);
        ack(first);
        assertThat(pull(70, 0)).hasSize(30);
        assertThat(pull(1, 1500)).isEmpty();

        CompletableFuture<List<Delivery>> waiting = pulling(1, 10_000);
        timeline.runFor(300);
        publish(messages(100, 130, 100));
        timeline.runFor(400);
        assertThat(waiting).isCompletedWithValueMatching(deliveries -> deliveries.size() == 1);
        assertThat(group().activity().deliveries())
                .as("nothing is handed out and taken back")
                .isEqualTo(101);
    }

    @Test
    void aPullThatWaitsDuringARaiseDoesNotMissTheNewParts() {
        create("partitions = 1", "");
        CompletableFuture<List<Delivery>> waiting = pulling(1, 60_000);
        widen(3);
        String moved = IntStream.range(0, 99)
                .mapToObj(number -> "k" + number)
                .filter(key -> Layout.whole(1, ShardId.ALONE).partOf(key, 3) > 0)
                .findFirst()
                .orElseThrow();
        publish(List.of(Simulation.message("device", "t/1", "0", moved)));
        timeline.runFor(1000);
        assertThat(waiting).isDone();
        assertThat(waiting.join().isEmpty() ? pull(1, 1000) : waiting.join()).hasSize(1);
    }

    /** All the urgent messages have one key, and so are in one part. */
    private void publishUrgentBehindTheRest() {
        create("priority_expression = \"nth(2, tokens(message.topic, '/'))\"", "");
        publish(IntStream.range(0, 3400)
                .mapToObj(number -> number < 3000
                        ? Simulation.message("device", "t/5", Integer.toString(number), "k" + number)
                        : Simulation.message("device", "t/1", Integer.toString(number), "urgent"))
                .toList());
    }

    @Test
    void aPullTakesTheMostUrgentOfAllParts() {
        publishUrgentBehindTheRest();
        assertThat(group().lag(1)).isEqualTo(400);
        assertThat(pull(300, 0)).hasSize(300).allMatch(each -> number(each) >= 3000);
    }

    @Test
    void otherPartsYieldToAnUrgentBacklog() {
        publishUrgentBehindTheRest();
        Reader reader = new Reader("w", 65_535, 50);
        timeline.runUntil(60_000, () -> reader.got.size() >= 300);
        assertThat(reader.got.subList(0, 300).stream()
                        .filter(each -> number(each) < 3000)
                        .count())
                .isLessThan(30);
        reader.awaitCount(3400, 60_000);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100})
    void dropOldestKeepsTheLimitOfTheWholeAndDropsFinishedMessagesFirst(int keys) {
        create("limits.max_shard_message_count = 100", "");
        publish(messages(0, 90, 90));
        ack(pull(90, 0));
        publish(messages(90, 190, keys));
        timeline.runFor(1000);
        assertThat(queue().messages()).isEqualTo(100);
        assertThat(group().lag()).isEqualTo(100);
        publish(messages(190, 220, 100));
        timeline.runFor(1000);
        assertThat(queue().messages()).isEqualTo(100);
        assertThat(group().totals().evicted()).isEqualTo(30);
        assertThat(done(engine.previews().queueEdit("q", Simulation.json("limits.max_shard_message_count = 60")))
                        .losses()
                        .waiting())
                .isEqualTo(40);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 100})
    void rejectNewNeverPassesTheLimitOfTheWholeAndReachesIt(int keys) {
        create("limits { max_shard_message_count = 100, overflow = reject_new }", "");
        for (int attempt = 0; attempt < 5; attempt++) {
            publish(messages(0, 200, keys));
            assertThat(queue().messages()).isLessThanOrEqualTo(100);
            timeline.runFor(500);
        }
        assertThat(group().lag()).isEqualTo(100);
    }

    @Test
    void aBurstBeyondOnePartsShareIsToldSoAndFitsWhenItIsSentAgain() {
        create("limits { max_shard_message_count = 90, overflow = reject_new }", "");

        assertThat(publish(messages(0, 80, 1)))
                .filteredOn(result -> result.problem() != null)
                .hasSize(50)
                .allMatch(result -> result.toString().contains("has used its share"));
        timeline.runFor(500);
        assertThat(publish(messages(30, 80, 1))).allMatch(result -> result.problem() == null);
    }

    /** A later part is lost, a little later each time, until that is between the first part's change and its own. */
    private String resetOnlySomeParts() {
        for (int ms = 0; ms < 200; ms++) {
            int later = engine.catalog().shardsOf("q").stream()
                    .skip(1)
                    .filter(shard -> shard != Shards.FIRST)
                    .findFirst()
                    .orElseThrow();
            SimulatedLink link = cluster.serving(Shards.FIRST).get(0).links.get(later);
            CompletableFuture<String> refusal = engine.resets()
                    .reset("q", "default", Simulation.json("to = now"), "test")
                    .handle((result, failure) -> failure == null ? "" : Text.deepestCause(failure));
            timeline.runFor(ms);
            engine.shardManager().reach(later, null);
            String said = done(refusal);
            engine.shardManager().reach(later, link);
            if (group().lag() == 0) {
                done(engine.resets().undo("q", "default", 0, "test"));
            } else if (group().lag() < 90) {
                return said;
            }
        }
        throw new AssertionError("no reset was cut short");
    }

    @Test
    void aResetThatIsCutShortSaysSoAndCanBeUndoneOrFinished() {
        create("", "");
        publish(messages(0, 90, 90));

        String said = resetOnlySomeParts();
        long id = group().resetId();
        assertThat(said)
                .contains("of the queue's 3 partitions", "has no owner", "sluice group undo q default --reset " + id);
        done(engine.resets().undo("q", "default", id, "test"));
        assertThat(group().lag()).isEqualTo(90);

        resetOnlySomeParts();
        done(engine.resets().reset("q", "default", Simulation.json("to = now"), "test"));
        assertThat(group().lag()).isZero();
    }

    @Test
    void aLastValueQueueKeepsOneValueForEachKeyAndCannotBeWidened() {
        done(creating("partitions = 2, is_lastvalue = true, key_expression = message.topic"));
        publish(IntStream.range(0, 200)
                .mapToObj(number ->
                        Simulation.message("device" + number, "t/" + number % 20, Integer.toString(number), null))
                .toList());
        assertThat(queue().parts()).hasSize(2).allMatch(part -> part.messages() > 0);
        assertThat(pull(200, 0).stream().map(PartitionedQueueTest::number))
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(180, 200).boxed().toList());
        assertThatThrownBy(() -> widen(3)).hasMessageContaining("last-value");
    }

    @Test
    void onlyTheLastResetIsUndoneAlsoInAPartThatItLeftAlone() {
        create("", "");
        publish(messages(0, 90, 90));
        ResetAdmin.Result all = done(engine.resets().reset("q", "default", Simulation.json("to = now"), "test"));
        assertThat(all.skipped()).isEqualTo(90);
        publish(messages(90, 100, 1));
        ResetAdmin.Result last = done(engine.resets().reset("q", "default", Simulation.json("to = now"), "test"));
        assertThatThrownBy(() -> done(engine.resets().undo("q", "default", all.id(), "test")))
                .isInstanceOf(CompletionException.class)
                .hasCauseInstanceOf(Refusal.class);
        assertThat(done(engine.resets().undo("q", "default", last.id(), "test")).restored())
                .isEqualTo(10);
        assertThat(group().lag()).isEqualTo(10);
        assertThat(group().undoable()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"per_key", "oldest_first"})
    void keysStayInOrderAcrossRaisesAndInAReplayAcrossThem(String order) {
        create("partitions = 1", "order = " + order);
        for (int partitions = 1; partitions <= 3; partitions++) {
            widen(partitions);
            publish(messages(200 * (partitions - 1), 200 * partitions, 20));
        }
        assertThat(queue().parts()).hasSize(3).allMatch(part -> part.messages() > 0);
        Reader reader = new Reader("w", 65_535, 5);
        reader.awaitCount(600, 20_000);
        assertKeysInOrder(reader.got);

        timeline.runFor(500);
        reader.got.clear();
        done(engine.groups().update("q", "default", Simulation.json("paused = true"), "test"));
        done(engine.resets().reset("q", "default", Simulation.json("to = earliest"), "test"));
        done(engine.groups().update("q", "default", Simulation.json("paused = false"), "test"));
        reader.awaitCount(600, 20_000);
        assertKeysInOrder(reader.got);
    }

    @Test
    void aNewPartDeliversNothingBeforeItHasHeardOfTheRaise() {
        create("partitions = 1", "order = per_key");
        publish(messages(0, 200, 20));
        int first = engine.catalog().shardOf("q");
        CompletableFuture<?> raising = engine.queues().update("q", Simulation.json("partitions = 3"), "test");
        engine = cluster.serving(first).get(0).engine;
        for (int ms = 0; ms < 5000 && engine.catalog().shardsOf("q").size() < 3; ms++) {
            timeline.runFor(1);
        }
        cluster.nodes.stream()
                .filter(node -> !node.engine.equals(engine))
                .forEach(node -> node.engine.shardManager().reach(first, null));

        assertThat(publish(messages(200, 400, 20))).allMatch(result -> result.problem() == null);
        Reader reader = new Reader("w", 65_535, 50);
        timeline.runFor(2000);
        assertThat(raising).isNotDone();
        assertThat(reader.got).hasSizeGreaterThan(200);
        assertKeysInOrder(reader.got);
    }

    /** Release 0.1.0 noted only that a shard's queues had taken a message, and not which they were. */
    @ParameterizedTest
    @CsvSource({"false, 20", "true, 0"})
    void aNoteFromBeforeThereWerePartitionsCoversOnlyTheQueuesOfItsOwnShard(boolean firstPartTookThem, int stored) {
        create("partitions = 1", "");
        List<Message> resent =
                IntStream.range(0, 20).mapToObj(PartitionedQueueTest::withQos2).toList();
        PublishProgress old = PublishProgress.of(PublishProgress.Step.QUEUES, List.of(), null);
        for (int shard = 0; shard < 3; shard++) {
            if (firstPartTookThem || shard != engine.catalog().shardOf("q")) {
                done(cluster.serving(shard).get(0).engine.shards().get(shard).ask(state -> {
                    resent.forEach(message -> state.sessions().awaitingPubrel().note(message.origin(), old));
                    return true;
                }));
            }
        }
        widen(3);

        assertThat(publish(resent)).allMatch(result -> result.problem() == null);

        assertThat(queue().messages()).isEqualTo(stored);
    }

    private static Message withQos2(int number) {
        Message plain = messages(number, number + 1, 20).get(0);
        return new Message(
                plain.topic(),
                plain.payload(),
                2,
                false,
                plain.sender(),
                plain.properties(),
                null,
                AwaitingPubrel.origin("device", 1, number + 1));
    }

    /** The worker can do ten messages a second. */
    @ParameterizedTest
    @CsvSource({"1, 6, 1", "3, 6, 1", "1, 20, 3", "3, 20, 3"})
    void theDoctorAsksForAsManyConsumersAsWithoutPartitions(int partitions, int rate, int needed) {
        create("partitions = " + partitions, "");
        new Reader("w", 65_535, 100).oneAtATime = true;

        assertThat(Capacity.consumersNeeded(studyWhilePublishing(rate, 1000))).isEqualTo(needed);
    }

    /** Each message takes 100 ms. With one key, all the work is in one part. */
    @ParameterizedTest
    @CsvSource({
        "1, 6, 1000, true",
        "3, 3, 1000, true",
        "3, 6, 1000, true",
        "3, 6, 1, true",
        "3, 6, 1000, false",
        "3, 20, 1000, true"
    })
    void theServiceTimeLeavesOutTheWaitBehindOtherParts(int partitions, int rate, int keys, boolean oneAtATime) {
        create("partitions = " + partitions, "");
        new Reader("w", 65_535, 100).oneAtATime = oneAtATime;

        assertThat(studyWhilePublishing(rate, keys).serviceMs()).isBetween(90.0, 130.0);
    }

    @Test
    void aPullersBatchCountsAsOneThoughItComesFromAllParts() {
        create("", "");
        pullForEver();

        assertThat(studyWhilePublishing(6, 1000).serviceMs()).isBetween(90.0, 135.0);
    }

    @ParameterizedTest
    @CsvSource({"1, puback", "3, puback", "3, explicit"})
    void aLeaseDoesNotRunOutBehindTheMessagesOfOtherParts(int partitions, String ack) {
        create("partitions = " + partitions, "ack_timeout = 3s, ack = " + ack);
        Reader reader = new Reader("w", 65_535, 1000);
        reader.oneAtATime = true;
        publish(messages(0, 30, 30));
        timeline.runFor(35_000);

        assertThat(group().activity().timeouts()).isZero();
        assertThat(group().totals().acked()).isEqualTo(30);
    }

    /** Works for 100 ms on each message of a batch, and then acknowledges them all. */
    private void pullForEver() {
        CompletableFuture<?> unused = pulling(10, 0)
                .thenAccept(batch -> timeline.after(batch.isEmpty() ? 700 : 100L * batch.size(), () -> {
                    engine.consumers()
                            .report(batch.stream()
                                    .map(each -> Settlement.ack(each.receipt()))
                                    .toList());
                    pullForEver();
                }));
    }

    /** Publishes a burst each second, for longer than the doctor's window. */
    private GroupCase studyWhilePublishing(int rate, int keys) {
        ClusterTrails doctor = new ClusterTrails(new Window(30_000));
        for (int second = 0; second < 40; second++) {
            CompletableFuture<?> unused =
                    engine.publisher().publish(messages(rate * second, rate * (second + 1), keys));
            timeline.runFor(1000);
            doctor.add(
                    IntStream.range(0, 3)
                            .mapToObj(shard -> done(cluster.serving(shard)
                                    .get(0)
                                    .engine
                                    .shards()
                                    .get(shard)
                                    .ask(doctor::sample)))
                            .toList(),
                    engine.catalog());
        }

        return doctor.group();
    }

    /** QoS 2 messages go through the old part, and the others straight to the new one. */
    @Test
    void aConnectionKeepsItsOrderThoughItsMessagesTakeDifferentWays() {
        create("partitions = 1", "order = per_key");
        widen(3);
        PublishChannel channel = engine.publisher().channelAt(engine.shards().get(Shards.FIRST));
        for (int batch = 0; batch < 20; batch++) {
            boolean qos2 = batch % 2 == 0;
            CompletableFuture<?> unused = channel.publish(IntStream.range(20 * batch, 20 * batch + 20)
                    .mapToObj(number -> qos2
                            ? withQos2(number)
                            : messages(number, number + 1, 20).get(0))
                    .toList());
        }
        done(channel.last());
        Reader reader = new Reader("w", 65_535, 5);
        reader.awaitCount(400, 20_000);
        assertKeysInOrder(reader.got);
    }

    @Test
    void dedupeIsExactAcrossARaiseAndTheOldPartIsAskedOnlyForOneWindow() {
        create("partitions = 1, dedupe { window = 1m, id_expression = message.payload }", "");
        publish(messages(0, 100, 50));
        widen(3);
        assertThat(publish(messages(0, 200, 50)).stream().filter(PublishResult::duplicate))
                .hasSize(100);
        assertThat(publish(messages(0, 200, 50))).allMatch(PublishResult::duplicate);
        assertThat(queue().totals().enqueued()).isEqualTo(200);

        timeline.runFor(125_000);
        engine.shardManager().reach(engine.catalog().shardOf("q"), null);
        assertThat(publish(messages(200, 250, 50)).stream().filter(result -> result.problem() == null))
                .hasSizeBetween(20, 45);
    }

    /** The first part is the one that is away, although it runs the rounds and grants the permits. */
    @ParameterizedTest
    @ValueSource(strings = {"prefetch = auto", "prefetch = 1", "max_inflight = 1", "rate_limit.rate = 100"})
    void aPartThatIsAwayHoldsUpOnlyItsOwnKeys(String settings) {
        create("", settings);
        int away = engine.catalog().shardOf("q");
        List<PublishResult> stored = publish(messages(0, 90, 90));
        int elsewhere = (int) stored.stream()
                .filter(result -> engine.shards().ofId(result.id().queueId()) != away)
                .count();
        Engine owner = cluster.serving(away).get(0).engine;
        assertThat(owner).isNotSameAs(engine);
        cluster.nodes.stream()
                .filter(node -> !node.engine.equals(owner))
                .forEach(node -> node.engine.shardManager().reach(away, null));

        List<Delivery> pulled = pull(1, 10_000);
        assertThat(pulled).hasSize(1);
        ack(pulled);
        new Reader("w", 65_535, 5).awaitCount(elsewhere - 1, 10_000);
        assertThat(publish(messages(0, 90, 90)).stream().filter(result -> result.problem() == null))
                .hasSize(elsewhere);
    }

    @Test
    void aConsumerOutlivesTheFailoverOfAPart() {
        create("", "");
        Reader reader = new Reader("w", 65_535, 1);
        cluster.serving(engine.catalog().shardOf("q")).get(0).kill();
        timeline.runFor(20_000);
        publish(messages(0, 90, 90));
        reader.awaitCount(90, 2000);
    }

    @Test
    void theAutopilotsCuresReachEveryPart() {
        create("", "deadline = 1m, autopilot {}");
        CureAdmin cures = new CureAdmin(engine.shards());
        publish(messages(0, 90, 90));
        assertThat(pull(90, 0)).hasSize(90);
        assertThat(done(cures.takeBack("q", "default", List.of("puller"), "test")))
                .isEqualTo(90);
        done(cures.apply(new CureAdmin.Step(
                "q",
                group().ownSpec(),
                new AppliedCure(Cure.FRESH_FIRST, "", 0, Simulation.json("order = fresh_first")),
                false)));
        timeline.runFor(1000);
        for (int shard = 0; shard < 3; shard++) {
            assertThat(done(cluster.serving(shard)
                                    .get(0)
                                    .engine
                                    .shards()
                                    .get(shard)
                                    .ask(state -> state.queues()
                                            .group("q", "default")
                                            .view()
                                            .snapshot()))
                            .spec()
                            .order())
                    .isEqualTo(GroupSpec.Order.FRESH_FIRST);
        }
    }

    /** Every node dies at some moment of the change. */
    @ParameterizedTest
    @ValueSource(strings = {"create", "widen", "delete"})
    void aChangeThatIsCutShortEndsWholeOrNotAtAll(String change) {
        Set<Integer> outcomes = new HashSet<>();
        for (int seed = 0; seed < 16; seed++) {
            start(seed);
            if (!change.equals("create")) {
                done(creating(change.equals("widen") ? "partitions = 1" : ""));
                publish(messages(0, 30, 30));
            }
            CompletableFuture<?> asked = switch (change) {
                case "create" -> creating("");
                case "widen" -> engine.queues().update("q", Simulation.json("partitions = 3"), "test");
                default -> engine.queues().delete("q", "test");
            };
            timeline.runFor((long) seed * seed * 2);
            boolean answered = asked.isDone();
            cluster.nodes.forEach(SimulatedNode::kill);
            cluster.restartDeadNodes();
            timeline.runFor(30_000);

            engine = cluster.serving(Shards.FIRST).get(0).engine;
            List<Catalog.Entry> parts = engine.catalog().byShard().stream()
                    .flatMap(shard -> shard.queues().stream())
                    .toList();
            assertThat(parts)
                    .allMatch(part -> part.spec().name().equals("q")
                            && part.layout().width() == parts.size()
                            && part.spec().partitions() == parts.size());
            assertThat(!answered || parts.size() == (change.equals("delete") ? 0 : 3))
                    .as("what was answered is done")
                    .isTrue();
            if (!parts.isEmpty()) {
                publish(messages(30, 60, 30));
                assertThat(queue().messages()).isEqualTo(change.equals("create") ? 30 : 60);
            }
            assertThat(Invariant.VIOLATIONS.get()).isEmpty();
            outcomes.add(parts.size());
        }
        assertThat(outcomes).hasSize(2);
    }
}
