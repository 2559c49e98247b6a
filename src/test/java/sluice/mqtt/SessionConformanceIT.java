package sluice.mqtt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.engine.client.BrokerStats;
import sluice.engine.client.ClientInfo;
import sluice.engine.client.ClientPage;
import sluice.engine.client.ClientQuery;
import sluice.record.Kind;
import sluice.session.Drop;

/** Tags name the statements of MQTT 5.0. */
class SessionConformanceIT extends BrokerScenario {
    private RawClient resume() {
        RawClient client = connect(Hello.v5("c").persistent());
        assertThat(client.connack.sessionPresent).isTrue();
        return client;
    }

    @ParameterizedTest
    @ValueSource(ints = {4, 5})
    @Tag("MQTT-3.1.2-4")
    @Tag("MQTT-3.1.2-5")
    @Tag("MQTT-3.2.2-3")
    void aSessionKeepsItsSubscriptionsAndMessagesUntilACleanStart(int level) {
        RawClient first = connect(Hello.level(level, "c").persistent());
        assertThat(first.connack.sessionPresent).isFalse();
        first.subscribe("a", 1).disconnect();
        connect("p").publishNumbers("a", 100);
        start("");
        RawClient second = connect(Hello.level(level, "c").persistent());
        assertThat(second.connack.sessionPresent).isTrue();
        assertThat(second.take(100)).isEqualTo(numbers(0, 100));
        assertThat(connect(Hello.level(level, "c")).connack.sessionPresent).isFalse();
        assertThat(connect("p").publish("a", "").code()).isEqualTo(0x10);
        assertThat(List.of(Kind.SESSION, Kind.SESSION_MESSAGE, Kind.SESSION_SUBSCRIPTION, Kind.SESSION_BACKLOG))
                .allMatch(kind -> stored(kind) == 0);
    }

    @Test
    @Tag("MQTT-4.4.0-1")
    @Tag("MQTT-3.3.1-1")
    @Tag("MQTT-4.3.3-6")
    void whatWasUnacknowledgedIsSentAgainWithItsPacketId() {
        RawClient client = connect(Hello.v5("c").persistent()).subscribe("a", 2);
        RawClient publisher = connect("p");
        publisher.publish("a", "acked");
        publisher.publish("a", "unacked");
        publisher.offer(9, false, "a", "received");
        client.take(1);
        Received unacked = client.message();
        int received = client.message().packetId;
        client.send(RawClient.answer(Received.PUBREC, received)).expect(Received.PUBREL);
        start("");
        RawClient back = resume();
        Received again = back.message();
        assertThat(List.of(again.payload, again.packetId, again.dup(), unacked.dup()))
                .isEqualTo(List.of("unacked", unacked.packetId, true, false));
        assertThat(back.expect(Received.PUBREL).packetId).isEqualTo(received);
    }

    @Test
    @Tag("MQTT-4.1.0-2")
    void aSessionEndsAtItsExpiryWhichTheServerMayShorten() {
        start("mqtt.max_session_expiry_interval = 10m");
        leaveSession("c", "a", 1);
        skipSeconds(500);
        RawClient client = resume();
        assertThat(client.connack.properties).containsEntry(0x11, 600);
        client.disconnect();
        awaitOffline("c");
        connect("p").publish("a", "");
        skipSeconds(600);
        eventually(() -> assertThat(stats().sessions()).isZero());
        assertThat(dropped(Drop.SESSION_ENDED)).isEqualTo(1);
    }

    @Test
    @Tag("section-3.1.2.11.2")
    void anExpiryOfZeroResumesASessionAndThenEndsIt() {
        leaveSession("c", "a", 1);
        RawClient client = connect(Hello.v5("c").resume());
        assertThat(client.connack.sessionPresent).isTrue();
        client.disconnect();
        assertThat(connect(Hello.v5("c").resume()).connack.sessionPresent).isFalse();
    }

