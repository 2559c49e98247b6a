package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.engine.client.ClientInfo;
import sluice.engine.client.ClientPage;
import sluice.engine.client.ClientQuery;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Settlement;
import sluice.record.Kind;
import sluice.record.ShardId;
import sluice.store.StoreException;

/** What is particular to a broker whose shards are on three nodes. The queue q is in shard 2. */
class ShardedBrokerIT extends BrokerScenario {
    @Override
    Layout layout() {
        return Layout.ACROSS_NODES;
    }

    private static String idIn(int shard, String name) {
        return IntStream.range(0, 1000)
                .mapToObj(i -> name + i)
                .filter(id -> ShardId.ofClient(id, 3) == shard)
                .findFirst()
                .orElseThrow();
    }

    private static Bytes atQos1(RawClient client, int packetId, String topic, String payload) {
        return client.publishPacket(2, packetId, topic, payload, new Bytes());
    }

    @Test
    void aSubscriptionIsKnownOnEveryNodeByItsSubackHoweverManyThereAre() {
        RawClient subscriber = connect(idIn(0, "subscriber"));
        RawClient publisher = connect(idIn(1, "publisher"));
        for (int device = 0; device < 200; device++) {
            subscriber.subscribe("cmd/" + device, 0);
            assertThat(publisher.publish("cmd/" + device, "m" + device).code()).isZero();
            assertThat(subscriber.message().payload).isEqualTo("m" + device);
        }
        assertThat(publisher.publish("cmd/999", "only its shape is known").code())
                .isEqualTo(0x10);
        assertThat(stats().unmatched()).isOne();
    }

    @Test
    void theMembersOfASharedSubscriptionTakeTurnsAcrossNodes() {
        List<RawClient> members = Stream.of(idIn(0, "a"), idIn(2, "b"), idIn(2, "c"))
                .map(id -> connect(id).subscribe("$share/g/s", 1))
                .toList();
        leaveSession(idIn(1, "offline"), "$share/g/s", 1);
        RawClient publisher = connect(idIn(1, "publisher")).subscribe("told/after/the/session/closed", 0);
        publisher.publishNumbers("s", 30);
        assertThat(members.stream().flatMap(member -> member.take(10).stream()))
                .containsExactlyInAnyOrderElementsOf(numbers(0, 30));
    }

    @Test
    void aTurnMovesOnFromAShardWhoseMemberMayNotReadTheTopic() {
        String spy = idIn(2, "spy");
        start("auth.acl = [{permission = deny, clientid = " + spy + ", topic = s/secret}]");
        RawClient allowed = connect(idIn(0, "allowed")).subscribe("$share/g/s/+", 1);
        connect(spy).subscribe("$share/g/s/+", 1);
        connect(idIn(1, "publisher")).publishNumbers("s/secret", 20);
        assertThat(allowed.take(20)).containsExactlyInAnyOrderElementsOf(numbers(0, 20));
    }

    @Test
    void noMessageIsLostWhileMembersComeAndGoUnderLoad() {
        RawClient staying = connect(idIn(0, "staying")).subscribe("$share/g/s", 1);
        RawClient publisher = connect(idIn(1, "publisher"));
        for (int round = 0; round < 30; round++) {
            RawClient passing = connect(idIn(2, "passing")).subscribe("$share/g/s", 1);
            CompletableFuture<?> published = CompletableFuture.runAsync(() -> publisher.publishNumbers("s", 20));
            passing.close();
            published.join();
            assertThat(staying.take(20)).containsExactlyInAnyOrderElementsOf(numbers(0, 20));
        }
    }

