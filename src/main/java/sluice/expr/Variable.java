package sluice.expr;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A path of object keys. */
final class Variable implements Term {
    private final String written;
    private final List<String> path;
    private final List<String> pathBytes;

    private final int position;

    /** @param position where it begins in the expression */
    Variable(String written, List<String> path, int position) {
        this.position = position;
        this.written = written;
        this.path = List.copyOf(path);
        this.pathBytes = path.stream().map(Bytes::of).toList();
    }

    List<String> path() {
        return path;
    }

    int position() {
        return position;
    }

    boolean isRawPayload() {
        return path.equals(List.of("message", "payload"));
    }

    /** Variform reads a null as the empty string. */
    @Override
    public Object evaluate(Evaluation run) throws EvaluationException {
        Object value = read(run);
        return value == Values.Nothing.NULL ? "" : value;
    }

    @Override
    public Object read(Evaluation run) throws EvaluationException {
        MessageScope scope = run.scope();
        Object value = null;
        if (scope != null && path.get(0).equals("message")) {
            value = inMessage(scope);
        } else if (scope != null && path.get(0).equals("payload") && !isPayloadAsText(scope)) {
            JsonNode plain = path.size() == 2 ? scope.plainField(path.get(1)) : null;
            value = valueOf(plain != null ? plain : scope.payload().at(path.subList(1, path.size())), run);
        } else if (scope != null && path.get(0).equals("payload") && isTextInBase64(scope)) {
            value = scope.field("payload");
        }
        if (value == null) {
            value = valueOf(inBindings(run), run);
        }
        if (value == null) {
            throw EvaluationException.unbound(written);
        }
        run.payFor(value);
        return value;
    }

    /** The value as JSON, unconverted if it is that already; a missing node if there is none. */
    JsonNode json(Evaluation run) throws EvaluationException {
        MessageScope scope = run.scope();
        if (scope != null && path.get(0).equals("message")) {
            return JsonValues.toJson(read(run));
        }
        return scope != null && path.get(0).equals("payload")
                ? scope.payload().at(path.subList(1, path.size()))
                : inBindings(run);
    }

    private @Nullable Object inMessage(MessageScope scope) {
        Object value = path.size() == 1 ? scope.fields() : scope.field(path.get(1));
        for (int i = 2; i < path.size(); i++) {
            value = value instanceof Map<?, ?> fields ? fields.get(pathBytes.get(i)) : null;
        }
        return value;
    }

    /** A sink binds {@code payload} to the text, for payloads that are not JSON. */
    private boolean isPayloadAsText(MessageScope scope) {
        return path.size() == 1
                && scope.payload().whole() == null
                && scope.bindings().has("payload");
    }

    /** An envelope has some large texts in base64, to keep its JSON small. A mapping is to get the text. */
    private static boolean isTextInBase64(MessageScope scope) {
        return scope.bindings().path("payload_encoding").asText().equals("base64")
                && Bytes.decode(Bytes.of(scope.message().payload())) != null;
    }

    private JsonNode inBindings(Evaluation run) {
        JsonNode node = run.bindings();
        for (String key : path) {
            node = node.path(key);
        }
        return node;
    }

    private static @Nullable Object valueOf(JsonNode node, Evaluation run) throws EvaluationException {
        return node.isMissingNode() ? null : JsonValues.fromJson(node, run);
    }
}
