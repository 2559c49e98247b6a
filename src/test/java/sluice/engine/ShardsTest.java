package sluice.engine;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.engine.admin.AuditAdmin;
import sluice.engine.publish.Resend;
import sluice.engine.reconcile.Declarations;
import sluice.engine.reconcile.Reconciler;
import sluice.engine.rpc.LocalShard;
import sluice.engine.state.AuditLog;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.OriginToken;
import sluice.engine.state.PublishResult;
import sluice.message.Message;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.spec.Before;
import sluice.queue.spec.QueueSpec;
import sluice.record.Kind;
import sluice.simulation.Simulation;
import sluice.store.MemoryStore;
import sluice.store.StoreException;

/** Several shards in one process, on disks in memory. */
class ShardsTest {
    private final List<MemoryStore> disks =
            Stream.generate(MemoryStore::new).limit(3).toList();
    private final List<String> delivered = new CopyOnWriteArrayList<>();
    private Engine engine = open();

    private Engine open() {
        return Engine.open(
                disks.size(),
                disks::get,
                () -> Long.MAX_VALUE,
                new EngineSettings(InstantSource.system(), ZoneOffset.UTC, 0));
    }

    @AfterEach
    void stop() {
        engine.close();
    }

    private CompletableFuture<QueueSpec> create(String name, String filter, String more) {
        return engine.queues()
                .create(
                        Simulation.json("name = %s, topic_filter = \"%s\", is_lastvalue = false\n%s"
                                .formatted(name, filter, more)),
                        "test");
    }

    private void configure(String settings) {
        engine.queues().configure(Simulation.json(settings), "test").join();
    }

    private void declare(String mq, String queues) {
        engine.declare(new Declarations(Simulation.json(mq), Simulation.json(queues), Set.of()))
                .join();
    }

    private CompletableFuture<List<PublishResult>> publish(String topic, String payload) {
        return engine.publisher().publish(List.of(Simulation.message("device", topic, payload, null)));
    }

    private void subscribe(String address, Predicate<TopicFilter> mayRead) {
        Consumer consumer = new Consumer() {
            @Override
            public void deliver(List<Delivery> deliveries) {
                deliveries.forEach(each -> delivered.add(new String(each.payload(), UTF_8)));
            }

            @Override
            public void dropped(String reason) {
                delivered.add(reason);
            }
        };
        ConsumerProfile profile =
                new ConsumerProfile("w", "", ConsumerProfile.Type.SINK, 10, ConsumerProfile.UNLIMITED);
        engine.consumers()
                .subscribe(consumer, QueueAddress.ByName.parse(address), profile, mayRead)
                .join();
    }

    private List<Integer> shardsOf(String... queues) {
        return Stream.of(queues).map(engine.catalog()::shardOf).toList();
    }

    private long messages(String queue) {
        return engine.queues().snapshot(queue).join().messages();
    }

    @Test
    void aNewQueueGoesToTheShardWithFewestUnlessOneHasItsFilter() {
        Stream.of("a", "b", "c", "d").forEach(name -> create(name, name, "").join());
        create("twin", "a", "").join();
        engine.queues().delete("c", "test").join();
        create("e", "e", "").join();
        assertThat(shardsOf("a", "b", "d", "twin", "e")).containsExactly(2, 1, 2, 2, 0);
        engine.close();
        engine = open();
        assertThat(shardsOf("a", "b", "d", "twin", "e")).containsExactly(2, 1, 2, 2, 0);
    }

    @Test
    void namesAndTheCountHoldAcrossShardsHoweverManyAskAtOnce() {
        configure("max_queue_count = 4");
        List<CompletableFuture<QueueSpec>> asked = IntStream.range(0, 30)
                .parallel()
                .mapToObj(i -> create("q" + i % 10, "t/" + i, ""))
                .toList();
        assertThat(asked.stream()
                        .filter(each ->
                                each.handle((spec, failure) -> failure == null).join()))
                .hasSize(4);
        assertThat(disks.stream().mapToLong(disk -> disk.count(Kind.QUEUE)).sum())
                .isEqualTo(4);
        assertThat(engine.catalog().queues()).hasSize(4);
        assertThatThrownBy(() -> configure("enable = false")).hasMessageContaining("while there are queues");
    }

    private static Message message(String topic) {
        return Simulation.message("device", topic, "x", null);
    }

    /** The topic {@code t/1} goes to queue b in shard 2, and to queue a in shard 1. */
    private void createInTwoShardsThatOverlap() {
        create("b", "t/1", "limits { max_shard_message_count = 1, overflow = reject_new }")
                .join();
        create("other", "t/2", "").join();
        create("a", "t/#", "").join();
        assertThat(shardsOf("a", "b")).containsExactly(1, 2);
    }

