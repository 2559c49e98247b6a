package sluice.cluster.membership;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out an assignment. Each shard is to have an owner and one standby, spread evenly. A shard stays with the node that is
 * fittest to serve it until the one that is to have it has caught up, and no copy goes until its successors have.
 */
public final class ShardAssignor {
    private static final int NOBODY = -1;
    private static final List<ReplicaStatus.State> FITTEST_FIRST = List.of(
            ReplicaStatus.State.OWNER, ReplicaStatus.State.WARM, ReplicaStatus.State.COLD, ReplicaStatus.State.NONE);

    private final List<Member> members;
    private final int shards;

    // The arrays by shard hold indexes of members.
    private final int[] acting;
    private final int[] owners;
    private final int[] standbys;

    private ShardAssignor(List<Member> given) {
        members = given.stream()
                .sorted(Comparator.comparing(Member::nodeId).thenComparing(Member::run))
                .toList();
        shards = members.get(0).replicas().size();
        acting = unassigned();
        owners = unassigned();
        standbys = unassigned();
    }

    public static ClusterAssignment of(List<Member> members) {
        ShardAssignor assignor = new ShardAssignor(members);
        assignor.chooseActing();
        assignor.chooseOwners();
        assignor.chooseStandbys();
        return new ClusterAssignment(
                assignor.members,
                IntStream.range(0, assignor.shards)
                        .mapToObj(assignor::replicasOf)
                        .toList());
    }

    private int[] unassigned() {
        return IntStream.generate(() -> NOBODY).limit(shards).toArray();
    }

    private void chooseActing() {
        for (ReplicaStatus.State state : FITTEST_FIRST) {
            // Warm copies differ only by the moment at which they were asked.
            assign(
                    acting,
                    (shard, member) -> stateOf(member, shard) == state
                            && (state == ReplicaStatus.State.WARM || isFurthest(member, shard)));
        }
    }

    private boolean isFurthest(int member, int shard) {
        ReplicaStatus own = members.get(member).replicas().get(shard);
        return members.stream()
                .map(other -> other.replicas().get(shard))
                .noneMatch(other -> other.state() == own.state() && other.offset() > own.offset());
    }

    /** A node with too many keeps its lowest, so that the first shard, which has more to start, seldom moves. */
    private void chooseOwners() {
        int[] quotas = new int[members.size()];
        List<Integer> busiestFirst = indexes()
                .sorted(Comparator.comparingLong(member -> -count(acting, member)))
                .toList();
        for (int rank = 0; rank < quotas.length; rank++) {
            quotas[busiestFirst.get(rank)] = shards / quotas.length + (rank < shards % quotas.length ? 1 : 0);
        }
        BiPredicate<Integer, Integer> hasRoom = (shard, member) -> count(owners, member) < quotas[member];
        assign(owners, hasRoom.and((shard, member) -> acting[shard] == member));
        assignFittest(owners, hasRoom);
    }

    private void chooseStandbys() {
        int most = (shards + members.size() - 1) / members.size();
        BiPredicate<Integer, Integer> notOwner = (shard, member) -> owners[shard] != member;
        assignFittest(standbys, notOwner.and((shard, member) -> count(standbys, member) < most));
        assignFittest(standbys, notOwner);
    }

    private void assignFittest(int[] role, BiPredicate<Integer, Integer> eligible) {
        for (ReplicaStatus.State state : FITTEST_FIRST) {
            assign(role, eligible.and((shard, member) -> stateOf(member, shard) == state));
        }
    }

    /** Gives each shard that has nobody in a role the eligible member that has that role least often. */
    private void assign(int[] role, BiPredicate<Integer, Integer> eligible) {
        IntStream.range(0, shards)
                .filter(shard -> role[shard] == NOBODY)
                .forEachOrdered(shard -> role[shard] = indexes()
                        .filter(member -> eligible.test(shard, member))
                        .min(Comparator.comparingLong(member -> count(role, member)))
                        .orElse(NOBODY));
    }

    private ClusterAssignment.Replicas replicasOf(int shard) {
        int target = owners[shard];
        int standby = standbys[shard];
        // A new owner takes no client until it has heard from every shard.
        boolean allCanAnswer = IntStream.range(0, shards).allMatch(each -> isWarm(acting[each], each));
        boolean targetIsReady =
                (isWarm(target, shard) && allCanAnswer) || stateOf(acting[shard], shard) == ReplicaStatus.State.NONE;
        int owner = targetIsReady ? target : acting[shard];
        boolean sparesAreNeeded = !isWarm(target, shard) || (standby != NOBODY && !isWarm(standby, shard));
        List<String> followers = indexes()
                .filter(member -> member != owner)
                .filter(member -> member == target
                        || member == standby
                        || (sparesAreNeeded && stateOf(member, shard) != ReplicaStatus.State.NONE))
                .map(member -> members.get(member).run())
                .toList();

        return new ClusterAssignment.Replicas(members.get(owner).run(), followers, owner != target);
    }

    private boolean isWarm(int member, int shard) {
        return stateOf(member, shard).isAtLeast(ReplicaStatus.State.WARM);
    }

    private ReplicaStatus.State stateOf(int member, int shard) {
        return members.get(member).stateOf(shard);
    }

    private Stream<Integer> indexes() {
        return IntStream.range(0, members.size()).boxed();
    }

    private static long count(int[] role, int member) {
        return Arrays.stream(role).filter(each -> each == member).count();
    }
}
