package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.engine.client.BrokerStats;
import sluice.record.Kind;
import sluice.setting.Json;

class QueueConsumerIT extends BrokerScenario {
    private static final String AT_ONCE = "retry { backoff = [1ms], jitter = 0 }";

    @ParameterizedTest
    @CsvSource({"3,$queue/q,1", "4,$share/q/t/#,2", "5,$queue/q@default/t/#,1", "5,$queue/q,0"})
    void everyVersionAndFormDrainsABacklogInOrder(int level, String filter, int qos) {
        createQueue("");
        connect("p").publishNumbers("t/a", 1000);
        assertThat(connect(Hello.level(level, "w")).subscribe(filter, qos).take(1000))
                .isEqualTo(numbers(0, 1000));
        eventually(() -> assertThat(group().totals().acked()).isEqualTo(1000));
    }

    @Test
    void aDeliveryKeepsItsPropertiesAndGainsOursWhichAPublisherCannotForge() {
        createQueue("");
        connect("p")
                .publish("t/a", "x", Bytes.userProperty("sluice-attempt", "9").then(Bytes.userProperty("k", "v")));
        RawClient worker = connect("w");
        worker.send(worker.subscribePacket("$queue/q", 2, Bytes.of(0x0B, 7))).expect(Received.SUBACK);
        Received delivery = worker.message();
        assertThat(List.of(delivery.topic, delivery.qos(), delivery.subscriptionIds))
                .isEqualTo(List.of("t/a", 1, List.of(7)));
        assertThat(String.join(" ", delivery.userProperties))
                .matches("k=v sluice-id=\\p{XDigit}{32} sluice-attempt=1 sluice-receipt=[\\w-]{22}");
    }

    @Test
    void thePubackCodeIsTheOutcomeAndItsReasonStringTheError() {
        createQueue(AT_ONCE);
        connect("p").publish("t/a", "x");
        RawClient worker = connect("w").subscribe("$queue/q", 1);
        worker.nack(worker.message(), 0x97, "busy");
        Received afterBusy = worker.message();
        worker.nack(afterBusy, 0x80, "timeout");
        Received afterFailure = worker.message();
        worker.nack(afterFailure, 0x99, "invalid number");
        assertThat(Stream.of(afterBusy, afterFailure).map(each -> each.userProperty("sluice-attempt")))
                .containsExactly("1", "2");
        eventually(() -> assertThat(group().totals().dead()).isEqualTo(1));
        assertThat(engine.groups().errors("q", "default").join().toString()).contains("timeout", "invalid number");
    }

    @Test
    void anMqtt31ClientThatAcksFirstGetsRetryAndRejectFromEnvelopesAndExplicitAcks() {
        createQueue("ack = explicit, format = envelope, " + AT_ONCE);
        connect("p").publish("t/a", "x");
        RawClient worker = connect(Hello.level(3, "w")).subscribe("$queue/q", 1);
        RawClient reporter = connect("any client");
        JsonNode first = Json.read(worker.take(1).get(0).getBytes(UTF_8));
        assertThat(reporter.publish("$sluice/retry/" + first.get("receipt").asText(), "later")
                        .code())
                .isZero();
        JsonNode second = Json.read(worker.take(1).get(0).getBytes(UTF_8));
        assertThat(second.get("payload").asText() + second.get("attempt")).isEqualTo("x2");
        assertThat(reporter.publish("$sluice/ack/" + first.get("receipt").asText(), "")
                        .code())
                .isEqualTo(0x10);
        worker.publish("$sluice/reject/" + second.get("receipt").asText(), "bad");
        assertThat(List.of(group().totals().dead(), group().totals().acked())).containsExactly(1L, 0L);
    }

    @Test
    void anOutcomeNeedsNoAclRuleIsNeverRoutedAndComesBeforeThePubackBehindIt() {
        start("auth.acl = [{permission = deny, action = publish, topic = \"$sluice/#\"}]");
        createQueue("");
        RawClient spy = connect("spy").subscribe("$sluice/#", 0);
        connect("p").publish("t/a", "x");
        RawClient worker = connect("w").subscribe("$queue/q", 1);
        Received delivery = worker.message();
        Bytes outcome = worker.publishPacket(
                3, 1, "$sluice/ignore/" + delivery.userProperty("sluice-receipt"), "old", Bytes.of());
        worker.send(outcome.then(RawClient.answer(Received.PUBACK, delivery.packetId)))
                .expect(Received.PUBACK);
        assertThat(List.of(group().totals().ignored(), stats().retained())).containsExactly(1L, 0L);
        assertThat(worker.publish("$sluice/nack/x", "").reason()).contains("ack, retry, reject");
        spy.ping();
    }

    @Test
    void aLostWorkersDeliveriesGoToALiveOneThoughItsSessionPersists() {
        createQueue("");
        connect("p").publishNumbers("t/a", 10);
        RawClient doomed = connect(Hello.v5("doomed").persistent()).subscribe("$queue/q", 1);
        IntStream.range(0, 10).forEach(i -> doomed.message());
        RawClient live = connect("live").subscribe("$queue/q", 1);
        doomed.close();
        assertThat(live.take(10)).hasSameElementsAs(numbers(0, 10));
        assertThat(stored(Kind.SESSION_MESSAGE)).isZero();
    }

