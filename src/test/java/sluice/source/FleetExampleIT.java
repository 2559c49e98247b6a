package sluice.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static sluice.source.Observe.awaitState;
import static sluice.source.Observe.eventually;
import static sluice.source.Observe.total;

import com.fasterxml.jackson.databind.JsonNode;
import com.hivemq.client.mqtt.MqttClient;
import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5ConnAckException;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.config.ConfigSource;
import sluice.config.ConfigTree;
import sluice.server.ConnectionCheck;
import sluice.server.Server;
import sluice.servers.MariaDb;
import sluice.servers.Mosquitto;
import sluice.setting.Times;
import sluice.testing.RestClient;
import sluice.testing.ServerProcess;

/** Runs the files of examples/fleet, and the example of docs/inbox.md, against MariaDB. */
class FleetExampleIT {
    private static final Path EXAMPLE = Path.of("examples/fleet").toAbsolutePath();
    private static final List<String> TABLES = List.of(
            "device_telemetry",
            "device_events",
            "device_status",
            "device_command_replies",
            "device_online",
            "gateway_readings");

    private static MariaDb database;

    @TempDir
    Path directory;

    private final Map<String, String> environment = new HashMap<>();
    private final long nowMs = System.currentTimeMillis() / 1000 * 1000;
    private Server server;
    private RestClient rest;

    @BeforeAll
    static void createTables() throws IOException {
        database = MariaDb.start();
        for (String statement :
                Files.readString(EXAMPLE.resolve("schema.sql")).strip().split(";", -1)) {
            if (!statement.isEmpty()) {
                database.execute(statement);
            }
        }
    }

    @AfterAll
    static void stopDatabase() {
        database.close();
    }

    @BeforeEach
    void setEnvironment() {
        TABLES.forEach(table -> database.execute("DELETE FROM " + table));
        environment.putAll(Map.of(
                "DB_URL",
                database.url(),
                "DB_PASSWORD",
                MariaDb.PASSWORD,
                "WEBHOOK_TOKEN",
                WebhookClient.TOKEN,
                "SLUICE_DATA_DIR",
                directory.resolve("data").toString(),
                "SLUICE_STORAGE__MIN_FREE",
                "0",
                "SLUICE_HTTP__BIND",
                "127.0.0.1:0",
                "SLUICE_LISTENERS__TCP__DEFAULT__BIND",
                "127.0.0.1:0"));
    }

    @AfterEach
    void stopServer() {
        if (server != null) {
            server.close();
        }
    }

    private void start(Path file) {
        server = Server.start(new ConfigSource(file, environment, List.of()));
        rest = RestClient.beside(directory.resolve("data"));
    }

    private void start() {
        start(EXAMPLE.resolve("sluice.conf"));
    }

    private static String message(int seq, long timeMs, String type, String data) {
        return """
                {"msg_id":"%08d","seq":%d,"device_id":"meter-7","ts":"%s","ts_ms":%d,"type":"%s","data":%s}""".formatted(seq, seq, Times.format(timeMs), timeMs, type, data.replace('\'', '"'));
    }

    private static String reading(int seq, long timeMs, double temperature) {
        return message(seq, timeMs, "telemetry", "{'temperature':" + temperature + ",'humidity':48.0}");
    }

    private void send(String kind, String... payloads) throws IOException {
        try (WebhookClient emqx = new WebhookClient(server.url())) {
            assertThat(emqx.pipeline(Stream.of(payloads)
                            .map(payload ->
                                    WebhookClient.request(WebhookClient.event("device/meter-7/" + kind, payload)))
                            .toList()))
                    .containsOnly(200);
        }
    }

    private JsonNode drained(String queue) {
        eventually(() -> {
            JsonNode progress = rest.progress(queue, "default");
            assertThat(progress.required("lag").asLong()).as("%s", progress).isZero();
        });
        return rest.progress(queue, "default").required("totals");
    }

