package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.session.Drop;

/** Tags name the statements of MQTT 5.0, or of 3.1.1 where they end in v3. */
class PublishConformanceIT extends BrokerScenario {
    private static final int NO_LOCAL = 0x04;
    private static final int RETAIN_AS_PUBLISHED = 0x08;
    private static final int RETAINED_IF_NEW = 0x10;
    private static final int RETAINED_NEVER = 0x20;

    @ParameterizedTest
    @CsvSource({"3,0", "3,2", "4,1", "4,2", "5,0", "5,1", "5,2"})
    @Tag("MQTT-3.8.4-8")
    void aMessageArrivesAtTheLowerOfTheTwoQosLevels(int level, int granted) {
        RawClient subscriber = connect(Hello.level(level, "s")).subscribe("é/+", granted);
        RawClient publisher = connect("p");
        publisher.send(publisher.publishPacket(0, 0, "é/0", "x", Bytes.of())).publish("é/1", "x");
        publisher.offer(9, false, "é/2", "x");
        for (int published = 0; published <= 2; published++) {
            Received message = subscriber.message();
            assertThat(message.topic).isEqualTo("é/" + published);
            assertThat(message.qos()).isEqualTo(Math.min(published, granted));
        }
    }

    @Test
    void eachMessageOfAConnectionKeepsItsOwnTopic() {
        RawClient subscriber = connect("s").subscribe("t/#", 0);
        RawClient publisher = connect("p");
        String longTopic = "t/" + "x".repeat(200);
        for (String topic : List.of("t/a", "t/a", "t/b", "t/ab", longTopic, "t/ab", longTopic, "t/é", "t/é", "t/a")) {
            publisher.publish(topic, "x");
            assertThat(subscriber.message().topic).isEqualTo(topic);
        }
        publisher.send(publisher.publishPacket(2, 1, "t/\0", "x", Bytes.of())).expectDismissal(0x81);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("MQTT-4.3.3-10")
    @Tag("MQTT-4.3.3-12")
    void aQos2MessageIsPublishedOnceUntilItsPacketIdIsReleased(boolean persistent) {
        RawClient subscriber = connect("s").subscribe("a", 0);
        RawClient publisher = connect(persistent ? Hello.v5("p").persistent() : Hello.v5("p"));
        publisher.offer(7, false, "a", "first");
        assertThat(publisher.offer(7, true, "a", "first").code()).isZero();
        assertThat(publisher.release(7).code()).isZero();
        assertThat(publisher.release(7).code()).isEqualTo(0x92);
        publisher.offer(7, false, "a", "second");
        assertThat(subscriber.take(2)).containsExactly("first", "second");
    }

    @Test
    @Tag("MQTT-4.3.3-4")
    @Tag("MQTT-3.3.4-9")
    void aQos2DeliveryHoldsItsPlaceInTheWindowUntilPubcomp() {
        RawClient subscriber = connect(Hello.v5("s").receiveMaximum(1)).subscribe("a", 2);
        RawClient publisher = connect("p");
        publisher.offer(1, false, "a", "first");
        publisher.offer(2, false, "a", "second");
        int id = subscriber.message().packetId;
        assertThat(subscriber.send(RawClient.answer(Received.PUBREC, id)).expect(Received.PUBREL).packetId)
                .isEqualTo(id);
        subscriber.ping();
        assertThat(subscriber.send(RawClient.answer(Received.PUBCOMP, id)).message().payload)
                .isEqualTo("second");
    }

    @Test
    @Tag("MQTT-3.3.4-7")
    void exceedingTheServersReceiveMaximumEndsTheConnection() {
        start("mqtt.receive_maximum = 2");
        RawClient client = connect("p");
        client.offer(1, false, "a", "");
        client.offer(2, false, "a", "");
        client.send(client.publishPacket(4, 3, "a", "", Bytes.of())).expectDismissal(0x93);
    }

    @Test
    @Tag("MQTT-4.6.0-2")
    @Tag("MQTT-4.6.0-6")
    void acknowledgementsAndMessagesKeepTheirOrderWhetherOrNotTheyNeedTheDisk() {
        RawClient subscriber = connect("s").subscribe("a", 0);
        RawClient publisher = connect("p");
        for (int i = 0; i < 500; i++) {
            publisher.send(publisher.publishPacket(i % 7 == 0 ? 3 : 2, i + 1, "a", "" + i, Bytes.of()));
        }
        assertThat(Stream.generate(() -> "" + publisher.expect(Received.PUBACK).packetId)
                        .limit(500))
                .isEqualTo(numbers(1, 501));
        assertThat(subscriber.take(500)).isEqualTo(numbers(0, 500));
    }

    @Test
    @Tag("MQTT-3.3.2-4")
    @Tag("MQTT-3.3.2-15")
    @Tag("MQTT-3.3.2-16")
    @Tag("MQTT-3.3.2-18")
    @Tag("MQTT-3.3.2-20")
    void propertiesArriveUnalteredAlsoByWayOfTheDisk() {
        leaveSession("stored", "a", 1);
        RawClient live = connect("live").subscribe("a", 1);
        Bytes properties = Bytes.of(0x01, 1, 0x03)
                .text("text/plain")
                .u8(0x08)
                .text("reply")
                .u8(0x09)
                .text("42");
        connect("p")
                .publish("a", "x", properties.then(Bytes.userProperty("k", "二")).then(Bytes.userProperty("k", "1")));
        for (Received message :
                List.of(live.message(), connect(Hello.v5("stored").persistent()).message())) {
            assertThat(message.properties).isEqualTo(Map.of(0x01, 1, 0x03, "text/plain", 0x08, "reply", 0x09, "42"));
            assertThat(message.userProperties).containsExactly("k=二", "k=1");
        }
    }

    @Test
    @Tag("MQTT-3.3.2-11")
    @Tag("MQTT-3.3.2-12")
    void topicAliasesWorkInBothDirections() {
        RawClient subscriber =
                connect(Hello.v5("s").with(Bytes.of(0x22).u16(1))).subscribe("#", 0);
        RawClient publisher = connect("p");
        publisher.publish("a", "", Bytes.of(0x23).u16(5));
        publisher.publish("", "", Bytes.of(0x23).u16(5));
        publisher.publish("b", "", Bytes.of(0x23).u16(5));
        assertThat(Stream.generate(subscriber::message)
                        .limit(3)
                        .map(each -> each.topic + ":" + each.properties.get(0x23)))
                .containsExactly("a:1", ":1", "b:null");
    }

    @Test
    @Tag("MQTT-3.1.2-24")
    @Tag("MQTT-3.1.2-25")
    void aMessageBeyondTheClientsMaximumPacketSizeIsSkipped() {
        RawClient subscriber =
                connect(Hello.v5("s").with(Bytes.of(0x27).u32(40))).subscribe("a", 1);
        RawClient publisher = connect("p");
        publisher.publish("a", "x".repeat(33));
        publisher.publish("a", "x".repeat(32));
        assertThat(subscriber.message().size).isEqualTo(40);
        assertThat(dropped(Drop.TOO_LARGE)).isEqualTo(1);
    }

    @Test
    @Tag("MQTT-3.3.4-2")
    @Tag("MQTT-3.3.4-4")
    void overlappingSubscriptionsGetOneCopyWithTheHighestQosAndEveryIdentifier() {
        RawClient client = connect("c");
        client.send(client.subscribePacket("a/#", 0, Bytes.of(0x0B, 3))).expect(Received.SUBACK);
        client.send(client.subscribePacket("a/+", 1, Bytes.of(0x0B, 0x80, 1))).expect(Received.SUBACK);
        connect("p").publish("a/b", "");
        Received message = client.message();
        assertThat(message.qos()).isEqualTo(1);
        assertThat(message.subscriptionIds).containsExactly(3, 128);
        client.ping();
    }

    @Test
    @Tag("MQTT-3.8.3-3")
    @Tag("MQTT-4.7.2-1")
    void noLocalAndDollarTopicsAreLeftOut() {
        RawClient client = connect("c").subscribe("#", NO_LOCAL).subscribe("$app/+", 0);
        client.publish("own", "own");
        RawClient other = connect("p");
        assertThat(other.publish("$other/x", "hidden").code()).isEqualTo(0x10);
        other.publish("$app/x", "named");
        assertThat(client.take(1)).containsExactly("named");
    }

    @Test
    @Tag("MQTT-3.8.4-6")
    @Tag("MQTT-3.9.3-1")
    @Tag("MQTT-4.8.2-2")
    @Tag("MQTT-4.8.0-1-v3")
    void eachFilterOfASubscribeGetsItsOwnCode() {
        Bytes body = Bytes.of().u16(1).u8(0);
        List.of("a", "a/#/b", "$share/+/a", "$share/g", "$q/a", "b")
                .forEach(filter -> body.text(filter).u8(1));
        Received suback = connect("c").send(body.packet(0x82)).expect(Received.SUBACK);
        assertThat(suback.codes).containsExactly(1, 0x8F, 0x8F, 0x8F, 0x8F, 1);
        assertThat(suback.reason()).contains("# must stand alone");
        RawClient old = connect(Hello.level(4, "old"));
        assertThat(old.trySubscribe("$q/a", 1).codes).containsExactly(0x80);
        old.send(old.subscribePacket("a+", 0, Bytes.of())).expectClosed();
    }

    @Test
    @Tag("MQTT-3.10.4-2")
    @Tag("MQTT-3.10.4-5")
    void unsubscribingStopsMessagesAndIsAnsweredEvenWithoutASubscription() {
        RawClient client = connect("c").subscribe("a", 0);
        assertThat(client.unsubscribe("a").codes).containsExactly(0);
        assertThat(client.unsubscribe("a").codes).containsExactly(0x11);
        assertThat(client.publish("a", "").code()).isEqualTo(0x10);
    }

    @Test
    @Tag("MQTT-3.3.1-5")
    @Tag("MQTT-3.3.1-6")
    @Tag("MQTT-3.3.1-8")
    void theLastRetainedMessageIsKeptUntilAnEmptyOneRemovesIt() {
        RawClient publisher = connect("p");
        List.of("a", "a/b", "a/c", "ab").forEach(topic -> publisher.retain(topic, "old"));
        publisher.retain("a", "new");
        publisher.publish("a", "not retained");
        publisher.retain("a/c", "");
        RawClient subscriber = connect("s").subscribe("a/#", 1);
        publisher.publish("a", "live");
        assertThat(Stream.generate(subscriber::message)
                        .limit(3)
                        .map(each -> each.topic + " " + each.payload + " " + each.retain()))
                .containsExactly("a new true", "a/b old true", "a live false");
    }

    @Test
    @Tag("MQTT-3.3.1-9")
    @Tag("MQTT-3.3.1-10")
    @Tag("MQTT-3.3.1-11")
    @Tag("MQTT-3.3.1-13")
    void retainOptionsDecideWhatIsSentAndHowItIsFlagged() {
        RawClient publisher = connect("p");
        publisher.retain("a", "kept");
        RawClient client = connect("c").subscribe("a", RETAINED_IF_NEW);
        assertThat(client.take(1)).containsExactly("kept");
        assertThat(client.subscribe("a", 0).take(1)).containsExactly("kept");
        client.subscribe("a", RETAINED_IF_NEW | RETAIN_AS_PUBLISHED)
                .subscribe("+", RETAINED_NEVER)
                .ping();
        publisher.retain("a", "live");
        assertThat(client.message().retain()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @Tag("MQTT-3.3.1-9")
    void moreRetainedMessagesThanMayWaitAreAllDelivered(boolean persistent) {
        start("mqtt { max_mqueue_len = 20, max_inflight = 4 }");
        RawClient publisher = connect("p");
        numbers(100, 300).forEach(number -> publisher.retain("r/" + number, number));
        RawClient subscriber = connect(persistent ? Hello.v5("s").persistent() : Hello.v5("s"));
        assertThat(subscriber.subscribe("+/+", 1).take(200)).isEqualTo(numbers(100, 300));
    }

    @Test
    @Tag("section-4.8.2")
    void membersOfASharedSubscriptionTakeTurnsAndOneThatIsOfflineGetsNoShare() {
        connect("p").retain("a", "retained");
        leaveSession("away", "$share/g/a", 1);
        RawClient one = connect("one").subscribe("$share/g/a", 1);
        RawClient two = connect(Hello.level(4, "two").resume()).subscribe("$share/g/a", 1);
        RawClient otherGroup = connect("other").subscribe("$share/h/a", 1);
        RawClient publisher = connect("p");
        publisher.publishNumbers("a", 10);
        assertThat(Stream.concat(one.take(5).stream(), two.take(5).stream())).hasSameElementsAs(numbers(0, 10));
        assertThat(otherGroup.take(10)).isEqualTo(numbers(0, 10));
        one.unsubscribe("$share/g/a");
        two.unsubscribe("$share/g/a");
        publisher.publish("a", "nobody is online");
        assertThat(connect(Hello.v5("away").persistent()).take(1)).containsExactly("nobody is online");
    }

    @Test
    void whatAMemberOfASharedSubscriptionLeavesUnacknowledgedGoesToAnother() {
        RawClient leaving = connect("leaving").subscribe("$share/g/a", 1);
        RawClient bystander = connect("bystander").subscribe("$share/h/a", 1);
        connect("p").publishNumbers("a", 100);
        assertThat(leaving.take(1)).containsExactly("0");
        leaving.message();
        RawClient staying = connect("staying").subscribe("$share/g/a", 1);
        leaving.send(new byte[] {(byte) 0xE0, 0});
        assertThat(staying.take(99)).containsExactlyInAnyOrderElementsOf(numbers(1, 100));
        assertThat(bystander.take(100)).isEqualTo(numbers(0, 100));
        bystander.ping();
    }

    @Test
    @Tag("MQTT-3.8.3-3")
    void noLocalAlsoLeavesOutAClientsOwnRetainedMessages() {
        RawClient client = connect("c");
        client.retain("a", "own");
        connect("p").retain("b", "another's");
        assertThat(client.subscribe("+", NO_LOCAL).take(1)).containsExactly("another's");
    }

    @Test
    void aMosquittoBridgeIsNotSentItsOwnMessagesAndSeesTheRetainFlag() {
        String state = "$SYS/broker/connection/bridge/state";
        RawClient bridge = connect(Hello.level(0x84, "bridge").will(state, 0)).subscribe("#", 0);
        bridge.retain(state, "1");
        bridge.publish("a", "own");
        connect("p").retain("a", "another's");
        Received message = bridge.message();
        assertThat(message.payload).isEqualTo("another's");
        assertThat(message.retain()).isTrue();
    }
}
