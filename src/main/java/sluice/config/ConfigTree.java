package sluice.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.Config;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigParseOptions;
import com.typesafe.config.ConfigValue;
import com.typesafe.config.ConfigValueFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Refusal;

/** Every layer of the configuration merged into one tree, whose blocks nobody has read yet. */
public final class ConfigTree {
    private static final String DEFAULTS = "built-in defaults";
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final ConfigSource source;
    private final HoconFile hocon = new HoconFile();
    private final Config config;
    private final ObjectNode json;

    /** What the file or the default says for each key that the environment or a flag overrides. */
    private final Map<String, String> overridden;

    private ConfigTree(ConfigSource source, boolean pathsOnly) {
        this.source = source;
        Environment environment = new Environment(source.environment());
        Path file = source.file();
        Config layers = ConfigFactory.parseResources(
                ConfigTree.class,
                "/reference.conf",
                ConfigParseOptions.defaults().setOriginDescription(DEFAULTS));
        Config belowOverrides = file == null ? layers : hocon.parse(file).withFallback(layers);
        if (file != null && !pathsOnly) {
            hocon.refuseIfBlank(file);
        }
        layers = environment.over(belowOverrides);
        for (ConfigSource.Flag flag : source.flags()) {
            layers = ConfigValueFactory.fromAnyRef(flag.value(), flag.name())
                    .atPath(flag.key())
                    .withFallback(layers);
        }
        if (pathsOnly) {
            Config partial = layers.resolve(environment.substitutions().setAllowUnresolved(true));
            layers = partial.withOnlyPath("data_dir").withFallback(partial.withOnlyPath("auth.users_file"));
        }
        config = layers.resolve(environment.substitutions());
        hocon.refuseCutValues(config.root());
        hocon.refuseReplacedRules(config);
        environment.refuseNearMissesOfAccess(config);
        overridden =
                overridden(belowOverrides.resolve(environment.substitutions().setAllowUnresolved(true)), config);
        json = (ObjectNode) toJson(config.root());
    }

    /** @throws ConfigException if it is not HOCON, or needs an environment variable that is not set */
    public static ConfigTree load(ConfigSource source) {
        return load(source, false);
    }

    /** @throws ConfigException as {@link #load} does */
    public ConfigTree readAgain() {
        return load(source);
    }

    /** Another program's HOCON file, within the same limits as one of ours, and with nothing substituted. */
    public static Config parseForeign(Path file) {
        return new HoconFile().parse(file);
    }

    /** Words an error of the HOCON library without quoting the file, which may hold secrets. */
    public static ConfigException explain(com.typesafe.config.ConfigException error) {
        return HoconFile.explain(error);
    }

    /** For commands that only look for the server's files, from a shell that need not have the server's secrets. */
    public static ConfigTree loadForPaths(ConfigSource source) {
        return load(source, true);
    }

    private static ConfigTree load(ConfigSource source, boolean pathsOnly) {
        try {
            return new ConfigTree(source, pathsOnly);
        } catch (com.typesafe.config.ConfigException e) {
            throw HoconFile.explain(e);
        } catch (StackOverflowError e) {
            throw new ConfigException("The configuration is nested too deeply to be read.");
        }
    }

    private static Map<String, String> overridden(Config below, Config config) {
        Map<String, String> values = new TreeMap<>();
        config.entrySet().forEach(entry -> {
            String origin = entry.getValue().origin().description();
            if (origin.startsWith(Environment.ORIGIN) || origin.startsWith("--")) {
                try {
                    values.put(
                            entry.getKey(),
                            toJson(below.getValue(entry.getKey())).toString());
                } catch (com.typesafe.config.ConfigException absentOrUnresolved) {
                    values.put(entry.getKey(), "");
                }
            }
        });
        return values;
    }

    /** Numbers stay as they were written. */
    public static JsonNode toJson(ConfigValue value) {
        if (value instanceof ConfigObject object) {
            ObjectNode fields = NODES.objectNode();
            new TreeMap<>(object).forEach((key, child) -> fields.set(key, toJson(child)));
            return fields;
        }
        if (value instanceof ConfigList list) {
            return NODES.arrayNode()
                    .addAll(list.stream().map(ConfigTree::toJson).toList());
        }
        Object plain = value.unwrapped();
        if (plain == null) {
            return NODES.nullNode();
        }
        // Taken as written, so that a password of 007 does not become 7.
        String written = value.atKey("value").getString("value");
        if (plain instanceof Number number && written.equals(Long.toString(number.longValue()))) {
            return NODES.numberNode(number.longValue());
        }
        return plain instanceof Boolean truth ? NODES.booleanNode(truth) : NODES.textNode(written);
    }

