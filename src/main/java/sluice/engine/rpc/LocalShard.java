package sluice.engine.rpc;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.engine.runtime.Shard;
import sluice.engine.state.ConnectedClients;
import sluice.engine.state.LocalSubscribers;
import sluice.engine.state.SenderFence;
import sluice.engine.state.ShardState;
import sluice.setting.Refusal;

/**
 * A shard that is open in this process, as the handler of a request sees it.
 *
 * @param controller this node's, which acts only while the node owns the first shard
 */
public record LocalShard(
        Shard runtime,
        ShardState.Environment environment,
        MetadataPublisher announcer,
        SnapshotReader snapshots,
        PartitionSync partitions,
        PartitionBalancer balancer,
        CatalogController controller)
        implements ShardPort {

    public int number() {
        return environment.id().shard();
    }

    public Shards shards() {
        return announcer.shards;
    }

    public LocalSubscribers subscribers() {
        return environment.subscribers();
    }

    public ConnectedClients clients() {
        return environment.clients();
    }

    /** As {@link Shard#ask}. */
    public <R> CompletableFuture<R> ask(Function<ShardState, R> step) {
        return runtime.ask(step);
    }

    /** As {@link Shard#askSlice}. */
    public <R> CompletableFuture<R> askSlice(Function<ShardState, R> slice) {
        return runtime.askSlice(slice);
    }

    /** For a request that a sender in this shard is about to send to that one. */
    public SenderFence.Stamp stampFor(int shard) {
        return new SenderFence.Stamp(
                number(), announcer.epoch, announcer.shards.proxy(shard).losses());
    }

    /** As {@link #ask}, but refuses a request whose stamp is out of date. */
    public <R> CompletableFuture<R> askUnlessLate(SenderFence.@Nullable Stamp stamp, Function<ShardState, R> step) {
        return ask(unlessLate(stamp, step));
    }

    /** As {@link Shard#askToPublish}, but refuses a request whose stamp is out of date. */
    public <R> CompletableFuture<R> publishUnlessLate(SenderFence.@Nullable Stamp stamp, Function<ShardState, R> step) {
        return runtime.askToPublish(unlessLate(stamp, step));
    }

    private <R> Function<ShardState, R> unlessLate(SenderFence.@Nullable Stamp stamp, Function<ShardState, R> step) {
        return state -> {
            if (stamp != null) {
                state.senderFence().check(stamp, announcer.cache.epochOf(stamp.home()));
            }
            return step.apply(state);
        };
    }

    @Override
    public <R> CompletableFuture<R> send(ShardRequest<R> request) {
        try {
            return request.handle(this);
        } catch (Refusal refusal) {
            return CompletableFuture.failedFuture(refusal);
        }
    }

    @Override
    public void tell(ShardNotice notice) {
        runtime.tell(notice::run);
    }
}
