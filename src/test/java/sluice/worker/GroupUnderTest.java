package sluice.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionFactory;
import sluice.setting.Json;
import sluice.testing.RestClient;

/** A queue of one test's own on a shared server. Its topic is its name, and it retries at once. */
public record GroupUnderTest(RestClient rest, String queue) {
    private static final AtomicInteger NEXT = new AtomicInteger();

    /** @param settings more fields of its default group, in JSON with single quotes */
    public static GroupUnderTest create(RestClient rest, String settings) {
        return create(rest, 1, settings);
    }

    static GroupUnderTest create(RestClient rest, int partitions, String settings) {
        GroupUnderTest group = new GroupUnderTest(rest, "q" + NEXT.incrementAndGet());
        rest.post(
                "/queues",
                "{'name':'%1$s','topic_filter':'%1$s/#','is_lastvalue':false,'partitions':%2$d}"
                        .formatted(group.queue, partitions));
        rest.put(group.path(), "{'retry':{'backoff':['10ms'],'max_attempts':3},'breaker':false}");
        rest.put(group.path(), "{" + settings + "}");
        return group;
    }

    public static ConditionFactory eventually() {
        return await().atMost(Duration.ofSeconds(60)).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(20));
    }

    private String path() {
        return "/queue/" + queue + "/groups/default";
    }

    public void publish(String... payloads) {
        rest.publish(queue, payloads);
    }

    public void publish(String level, byte[] payload, Map<String, String> properties) {
        ObjectNode body = Json.object()
                .put("topic", queue + level)
                .put("payload", payload)
                .put("payload_encoding", "base64");
        properties.forEach(body.putObject("properties").putObject("user_properties")::put);
        assertThat(rest.send("POST", "/publish", body.toString()).status()).isEqualTo(200);
    }

    public void publishWithKey(String key, String payload) {
        publish("", payload.getBytes(UTF_8), Map.of("sluice-key", key));
    }

    /** @param pointer into the group's progress, such as {@code /totals/acked} */
    public long figure(String pointer) {
        return rest.progress(queue, "default").at(pointer).asLong(-1);
    }

    public void awaitFigure(String pointer, long expected) {
        eventually().untilAsserted(() -> assertThat(figure(pointer)).as(pointer).isEqualTo(expected));
    }

    /** The last error of each dead letter, by its payload. */
    public Map<String, String> dead() {
        return rest.get(path() + "/dead")
                .path("data")
                .valueStream()
                .collect(Collectors.toMap(
                        letter -> letter.path("payload").asText(),
                        letter -> letter.path("last_error").asText()));
    }

    public List<String> errors() {
        return rest.get(path() + "/errors")
                .path("data")
                .valueStream()
                .map(JsonNode::toString)
                .toList();
    }
}
