package sluice.queue.spec;

import static sluice.queue.spec.Setting.Type.BOOLEAN;
import static sluice.queue.spec.Setting.Type.CHOICE;
import static sluice.queue.spec.Setting.Type.DURATION;
import static sluice.queue.spec.Setting.Type.FEATURE;
import static sluice.queue.spec.Setting.Type.INTEGER;
import static sluice.queue.spec.Setting.Type.NAME;
import static sluice.queue.spec.Setting.Type.NUMBER;
import static sluice.queue.spec.Setting.Type.OBJECT;
import static sluice.queue.spec.Setting.Type.POSITION;
import static sluice.queue.spec.Setting.Type.SHARE_NAME;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;
import sluice.setting.Units;

/** A group's settings. To add one, add a component with its {@link Setting}. */
public record GroupSpec(
        @Setting(
                name = "name",
                type = NAME,
                required = true,
                en = {"Name", "Letters, digits, _, - and dots. It cannot change."},
                zh = {"名称", "字母、数字、_、- 和点，创建后不可更改。"})
        String name,

        @Setting(
                name = "start",
                type = POSITION,
                fallback = "earliest",
                en = {"Start from", "earliest, now, a time, or a span back such as -10m."},
                zh = {"起始位置", "earliest、now、某个时间，或 -10m 这样的相对时间。"})
        JsonNode start,

        @Setting(
                name = "share_name",
                type = SHARE_NAME,
                section = "consumers",
                en = {"Share name", "The name by which $share/NAME/FILTER reaches the group."},
                zh = {"共享订阅名", "通过 $share/… 订阅此消费组时使用的名称。"})
        String shareName,

        @Setting(
                name = "ack",
                type = CHOICE,
                fallback = "puback",
                section = "consumers",
                en = {"Acknowledgement", "How an MQTT worker says that a message is done."},
                zh = {"确认方式", "MQTT 消费者如何告知消息已处理完。"})
        Ack ack,

        @Setting(
                name = "format",
                type = CHOICE,
                fallback = "raw",
                section = "consumers",
                en = {"Format", "What an MQTT worker gets as the payload."},
                zh = {"投递格式", "MQTT 消费者收到的消息内容的形式。"})
        Format format,

        @Setting(
                name = "ack_timeout",
                type = DURATION,
                fallback = "5m",
                section = "delivery",
                en = {"Lease", "How long a worker has before the message is retried."},
                zh = {"租约时长", "超过此时长未确认，消息将被重试。"})
        long ackTimeoutMs,

        @Setting(
                name = "prefetch",
                type = INTEGER,
                fallback = "auto",
                max = MAX_PREFETCH,
                section = "delivery",
                en = {"In flight for each consumer", "Unsettled messages for each consumer, or auto."},
                zh = {"每个消费者的并发上限", "每个消费者未确认消息数的上限，或 auto。"})
        int prefetch,

        @Setting(
                name = "max_inflight",
                type = INTEGER,
                fallback = "auto",
                max = GroupSpec.MAX_INFLIGHT,
                section = "delivery",
                en = {"In flight in all", "Unsettled messages in the whole group, or auto."},
                zh = {"整组的并发上限", "整个消费组未确认消息数的上限，或 auto。"})
        int maxInflight,

        @Setting(name = "retry", type = OBJECT, section = "failures")
        RetryPolicy retry,

        @Setting(
                name = "dead_retention",
                type = DURATION,
                fallback = "14d",
                section = "failures",
                en = {"Keep dead letters for", "How long dead letters are kept."},
                zh = {"死信保留时长", "死信超过此时长后被删除。"})
        long deadRetentionMs,

        @Setting(
                name = "consumer_idle_after",
                type = DURATION,
                fallback = "2m",
                section = "consumers",
                en = {"A silent puller counts for", "How long a silent HTTP puller counts as a consumer."},
                zh = {"拉取者空闲判定时长", "HTTP 拉取者静默超过此时长后，不再算作消费者。"})
        long consumerIdleAfterMs,

        @Setting(
                name = "ttl",
                type = DURATION,
                fallback = "infinity",
                section = "delivery",
                en = {"Expire after", "Older messages expire undelivered. Such as 5m, or infinity."},
                zh = {"过期时长", "超过此时长的消息不再投递。如 5m，或 infinity。"})
        long ttlMs,

        @Setting(
                name = "deadline",
                type = DURATION,
                fallback = "none",
                min = 1000,
                section = "delivery",
                en = {"Deadline", "How soon after its arrival a message should be finished, such as 30s."},
                zh = {"处理时限", "消息到达后应在多久内处理完，如 30s。"})
        @Nullable
        Long deadlineMs,

        @Setting(
                name = "autopilot",
                type = FEATURE,
                section = "delivery",
                en = {"Autopilot", "Applies the doctor's cures by itself, and takes them back afterwards."},
                zh = {"自动驾驶", "自动执行诊断给出的措施，事后自动撤回。"})
        @Nullable
        AutopilotPolicy autopilot,

        @Setting(
                name = "rate_limit",
                type = FEATURE,
                fallback = "false",
                section = "delivery",
                en = {"Limit the rate of deliveries", "Protects what is downstream. Nothing is lost: the rest waits."},
                zh = {"限制投递速率", "用于保护下游。超出的消息继续等待，不会丢失。"})
        @Nullable
        RateLimit rateLimit,

        @Setting(
                name = "key_rate_limit",
                type = FEATURE,
                section = "delivery",
                en = {"Limit the rate for each key", "Other keys pass, and nothing is lost: the rest waits."},
                zh = {"按键限速", "其他键不受影响。超出的消息继续等待，不会丢失。"})
        @Nullable
        KeyRateLimit keyRateLimit,

        @Setting(
                name = "breaker",
                type = FEATURE,
                fallback = "true",
                section = "failures",
                en = {
                    "Circuit breaker",
                    "During an outage, the circuit breaker sends only probes and spends no attempts."
                },
                zh = {"熔断", "下游故障期间只发送探测消息，不消耗尝试次数。"})
        @Nullable
        BreakerPolicy breaker,

        @Setting(
                name = "order",
                type = CHOICE,
                fallback = "oldest_first",
                section = "delivery",
                en = {"Order", "Which message goes out next."},
                zh = {"投递顺序", "决定下一条投递哪条消息。"})
        Order order,

        @Setting(
                name = "tenant_weights",
                type = Setting.Type.INTEGERS_BY_NAME,
                max = 1000,
                section = "delivery",
                en = {"Tenant weights", "acme=3 gives that tenant three turns for the others' one."},
                zh = {"租户权重", "acme=3 表示其他租户每轮一条时，该租户每轮三条。"})
        Map<String, Integer> tenantWeights,

        @Setting(
                name = "paused",
                type = BOOLEAN,
                fallback = "false",
                en = {"Paused", "Deliver nothing."},
                zh = {"暂停", "不投递任何消息。"})
        boolean paused,

        @Setting(
                name = "sink",
                type = NAME,
                fallback = "none",
                section = "consumers",
                en = {"Sink", "The name of a sink in the config file."},
                zh = {"输出", "配置文件中某个输出的名称。"})
        @Nullable
        String sink,

        @Setting(name = "batch", type = OBJECT, section = "consumers")
        Batching batch) {
    public static final String DEFAULT_NAME = "default";
    public static final int AUTO = 0;

    /** Leases live in memory, so even an unlimited group stops here. */
    public static final int MAX_INFLIGHT = 100_000;

    public static final int MAX_PREFETCH = 65_535;

    public enum Ack {
        PUBACK,
        EXPLICIT
    }

    public enum Format {
        RAW,
        ENVELOPE
    }

    public enum Order {
        OLDEST_FIRST,
        FRESH_FIRST,
        PER_KEY
    }

    public record BreakerPolicy(
            @Setting(
                    name = "failure_ratio",
                    type = NUMBER,
                    fallback = "0.5",
                    min = 0.01,
                    max = 1,
                    en = {"Opens at a failure ratio of", "The share of failures that opens the breaker."},
                    zh = {"触发熔断的失败比例", "失败比例达到此值时熔断。"})
            double failureRatio,

            @Setting(
                    name = "min_calls",
                    type = INTEGER,
                    fallback = "20",
                    max = 10_000,
                    en = {"After at least this many", "The outcomes that the breaker needs to judge."},
                    zh = {"最少调用次数", "至少有这么多结果才判断是否熔断。"})
            int minCalls,

            @Setting(
                    name = "open_for",
                    type = DURATION,
                    fallback = "5s",
                    en = {"Stays open for", "How long the breaker waits before probing."},
                    zh = {"熔断时长", "熔断后等待多久再探测。"})
            long openForMs) {}

    public record Batching(
            @Setting(
                    name = "size",
                    type = INTEGER,
                    fallback = "1",
                    max = 10_000,
                    en = {"Batch size", "Messages in one call to the sink."},
                    zh = {"批大小", "一次写入输出的消息数。"})
            int size,

            @Setting(
                    name = "linger",
                    type = DURATION,
                    fallback = "50ms",
                    min = 0,
                    en = {"Wait to fill a batch", "How long a batch waits to fill."},
                    zh = {"凑批等待时长", "一批未满时最多等待多久。"})
            long lingerMs) {}

    public static GroupSpec parse(String queueName, JsonNode json, String path) {
        Fields in = new Fields(json, path);
        if (in.raw("rate_limit").isValueNode() && !in.is("rate_limit", "false")) {
            throw in.bad("rate_limit", "must be false or an object with a rate, such as {\"rate\": 100}.");
        }
        String name = in.raw("name").asText();
        String shareName = name.equals(DEFAULT_NAME) ? queueName : queueName + "@" + name;
        return SettingsCodec.read(GroupSpec.class, in.withDefault("share_name", shareName));
    }

    /** As {@link #parse}, and refuses a field that would have no effect, which stored settings may hold. */
    public static GroupSpec parseNew(String queueName, JsonNode json, String path) {
        return parse(queueName, json, path).checkInEffect(json, path);
    }

    private GroupSpec checkInEffect(JsonNode written, String path) {
        Fields in = new Fields(written, path);
        if (rateLimit != null && written.path("rate_limit").isObject()) {
            rateLimit.checkInEffect(in.object("rate_limit"));
        }
        if (retry.backoff() instanceof RetryPolicy.Exponential backoff
                && backoff.initialMs() > backoff.maxMs()
                && written.at("/retry/backoff").hasNonNull("initial")) {
            throw in.bad("retry.backoff.initial", Problem.BACKOFF_ABOVE_MAX.with(Units.duration(backoff.maxMs())));
        }
        return this;
    }

    /** The name of the shared rate limit that the group stays within; null if there is none. */
    public @Nullable String sharedLimit() {
        return rateLimit == null ? null : rateLimit.shared();
    }

    /** The group's own rate limit; null if it has none, or only a shared one. */
    public @Nullable RateLimit ownRateLimit() {
        return rateLimit == null || rateLimit.givenRate() == null ? null : rateLimit;
    }

    /**
     * @param written a group's fields, or some of them
     * @throws sluice.setting.Refusal if they name a shared limit that is not among these
     */
    public static void checkSharedLimit(JsonNode written, Set<String> limits, String path) {
        JsonNode named = written.at("/rate_limit/shared");
        String limit = named.asText("none");
        if (named.isValueNode() && !limit.strip().equalsIgnoreCase("none") && !limits.contains(limit)) {
            throw new Fields(Json.object(), path)
                    .bad(
                            "rate_limit.shared",
                            Problem.UNKNOWN_SHARED_LIMIT
                                    .with(Text.quote(limit))
                                    .suggesting(limit, limits)
                                    .then(Problem.DEFINE_RATE_LIMIT.with()));
        }
    }

    /** The group that a queue starts with. */
    public static GroupSpec defaultFor(String queueName) {
        return parse(queueName, Json.object().put("name", DEFAULT_NAME), "");
    }

    /** Applies a JSON merge patch. */
    public GroupSpec patched(String queueName, JsonNode patch, String path) {
        GroupSpec changed = parse(queueName, Json.merge(toStoredJson(), patch), path);
        if (!changed.name.equals(name)) {
            throw new Fields(patch, path).bad("name", "cannot change. Create another group that starts from this one.");
        }
        if (!changed.start.toString().equals(start.toString())) {
            throw new Fields(patch, path).bad("start", "cannot change. Reset the group to move it.");
        }
        return changed.checkInEffect(patch, path);
    }

    public ObjectNode toJson() {
        return SettingsCodec.write(this, false);
    }

    public ObjectNode toStoredJson() {
        return SettingsCodec.write(this, true);
    }
}