    @Test
    void theRepeatOfAQos2MessageReachesASharedSubscriptionOnceThoughItsMembersHaveChanged() {
        RawClient first = connect(idIn(0, "first")).subscribe("$share/g/s", 1);
        RawClient device = connect(Hello.v5(idIn(1, "device")).persistent());
        device.offer(7, false, "s", "once");
        assertThat(first.take(1)).containsExactly("once");
        first.unsubscribe("$share/g/s");
        RawClient second = connect(idIn(2, "second")).subscribe("$share/g/s", 1);
        device.offer(7, true, "s", "once");
        device.offer(8, false, "s", "next");
        assertThat(second.take(1)).containsExactly("next");
    }

    @Test
    void noTurnFallsToAMemberAfterItsUnsuback() {
        RawClient staying = connect(idIn(0, "staying")).subscribe("$share/g/s", 1);
        RawClient leaving = connect(idIn(2, "leaving"));
        RawClient publisher = connect(idIn(1, "publisher"));
        for (int round = 0; round < 100; round++) {
            leaving.subscribe("$share/g/s", 1).unsubscribe("$share/g/s");
            assertThat(publisher.publish("s", "m" + round).code()).isZero();
            assertThat(staying.take(1)).containsExactly("m" + round);
        }
    }

    @Test
    void whatIsPublishedWhileAShardHasNoOwnerWaitsAndKeepsItsOrder() {
        createQueue("");
        RawClient publisher = connect(idIn(1, "publisher"));
        RawClient subscriber = connect(idIn(0, "subscriber")).subscribe("#", 1);
        RawClient worker = connect(idIn(0, "worker")).subscribe("$queue/q", 1);
        nodes.closeShard(2);
        worker.expectDismissal(0x80);
        for (int i = 0; i < 20; i++) {
            publisher.send(atQos1(publisher, i + 1, i % 2 == 0 ? "t/1" : "unqueued", "" + i));
            publisher.ping();
        }
        subscriber.ping();
        nodes.reopenShard(2);
        for (int i = 0; i < 20; i++) {
            assertThat(publisher.expect(Received.PUBACK).code()).isZero();
        }
        assertThat(subscriber.take(20)).isEqualTo(numbers(0, 20));
        assertThat(connect(idIn(0, "worker")).subscribe("$queue/q", 1).take(10))
                .isEqualTo(IntStream.range(0, 10).mapToObj(i -> "" + 2 * i).toList());
    }

    @Test
    void aMessageThatItsQueueRefusesReachesNoSubscriberAndIsNotRetained() {
        createQueue("");
        engine.queues()
                .update("q", json("limits { max_shard_message_count = 1, overflow = reject_new }"), "test")
                .join();
        RawClient subscriber = connect(idIn(0, "subscriber")).subscribe("#", 1);
        RawClient publisher = connect(idIn(1, "publisher"));
        publisher.publish("t/1", "kept");
        assertThat(publisher.retain("t/1", "refused").code()).isEqualTo(0x97);
        publisher.publish("other", "after");
        assertThat(subscriber.take(2)).containsExactly("kept", "after");
        assertThat(stats().retained()).isZero();
    }

    @Test
    void aQos2MessageThatGotHalfWayIsFinishedByItsRepeatAndStoredOnce() {
        createQueue("");
        leaveSession(idIn(0, "subscriber"), "t/#", 2);
        Hello device = Hello.v5(idIn(1, "device")).persistent();
        RawClient first = connect(device);
        disks.get(0).beforeCommit(() -> {
            throw new StoreException("No space left on device.");
        });
        first.send(first.publishPacket(4, 7, "t/1", "once", new Bytes())).expectDismissal(0x97);
        disks.get(0).beforeCommit(() -> {});
        eventually(() -> assertThat(engine.isWorking()).isTrue());

        RawClient again = connect(device);
        again.offer(7, true, "t/1", "once");
        again.offer(7, true, "t/1", "once");
        assertThat(again.release(7).code()).isZero();
        assertThat(group().lag()).isOne();
        assertThat(stats().offlineMessages()).isOne();
        assertThat(stored(Kind.SESSION_RECEIVED)).isZero();

        again.offer(7, false, "t/1", "never released");
        assertThat(stored(Kind.SESSION_RECEIVED)).isEqualTo(3);
        connect(idIn(1, "device"));
        eventually(() -> assertThat(stored(Kind.SESSION_RECEIVED)).isZero());
    }