    /** Runs a reader on the whole tree, and gives its refusal a file and a line. */
    public <T> T read(Function<Fields, T> reader) {
        try {
            return reader.apply(new Fields(json, ""));
        } catch (Refusal refusal) {
            throw locate(refusal);
        }
    }

    /** A block without its defaults, for settings that can also be changed live. */
    JsonNode written(String block) {
        return withoutDefaults(json.path(block).deepCopy(), config.root().get(block));
    }

    private static JsonNode withoutDefaults(JsonNode tree, @Nullable ConfigValue value) {
        if (tree instanceof ObjectNode fields && value instanceof ConfigObject object) {
            object.forEach((key, child) -> {
                if (child.origin().description().startsWith(DEFAULTS)) {
                    fields.remove(key);
                } else {
                    withoutDefaults(fields.path(key), child);
                }
            });
        }
        return tree;
    }

    boolean holds(String field) {
        return parentOf(json, field) != null;
    }

    /**
     * Takes out a key or, if that is absent, the nearest block around it, and returns its path; null if there is none. An
     * access rule makes way for one that cannot be wrong, so that the others keep their numbers.
     */
    @Nullable
    String remove(String field) {
        for (String key = field; !key.isEmpty(); key = key.substring(0, Math.max(0, key.lastIndexOf('.')))) {
            Map.Entry<ObjectNode, String> parent = parentOf(json, key);
            if (key.matches("auth\\.acl\\.\\d+") && json.at("/auth/acl") instanceof ArrayNode rules) {
                rules.set(
                        Integer.parseInt(key.substring("auth.acl.".length())) - 1,
                        Json.object()
                                .put("permission", "deny")
                                .put("clientid", key)
                                .put("topic", "removed"));
                return key;
            }
            if (parent != null) {
                parent.getKey().remove(parent.getValue());
                return key;
            }
        }
        return null;
    }

    /** The object that holds a key outside any list, and the key's name in it, which may have dots of its own. */
    private static Map.@Nullable Entry<ObjectNode, String> parentOf(JsonNode tree, String path) {
        if (!(tree instanceof ObjectNode object)) {
            return null;
        }
        return object.has(path)
                ? Map.entry(object, path)
                : object.propertyStream()
                        .filter(child -> path.startsWith(child.getKey() + "."))
                        .map(child -> parentOf(
                                child.getValue(), path.substring(child.getKey().length() + 1)))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(null);
    }

    public ConfigException locate(Refusal refusal) {
        return new Origins(config.root()).locate(refusal);
    }

    /** What relative paths start from: the file's directory, or with no file the working directory. */
    public Path baseDir() {
        Path file = source.file();
        return file == null
                ? Path.of("").toAbsolutePath()
                : file.toAbsolutePath().resolveSibling("").normalize();
    }

    public Path dataDir() {
        return read(root -> path(root, "data_dir"));
    }

    public Path usersFile(Path dataDir) {
        return read(root -> {
            Fields auth = root.object("auth");
            return auth.has("users_file") ? path(auth, "users_file") : dataDir.resolve("users.txt");
        });
    }

    /** Only a path that the file gives starts from the file. */
    Path path(Fields in, String name) {
        Path path = in.parsed(name, Path::of);
        if (path.toString().isBlank()) {
            throw in.bad(name, "is empty. Give a path.");
        }
        boolean inFile = HoconFile.fileOf(config.getValue(in.pathOf(name)).origin()) != null;
        return (inFile ? baseDir().resolve(path) : path).toAbsolutePath().normalize();
    }

    /** One sentence for each environment variable that seems meant as an override and is none. */
    public List<String> warnings() {
        return new Environment(source.environment())
                .nearMisses(config.root().keySet()).stream()
                        .map(
                                name -> "The environment variable " + name
                                        + " overrides nothing. Put two underscores between levels, as in SLUICE_MQ__GC_INTERVAL.")
                        .toList();
    }

    /** The dotted paths of the keys whose values differ, in order. */
    public List<String> keysChangedSince(ConfigTree earlier) {
        return leaves(Json.diff(earlier.json, json), "").sorted().toList();
    }

    /** The keys that were edited in the file to no effect, since the environment or a flag overrides them. */
    public List<String> overriddenEditsSince(ConfigTree earlier) {
        return overridden.keySet().stream()
                .filter(key -> earlier.overridden.containsKey(key)
                        && !earlier.overridden.get(key).equals(overridden.get(key)))
                .toList();
    }

    private static Stream<String> leaves(JsonNode block, String prefix) {
        return block.properties().stream()
                .flatMap(field ->
                        field.getValue().isObject() && !field.getValue().isEmpty()
                                ? leaves(field.getValue(), prefix + field.getKey() + ".")
                                : Stream.of(prefix + field.getKey()));
    }
}
