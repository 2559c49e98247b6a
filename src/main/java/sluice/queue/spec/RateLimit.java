package sluice.queue.spec;

import static sluice.queue.spec.Setting.Type.CHOICE;
import static sluice.queue.spec.Setting.Type.DURATION;
import static sluice.queue.spec.Setting.Type.NUMBER;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Units;

/** The most that a group hands out: a rate of its own, a shared limit, or both. A shared limit is itself only a rate. */
public record RateLimit(
        @Setting(
                name = "rate",
                type = NUMBER,
                min = 0.000001,
                max = 1e9,
                flags = "--rate",
                en = {"Messages a second", "The most messages a second, such as 100 or 0.5."},
                zh = {"每秒消息数", "每秒最多投递的消息数，如 100 或 0.5。"})
        @Nullable
        Double givenRate,

        @Setting(
                name = "algorithm",
                type = CHOICE,
                fallback = "token_bucket",
                flags = "--algorithm --rate-algorithm",
                en = {"Algorithm", "How deliveries are spread over time."},
                zh = {"算法", "决定投递在时间上如何分布。"})
        Algorithm algorithm,

        @Setting(
                name = "burst",
                type = NUMBER,
                max = 1e9,
                flags = "--burst --rate-burst",
                en = {"Burst", "The size of the token bucket. Unless given, the same as the rate."},
                zh = {"突发容量", "留空则与速率相同。"})
        @Nullable
        Double burst,

        @Setting(
                name = "window",
                type = DURATION,
                fallback = "1s",
                flags = "--window --rate-window",
                en = {"Window", "The span of the sliding window."},
                zh = {"窗口", "滑动窗口的长度。"})
        long windowMs,

        @Setting(
                name = "shared",
                type = Setting.Type.NAME,
                fallback = "none",
                flags = "--shared-limit",
                en = {
                    "Shared limit",
                    "The name of a limit that this group shares with others. A rate of its own holds as well."
                },
                zh = {"共享限速", "与其他消费组共用的限速的名称。若同时设置了本组的速率，两者都生效。"})
        @Nullable
        String shared)
        implements SettingsCodec.Checked {
    public enum Algorithm {
        TOKEN_BUCKET,
        LEAKY_BUCKET,
        SLIDING_WINDOW
    }

    /** Reads the definition of a shared limit. */
    public static RateLimit parseShared(JsonNode json, String path) {
        Fields in = new Fields(json, path);
        if (in.has("shared")) {
            throw in.bad("shared", "belongs in a group's rate_limit. A shared limit cannot name another.");
        }
        return SettingsCodec.read(RateLimit.class, in);
    }

    /** Applies a JSON merge patch to a shared limit, or makes one of it if there is none before. */
    public static RateLimit patchShared(@Nullable RateLimit before, JsonNode patch, String path) {
        RateLimit limit = parseShared(Json.merge(before == null ? Json.object() : before.toJson(true), patch), path);
        limit.checkInEffect(new Fields(patch, path));
        return limit;
    }

    /** Messages a second; infinite for a group that only names a shared limit. */
    public double rate() {
        return givenRate != null ? givenRate : Double.POSITIVE_INFINITY;
    }

    public double bucketSize() {
        return burst != null ? burst : Math.max(1, rate());
    }

    public long perWindow() {
        return (long) (rate() * windowMs / 1000 + 1e-9);
    }

    @Override
    public void check(Fields written) {
        if (givenRate == null && shared == null) {
            throw written.bad("rate", Problem.RATE_REQUIRED.with());
        }
        if (algorithm == Algorithm.SLIDING_WINDOW && perWindow() < 1) {
            throw written.bad("window", Problem.WINDOW_TOO_SHORT.with(Units.duration((long) Math.ceil(1000 / rate()))));
        }
    }

    /** Refuses a field that only another algorithm reads. */
    void checkInEffect(Fields written) {
        for (String field : List.of("algorithm", "burst", "window")) {
            if (givenRate == null && written.has(field)) {
                throw written.bad(field, "applies only beside a rate of the group's own. Set it on the shared limit.");
            }
        }
        if (written.has("burst") && algorithm != Algorithm.TOKEN_BUCKET) {
            throw written.bad("burst", "applies only to the algorithm token_bucket.");
        }
        if (written.has("window") && algorithm != Algorithm.SLIDING_WINDOW) {
            throw written.bad(
                    "window", "applies only to the algorithm sliding_window. The rate is always for a second.");
        }
    }

    /** @param explicit leaves out a burst that follows the rate, so that it goes on following */
    public ObjectNode toJson(boolean explicit) {
        ObjectNode out = shared == null ? Json.object() : Json.object().put("shared", shared);
        if (givenRate == null) {
            return out;
        }
        Json.putNumber(out.put("algorithm", Fields.word(algorithm)), "rate", givenRate);
        if (algorithm == Algorithm.TOKEN_BUCKET && (burst != null || !explicit)) {
            Json.putNumber(out, "burst", bucketSize());
        }
        return algorithm == Algorithm.SLIDING_WINDOW ? out.put("window", windowMs) : out;
    }
}
