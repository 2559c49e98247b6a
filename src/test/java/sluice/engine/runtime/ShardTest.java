package sluice.engine.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.engine.Engine;
import sluice.engine.publish.Publisher;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.PublishResult;
import sluice.message.Message;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Settlement;
import sluice.record.Kind;
import sluice.simulation.Simulation;
import sluice.store.MemoryStore;
import sluice.store.StoreException;

/** The real threads of a shard, over a disk that the test can stall and break. */
class ShardTest {
    private final MemoryStore store = new MemoryStore();
    private final Engine engine = Engine.open(
            1, shard -> store, () -> Long.MAX_VALUE, new EngineSettings(InstantSource.system(), ZoneOffset.UTC, 0));
    private final Semaphore commitsAllowed = new Semaphore(0);
    private final List<Delivery> delivered = new CopyOnWriteArrayList<>();
    private final List<String> dropped = new CopyOnWriteArrayList<>();

    @BeforeEach
    void createQueue() {
        engine.queues()
                .create(Simulation.json("name = q, topic_filter = t, is_lastvalue = false, dedupe {}"), "test")
                .join();
        ConsumerProfile profile =
                new ConsumerProfile("w", "", ConsumerProfile.Type.SINK, 10, ConsumerProfile.UNLIMITED);
        engine.consumers()
                .subscribe(newConsumer(), QueueAddress.ByName.parse("q"), profile, filter -> true)
                .join();
    }

    private Consumer newConsumer() {
        return new Consumer() {
            @Override
            public void deliver(List<Delivery> deliveries) {
                delivered.addAll(deliveries);
            }

            @Override
            public void dropped(String reason) {
                dropped.add(reason);
            }
        };
    }

    @AfterEach
    void stop() {
        commitsAllowed.release(1000);
        engine.close();
    }

    private CompletableFuture<List<PublishResult>> publish(String payload) {
        return engine.publisher().publish(List.of(Simulation.message("device", "t", payload, null)));
    }

    /** Two messages with one key. The second makes the first one's chunk a record of the batch. */
    private CompletableFuture<List<PublishResult>> publishLargeBatch() {
        Message large = Simulation.message("device", "t", "x".repeat(100_000), "key");
        return engine.publisher().publish(List.of(large, large));
    }

    private void stallCommits() {
        store.beforeCommit(commitsAllowed::acquireUninterruptibly);
    }

    private void awaitInboxRead() {
        AtomicBoolean read = new AtomicBoolean();
        engine.shard().tell(state -> read.set(true));
        await().untilTrue(read);
    }

    @Test
    void noReplyOrDeliveryComesBeforeTheCommitNotEvenADuplicates() {
        stallCommits();
        CompletableFuture<List<PublishResult>> first = publish("{\"seq\":1}");
        await().until(commitsAllowed::hasQueuedThreads);
        CompletableFuture<List<PublishResult>> duplicate = publish("{\"seq\":1}");
        awaitInboxRead();
        assertThat(first).isNotDone();
        assertThat(duplicate).isNotDone();
        assertThat(delivered).isEmpty();
        commitsAllowed.release(1000);
        assertThat(duplicate.join())
                .containsExactly(new PublishResult(first.join().get(0).id(), true, true, true, List.of(), null));
        assertThat(delivered).hasSize(1);
    }

    @Test
    void theDeliveriesOfALargeBatchWaitForItsCommitAndForNoOther() {
        stallCommits();
        CompletableFuture<?> reply = publishLargeBatch();
        await().until(commitsAllowed::hasQueuedThreads);
        CompletableFuture<?> next = publish("next");
        awaitInboxRead();
        assertThat(delivered).isEmpty();

        commitsAllowed.release();
        await().until(() -> reply.isDone() && delivered.size() == 2);
        assertThat(next).isNotDone();
    }