    @Test
    void telemetryIsDeduplicatedExpiredAndWrittenInBatches() throws IOException {
        start();
        String[] readings = IntStream.range(0, 1000)
                .mapToObj(seq -> reading(seq, nowMs, 19.4))
                .toArray(String[]::new);
        long insertsBefore = inserts();
        send("telemetry", readings);
        send("telemetry", readings[42], reading(1000, nowMs - 11 * 60_000, 1), reading(1001, nowMs - 60_000, 2));

        assertThat(drained("telemetry").path("expired").asInt()).isEqualTo(1);
        assertThat(total(rest, "telemetry", "duplicates")).isEqualTo(1);
        assertThat(database.count("device_telemetry")).isEqualTo(1001);
        assertThat(inserts() - insertsBefore).isBetween(1L, 200L);
        assertThat(database.query(
                        "SELECT device_id, temperature, humidity, TIMESTAMPDIFF(SECOND, '1970-01-01', reported_at)"
                                + " FROM device_telemetry WHERE seq = 42"))
                .containsExactly("meter-7|19.4|48|" + nowMs / 1000);
    }

    private static long inserts() {
        return Long.parseLong(
                database.query("SHOW GLOBAL STATUS LIKE 'Com_insert'").get(0).replace("Com_insert|", ""));
    }

    @Test
    void anEventIsWrittenOnceThoughItIsRepeatedLateAndReplayed() throws IOException {
        start();
        String event = message(1, nowMs - 3_600_000, "过温告警", "{'位置':'三号车间 🔥'}");
        send("event", event, event, "{\"seq\":2}");
        assertThat(drained("events").path("dead").asInt()).isEqualTo(1);
        rest.post("/queue/events/groups/default/reset", "{'to':'earliest'}");
        assertThat(drained("events").path("acked").asInt()).isEqualTo(2);
        assertThat(database.query("SELECT event_type, data FROM device_events"))
                .containsExactly("过温告警|{\"位置\":\"三号车间 🔥\"}");
    }

    @Test
    void statusIsTheNewestThatEachDeviceStated() throws IOException {
        start();
        send("status", message(1, nowMs - 2000, "status", "{'mode':'idle'}"));
        drained("status");
        send(
                "status",
                message(3, nowMs, "status", "{'mode':'running'}"),
                message(2, nowMs - 1000, "status", "{'mode':'starting'}"));
        drained("status");
        assertThat(rest.get("/queue/status/stats").path("messages").asInt()).isEqualTo(1);
        assertThat(database.query("SELECT device_id, data FROM device_status"))
                .containsExactly("meter-7|{\"mode\":\"running\"}");
    }

    @Test
    void theOnlineTableFollowsDevicesHereAndOnEmqx() throws IOException {
        start();
        connect("meter-7");
        connect("meter-7");
        connect("meter-8").disconnect();
        try (WebhookClient emqx = new WebhookClient(server.url())) {
            String event = "{\"event\":\"client.%s\",\"clientid\":\"meter-9\",\"timestamp\":%d}";
            assertThat(emqx.pipeline(List.of(
                            WebhookClient.request(event.formatted("connected", nowMs)),
                            WebhookClient.request(event.formatted("disconnected", nowMs - 1000)))))
                    .containsOnly(200);
        }
        awaitOnline("meter-7|1|null", "meter-8|0|normal", "meter-9|1|null");
        server.close();
        start();
        awaitOnline("meter-7|0|server_unavailable", "meter-8|0|normal", "meter-9|1|null");
    }

    private Mqtt5BlockingClient connect(String clientId) {
        Mqtt5BlockingClient device = MqttClient.builder()
                .useMqttVersion5()
                .identifier(clientId)
                .serverHost("127.0.0.1")
                .serverPort(server.mqttPort("tcp.default"))
                .buildBlocking();
        device.connect();
        return device;
    }

    private static void awaitOnline(String... rows) {
        eventually(() -> assertThat(database.query("SELECT device_id, online + 0, reason FROM device_online"))
                .containsExactlyInAnyOrder(rows));
    }

