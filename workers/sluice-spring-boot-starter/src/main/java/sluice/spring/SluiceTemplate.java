package sluice.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.Kind;
import io.micrometer.observation.transport.SenderContext;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Publishes messages. A call returns once the message is synced to disk, and is safe on any thread. A payload is {@code
 * byte[]}, a {@code String}, or any other value, which is written as JSON.
 *
 * <pre>{@code
 * sluice.message("sms/reminder", reminder).key("booking-7").delay(Duration.ofHours(2)).publish();
 * }</pre>
 */
public class SluiceTemplate {
    /** A message that has yet to be published. */
    public final class Draft {
        private final Map<String, Object> fields = new LinkedHashMap<>();
        private final Map<String, String> userProperties = new LinkedHashMap<>();
        private @Nullable String idempotencyKey;

        private Draft(String topic, byte[] payload) {
            fields.put("topic", topic);
            fields.put("payload", Base64.getEncoder().encodeToString(payload));
            fields.put("payload_encoding", "base64");
        }

        /** For {@code per_key} order, for finding the message, and for cancelling it while it is scheduled. */
        public Draft key(String key) {
            return property("sluice-key", key);
        }

        /** Schedules it for so much later. */
        public Draft delay(Duration delay) {
            fields.put("delay", delay.toMillis());
            return this;
        }

        /** Schedules it for this time. */
        public Draft at(Instant time) {
            fields.put("deliver_at", time.toString());
            return this;
        }

        /** For 24 hours, publishing the same message with this key again stores nothing and gives the same id. */
        public Draft idempotencyKey(String key) {
            idempotencyKey = key;
            return this;
        }

        /** An MQTT user property. */
        public Draft property(String name, String value) {
            userProperties.put(name, value);
            return this;
        }

        /**
         * Returns the message's id. A server that is away or full is tried again until {@code sluice.publish-timeout}. So is
         * a publish that got no answer, if it has an idempotency key.
         *
         * @throws SluicePublishException with the cause, also if no queue or subscriber matches the topic
         */
        public String publish() {
            Map<String, Object> body = new LinkedHashMap<>(fields);
            body.put("properties", Map.of("user_properties", userProperties));
            // The trace goes in headers. In the body, it would make each repeat differ from the first request.
            Map<String, String> headers = new LinkedHashMap<>();
            SenderContext<Map<String, String>> context =
                    new SenderContext<>((unused, name, value) -> headers.put(name, value), Kind.PRODUCER);
            context.setCarrier(headers);
            Supplier<String> post = () -> publisher.post(body, headers, idempotencyKey);
            return requireNonNull(Observation.createNotStarted("sluice.publish", () -> context, observations)
                    .observe(post));
        }
    }

    private final RestPublisher publisher;
    private final JsonMapping json;
    private final ObservationRegistry observations;

    SluiceTemplate(RestPublisher publisher, JsonMapping json, ObservationRegistry observations) {
        this.publisher = publisher;
        this.json = json;
        this.observations = observations;
    }

    /** As {@link Draft#publish}, for a message with nothing but a topic and a payload. */
    public String publish(String topic, Object payload) {
        return message(topic, payload).publish();
    }

    public Draft message(String topic, Object payload) {
        try {
            return new Draft(
                    topic,
                    payload instanceof byte[] bytes
                            ? bytes
                            : payload instanceof String text ? text.getBytes(UTF_8) : json.write(payload));
        } catch (IOException e) {
            throw new IllegalArgumentException("The payload cannot be written as JSON: " + e.getMessage(), e);
        }
    }
}
