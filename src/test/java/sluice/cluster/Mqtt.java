package sluice.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One connection of HiveMQ's client, at QoS 1. */
final class Mqtt implements AutoCloseable {
    final boolean sessionPresent;
    private final Mqtt5AsyncClient client;

    /** @param clientId if not empty, of a persistent session */
    Mqtt(int port, String clientId, Consumer<String> onPayload) {
        this("127.0.0.1", port, clientId, clientId.isEmpty(), onPayload);
    }

    private Mqtt(String host, int port, String clientId, boolean clean, Consumer<String> onPayload) {
        client = Mqtt5Client.builder()
                .serverHost(host)
                .serverPort(port)
                .identifier(clientId)
                .buildAsync();
        client.publishes(
                MqttGlobalPublishFilter.ALL,
                message -> onPayload.accept(new String(message.getPayloadAsBytes(), UTF_8)));
        sessionPresent = client.connectWith()
                .cleanStart(clean)
                .sessionExpiryInterval(clean ? 0 : 3600)
                .send()
                .orTimeout(60, TimeUnit.SECONDS)
                .join()
                .isSessionPresent();
    }

    Mqtt(int port) {
        this(port, "", payload -> {});
    }

    /** With a client id of its own, and a session that ends with the connection. */
    static Mqtt clean(String host, int port, String clientId) {
        return new Mqtt(host, port, clientId, true, payload -> {});
    }

    Mqtt subscribe(String filter) {
        client.subscribeWith()
                .topicFilter(filter)
                .qos(MqttQos.AT_LEAST_ONCE)
                .send()
                .orTimeout(60, TimeUnit.SECONDS)
                .join();
        return this;
    }

    /** Fails unless the message is acknowledged with success. */
    CompletableFuture<?> publish(String topic, String payload, boolean retain) {
        return client.publishWith()
                .topic(topic)
                .qos(MqttQos.AT_LEAST_ONCE)
                .retain(retain)
                .payload(payload.getBytes(UTF_8))
                .send();
    }

    boolean isConnected() {
        return client.getState().isConnected();
    }

    @Override
    public void close() {
        client.disconnect().exceptionally(alreadyGone -> null).join();
    }
}
