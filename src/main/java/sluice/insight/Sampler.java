package sluice.insight;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.admin.DiskStats;
import sluice.engine.metadata.Catalog;
import sluice.engine.reconcile.Drift;
import sluice.engine.reconcile.Reconciler;
import sluice.engine.rpc.Partial;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.insight.trend.Sample;
import sluice.insight.trend.Surroundings;
import sluice.insight.trend.Window;
import sluice.queue.Queue;
import sluice.queue.Queues;
import sluice.queue.pacing.LimitUsage;
import sluice.record.ShardClock;

/** Gathers samples from a running engine. Only counters are read on the shard's thread. */
final class Sampler {
    record Taken(Sample sample, Surroundings surroundings) {}

    private record Compared(Catalog catalog, List<Drift> drift) {}

    /** @param skipped the queues that exist but are not in the sample */
    record Step(Taken taken, Set<String> skipped) {}

    /**
     * @param queues null for all of them
     * @param age whether a window has passed since the evidence on arrivals was last aged
     */
    private record Take(@Nullable List<String> queues, long windowMs, boolean age) implements StateRequest<Sample> {
        @Override
        public Sample run(ShardState state) {
            Queues all = state.queues();
            if (age) {
                all.all().forEach(each -> each.arrivals().age());
            }
            Collection<Queue> wanted = queues == null
                    ? all.all()
                    : queues.stream().map(all::find).filter(Objects::nonNull).toList();
            return Sample.of(all, wanted, state.context().clock(), windowMs);
        }
    }

    private record Active(long withinMs) implements StateRequest<List<String>> {
        @Override
        public List<String> run(ShardState state) {
            return state.queues().activeWithin(withinMs);
        }
    }

    private static final long DRIFT_WITHIN_MS = 3000;

    private final SampleSchedule schedule = new SampleSchedule();
    private final PartSamples partSamples = new PartSamples();
    private final Engine engine;
    private final Supplier<Edges> edges;
    private final Supplier<ClusterHealth> cluster;
    private final Executor thread;
    private final AtomicLong asked = new AtomicLong();
    private volatile @Nullable Compared compared;

    /** The first shard's, as it last gave it. That is the clock of the node that samples. */
    private volatile ShardClock.State clock = ShardClock.State.STEADY;

    private long agedAtMs;

    // These three belong to the sampling thread.
    private final ServerTotals totals = new ServerTotals();
    private final Map<Integer, Long> missingSinceMs = new HashMap<>();
    private long answered;

    Sampler(Engine engine, Supplier<Edges> edges, Supplier<ClusterHealth> cluster, Executor thread) {
        this.engine = engine;
        this.edges = edges;
        this.cluster = cluster;
        this.thread = thread;
    }

    /** It needs the first shard for the time and one part of the queue, and waits for them as any request does. */
    CompletableFuture<Sample> queue(String queue, Window window) {
        Take take = new Take(List.of(queue), window.ms(), false);
        Parts parts = engine.shards().partsOf(queue);
        CompletableFuture<List<Sample>> first = engine.shards()
                .sendTo(parts.numbers().contains(Shards.FIRST) ? List.of() : List.of(Shards.FIRST), take);
        return parts.available(Shards.PATIENCE_MS, part -> take).thenCombine(first, (byShard, timed) -> {
            timed.forEach(sample -> byShard.put(Shards.FIRST, sample));
            return holding(queue, whole(byShard));
        });
    }

    /** @param queues null for all of them */
    CompletableFuture<Partial<Sample>> take(@Nullable List<String> queues, Window window) {
        return engine.shards()
                .gather(new Take(queues, window.ms(), isTimeToAge(window)))
                .thenApply(found -> found.map(this::whole));
    }

    private Sample whole(Map<Integer, Sample> byShard) {
        return partSamples.join(timeOf(byShard.get(Shards.FIRST)).with(byShard.values()), engine.catalog());
    }

    private Sample timeOf(@Nullable Sample first) {
        if (first == null) {
            return new Sample(engine.settings().clock().millis(), List.of(), List.of(), clock);
        }
        clock = first.clock();
        return first;
    }

    private Sample holding(String queue, Sample sample) {
        if (sample.queues().isEmpty()) {
            throw Queues.noSuchQueue(
                    queue,
                    engine.catalog().queues().stream()
                            .map(each -> each.spec().name())
                            .toList());
        }
        return sample;
    }

    private synchronized boolean isTimeToAge(Window window) {
        long nowMs = engine.settings().monotonic().millis();
        boolean due = nowMs - agedAtMs >= window.ms();
        agedAtMs = due ? nowMs : agedAtMs;
        return due;
    }

