package sluice.sink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.expr.EvaluationException;
import sluice.expr.Expression;
import sluice.expr.JsonPayload;
import sluice.expr.MessageScope;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Envelope;
import sluice.setting.Fields;
import sluice.setting.Text;

/** A named value that an expression takes from each message: a column, a tag, a field or a topic. */
public record Mapping(String name, Expression expression) {
    private static final Pattern NUMBER =
            Pattern.compile("[-+]?(\\d{1,100}(\\.\\d{0,100})?|\\.\\d{1,100})([eE][-+]?\\d{1,3})?");

    /** What {@link #scope} gives. */
    private static final List<String> VARIABLES = List.of(
            "payload",
            "message",
            "id",
            "dedupe_id",
            "queue",
            "offset",
            "topic",
            "key",
            "clientid",
            "qos",
            "user_properties",
            "response_topic",
            "correlation_data",
            "correlation_data_encoding",
            "received_at",
            "event_time",
            "attempt");

    private static final List<String> ROW_VARIABLES =
            Stream.concat(VARIABLES.stream(), Stream.of("item", "index")).toList();

    /** The entries of an object such as {@code columns}, by name. */
    public static List<Mapping> all(Fields in, String object) {
        Fields entries = in.object(object);
        return entries.names().stream()
                .map(name -> required(entries, name, rowVariables(in)))
                .toList();
    }

    public static @Nullable Mapping optional(Fields in, String name) {
        return in.has(name) ? required(in, name, name.equals(ForEach.SETTING) ? VARIABLES : rowVariables(in)) : null;
    }

    private static List<String> rowVariables(Fields sink) {
        return sink.has(ForEach.SETTING) ? ROW_VARIABLES : VARIABLES;
    }

    /** A misspelt variable would be a missing value in every message, and nothing would say so. */
    private static Mapping required(Fields in, String name, List<String> variables) {
        return new Mapping(
                name, in.parsed(name, source -> Expression.compile(source).checkVariables(variables)));
    }

    /** A list of names that must each be among those mapped in {@code object}. */
    public static Set<String> subset(Fields in, String list, String object) {
        List<String> mapped = in.object(object).names();
        return Set.copyOf(in.list(list, name -> {
            if (!mapped.contains(name)) {
                throw new IllegalArgumentException(
                        Text.quote(name) + " is not one of the " + object + "." + Text.didYouMean(name, mapped));
            }
            return name;
        }));
    }

    /** The message, its payload and its envelope's fields. */
    public static MessageScope scope(Delivery delivery, ZoneId zone) {
        return new MessageScope(delivery.stored().message(), delivery.stored().receivedAtMs(), zone)
                .bind(Envelope.of(delivery));
    }

    /** What a {@code payload_expression} gives; without one, the payload in the group's format. */
    public static byte[] payload(@Nullable Mapping chosen, Delivery delivery, ZoneId zone) throws BadMessage {
        return chosen == null ? delivery.payload() : bytes(chosen.requiredValue(scope(delivery, zone)));
    }

    /** Null if it is missing or null. */
    public @Nullable JsonNode value(MessageScope scope) throws BadMessage {
        JsonNode value;
        try {
            value = expression.evaluate(scope);
        } catch (EvaluationException e) {
            throw failure(String.valueOf(e.getMessage()), scope);
        }
        // coalesce finds nothing in a payload that has no fields, which must not pass for an absent value.
        if (isEmptyText(value) && readsPayload() && !fits(scope.payload())) {
            throw failure(
                    Objects.requireNonNullElse(scope.payload().problem(), "the payload is not a JSON object"), scope);
        }
        return value.isMissingNode() || value.isNull() ? null : value;
    }

    private BadMessage failure(String problem, MessageScope scope) {
        if (!readsPayload()) {
            return bad(problem);
        }
        JsonPayload payload = scope.payload();
        if (payload.problem() == null && payload.whole() == null) {
            return BadMessage.empty();
        }
        return payload.problem() == null && fits(payload) ? bad(problem) : BadMessage.unreadable(name + ": " + problem);
    }

    /** Whether the payload has the shape that the expression reads: an object, or an array if it names no key. */
    private boolean fits(JsonPayload payload) {
        return payload.hasFields() || (payload.whole() instanceof ArrayNode && !expression.readsKeyOf("payload"));
    }

    private boolean readsPayload() {
        return expression.variables().contains("payload");
    }

    public JsonNode requiredValue(MessageScope scope) throws BadMessage {
        JsonNode value = value(scope);
        if (value == null) {
            throw bad("a value is required, but the message has no " + expression);
        }
        return value;
    }

    /** Devices write it for a reading that they lack, and {@code coalesce} gives it when it finds nothing. */
    public static boolean isEmptyText(JsonNode value) {
        return value.isTextual() && value.asText().isEmpty();
    }

    /** Objects and arrays are written as JSON. */
    public String text(JsonNode value) throws BadMessage {
        if (value.isBinary()) {
            throw bad("the value is not UTF-8 text");
        }
        return plainText(value);
    }

    /** Devices write numbers as strings too. */
    public BigDecimal number(JsonNode value) throws BadMessage {
        if (value.isNumber()) {
            return value.decimalValue();
        }
        String text = value.isTextual() ? value.asText().strip() : "";
        if (!NUMBER.matcher(text).matches()) {
            throw isNot("a number", value);
        }
        return new BigDecimal(text);
    }

    public BigDecimal whole(JsonNode value) throws BadMessage {
        BigDecimal number = number(value);
        if (number.scale() > 0 && number.stripTrailingZeros().scale() > 0) {
            throw isNot("a whole number", value);
        }
        return number;
    }

    public boolean truth(JsonNode value) throws BadMessage {
        return switch (value.asText().strip().toLowerCase(Locale.ROOT)) {
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw isNot("true, false, 1 or 0", value);
        };
    }

    public static byte[] bytes(JsonNode value) {
        return value instanceof BinaryNode binary
                ? binary.binaryValue()
                : plainText(value).getBytes(UTF_8);
    }

    private static String plainText(JsonNode value) {
        if (value.isBigDecimal()) {
            return value.decimalValue().toPlainString();
        }
        return value.isContainerNode() ? value.toString() : value.asText();
    }

    public BadMessage bad(String problem) {
        return new BadMessage(name + ": " + problem);
    }

    public BadMessage isNot(String wanted, JsonNode value) {
        return bad(Text.quote(plainText(value)) + " is not " + wanted);
    }
}
