package sluice.engine.rpc;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.state.ShardState;
import sluice.queue.QueueShare;
import sluice.queue.partition.Division;
import sluice.queue.partition.PartGrant;
import sluice.queue.partition.PartReport;
import sluice.setting.Refusal;

/**
 * Runs the rounds in which the parts of a queue divide its limits: each round gives every part a grant, and gets its
 * report. They run only while a part needs them, at the first part that can be reached. Nothing here is stored. Safe on
 * any thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // a part whose request is lost asks again
public final class PartitionBalancer {
    private record Begin(String queue) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            Refusal outage = shard.runtime().outage();
            if (outage != null) {
                throw outage;
            }
            shard.balancer().begin(queue);
            return CompletableFuture.completedFuture(null);
        }
    }

    /** @param grant null in the first round */
    private record Exchange(String queue, @Nullable PartGrant grant) implements StateRequest<PartReport> {
        @Override
        public PartReport run(ShardState state) {
            QueueShare share = state.queues().get(queue).share();
            if (share == null) {
                throw Refusal.notFound("This part has yet to hear of the others.");
            }
            return share.exchange(grant, state.context().nowMs());
        }
    }

    private static final long GAP_MS = 20;

    /** Rounds for many consumers are further apart, which bounds their cost. */
    private static final int CLAIMS_PER_MS = 20;

    /** What cannot be divided evenly stays with one part for this long. */
    private static final long TURN_NS = TimeUnit.MILLISECONDS.toNanos(250);

    /** By then a part that does not answer has gone back to its equal shares. */
    private static final long SILENCE_NS = TimeUnit.MILLISECONDS.toNanos(PartGrant.VALID_MS);

    private final int shard;
    private final Shards shards;

    /** By the queues whose rounds are running, whether a part has asked again since the last one began. */
    private final Map<String, Boolean> running = new HashMap<>();

    private final Map<Integer, Long> silentSinceNs = new HashMap<>();
    private boolean closed;

    public PartitionBalancer(int shard, Shards shards) {
        this.shard = shard;
        this.shards = shards;
    }

    public static void askForRounds(String queue, Shards shards) {
        shards.partsOf(queue).firstAvailable(new Begin(queue));
    }

    private synchronized void begin(String queue) {
        if (running.put(queue, true) == null) {
            shards.background().execute(() -> round(queue, Map.of()));
        }
    }

    /** @param grants by shard */
    private void round(String queue, Map<Integer, PartGrant> grants) {
        synchronized (this) {
            running.put(queue, false);
        }
        Parts parts = shards.partsOf(queue);
        parts.available(
                        Parts.BRIEFLY_MS / 2,
                        part -> new Exchange(queue, grants.get(parts.numbers().get(part))))
                .whenCompleteAsync(
                        (reports, failure) ->
                                ended(queue, parts.numbers(), grants, failure == null ? reports : Map.of()),
                        shards.background());
    }

    private synchronized void ended(
            String queue, List<Integer> parts, Map<Integer, PartGrant> given, Map<Integer, PartReport> reports) {
        List<Integer> answered = parts.stream().filter(reports::containsKey).toList();
        if (closed || answered.isEmpty() || answered.get(0) != shard) {
            running.remove(queue);
            return;
        }
        boolean inDoubt = hasLatelyLost(parts, answered);
        Map<Integer, PartGrant> next = inDoubt ? given : divide(answered, reports);
        boolean changed = !next.equals(given);
        if (!changed
                && !inDoubt
                && !running.getOrDefault(queue, false)
                && reports.values().stream().noneMatch(PartReport::busy)) {
            running.remove(queue);
            return;
        }
        boolean moves = answered.stream()
                .anyMatch(part -> !given.getOrDefault(part, PartGrant.NONE)
                        .allowances()
                        .equals(next.getOrDefault(part, PartGrant.NONE).allowances()));
        long claims = reports.values().stream()
                .mapToLong(report -> report.claims().size())
                .sum();
        long gapMs = (moves || (changed && given.isEmpty()) ? 1 : GAP_MS)
                + Math.min(Parts.BRIEFLY_MS, claims / CLAIMS_PER_MS);
        shards.scheduler().schedule(() -> shards.background().execute(() -> round(queue, next)), gapMs);
    }

    /** A part that has only just stopped answering may still be using more than an equal share. */
    private boolean hasLatelyLost(List<Integer> parts, List<Integer> answered) {
        long nowNs = shards.scheduler().nanoTime();
        answered.forEach(silentSinceNs::remove);
        return parts.stream()
                .filter(part -> !answered.contains(part))
                .map(part -> silentSinceNs.computeIfAbsent(part, unused -> nowNs))
                .toList()
                .stream()
                .anyMatch(sinceNs -> nowNs - sinceNs < SILENCE_NS);
    }

    /**
     * The part that gets what cannot be divided evenly is drawn at random. In strict rotation, a consumer whose messages take
     * exactly one rotation would always serve the same part.
     */
    private Map<Integer, PartGrant> divide(List<Integer> answered, Map<Integer, PartReport> reports) {
        int turn = new SplittableRandom(shards.scheduler().nanoTime() / TURN_NS).nextInt(answered.size());
        List<PartGrant> grants = Division.grants(
                answered.stream().map(part -> requireNonNull(reports.get(part))).toList(), turn);
        return IntStream.range(0, answered.size()).boxed().collect(Collectors.toMap(answered::get, grants::get));
    }

    public synchronized void close() {
        closed = true;
    }
}
