package sluice.insight.finding;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import sluice.queue.TopNames;
import sluice.setting.KnownFailure;
import sluice.setting.Text;

/** Numbers as a person would say them. */
public final class Say {
    private Say() {}

    /** Whole from 10 up, and with two significant digits or so below. */
    public static double round(double number) {
        double scale = Math.abs(number) >= 10 ? 1 : Math.abs(number) >= 1 ? 10 : 1000;
        return Math.round(number * scale) / scale;
    }

    static String number(double number) {
        double rounded = round(number);
        if (rounded != Math.rint(rounded)) {
            return plain(rounded);
        }
        // Formatting is slow, and a report on thousands of groups says a million small numbers.
        return Math.abs(rounded) < 1000
                ? Long.toString((long) rounded)
                : String.format(Locale.ROOT, "%,d", (long) rounded);
    }

    /** As a command takes it. */
    public static String plain(double number) {
        return BigDecimal.valueOf(round(number)).stripTrailingZeros().toPlainString();
    }

    public static String percent(double share) {
        return number(100 * share) + "%";
    }

    public static Phrase count(long count, String singular, String zhUnit) {
        return Phrase.of("{0} " + singular + (count == 1 ? "" : "s"), "{0} " + zhUnit, count);
    }

    public static Phrase messages(long count) {
        return count(count, "message", "条消息");
    }

    public static Phrase consumers(long count) {
        return count(count, "consumer", "个消费者");
    }

    public static Phrase time(double ms) {
        if (ms < 1000) {
            return Phrase.of("{0} ms", "{0} 毫秒", ms);
        }
        if (ms < 120_000) {
            return Phrase.of("{0} s", "{0} 秒", ms / 1000);
        }
        if (ms < 7_200_000) {
            return Phrase.of("{0} min", "{0} 分钟", ms / 60_000);
        }
        return ms < 172_800_000
                ? Phrase.of("{0} h", "{0} 小时", ms / 3_600_000)
                : Phrase.of("{0} days", "{0} 天", ms / 86_400_000);
    }

    public static String size(long bytes) {
        return bytes < 1L << 30
                ? number(bytes / (double) (1 << 20)) + " MB"
                : number(bytes / (double) (1 << 30)) + " GB";
    }

    /** The first of users' names, quoted, and how many more there are. */
    public static Phrase names(List<String> names) {
        if (names.isEmpty()) {
            return new Phrase("unknown clients", "未知客户端");
        }
        String first = Text.quote(names.get(0));
        return names.size() == 1
                ? new Phrase(first, first)
                : Phrase.of("{0} and {1} more", "{0} 等 {2} 个", first, names.size() - 1, names.size());
    }

    /** A reported error, quoted. Chinese names its cause first, if that is a known one. */
    public static Phrase error(String reported) {
        String quoted = Text.quote(reported);
        return new Phrase(
                quoted,
                KnownFailure.of(reported)
                        .map(known -> known.chinese() + "（" + quoted + "）")
                        .orElse(quoted));
    }

    /** The most frequent name. */
    public static Phrase leader(TopNames.Top top) {
        return names(top.names().stream().limit(1).map(TopNames.Count::name).toList());
    }
}
