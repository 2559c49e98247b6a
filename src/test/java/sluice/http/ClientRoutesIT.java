package sluice.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.http.TestApi.assertHas;
import static sluice.http.TestApi.column;
import static sluice.http.TestApi.json;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.auth.Authenticator;
import sluice.mqtt.MqttServer;
import sluice.mqtt.MqttSettings;
import sluice.setting.Fields;
import sluice.setting.Json;

class ClientRoutesIT extends ApiScenario {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final List<MqttClient> clients = new ArrayList<>();
    private final Authenticator authenticator = Authenticator.open();
    private MqttServer mqtt;

    @BeforeEach
    void startBroker() {
        Fields listeners = new Fields(json("{'tcp': {'default': {'bind': '127.0.0.1:0'}}}"), "listeners");
        mqtt = MqttServer.start(
                MqttSettings.parse(listeners, new Fields(Json.object(), "mqtt"), dir), api.engine, authenticator);
    }

    @AfterEach
    void stopBroker() throws MqttException {
        for (MqttClient client : clients) {
            if (client.isConnected()) {
                client.disconnect(0);
            }
            client.close(true);
        }
        mqtt.close();
        authenticator.close();
    }

    private MqttClient connect(String clientId, String username, boolean cleanSession) throws MqttException {
        MqttClient client =
                new MqttClient("tcp://127.0.0.1:" + mqtt.port("tcp.default"), clientId, new MemoryPersistence());
        clients.add(client);
        MqttConnectOptions options = new MqttConnectOptions();
        options.setUserName(username);
        options.setCleanSession(cleanSession);
        client.connect(options);
        return client;
    }

    private void leaveOffline(String clientId, int waiting) throws MqttException {
        MqttClient client = connect(clientId, "plant", false);
        client.subscribe("cmd/" + clientId, 1);
        client.disconnect(0);
        await().atMost(PATIENCE).until(() -> ids("conn_state=disconnected").contains(clientId));
        String command = "{'topic': 'cmd/" + clientId + "', 'payload': 'open', 'qos': 1}";
        api.post("/publish/bulk", Collections.nCopies(waiting, command).toString())
                .ok();
    }

    private List<String> ids(String query) {
        return column(api.get("/clients?" + query).ok(), "clientid");
    }

    @Test
    void clientsArePagedFilteredAndSortedByIdOrBacklog() throws MqttException {
        leaveOffline("meter-1", 2);
        leaveOffline("meter-2", 5);
        connect("app", "office", true);
        assertThat(ids("limit=2")).containsExactly("app", "meter-1");
        assertThat(api.get("/clients?limit=2").ok().path("meta"))
                .isEqualTo(json("{'page': 1, 'limit': 2, 'count': 3, 'hasnext': true}"));
        assertHas(api.get("/clients?limit=2&page=2").ok(), "{'meta': {'hasnext': false}}");
        assertThat(ids("sort=mqueue_len")).containsExactly("meter-2", "meter-1", "app");
        assertThat(ids("clientid=meter-2&clientid=app")).containsExactly("app", "meter-2");
        assertThat(ids("username=plant&like_clientid=-2&proto_ver=4&ip_address=127.0.0.1"))
                .containsExactly("meter-2");
        for (String query : List.of("conn_state=connected", "clean_start=true", "like_username=ffi")) {
            assertThat(ids(query)).containsExactly("app");
        }
        assertThat(ids("proto_ver=5")).isEmpty();
        api.get("/clients?page=0").bad("page");
        api.get("/clients?sort=age").bad("not one of clientid, mqueue_len");
    }

    @Test
    void aConnectedClientWithAnyIdCanBeReadAndKicked() throws MqttException {
        MqttClient client = connect("门/a+b c", null, true);
        String path = "/clients/%E9%97%A8%2Fa+b%20c";
        assertHas(api.get(path).ok(), """
                {'clientid': '门/a+b c', 'username': null, 'connected': true, 'node': 'sluice@127.0.0.1',
                 'proto_ver': 4, 'keepalive': 60, 'connected_at': '2026-03-02T09:00:00.000Z'}""");
        api.delete(path).expect(204);
        await().atMost(PATIENCE).until(() -> !client.isConnected());
        api.get(path).refused(404, "NOT_FOUND", "no client");
        api.delete(path).refused(404, "NOT_FOUND", "no client");
        assertHas(api.get("/audit").ok().at("/data/0"), "{'actor': 'key', 'detail': {'clientid': '门/a+b c'}}");
    }

