package sluice.expr;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.message.Message;

/** What expressions can see of one message. It parses the payload at most once, and belongs to one thread. */
public final class MessageScope {
    private final Message message;
    private final long receivedAtMs;
    private final ZoneId zone;
    private JsonNode bindings = MissingNode.getInstance();
    private @Nullable JsonPayload payload;
    private @Nullable PlainFields plainFields;
    private boolean scanned;
    private @Nullable Map<String, Object> context;

    /** @param zone that of a time which names none */
    public MessageScope(Message message, long receivedAtMs, ZoneId zone) {
        this.message = message;
        this.receivedAtMs = receivedAtMs;
        this.zone = zone;
    }

    /** @param more an object of variables, which are read wherever the message and its payload have none */
    public MessageScope bind(JsonNode more) {
        bindings = more;
        return this;
    }

    ZoneId zone() {
        return zone;
    }

    public Message message() {
        return message;
    }

    public long receivedAtMs() {
        return receivedAtMs;
    }

    /** A top-level string, number or boolean of a JSON payload, as text; null if it is missing or empty. */
    public @Nullable String payloadField(String name) {
        JsonNode plain = plainField(name);
        JsonNode field = plain != null ? plain : payload().field(name);
        // Plain text is ASCII, so there is nothing to check in it.
        if (field.isIntegralNumber() || (plain != null && plain.isTextual())) {
            return field.asText().isEmpty() ? null : field.asText();
        }
        try {
            String text = field.isValueNode() ? Values.render(JsonValues.scalar(field)) : "";
            return text.isEmpty() ? null : text;
        } catch (EvaluationException outOfRange) {
            return null;
        }
    }

    /** A top-level field, or a missing node, found without building the payload's tree. Null if that takes the tree. */
    @Nullable
    JsonNode plainField(String name) {
        if (!scanned && payload == null) {
            scanned = true;
            plainFields = PlainFields.scan(message.payload());
        }
        return plainFields == null ? null : plainFields.field(name);
    }

    JsonNode bindings() {
        return bindings;
    }

    public JsonPayload payload() {
        if (payload == null) {
            payload = JsonPayload.read(message.payload());
        }
        return payload;
    }

    /** The value of {@code message.<name>}. The usual ones do not wait for the whole context to be built. */
    @Nullable
    Object field(String name) {
        return switch (name) {
            case "from" -> Bytes.of(message.sender().clientId());
            case "topic" -> Bytes.of(message.topic());
            case "payload" -> Bytes.of(message.payload());
            default -> context().get(name);
        };
    }

    /** The value of {@code message}. */
    Map<String, Object> fields() {
        Map<String, Object> fields = new HashMap<>(context());
        List.of("from", "topic", "payload").forEach(name -> fields.put(name, requireNonNull(field(name))));
        return fields;
    }

    private Map<String, Object> context() {
        if (context == null) {
            context = MessageContext.of(message, receivedAtMs);
        }
        return context;
    }
}
