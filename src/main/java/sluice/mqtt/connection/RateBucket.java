package sluice.mqtt.connection;

/** A token bucket that may go into debt, so that a packet larger than the bucket passes and is paid for afterwards. */
public final class RateBucket {
    /** Shorter pauses would cost a timer for each message. The bucket fills meanwhile, so the rate is still reached. */
    private static final long MIN_PAUSE_MS = 50;

    private static final double ROUNDING = 1e-9;

    private final Rate rate;
    private double tokens;
    private long filledAtMs;

    public RateBucket(Rate rate, long nowMs) {
        this.rate = rate;
        tokens = (double) rate.amount();
        filledAtMs = nowMs;
    }

    /** How long to pause before the next one; 0 if it may come now. */
    public long pauseMs(long nowMs) {
        fill(nowMs);
        return tokens >= 1 - ROUNDING
                ? 0
                : Math.max(
                        (long) Math.ceil((1 - ROUNDING - tokens) / perMs()),
                        Math.min(MIN_PAUSE_MS, rate.periodMs() / 2));
    }

    /** Adds what the time since the last call has earned. */
    public void fill(long nowMs) {
        tokens = Math.min((double) rate.amount(), tokens + (nowMs - filledAtMs) * perMs());
        filledAtMs = nowMs;
    }

    private double perMs() {
        return (double) rate.amount() / rate.periodMs();
    }

    public void take(long amount) {
        tokens -= (double) amount;
    }
}
