package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.engine.metadata.Ban;
import sluice.record.Kind;
import sluice.session.ConnectionInfo;
import sluice.setting.Json;
import sluice.store.MemoryStore;

/** Rates, the PROXY protocol, bans and presence. */
class DevicesIT extends BrokerScenario {
    private static final String EVENTS = "$events/client/+";

    private Layout layout = Layout.ALONE;

    @Override
    Layout layout() {
        return layout;
    }

    private void ban(Ban.As as, String who, long forMs) {
        long nowMs = engine.settings().clock().millis();
        engine.bans()
                .add(new Ban(Ban.Target.parse(as, who), "test", "", nowMs, nowMs + forMs), "test")
                .join();
    }

    /** The header and the CONNECT come in one segment, as they do from a balancer. */
    private RawClient viaProxy(Bytes header, Hello hello) {
        RawClient client = open(hello.level).send(header.then(hello.packet()));
        client.connack = client.expect(Received.CONNACK);
        return client;
    }

    private static Bytes from(String host) {
        return Bytes.of().raw("PROXY TCP4 " + host + " 127.0.0.1 4711 1883\r\n");
    }

    private static JsonNode nextEvent(RawClient watcher) {
        Received message = watcher.ack(watcher.message());
        JsonNode event = Json.read(message.payload.getBytes(UTF_8));
        assertThat(message.topic).endsWith(event.path("event").asText().replace('.', '/'));
        return event;
    }

    /** Each as the client id and the reason, or + for a connection. */
    private static List<String> events(RawClient watcher, int count) {
        return Stream.generate(() -> nextEvent(watcher))
                .limit(count)
                .map(event -> event.path("clientid").asText() + " "
                        + event.path("reason").asText("+"))
                .toList();
    }

    private void createPresenceQueue() {
        engine.queues()
                .create(json("name = q, topic_filter = \"" + EVENTS + "\", is_lastvalue = false"), "test")
                .join();
    }

    @Test
    void aFloodingClientIsSlowedAndLosesNeitherMessagesNorItsConnection() {
        start("listeners.tcp.default.messages_rate = \"100/s\"");
        RawClient reader = connect("reader").subscribe("t/#", 0);
        RawClient flood = connect(Hello.v5("flood").keepAlive(1));
        Bytes all = Bytes.of();
        numbers(0, 280).forEach(n -> all.then(flood.publishPacket(0, 0, "t/flood", n, Bytes.of())));
        long beganNs = System.nanoTime();
        flood.send(all);
        assertThat(connect("other").publish("elsewhere", "x").code()).isEqualTo(0x10);
        assertThat(reader.take(280)).isEqualTo(numbers(0, 280));
        assertThat(Duration.ofNanos(System.nanoTime() - beganNs)).isGreaterThan(Duration.ofMillis(1700));
        flood.ping();
        assertThat(stats().floods().slowedMs()).containsOnlyKeys("flood");
    }

    @ParameterizedTest
    @EnumSource(names = {"ALONE", "THROUGH_A_STANDBY"})
    void whatASlowedClientSentBeforeItHungUpIsStillPublished(Layout where) {
        layout = where;
        start("listeners.tcp.default.messages_rate = \"10/50ms\"");
        RawClient reader = connect("reader").subscribe("t", 0);
        RawClient hasty = connect("hasty");
        List<String> payloads =
                numbers(0, 60).stream().map(n -> n + "x".repeat(4000)).toList();
        payloads.forEach(payload -> hasty.send(hasty.publishPacket(0, 0, "t", payload, Bytes.of())));
        hasty.close();
        assertThat(reader.take(60)).isEqualTo(payloads);
    }

    @Test
    void aBurstIsNotedWhereNoRateIsSet() {
        RawClient flood = connect("flood");
        Bytes all = Bytes.of();
        numbers(0, 5000).forEach(n -> all.then(flood.publishPacket(0, 0, "t", n, Bytes.of())));
        flood.send(all).ping();
        connect("calm").publish("t", "x");
        assertThat(stats().floods().burstMessages()).containsOnlyKeys("flood");
    }

    @Test
    void aClientOverItsBytesIsReadOnceItHasEarnedThem() {
        layout = Layout.THROUGH_A_STANDBY;
        start("listeners.tcp.default.bytes_rate = \"20KB/h\"");
        RawClient heavy = connect("heavy");
        heavy.publish("t", "x".repeat(40 << 10));
        heavy.ping();
        heavy.send(heavy.publishPacket(2, 9, "t", "x".repeat(40 << 10), Bytes.of()));
        eventually(() -> assertThat(stats().floods().slowedMs()).containsOnlyKeys("heavy"));
        assertThat(engine.clients().get("heavy").join().traffic().messagesIn()).isEqualTo(1);
        connect("other").publish("t", "x".repeat(40 << 10));
        skipSeconds(3700);
        assertThat(heavy.expect(Received.PUBACK).packetId).isEqualTo(9);
    }