    @Test
    void anMqtt3ClientThatRepeatsARefusedQos2MessageAddsNoCopy() {
        createFullQueueBesideQ();
        for (int attempt = 0; attempt < 3; attempt++) {
            RawClient device = connect(Hello.level(4, "device").resume());
            device.send(device.publishPacket(attempt == 0 ? 4 : 12, 7, "t/full", "only q takes it", new Bytes()))
                    .expectClosed();
        }
        assertThat(group().lag()).isEqualTo(2);
    }

    /** Queue q overlaps two queues in different shards, so it cannot be placed with both. */
    private void createFullQueueBesideQ() {
        start("");
        engine.queues()
                .create(
                        json(
                                "name = full, topic_filter = t/full, is_lastvalue = false, limits { max_shard_message_count = 1, overflow = reject_new }"),
                        "test")
                .join();
        engine.queues()
                .create(json("name = third, topic_filter = t/third"), "test")
                .join();
        createQueue("");
        assertThat(engine.catalog().shardOf("q")).isNotEqualTo(engine.catalog().shardOf("full"));
        connect("filler").publish("t/full", "fills it");
    }

    @Test
    void thePacketIdOfAQos2MessageThatWasRefusedHalfWayIsFreeForAnother() {
        createFullQueueBesideQ();
        RawClient device = connect(Hello.v5("device").persistent());
        assertThat(device.offer(7, false, "t/full", "only q takes it").code()).isEqualTo(0x97);
        assertThat(device.offer(7, false, "t/1", "another").code()).isZero();
        assertThat(connect("worker").subscribe("$queue/q", 1).take(3))
                .containsExactly("fills it", "only q takes it", "another");
    }

    @Test
    void aWillIsNotRepeatedToHealthyShardsForAsLongAsAnotherFails() {
        createQueue("");
        leaveSession(idIn(0, "subscriber"), "t/#", 1);
        RawClient device = connect(Hello.v5(idIn(1, "device")).persistent().will("t/will", 0));
        AtomicInteger failures = new AtomicInteger();
        disks.get(0).beforeCommit(() -> {
            failures.incrementAndGet();
            throw new StoreException("No space left on device.");
        });
        device.close();
        eventually(() -> assertThat(failures).hasValueGreaterThan(2));
        disks.get(0).beforeCommit(() -> {});
        eventually(() -> assertThat(stored(Kind.WILL_DUE)).isZero());
        assertThat(stats().offlineMessages()).isOne();
        assertThat(group().lag()).isOne();
    }

    @Test
    void aPublishedOutcomeEndsWhatAWorkerOfAPartitionedQueueCountsAsHolding() {
        createQueue("ack = explicit");
        engine.queues()
                .update("q", json("partitions = 3, key_expression = message.topic"), "test")
                .join();
        engine.groups()
                .update("q", "default", json("order = fresh_first"), "test")
                .join();
        RawClient worker = connect("w").subscribe("$queue/q", 1);
        RawClient publisher = connect("publisher");
        for (int key = 0; key < 12; key++) {
            publisher.publish("t/" + key, "a");
            worker.publish("$sluice/ack/" + worker.message().userProperty("sluice-receipt"), "");
        }

        for (int shard = 0; shard < 3; shard++) {
            assertThat(nodes.engine(shard)
                            .shards()
                            .get(shard)
                            .ask(state ->
                                    state.queues().group("q", "default").view().bands())
                            .join())
                    .singleElement()
                    .matches(band -> band.answers() > 0 && band.depthSum() == band.answers());
        }
    }

