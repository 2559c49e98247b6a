package sluice.queue.group;

import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.queue.pacing.AutoWindow;
import sluice.queue.pacing.Breaker;
import sluice.queue.pacing.BusyLimit;
import sluice.queue.pacing.PermitRequest;
import sluice.queue.pacing.RateLimiter;
import sluice.queue.pacing.SharedLimit;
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

    /** In a partitioned queue the parts fetch permits of the group's own limit too, under this name. */
    private @Nullable String ownLimitName;

    private @Nullable SharedLimiter own;

    /** Null until this part is asked for such permits. */
    private @Nullable SharedLimit ownHome;

    private List<SharedLimiter> permits = List.of();
    private @Nullable Breaker breaker;
    private @Nullable AutoWindow sinkWindow;

    /** @param sharedLimiters makes the group's limiter for the shared limit of that name */
    Pacing(GroupSpec spec, Function<String, SharedLimiter> sharedLimiters, long nowMs) {
        this.spec = spec;
        this.sharedLimiters = sharedLimiters;
        shared = sharedFor(spec);
        limitRate(spec, nowMs);
        breaker = breakerFor(spec);
        sinkWindow = sinkWindowFor(spec);
    }

    /** Only what changed starts afresh. */
    void configure(GroupSpec changed, long nowMs) {

        if (!Objects.equals(changed.sharedLimit(), spec.sharedLimit())) {
            beginRound();
            shared = sharedFor(changed);
        }
        if (!Objects.equals(changed.rateLimit(), spec.rateLimit())) {
            limitRate(changed, nowMs);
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

    void shareOwnLimit(String name, long nowMs) {
        if (ownLimitName == null) {
            ownLimitName = name;
            limitRate(spec, nowMs);
        }
    }

    private void limitRate(GroupSpec by, long nowMs) {
        RateLimit limit = by.ownRateLimit();
        beginRound();
        limiter = limit == null || ownLimitName != null ? null : RateLimiter.of(limit, nowMs);
        own = limit == null || ownLimitName == null ? null : sharedLimiters.apply(ownLimitName);
        ownHome = null;
        permits =
                Stream.concat(Stream.ofNullable(own), Stream.ofNullable(shared)).toList();
    }

    PermitRequest.@Nullable Grant grant(PermitRequest request, long nowMs) {
        RateLimit limit = spec.ownRateLimit();
        if (limit == null) {
            return null;
        }
        ownHome = ownHome != null ? ownHome : new SharedLimit(limit, nowMs);
        return ownHome.grant(request, nowMs);
    }

    private @Nullable SharedLimiter sharedFor(GroupSpec spec) {
        String name = spec.sharedLimit();
        return name == null ? null : sharedLimiters.apply(name);
    }

    private static @Nullable Breaker breakerFor(GroupSpec spec) {
        return spec.breaker() == null ? null : new Breaker(spec.breaker());
    }

    AutoWindow.@Nullable Ceiling ceiling() {
        return sinkWindow == null ? null : sinkWindow.ceiling();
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

    /** The limits of which each delivery needs a permit, the group's own first. */
    List<SharedLimiter> permits() {
        return permits;
    }

    void beginRound() {
        for (int i = 0; i < permits.size(); i++) {
            permits.get(i).beginRound();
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
        for (int i = 0; i < permits.size(); i++) {
            permits.get(i).take();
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
