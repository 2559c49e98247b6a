package sluice.mqtt.connection;

import sluice.setting.Text;
import sluice.setting.Units;

/** So many messages, bytes or connections in each period, all of which may come at once. */
public record Rate(long amount, long periodMs) {
    public static final Rate UNLIMITED = new Rate(Units.INFINITE, 1000);

    private static final long MAX_PERIOD_MS = 86_400_000;

    /**
     * Reads EMQX's form, such as {@code 100/s}, {@code 1000/10s}, {@code 1MB/s} or {@code infinity}. With no period it is a second.
     *
     * @throws IllegalArgumentException with a sentence that quotes the text
     */
    public static Rate parse(String written, boolean ofBytes) {
        String[] parts = written.strip().split("\\s*/\\s*", 2);
        if (parts.length == 1 && parts[0].equals("infinity")) {
            return UNLIMITED;
        }
        String period = parts.length == 1 ? "s" : parts[1];
        if ((ofBytes || parts[0].matches("\\d{1,18}")) && period.matches("\\d*(ms|[smhd])")) {
            Rate rate = new Rate(
                    Units.bytes(parts[0]),
                    Units.durationMs(Character.isDigit(period.charAt(0)) ? period : "1" + period));
            if (rate.amount > 0 && rate.periodMs > 0 && rate.periodMs <= MAX_PERIOD_MS) {
                return rate;
            }
        }
        throw new IllegalArgumentException(
                Text.quote(written) + " is not a rate. Write an amount above 0 and a period of up to a day, such as \""
                        + (ofBytes ? "1MB/s" : "100/s") + "\" or \"600/5m\", or infinity.");
    }

    public boolean isUnlimited() {
        return amount == Units.INFINITE;
    }
}
