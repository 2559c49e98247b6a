package sluice.http.api.queue;

import static sluice.http.rest.Schema.BOOLEAN;
import static sluice.http.rest.Schema.DURATION;
import static sluice.http.rest.Schema.INTEGER;
import static sluice.http.rest.Schema.NUMBER;
import static sluice.http.rest.Schema.TEXT;
import static sluice.http.rest.Schema.anyOf;
import static sluice.http.rest.Schema.object;
import static sluice.http.rest.Schema.words;

import java.util.List;
import sluice.http.rest.Schema;
import sluice.queue.spec.EmqxTuning;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.Setting;
import sluice.queue.spec.SettingField;

/** The schemas of the objects that {@code sluice.queue.spec} reads and writes. */
final class SpecSchemas {
    static final Schema POSITION = anyOf(
            TEXT.about("earliest, now, a time, or a span back such as -10m"),
            INTEGER.about("Epoch milliseconds"),
            object().required("offset", INTEGER),
            object().required("group", TEXT));

    static final Schema QUEUE = withEmqxTuning(of(SettingField.of(QueueSpec.class)));
    static final Schema GROUP = of(SettingField.of(GroupSpec.class));

    private static final Schema QUEUE_POLICY = withEmqxTuning(of(SettingField.of(QueueSpec.class).stream()
            .filter(field -> !MqSettings.IDENTITY.contains(field.name()))
            .toList()));

    static final Schema SETTINGS = object().field("enable", anyOf(BOOLEAN, words("auto")))
            .fields(DURATION, "gc_interval", "regular_queue_retention_period", "find_queue_retry_interval")
            .field("max_queue_count", INTEGER)
            .field("auto_create", object().fields(QUEUE_POLICY.orFalse(), "regular", "lastvalue"))
            .field("quota", Schema.MAP.about("Kept for EMQX's clients; it has no effect"));

    static final Schema BEFORE = Schema.anyOf(Schema.INTEGER, Schema.INTEGER.list())
            .about(
                    "Leave messages from this offset on alone. For a partitioned queue, a list with an offset for each part");

    static final Schema WAITING_LOST =
            INTEGER.about("With dry_run: how many unfinished messages the change would take at once");

    static final Schema DEAD_LETTERS_LOST =
            INTEGER.about("With dry_run: how many dead letters the change would delete");

    private SpecSchemas() {}

    /** Requires no field, since a merge patch may leave any out. */
    static Schema of(List<SettingField> fields) {
        Schema schema = object();
        for (SettingField field : fields) {
            schema = schema.field(field.name(), of(field));
        }
        return schema;
    }

    private static Schema of(SettingField field) {
        Setting setting = field.setting();
        Schema integer =
                setting.max() < Long.MAX_VALUE ? Schema.between((long) setting.min(), (long) setting.max()) : INTEGER;
        Schema value = switch (field.type()) {
            case NAME, SHARE_NAME, FILTER, EXPRESSION -> field.hasWord() ? TEXT.orNull() : TEXT;
            case POSITION -> POSITION;
            case BOOLEAN -> BOOLEAN;
            case CHOICE -> words(field.choices().toArray(String[]::new));
            case CHOICES -> words(field.choices().toArray(String[]::new)).list();
            case INTEGER -> field.hasWord() ? anyOf(integer, words(setting.fallback())) : integer;
            case NUMBER -> NUMBER;
            case DURATION -> {
                Schema span = anyOf(INTEGER.about("Milliseconds"), TEXT.about("Such as 30s or 1h30m"));
                yield setting.fallback().equals("none") ? span.orNull() : span;
            }
            case SIZE -> anyOf(INTEGER.about("Bytes"), TEXT.about("Such as 200MB"));
            case INTEGERS_BY_NAME -> integer.orNull().byName();
            case BACKOFF -> anyOf(of(field.children()), DURATION.list());
            case OBJECT -> of(field.children());
            case FEATURE -> anyOf(of(field.children()), BOOLEAN);
        };
        return field.type() == Setting.Type.OBJECT ? value : value.about(field.help());
    }

    private static Schema withEmqxTuning(Schema queue) {
        return queue.fields(
                DURATION.about("Kept for EMQX's clients; it has no effect"),
                EmqxTuning.DEFAULT.values().keySet().toArray(String[]::new));
    }
}