    @Test
    void aReadingAboveTheThresholdIsAlsoAnEventAndAGatewaysArrayIsRows() throws IOException {
        start();
        send("telemetry", reading(1, nowMs, 80), reading(2, nowMs, 80.5), reading(2, nowMs, 80.5));
        String array =
                "{'seq':1,'readings':[{'sensor':'boiler','ts':1767225600,'value':71.5},{'sensor':'return','value':'40'}]}"
                        .replace('\'', '"');
        send("readings", array, array, "{\"seq\":2,\"readings\":[{\"sensor\":\"flue\"},{\"value\":1}]}");
        drained("telemetry");
        drained("overheating");
        assertThat(drained("readings").path("dead").asInt()).isOne();
        assertThat(database.count("device_telemetry")).isEqualTo(2);
        assertThat(total(rest, "overheating", "filtered")).isOne();
        assertThat(database.query("SELECT event_type, JSON_VALUE(data, '$.temperature') FROM device_events"))
                .containsExactly("overheating|80.5");
        assertThat(
                        database.query(
                                "SELECT gateway_id, sensor, value, reported_at = '2026-01-01' FROM gateway_readings ORDER BY item_index"))
                .containsExactly("meter-7|boiler|71.5|1", "meter-7|return|40|0");
    }

    @Test
    void aReplyIsFoundByItsCommandId() throws IOException {
        start();
        String reply = message(1, nowMs, "command_reply", "{'command_id':'c-1'}");
        send("command_reply", reply, message(2, nowMs, "command_reply", "{'command_id':'c-2'}"));
        drained("replies");
        assertThat(database.query("SELECT data FROM device_command_replies WHERE command_id = 'c-1'"))
                .containsExactly("{\"command_id\":\"c-1\"}");
    }

    @Test
    void aDeviceThatReusesSeq42AfterTheWindowGetsBothRows() throws IOException {
        environment.put("SLUICE_QUEUES__TELEMETRY__DEDUPE__WINDOW", "1s");
        start();
        send("telemetry", reading(42, nowMs, 19.4));
        pass(1100);
        send("telemetry", reading(42, nowMs + 1000, 20.5));
        drained("telemetry");
        assertThat(total(rest, "telemetry", "id_conflicts")).isZero();
        assertThat(database.query("SELECT seq, temperature FROM device_telemetry"))
                .containsExactlyInAnyOrder("42|19.4", "42|20.5");
    }

    @Test
    void anOfflineDeviceGetsNoExpiredCommandAndItsQueueIsBounded() throws Exception {
        String example = Files.readString(EXAMPLE.resolve("sluice.conf"));
        start(Files.writeString(
                directory.resolve("brief.conf"), example.replace("message_expiry = 5m", "message_expiry = 1s")));
        Mqtt5BlockingClient device = MqttClient.builder()
                .useMqttVersion5()
                .identifier("meter-7")
                .serverHost("127.0.0.1")
                .serverPort(server.mqttPort("tcp.default"))
                .buildBlocking();
        device.connectWith().sessionExpiryInterval(3600).send();
        device.subscribeWith()
                .topicFilter("device/meter-7/command")
                .qos(MqttQos.AT_LEAST_ONCE)
                .send();
        device.disconnect();
        eventually(() -> assertThat(
                        rest.get("/clients/meter-7").required("connected").asBoolean())
                .isFalse());

        command(120, "{'message_expiry_interval':3600}");
        JsonNode session = rest.get("/clients/meter-7");
        assertThat(List.of("mqueue_len", "mqueue_dropped"))
                .map(field -> session.path(field).asInt())
                .containsExactly(100, 20);

        command(99, "{}");
        pass(2100);
        try (Mqtt5BlockingClient.Mqtt5Publishes inbox = device.publishes(MqttGlobalPublishFilter.ALL)) {
            device.connectWith().cleanStart(false).send();
            command(1, "{'message_expiry_interval':3600}");
            assertThat(inbox.receive(60, TimeUnit.SECONDS).orElseThrow().getPayloadAsBytes())
                    .asString(UTF_8)
                    .isEqualTo("120 of 120");
            assertThat(inbox.receive(60, TimeUnit.SECONDS).orElseThrow().getPayloadAsBytes())
                    .asString(UTF_8)
                    .isEqualTo("1 of 1");
            device.disconnect();
        }
    }

