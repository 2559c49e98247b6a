package sluice.worker;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.worker.GroupUnderTest.eventually;

import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.eclipse.paho.mqttv5.client.IMqttToken;
import org.eclipse.paho.mqttv5.client.MqttAsyncClient;
import org.eclipse.paho.mqttv5.client.MqttCallback;
import org.eclipse.paho.mqttv5.client.MqttDisconnectResponse;
import org.eclipse.paho.mqttv5.client.persist.MemoryPersistence;
import org.eclipse.paho.mqttv5.common.MqttException;
import org.eclipse.paho.mqttv5.common.MqttMessage;
import org.eclipse.paho.mqttv5.common.MqttSubscription;
import org.eclipse.paho.mqttv5.common.packet.MqttProperties;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.testing.TestServer;

/** Runs the right and the wrong forms that docs/workers.md lists. A wrong form acknowledges a message that its handler never sees. */
class ClientTrapsIT {
    private static TestServer server;

    @TempDir
    Path directory;

    private final AtomicInteger handled = new AtomicInteger();
    private GroupUnderTest group;

    @BeforeAll
    static void start(@TempDir Path home) {
        server = TestServer.start(home);
    }

    @AfterAll
    static void stop() {
        server.close();
    }

    @BeforeEach
    void queueOneMessage() {
        group = GroupUnderTest.create(server.rest(), "");
        group.publish("m");
    }

    private String filter(String form) {
        return "$" + form + "/" + group.queue() + (form.equals("share") ? "/" + group.queue() + "/#" : "");
    }

    private void assertAckedAndHandled(int times) {
        group.awaitFigure("/totals/acked", 1);
        eventually().untilAsserted(() -> assertThat(handled).hasValue(times));
    }

    @ParameterizedTest
    @CsvSource({
        "queue, global, 1",
        "share, global, 1",
        "queue, identifier, 1",
        "share, identifier, 1",
        "queue, listener, 0",
        "share, listener, 0"
    })
    void pahoJava5(String form, String handler, int times) throws Exception {
        MqttAsyncClient client =
                new MqttAsyncClient("tcp://127.0.0.1:" + server.mqttPort(), group.queue(), new MemoryPersistence());
        client.connect().waitForCompletion();
        try {
            MqttSubscription subscription = new MqttSubscription(filter(form), 1);
            MqttProperties properties = new MqttProperties();
            properties.setSubscriptionIdentifiers(List.of(handler.equals("identifier") ? 7 : 0));
            if (handler.equals("identifier")) {
                properties.setSubscriptionIdentifier(7);
            }
            if (handler.equals("global")) {
                // Paho can send the PUBACK ahead of an outcome that was published before it.
                server.rest().put("/queue/" + group.queue() + "/groups/default", "{'ack':'explicit'}");
                client.setCallback(new ByReceipt(client));
                client.subscribe(subscription);
                eventually().untilAsserted(() -> assertThat(group.dead()).containsEntry("m", "by receipt"));
            } else {
                client.subscribe(subscription, null, null, (topic, message) -> handled.incrementAndGet(), properties);
                group.awaitFigure("/totals/acked", 1);
            }
            assertThat(handled).hasValue(times);
        } finally {
            client.disconnect().waitForCompletion();
            client.close();
        }
    }

    private final class ByReceipt implements MqttCallback {
        private final MqttAsyncClient client;

        ByReceipt(MqttAsyncClient client) {
            this.client = client;
        }

        @Override
        public void messageArrived(String topic, MqttMessage message) throws MqttException {
            handled.incrementAndGet();
            String receipt = message.getProperties().getUserProperties().stream()
                    .filter(property -> property.getKey().equals("sluice-receipt"))
                    .findFirst()
                    .orElseThrow()
                    .getValue();
            client.publish("$sluice/reject/" + receipt, "by receipt".getBytes(StandardCharsets.UTF_8), 0, false);
        }

        @Override
        public void disconnected(MqttDisconnectResponse response) {}

        @Override
        public void mqttErrorOccurred(MqttException error) {}

        @Override
        public void deliveryComplete(IMqttToken token) {}

        @Override
        public void connectComplete(boolean reconnect, String uri) {}