    @Test
    void aResumedSessionIsServedWithoutSubscribingAgain() {
        createQueue("");
        leaveSession("w", "$queue/q", 1);
        connect("p").publish("t/a", "x");
        assertThat(group().ready()).isEqualTo(1);
        start("");
        assertThat(connect(Hello.v5("w").persistent()).take(1)).containsExactly("x");
    }

    @Test
    void aLateAckAfterTheLeaseSettlesNoOtherMessage() {
        createQueue("ack_timeout = 1m, prefetch = 2, " + AT_ONCE);
        RawClient publisher = connect("p");
        publisher.publish("t/a", "slow");
        RawClient stuck = connect("stuck").subscribe("$queue/q", 1);
        Received held = stuck.message();
        RawClient other = connect("other").subscribe("$queue/q", 1);
        skipSeconds(61);
        Received again = other.message();
        stuck.ack(held);
        stuck.ping();
        assertThat(again.userProperty("sluice-attempt")).isEqualTo("2");
        assertThat(List.of(group().totals().acked(), group().inflight())).containsExactly(0L, 1L);
    }

    @Test
    void twoSubscriptionsShareTheConnectionsReceiveMaximum() {
        createQueue("");
        engine.groups().create("q", json("name = second"), "test").join();
        RawClient worker = connect(Hello.v5("w").receiveMaximum(3))
                .subscribe("$queue/q", 1)
                .subscribe("$queue/q@second", 1);
        connect("p").publishNumbers("t/a", 10);
        List<Received> held = Stream.generate(worker::message).limit(3).toList();
        worker.ping();
        held.forEach(worker::ack);
        assertThat(worker.take(17)).hasSize(17);
    }

    @Test
    void aMessageTooLargeForEveryConsumerBecomesADeadLetterAndOthersPassIt() {
        createQueue(AT_ONCE);
        RawClient publisher = connect("p");
        publisher.publish("t/a", "x".repeat(500));
        publisher.publish("t/a", "small");
        assertThat(connect(Hello.v5("w").with(Bytes.of(0x27).u32(300)))
                        .subscribe("$queue/q", 1)
                        .take(1))
                .containsExactly("small");
        eventually(() -> assertThat(group().totals().dead()).isEqualTo(1));
    }

    @Test
    void aSharedSubscriptionBecomesAConsumerWhenItsQueueIsCreated() {
        RawClient worker = connect("w").subscribe("$share/q/t/#", 1);
        connect("bypass").subscribe("$share/other/t/#", 0);
        RawClient publisher = connect("p");
        publisher.publish("t/a", "ordinary");
        assertThat(worker.ack(worker.message()).userProperties).isEmpty();
        createQueue("");
        publisher.publish("t/a", "queued");
        assertThat(worker.message().userProperty("sluice-attempt")).isEqualTo("1");
        worker.ping();
        assertThat(stats().bypassingQueue())
                .containsExactly(new BrokerStats.Subscribed("bypass", "$share/other/t/#", "q"));
    }

    @ParameterizedTest
    @CsvSource({"$queue/q/other/#,has the filter", "$queue/q@nobody,nobody", "$queue/-x,-x", "$q/t/#,$queue/<name>"})
    void anAddressThatLeadsNowhereIsRefusedWithTheReason(String filter, String reason) {
        createQueue("");
        Received suback = connect("w").trySubscribe(filter, 1);
        assertThat(suback.code()).isEqualTo(0x8F);
        assertThat(suback.reason()).contains(reason);
    }

    @Test
    void aRefusedPublishReachesNobody() {
        createQueue("");
        engine.queues()
                .update("q", json("limits { max_shard_message_count = 1, overflow = reject_new }"), "test")
                .join();
        RawClient subscriber = connect("s").subscribe("#", 0);
        RawClient publisher = connect("p");
        publisher.publish("t/a", "fits");
        Received refusal = publisher.retain("t/a", "refused");
        assertThat(refusal.code()).isEqualTo(0x97);
        assertThat(refusal.reason()).isNotBlank();
        RawClient old = connect(Hello.level(4, "old"));
        old.send(old.publishPacket(2, 1, "t/a", "refused", Bytes.of())).expectClosed();
        publisher.publish("marker", "last");
        assertThat(subscriber.take(2)).containsExactly("fits", "last");
        assertThat(stats().retained()).isZero();
    }

    /** As php-mqtt/client does: it reads nothing until it has subscribed, and drops what comes before the SUBACK. */
    @Test
    void whatAResumedSessionWasSentBeforeItSubscribedComesAgainAfterTheSuback() {
        createQueue("");
        leaveSession("w", "$share/q/t/#", 1);
        connect("p").publishNumbers("t/a", 100);
        RawClient worker = connect(Hello.level(4, "w").persistent());
        List<Received> early = Stream.generate(worker::message).limit(32).toList();

        worker.send(worker.subscribePacket("$share/q/t/#", 1, Bytes.of()));
        early.forEach(worker::ack);
        worker.expect(Received.SUBACK);

        assertThat(worker.take(100)).isEqualTo(numbers(0, 100));
        eventually(() -> assertThat(group().totals().acked()).isEqualTo(100));
    }
}
