package sluice.queue.spec;

import static sluice.queue.spec.Setting.Type.BOOLEAN;
import static sluice.queue.spec.Setting.Type.CHOICE;
import static sluice.queue.spec.Setting.Type.DURATION;
import static sluice.queue.spec.Setting.Type.EXPRESSION;
import static sluice.queue.spec.Setting.Type.FEATURE;
import static sluice.queue.spec.Setting.Type.FILTER;
import static sluice.queue.spec.Setting.Type.INTEGER;
import static sluice.queue.spec.Setting.Type.NAME;
import static sluice.queue.spec.Setting.Type.NUMBER;
import static sluice.queue.spec.Setting.Type.OBJECT;
import static sluice.queue.spec.Setting.Type.SIZE;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.expr.Expression;
import sluice.message.TopicFilter;
import sluice.record.ShardId;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Units;

/**
 * A queue's settings. To add one, add a component with its {@link Setting}, before the last.
 *
 * @param keyExpression null on a regular queue that takes its keys from the user property {@code sluice-key}
 * @param ownRetentionMs null on a regular queue that gives none, and so follows the shared setting
 */
public record QueueSpec(
        @Setting(
                name = "name",
                type = NAME,
                required = true,
                en = {"Name", "Letters, digits, _, - and dots. It cannot change."},
                zh = {"名称", "字母、数字、_、- 和点，创建后不可更改。"})
        String name,

        @Setting(
                name = "topic_filter",
                type = FILTER,
                required = true,
                flags = "--filter --topic-filter",
                en = {"Topic filter", "The topics that the queue keeps, such as device/+/telemetry. It cannot change."},
                zh = {"主题过滤器", "如 device/+/telemetry，创建后不可更改。"})
        TopicFilter filter,

        @Setting(
                name = "is_lastvalue",
                type = BOOLEAN,
                fallback = "false",
                flags = "--lastvalue --last-value --is-lastvalue",
                en = {
                    "Last-value",
                    "Keep only the latest message for each key. Required beside a key expression. It cannot change."
                },
                zh = {"最新值", "每个键只保留最新的消息。设置键表达式时必填，创建后不可更改。"})
        boolean lastValue,

        @Setting(
                name = "key_expression",
                type = EXPRESSION,
                flags = "--key --key-expression",
                section = "keys",
                en = {
                    "Key expression",
                    "A message's key, such as payload.device_id. Unless given: the user property sluice-key, or the sender on a last-value queue."
                },
                zh = {"键表达式", "如 payload.device_id。留空则取用户属性 sluice-key；最后值队列则取发送者。"})
        @Nullable
        Expression keyExpression,

        @Setting(
                name = "dispatch_strategy",
                type = CHOICE,
                fallback = "random",
                flags = "--strategy --dispatch-strategy",
                section = "keys",
                en = {"Dispatch strategy", "Which free consumer gets the next message."},
                zh = {"派发策略", "决定下一条消息交给哪个空闲的消费者。"})
        Strategy strategy,

        @Setting(
                name = "data_retention_period",
                type = DURATION,
                flags = "--retention --data-retention-period",
                section = "retention",
                en = {
                    "Retention",
                    "How long messages are kept, finished or not. Unless given, a regular queue follows the default retention, and a last-value queue keeps 7d."
                },
                zh = {"保留时长", "如 12h 或 30d。留空时，常规队列使用默认保留时长，最新值队列保留 7d。"})
        @Nullable
        Long ownRetentionMs,

        @Setting(
                name = "retain_unfinished",
                type = BOOLEAN,
                fallback = "false",
                section = "retention",
                en = {
                    "Keep unfinished messages past retention",
                    "Keep what a group has yet to finish, whatever its age."
                },
                zh = {"未完成的消息不受保留时长限制", "只要还有消费组未处理完，消息就一直保留。"})
        boolean retainUnfinished,

        @Setting(
                name = "time_expression",
                type = EXPRESSION,
                section = "keys",
                en = {
                    "Event time expression",
                    "A message's event time, such as payload.ts. Unless given, its age counts from its arrival."
                },
                zh = {"事件时间表达式", "如 payload.ts。留空则按到达时间计算消息的时长。"})
        @Nullable
        Expression timeExpression,

        @Setting(
                name = "priority_expression",
                type = EXPRESSION,
                section = "keys",
                en = {"Priority expression", "Gives 1 (first) to 5, such as payload.priority. Anything else is 3."},
                zh = {"优先级表达式", "结果为 1（最先）到 5，如 payload.priority。其他值一律视为 3。"})
        @Nullable
        Expression priorityExpression,

        @Setting(
                name = "tenant_expression",
                type = EXPRESSION,
                section = "keys",
                en = {"Tenant expression", "Tenants with waiting messages take turns. Such as payload.tenant."},
                zh = {"租户表达式", "有消息等待的租户轮流投递。如 payload.tenant。"})
        @Nullable
        Expression tenantExpression,

        @Setting(name = "limits", type = OBJECT, section = "retention")
        Limits limits,

        @Setting(
                name = "filter_expression",
                type = EXPRESSION,
                section = "intake",
                en = {
                    "Filter expression",
                    "Keep only the messages for which it is true, such as payload.temperature > 80."
                },
                zh = {"过滤表达式", "只保留结果为真的消息，如 payload.temperature > 80。"})
        @Nullable
        Expression filterExpression,

        @Setting(
                name = "dedupe",
                type = FEATURE,
                section = "intake",
                en = {"Drop duplicates", "Drops a message that has the id and the payload of an earlier one."},
                zh = {"去重", "ID 和内容都与先前消息相同的，视为重复。"})
        @Nullable
        Dedupe dedupe,

        @Setting(
                name = "shed",
                type = FEATURE,
                section = "intake",
                en = {
                    "Shed load",
                    "Drops part of what arrives, for good, while either condition holds. With neither, always."
                },
                zh = {"降载", "满足任一条件时永久丢弃部分新消息；两个条件都不填则始终生效。"})
        @Nullable
        Shed shed,

        @Setting(
                name = "partitions",
                type = INTEGER,
                fallback = "1",
                max = ShardId.MAX_SHARDS,
                section = "keys",
                en = {
                    "Partitions",
                    "How many shards the queue is spread over. On a regular queue it can be raised, and never lowered."
                },
                zh = {"分区数", "队列分布在多少个分片上。常规队列可以调大，不能调小。"})
        int partitions,

        EmqxTuning emqxTuning) {
    public enum Strategy {
        RANDOM,
        ROUND_ROBIN,
        LEAST_INFLIGHT
    }

    public enum Overflow {
        DROP_OLDEST,
        REJECT_NEW
    }

    public enum OnConflict {
        KEEP,
        DROP
    }

    public record Limits(
            @Setting(
                    name = "max_shard_message_count",
                    type = INTEGER,
                    fallback = "infinity",
                    flags = "--max-messages --max-shard-message-count",
                    en = {"Most messages", "The most messages kept, or infinity."},
                    zh = {"消息数上限", "最多保留的消息数，或 infinity。"})
            long maxMessages,

            @Setting(
                    name = "max_shard_message_bytes",
                    type = SIZE,
                    fallback = "infinity",
                    flags = "--max-bytes --max-shard-message-bytes",
                    en = {"Most bytes", "The most bytes kept, such as 200MB, or infinity."},
                    zh = {"字节数上限", "最多保留的字节数，如 200MB，或 infinity。"})
            long maxBytes,

            @Setting(
                    name = "overflow",
                    type = CHOICE,
                    fallback = "drop_oldest",
                    flags = "--overflow",
                    en = {"At a limit", "What happens at a limit. Finished messages make room first."},
                    zh = {"达到上限时", "优先移除已完成的消息。"})
            Overflow overflow) {
        public boolean any() {
            return maxMessages != Units.INFINITE || maxBytes != Units.INFINITE;
        }
    }

    public record Dedupe(
            @Setting(
                    name = "window",
                    type = DURATION,
                    fallback = "24h",
                    en = {"Remember ids for", "How long an id is remembered."},
                    zh = {"去重窗口", "一个 ID 会被记住多久。"})
            long windowMs,

            @Setting(
                    name = "id_expression",
                    type = EXPRESSION,
                    flags = "--dedupe-id --dedupe-id-expression",
                    en = {
                        "Id expression",
                        "A message's id. Unless given: the device with its msg_id or seq, within one sender and topic."
                    },
                    zh = {"ID 表达式", "留空则取设备加 msg_id 或 seq，且仅在同一发送方和主题内去重。"})
            @Nullable
            Expression idExpression,

            @Setting(
                    name = "on_conflict",
                    type = CHOICE,
                    fallback = "keep",
                    en = {"Same id, new payload", "What becomes of a known id with a new payload."},
                    zh = {"ID 相同但内容不同时", "如何处理 ID 已出现过但内容不同的消息。"})
            OnConflict onConflict) {}

    /** Keeps only a share of arrivals while either condition holds, or always if neither is given. */
    public record Shed(
            @Setting(
                    name = "keep",
                    type = NUMBER,
                    fallback = "0.1",
                    min = 0,
                    max = 1,
                    en = {"Share to keep", "The share of arrivals kept, from 0 to 1. 0 stops intake."},
                    zh = {"保留比例", "0 到 1，0 表示停止入队。"})
            double keep,

            @Setting(
                    name = "above_lag",
                    type = INTEGER,
                    min = 0,
                    en = {"While lag is at least", "Shed only while a group's lag is this high."},
                    zh = {"积压达到", "仅当某个消费组的积压达到此值时降载。"})
            @Nullable
            Long aboveLag,

            @Setting(
                    name = "below_free",
                    type = SIZE,
                    min = 0,
                    en = {"While free disk is below", "Shed only while the free disk is this low, such as 2GB."},
                    zh = {"磁盘可用低于", "如 2GB。"})
            @Nullable
            Long belowFreeBytes) {
        public boolean applies(long lag, long freeBytes) {
            return (aboveLag == null && belowFreeBytes == null)
                    || (aboveLag != null && lag >= aboveLag)
                    || (belowFreeBytes != null && freeBytes <= belowFreeBytes);
        }
    }

    /** Of the queue in which sources keep what matches no other. Nothing arrives by it. */
    public static final String UNMATCHED_FILTER = "$SYS/unmatched";

    public static final String RETENTION = "data_retention_period";

    public static final String PARTITIONS = "partitions";
    private static final long DAY_MS = 86_400_000;
    public static final long DEFAULT_RETENTION_MS = 7 * DAY_MS;

    /** @param path where the object stands in its document, for refusals */
    public static QueueSpec parse(JsonNode json, String path) {
        Fields in = new Fields(json, path);
        Fields filled = in.is("is_lastvalue", "true")
                ? in.withDefault("key_expression", "message.from").withDefault(RETENTION, DEFAULT_RETENTION_MS + "ms")
                : in;
        QueueSpec spec = SettingsCodec.read(QueueSpec.class, filled, EmqxTuning.read(filled));
        if (spec.partitions > 1 && spec.keepsUnmatched()) {
            throw in.bad(PARTITIONS, Problem.UNMATCHED_PARTITIONED.with());
        }
        if (in.has("key_expression") && !in.has("is_lastvalue")) {
            throw in.bad(
                    "is_lastvalue",
                    "is required beside a key_expression: true keeps only the latest message for each key, false keeps"
                            + " every message and uses the key for lookup and order.");
        }
        return spec;
    }

    /** As {@link #parse}, and refuses a variable that can never exist, which stored settings may name. */
    public static QueueSpec parseNew(JsonNode json, String path) {
        QueueSpec spec = parse(json, path);
        checkVariables(new Fields(json, path));
        return spec;
    }

    /** @param written a queue's fields, or some of them */
    static void checkVariables(Fields written) {
        SettingsCodec.checkVariables(QueueSpec.class, written);
    }

    public boolean keepsUnmatched() {
        return filter.toString().equals(UNMATCHED_FILTER);
    }

    /** The retention in force. */
    public long retentionMs(MqSettings settings) {
        return ownRetentionMs != null ? ownRetentionMs : settings.regularRetentionMs();
    }

    /** The EMQX fields that were given a value of their own, to no effect. */
    public List<String> ignoredFields() {
        return emqxTuning.changed();
    }

    /** Applies a JSON merge patch. A patch that removes the kind leaves it as it is. */
    public QueueSpec patched(JsonNode patch, String path) {
        Fields in = new Fields(patch, path);
        ObjectNode merged = (ObjectNode) Json.merge(toJson(), patch);
        QueueSpec changed = parse(in.has("is_lastvalue") ? merged : merged.put("is_lastvalue", lastValue), path);
        checkVariables(in);
        String fixed = "cannot change. Create another queue, or delete this one first.";
        if (!changed.name.equals(name)) {
            throw in.bad("name", fixed);
        }
        if (!changed.filter.equals(filter)) {
            throw in.bad("topic_filter", fixed);
        }
        if (changed.lastValue != lastValue) {
            throw in.bad("is_lastvalue", fixed);
        }
        if (changed.partitions < partitions) {
            throw in.bad(PARTITIONS, Problem.PARTITIONS_LOWERED.with(partitions));
        }
        if (changed.partitions > partitions && lastValue) {
            throw in.bad(PARTITIONS, Problem.LAST_VALUES_WIDENED.with());
        }
        return changed;
    }

    /** As users see it, with the retention in force. */
    public ObjectNode toJson(MqSettings settings) {
        return toJson().put(RETENTION, retentionMs(settings)).put(PARTITIONS, partitions);
    }

    /** As {@link #parse} reads it. */
    public ObjectNode toJson() {
        ObjectNode json = emqxTuning.addTo(SettingsCodec.write(this, false));
        return partitions == 1 ? json.without(PARTITIONS) : json;
    }

    static TopicFilter queueFilter(String text) {
        if (!text.equals(UNMATCHED_FILTER)
                && Stream.of("$queue/", "$share/", "$sluice/", "$SYS/").anyMatch(text::startsWith)) {
            throw Problem.FILTER_MATCHES_NOTHING.exception(Text.quote(text));
        }
        TopicFilter filter = TopicFilter.parse(text);
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw Problem.CONTROL_CHARACTER.exception(Text.quote(text));
        }
        return filter;
    }
}