    @Test
    void aDeliveryThatWritesDuringALargeCommitWaitsForItsOwn() {
        engine.groups()
                .update("q", "default", Simulation.json("key_rate_limit { count = 1, per = 1h }"), "test")
                .join();
        stallCommits();
        CompletableFuture<?> reply = publishLargeBatch();

        commitsAllowed.release();
        await().until(() -> reply.isDone() && commitsAllowed.hasQueuedThreads());
        assertThat(delivered).isEmpty();
        commitsAllowed.release(1000);
        await().until(() -> delivered.size() == 1);
    }

    /** Leaves the consumer's window of 10 full, one committed message waiting, and the commit of another stalled. */
    private void fillWindowAndStall() {
        IntStream.range(0, 11).forEach(i -> publish("early").join());
        await().until(() -> delivered.size() == 10);
        stallCommits();
        assertThat(publish("committing")).isNotDone();
        await().until(commitsAllowed::hasQueuedThreads);
    }

    private void ackAllAndCommitOnce() {
        engine.consumers()
                .report(delivered.stream()
                        .map(each -> Settlement.ack(each.receipt()))
                        .toList());
        awaitInboxRead();
        assertThat(delivered).hasSize(10);
        commitsAllowed.release();
    }

    @Test
    void roomThatIsMadeDuringACommitIsFilledAtItsEndButNotWithLaterMessages() {
        fillWindowAndStall();
        CompletableFuture<?> later = publish("later");
        ackAllAndCommitOnce();

        await().until(() -> delivered.size() >= 12 && commitsAllowed.hasQueuedThreads());
        assertThat(delivered).hasSize(12);
        assertThat(later).isNotDone();
        commitsAllowed.release(1000);
        await().until(() -> delivered.size() == 13);
    }

    @Test
    void noDeliveryOvertakesAChangeThatIsNotCommitted() {
        fillWindowAndStall();
        CompletableFuture<?> change = engine.shard()
                .run(state -> state.context().records().put(Kind.DOCUMENT.key().toBytes(), new byte[1]));
        ackAllAndCommitOnce();

        await().until(() -> commitsAllowed.availablePermits() == 0 && commitsAllowed.hasQueuedThreads());
        awaitInboxRead();
        assertThat(change).isNotDone();
        assertThat(delivered).hasSize(10);
    }

    /** Each round of the group makes dead letters until the batch is overfull. */
    @Test
    void queuesThatFillEveryBatchLeaveRoomForRequests() {
        engine.queues()
                .create(Simulation.json("name = big, topic_filter = big, is_lastvalue = false"), "test")
                .join();
        engine.groups()
                .update("big", "default", Simulation.json("retry { max_attempts = 1 }"), "test")
                .join();
        Message tooLarge = Simulation.message("device", "big", "x".repeat(1 << 20), null);
        IntStream.range(0, 60)
                .forEach(i -> engine.publisher().publish(List.of(tooLarge)).join());
        stallCommits();
        ConsumerProfile small = new ConsumerProfile("small", "", ConsumerProfile.Type.MQTT, 10, 1000);
        CompletableFuture<?> subscribed =
                engine.consumers().subscribe(newConsumer(), QueueAddress.ByName.parse("big"), small, filter -> true);
        await().until(commitsAllowed::hasQueuedThreads);
        CompletableFuture<?> large = publishLargeBatch();
        awaitInboxRead();
        commitsAllowed.release(2);
        await().until(() -> subscribed.isDone() && large.isDone());

        commitsAllowed.release();

        awaitInboxRead();
    }

    @Test
    void nothingOfALargeBatchIsDeliveredIfItsCommitFails() {
        store.beforeCommit(() -> {
            throw new StoreException("No space left on device.");
        });

        assertThat(publishLargeBatch().join().get(0).problem()).isNotNull();
        await().until(() -> !dropped.isEmpty());
        assertThat(delivered).isEmpty();
    }

