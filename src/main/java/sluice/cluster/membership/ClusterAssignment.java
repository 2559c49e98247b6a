package sluice.cluster.membership;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The members of the group at its last rebalance and their parts, which all of them agree on.
 *
 * @param shards by shard
 * @param isolated the runs of the members that are given nothing, because they and others cannot reach each other
 */
public record ClusterAssignment(
        @JsonProperty("members") List<Member> members,
        @JsonProperty("shards") List<Replicas> shards,
        @JsonProperty("isolated") List<String> isolated) {
    /**
     * Who has a shard, each by its {@link Member#run}.
     *
     * @param followers the others that keep a copy
     * @param moving whether one of those is to take over once it has caught up
     */
    public record Replicas(
            @JsonProperty("owner") String owner,

            @JsonProperty("followers") List<String> followers,
            @JsonProperty("moving") boolean moving) {
        public boolean includes(String run) {
            return owner.equals(run) || followers.contains(run);
        }
    }

    public @Nullable Member member(@Nullable String run) {
        return members.stream()
                .filter(member -> member.run().equals(run))
                .findAny()
                .orElse(null);
    }

    public Member ownerOf(int shard) {
        return requireNonNull(member(shards.get(shard).owner()));
    }

    /** False if all the other members are draining or isolated, so that this one has to serve even if it is draining. */
    public boolean canDoWithout(String run) {
        return members.stream()
                .anyMatch(other -> !other.run().equals(run) && !other.draining() && !isolated.contains(other.run()));
    }

    /** Whether every shard is with the owner that is to keep it. */
    public boolean isSettled() {
        return shards.stream().noneMatch(Replicas::moving);
    }
}
