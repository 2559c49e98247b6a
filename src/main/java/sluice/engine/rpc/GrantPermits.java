package sluice.engine.rpc;

import java.util.List;
import sluice.engine.state.ShardState;
import sluice.queue.QueueAddress;
import sluice.queue.pacing.PermitRequest;

/** Asks for permits: the first shard for those of a shared limit, and a part of a queue for those of its group's own. */
public record GrantPermits(PermitRequest request) implements StateRequest<PermitRequest.Grant> {
    @Override
    public PermitRequest.Grant run(ShardState state) {
        return state.queues().grant(request);
    }

    /** Sends a shard's request, and gives the shard the grant or the failure, unless it has left this process by then. */
    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes go to the shard
    public static void send(PermitRequest request, Shards shards) {
        Parts homes = request.isForOwnLimit()
                ? shards.partsOf(QueueAddress.ByName.parse(request.limit()).queue())
                : new Parts(shards, List.of(Shards.FIRST));
        homes.firstAvailable(new GrantPermits(request)).whenComplete((grant, failure) -> {
            LocalShard asker = shards.find(request.shard());
            if (asker != null) {
                asker.runtime().tell(state -> state.queues().permitsGranted(request, grant));
            }
        });
    }
}
