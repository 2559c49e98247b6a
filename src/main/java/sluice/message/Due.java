package sluice.message;

/**
 * When a scheduled message is to be published.
 *
 * @param ms a time since the epoch, or else a delay from when the message is stored
 */
public record Due(boolean absolute, long ms) {
    public static Due at(long epochMs) {
        return new Due(true, epochMs);
    }

    public static Due after(long delayMs) {
        return new Due(false, delayMs);
    }
}
