package sluice.engine.rpc;

import sluice.engine.state.ShardState;
import sluice.queue.pacing.PermitRequest;

/** Asks the first shard for permits of a shared rate limit. */
public record GrantPermits(PermitRequest request) implements StateRequest<PermitRequest.Grant> {
    @Override
    public PermitRequest.Grant run(ShardState state) {
        return state.queues().limits().grant(request);
    }

    /** Sends a shard's request, and gives the shard the grant or the failure, unless it has left this process by then. */
    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes go to the shard
    public static void send(PermitRequest request, Shards shards) {
        shards.send(Shards.FIRST, new GrantPermits(request)).whenComplete((grant, failure) -> {
            LocalShard asker = shards.find(request.shard());
            if (asker != null) {
                asker.runtime().tell(state -> state.queues().permitsGranted(request, grant));
            }
        });
    }
}
