package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.session.Drop;

/** Slow disks, slow readers and the limits. */
class PressureIT extends BrokerScenario {
    private static final String KILOBYTES_100 = "x".repeat(100_000);

    private final CompletableFuture<Void> diskMoves = new CompletableFuture<>();

    @Override
    @AfterEach
    void stop() {
        if (server != null) {
            diskMoves.complete(null);
        }
        super.stop();
    }

    @Test
    void aStalledDiskHoldsBackItsOwnPublishersWithoutTimingThemOutAndNobodyElse() {
        createQueue("");
        RawClient flooder = connect(Hello.v5("flooder").keepAlive(1));
        disk.beforeCommit(diskMoves::join);
        CompletableFuture<Void> flood = CompletableFuture.runAsync(() -> IntStream.rangeClosed(1, 600)
                .forEach(id -> flooder.send(flooder.publishPacket(2, id, "t/a", KILOBYTES_100, Bytes.of()))));

        RawClient subscriber = connect("s").subscribe("plain", 1).subscribe("$share/g/plain", 1);
        connect("p").publishNumbers("plain", 3);
        assertThat(subscriber.take(6)).hasSameElementsAs(numbers(0, 3));
        connect(Hello.v5("measure of time").keepAlive(2)).expectDismissal(0x8D);
        assertThat(flood).isNotDone();

        diskMoves.complete(null);
        assertThat(Stream.generate(() -> flooder.expect(Received.PUBACK).code()).limit(600))
                .containsOnly(0);
        assertThat(group().ready()).isEqualTo(600);
    }

    @Test
    void aFailedWriteRefusesThePublisherAndDropsConsumersAndStoredSessions() {
        createQueue("");
        RawClient worker = connect("w").subscribe("$queue/q", 1);
        RawClient device = connect(Hello.v5("d").persistent()).subscribe("t/a", 1);
        RawClient publisher = connect("p");
        disk.beforeCommit(() -> {
            throw new IllegalStateException("the disk is gone");
        });
        assertThat(publisher.publish("t/a", "refused").code()).isEqualTo(0x97);
        worker.expectDismissal(0x80);
        device.expectDismissal(0x80);
        disk.beforeCommit(() -> {});
        eventually(() -> assertThat(engine.shard().outage()).isNull());
        publisher.publish("t/a", "stored");
        assertThat(connect(Hello.v5("d").persistent()).take(1)).containsExactly("stored");
    }

    @Test
    void aFullDiskRefusesWhatSessionsAndTheRetainedStoreWouldKeep() {
        leaveSession("d", "a", 1);
        RawClient publisher = connect("p");
        freeBytes.set(0);
        eventually(() -> assertThat(publisher.publish("a", "").code()).isEqualTo(0x97));
        assertThat(publisher.retain("b", "x").reason()).contains("storage.min_free");
        assertThat(publisher.publish("b", "x").code()).isEqualTo(0x10);
    }

    @ParameterizedTest
    @ValueSource(strings = {"$queue/q", "t/a"})
    void aSlowReadersDataWaitsOnDiskAndItsPingIsAnswered(String filter) {
        createQueue("");
        RawClient slow = connect(Hello.v5("slow").persistent()).subscribe(filter, filter.equals("t/a") ? 1 : 0);
        RawClient publisher = connect("p");
        IntStream.range(0, 300).forEach(i -> publisher.publish("t/a", KILOBYTES_100));
        slow.send(Bytes.of(0xC0, 0));
        int before = 0;
        for (Received next = slow.next(); next.type != Received.PINGRESP; next = slow.next()) {
            slow.ack(next);
            before++;
        }
        assertThat(before).isLessThan(200);
        assertThat(slow.take(300 - before)).containsOnly(KILOBYTES_100);
    }

    @Test
    void aSlowSubscriberInMemoryKeepsTheNewestAndTheRestAreCounted() {
        start("mqtt { max_inflight = 2, max_mqueue_len = 3 }");
        RawClient slow = connect("slow").subscribe("a", 1);
        connect("p").publishNumbers("a", 10);
        eventually(() -> assertThat(dropped(Drop.OVERFLOW)).isEqualTo(5));
        assertThat(slow.take(5)).containsExactly("0", "1", "7", "8", "9");
    }

    @Test
    void anMqtt31ClientMayHaveALongIdAndSend100Kilobytes() {
        RawClient client = connect(Hello.level(3, "c".repeat(36))).subscribe("a", 0);
        assertThat(client.send(client.publishPacket(0, 0, "a", KILOBYTES_100, Bytes.of()))
                        .take(1))
                .containsExactly(KILOBYTES_100);
    }

    @Test
    void whatAClientSentJustBeforeClosingIsStillPublished() {
        createQueue("");
        RawClient hasty = open(4);
        Bytes all = Hello.level(4, "hasty").will("t/will", 0).packet();
        numbers(0, 100).forEach(number -> all.then(hasty.publishPacket(0, 0, "t/a", number, Bytes.of())));
        hasty.send(all.u8(0xE0, 0)).close();
        eventually(() -> assertThat(List.of(group().ready(), (long) stats().connections()))
                .containsExactly(100L, 0L));
    }

    @Test
    void eachLimitIsRefusedByName() {
        start("mqtt { max_connections = 2, max_sessions = 1, max_subscriptions = 1, max_retained_messages = 1 }");
        RawClient client = connect(Hello.v5("a").persistent()).subscribe("one", 0);
        assertThat(client.trySubscribe("two", 0).reason()).contains("mqtt.max_subscriptions");
        assertThat(client.trySubscribe("a/".repeat(128), 0).reason()).contains("128 levels");
        client.retain("first", "x");
        assertThat(client.retain("second", "x").reason()).contains("mqtt.max_retained_messages");
        assertThat(client.retain("first", "y").code()).isEqualTo(0x10);
        assertThat(attempt(Hello.v5("b").persistent()).connack.reason()).contains("mqtt.max_sessions");
        assertThat(attempt(Hello.v5("b").user("u".repeat(1025), "")).connack.reason())
                .contains("1024 characters");
        connect(Hello.v5("b").user("u".repeat(1024), ""));
        assertThat(attempt(Hello.v5("c")).connack.reason()).contains("mqtt.max_connections");
        connect("b");
    }

    @Test
    void aSocketThatNeverFinishesItsConnectIsClosed() {
        start("mqtt.idle_timeout = 100ms");
        open(5).send(Bytes.of(0x10, 20, 0)).expectClosed();
    }

    @Test
    void stoppingTellsClientsWhyAndSpendsNoAttempt() {
        createQueue("");
        connect("p").publish("t/a", "x");
        try (RawClient worker = RawClient.attempt(port(), Hello.v5("w"))) {
            worker.subscribe("$queue/q", 1).message();
            start("");
            worker.expectDismissal(0x8B);
        }
        assertThat(connect("w").subscribe("$queue/q", 1).message().userProperty("sluice-attempt"))
                .isEqualTo("1");
    }

    @Test
    void theTopicsThatHaveAnAliasAreBoundedTogether() {
        RawClient client = connect("c");
        String topic = "x".repeat(40_000);
        client.publish(topic, "", Bytes.of(0x23).u16(1));
        client.publish(topic, "", Bytes.of(0x23).u16(1));
        client.send(client.publishPacket(0, 0, topic, "", Bytes.of(0x23).u16(2)))
                .expectDismissal(0x97);
    }
}
