package sluice.http.rest;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import sluice.setting.Fields;
import sluice.setting.Json;

/** A JSON Schema, as the OpenAPI document shows it. Each method returns a changed copy. */
public final class Schema {
    public static final Schema TEXT = of("string");
    public static final Schema INTEGER = of("integer");
    public static final Schema NUMBER = of("number");
    public static final Schema BOOLEAN = of("boolean");
    public static final Schema TIME = new Schema(TEXT.toJson().put("format", "date-time"));
    public static final Schema DURATION = anyOf(INTEGER, TEXT).about("Milliseconds, or text such as 30s or 1h30m");

    public static final Schema ZIP = new Schema(TEXT.toJson().put("contentMediaType", "application/zip"));

    /** An object with any fields. */
    public static final Schema MAP = of("object");

    private final ObjectNode json;

    private Schema(ObjectNode json) {
        this.json = json;
    }

    private static Schema of(String type) {
        return new Schema(Json.object().put("type", type));
    }

    /** An object with no fields but those that are added. */
    public static Schema object() {
        ObjectNode json = MAP.toJson();
        json.putObject("properties");
        return new Schema(json.put("additionalProperties", false));
    }

    public static Schema words(String... words) {
        ObjectNode json = TEXT.toJson();
        Stream.of(words).forEach(json.putArray("enum")::add);
        return new Schema(json);
    }

    public static Schema words(Class<? extends Enum<?>> type) {
        return words(Stream.of(type.getEnumConstants()).map(Fields::word).toArray(String[]::new));
    }

    public static Schema between(long min, long max) {
        return new Schema(INTEGER.toJson().put("minimum", min).put("maximum", max));
    }

    public static Schema anyOf(Schema... choices) {
        ObjectNode json = Json.object();
        Stream.of(choices).map(Schema::toJson).forEach(json.putArray("anyOf")::add);
        return new Schema(json);
    }

    public Schema list() {
        return new Schema(of("array").toJson().set("items", json));
    }

    /** An object whose names the user chooses, with values of this schema. */
    public Schema byName() {
        return new Schema(MAP.toJson().set("additionalProperties", json));
    }

    public Schema orNull() {
        return anyOf(this, of("null"));
    }

    /** For a feature that {@code false} turns off. */
    public Schema orFalse() {
        return anyOf(this, new Schema(BOOLEAN.toJson().put("const", false)));
    }

    public Schema about(String description) {
        return new Schema(toJson().put("description", description));
    }

    public Schema field(String name, Schema schema) {
        ObjectNode changed = toJson();
        changed.withObjectProperty("properties").set(name, schema.json);
        return new Schema(changed);
    }

    /** Adds several fields of one kind. */
    public Schema fields(Schema schema, String... names) {
        Schema changed = this;
        for (String name : names) {
            changed = changed.field(name, schema);
        }
        return changed;
    }

    public Schema required(String name, Schema schema) {
        return field(name, schema).requiring(name);
    }

    public Schema requiring(String... names) {
        ObjectNode changed = toJson();
        Stream.of(names).forEach(changed.withArrayProperty("required")::add);
        return new Schema(changed);
    }

    List<String> fieldNames() {
        return json.path("properties").propertyStream().map(Map.Entry::getKey).toList();
    }

    boolean hasList(String name) {
        return json.path("properties").path(name).has("items");
    }

    ObjectNode toJson() {
        return json.deepCopy();
    }
}
