package sluice.queue.group;

import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.queue.pacing.AutoWindow;
import sluice.queue.pacing.Breaker;
import sluice.queue.pacing.BusyLimit;
import sluice.queue.pacing.RateLimiter;
import sluice.queue.pacing.SharedLimiter;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.RateLimit;

/** Joins everything that limits a whole group's dispatch: pause, rate limit, breaker and the in-flight limit. */
final class Pacing {
    private static final int FIRST_SINK_BATCHES = 4;
    private static final int MAX_SINK_BATCHES = 512;

    private final BusyLimit busy = new BusyLimit();
    private final Function<String, SharedLimiter> sharedLimiters;
    private GroupSpec spec;
    private @Nullable RateLimiter limiter;
    private @Nullable SharedLimiter shared;
    private @Nullable Breaker breaker;
    private @Nullable AutoWindow sinkWindow;

    /** @param sharedLimiters makes the group's limiter for the shared limit of that name */
    Pacing(GroupSpec spec, Function<String, SharedLimiter> sharedLimiters, long nowMs) {
        this.spec = spec;
        this.sharedLimiters = sharedLimiters;
        shared = sharedFor(spec);
        limiter = limiterFor(spec, nowMs);
        breaker = breakerFor(spec);
        sinkWindow = sinkWindowFor(spec);
    }

    /** Only what changed starts afresh. */
    void configure(GroupSpec changed, long nowMs) {
        if (!Objects.equals(changed.rateLimit(), spec.rateLimit())) {
            limiter = limiterFor(changed, nowMs);
        }
        if (!Objects.equals(changed.sharedLimit(), spec.sharedLimit())) {
            beginRound();
            shared = sharedFor(changed);
        }
        if (!Objects.equals(changed.breaker(), spec.breaker())) {
            breaker = breakerFor(changed);
        }
        if (!Objects.equals(changed.sink(), spec.sink())
                || changed.batch().size() != spec.batch().size()) {
            sinkWindow = sinkWindowFor(changed);
        }
        spec = changed;
    }

    private static @Nullable RateLimiter limiterFor(GroupSpec spec, long nowMs) {
        RateLimit own = spec.ownRateLimit();
        return own == null ? null : RateLimiter.of(own, nowMs);
    }

    private @Nullable SharedLimiter sharedFor(GroupSpec spec) {
        String name = spec.sharedLimit();
        return name == null ? null : sharedLimiters.apply(name);
    }

    private static @Nullable Breaker breakerFor(GroupSpec spec) {
        return spec.breaker() == null ? null : new Breaker(spec.breaker());
    }

    private static @Nullable AutoWindow sinkWindowFor(GroupSpec spec) {
        int batch = spec.batch().size();
        int max = Math.min(MAX_SINK_BATCHES, GroupSpec.MAX_INFLIGHT / batch) * batch;
        return spec.sink() == null ? null : new AutoWindow(FIRST_SINK_BATCHES * batch, batch, max);
    }

    @Nullable
    Breaker breaker() {
        return breaker;
    }

    /** Null unless the group names a shared limit. */
    @Nullable
    SharedLimiter shared() {
        return shared;
    }

    void beginRound() {
        if (shared != null) {
            shared.beginRound();
        }
    }

    /** The breaker, if it is open. */
    @Nullable
    Breaker openBreaker() {
        return breaker != null && breaker.state() == Breaker.State.OPEN ? breaker : null;
    }

    int inflightLimit() {
        int limit = spec.maxInflight();
        if (limit == GroupSpec.AUTO) {
            limit = Math.min(busy.limit(), sinkWindow == null ? GroupSpec.MAX_INFLIGHT : sinkWindow.window());
        }
        return breaker == null ? limit : Math.min(limit, breaker.limit());
    }

    /** When the rate limit and the breaker next let a message go. */
    long readyAtMs(long nowMs) {
        Breaker open = openBreaker();
        return Math.max(limiter == null ? nowMs : limiter.readyAtMs(nowMs), open == null ? nowMs : open.nextProbeMs());
    }

    void sent(Lease lease, long nowMs) {
        if (limiter != null) {
            limiter.take(nowMs);
        }
        if (shared != null) {
            shared.take();
        }
        if (sinkWindow != null) {
            lease.numberInGroup = sinkWindow.sent(nowMs);
        }
    }

    void roundEnded(int inflight) {
        if (sinkWindow != null) {
            sinkWindow.roundEnded(inflight >= sinkWindow.window());
        }
    }

    void settled(Lease lease, boolean success, int inflight, long nowMs) {
        if (success) {
            busy.succeeded(nowMs);
        }
        if (sinkWindow != null) {
            sinkWindow.settled(lease.numberInGroup, success, nowMs - lease.deliveredAtMs, inflight, nowMs);
        }
    }

    void busy(Lease lease, int inflight, long nowMs) {
        busy.busy(inflight, lease.deliveredAtMs, nowMs);
    }
}