    @ParameterizedTest
    @EnumSource(names = {"ALONE", "THROUGH_A_STANDBY"})
    void connectionsOverTheRateWaitAndAreThenServed(Layout where) {
        layout = where;
        start("listeners.tcp.default.max_conn_rate = \"2/100ms\"");
        long beganNs = System.nanoTime();
        List<RawClient> waiting = numbers(0, 10).stream()
                .map(id -> open(5).send(Hello.v5(id).packet()))
                .toList();
        waiting.forEach(
                client -> assertThat(client.expect(Received.CONNACK).code()).isZero());
        assertThat(Duration.ofNanos(System.nanoTime() - beganNs)).isGreaterThan(Duration.ofMillis(390));
    }

    @Test
    void theAddressInAProxyHeaderReachesAccessRulesAndBans() {
        layout = Layout.ACROSS_NODES;
        start("""
listeners.tcp.default.proxy_protocol = true
auth { allow_anonymous = true, no_match = deny, acl = [{permission = allow, ipaddr = "192.0.2.0/24", topic = t}] }
""");
        // With three shards, some of these are relayed to another node.
        for (String id : numbers(0, 6)) {
            assertThat(viaProxy(from("192.0.2.7"), Hello.v5(id))
                            .publish("t", "x")
                            .code())
                    .isEqualTo(0x10);
            ConnectionInfo seen = engine.clients().get(id).join().connectionInfo();
            assertThat(seen.host() + ":" + seen.port()).isEqualTo("192.0.2.7:4711");
        }
        String signature = "0d0a0d0a000d0a515549540a";
        String address = "20010db8" + "0".repeat(23);
        RawClient six =
                viaProxy(hex(signature + "21210024" + address + "7" + address + "1" + "1267075b"), Hello.v5("six"));
        assertThat(six.publish("t", "x").code()).isEqualTo(0x87);
        ban(Ban.As.PEERHOST, "2001:DB8::7", 60_000);
        six.expectDismissal(0x98);

        viaProxy(hex(signature + "20000000"), Hello.v5("health")).ping();
        assertThat(engine.clients().get("health").join().connectionInfo().host())
                .isEqualTo("127.0.0.1");

        open(5).send(Hello.v5("no-header-here").packet()).expectClosed();
        assertThat(engine.clients().disconnects(null, "127.0.0.1", 9).join().value())
                .anyMatch(each -> each.detail().contains("valid PROXY header"));
    }

    private static Bytes hex(String digits) {
        Bytes bytes = Bytes.of();
        for (byte each : HexFormat.of().parseHex(digits)) {
            bytes.u8(each & 0xFF);
        }
        return bytes;
    }

    @Test
    void aBanDisconnectsAtOnceOutlastsARestartAndEnds() {
        layout = Layout.ACROSS_NODES;
        RawClient watcher = connect("watcher").subscribe("will", 0);
        List<RawClient> devices = numbers(0, 6).stream()
                .map(id -> connect(Hello.v5(id).will("will", 0)))
                .toList();
        numbers(0, 6).forEach(id -> ban(Ban.As.CLIENTID, id, 60_000));
        devices.forEach(device -> device.expectDismissal(0x98));
        numbers(0, 6)
                .forEach(id -> assertThat(attempt(Hello.v5(id)).connack.code()).isEqualTo(0x8A));
        watcher.ping();
        assertThat(List.of(stats().floods().bans(), stats().floods().bannedConnects()))
                .containsOnly(6L);

        start("");
        numbers(0, 6)
                .forEach(id ->
                        assertThat(attempt(Hello.level(4, id)).connack.code()).isEqualTo(5));
        engine.bans().remove(Ban.Target.parse(Ban.As.CLIENTID, "0"), "test").join();
        connect("0");
        skipSeconds(60);
        numbers(1, 6).forEach(this::connect);
        eventually(
                () -> assertThat(engine.bans().list(List.of(), "", 0, 9).join().bans())
                        .isEmpty());
    }