    @Test
    void queuesWhoseFiltersOverlapShareAShardAndSoRefuseAsOne() {
        create("all", "t/#", "").join();
        create("small", "+/1", "limits { max_shard_message_count = 1, overflow = reject_new }")
                .join();
        publish("t/1", "fits").join();
        assertThat(publish("t/1", "refused").join().get(0).is(PublishResult.Cause.FULL))
                .isTrue();
        assertThat(List.of(messages("all"), messages("small"))).containsOnly(1L);
    }

    @Test
    void whatTheServerSendsAgainIsStoredOnlyWhereItWasMissing() {
        createInTwoShardsThatOverlap();
        OriginToken token = new OriginToken("source", 7);
        List<PublishResult> results = engine.publisher()
                .publish(List.of(message("t/1"), message("t/1")), new Resend(token, List.of(0, 1)))
                .join();
        assertThat(results).map(each -> each.is(PublishResult.Cause.FULL)).containsExactly(false, true);
        engine.queues().purge("b", false, Before.END, "test").join();
        engine.close();
        engine = open();

        assertThat(engine.publisher()
                        .publish(List.of(message("t/1")), new Resend(token, List.of(1)))
                        .join()
                        .get(0)
                        .problem())
                .isNull();
        assertThat(List.of(messages("a"), messages("b"))).containsExactly(2L, 1L);
    }

    @Test
    void aMessageForADeletedQueueGoesToItsSuccessorOrIsUnmatched() {
        create("q", "t", "").join();
        List<Integer> routed = engine.catalog().route("t");
        LocalShard shard = engine.shards().get(engine.catalog().shardOf("q"));
        engine.queues().delete("q", "test").join();
        assertThat(shard.ask(state -> state.router().toQueues(message("t"), routed))
                        .join()
                        .matched())
                .isFalse();
        create("q", "t", "").join();
        assertThat(shard.ask(state -> state.router().toQueues(message("t"), routed))
                        .join()
                        .stored())
                .isTrue();
    }

    @Test
    void aPublishIsAnsweredOnceEveryShardThatKeepsItHasCommitted() {
        createInTwoShardsThatOverlap();
        CompletableFuture<Void> diskMoves = new CompletableFuture<>();
        disks.get(2).beforeCommit(diskMoves::join);
        CompletableFuture<List<PublishResult>> both = publish("t/1", "both");
        try {
            assertThat(publish("t/2", "one").join().get(0).problem()).isNull();
            assertThat(both).isNotDone();
        } finally {
            diskMoves.complete(null);
        }
        assertThat(both.join().get(0).id()).isNotNull();
        assertThat(List.of(messages("a"), messages("b"))).containsExactly(2L, 1L);
    }

    @Test
    void messagesOfOneTopicInOneBatchGoToThePartsOfTheirKeys() {
        create("q", "t", "partitions = 3, key_expression = payload.n").join();
        engine.publisher()
                .publish(IntStream.range(0, 60)
                        .mapToObj(n -> Simulation.message("device", "t", "{\"n\": " + n + "}", null))
                        .toList())
                .join();
        assertThat(messages("q")).isEqualTo(60);
        assertThat(disks).allMatch(disk -> disk.count(Kind.CHUNK) > 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "b", "c"})
    void aMessageIsRetainedInTheSameShardWhateverPrecedesItInItsBatch(String topic) {
        Stream.of("a", "b", "c").forEach(name -> create(name, name, "").join());
        Message plain = message(topic);
        Message retained = new Message(topic, plain.payload(), 1, true, plain.sender(), plain.properties());
        engine.publisher().publish(List.of(plain, retained, plain)).join();
        assertThat(disks.stream().mapToLong(disk -> disk.count(Kind.RETAINED)).sum())
                .isOne();

        Message removal = new Message(topic, new byte[0], 1, true, plain.sender(), plain.properties());
        engine.publisher().publish(List.of(removal)).join();
        assertThat(disks).allMatch(disk -> disk.count(Kind.RETAINED) == 0);
        assertThat(messages(topic)).isEqualTo(4);
    }

    @Test
    void aShardThatFailsRefusesOnlyWhatIsForIt() {
        create("a", "a", "").join();
        create("b", "b", "").join();
        disks.get(1).beforeCommit(() -> {
            throw new StoreException("No space left on device.");
        });
        List<PublishResult> results =
                engine.publisher().publish(List.of(message("a"), message("b"))).join();
        assertThat(results.get(0).stored()).isTrue();
        assertThat(results.get(1).problem().cause()).isEqualTo(PublishResult.Cause.UNKNOWN);
        assertThat(results.get(1).problem().reason()).contains("No space left");
        disks.get(1).beforeCommit(() -> {});
        await().until(engine::isWorking);
        publish("b", "x").join();
        assertThat(messages("b")).isOne();
    }

