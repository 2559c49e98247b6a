package sluice.engine.rpc;

import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import sluice.engine.metadata.Catalog;
import sluice.engine.runtime.Shard;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;

/**
 * Makes every change to the catalog, one at a time, so that what must hold across shards can be checked against it:
 * names, the number of queues, and the config file. Only the first shard's owner does so.
 */
public final class CatalogController {
    record CheckWorking() implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            Refusal outage = shard.runtime().outage();
            return outage == null ? shard.runtime().confirmed() : CompletableFuture.failedFuture(outage);
        }
    }

    private static final int MAX_WAITING = 100_000;

    private final Shards shards;
    private final ThrottledLog log;
    private final AtomicReference<CompletableFuture<Void>> last =
            new AtomicReference<>(CompletableFuture.completedFuture(null));
    private final AtomicInteger waiting = new AtomicInteger();

    /** The shards at which a change may have been made without this node hearing of it. */
    private final Set<Integer> unsure = ConcurrentHashMap.newKeySet();

    public CatalogController(Shards shards, ThrottledLog log) {
        this.shards = shards;
        this.log = log;
    }

    public Shards shards() {
        return shards;
    }

    public ThrottledLog log() {
        return log;
    }

    /**
     * For a change that every node must hear of.
     *
     * @param change may throw a {@link Refusal}
     */
    public <R> CompletableFuture<R> inTurn(Function<Catalog, CompletableFuture<R>> change) {
        return inTurn(shards.isClustered() ? shards.numbers() : List.of(), change);
    }

    /**
     * @param needed the shards that must be working, or else nothing is changed. The change waits for them before it takes
     *     its turn, so that it holds up no change that can do without them
     */
    public <R> CompletableFuture<R> inTurn(List<Integer> needed, Function<Catalog, CompletableFuture<R>> change) {
        if (waiting.get() >= MAX_WAITING) {
            return CompletableFuture.failedFuture(Shard.overloaded());
        }
        waiting.incrementAndGet();
        return shards.sendTo(needed, new CheckWorking())
                .thenCompose(working -> takeTurn(needed, change))
                .whenComplete((result, failure) -> waiting.decrementAndGet());
    }

    private <R> CompletableFuture<R> takeTurn(List<Integer> needed, Function<Catalog, CompletableFuture<R>> change) {
        CompletableFuture<Void> over = new CompletableFuture<>();
        return last.getAndSet(over)
                .thenCompose(before -> shards.get(Shards.FIRST).runtime().confirmed())
                .thenCompose(current -> MetadataPublisher.fetch(
                        shards, needed.stream().filter(unsure::contains).toList()))
                .thenComposeAsync(current -> change.apply(shards.catalog()), shards.background())
                .whenComplete((result, failure) -> {
                    if (failure == null
                            || (failure.getCause() instanceof Refusal refusal
                                    && refusal.code() != Refusal.Code.SERVICE_UNAVAILABLE)) {
                        needed.forEach(unsure::remove);
                    } else {
                        unsure.addAll(needed);
                    }
                    over.complete(null);
                });
    }

    /** Sends a change to the first part of a queue, and has the other parts follow. */
    public <R, C extends Record & CatalogChange<R>> CompletableFuture<R> change(String queue, C change) {
        Function<Catalog, CompletableFuture<R>> sending = catalog -> send(catalog.shardOf(queue), queue, change);
        return change.changesRouting()
                ? inTurn(sending)
                : inTurn(
                                List.of(shards.catalog().shardOf(queue)),
                                catalog -> shards.send(catalog.shardOf(queue), change))
                        .thenCompose(result -> PartitionSync.complete(
                                        shards.catalog().find(queue), false, shards)
                                .thenApply(followed -> result));
    }

    /**
     * As {@link #change}, for a caller whose turn it is. The parts first finish any earlier change, since one that missed the
     * deletion of a group would take a new group of that name for the old one.
     */
    public <R, C extends Record & CatalogChange<R>> CompletableFuture<R> send(int shard, String queue, C change) {
        Catalog.Entry before = shards.catalog().find(queue);
        return PartitionSync.complete(before, true, shards)
                .thenCompose(followed -> shards.send(shard, change))
                .thenCompose(result -> {
                    Catalog.Entry after = shards.catalog().find(queue);
                    return PartitionSync.complete(after != null ? after : before, true, shards)
                            .thenApply(followed -> result);
                });
    }
}
