package sluice.cluster;

import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.cluster.membership.ClusterAssignment;

/** Keeps what the nodes last said of themselves, and knows which of them this node cannot reach. Safe on any thread. */
final class PeerMonitor {
    /** After this much silence a node is named at any rebalance. So by the time that one end of a broken link asks for one, the other names it too. */
    static final long SUSPECTED_MS = 4000;

    /** After this much, a rebalance is asked for. It is longer than Kafka takes to drop a node that is dead. */
    static final long CONFIRMED_MS = 8000;

    /** From the start of the first round without an answer to the end of the latest. */
    private record Silence(long sinceMs, long untilMs, int rounds) {
        /** One round alone may have been spoilt by a pause of this node's own. */
        boolean hasLasted(long ms) {
            return rounds > 1 && untilMs - sinceMs >= ms;
        }
    }

    private final String ownRun;
    private final InstantSource clock;
    private final Function<ClusterAssignment, CompletableFuture<ClusterReport>> gather;
    private Map<String, Silence> silentByRun = Map.of();
    private CompletableFuture<?> round = CompletableFuture.completedFuture(null);
    private @Nullable ClusterReport latest;

    PeerMonitor(
            String ownRun, InstantSource clock, Function<ClusterAssignment, CompletableFuture<ClusterReport>> gather) {
        this.ownRun = ownRun;
        this.clock = clock;
        this.gather = gather;
    }

    /** Asks every member, unless the last round is still under way. */
    synchronized void ask(ClusterAssignment assignment) {
        if (round.isDone()) {
            long beganMs = clock.millis();
            round = gather.apply(assignment).thenAccept(report -> heard(report, beganMs));
        }
    }

    private synchronized void heard(ClusterReport report, long beganMs) {
        latest = report;
        Map<String, Silence> now = new HashMap<>();
        report.silentRuns().filter(run -> !run.equals(ownRun)).forEach(run -> {
            Silence before = silentByRun.getOrDefault(run, new Silence(beganMs, beganMs, 0));
            now.put(run, new Silence(before.sinceMs(), clock.millis(), before.rounds() + 1));
        });
        silentByRun = now;
    }

    synchronized Optional<ClusterReport> latest() {
        return Optional.ofNullable(latest);
    }

    /** The runs to name as out of reach. */
    List<String> unreachable() {
        return silentFor(SUSPECTED_MS);
    }

    /** Whether what this node said at the last rebalance no longer holds. */
    boolean contradicts(List<String> named) {
        return !named.containsAll(silentFor(CONFIRMED_MS)) || !unreachable().containsAll(named);
    }

    private synchronized List<String> silentFor(long ms) {
        return silentByRun.entrySet().stream()
                .filter(each -> each.getValue().hasLasted(ms))
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }
}
