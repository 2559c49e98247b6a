package sluice.engine.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.queue.delivery.MessageId;
import sluice.queue.log.StoredMessage;

/**
 * An exported dead letter, as it comes back. A null part stays as it is stored, and so does all that an envelope does not show.
 *
 * @param deadAtMs when it had died as of the export
 * @param key only for finding that it was changed
 */
public record LetterEdit(
        MessageId id,
        @Nullable Long deadAtMs,
        @Nullable String key,
        @Nullable Long eventTimeMs,
        @Nullable String topic,
        byte @Nullable [] payload,
        @Nullable String responseTopic,
        byte @Nullable [] correlationData,
        @Nullable List<MessageProperties.UserProperty> userProperties) {

    long eventTimeOf(StoredMessage stored) {
        return eventTimeMs == null ? stored.eventTimeMs() : eventTimeMs;
    }

    Message applyTo(Message old) {
        MessageProperties properties = old.properties();
        return new Message(
                topic == null ? old.topic() : topic,
                payload == null ? old.payload() : payload,
                old.qos(),
                old.retain(),
                old.sender(),
                new MessageProperties(
                        payloadFormat(properties),
                        properties.expirySeconds(),
                        properties.contentType(),
                        responseTopic == null ? properties.responseTopic() : responseTopic,
                        correlationData == null ? properties.correlationData() : correlationData,
                        userPropertiesOver(properties)),
                old.sourceId(),
                old.origin(),
                old.upstreamAtMs());
    }

    boolean changes(StoredMessage stored) {
        Message old = stored.message();
        Message edited = applyTo(old);
        return eventTimeOf(stored) != stored.eventTimeMs()
                || !edited.topic().equals(old.topic())
                || !Arrays.equals(edited.payload(), old.payload())
                || !Objects.equals(
                        edited.properties().responseTopic(), old.properties().responseTopic())
                || !Arrays.equals(
                        edited.properties().correlationData(), old.properties().correlationData())
                || !edited.properties().userProperties().equals(old.properties().userProperties());
    }

    /** A client may refuse a message that is marked as UTF-8 and is not. */
    private int payloadFormat(MessageProperties old) {
        boolean binary = payload != null && !Arrays.equals(payload, new String(payload, UTF_8).getBytes(UTF_8));
        return binary ? Math.min(0, old.payloadFormat()) : old.payloadFormat();
    }

    /** An envelope shows a repeated name once, so a name whose value is unchanged keeps all its values, in their order. */
    private List<MessageProperties.UserProperty> userPropertiesOver(MessageProperties old) {
        if (userProperties == null) {
            return old.userProperties();
        }
        Map<String, String> shown = new HashMap<>();
        old.userProperties().forEach(property -> shown.put(property.name(), property.value()));
        Set<String> unchanged = userProperties.stream()
                .filter(property -> property.value().equals(shown.get(property.name())))
                .map(MessageProperties.UserProperty::name)
                .collect(Collectors.toSet());
        return Stream.concat(
                        old.userProperties().stream().filter(property -> unchanged.contains(property.name())),
                        userProperties.stream().filter(property -> !unchanged.contains(property.name())))
                .toList();
    }
}