    /** The periodic sample, of the queues whose turn it is. */
    CompletableFuture<Step> step(Window window) {
        return engine.shards()
                .gather(new Active(window.ms() + window.recentMs()))
                .thenComposeAsync(
                        found -> step(
                                found.value().values().stream()
                                        .flatMap(List::stream)
                                        .collect(Collectors.toSet()),
                                window),
                        thread);
    }

    private CompletableFuture<Step> step(Set<String> active, Window window) {
        Map<String, Integer> groupCounts = new HashMap<>();
        engine.catalog()
                .queues()
                .forEach(queue ->
                        groupCounts.put(queue.spec().name(), queue.groups().size()));
        Set<String> chosen = schedule.next(groupCounts, active);
        groupCounts.keySet().removeAll(chosen);
        return withSurroundings(take(List.copyOf(chosen), window))
                .thenApply(taken -> new Step(taken, groupCounts.keySet()));
    }

    /** @param queue null for all of them */
    CompletableFuture<Taken> everything(@Nullable String queue, Window window) {
        return withSurroundings(take(queue == null ? null : List.of(queue), window)
                .thenApply(found -> {
                    if (queue != null
                            && !found.missing().containsKey(engine.catalog().shardOf(queue))) {
                        holding(queue, found.value());
                    }
                    return found;
                }));
    }

    /** The requests are posted together, so that they wait for one commit, and in the order of their numbers. */
    private synchronized CompletableFuture<Taken> withSurroundings(CompletableFuture<Partial<Sample>> sample) {
        long number = asked.incrementAndGet();
        var drift = drift();
        var broker = engine.clients().stats();
        var memory = engine.memoryUsage();
        var disks = engine.disks();
        var limits = limits();
        return CompletableFuture.allOf(sample, drift, broker, memory, disks, limits)
                .thenApplyAsync(
                        all -> {
                            // A gathering that has waited for a missing shard may end after a later one.
                            if (number > answered) {
                                answered = number;
                                totals.update(
                                        broker.join().value(),
                                        disks.join().value(),
                                        memory.join().value());
                            }
                            return new Taken(
                                    sample.join().value(),
                                    surroundings(
                                            drift.join(),
                                            limits.join(),
                                            sample.join().missing()));
                        },
                        thread);
    }

    private Surroundings surroundings(List<Drift> drift, List<LimitUsage> limits, Map<Integer, String> missing) {
        DiskStats disks = totals.disk();
        return new Surroundings(
                new Surroundings.Disk(
                        disks.freeBytes(),
                        engine.settings().minFreeBytes(),
                        disks.commits(),
                        disks.waitingMs(),
                        disks.damage()),
                totals.broker(),
                edges.get(),
                drift,
                totals.memory(),
                new Surroundings.ShardHealth(
                        engine.shards().count(), engine.shards().isClustered(), describe(missing)),
                cluster.get(),
                limits);
    }

    /** Empty while the first shard does not answer. */
    private CompletableFuture<List<LimitUsage>> limits() {
        if (engine.catalog().limits().isEmpty()) {
            return CompletableFuture.completedFuture(List.of());
        }
        CompletableFuture<List<LimitUsage>> usage = engine.limits().usage();
        return engine.shards()
                .scheduler()
                .within(DRIFT_WITHIN_MS, usage)
                .thenApply(read -> read ? usage.join() : List.of());
    }

    private List<Surroundings.MissingShard> describe(Map<Integer, String> missing) {
        long nowMs = engine.settings().monotonic().millis();
        missingSinceMs.keySet().retainAll(missing.keySet());
        return missing.entrySet().stream()
                .map(each -> new Surroundings.MissingShard(
                        each.getKey(),
                        each.getValue(),
                        nowMs - missingSinceMs.computeIfAbsent(each.getKey(), shard -> nowMs),
                        engine.catalog().byShard().get(each.getKey()).queues().stream()
                                .map(queue -> queue.spec().name())
                                .toList()))
                .toList();
    }

    /** Applying the file changes the catalog too, so nothing needs comparing until that does. */
    private CompletableFuture<List<Drift>> drift() {
        Compared last = compared;
        if (last != null && last.catalog().equals(engine.catalog())) {
            return CompletableFuture.completedFuture(last.drift());
        }
        Catalog catalog = engine.catalog();
        CompletableFuture<JsonNode> file = engine.shard().ask(Reconciler::read);
        return engine.shards()
                .scheduler()
                .within(DRIFT_WITHIN_MS, file)
                .thenApplyAsync(
                        read -> {
                            if (!read) {
                                return last == null ? List.of() : last.drift();
                            }
                            List<Drift> drift = Drift.between(file.join(), catalog);
                            compared = new Compared(catalog, drift);
                            return drift;
                        },
                        thread);
    }
}
