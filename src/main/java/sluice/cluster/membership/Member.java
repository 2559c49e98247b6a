package sluice.cluster.membership;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.net.InetSocketAddress;
import java.util.List;
import sluice.setting.Addresses;

/**
 * A node as it describes itself on joining the group.
 *
 * @param run new each time its process starts
 * @param replicas by shard
 * @param draining whether it is to own no shard
 * @param unreachable the runs of the nodes that have not answered it for some seconds
 */
public record Member(
        @JsonProperty("run") String run,
        @JsonProperty("node_id") String nodeId,
        @JsonProperty("host") String host,
        @JsonProperty("port") int port,
        @JsonProperty("replicas") List<ReplicaStatus> replicas,
        @JsonProperty("draining") boolean draining,
        @JsonProperty("unreachable") List<String> unreachable) {

    /** One that takes its share, and reaches all the others. */
    public Member(String run, String nodeId, String host, int port, List<ReplicaStatus> replicas) {
        this(run, nodeId, host, port, replicas, false, List.of());
    }

    ReplicaStatus.State stateOf(int shard) {
        return replicas.get(shard).state();
    }

    public String address() {
        return Addresses.write(host, port);
    }

    /** Resolved at each use, as a node may come back under the same name elsewhere. */
    public InetSocketAddress link() {
        return InetSocketAddress.createUnresolved(host, port);
    }

    @Override
    public String toString() {
        return "Node " + nodeId + " at " + address();
    }
}
