package sluice.queue.pacing;

import sluice.queue.spec.RateLimit;

/** Lets messages through no faster than a {@link RateLimit} allows. */
public interface RateLimiter {
    /** When the next message may go; now or earlier if it may go at once. */
    long readyAtMs(long nowMs);

    void take(long nowMs);

    static RateLimiter of(RateLimit limit, long nowMs) {
        return switch (limit.algorithm()) {
            case TOKEN_BUCKET -> new TokenBucket(limit.rate(), limit.bucketSize(), nowMs);
            case LEAKY_BUCKET -> TokenBucket.withoutBurst(limit.rate(), nowMs);
            case SLIDING_WINDOW -> new SlidingWindow(limit.perWindow(), limit.windowMs(), 1000);
        };
    }
}