    @Test
    void whatWaitsForACommitRunsOnTheShardsThreadAndNotTheJournals() {
        stallCommits();
        CompletableFuture<String> thread =
                publish("one").thenApply(results -> Thread.currentThread().getName());
        commitsAllowed.release(1000);

        await().until(thread::isDone);
        assertThat(thread.join()).startsWith("sluice-shard");
    }

    @Test
    void publishesThatArriveDuringASyncShareTheNext() {
        stallCommits();
        long before = engine.shard().commits().batches();
        List<CompletableFuture<List<PublishResult>>> replies = new ArrayList<>(List.of(publish("first")));
        await().until(commitsAllowed::hasQueuedThreads);
        IntStream.range(0, 100).forEach(i -> replies.add(publish("" + i)));
        awaitInboxRead();
        commitsAllowed.release(1000);
        replies.forEach(CompletableFuture::join);
        assertThat(engine.shard().commits().batches() - before).isEqualTo(2);
    }

    @Test
    void aFailedWriteIsRefusedAndTheShardResumesFromDisk() {
        publish("{\"seq\":1}").join();
        store.beforeCommit(() -> {
            throw new StoreException("No space left on device.");
        });
        PublishResult.Problem problem = publish("{\"seq\":2}").join().get(0).problem();
        assertThat(problem.cause()).isEqualTo(PublishResult.Cause.UNKNOWN);
        assertThat(problem.reason()).contains("No space left on device");
        await().until(() -> !dropped.isEmpty());
        assertThat(delivered).hasSize(1);
        store.beforeCommit(() -> {});
        await().until(() -> engine.shard().outage() == null);
        assertThat(publish("{\"seq\":2}").join().get(0).id().offset())
                .as("the lost attempt left no dedupe id")
                .isOne();
        assertThat(engine.queues().snapshot("q").join().totals().matched()).isEqualTo(2);
    }

    @Test
    void aStalledDiskFillsTheIntakeBudgetAndThenFreesIt() {
        stallCommits();
        Publisher publisher = engine.publisher();
        List<CompletableFuture<List<PublishResult>>> replies = IntStream.range(0, 17)
                .mapToObj(i -> publish("x".repeat(1 << 20)))
                .toList();
        assertThat(publisher.isFull()).isTrue();
        AtomicBoolean resumed = new AtomicBoolean();
        publisher.whenRoom(() -> resumed.set(true));
        assertThat(resumed).isFalse();
        commitsAllowed.release(1000);
        replies.forEach(CompletableFuture::join);
        assertThat(resumed).isTrue();
    }

    @Test
    void anAckReachesTheDiskWithoutAnotherPublish() {
        publish("a").join();
        await().until(() -> !delivered.isEmpty());
        long before = engine.shard().commits().batches();
        engine.consumers().report(List.of(Settlement.ack(delivered.get(0).receipt())));
        await().until(() -> engine.shard().commits().batches() > before);
        try (Engine restarted = Engine.open(1, shard -> store, () -> Long.MAX_VALUE, engine.settings())) {
            assertThat(restarted
                            .groups()
                            .snapshot("q", "default")
                            .join()
                            .totals()
                            .acked())
                    .isOne();
        }
    }

    @Test
    void aBatchTakesOneSliceAndAPublishOvertakesTheOthers() {
        stallCommits();
        CompletableFuture<?> first = publish("first");
        await().until(commitsAllowed::hasQueuedThreads);
        List<CompletableFuture<Boolean>> slices = IntStream.range(0, 3)
                .mapToObj(job -> engine.shard().askSlice(state -> {
                    state.audit().add("test", "purge", "q", "", Simulation.json(""));
                    return true;
                }))
                .toList();
        CompletableFuture<?> second = publish("second");
        awaitInboxRead();

        commitsAllowed.release(2);
        CompletableFuture.allOf(first, second).join();
        await().until(commitsAllowed::hasQueuedThreads);
        assertThat(slices.subList(1, 3)).noneMatch(CompletableFuture::isDone);

        commitsAllowed.release(1000);
        slices.forEach(CompletableFuture::join);
    }
}
