package sluice.queue.spec;

import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import sluice.setting.Fields;

/** A {@link Setting} with its record component. Client commands load it, so it initializes none of the records. */
public record SettingField(Setting setting, Class<?> javaType, Method accessor, String name, Setting.Type type) {
    /** A field at any depth, with its dotted path and the section of its top-level field. */
    public record AtPath(String path, String section, SettingField field) {}

    private static final Set<String> WORDS = Set.of("auto", "infinity", "none");

    private static final ClassValue<List<SettingField>> BY_RECORD = new ClassValue<>() {
        @Override
        protected List<SettingField> computeValue(Class<?> type) {
            List<SettingField> fields = new ArrayList<>();
            for (RecordComponent component : type.getRecordComponents()) {
                Setting setting = component.getAnnotation(Setting.class);
                if (setting != null) {
                    fields.add(new SettingField(
                            setting, component.getType(), component.getAccessor(), setting.name(), setting.type()));
                }
            }
            return List.copyOf(fields);
        }
    };

    public static List<SettingField> of(Class<?> record) {
        return BY_RECORD.get(record);
    }

    /** Every field that holds a value or a switch, each before the fields inside it. */
    public static List<AtPath> flatten(Class<?> record) {
        List<AtPath> all = new ArrayList<>();
        for (SettingField field : of(record)) {
            field.addTo(all, field.name(), field.setting.section());
        }
        return all;
    }

    private void addTo(List<AtPath> all, String path, String section) {
        if (type() != Setting.Type.OBJECT) {
            all.add(new AtPath(path, section, this));
        }
        for (SettingField child : children()) {
            child.addTo(all, path + "." + child.name(), section);
        }
    }

    public List<SettingField> children() {
        return type() == Setting.Type.BACKOFF
                ? of(RetryPolicy.Exponential.class)
                : type() == Setting.Type.OBJECT || type() == Setting.Type.FEATURE ? of(javaType) : List.of();
    }

    /** The words of a choice; empty for any other type. */
    public List<String> choices() {
        Class<?> choice = choiceType();
        return choice.isEnum()
                ? Stream.of(choice.getEnumConstants())
                        .map(constant -> Fields.word((Enum<?>) constant))
                        .toList()
                : List.of();
    }

    /** Of a set, the type of its members. */
    Class<?> choiceType() {
        return type == Setting.Type.CHOICES
                ? (Class<?>) ((ParameterizedType) accessor.getGenericReturnType()).getActualTypeArguments()[0]
                : javaType;
    }

    /** Whether the default is a word that stands in place of a value. */
    public boolean hasWord() {
        return WORDS.contains(setting.fallback());
    }

    /** The English help, with the default. */
    public String help() {
        boolean stated = !setting.fallback().isEmpty() && !setting.fallback().equals("false");
        return setting.en()[1] + (stated ? " Default: " + setting.fallback() + "." : "");
    }
}
