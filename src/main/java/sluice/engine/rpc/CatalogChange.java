package sluice.engine.rpc;

import java.util.concurrent.CompletableFuture;

/** A request that changes a queue's or a group's settings. It is answered once every node routes by the change. */
public interface CatalogChange<R> extends StateRequest<R> {
    /** A change that routes nothing differently waits only for the first shard's owner, and so not for a missing shard. */
    default boolean changesRouting() {
        return true;
    }

    @Override
    default CompletableFuture<R> handle(LocalShard shard) {
        return shard.ask(this::run)
                .thenCompose(result ->
                        shard.announcer().queuesAreKnown(changesRouting()).thenApply(known -> result));
    }
}
