package sluice.cluster;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.cluster.membership.Member;
import sluice.engine.rpc.ShardPort;

/** What a node's replicas need of the network. No method blocks. */
public interface ReplicaTransport {
    /** Sends the shard's requests and clients to that node from now on; null stands for this node. */
    void route(int shard, @Nullable Member owner);

    /** Lets other nodes send requests to a shard that is open here. */
    void expose(int shard, ShardPort port);

    /** Ends {@link #expose}. Completes once the other nodes have had their answers, or are overdue. */
    CompletableFuture<Void> withdraw(int shard);

    /** Whether that node still has the shard open. It gives false if the node is out of reach. */
    CompletableFuture<Boolean> isOpenAt(Member member, int shard);
}
