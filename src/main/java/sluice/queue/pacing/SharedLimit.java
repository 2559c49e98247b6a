package sluice.queue.pacing;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import sluice.queue.spec.RateLimit;

/**
 * Divides one shared limit among the groups that want it: the most urgent priority first, and within a priority by
 * start-time fair queueing, so that equals get the same and an idle group saves up nothing.
 */
public final class SharedLimit {
    private static final int PRIORITIES = 6;

    /** A shard that has not asked for this long has gone, and its groups' turns pass to others. */
    private static final long SILENCE_MS = 3 * PermitRequest.HEARTBEAT_MS;

    private static final long MIN_RATE_SPAN_MS = 5000;

    private record Name(String queue, String group) {}

    /** A group in one part of its queue. */
    private record Key(Name name, int shard) {}

    private static final class Member {
        /** For each priority, the virtual time at which the group's next turn starts. */
        final long[] turns = new long[PRIORITIES];

        int shard;
        int priority;
        boolean waiting;
        long heardAtMs;
        long wanted;

        /** Set aside until the group's shard next asks. */
        long allotted;

        /** How many parts of its group want permits. Together they get the turns of one. */
        int siblings;

        long usedBefore;
        long usedLately;

        long turn() {
            return turns[priority];
        }

        void withdraw() {
            waiting = false;
            wanted = 0;
        }
    }

    final PermitLedger ledger;
    private final Map<Key, Member> members = new LinkedHashMap<>();
    private final long[] virtualTimes = new long[PRIORITIES];
    private long used;
    private long beforeSinceMs;
    private long latelySinceMs;

    public SharedLimit(RateLimit limit, long nowMs) {
        ledger = new PermitLedger(limit, nowMs);
        beforeSinceMs = nowMs;
        latelySinceMs = nowMs;
    }

    void advanceTo(long nowMs) {
        boolean wanted = false;
        for (Member member : members.values()) {
            if (nowMs - member.heardAtMs > SILENCE_MS) {
                member.withdraw();
            }
            wanted |= member.wanted > 0;
        }
        ledger.advanceTo(nowMs, wanted);
        // Rates are over one to two spans, each long enough for ten permits.
        long spanMs = Math.max(MIN_RATE_SPAN_MS, (long) (10_000 / ledger.limit().rate()));
        if (nowMs - latelySinceMs >= spanMs) {
            boolean idle = nowMs - latelySinceMs >= 2 * spanMs;
            members.values().removeIf(member -> member.wanted == 0 && (idle || member.usedLately == 0));
            for (Member member : members.values()) {
                member.usedBefore = member.usedLately;
                member.usedLately = 0;
            }
            beforeSinceMs = idle ? nowMs : latelySinceMs;
            latelySinceMs = nowMs;
        }
    }

    public PermitRequest.Grant grant(PermitRequest request, long nowMs) {
        advanceTo(nowMs);
        long kept =
                request.demands().stream().mapToLong(PermitRequest.Demand::kept).sum();
        boolean renewed = ledger.settle(request.previous(), kept + request.returned());
        members.values().stream().filter(each -> each.shard == request.shard()).forEach(Member::withdraw);
        List<Member> asking = new ArrayList<>();
        request.demands().forEach(demand -> asking.add(note(demand, request.shard(), nowMs)));
        allot(ledger.available() - (renewed ? kept : 0));

        List<Integer> permits = new ArrayList<>();
        long total = 0;
        for (int i = 0; i < asking.size(); i++) {
            Member member = asking.get(i);
            permits.add(
                    (int) member.allotted + (renewed ? request.demands().get(i).kept() : 0));
            total += permits.get(i);
            member.allotted = 0;
        }
        if (total > 0) {
            ledger.lease(request.id(), total);
        }
        return new PermitRequest.Grant(permits, Math.min(PermitRequest.HEARTBEAT_MS, ledger.nextPermitInMs()));
    }

    private Member note(PermitRequest.Demand demand, int shard, long nowMs) {
        Member member =
                members.computeIfAbsent(new Key(new Name(demand.queue(), demand.group()), shard), key -> new Member());
        member.shard = shard;
        member.priority = demand.priority();
        member.waiting = demand.waiting();
        member.wanted = demand.wanted();
        member.heardAtMs = nowMs;
        member.turns[member.priority] = Math.max(member.turn(), virtualTimes[member.priority]);
        member.usedLately += demand.used();
        used += demand.used();
        return member;
    }

    /** Serves the groups of every shard, not only of the one that asks, so that asking more often gains nothing. */
    private void allot(long available) {
        PriorityQueue<Member> line = new PriorityQueue<>(
                Comparator.<Member>comparingInt(member -> member.priority).thenComparingLong(Member::turn));
        Map<Name, Integer> wanting = new HashMap<>();
        members.forEach((key, member) -> wanting.merge(key.name(), member.wanted > 0 ? 1 : 0, Integer::sum));
        members.forEach((key, member) -> member.siblings = wanting.getOrDefault(key.name(), 1));
        long spare = available;
        for (Member member : members.values()) {
            member.allotted = Math.min(Math.min(member.allotted, member.wanted), Math.max(0, spare));
            spare -= member.allotted;
            if (member.allotted < member.wanted) {
                line.add(member);
            }
        }
        long perTurn = Math.max(1, spare / (4L * Math.max(1, line.size())));
        while (spare > 0 && !line.isEmpty()) {
            Member next = line.remove();
            long permits = Math.min(Math.min(perTurn, spare), next.wanted - next.allotted);
            virtualTimes[next.priority] = next.turn();
            next.turns[next.priority] += permits * next.siblings;
            next.allotted += permits;
            spare -= permits;
            if (next.allotted < next.wanted) {
                line.add(next);
            }
        }
    }

    LimitUsage usage(String name, long nowMs) {
        advanceTo(nowMs);
        double seconds = Math.max(1, (nowMs - beforeSinceMs) / 1000.0);
        Map<Name, LimitUsage.ByGroup> byName = new LinkedHashMap<>();
        members.forEach((key, member) -> byName.merge(
                key.name(),
                new LimitUsage.ByGroup(
                        key.name().queue(),
                        key.name().group(),
                        (member.usedBefore + member.usedLately) / seconds,
                        member.priority,
                        member.waiting),
                (one, other) -> new LimitUsage.ByGroup(
                        one.queue(),
                        one.group(),
                        one.rate() + other.rate(),
                        Math.min(one.priority(), other.priority()),
                        one.waiting() || other.waiting())));
        List<LimitUsage.ByGroup> groups = new ArrayList<>(byName.values());
        groups.sort(Comparator.comparingDouble(LimitUsage.ByGroup::rate).reversed());
        return new LimitUsage(name, ledger.limit(), used, groups);
    }
}
