package sluice.cli.queue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Model.OptionSpec;
import sluice.cli.terminal.CommandFailure;
import sluice.cli.terminal.Format;
import sluice.cli.terminal.JsonText;
import sluice.queue.spec.Setting;
import sluice.queue.spec.SettingField;
import sluice.setting.Problem;
import sluice.setting.Units;

/**
 * The option for one field of a queue or group.
 *
 * @param names separated by spaces: the handy one first, then the field's own if it differs
 * @param field a dotted path
 */
record FieldFlag(String names, String field, SettingField definition) {
    /** Leaves out the name and the start, which the commands take in their own ways, and a shared limit's own {@code shared}. */
    static List<FieldFlag> of(Class<?> record) {
        List<FieldFlag> flags = new ArrayList<>();
        for (SettingField.AtPath each : SettingField.flatten(record)) {
            String given = each.field().setting().flags();
            String names =
                    given.isEmpty() ? "--" + each.path().replace('.', '-').replace('_', '-') : given;
            if (!List.of("name", "start", "shared").contains(each.path())) {
                flags.add(new FieldFlag(names, each.path(), each.field()));
            }
        }
        return flags;
    }

    OptionSpec option() {
        String choices = definition.type() == Setting.Type.CHOICE
                ? " One of " + String.join(", ", definition.choices()) + "."
                : definition.type() == Setting.Type.CHOICES
                        ? " Any of " + String.join(", ", definition.choices()) + "."
                        : "";
        OptionSpec.Builder option = OptionSpec.builder(names.split(" ", -1))
                .description(definition.help().replace("%", "%%") + choices)
                .type(String.class);
        return switch (definition.type()) {
            case BOOLEAN ->
                option.type(Boolean.class).arity("0..1").paramLabel("BOOLEAN").build();
            case FEATURE -> option.paramLabel("on|off").build();
            case INTEGER, NUMBER -> option.paramLabel("N").build();
            case BACKOFF, CHOICES -> option.paramLabel("LIST").build();
            case INTEGERS_BY_NAME -> option.paramLabel("NAME=N,...").build();
            case EXPRESSION, DURATION, SIZE ->
                option.paramLabel(definition.type().name()).build();
            default -> option.paramLabel("TEXT").build();
        };
    }

    /** The API reads a bare number as milliseconds or bytes, which a person who types 30 seldom means. */
    String withUnit(String written) {
        Setting.Type type = definition.type();
        if (type == Setting.Type.DURATION || type == Setting.Type.BACKOFF || type == Setting.Type.SIZE) {
            for (String amount : written.split(",", -1)) {
                requireUnit(
                        names.split(" ", -1)[0] + ": ",
                        amount,
                        type == Setting.Type.SIZE ? Problem.SIZE_UNIT_MISSING : Problem.UNIT_MISSING);
            }
        }
        return written;
    }

    /** A point in a queue, which may be a span back. */
    static JsonNode moment(String written) {
        if (written.strip().startsWith("-")) {
            requireUnit("", written.strip(), Problem.UNIT_MISSING);
        }
        return jsonOrText(written);
    }

    private static void requireUnit(String prefix, String amount, Problem problem) {
        if (Units.lacksUnit(amount)) {
            throw new CommandFailure(prefix + problem.with(amount.strip()).english());
        }
    }

    JsonNode value(String written) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        boolean none = written.isEmpty() || written.equals("none");
        return switch (definition.type()) {
            case EXPRESSION -> none ? nodes.nullNode() : nodes.textNode(written);
            case INTEGER, NUMBER, BOOLEAN -> jsonOrText(written);
            case INTEGERS_BY_NAME -> none ? nodes.nullNode() : pairs(written);
            case BACKOFF, CHOICES ->
                nodes.arrayNode()
                        .addAll(Arrays.stream(written.split(",", -1))
                                .map(nodes::textNode)
                                .toList());
            case FEATURE ->
                written.matches("(?i)on|true")
                        ? nodes.objectNode()
                        : written.matches("(?i)off|false") ? nodes.booleanNode(false) : jsonOrText(written);
            default -> nodes.textNode(written);
        };
    }

    /** Reads a=3,b=null. Anything else goes to the server as it is, to be refused there. */
    private static JsonNode pairs(String written) {
        ObjectNode pairs = JsonText.object();
        for (String pair : written.split(",", -1)) {
            int equals = pair.lastIndexOf('=');
            if (equals < 0) {
                return jsonOrText(written);
            }
            pairs.set(
                    pair.substring(0, equals).strip(),
                    jsonOrText(pair.substring(equals + 1).strip()));
        }
        return pairs;
    }

    /** Whether the value is an object that the options for its own fields show. */
    boolean isShownByItsFields(JsonNode value) {
        return value.isObject() && definition.type() != Setting.Type.INTEGERS_BY_NAME;
    }

    String show(JsonNode value) {
        return switch (definition.type()) {
            case DURATION -> value.isNull() ? "none" : Format.duration(value);
            case CHOICES -> value.valueStream().map(JsonNode::asText).collect(Collectors.joining(", "));
            case SIZE -> Format.bytes(value);
            case INTEGER, NUMBER -> value.isIntegralNumber() ? Format.count(value) : value.asText();
            case BACKOFF -> value.valueStream().map(Format::duration).collect(Collectors.joining(", "));
            case INTEGERS_BY_NAME ->
                value.isEmpty()
                        ? "none"
                        : value.propertyStream()
                                .map(pair ->
                                        pair.getKey() + "=" + pair.getValue().asText())
                                .collect(Collectors.joining(", "));
            case FEATURE -> "off";
            default -> value.asText("none");
        };
    }

    static JsonNode jsonOrText(String written) {
        JsonNode json = JsonText.read(written);
        boolean asWritten =
                !json.isMissingNode() && (!json.isNumber() || json.asText().equals(written));
        return asWritten ? json : JsonNodeFactory.instance.textNode(written);
    }
}