        @Override
        public void authPacketArrived(int code, MqttProperties properties) {}
    }

    @ParameterizedTest
    @ValueSource(strings = {"queue", "share"})
    void pahoJava3GivesAListenerNothing(String form) throws Exception {
        try (var client = new org.eclipse.paho.client.mqttv3.MqttClient(
                "tcp://127.0.0.1:" + server.mqttPort(), group.queue(), null)) {
            client.connect();
            try {
                client.subscribe(filter(form), 1, (topic, message) -> handled.incrementAndGet());
                assertAckedAndHandled(0);
            } finally {
                client.disconnect();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"share, 1", "queue, 0"})
    void hiveMqWithACallbackOnTheSubscription(String form, int times) {
        Mqtt5BlockingClient client = Mqtt5Client.builder()
                .serverHost("127.0.0.1")
                .serverPort(server.mqttPort())
                .buildBlocking();
        client.connect();
        try {
            client.toAsync()
                    .subscribeWith()
                    .topicFilter(filter(form))
                    .qos(MqttQos.AT_LEAST_ONCE)
                    .callback(message -> handled.incrementAndGet())
                    .send()
                    .join();
            assertAckedAndHandled(times);
        } finally {
            client.disconnect();
        }
    }

    private Process run(String... command) throws IOException {
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(directory.resolve("output").toFile())
                .start();
    }

    private String output() throws IOException {
        return Files.readString(directory.resolve("output")).strip();
    }

    @ParameterizedTest
    @CsvSource({"queue, false, ''", "share, false, ''", "queue, true, handled"})
    void pahoPythonWithMessageCallbackAdd(String form, boolean onTheTopic, String expected) throws Exception {
        Process python = run(
                System.getenv().getOrDefault("PAHO_PYTHON", "python3"),
                "-uWignore",
                "-c",
                """
                import sys, paho.mqtt.client as mqtt
                client = mqtt.Client(protocol=mqtt.MQTTv5)
                client.message_callback_add(sys.argv[3], lambda *_: print("handled"))
                client.connect("127.0.0.1", int(sys.argv[1]))
                client.subscribe(sys.argv[2], qos=1)
                client.loop_forever()
                """,
                "" + server.mqttPort(),
                filter(form),
                onTheTopic ? group.queue() + "/#" : filter(form));
        try {
            group.awaitFigure("/totals/acked", 1);
            eventually().untilAsserted(() -> assertThat(output()).isEqualTo(expected));
        } finally {
            python.destroyForcibly().waitFor();
        }
    }

    /** The server stores the publish and answers it, but MQTT.js reads no answer until the handler is done. */
    @ParameterizedTest
    @CsvSource({"handleMessage, 1", "customHandleAcks, 1", "customHandleAcks, 0"})
    void mqttJsHangsOnAPublishThatIsAwaitedInItsHandler(String hook, int qos) throws Exception {
        GroupUnderTest replies = GroupUnderTest.create(server.rest(), "");
        server.rest().put("/queue/" + group.queue() + "/groups/default", "{'ack_timeout':'1s'}");
        Process node = run("node", "-e", """
                const [port, filter, topic, hook, qos] = process.argv.slice(1);
                const reply = () => client.publishAsync(topic, 'reply', { qos: Number(qos) });
                const options = { host: '127.0.0.1', port, protocolVersion: 5 };
                if (hook === 'customHandleAcks') options.customHandleAcks = (t, m, p, done) => reply().then(() => done(0));
                const client = require('mqtt').connect(options);
                if (hook === 'handleMessage') client.handleMessage = (packet, done) => reply().then(() => done());
                client.subscribe(filter, { qos: 1 });
                """, "" + server.mqttPort(), filter("queue"), replies.queue(), hook, "" + qos);
        try {
            replies.awaitFigure("/lag", 1);
            if (qos == 0) {
                group.awaitFigure("/totals/acked", 1);
            } else {
                eventually()
                        .untilAsserted(() -> assertThat(group.errors())
                                .singleElement()
                                .asString()
                                .contains("ack_timeout"));
                assertThat(group.figure("/totals/acked")).isZero();
            }
        } finally {
            node.destroyForcibly().waitFor();
        }
    }
}