    @Test
    void aWaitingConsumerMovesToEachShardInWhichItsQueueAppears() {
        subscribe("q", filter -> !filter.toString().equals("secret"));
        for (String filter : List.of("first", "secret", "third")) {
            create("q", filter, "").join();
            publish(filter, filter).join();
            long expected = filter.equals("secret") ? 0 : 1;
            assertThat(engine.groups().snapshot("q", "default").join().inflight())
                    .isEqualTo(expected);
            engine.queues().delete("q", "test").join();
            create("beside-" + filter, "other/" + filter, "").join();
        }
        assertThat(delivered).containsExactly("first", "third");
    }

    @Test
    void aFilterCreatesAQueueOfTheConfiguredKindUpToTheCount() {
        subscribe("regular/t/#", filter -> true);
        configure("max_queue_count = 2, auto_create.lastvalue.dispatch_strategy = round_robin");
        subscribe("last/u/#", filter -> true);
        subscribe("third/v/#", filter -> true);
        assertThat(engine.catalog().queues())
                .extracting(queue -> queue.spec().name() + " " + queue.spec().lastValue() + " "
                        + queue.spec().strategy())
                .containsExactly("last true ROUND_ROBIN", "regular false RANDOM");
        configure("max_queue_count = 3");
        create("third", "v/#", "").join();
        publish("v/1", "it waited").join();
        await().until(() -> delivered.contains("it waited"));
    }

    @Test
    void nothingIsCreatedWithBothKindsOffOrForAFilterThatMayNotBeRead() {
        assertThatThrownBy(() -> subscribe("q/t/#", filter -> false)).hasMessageContaining("may not read");
        configure("auto_create { regular = false, lastvalue = false }");
        subscribe("q/t/#", filter -> true);
        assertThat(engine.catalog().queues()).isEmpty();
    }

    private CompletableFuture<Optional<Reconciler.Interruption>> reloadWithQueuesInTwoShards() {
        String queues =
                "a { topic_filter = a, is_lastvalue = false }, b { topic_filter = b, is_lastvalue = false, groups.g {} }";
        return engine.reload(new Declarations(
                Simulation.json("regular_queue_retention_period = 1h"), Simulation.json(queues), Set.of()));
    }

    private void assertThatTheWholeFileIsApplied() {
        assertThat(shardsOf("a", "b")).containsExactlyInAnyOrder(1, 2);
        assertThat(engine.catalog().get("b").group("g")).isNotNull();
        assertThat(Stream.of("a", "b")
                        .map(name -> engine.queues().snapshot(name).join().retentionMs()))
                .containsOnly(3_600_000L);
    }

    private void failCommitsOf(int shard) {
        // A shard's first commit saves its clock, and must not be the one that fails.
        engine.clients().stats().join();
        disks.get(shard).beforeCommit(() -> {
            throw new StoreException("No space left on device.");
        });
    }

    @Test
    void aFileThatOneShardFailedToTakeIsFinishedByItself() {
        failCommitsOf(1);
        assertThat(reloadWithQueuesInTwoShards().join()).hasValueSatisfying(interruption -> {
            assertThat(interruption.stored()).isTrue();
            assertThat(interruption.cause()).hasMessageContaining("No space left");
        });

        disks.get(1).beforeCommit(() -> {});

        await().ignoreExceptions().untilAsserted(this::assertThatTheWholeFileIsApplied);
    }

    @Test
    void aFileThatWasInterruptedIsFinishedByTheNextOwnerWhateverItsOwnFileSays() {
        declare("", "");
        failCommitsOf(1);
        assertThat(reloadWithQueuesInTwoShards().join()).isPresent();
        engine.close();
        disks.get(1).beforeCommit(() -> {});
        engine = open();

        engine.declareIfFirst(new Declarations(Simulation.json(""), Simulation.json(""), Set.of()))
                .join();

        assertThatTheWholeFileIsApplied();
    }

    @Test
    void aFileThatCouldNotBeStoredChangesNoShard() {
        failCommitsOf(0);

        assertThat(reloadWithQueuesInTwoShards().join().orElseThrow().stored()).isFalse();

        assertThat(disks).allMatch(disk -> disk.count(Kind.QUEUE) == 0);
    }

    @Test
    void theAuditLogsOfAllShardsPageAsOne() {
        List<String> names = List.of("a", "b", "c", "d", "e");
        names.forEach(name -> create(name, name, "").join());
        List<AuditLog.Entry> read = new ArrayList<>();
        for (int page = 0; page < 4; page++) {
            long before =
                    read.isEmpty() ? Long.MAX_VALUE : read.get(read.size() - 1).id();
            read.addAll(engine.audit()
                    .find(new AuditAdmin.Query(before, 2, null, null, null, null))
                    .join()
                    .value());
        }
        assertThat(read).extracting(AuditLog.Entry::queue).containsExactlyInAnyOrderElementsOf(names);
        assertThat(read).extracting(AuditLog.Entry::atMs).isSortedAccordingTo(Comparator.reverseOrder());
    }
}
