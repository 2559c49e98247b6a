package sluice.queue.spec;

import static sluice.queue.spec.Setting.Type.DURATION;
import static sluice.queue.spec.Setting.Type.INTEGER;

/** At most so many first attempts for each key in any span of this length. */
public record KeyRateLimit(
        @Setting(
                name = "count",
                type = INTEGER,
                required = true,
                max = KeyRateLimit.MAX_COUNT,
                en = {"Messages for each key", "The most first attempts for one key within the span."},
                zh = {"每个键的消息数", "在该时长内，同一个键最多首次投递多少条。"})
        int count,

        @Setting(
                name = "per",
                type = DURATION,
                required = true,
                max = 366 * 86_400_000L,
                en = {"In any span of", "The span of the limit for each key, such as 1m."},
                zh = {"时长", "按键限速的时长，如 1m。"})
        long perMs) {
    /** The time of each attempt is stored with its key. */
    public static final int MAX_COUNT = 1000;
}
