package sluice.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The MQTT 5 properties that travel with a message.
 *
 * @param payloadFormat the Payload Format Indicator, or {@link #ABSENT}
 * @param expirySeconds the Message Expiry Interval, or {@link #ABSENT}
 */
public record MessageProperties(
        int payloadFormat,
        long expirySeconds,
        @Nullable String contentType,
        @Nullable String responseTopic,
        byte @Nullable [] correlationData,
        List<UserProperty> userProperties) {

    public record UserProperty(String name, String value) {}

    public static final int ABSENT = -1;
    public static final MessageProperties NONE = new MessageProperties(ABSENT, ABSENT, null, null, null, List.of());

    public boolean isEmpty() {
        return payloadFormat == ABSENT
                && expirySeconds == ABSENT
                && contentType == null
                && responseTopic == null
                && correlationData == null
                && userProperties.isEmpty();
    }

    public MessageProperties withUserProperties(List<UserProperty> others) {
        return new MessageProperties(payloadFormat, expirySeconds, contentType, responseTopic, correlationData, others);
    }

    /** The last value of that name. */
    public @Nullable String userProperty(String name) {
        for (int i = userProperties.size() - 1; i >= 0; i--) {
            if (userProperties.get(i).name().equals(name)) {
                return userProperties.get(i).value();
            }
        }
        return null;
    }

    /** What they take in a PUBLISH packet. */
    public int wireBytes() {
        if (isEmpty()) {
            return 0;
        }
        int bytes = (payloadFormat == ABSENT ? 0 : 2) + (expirySeconds == ABSENT ? 0 : 5);
        bytes += wireBytes(contentType) + wireBytes(responseTopic);
        bytes += correlationData == null ? 0 : 3 + correlationData.length;
        for (UserProperty property : userProperties) {
            bytes += wireBytes(property.name()) + wireBytes(property.value()) - 1;
        }
        return bytes;
    }

    private static int wireBytes(@Nullable String text) {
        return text == null ? 0 : 3 + text.getBytes(UTF_8).length;
    }
}
