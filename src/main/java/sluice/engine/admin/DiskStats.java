package sluice.engine.admin;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.runtime.Committer;

/**
 * The disks of all shards.
 *
 * @param freeBytes of the fullest
 * @param waitingMs how long the oldest commit that is under way has taken so far
 * @param damage what the check of a shard's files has found; null if nothing
 */
public record DiskStats(
        long freeBytes,
        Committer.Counts commits,
        long waitingMs,
        @Nullable String damage) {
    public record Look() implements ShardRequest<DiskStats> {
        @Override
        public CompletableFuture<DiskStats> handle(LocalShard shard) {
            return CompletableFuture.completedFuture(new DiskStats(
                    shard.runtime().freeBytes(),
                    shard.runtime().commits(),
                    shard.runtime().commitWaitingMs(),
                    shard.runtime().damage()));
        }
    }

    public DiskStats and(DiskStats other) {
        return new DiskStats(
                Math.min(freeBytes, other.freeBytes),
                commits.plus(other.commits),
                Math.max(waitingMs, other.waitingMs),
                damage != null ? damage : other.damage);
    }
}