    @Test
    @Tag("MQTT-3.3.2-5")
    @Tag("MQTT-3.3.2-6")
    void anExpiredMessageIsDroppedAndAnotherSaysHowLongItHasLeft() {
        leaveSession("c", "a", 1);
        RawClient publisher = connect("p");
        publisher.publish("a", "lasting", Bytes.of(0x02).u32(1000));
        publisher.publish("a", "stale", Bytes.of(0x02).u32(100));
        publisher.publish("a", "last");
        skipSeconds(400);
        RawClient client = resume();
        assertThat((int) client.message().properties.get(0x02)).isBetween(500, 600);
        assertThat(client.take(1)).containsExactly("last");
        assertThat(dropped(Drop.EXPIRED)).isEqualTo(1);
    }

    @Test
    void aJumpOfTheClockExpiresNothingThatWaitsInMemory() {
        RawClient slow = connect(Hello.v5("c").with(Bytes.of(0x21, 0, 1))).subscribe("a", 1);
        RawClient publisher = connect("p");
        publisher.publish("a", "in flight");
        publisher.publish("a", "waiting", Bytes.of(0x02).u32(1000));
        Received first = slow.message();
        eventually(() ->
                assertThat(engine.clients().get("c").join().traffic().waiting()).isEqualTo(1));
        clockErrorMs.set(86_400_000);
        slow.ack(first);
        assertThat((int) slow.message().properties.get(0x02)).isBetween(900, 1000);
    }

    @Test
    void topicRulesGiveCommandsAnExpiryOrKeepThemFromOfflineSessions() {
        start(
                "mqtt.topic_rules = [{topic = \"cmd/now\", queue_offline = false}, {topic = \"cmd/#\", message_expiry = 5m}]");
        leaveSession("c", "#", 1);
        RawClient publisher = connect(Hello.level(4, "p"));
        publisher.publish("cmd/now", "only if online");
        publisher.retain("cmd/open", "stale");
        publisher.publish("news", "kept");
        skipSeconds(301);
        eventually(() -> assertThat(List.of(stats().offlineMessages(), stats().retained()))
                .containsExactly(1L, 0L));
        assertThat(resume().take(1)).containsExactly("kept");
        assertThat(List.of(dropped(Drop.EXPIRED), dropped(Drop.OFFLINE))).containsExactly(1L, 1L);
    }

    @Test
    void clientsAreListedByBacklogAndAKickEndsTheSession() {
        start("mqtt.max_mqueue_len = 5");
        leaveSession("few", "a", 1);
        leaveSession("many", "#", 1);
        RawClient publisher = connect(Hello.v5("online").persistent());
        publisher.publish("a", "");
        publisher.publishNumbers("b", 7);
        ClientPage page = engine.clients()
                .list(ClientQuery.all(ClientQuery.Order.BACKLOG, 1, 2))
                .join()
                .value();
        assertThat(page.clients().stream()
                        .map(ClientInfo::toJson)
                        .map(row -> row.get("clientid").asText() + " " + row.get("mqueue_len") + " "
                                + row.get("mqueue_dropped")))
                .containsExactly("many 5 3", "few 1 0");
        assertThat(List.of(page.count(), page.hasNext())).isEqualTo(List.of(3, true));
        assertThat(stats().catchAll()).containsExactly(new BrokerStats.Subscribed("many", "#", ""));

        engine.clients().kick("many", "test").join();
        engine.clients().kick("online", "test").join();
        publisher.expectDismissal(0x98);
        assertThat(stats().sessions()).isEqualTo(1);
        assertThatThrownBy(() -> engine.clients().kick("many", "test").join())
                .hasMessageContaining("no client or session");
    }

    @Test
    void byDefaultAnMqtt3DeviceThatIsAwayForAWeekendMissesNothing() {
        connect(Hello.level(4, "c").persistent()).subscribe("a", 1).disconnect();
        awaitOffline("c");
        for (int round = 0; round < 3; round++) {
            connect("p").publishNumbers("a", 500);
        }
        skipSeconds(3 * 86_400);
        assertThat(connect(Hello.level(4, "c").persistent()).take(1500)).startsWith("0", "1");
    }
}
