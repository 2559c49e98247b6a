package sluice.config;

import com.typesafe.config.ConfigList;
import com.typesafe.config.ConfigObject;
import com.typesafe.config.ConfigValue;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Finds where a refused field was written, and keeps secrets out of the refusal. */
final class Origins {
    private static final Pattern MISSPELLING = Pattern.compile("Is \"(.*)\" a misspelling of it\\?");
    private static final Pattern SECRET_KEY = Pattern.compile("(?i)password|secret|token|authorization");
    private static final Pattern QUOTED_OBJECT = Pattern.compile("(?s)(must be an object), but is .*");

    private final Map<String, ConfigValue> byField = new HashMap<>();
    private final Set<String> secrets = new HashSet<>();

    Origins(ConfigObject root) {
        root.forEach(this::index);
    }

    private void index(String field, ConfigValue value) {
        byField.put(field, value);
        if (value instanceof ConfigObject object) {
            object.forEach((key, child) -> index(field + "." + key, child));
        } else if (value instanceof ConfigList list) {
            IntStream.range(0, list.size()).forEach(item -> index(field + "." + (item + 1), list.get(item)));
        } else if (SECRET_KEY
                .matcher(field.substring(field.lastIndexOf('.') + 1))
                .find()) {
            secrets.add(Text.quote(String.valueOf(value.unwrapped())));
        }
    }

    ConfigException locate(Refusal refusal) {
        String message = QUOTED_OBJECT.matcher(refusal.getMessage()).replaceFirst("$1, written in { }.");
        message = EmqxKeys.advise(refusal.field(), message);
        Matcher misspelling = MISSPELLING.matcher(message);
        String field = misspelling.find() ? parent(refusal.field()) + "." + misspelling.group(1) : refusal.field();
        while (!field.isEmpty() && !byField.containsKey(field)) {
            field = parent(field);
        }
        for (String secret : secrets) {
            message = message.replace(secret, "the value");
        }
        Optional<String> place = Optional.ofNullable(byField.get(field)).flatMap(Origins::place);
        return new ConfigException(
                refusal.field(), place.map(found -> found + ": ").orElse("") + message);
    }

    private static String parent(String field) {
        return field.substring(0, Math.max(0, field.lastIndexOf('.')));
    }

    /** Empty for a default. An object merged from several places stands where its first written key does. */
    private static Optional<String> place(ConfigValue value) {
        String description = value.origin().description();
        if (HoconFile.fileOf(value.origin()) != null
                || description.startsWith(Environment.ORIGIN)
                || description.startsWith("--")) {
            return Optional.of(HoconFile.place(value.origin()));
        }
        return value instanceof ConfigObject object
                ? object.values().stream()
                        .flatMap(child -> place(child).stream())
                        .findFirst()
                : Optional.empty();
    }
}
