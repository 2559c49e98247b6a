package sluice.setting;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Reads the fields of one JSON or HOCON object. A bad value throws a {@link Refusal} that names the field, and
 * {@link #finish} refuses any field that nobody asked for. A null counts as absent.
 */
public final class Fields {
    private static final Pattern INTEGER = Pattern.compile("-?\\d{1,18}");
    private static final Pattern NUMBER = Pattern.compile("-?\\d{0,18}\\.?\\d{1,20}([eE][-+]?\\d{1,3})?");

    private final JsonNode object;
    private final String path;
    private final Set<String> known = new LinkedHashSet<>();

    /** @param path where the object stands in its document, as a dotted path; empty at the top */
    public Fields(JsonNode object, String path) {
        if (!object.isObject() && !object.isMissingNode()) {
            String problem = "must be an object, but is " + Text.cut(object.toString(), 60) + ".";
            throw path.isEmpty() ? Refusal.badRequest("The body " + problem) : Refusal.badField(path, problem);
        }
        this.object = object;
        this.path = path;
    }

    /** The same object, with a value for a field if it is absent. Nothing has been asked of the copy yet. */
    public Fields withDefault(String name, String value) {
        ObjectNode copy = JsonNodeFactory.instance.objectNode();
        object.forEachEntry(copy::set);
        return new Fields(has(name) ? copy : copy.put(name, value), path);
    }

    /** The value as written; a missing node if absent. */
    public JsonNode raw(String name) {
        known.add(name);
        return object.hasNonNull(name) ? object.get(name) : JsonNodeFactory.instance.missingNode();
    }

    public boolean has(String name) {
        return !raw(name).isMissingNode();
    }

    public Fields object(String name) {
        return new Fields(raw(name), pathOf(name));
    }

    /** For a feature that is {@code true}, {@code false} or an object of settings; null when it is off. */
    public @Nullable Fields feature(String name, boolean onByDefault) {
        JsonNode value = raw(name);
        if (value.isMissingNode() ? !onByDefault : value.asText().equalsIgnoreCase("false")) {
            return null;
        }
        if (value.asText().equalsIgnoreCase("true")) {
            return new Fields(Json.object(), pathOf(name));
        }
        if (value.isValueNode()) {
            throw bad(name, "must be true, false or an object of settings.");
        }
        return object(name);
    }

    /** The names present, for an object whose keys the user chooses. */
    public List<String> names() {
        return object.properties().stream().map(Map.Entry::getKey).sorted().toList();
    }

    public @Nullable String optionalText(String name) {
        JsonNode value = raw(name);
        if (value.isContainerNode()) {
            throw bad(name, "must be text, not " + (value.isArray() ? "a list." : "an object."));
        }
        return value.isMissingNode() ? null : value.asText();
    }

    public String text(String name) {
        String text = optionalText(name);
        if (text == null) {
            String hint = misspelling(name);
            throw bad(
                    name,
                    hint.isEmpty()
                            ? Problem.REQUIRED.with()
                            : Problem.REQUIRED.with().then(Wording.plain(hint)));
        }
        return text;
    }

    public String text(String name, String fallback) {
        return Objects.requireNonNullElse(optionalText(name), fallback);
    }

    /** Converts a field's text; an {@link IllegalArgumentException} from the parser becomes the refusal. */
    public <T> T parsed(String name, Function<String, T> parser) {
        String text = text(name);
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw bad(name, Wording.of(e));
        }
    }

    /** Converts each item of a list; absent is empty, and a lone value is a list of one. */
    public <T> List<T> list(String name, Function<String, T> parser) {
        JsonNode value = raw(name);
        if (!value.isArray()) {
            return has(name) ? List.of(parsed(name, parser)) : List.of();
        }
        try {
            return value.valueStream()
                    .map(item -> parser.apply(item.isValueNode() ? item.asText() : item.toString()))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw bad(name, Wording.of(e));
        }
    }

    public boolean bool(String name, boolean fallback) {
        return switch (text(name, Boolean.toString(fallback)).toLowerCase(Locale.ROOT)) {
            case "true" -> true;
            case "false" -> false;
            default -> throw bad(name, "must be true or false, but is " + Text.quote(text(name)) + ".");
        };
    }

    public long integer(String name, long fallback, long min, long max) {
        if (!has(name)) {
            return fallback;
        }
        String text = text(name).strip();
        if (INTEGER.matcher(text).matches() && Long.parseLong(text) >= min && Long.parseLong(text) <= max) {
            return Long.parseLong(text);
        }
        throw bad(
                name,
                max == Units.INFINITE
                        ? Problem.NOT_A_WHOLE_NUMBER_FROM.with(min, Text.quote(text))
                        : Problem.NOT_A_WHOLE_NUMBER.with(min, max, Text.quote(text)));
    }

    public double number(String name, double fallback, double min, double max) {
        if (!has(name)) {
            return fallback;
        }
        String text = text(name).strip();
        if (NUMBER.matcher(text).matches()) {
            double value = Double.parseDouble(text);
            if (value >= min && value <= max) {
                return value;
            }
        }
        throw bad(name, Problem.NOT_A_NUMBER.with(plain(min), plain(max), Text.quote(text)));
    }

    public long durationMs(String name, long fallbackMs, long minMs) {
        long ms = has(name) ? parsed(name, Units::durationMs) : fallbackMs;
        if (ms < minMs) {
            throw bad(name, Problem.TOO_LOW.with(Units.duration(minMs)));
        }
        return ms;
    }

    public long bytes(String name, long fallback, long min) {
        long bytes = has(name) ? parsed(name, Units::bytes) : fallback;
        if (bytes < min) {
            throw bad(name, Problem.TOO_LOW.with(min + "B"));
        }
        return bytes;
    }

    /** Whether the field holds a word such as {@code infinity} or {@code auto}. */
    public boolean is(String name, String word) {
        return raw(name).asText().strip().equalsIgnoreCase(word);
    }

    public <E extends Enum<E>> E choice(String name, E fallback) {
        return has(name) ? parsed(name, text -> constant(fallback.getDeclaringClass(), text)) : fallback;
    }

    /** The constant that a user's word names, in any letter case. */
    public static <E extends Enum<E>> E constant(Class<E> type, String text) {
        for (E constant : type.getEnumConstants()) {
            if (constant.name().equalsIgnoreCase(text.strip())) {
                return constant;
            }
        }
        String words = Arrays.stream(type.getEnumConstants()).map(Fields::word).collect(Collectors.joining(", "));
        throw Problem.NOT_A_CHOICE.exception(Text.quote(text), words);
    }

    /** How users spell a constant. */
    public static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    public void finish() {
        for (String name : names()) {
            if (!known.contains(name)) {
                String hint = Text.didYouMean(name, known);
                throw bad(
                        Text.cut(name, 100),
                        "unknown field." + (hint.isEmpty() ? " Known here: " + String.join(", ", known) + "." : hint));
            }
        }
    }

    public Refusal bad(String name, String problem) {
        return Refusal.badField(pathOf(name), problem);
    }

    public Refusal bad(String name, Wording problem) {
        return Refusal.badField(pathOf(name), problem);
    }

    public String pathOf(String name) {
        return path.isEmpty() ? name : path + "." + name;
    }

    private String misspelling(String wanted) {
        return names().stream()
                .filter(name -> !known.contains(name)
                        && !Text.didYouMean(name, List.of(wanted)).isEmpty())
                .findFirst()
                .map(name -> "Is " + Text.quote(name) + " a misspelling of it?")
                .orElse("");
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }
}
