package sluice.sink.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import sluice.expr.MessageScope;
import sluice.queue.delivery.Delivery;
import sluice.queue.log.StoredMessage;
import sluice.setting.Fields;
import sluice.setting.Text;
import sluice.sink.BadMessage;
import sluice.sink.Mapping;

/** Makes one line of line protocol from a message. */
final class LineFormat {
    private static final long NANOS_PER_MS = 1_000_000;
    private static final Pattern SPECIAL = Pattern.compile("[,= ]");

    /** The protocol has no way to write these in a name or a tag. */
    private static final Pattern UNWRITABLE = Pattern.compile("[\\r\\n]|\\\\([,= ]|$)");

    private final String measurement;
    private final List<Mapping> tags;
    private final List<Mapping> fields;
    private final Set<String> integers;
    private final Set<String> strings;
    private final Set<String> booleans;

    LineFormat(Fields in) {
        checkName(in, "measurement", in.text("measurement"));
        measurement = in.text("measurement").replaceAll("[, ]", "\\\\$0");
        tags = Mapping.all(in, "tags");
        fields = Mapping.all(in, "fields");
        tags.forEach(tag -> checkName(in, "tags", tag.name()));
        fields.forEach(field -> checkName(in, "fields", field.name()));
        if (fields.isEmpty()) {
            throw in.bad(
                    "fields",
                    "must map at least one field to an expression, such as { temperature = \"payload.temperature\" }.");
        }
        integers = Mapping.subset(in, "integer_fields", "fields");
        strings = Mapping.subset(in, "string_fields", "fields");
        booleans = Mapping.subset(in, "boolean_fields", "fields");
    }

    private static void checkName(Fields in, String setting, String name) {
        if (name.isEmpty()
                || name.equals("time")
                || name.startsWith("#")
                || UNWRITABLE.matcher(name).find()) {
            throw in.bad(setting, "InfluxDB cannot take the name " + Text.quote(name) + ".");
        }
    }

    String line(Delivery delivery, ZoneId zone) throws BadMessage {
        MessageScope scope = Mapping.scope(delivery, zone);
        StringBuilder line = new StringBuilder(measurement);
        for (Mapping tag : tags) {
            JsonNode value = tag.value(scope);
            String text = value == null ? "" : tag.text(value);
            if (UNWRITABLE.matcher(text).find()) {
                throw tag.bad(
                        "a tag cannot hold a line break, or a backslash at its end or before a comma, space or =");
            }
            if (!text.isEmpty()) {
                line.append(',').append(escape(tag.name())).append('=').append(escape(text));
            }
        }
        char separator = ' ';
        for (Mapping field : fields) {
            JsonNode value = field.value(scope);
            if (value != null && (!Mapping.isEmptyText(value) || strings.contains(field.name()))) {
                line.append(separator).append(escape(field.name())).append('=').append(literal(field, value));
                separator = ',';
            }
        }
        if (separator == ' ') {
            throw new BadMessage("the message has none of the sink's fields, and a point needs one");
        }
        return line + " " + timeNs(delivery.stored(), line.toString()) + "\n";
    }

    /**
     * A point replaces one with the same tags and time, so different readings of one millisecond get different
     * nanoseconds. A reading that a device sends twice with its own time stays one point.
     */
    private static long timeNs(StoredMessage stored, String point) {
        long apart = stored.offset();
        if (stored.eventTimeMs() != stored.message().publishedAtMs(stored.receivedAtMs())) {
            CRC32 checksum = new CRC32();
            checksum.update((stored.message().topic() + "\n" + point).getBytes(UTF_8));
            apart = checksum.getValue();
        }
        return stored.eventTimeMs() * NANOS_PER_MS + apart % NANOS_PER_MS;
    }

    /** InfluxDB takes a field's type from its first value, so one stray string would get every later number refused. */
    private String literal(Mapping field, JsonNode value) throws BadMessage {
        if (strings.contains(field.name())) {
            String text = field.text(value);
            if (text.indexOf('\n') >= 0) {
                throw field.bad("line protocol cannot carry a line break");
            }
            return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
        }
        if (booleans.contains(field.name())) {
            return String.valueOf(field.truth(value));
        }
        return integers.contains(field.name())
                ? field.whole(value).toBigInteger() + "i"
                : field.number(value).toString();
    }

    private static String escape(String name) {
        return SPECIAL.matcher(name).replaceAll("\\\\$0");
    }
}
