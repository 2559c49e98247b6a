package sluice.queue.spec;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ContainerNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.expr.Expression;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Units;

/** Reads and writes a record by the {@link Setting}s of its components. HOCON arrives here as JSON. */
final class SettingsCodec {
    /** A record with a rule that spans several of its fields. */
    interface Checked {
        /** @throws sluice.setting.Refusal if the fields, each valid alone, do not go together */
        void check(Fields written);
    }

    private static final int MAX_NAMES = 1000;
    private static final int MAX_NAME_CHARS = 256;

    private record Reading(JsonNode written, @Nullable Object value) {}

    /** The last reading of each field. A start reads thousands of groups, which mostly differ only in their names. */
    private static final Map<Method, Reading> LAST_READ = new ConcurrentHashMap<>();

    private SettingsCodec() {}

    /** @param rest the values of the last components, which have no {@link Setting} */
    static <R> R read(Class<R> record, Fields in, Object... rest) {
        List<@Nullable Object> values = new ArrayList<>();
        SettingField.of(record).forEach(field -> values.add(readOrReuse(field, in)));
        Collections.addAll(values, rest);
        in.finish();
        R built;
        try {
            built = record.cast(record.getConstructors()[0].newInstance(values.toArray()));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(record + " does not match its settings", e);
        }
        if (built instanceof Checked checked) {
            checked.check(in);
        }
        return built;
    }

    private static @Nullable Object readOrReuse(SettingField field, Fields in) {
        JsonNode written = in.raw(field.name());
        Reading last = LAST_READ.get(field.accessor());
        if (last != null && last.written().equals(written)) {
            return last.value();
        }
        Object value = read(field, in);
        // The value of a position is the written node itself, which its owner may change.
        if (!(value instanceof ContainerNode)) {
            LAST_READ.put(field.accessor(), new Reading(written.deepCopy(), value));
        }
        return value;
    }

    private static @Nullable Object read(SettingField field, Fields written) {
        Setting setting = field.setting();
        String name = setting.name();
        String fallback = setting.fallback();
        boolean absent = !written.has(name);
        if (setting.required()) {
            written.text(name);
        } else if (field.hasWord() && (absent || written.is(name, fallback))) {
            return valueOfWord(field);
        }
        Fields in = absent && !fallback.isEmpty() ? new Fields(Json.object().put(name, fallback), "") : written;
        long min = (long) setting.min();
        long max = (long) setting.max();
        return switch (setting.type()) {
            case OBJECT -> read(field.javaType(), written.object(name));
            case FEATURE -> feature(field, written);
            case BACKOFF -> RetryPolicy.readBackoff(written, name);
            case INTEGERS_BY_NAME -> integersByName(written, name, min, max);
            case POSITION -> in.raw(name);
            case CHOICES -> choices(field, in);
            default -> in.has(name) ? scalar(field, in, min, max) : null;
        };
    }

    private static Object scalar(SettingField field, Fields in, long min, long max) {
        String name = field.name();
        return switch (field.type()) {
            case NAME -> in.parsed(name, Names::check);
            case SHARE_NAME -> in.parsed(name, Names::checkShareName);
            case FILTER -> in.parsed(name, QueueSpec::queueFilter);
            case EXPRESSION -> in.parsed(name, Expression::compile);
            case BOOLEAN -> in.bool(name, false);
            case CHOICE -> in.parsed(name, text -> constant(field.javaType(), text));
            case INTEGER -> whole(field, in.integer(name, 0, min, max));
            case NUMBER ->
                in.number(name, 0, field.setting().min(), field.setting().max());
            case DURATION -> atMost(in, name, in.durationMs(name, 0, min), max, Units.duration(max));
            case SIZE -> atMost(in, name, in.bytes(name, 0, min), max, max + "B");
            default -> throw new IllegalArgumentException(field.type() + " is not one value");
        };
    }

    private static long atMost(Fields in, String name, long value, long max, String spelt) {
        if (value > max) {
            throw in.bad(name, Problem.TOO_HIGH.with(spelt));
        }
        return value;
    }

    @SuppressWarnings({"unchecked", "rawtypes"})
    private static Object constant(Class<?> type, String text) {
        return Fields.constant((Class) type, text);
    }

    /** A list, or its words with commas between them. */
    private static Set<Object> choices(SettingField field, Fields in) {
        Set<Object> chosen = new TreeSet<>();
        in.list(
                        field.name(),
                        text -> Stream.of(text.split(",", -1))
                                .map(word -> constant(field.choiceType(), word.strip()))
                                .toList())
                .forEach(chosen::addAll);
        return Collections.unmodifiableSet(chosen);
    }

