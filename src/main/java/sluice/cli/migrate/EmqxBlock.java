package sluice.cli.migrate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigOrigin;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sluice.config.ConfigTree;

/** An object in EMQX's HOCON. It remembers which keys were taken, so that the rest can be listed. */
final class EmqxBlock {
    private static final Pattern INDENTED = Pattern.compile("(?s)~\\r?\\n(.*?)~?");

    final String path;

    private final Map<String, ConfigValue> left;
    private final ConfigValue whole;

    EmqxBlock(String path, ConfigValue value) {
        this.path = path;
        whole = value;
        left = value instanceof ConfigObject object ? new TreeMap<>(object) : new TreeMap<>();
        left.values().removeIf(each -> each.unwrapped() == null);
    }

    List<String> keys() {
        return List.copyOf(left.keySet());
    }

    boolean has(String key) {
        return left.containsKey(key);
    }

    /** The file and line of a key that has not been taken, or else of the block. */
    String place(String key) {
        ConfigOrigin origin = left.getOrDefault(key, whole).origin();
        String file =
                origin.description().replaceFirst("^(merge of )?(file )?", "").replaceFirst(": \\d+.*", "");
        return file + (origin.lineNumber() > 0 ? ":" + origin.lineNumber() : "");
    }

    JsonNode json() {
        return unindent(ConfigTree.toJson(whole));
    }

    /** EMQX writes text of several lines indented, between a tilde and a line break at its start and a tilde at its end. */
    private static JsonNode unindent(JsonNode node) {
        if (node instanceof ObjectNode object) {
            object.properties().forEach(field -> field.setValue(unindent(field.getValue())));
        }
        Matcher indented = INDENTED.matcher(node.asText());
        return indented.matches() ? TextNode.valueOf(indented.group(1).stripIndent()) : node;
    }

    JsonNode take(String key) {
        ConfigValue value = left.remove(key);
        return value == null ? MissingNode.getInstance() : ConfigTree.toJson(value);
    }

    EmqxBlock block(String key) {
        return new EmqxBlock(
                pathOf(key),
                Objects.requireNonNullElse(left.remove(key), ConfigValueFactory.fromMap(Map.of(), place(key))));
    }

    /** The objects of a list. EMQX also takes one object in place of a list. */
    List<EmqxBlock> blocks(String key) {
        ConfigValue value = left.remove(key);
        List<ConfigValue> items = value instanceof ConfigList list ? list : value == null ? List.of() : List.of(value);
        return items.stream().map(item -> new EmqxBlock(pathOf(key), item)).toList();
    }

    boolean isEnabled() {
        return take("enable").asBoolean(true) && take("enabled").asBoolean(true);
    }

    /** Carries these keys over to a block that has them under the same names. */
    void carry(Conversion out, List<String> target, String... keys) {
        for (String key : keys) {
            if (has(key)) {
                out.carry(
                        place(key),
                        take(key),
                        Stream.concat(target.stream(), Stream.of(key)).toArray(String[]::new));
            }
        }
    }

    /** Each of these keys restricts access, unless it is empty or its JSON matches the harmless pattern. */
    void refuse(Conversion out, String harmless, String... keys) {
        for (String key : keys) {
            String place = place(key);
            JsonNode value = take(key);
            if (!value.toString().matches("|\"\"|\\[]|\\{}|" + harmless)) {
                out.refuse(place, pathOf(key));
            }
        }
    }

    /** A feature, or a list of them, that restricts access unless it is turned off. */
    void refuseIfEnabled(Conversion out, String key, boolean byDefault) {
        String place = place(key);
        if (blocks(key).stream().anyMatch(each -> each.take("enable").asBoolean(byDefault))) {
            out.refuse(place, pathOf(key));
        }
    }

    void noteTheRest(Conversion out) {
        keys().forEach(key -> out.note(place(key), pathOf(key) + " is not carried over."));
    }

    private String pathOf(String key) {
        return path.isEmpty() ? key : path + "." + key;
    }
}
