package sluice.expr;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.POJONode;
import java.io.IOException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Text;

/**
 * A payload read as JSON, the way devices write it. Every key, id, event time and column is read as this class reads it.
 * Where a field cannot be read, the tree holds a {@link Flaw} in its place, so the other fields stay usable.
 */
public final class JsonPayload {
    /** Bounds the memory that a tree takes. */
    static final int MAX_TOKENS = 500_000;

    static final String BEYOND_LIMITS =
            "it is beyond the limits of " + Json.MAX_DEPTH + " levels, 500,000 tokens and 1,000 digits in a number";

    static final ObjectReader READER = new ObjectMapper(JsonFactory.builder()
                    .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
                    .enable(
                            JsonReadFeature.ALLOW_SINGLE_QUOTES,
                            JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES,
                            JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS,
                            JsonReadFeature.ALLOW_TRAILING_COMMA,
                            JsonReadFeature.ALLOW_JAVA_COMMENTS,
                            JsonReadFeature.ALLOW_LEADING_ZEROS_FOR_NUMBERS,
                            JsonReadFeature.ALLOW_LEADING_PLUS_SIGN_FOR_NUMBERS,
                            JsonReadFeature.ALLOW_LEADING_DECIMAL_POINT_FOR_NUMBERS,
                            JsonReadFeature.ALLOW_TRAILING_DECIMAL_POINT_FOR_NUMBERS)
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(Json.MAX_DEPTH)
                            .maxTokenCount(MAX_TOKENS)
                            .build())
                    .build())
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .configure(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES, false)
            .readerFor(JsonNode.class);

    /** On bytes read as Latin-1, so the byte order mark is three characters. */
    private static final Pattern OBJECT_START = Pattern.compile("(?:\u00EF\u00BB\u00BF)?[\\s\\x00]*+\\{");

    private static final Pattern SECOND_VALUE = Pattern.compile("[\\s\\x00,;]*+[{\\[]");

    /** Text such as {@code 007}, {@code +32} or {@code 'a'} is text when it stands alone, and keeps its spelling. */
    private static final Pattern LOOSE_SCALAR = Pattern.compile("\\s*+(?:['+./]|-?0\\d|-?\\d++\\.(?!\\d))");

    /**
     * A part of a payload that cannot be read.
     *
     * @param at its offset in bytes
     */
    record Flaw(byte[] payload, int at, String cause) {
        static @Nullable Flaw of(@Nullable JsonNode node) {
            return node instanceof POJONode holder ? (Flaw) holder.getPojo() : null;
        }

        String reason() {
            String before = new String(payload, 0, at, UTF_8);
            long line = 1 + before.chars().filter(c -> c == '\n').count();
            int column = 1 + before.codePointCount(before.lastIndexOf('\n') + 1, before.length());
            return "the payload cannot be read as JSON at line " + line + ", column " + column + ": " + cause;
        }
    }

    private final JsonNode root;
    private final @Nullable Flaw firstFlaw;

    JsonPayload(JsonNode root, @Nullable Flaw firstFlaw) {
        this.root = root;
        this.firstFlaw = firstFlaw;
    }

    public static JsonPayload read(byte[] bytes) {
        try (JsonParser parser = READER.createParser(bytes)) {
            JsonNode root = READER.readTree(parser);
            if (root == null) {
                return new JsonPayload(MissingNode.getInstance(), null);
            }
            if (!root.isContainerNode()
                    && LOOSE_SCALAR.matcher(new String(bytes, ISO_8859_1)).lookingAt()) {
                return notJson(bytes, 0);
            }
            // Jackson gives no byte offset for UTF-16, and finds anything that follows the value by itself.
            int end = (int) parser.currentLocation().getByteOffset();
            if (end < 0) {
                return parser.nextToken() == null ? new JsonPayload(root, null) : notJson(bytes, 0);
            }
            return new JsonPayload(root, null).endingAt(bytes, Math.min(end, bytes.length));
        } catch (IOException | NumberFormatException e) {
            String text = new String(bytes, ISO_8859_1);
            Matcher start = OBJECT_START.matcher(text);
            if (start.lookingAt()) {
                return new FieldByField(bytes, text).read(start.end() - 1);
            }
            if (e instanceof StreamConstraintsException) {
                return unreadable(new Flaw(bytes, 0, BEYOND_LIMITS));
            }
            boolean inArray = text.stripLeading().startsWith("[");
            return notJson(
                    bytes,
                    inArray && e instanceof JsonProcessingException located && located.getLocation() != null
                            ? (int) Math.max(0, Math.min(located.getLocation().getByteOffset(), bytes.length) - 1)
                            : 0);
        }
    }

    /** Judges what follows the JSON value. C strings end in a NUL, and their buffers may hold anything after it. */
    JsonPayload endingAt(byte[] bytes, int end) {
        if (end == bytes.length) {
            return this;
        }
        String rest = new String(bytes, end, bytes.length - end, ISO_8859_1);
        Matcher second = SECOND_VALUE.matcher(rest);
        if (root.isContainerNode() && second.lookingAt()) {
            // To read the first value alone would lose the others in silence.
            return unreadable(new Flaw(bytes, end + second.end() - 1, "a second JSON value starts there"));
        }
        if (rest.trim().isEmpty() || (root.isObject() && rest.stripLeading().charAt(0) == 0)) {
            return this;
        }
        if (!root.isObject()) {
            return notJson(bytes, 0);
        }
        Flaw flaw = new Flaw(bytes, end, excerpt(bytes, end, bytes.length) + " follows the object");
        if (rest.contains(":")) {
            FieldByField.mayHideFields(root, flaw);
        }
        return new JsonPayload(root, firstFlaw == null ? flaw : firstFlaw);
    }

    private static JsonPayload notJson(byte[] bytes, int at) {
        return unreadable(new Flaw(bytes, at, "it has " + excerpt(bytes, at, bytes.length)));
    }

    private static JsonPayload unreadable(Flaw flaw) {
        return new JsonPayload(MissingNode.getInstance(), flaw);
    }

    static String excerpt(byte[] bytes, int from, int to) {
        return Text.quote(Text.cut(new String(bytes, from, Math.min(to - from, 200), UTF_8).strip(), 40));
    }

    /** The payload's value; null if it is empty or any part of it cannot be read. */
    public @Nullable JsonNode whole() {
        return firstFlaw != null || root.isMissingNode() ? null : root;
    }

    /** Where and why the payload is first unreadable; null if it is empty or all of it can be read. */
    public @Nullable String problem() {
        return firstFlaw == null ? null : firstFlaw.reason();
    }

    /** Whether it is an object, flawed or not. */
    public boolean hasFields() {
        return root.isObject();
    }

    /** A top-level field; a missing node if there is none or it cannot be read. */
    JsonNode field(String name) {
        JsonNode field = root.path(name);
        return field.isPojo() ? MissingNode.getInstance() : field;
    }

    /**
     * The value at a path of keys, or a missing node if the payload is an object that surely lacks it.
     *
     * @throws EvaluationException if the payload is no object, or a flaw is in the way
     */
    JsonNode at(List<String> keys) throws EvaluationException {
        if (firstFlaw != null && (keys.isEmpty() || root.isMissingNode())) {
            throw EvaluationException.unreadable(firstFlaw.reason());
        }
        if (root.isMissingNode()) {
            throw EvaluationException.unreadable("the payload is empty");
        }
        if (!root.isObject() && !keys.isEmpty()) {
            throw EvaluationException.unreadable("the payload is a JSON " + Fields.word(root.getNodeType())
                    + ", not an object with the field " + Text.quote(keys.get(0)));
        }
        JsonNode node = root;
        for (String key : keys) {
            Flaw hiding = node.has(key) ? null : Flaw.of(node.get(FieldByField.HIDDEN_FIELDS));
            if (hiding != null) {
                // The field may well be there, so coalesce must not take it for absent and choose another.
                throw new EvaluationException(hiding.reason());
            }
            node = node.path(key);
            Flaw flaw = Flaw.of(node);
            if (flaw != null) {
                throw EvaluationException.unreadable(flaw.reason());
            }
        }
        return node;
    }
}
