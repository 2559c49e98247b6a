package sluice.engine.rpc;

import java.util.concurrent.CompletableFuture;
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
    private static final int MAX_WAITING = 100_000;

    private final Shards shards;
    private final ThrottledLog log;
    private final AtomicReference<CompletableFuture<Void>> last =
            new AtomicReference<>(CompletableFuture.completedFuture(null));
    private final AtomicInteger waiting = new AtomicInteger();

    /** Whether the last change may have been made without this node hearing of it. */
    private volatile boolean unsure;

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

    /** @param change may throw a {@link Refusal} */
    public <R> CompletableFuture<R> inTurn(Function<Catalog, CompletableFuture<R>> change) {
        if (waiting.get() >= MAX_WAITING) {
            return CompletableFuture.failedFuture(Shard.overloaded());
        }
        waiting.incrementAndGet();
        CompletableFuture<Void> over = new CompletableFuture<>();
        return last.getAndSet(over)
                .thenCompose(before -> shards.get(Shards.FIRST).runtime().confirmed())
                .thenCompose(current ->
                        unsure ? MetadataPublisher.fetchAll(shards) : CompletableFuture.completedFuture(null))
                .thenComposeAsync(current -> change.apply(shards.catalog()), shards.background())
                .whenComplete((result, failure) -> {
                    unsure = failure != null
                            && !(failure.getCause() instanceof Refusal refusal
                                    && refusal.code() != Refusal.Code.SERVICE_UNAVAILABLE);
                    waiting.decrementAndGet();
                    over.complete(null);
                });
    }

    /** Sends a change to the shard of a queue. */
    public <R, C extends Record & CatalogChange<R>> CompletableFuture<R> change(String queue, C change) {
        return inTurn(catalog -> shards.send(catalog.shardOf(queue), change));
    }
}
