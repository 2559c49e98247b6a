package sluice.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at one message.
 *
 * @param id the same on every attempt, so work can be made idempotent on it
 * @param key the key that the queue worked out, or null if it has none
 * @param attempt 1 the first time
 * @param properties the publisher's user properties, such as {@code traceparent}; of a repeated name, the last
 */
public record SluiceMessage(
        String id, String topic, @Nullable String key, int attempt, byte[] payload, Map<String, String> properties) {
    /**
     * The payload as UTF-8.
     *
     * @throws OutcomeException that rejects the message, if it is not UTF-8
     */
    public String text() {
        try {
            return UTF_8.newDecoder().decode(ByteBuffer.wrap(payload)).toString();
        } catch (CharacterCodingException e) {
            throw new OutcomeException(SluiceOutcome.REJECT, "The payload is not UTF-8 text.", e);
        }
    }
}
