package sluice.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5AsyncClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperties;
import com.hivemq.client.mqtt.mqtt5.datatypes.Mqtt5UserProperty;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.servers.Mosquitto;
import sluice.setting.Json;
import sluice.testing.RestClient;
import sluice.testing.TestServer;

/** A message that one way in takes, every other takes too, and likewise one that it refuses. */
class MessageLimitsIT {
    private record Sample(String name, String topic, int payloadBytes, int properties, boolean taken) {
        String payload() {
            return "x".repeat(payloadBytes);
        }

        ObjectNode pairs() {
            ObjectNode pairs = Json.object();
            IntStream.range(0, properties).forEach(i -> pairs.put("p" + i, "v"));
            return pairs;
        }

        ObjectNode json() {
            return Json.object().put("topic", topic).put("payload", payload());
        }
    }

    private static final String TOKEN = "a-token-for-the-test";

    /** What an MQTT 5 PUBLISH of this size takes beside its topic and payload. */
    private static final int FRAMING = 8;

    private static final List<Sample> SAMPLES = List.of(
            new Sample("the largest", "d/1", 16_384 - FRAMING - 3, 0, true),
            new Sample("larger, even as MQTT 3", "d/1", 16_384 - FRAMING - 3 + 2, 0, false),
            new Sample("too large by its topic", "d/" + "t".repeat(9000), 9000, 0, false),
            new Sample("the most properties", "d/1", 1, 1000, true),
            new Sample("one property more", "d/1", 1, 1001, false),
            new Sample("the deepest topic", "d" + "/a".repeat(127), 1, 0, true),
            new Sample("one level more", "d" + "/a".repeat(128), 1, 0, false));

    @Test
    void everyWayInHasTheSameLimits(@TempDir Path directory) {
        try (Mosquitto broker = Mosquitto.start();
                TestServer server = TestServer.start(directory, """
                        mqtt.max_packet_size = 16KB
                        queues.q.topic_filter = "d/#"
                        sources.webhook.token = %s
                        sources.mqtt.plant { server = "%s", filters = ["d/#"] }
                        """.formatted(TOKEN, broker.url()))) {
            RestClient rest = server.rest();
            Observe.awaitState(rest, "plant", "up");
            for (Sample sample : SAMPLES) {
                long upstreamBefore = answered(rest);
                ObjectNode publish = sample.json();
                publish.putObject("properties").set("user_properties", sample.pairs());
                ObjectNode event = sample.json();
                event.putObject("pub_props").set("User-Property", sample.pairs());

                assertThat(rest.send("POST", "/publish", publish.toString()).status())
                        .as(sample.name())
                        .isEqualTo(sample.taken() ? 200 : 400);
                assertThat(rest.ingest(TOKEN, event.toString()).status())
                        .as(sample.name())
                        .isEqualTo(sample.taken() ? 200 : 400);
                assertThat(isAcknowledged(server.mqttPort(), sample))
                        .as(sample.name())
                        .isEqualTo(sample.taken());
                assertThat(isAcknowledged(broker.port(), sample)).isTrue();
                Observe.eventually(() -> assertThat(answered(rest)).isEqualTo(upstreamBefore + 1));

                assertThat(Observe.drain(rest, "q").stream()
                                .map(envelope ->
                                        envelope.path("user_properties").size()))
                        .as(sample.name())
                        .hasSize(sample.taken() ? 4 : 0)
                        .allMatch(kept -> kept == sample.properties());
            }
            assertThat(Observe.source(rest, "plant").at("/rejected/too_large").asInt())
                    .isEqualTo(3);
            for (String body : List.of(
                    "{'topic': '$queue/q', 'payload': ''}",
                    "{'topic': '$share/g/d', 'payload': ''}",
                    "{'topic': 'd', 'payload': '', 'clientid': '" + "c".repeat(1025) + "'}")) {
                assertThat(List.of(
                                rest.send("POST", "/publish", body).status(),
                                rest.ingest(TOKEN, body).status()))
                        .containsOnly(400);
            }
        }
    }

    private static long answered(RestClient rest) {
        JsonNode source = Observe.source(rest, "plant");
        return source.path("received").asLong()
                + source.path("rejected")
                        .valueStream()
                        .mapToLong(JsonNode::asLong)
                        .sum();
    }

    private static boolean isAcknowledged(int port, Sample sample) {
        Mqtt5AsyncClient client =
                Mqtt5Client.builder().serverHost("127.0.0.1").serverPort(port).buildAsync();
        client.connectWith()
                .restrictions()
                .sendTopicAliasMaximum(0)
                .applyRestrictions()
                .send()
                .join();
        boolean acknowledged = client.publishWith()
                .topic(sample.topic())
                .qos(MqttQos.AT_LEAST_ONCE)
                .payload(sample.payload().getBytes(UTF_8))
                .userProperties(Mqtt5UserProperties.of(sample.pairs()
                        .propertyStream()
                        .map(pair -> Mqtt5UserProperty.of(pair.getKey(), "v"))
                        .toList()))
                .send()
                .handle((result, failure) ->
                        failure == null && result.getError().isEmpty())
                .join();
        client.disconnect().exceptionally(alreadyClosed -> null).join();
        return acknowledged;
    }
}