    private Mqtt5BlockingClient logIn(String name, String password) {
        Mqtt5BlockingClient device = MqttClient.builder()
                .useMqttVersion5()
                .serverHost("127.0.0.1")
                .serverPort(server.mqttPort("tcp.default"))
                .buildBlocking();
        device.connectWith()
                .simpleAuth()
                .username(name)
                .password(password.getBytes(UTF_8))
                .applySimpleAuth()
                .send();
        return device;
    }

    private void assertRefused(String name, String password, int code) {
        assertThatThrownBy(() -> logIn(name, password))
                .isInstanceOfSatisfying(
                        Mqtt5ConnAckException.class,
                        refusal -> assertThat(
                                        refusal.getMqttMessage().getReasonCode().getCode())
                                .isEqualTo(code));
    }

    private void report(Mqtt5BlockingClient device, String as, int seq) {
        device.publishWith()
                .topic("device/" + as + "/telemetry")
                .qos(MqttQos.AT_LEAST_ONCE)
                .payload(reading(seq, nowMs, 19.4).getBytes(UTF_8))
                .send();
    }

    @Test
    void devicesLogInFromTheDatabaseAndStayWhileItCannotAnswer() {
        database.execute(
                "INSERT INTO mqtt_user VALUES ('meter-7', SHA2(CONCAT('its-password', 'NaCl'), 256), 'NaCl', FALSE)");
        environment.put("DB_SERVER", database.address());
        Path file = EXAMPLE.resolve("logins.conf");
        start(file);
        assertRefused("meter-7", "wrong", 0x86);
        assertRefused("METER-7", "its-password", 0x86);
        assertRefused("meter-7 ", "its-password", 0x86);
        Mqtt5BlockingClient device = logIn("meter-7", "its-password");
        report(device, "meter-7", 1);
        assertThatThrownBy(() -> report(device, "meter-8", 2)).isInstanceOf(Mqtt5PubAckException.class);

        database.execute("RENAME TABLE mqtt_user TO elsewhere");
        assertRefused("meter-8", "any", 0x88);
        eventually(() -> assertThat(rest.get("/doctor").toString())
                .contains("login_backend_down", "authentication.1", "mqtt_user")
                .doesNotContain(MariaDb.PASSWORD));
        assertThat(rest.scrape())
                .contains(
                        "sluice_logins_total{node=\"\",result=\"bad_credentials\"} 3",
                        "sluice_authenticator_up{node=\"\",authenticator=\"authentication.1\",type=\"mysql\"} 0");
        assertThat(ConnectionCheck.ofAll(Server.check(ConfigTree.load(new ConfigSource(file, environment, List.of())))))
                .filteredOn(check -> !check.ok())
                .extracting(ConnectionCheck::key)
                .containsExactly("authentication.1");
        rest.post("/reload", "{}");
        report(device, "meter-7", 3);
        device.disconnect();

        database.execute("RENAME TABLE elsewhere TO mqtt_user");
        logIn("meter-7", "its-password").disconnect();
        drained("telemetry");
        assertThat(database.query("SELECT device_id, seq FROM device_telemetry"))
                .containsExactlyInAnyOrder("meter-7|1", "meter-7|3");
    }

    private void command(int count, String properties) {
        rest.post(
                "/publish/bulk",
                IntStream.rangeClosed(1, count)
                        .mapToObj(n -> "{'topic':'device/meter-7/command','qos':1,'payload':'%d of %d','properties':%s}"
                                .formatted(n, count, properties))
                        .collect(Collectors.joining(",", "[", "]")));
    }

    /** The server runs on the wall clock. */
    private static void pass(long ms) {
        long endMs = System.currentTimeMillis() + ms;
        eventually(() -> assertThat(System.currentTimeMillis()).isGreaterThan(endMs));
    }