    @Test
    void aReasonThatIsNotValidUnicodeDoesNotBreakTheLink() {
        createQueue("");
        connect("publisher").publish("t/1", "a");
        Delivery delivery = engine.consumers()
                .pull("q", "default", "puller", "", 1, 30_000, CompletableFuture.completedFuture(true))
                .join()
                .get(0);
        Settlement cutShort =
                new Settlement(delivery.receipt(), Outcome.REJECT, "boom " + (char) 0xD83D, Settlement.NO_DELAY);
        assertThat(engine.consumers().settle("q", "default", List.of(cutShort)).join())
                .containsExactly(true);
    }

    @Test
    void aWillOutlastsTheLossOfBothItsOwnShardAndItsQueues() {
        createQueue("");
        RawClient device = connect(Hello.v5(idIn(1, "device")).persistent().will("t/will", 0));
        nodes.closeShard(2);
        device.close();
        eventually(() -> assertThat(stored(Kind.WILL_DUE)).isOne());
        start("");
        assertThat(connect("worker").subscribe("$queue/q", 1).take(1)).containsExactly("gone");
        eventually(() -> assertThat(stored(Kind.WILL_DUE)).isZero());
    }

    @Test
    void aWillComesAfterItsOwnConnectionsMessagesAndBeforeTheNextOnes() {
        createQueue("");
        RawClient subscriber = connect(idIn(0, "subscriber")).subscribe("#", 1);
        for (Hello hello : List.of(
                Hello.v5(idIn(1, "passing")), Hello.v5(idIn(1, "stored")).persistent())) {
            RawClient first = connect(hello.will("state", 0));
            CompletableFuture<Void> diskMoves = new CompletableFuture<>();
            disks.get(2).beforeCommit(diskMoves::join);
            RawClient second;
            try {
                first.send(atQos1(first, 1, "t/1", "slow")).ping();
                second = open(5).send(hello.packet());
                first.expectDismissal(0x8E);
            } finally {
                diskMoves.complete(null);
            }
            second.expect(Received.CONNACK);
            second.publish("state", "back");
            assertThat(subscriber.take(3)).containsExactly("slow", "gone", "back");
            second.disconnect();
        }
    }

    @Test
    void aWillThatWaitsForItsSubscribersShardIsNotOvertakenByAMessageThatNeedsNoDisk() {
        createQueue("");
        RawClient subscriber = connect(idIn(0, "subscriber")).subscribe("state", 1);
        Hello hello = Hello.v5(idIn(1, "passing"));
        RawClient first = connect(hello.will("state", 0));
        CompletableFuture<Void> disksMove = new CompletableFuture<>();
        disks.get(0).beforeCommit(disksMove::join);
        disks.get(2).beforeCommit(disksMove::join);
        RawClient second;
        try {
            first.send(atQos1(first, 1, "t/1", "slow")).ping();
            RawClient other = connect(idIn(0, "other"));
            other.send(other.publishPacket(1, 0, "retained", "keeps shard 0 busy", new Bytes()))
                    .ping();
            second = open(5).send(hello.packet());
            second.send(second.publishPacket(0, 0, "state", "back", new Bytes()));
            first.expectDismissal(0x8E);
            // A few round trips give the second connection time to overtake, if anything lets it.
            IntStream.range(0, 50).forEach(trip -> subscriber.ping());
        } finally {
            disksMove.complete(null);
        }

        assertThat(subscriber.take(2)).containsExactly("gone", "back");
    }

    @Test
    void clientsOfAllShardsAreListedInOneOrder() {
        List<String> ids =
                IntStream.range(0, 9).mapToObj(i -> idIn(i % 3, "c" + i + "-")).toList();
        ids.forEach(this::connect);
        ClientPage second = engine.clients()
                .list(ClientQuery.all(ClientQuery.Order.CLIENTID, 2, 4))
                .join()
                .value();
        assertThat(second.clients()).extracting(ClientInfo::clientId).isEqualTo(ids.subList(4, 8));
        assertThat(List.of(second.count(), stats().connections())).containsOnly(9);
        assertThat(second.hasNext()).isTrue();
    }
}