    @Test
    void eventsSayWhoCameAndWhyEachLeftInOrder() {
        layout = Layout.ACROSS_NODES;
        RawClient everything = connect("everything").subscribe("#", 0);
        RawClient watcher = connect("watcher").subscribe(EVENTS, 1);
        connect(Hello.v5("d").persistent().keepAlive(30));
        connect(Hello.v5("d").persistent());
        connect("d").disconnect();
        JsonNode first = nextEvent(watcher);
        assertThat(first.toString())
                .contains(
                        "\"peername\":\"127.0.0.1:",
                        "\"proto_ver\":5",
                        "\"keepalive\":30",
                        "\"clean_start\":false",
                        "\"expiry_interval\":3600");
        JsonNode gone = nextEvent(watcher);
        assertThat(gone.path("reason").asText()).isEqualTo("takenover");
        assertThat(gone.path("connected_at")).isEqualTo(first.required("connected_at"));
        assertThat(gone.path("disconnected_at").asLong())
                .isGreaterThanOrEqualTo(first.required("timestamp").asLong());
        assertThat(events(watcher, 4)).containsExactly("d +", "d discarded", "d +", "d normal");
        connect("d").close();
        assertThat(events(watcher, 2)).containsExactly("d +", "d tcp_closed");
        connect("d");
        engine.clients().kick("d", "test").join();
        connect("d");
        ban(Ban.As.CLIENTID, "d", 60_000);
        assertThat(events(watcher, 4)).containsExactly("d +", "d kicked", "d +", "d banned");

        assertThat(everything.publish("$events/client/connected", "{}").code()).isEqualTo(0x90);
        assertThat(everything
                        .publish("$delayed/1/$events/client/connected", "{}")
                        .code())
                .isEqualTo(0x90);
        assertThat(attempt(Hello.v5("w").will("$events/client/disconnected", 0))
                        .connack
                        .code())
                .isEqualTo(0x90);
        watcher.ping();
    }

    @Test
    void afterACrashThoseWhoWereConnectedAreReportedAsGone() {
        connect("early");
        createPresenceQueue();
        connect("late");
        connect("gone").disconnect();
        eventually(() -> assertThat(group().ready()).isEqualTo(3));
        eventually(() -> assertThat(stored(Kind.PRESENCE)).isEqualTo(2));
        List<MemoryStore> atCrash = Stream.generate(MemoryStore::new).limit(3).toList();
        IntStream.range(0, 3).forEach(shard -> disks.get(shard).copyTo(atCrash.get(shard)));
        stop();
        IntStream.range(0, 3).forEach(shard -> atCrash.get(shard).copyTo(disks.get(shard)));
        start("");
        eventually(() -> assertThat(group().ready()).isEqualTo(5));
        assertThat(events(connect("watcher").subscribe("$queue/q", 1), 6))
                .containsExactlyInAnyOrder(
                        "late +",
                        "gone +",
                        "gone normal",
                        "early server_unavailable",
                        "late server_unavailable",
                        "watcher +");
    }

    @Test
    void subscribingToEventsFollowsTheAccessRules() {
        start(
                "auth { no_match = deny, acl = [{permission = allow, clientid = admin, topic = \"$events/#\"}, {permission = allow, topic = \"t/#\"}] }");
        createPresenceQueue();
        for (String filter : List.of(EVENTS, "$queue/q")) {
            assertThat(connect("device").trySubscribe(filter, 1).code()).isEqualTo(0x87);
            connect("admin").subscribe(filter, 1);
        }
    }

    @Test
    void failedLoginsAreLimitedByTheAddressBehindTheProxy() {
        start(
                "listeners.tcp.default.proxy_protocol = true, authentication = [{mechanism = jwt, algorithm = hmac-based, secret = s}]");
        assertThat(numbers(0, 50).stream()
                        .map(n -> viaProxy(from("192.0.2.7"), Hello.v5("d").user("u", "wrong" + n))
                                .connack
                                .code())
                        .toList())
                .startsWith(0x86)
                .endsWith(0x9F);
        assertThat(viaProxy(from("192.0.2.8"), Hello.v5("d").user("u", "wrong"))
                        .connack
                        .code())
                .isEqualTo(0x86);
    }

    @Test
    void clientsAreRecordedOnlyWhileSomethingTakesTheEvents() {
        numbers(0, 6).forEach(this::connect);
        connect("brief").disconnect();
        eventually(() -> assertThat(stats().connections()).isEqualTo(6));
        assertThat(stored(Kind.PRESENCE) + stored(Kind.CLIENT_EVENT_DUE) + stats().unmatched())
                .isZero();
        createPresenceQueue();
        eventually(() -> assertThat(stored(Kind.PRESENCE)).isEqualTo(6));
        engine.queues().delete("q", "test").join();
        eventually(() -> assertThat(stored(Kind.PRESENCE)).isZero());
    }
}
