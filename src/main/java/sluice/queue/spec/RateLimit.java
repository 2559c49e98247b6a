package sluice.queue.spec;

import static sluice.queue.spec.Setting.Type.CHOICE;
import static sluice.queue.spec.Setting.Type.DURATION;
import static sluice.queue.spec.Setting.Type.NUMBER;

import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Units;

/** The most that a group hands out. */
public record RateLimit(
        @Setting(
                name = "algorithm",
                type = CHOICE,
                fallback = "token_bucket",
                flags = "--algorithm --rate-algorithm",
                en = {"Algorithm", "How deliveries are spread over time."},
                zh = {"算法", "决定投递在时间上如何分布。"})
        Algorithm algorithm,

        @Setting(
                name = "rate",
                type = NUMBER,
                required = true,
                min = 0.000001,
                max = 1e9,
                flags = "--rate",
                en = {"Messages a second", "The most messages a second, such as 100 or 0.5."},
                zh = {"每秒消息数", "每秒最多投递的消息数，如 100 或 0.5。"})
        double rate,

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
        long windowMs)
        implements SettingsCodec.Checked {
    public enum Algorithm {
        TOKEN_BUCKET,
        LEAKY_BUCKET,
        SLIDING_WINDOW
    }

    public double bucketSize() {
        return burst != null ? burst : Math.max(1, rate);
    }

    public long perWindow() {
        return (long) (rate * windowMs / 1000 + 1e-9);
    }

    @Override
    public void check(Fields written) {
        if (algorithm == Algorithm.SLIDING_WINDOW && perWindow() < 1) {
            throw written.bad(
                    "window",
                    "is too short to hold one message at that rate. Make it at least "
                            + Units.duration((long) Math.ceil(1000 / rate)) + ".");
        }
    }

    /** Refuses a field that only another algorithm reads. */
    void checkInEffect(Fields written) {
        if (written.has("burst") && algorithm != Algorithm.TOKEN_BUCKET) {
            throw written.bad("burst", "applies only to the algorithm token_bucket.");
        }
        if (written.has("window") && algorithm != Algorithm.SLIDING_WINDOW) {
            throw written.bad(
                    "window", "applies only to the algorithm sliding_window. The rate is always for a second.");
        }
    }

    /** @param explicit leaves out a burst that follows the rate, so that it goes on following */
    ObjectNode toJson(boolean explicit) {
        ObjectNode out = Json.object().put("algorithm", Fields.word(algorithm));
        Json.putNumber(out, "rate", rate);
        if (algorithm == Algorithm.TOKEN_BUCKET && (burst != null || !explicit)) {
            Json.putNumber(out, "burst", bucketSize());
        }
        return algorithm == Algorithm.SLIDING_WINDOW ? out.put("window", windowMs) : out;
    }
}
