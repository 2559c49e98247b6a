package sluice.queue.spec;

import static sluice.queue.spec.Setting.Type.BACKOFF;
import static sluice.queue.spec.Setting.Type.DURATION;
import static sluice.queue.spec.Setting.Type.INTEGER;
import static sluice.queue.spec.Setting.Type.NUMBER;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.List;
import java.util.random.RandomGenerator;
import sluice.setting.Fields;
import sluice.setting.Problem;
import sluice.setting.Units;

/** When a failed message is tried again, and when it is given up. */
public record RetryPolicy(
        @Setting(
                name = "max_attempts",
                type = INTEGER,
                fallback = "16",
                max = 1_000_000,
                flags = "--max-attempts",
                en = {"Attempts", "Deliveries before a message is a dead letter."},
                zh = {"最多尝试次数", "用尽后成为死信。"})
        int maxAttempts,

        @Setting(
                name = "backoff",
                type = BACKOFF,
                flags = "--backoff",
                en = {"Waits between attempts", "Waits between attempts, such as 1s,10s,5m. The last repeats."},
                zh = {"各次重试间隔", "以逗号分隔，最后一项会重复使用。"})
        Backoff backoff,

        @Setting(
                name = "jitter",
                type = NUMBER,
                fallback = "0.2",
                min = 0,
                max = 1,
                flags = "--jitter --retry-jitter",
                en = {"Jitter", "How far waits vary, from 0 to 1."},
                zh = {"抖动比例", "重试间隔随机浮动的幅度，0 到 1。"})
        double jitter,

        @Setting(
                name = "budget",
                type = NUMBER,
                fallback = "0.2",
                min = 0,
                max = 1,
                flags = "--budget --retry-budget",
                en = {
                    "Retries' share of deliveries",
                    "The share of deliveries that retries may take while first attempts wait."
                },
                zh = {"重试占投递的比例上限", "有新消息等待时，重试最多占投递的比例。"})
        double budget) {
    public sealed interface Backoff {
        /** The wait after this many failures, one or more. */
        long delayMs(int failures);

        JsonNode toJson();
    }

    public record Exponential(
            @Setting(
                    name = "initial",
                    type = DURATION,
                    fallback = "1s",
                    min = 0,
                    flags = "--backoff-initial",
                    en = {"First wait", "The first wait of an exponential backoff."},
                    zh = {"首次重试间隔", "指数退避的第一次等待。"})
            long initialMs,

            @Setting(
                    name = "factor",
                    type = NUMBER,
                    fallback = "2",
                    max = 1000,
                    flags = "--backoff-factor",
                    en = {"Each wait grows by", "What each wait is multiplied by."},
                    zh = {"间隔增长倍数", "每次等待是上一次的多少倍。"})
            double factor,

            @Setting(
                    name = "max",
                    type = DURATION,
                    fallback = "1h",
                    min = 0,
                    flags = "--backoff-max",
                    en = {"Longest wait", "No wait grows beyond this."},
                    zh = {"最长重试间隔", "等待时间增长到此为止。"})
            long maxMs)
            implements Backoff {
        @Override
        public long delayMs(int failures) {
            return (long) Math.min((double) maxMs, initialMs * Math.pow(factor, failures - 1));
        }

        @Override
        public JsonNode toJson() {
            return SettingsCodec.write(this, false);
        }
    }

    /** The last step repeats. */
    public record Listed(List<Long> stepsMs) implements Backoff {
        @Override
        public long delayMs(int failures) {
            return stepsMs.get(Math.min(failures, stepsMs.size()) - 1);
        }

        @Override
        public JsonNode toJson() {
            ArrayNode steps = JsonNodeFactory.instance.arrayNode();
            stepsMs.forEach(steps::add);
            return steps;
        }
    }

    private static final int MAX_STEPS = 100;

    /** The backoff, moved by up to the jitter either way. */
    public long delayMs(int failures, RandomGenerator random) {
        return Math.round(backoff.delayMs(Math.max(1, failures)) * (1 + jitter * (2 * random.nextDouble() - 1)));
    }

    static Backoff readBackoff(Fields in, String field) {
        if (in.raw(field).isValueNode()) {
            throw in.bad(
                    field, "must be a list of durations, such as [\"5s\"], or an object with initial, factor and max.");
        }
        if (in.raw(field).isArray()) {
            return listed(in);
        }
        Exponential read = SettingsCodec.read(Exponential.class, in.object(field));
        return in.object(field).has("max")
                ? read
                : new Exponential(read.initialMs, read.factor, Math.max(read.initialMs, read.maxMs));
    }

    private static Backoff listed(Fields in) {
        JsonNode steps = in.raw("backoff");
        if (steps.isEmpty() || steps.size() > MAX_STEPS) {
            throw in.bad("backoff", Problem.BACKOFF_STEPS.with(MAX_STEPS));
        }
        return new Listed(in.list("backoff", Units::durationMs));
    }
}
