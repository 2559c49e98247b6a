package sluice.setting;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Pattern;

/** JSON trees: reading within limits, writing, and merge patches (RFC 7396). */
public final class Json {
    public static final int MAX_DEPTH = 128;

    public static final ObjectMapper MAPPER = new ObjectMapper(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxNestingDepth(MAX_DEPTH)
                            .build())
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

    /** Jackson's messages advise on its own settings, which users cannot change. */
    private static final Pattern JACKSON_SETTINGS = Pattern.compile(
            "(?i)[:,]? \\(?(?:consider )?enabl(?:e|ing) `.*|, from `[^`]*`| \\(not recognized as one since Feature.*"
                    + "| \\(bound as `.*");

    private Json() {}

    public static ObjectNode object() {
        return JsonNodeFactory.instance.objectNode();
    }

    /** @throws Refusal if the bytes are not JSON */
    public static JsonNode read(byte[] bytes) {
        try {
            return MAPPER.readTree(bytes);
        } catch (JsonProcessingException e) {
            throw malformed(e);
        } catch (IOException e) {
            throw Refusal.badRequest("Malformed JSON: " + e.getMessage());
        }
    }

    public static Refusal malformed(JsonProcessingException e) {
        JsonLocation at = e.getLocation();
        String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
        String cause = JACKSON_SETTINGS
                .matcher(e.getOriginalMessage().replaceAll("\\[Source: [^;]*; ([^]]*)]", "$1"))
                .replaceAll("");
        return Refusal.badRequest("Malformed JSON" + where + ": " + Text.cut(cause, 300));
    }

    public static byte[] write(JsonNode tree) {
        try {
            return MAPPER.writeValueAsBytes(tree);
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Omitted fields stay, objects merge, and null removes a field. Neither argument changes. */
    public static JsonNode merge(JsonNode target, JsonNode patch) {
        if (!patch.isObject()) {
            return patch;
        }
        ObjectNode merged = target instanceof ObjectNode fields ? fields.deepCopy() : object();
        for (Map.Entry<String, JsonNode> field : patch.properties()) {
            if (field.getValue().isNull()) {
                merged.remove(field.getKey());
            } else {
                merged.set(field.getKey(), merge(merged.path(field.getKey()), field.getValue()));
            }
        }
        return merged;
    }

    /** The merge patch that turns one object into the other. */
    public static ObjectNode diff(JsonNode before, JsonNode after) {
        ObjectNode patch = object();
        before.properties().stream()
                .filter(field -> !after.has(field.getKey()))
                .forEach(field -> patch.putNull(field.getKey()));
        for (Map.Entry<String, JsonNode> field : after.properties()) {
            JsonNode old = before.path(field.getKey());
            if (!old.equals(field.getValue())) {
                boolean nested = old.isObject() && field.getValue().isObject();
                patch.set(field.getKey(), nested ? diff(old, field.getValue()) : field.getValue());
            }
        }
        return patch;
    }

    /** Writes a whole number without a fraction. */
    public static void putNumber(ObjectNode target, String field, double number) {
        if (number == Math.rint(number)) {
            target.put(field, (long) number);
        } else {
            target.put(field, number);
        }
    }
}
