package sluice.queue.pacing;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.record.ShardContext;
import sluice.setting.Units;

/** Asks the home of the shared limits for permits, for all the groups of one shard: one request at a time for each limit. */
public final class PermitClient {
    /** Each grant costs the home a synced write, so this bounds what a limit costs however fast it is. */
    private static final long MIN_GAP_MS = 10;

    private static final long RETRY_MS = 100;

    /** The groups that are using one limit now. */
    private static final class Users {
        final Set<SharedLimiter> limiters = new LinkedHashSet<>();
        List<SharedLimiter> asking = List.of();
        long pendingId;
        long grantId;
        long askedAtMs;
        long dueMs;
    }

    private final ShardContext context;
    private final Map<String, Users> byLimit = new LinkedHashMap<>();

    public PermitClient(ShardContext context) {
        this.context = context;
    }

    void askSoon(SharedLimiter limiter) {
        Users users = byLimit.computeIfAbsent(limiter.limit, name -> new Users());
        users.limiters.add(limiter);
        users.dueMs = Math.min(users.dueMs, users.askedAtMs + MIN_GAP_MS);
    }

    /**
     * Sends the requests that are due, and returns when the next is. They leave after the deliveries that they report.
     *
     * @param home must see that each request is {@link #answered}
     */
    public long work(Consumer<PermitRequest> home) {
        long wakeAtMs = Units.INFINITE;
        for (Map.Entry<String, Users> limit : byLimit.entrySet()) {
            Users users = limit.getValue();
            if (users.pendingId == 0 && users.dueMs <= context.nowMs()) {
                PermitRequest request = request(limit.getKey(), users, context.nowMs());
                context.effects().afterCommit(() -> home.accept(request));
            } else if (users.pendingId == 0) {
                wakeAtMs = Math.min(wakeAtMs, users.dueMs);
            }
        }
        return wakeAtMs;
    }

    private PermitRequest request(String limit, Users users, long nowMs) {
        users.asking = List.copyOf(users.limiters);
        users.pendingId = context.random().nextLong() | 1;
        users.askedAtMs = nowMs;
        users.dueMs = Units.INFINITE;
        List<PermitRequest.Demand> demands = new ArrayList<>();
        long returned = 0;
        for (SharedLimiter limiter : users.asking) {
            int held = limiter.permits();
            PermitRequest.Demand demand = limiter.demand(nowMs);
            demands.add(demand);
            returned += held - demand.kept();
            if (demand.kept() + demand.wanted() == 0) {
                users.limiters.remove(limiter);
            }
        }
        return new PermitRequest(limit, context.shardId().shard(), users.pendingId, users.grantId, returned, demands);
    }

    /**
     * @param grant null if the request failed
     * @param wake is given the name of each queue that needs a round
     */
    public void answered(PermitRequest request, PermitRequest.@Nullable Grant grant, Consumer<String> wake) {
        Users users = byLimit.get(request.limit());
        if (users == null || users.pendingId != request.id()) {
            return; // asked before this shard reopened
        }
        boolean onlyWaiting = true;
        for (int i = 0; i < users.asking.size(); i++) {
            SharedLimiter limiter = users.asking.get(i);
            int permits = grant == null ? 0 : grant.permits().get(i);
            PermitRequest.Demand asked = request.demands().get(i);
            onlyWaiting &= permits == 0 && asked.waiting();
            if (limiter.granted(asked, permits, users.askedAtMs + PermitRequest.VALID_MS)) {
                wake.accept(limiter.queue);
            }
        }
        // The extra millisecond allows for rounding, since a request that comes too early costs a whole gap.
        long pauseMs = grant != null && onlyWaiting ? grant.askAgainInMs() + 1 : 0;
        users.dueMs = grant == null
                ? context.nowMs() + RETRY_MS
                : Math.min(users.dueMs, users.askedAtMs + Math.max(MIN_GAP_MS, pauseMs));
        users.grantId = grant == null ? 0 : request.id();
        users.pendingId = 0;
        if (users.limiters.isEmpty()) {
            byLimit.remove(request.limit());
        }
    }
}
