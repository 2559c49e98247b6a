package sluice.config;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sluice.setting.Text;

/** Finds all the errors of a configuration, though its readers stop at the first: it takes each bad key out and reads again. */
public final class ConfigErrors {
    private static final int MAX_READINGS = 200;

    private ConfigErrors() {}

    public static List<ConfigException> of(ConfigTree tree, Consumer<ConfigTree> reader) {
        List<ConfigException> errors = new ArrayList<>();
        List<String> removed = new ArrayList<>();
        ConfigTree rest = tree.readAgain();
        for (int readings = 0; readings < MAX_READINGS; readings++) {
            try {
                reader.accept(rest);
                break;
            } catch (ConfigException error) {
                if (removed.stream().noneMatch(key -> follows(error, key, rest))) {
                    errors.add(error);
                }
                String key = rest.remove(error.field());
                if (key == null) {
                    break;
                }
                removed.add(key);
            }
        }
        return errors;
    }

    /** Whether an error may be only because a key was taken out: that key or its block is missed, or named elsewhere. */
    private static boolean follows(ConfigException error, String removed, ConfigTree rest) {
        String block = removed.substring(0, removed.lastIndexOf('.') + 1);
        boolean missed =
                !block.isEmpty() && error.field().matches(Pattern.quote(block) + "\\w+") && !rest.holds(error.field());
        boolean named = Stream.of("sinks.", "rate_limits.").anyMatch(block::equals)
                && error.getMessage().contains(Text.quote(removed.substring(block.length())));
        boolean rules = removed.startsWith("auth.") && error.field().equals("auth.acl");
        return missed
                || named
                || rules
                || (removed.startsWith("auth")
                        && error.getMessage().contains("allow_anonymous")
                        && error.field().startsWith("listeners."));
    }
}
