package sluice.cli.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import sluice.cli.connect.Rest;
import sluice.cli.connect.RestOptions;
import sluice.cli.terminal.Confirmation;
import sluice.cli.terminal.Facts;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;

/** Options for the fields of a queue or group, and the merge patch that they make. The server checks the values. */
abstract class FieldFlags {
    static final class OfQueue extends FieldFlags {
        OfQueue() {
            super(QueueSpec.class);
        }
    }

    static final class OfGroup extends FieldFlags {
        OfGroup() {
            super(GroupSpec.class);
        }
    }

    static final class OfLimit extends FieldFlags {
        OfLimit() {
            super(RateLimit.class);
        }
    }

    private final List<FieldFlag> flags;

    @Spec(Spec.Target.MIXEE)
    private CommandSpec command;

    @Option(
            names = "--set",
            paramLabel = "PATH=VALUE",
            order = 70,
            description = "Any field, by its dotted path. The value is JSON or text; null restores the default.")
    private @Nullable Map<String, String> byPath;

    FieldFlags(Class<?> record) {
        flags = FieldFlag.of(record);
    }

    @Spec
    final void addOptionsTo(CommandSpec mixin) {
        flags.forEach(flag -> mixin.addOption(flag.option()));
    }

    final ObjectNode patch() {
        ObjectNode patch = JsonText.object();
        for (FieldFlag flag : flags) {
            Object given = command.findOption(flag.names().split(" ", -1)[0]).getValue();
            if (given != null) {
                put(patch, flag.field(), flag.value(flag.withUnit(given.toString())));
            }
        }
        if (byPath != null) {
            byPath.forEach((path, value) -> put(patch, path, FieldFlag.jsonOrText(value)));
        }
        return patch;
    }

    private void put(ObjectNode patch, String path, JsonNode value) {
        String[] names = path.split("\\.", -1);
        JsonNode parent = patch;
        for (int level = 0; level < names.length - 1 && parent instanceof ObjectNode object; level++) {
            parent = object.has(names[level]) ? object.get(names[level]) : object.putObject(names[level]);
        }
        if (!(parent instanceof ObjectNode object) || object.has(names[names.length - 1])) {
            throw new ParameterException(command.commandLine(), "Two options disagree about " + path + ".");
        }
        object.set(names[names.length - 1], value);
    }

    /** The settings of a queue or group, by path, with units. */
    static Map<String, String> describe(List<FieldFlag> flags, JsonNode settings) {
        Map<String, String> values = new LinkedHashMap<>();
        for (FieldFlag flag : flags) {
            JsonNode value = settings.at("/" + flag.field().replace('.', '/'));
            if (!value.isMissingNode() && !flag.isShownByItsFields(value)) {
                values.put(flag.field(), flag.show(value));
            }
        }
        return values;
    }

    /** Previews the edit, asks if waiting messages or dead letters would be lost, makes it, and says what changed. */
    final void edit(RestOptions client, Confirmation confirmation, boolean dryRun, String path, String subject) {
        ObjectNode patch = patch();
        if (patch.isEmpty()) {
            throw client.wrongUsage("Nothing to change. Give at least one field.");
        }
        Rest rest = client.rest();
        JsonNode current = rest.get(path).json();
        Map<String, String> before = describe(flags, current);
        Supplier<Rest.Reply> tryOut = () -> rest.call("PUT", Rest.dryRun(path), patch);
        Rest.Reply preview = tryOut.get();
        Confirmation.Cost loss = cost(preview, subject);
        if (loss.messages() > 0 && !dryRun) {
            confirmation.requireCounted(() -> cost(tryOut.get(), subject));
        }
        Rest.Reply reply = dryRun ? preview : rest.call("PUT", path, patch);
        client.show(reply, () -> {
            Map<String, String> after = describe(flags, reply.json());
            Facts changes = new Facts();
            for (FieldFlag flag : flags) {
                String was = before.getOrDefault(flag.field(), "-");
                String now = after.getOrDefault(flag.field(), "-");
                boolean shownByItsFields = now.equals("-")
                        && reply.json().at("/" + flag.field().replace('.', '/')).isObject();
                changes.add(flag.field(), was.equals(now) || shownByItsFields ? "" : was + " -> " + now);
            }
            String verb = withoutLosses(reply.json()).equals(withoutLosses(current))
                    ? "Nothing changes in "
                    : dryRun ? "Would change " : "Changed ";
            changes.print(client.terminal(), verb + subject + ".");
            if (dryRun) {
                client.terminal().say(loss.sentence());
            }
        });
    }

    private static Confirmation.Cost cost(Rest.Reply preview, String subject) {
        long lost = preview.number("waiting_lost");
        long letters = preview.json().path("dead_letters_lost").asLong();
        return new Confirmation.Cost(
                lost + letters,
                "This edit drops " + Format.count(lost, "waiting message")
                        + (letters > 0 ? " and " + Format.count(letters, "dead letter") : "") + " from " + subject
                        + ".");
    }

    /** Only the settings of a preview. */
    private static JsonNode withoutLosses(JsonNode preview) {
        return preview.<ObjectNode>deepCopy().without(List.of("waiting_lost", "dead_letters_lost"));
    }
}