    private static Object whole(SettingField field, long value) {
        return field.javaType() == int.class ? (Object) Math.toIntExact(value) : (Object) value;
    }

    private static @Nullable Object valueOfWord(SettingField field) {
        String word = field.setting().fallback();
        return word.equals("none") ? null : whole(field, word.equals("auto") ? GroupSpec.AUTO : Units.INFINITE);
    }

    private static @Nullable Object feature(SettingField field, Fields in) {
        String name = field.name();
        List<String> needed = field.children().stream()
                .filter(child -> child.setting().required())
                .map(SettingField::name)
                .toList();
        if (!needed.isEmpty() && in.raw(name).isValueNode() && !in.is(name, "false")) {
            throw in.bad(name, "must be false or an object with " + String.join(" and ", needed) + ".");
        }
        Fields on = in.feature(name, field.setting().fallback().equals("true"));
        return on == null ? null : read(field.javaType(), on);
    }

    private static Map<String, Integer> integersByName(Fields parent, String field, long min, long max) {
        Fields in = parent.object(field);
        if (in.names().size() > MAX_NAMES) {
            throw parent.bad(field, Problem.TOO_MANY_NAMES.with(MAX_NAMES));
        }
        Map<String, Integer> values = new TreeMap<>();
        for (String name : in.names()) {
            if (name.length() > MAX_NAME_CHARS) {
                throw parent.bad(field, Problem.NAME_TOO_LONG.with(Text.quote(name), MAX_NAME_CHARS));
            }
            if (in.has(name)) {
                values.put(name, (int) in.integer(name, 0, min, Math.min(max, Integer.MAX_VALUE)));
            }
        }
        return Collections.unmodifiableMap(values);
    }

    /** Refuses, in the expressions that were written, a variable that can never exist. */
    static void checkVariables(Class<?> record, Fields written) {
        for (SettingField field : SettingField.of(record)) {
            if (field.type() == Setting.Type.EXPRESSION && written.has(field.name())) {
                written.parsed(
                        field.name(), source -> Expression.compile(source).checkVariables());
            } else if (field.javaType().isRecord() && written.raw(field.name()).isObject()) {
                checkVariables(field.javaType(), written.object(field.name()));
            }
        }
    }

    /** @param stored leaves out what has no fallback and is not in use, which a node of an older release may not know */
    static ObjectNode write(Object record, boolean stored) {
        ObjectNode out = Json.object();
        for (SettingField field : SettingField.of(record.getClass())) {
            try {
                write(out, field, field.accessor().invoke(record), stored);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError(field.accessor() + " cannot be read", e);
            }
        }
        return out;
    }

    private static void write(ObjectNode out, SettingField field, @Nullable Object value, boolean stored) {
        String name = field.name();
        String fallback = field.setting().fallback();
        if (value == null) {
            if (field.type() == Setting.Type.FEATURE && (!stored || !fallback.isEmpty())) {
                out.put(name, false);
            } else if (field.hasWord()) {
                out.putNull(name);
            }
        } else if (field.hasWord() && value.equals(valueOfWord(field))) {
            out.put(name, fallback);
        } else if (!(stored && value instanceof Map<?, ?> map && map.isEmpty())) {
            out.set(name, json(field, value, stored));
        }
    }

    private static JsonNode json(SettingField field, Object value, boolean stored) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        return switch (field.type()) {
            case NAME, SHARE_NAME, FILTER, EXPRESSION -> nodes.textNode(value.toString());
            case POSITION -> (JsonNode) value;
            case BOOLEAN -> nodes.booleanNode((Boolean) value);
            case CHOICE -> nodes.textNode(Fields.word((Enum<?>) value));
            case CHOICES ->
                Json.MAPPER.valueToTree(((Set<?>) value)
                        .stream().map(each -> Fields.word((Enum<?>) each)).toList());
            case NUMBER -> nodes.numberNode((Double) value);
            case INTEGER, DURATION, SIZE ->
                requireNonNull(
                        value instanceof Integer small ? nodes.numberNode(small) : nodes.numberNode((Long) value));
            case INTEGERS_BY_NAME -> Json.MAPPER.valueToTree(value);
            case BACKOFF -> ((RetryPolicy.Backoff) value).toJson();
            case OBJECT, FEATURE -> value instanceof RateLimit limit ? limit.toJson(stored) : write(value, stored);
        };
    }
}