    @Test
    void untidyFilesAndPayloadsGiveTheSameRows() throws IOException {
        String config = "\uFEFF# 设备遥测\r\n"
                + Files.readString(EXAMPLE.resolve("sluice.conf")).replace("\n", "\r\n");
        start(Files.writeString(directory.resolve("设备.conf"), config));
        Instant now = Instant.ofEpochMilli(nowMs);
        List<String> times = List.of(
                "\"" + now.atOffset(ZoneOffset.ofHours(8)).format(DateTimeFormatter.ISO_OFFSET_DATE_TIME) + "\"",
                "\"" + now.toString().replace('T', ' ').replace("Z", "") + "\"",
                "" + nowMs / 1000,
                "\"" + nowMs + "\"");
        for (String time : times) {
            send("telemetry", "\uFEFF{\r\n\"ts\": " + time + ",\r\n\"data\": {\"temperature\": \"19.4\"}\r\n}\r\n");
        }
        drained("telemetry");
        assertThat(
                        database.query(
                                "SELECT temperature, humidity, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', reported_at) FROM device_telemetry"))
                .hasSize(times.size())
                .containsOnly("19.4|null|" + nowMs * 1000);
    }

    @Test
    void theGuideFillsAnInboxTableThatExists() throws IOException {
        String guide = Files.readString(Path.of("docs/inbox.md"));
        database.execute(block(guide, "sql"));
        start(Files.writeString(directory.resolve("inbox.conf"), block(guide, "hocon")));
        String event = message(1, nowMs, "event", "{'门':'开'}");
        send("event", event, event);
        drained("inbox");
        assertThat(database.query("SELECT topic, client_id, payload, status FROM mqtt_inbox"))
                .containsExactly("device/meter-7/event|device|" + event + "|pending");
    }

    private static String block(String markdown, String language) {
        int start = markdown.indexOf("```" + language) + 3 + language.length();
        return markdown.substring(start, markdown.indexOf("```", start));
    }

    @Test
    void aSubscriberFillsTheTableThoughTheDatabaseWasAway() {
        try (Mosquitto broker = Mosquitto.start()) {
            environment.put("BROKER_URL", broker.url());
            database.stop();
            try {
                start(EXAMPLE.resolve("subscribe.conf"));
                awaitState(rest, "broker", "up");
                Devices.publish(
                        broker.port(),
                        "device/meter-7/telemetry",
                        IntStream.range(0, 600)
                                .mapToObj(seq -> reading(seq % 500, nowMs, 19.4))
                                .toList());
                eventually(() -> assertThat(total(rest, "telemetry", "matched")).isEqualTo(600));
            } finally {
                database.restart();
            }
            assertThat(drained("telemetry").path("dead").asInt()).isZero();
            assertThat(database.query("SELECT count(*), count(DISTINCT seq) FROM device_telemetry"))
                    .containsExactly("500|500");
        }
    }

    @Test
    void checkConfigTriesTheBrokerAndEveryTable() throws Exception {
        try (Mosquitto broker = Mosquitto.start()) {
            environment.put("BROKER_URL", broker.url());
            assertThat(checkConfig(0))
                    .contains("ok      sources.mqtt.broker", "ok      sinks.events_table", "unique key (message_key)");
            broker.stop();
            environment.put("SLUICE_SINKS__EVENTS_TABLE__COLUMNS__SEVERITY", "payload.severity");
            assertThat(checkConfig(1))
                    .containsPattern("FAILED  sources.mqtt.broker .*Connection refused")
                    .containsPattern("FAILED  sinks.events_table .*severity")
                    .contains("ok      sinks.status_table", "2 of 8 authenticators, sources and sinks cannot be used")
                    .doesNotContain(MariaDb.PASSWORD);
        }
    }

    private String checkConfig(int status) throws Exception {
        String file = EXAMPLE.resolve("subscribe.conf").toString();
        ProcessBuilder command =
                ServerProcess.command(directory, List.of(), List.of("check-config", "--connect", file));
        command.environment().putAll(environment);
        Process process = command.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isEqualTo(status);
        return output;
    }
}
