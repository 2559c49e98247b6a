package sluice.mqtt.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;
import sluice.message.MessageProperties;
import sluice.record.ByteWriter;

/** Writes MQTT's data types. Fields are gathered in an array, since each small write to a socket's buffer costs far more. */
final class Encoding {
    static final int MAX_VARIABLE_INT = 268_435_455;

    private Encoding() {}

    /** The size of something that is preceded by its length. */
    static int withLength(int bytes) {
        return bytes + (bytes < 1 << 7 ? 1 : bytes < 1 << 14 ? 2 : bytes < 1 << 21 ? 3 : 4);
    }

    static ByteWriter twoBytes(ByteWriter out, int value) {
        return out.putByte(value >> 8).putByte(value);
    }

    static void binary(ByteWriter out, byte[] value) {
        twoBytes(out, value.length).putRaw(value, 0, value.length);
    }

    /** Writes nothing for null. */
    static void property(ByteWriter out, Property property, @Nullable Object value) {
        if (value == null) {
            return;
        }
        out.putByte(property.id);
        switch (property.type) {
            case FLAG -> out.putByte(((Number) value).intValue());
            case SHORT -> twoBytes(out, ((Number) value).intValue());
            case INT -> out.putInt(((Number) value).intValue());
            case VARIABLE_INT -> out.putVar(((Number) value).intValue());
            case TEXT -> binary(out, ((String) value).getBytes(UTF_8));
            case BINARY -> binary(out, (byte[]) value);
            case PAIR -> {
                binary(out, ((MessageProperties.UserProperty) value).name().getBytes(UTF_8));
                binary(out, ((MessageProperties.UserProperty) value).value().getBytes(UTF_8));
            }
        }
    }
}
