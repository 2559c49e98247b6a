package sluice.cli.migrate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.auth.User;
import sluice.cli.terminal.CommandFailure;
import sluice.config.ConfigErrors;
import sluice.config.ConfigException;
import sluice.config.ConfigSource;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.setting.Json;

/** A Sluice config in the making, with where each part came from and what could not be carried over. */
final class Conversion {
    private static final long MAX_FILE_BYTES = 8 << 20;

    /** @param optional whether leaving it out lets nobody do more */
    private record Source(String place, boolean optional) {}

    record Rule(String place, ObjectNode json) {}

    final ObjectNode config = Json.object();
    final Map<String, User> users = new LinkedHashMap<>();
    final List<Rule> rules = new ArrayList<>();
    final List<String> notes = new ArrayList<>();
    final List<String> errors = new ArrayList<>();

    private final Map<List<String>, Source> sources = new HashMap<>();

    static List<String> lines(Path file) {
        try {
            if (Files.size(file) > MAX_FILE_BYTES) {
                throw new CommandFailure(file + " is larger than 8MB, the limit for a config file.");
            }
            return Files.readString(file).replaceFirst("^\uFEFF", "").lines().toList();
        } catch (IOException e) {
            throw new CommandFailure(
                    "Cannot read " + file + " as UTF-8 text: " + e.getClass().getSimpleName() + ".");
        }
    }

    void note(String place, String text) {
        notes.add(place + ": " + text);
    }

    /** For something that restricts access in the original, and has no counterpart. */
    void refuse(String place, String what) {
        errors.add(place + ": " + what + " cannot be carried over, and without it Sluice would let in more.");
    }

    /** Sets something that guards access. If Sluice refuses the value, that is an error. */
    void require(String place, Object value, String... path) {
        put(new Source(place, false), value, List.of(path));
    }

    /** Sets something that is left out, with a note, if Sluice refuses the value. */
    void carry(String place, Object value, String... path) {
        put(new Source(place, true), value, List.of(path));
    }

    private void put(Source source, Object value, List<String> path) {
        parentOf(path).set(path.get(path.size() - 1), Json.MAPPER.valueToTree(value));
        sources.put(path, source);
    }

    private ObjectNode parentOf(List<String> path) {
        ObjectNode parent = config;
        for (String key : path.subList(0, path.size() - 1)) {
            parent = parent.withObjectProperty(key);
        }
        return parent;
    }

    /** Reads the result as the server would, and returns its text. It is not to be used if there are {@link #errors}. */
    String finish() throws IOException {
        if (!config.at("/auth/no_match").asText().equals("deny")) {
            rules.add(
                    0,
                    new Rule(
                            "",
                            Json.object()
                                    .put("permission", "deny")
                                    .put("action", "subscribe")
                                    .put("topic", "$events/#")));
            notes.add(
                    "The first access rule is new. It hides who connects, which the original did not publish either.");
        }
        Path trial = Files.createTempFile("sluice-import", ".conf");
        try {
            do {
                config.withObjectProperty("auth")
                        .putArray("acl")
                        .addAll(rules.stream().map(Rule::json).toList());
                Files.writeString(trial, text());
            } while (leaveOutWhatIsRefused(trial));
        } finally {
            Files.delete(trial);
        }
        return text();
    }

    private String text() {
        return ConfigFactory.parseString(config.toString())
                .root()
                .render(ConfigRenderOptions.concise().setFormatted(true).setJson(false));
    }

    /** Returns whether it left anything out. */
    private boolean leaveOutWhatIsRefused(Path trial) {
        ConfigTree tree = ConfigTree.load(new ConfigSource(trial, Map.of(), List.of()));
        List<ConfigException> refused =
                ConfigErrors.of(tree, each -> Settings.read(each, trial.resolveSibling("data")));
        List<Rule> before = List.copyOf(rules);
        boolean changed = false;
        for (ConfigException error : refused) {
            String problem = error.getMessage().replaceFirst("^" + Pattern.quote(trial.toString()) + "(:\\d+)?: ", "");
            Matcher number = Pattern.compile("auth\\.acl\\.(\\d+).*").matcher(error.field());
            if (number.matches()) {
                Rule rule = before.get(Integer.parseInt(number.group(1)) - 1);
                changed |= rules.remove(rule);
                if (problem.contains("would never apply")) {
                    note(rule.place(), "this rule is left out, since an earlier one always decides first.");
                } else {
                    errors.add(rule.place() + ": this rule cannot be carried over: "
                            + problem.substring(problem.indexOf(": ") + 2));
                }
            } else {
                changed |= leaveOut(error.field(), problem);
            }
        }
        return changed;
    }

    private boolean leaveOut(String field, String problem) {
        List<String> path = sources.keySet().stream()
                .filter(each -> (field + ".").startsWith(String.join(".", each) + "."))
                .max(Comparator.comparingInt(List::size))
                .orElse(null);
        Source source = sources.remove(path);
        if (path == null || source == null) {
            if (errors.isEmpty()) {
                errors.add(problem);
            }
            return false;
        }
        parentOf(path).remove(path.get(path.size() - 1));
        (source.optional ? notes : errors).add(source.place + ": not carried over: " + problem);
        return true;
    }
}