    @Test
    void aBanIsAddedListedAuditedAndLiftedInEmqxsShapes() throws MqttException {
        MqttClient client = connect("门/a+b c", null, true);
        assertHas(
                api.post("/banned", "{'as': 'clientid', 'who': '门/a+b c', 'reason': 'flooding', 'until': '1h'}")
                        .ok(),
                """
{'as': 'clientid', 'who': '门/a+b c', 'by': 'key', 'reason': 'flooding',
 'at': '2026-03-02T09:00:00.000Z', 'until': '2026-03-02T10:00:00.000Z'}""");
        await().atMost(PATIENCE).until(() -> !client.isConnected());
        assertHas(api.get("/disconnects").ok().at("/data/0"), "{'reason': 'banned'}");
        assertHas(api.get("/audit").ok().at("/data/0"), "{'action': 'ban', 'actor': 'key'}");
        assertHas(
                api.post("/banned", "{'as': 'username', 'who': 'u', 'by': 'ops'}")
                        .ok(),
                "{'by': 'ops', 'until': 'infinity'}");
        assertHas(
                api.post("/banned", "{'as': 'peerhost', 'who': '2001:DB8:0::7', 'until': 1772445600}")
                        .ok(),
                "{'who': '2001:db8::7', 'until': '2026-03-02T10:00:00.000Z'}");
        assertHas(api.get("/banned?limit=2").ok().path("meta"), "{'count': 3, 'page': 1, 'limit': 2, 'hasnext': true}");
        assertThat(api.get("/banned?username=u").ok().findValuesAsText("who")).containsExactly("u");

        api.post("/banned", "{'as': 'username', 'who': 'u'}").refused(400, "ALREADY_EXISTS", "banned already");
        api.post("/banned", "{'as': 'peerhost', 'who': '10.0.0.0/8'}").refused(400, "BAD_REQUEST", "not an IP address");
        api.post("/banned", "{'as': 'clientid_re', 'who': 'x'}").refused(400, "BAD_REQUEST", "peerhost");
        api.post("/banned", "{'as': 'clientid', 'who': 'x', 'until': '2020-01-01T00:00:00Z'}")
                .refused(400, "BAD_REQUEST", "has passed");

        api.delete("/banned/clientid/%E9%97%A8%2Fa+b%20c").expect(204);
        api.delete("/banned/clientid/%E9%97%A8%2Fa+b%20c").refused(404, "NOT_FOUND", "not banned");
        assertThat(connect("门/a+b c", null, true).isConnected()).isTrue();
    }

    @Test
    void kickingAnOfflineClientEndsItsSession() throws MqttException {
        leaveOffline("meter-1", 3);
        assertHas(api.get("/clients/meter-1").ok(), "{'connected': false, 'mqueue_len': 3, 'subscriptions_cnt': 1}");
        api.delete("/clients/meter-1").expect(204);
        assertThat(ids("")).isEmpty();
        api.post("/publish", "{'topic': 'cmd/meter-1', 'payload': 'open', 'qos': 1}")
                .expect(202);
    }

    @Test
    void aRestPublishReachesSubscribersAndTheRetainedStore() throws MqttException {
        api.post("/publish", "{'topic': 'news/1', 'payload': 'retained', 'retain': true}")
                .expect(202);
        BlockingQueue<String> received = new LinkedBlockingQueue<>();
        connect("app", null, true)
                .subscribe("news/#", 1, (topic, message) -> received.add(new String(message.getPayload(), UTF_8)));
        assertHas(api.post("/publish", "{'topic': 'news/2', 'payload': 'live'}").ok(), "{'stored': false}");
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(received).containsExactlyInAnyOrder("retained", "live"));
    }

    @Test
    void aPublishIsKeptForAnOfflineSessionByDefaultAndTheReplySaysWhether() throws MqttException {
        leaveOffline("pump", 1);
        assertHas(api.post("/publish", "{'topic': 'cmd/pump', 'payload': 'x'}").ok(), "{'stored': true}");
        assertHas(
                api.post("/publish", "{'topic': 'cmd/pump', 'payload': 'x', 'qos': 0}")
                        .ok(),
                "{'stored': false}");
        assertHas(api.get("/clients/pump").ok(), "{'mqueue_len': 2}");
        assertHas(
                api.post("/publish", "{'topic': 'other', 'payload': 'x', 'retain': true}")
                        .expect(202),
                "{'stored': true}");
    }

    @Test
    void whatEndingASessionWouldLoseIncludesMessagesInFlight() throws MqttException {
        for (boolean clean : new boolean[] {true, false}) {
            String id = "stalled-" + clean;
            MqttClient client = connect(id, null, clean);
            client.setManualAcks(true);
            client.subscribe("cmd/" + id, 1, (topic, message) -> {});
            api.post(
                            "/publish/bulk",
                            Collections.nCopies(40, "{'topic': 'cmd/" + id + "', 'payload': 'x'}")
                                    .toString())
                    .ok();
            await().atMost(PATIENCE)
                    .untilAsserted(() ->
                            assertHas(api.get("/clients/" + id).ok(), "{'mqueue_len': 8, 'undelivered_cnt': 40}"));
        }
    }
}
