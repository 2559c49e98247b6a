package sluice.mqtt.wire;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.message.MessageLimits;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.Topics;
import sluice.setting.Fields;

/** The properties of one packet from a client. */
public final class Properties {
    static final Properties NONE = new Properties();

    private final Map<Property, Object> values = new EnumMap<>(Property.class);
    private final List<UserProperty> userProperties = new ArrayList<>(0);

    private Properties() {}

    /** @param allowed in this packet, beside user properties */
    static Properties read(Input in, Set<Property> allowed) {
        int length = in.variableInt();
        if (length == 0) {
            return NONE;
        }
        Properties properties = new Properties();
        for (Input section = in.section(length); section.hasMore(); ) {
            int id = section.variableInt();
            Property property = Property.of(id);
            if (property == null || !(property == Property.USER_PROPERTY || allowed.contains(property))) {
                throw Violation.malformed("This packet cannot have the property 0x" + Integer.toHexString(id) + ".");
            }
            properties.add(property, value(property, section));
        }
        return properties;
    }

    private static Object value(Property property, Input in) {
        return switch (property.type) {
            case FLAG -> (long) in.oneByte();
            case SHORT -> (long) in.twoBytes();
            case INT -> in.fourBytes();
            case VARIABLE_INT -> (long) in.variableInt();
            case TEXT -> in.text();
            case BINARY -> in.binary();
            case PAIR -> new UserProperty(in.text(), in.text());
        };
    }

    private void add(Property property, Object value) {
        if (value instanceof UserProperty pair) {
            userProperties.add(pair);
            if (userProperties.size() > MessageLimits.MAX_USER_PROPERTIES) {
                throw new Violation(
                        Reason.QUOTA_EXCEEDED,
                        "A packet may have " + MessageLimits.MAX_USER_PROPERTIES + " user properties at most.");
            }
        } else if (values.put(property, value) != null) {
            throw Violation.protocolError("The property " + Fields.word(property) + " appears twice.");
        } else if (value instanceof Long number
                && (number == 0 ? property.forbidsZero() : number > 1 && property.type == Property.Type.FLAG)) {
            throw Violation.protocolError("The property " + Fields.word(property) + " cannot be " + number + ".");
        }
    }

    public boolean has(Property property) {
        return values.containsKey(property);
    }

    /** The user property of that name, if it is a number from 1 to 999,999. */
    int userNumber(String name, int fallback) {
        return userProperties.stream()
                .filter(pair -> pair.name().equals(name) && pair.value().matches("[1-9]\\d{0,5}"))
                .mapToInt(pair -> Integer.parseInt(pair.value()))
                .findFirst()
                .orElse(fallback);
    }

    public long number(Property property, long fallback) {
        return values.get(property) instanceof Long number ? number : fallback;
    }

    public @Nullable String text(Property property) {
        return (String) values.get(property);
    }

    /** Those that travel with a message. */
    MessageProperties ofMessage() {
        if (values.isEmpty() && userProperties.isEmpty()) {
            return MessageProperties.NONE;
        }
        String responseTopic = text(Property.RESPONSE_TOPIC);
        String problem = responseTopic == null ? null : Topics.problemWithName(responseTopic);
        if (problem != null) {
            throw Violation.protocolError("The Response Topic is not valid: " + problem + ".");
        }
        return new MessageProperties(
                (int) number(Property.PAYLOAD_FORMAT, MessageProperties.ABSENT),
                number(Property.MESSAGE_EXPIRY, MessageProperties.ABSENT),
                text(Property.CONTENT_TYPE),
                responseTopic,
                (byte[]) values.get(Property.CORRELATION_DATA),
                userProperties);
    }
}
