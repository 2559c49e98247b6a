package sluice.sink.influx;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.ZoneId;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import sluice.expr.MessageScope;
import sluice.queue.delivery.Delivery;
import sluice.queue.log.StoredMessage;
import sluice.record.ShardId;
import sluice.setting.Fields;
import sluice.setting.Text;
import sluice.setting.Times;
import sluice.sink.BadMessage;
import sluice.sink.ForEach;
import sluice.sink.Mapping;
import sluice.sink.Rows;

/** Makes a line of line protocol from a message, or from each of its items. */
final class LineFormat {
    private static final long NANOS_PER_MS = 1_000_000;
    private static final Pattern SPECIAL = Pattern.compile("[,= ]");

    /** The protocol has no way to write these in a name or a tag. */
    private static final Pattern UNWRITABLE = Pattern.compile("[\\r\\n]|\\\\([,= ]|$)");

    /** Above the most items, and with no factor in common with the nanoseconds of a millisecond. */
    private static final long NANOS_PER_MESSAGE = ForEach.MAX_ITEMS + 7;

    /** The parts of a queue count their offsets side by side, so each shard's are moved far from the others'. */
    private static final long PLACES_PER_SHARD = 381_967;

    private final ForEach forEach;
    private final @Nullable Mapping time;
    private final String measurement;
    private final List<Mapping> tags;
    private final List<Mapping> fields;
    private final Set<String> integers;
    private final Set<String> strings;
    private final Set<String> booleans;

    LineFormat(Fields in) {
        checkName(in, "measurement", in.text("measurement"));
        measurement = in.text("measurement").replaceAll("[, ]", "\\\\$0");
        forEach = ForEach.parse(in);
        time = Mapping.optional(in, "time_expression");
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

    Rows<String> of(Delivery delivery, ZoneId zone) throws BadMessage {
        StoredMessage stored = delivery.stored();
        long place =
                stored.offset() + (long) ShardId.ofId(delivery.id().queueId(), ShardId.MAX_SHARDS) * PLACES_PER_SHARD;
        long firstItemNs = forEach.isOn() ? firstItemNs(stored, place) : 0;
        return forEach.rows(
                delivery,
                zone,
                (scope, index) -> {
                    String point = point(scope);
                    long timeNs;
                    if (time != null) {
                        timeNs = statedNs(time, scope, zone) + checksum(stored, point.getBytes(UTF_8)) % NANOS_PER_MS;
                    } else {
                        timeNs = stored.eventTimeMs() * NANOS_PER_MS
                                + (forEach.isOn() ? firstItemNs + index : apartNs(stored, place, point)) % NANOS_PER_MS;
                    }
                    return point + " " + timeNs + "\n";
                },
                line -> (long) ForEach.VALUE_BYTES + line.length());
    }

    private String point(MessageScope scope) throws BadMessage {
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
        return line.toString();
    }

    /**
     * A point replaces one with the same tags and time, so different readings of one millisecond get different
     * nanoseconds. A reading that a device sends twice with its own time stays one point.
     */
    private static long apartNs(StoredMessage stored, long place, String point) {
        return hasOwnTime(stored) ? checksum(stored, point.getBytes(UTF_8)) : place;
    }

    /** As {@link #apartNs}. Items take the nanoseconds that follow, so that none replaces another. */
    private static long firstItemNs(StoredMessage stored, long place) {
        return hasOwnTime(stored) ? checksum(stored, stored.message().payload()) : place * NANOS_PER_MESSAGE;
    }

    private static boolean hasOwnTime(StoredMessage stored) {
        return stored.eventTimeMs() != stored.message().publishedAtMs(stored.receivedAtMs());
    }

    private static long checksum(StoredMessage stored, byte[] content) {
        CRC32 checksum = new CRC32();
        checksum.update((stored.message().topic() + "\n").getBytes(UTF_8));
        checksum.update(content);
        return checksum.getValue();
    }

    private static long statedNs(Mapping time, MessageScope scope, ZoneId zone) throws BadMessage {
        String written = time.text(time.requiredValue(scope));
        try {
            return Math.multiplyExact(
                    Times.read(written, zone, scope.message().publishedAtMs(scope.receivedAtMs()))
                            .toEpochMilli(),
                    NANOS_PER_MS);
        } catch (IllegalArgumentException e) {
            throw time.bad(String.valueOf(e.getMessage()));
        } catch (ArithmeticException e) {
            throw time.bad(Text.quote(written) + " is outside the years that InfluxDB holds");
        }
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
