package sluice.cluster.membership;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Works out an assignment. Each shard is to have an owner and one standby, spread evenly. A shard stays with the node that is
 * fittest to serve it until the one that is to have it has caught up, and no copy goes until its successors have. A node that is draining is to own
 * nothing, and one that is cut off from others is to have a copy only if no other can.
 */
public final class ShardAssignor {
    private static final int NOBODY = -1;
    private static final List<ReplicaStatus.State> FITTEST_FIRST = List.of(
            ReplicaStatus.State.OWNER, ReplicaStatus.State.WARM, ReplicaStatus.State.COLD, ReplicaStatus.State.NONE);

    private final List<Member> members;
    private final int shards;

    /** The indexes of the members that all reach each other. */
    private final List<Integer> connected;

    // The arrays by shard hold indexes of members.
    private final int[] acting;
    private final int[] owners;
    private final int[] standbys;

    private ShardAssignor(List<Member> given) {
        members = given.stream()
                .sorted(Comparator.comparing(Member::nodeId).thenComparing(Member::run))
                .toList();
        shards = members.get(0).replicas().size();
        connected = findConnected();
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
                        .toList(),
                assignor.indexes()
                        .filter(member -> !assignor.connected.contains(member))
                        .map(member -> assignor.members.get(member).run())
                        .toList());
    }

    /** Leaves out the member with the most broken links until none is left. Of equals, that which moves the fewest shards goes. */
    private List<Integer> findConnected() {
        List<Integer> left = new ArrayList<>(indexes().toList());
        ToLongFunction<Integer> brokenLinks = member -> left.stream()
                .filter(other -> cannotReach(member, other) || cannotReach(other, member))
                .count();
        Comparator<Integer> worstLast = Comparator.comparingLong(brokenLinks)
                .thenComparing(member -> members.get(member).draining())
                .thenComparingLong(member -> -IntStream.range(0, shards)
                        .filter(shard -> stateOf(member, shard) == ReplicaStatus.State.OWNER)
                        .count())
                .thenComparing(Comparator.naturalOrder());
        while (left.stream().anyMatch(member -> brokenLinks.applyAsLong(member) > 0)) {
            left.remove(Collections.max(left, worstLast));
        }
        return left;
    }

    private boolean cannotReach(int member, int other) {
        return members.get(member).unreachable().contains(members.get(other).run());
    }

    private int[] unassigned() {
        return IntStream.generate(() -> NOBODY).limit(shards).toArray();
    }

    private void chooseActing() {
        for (ReplicaStatus.State state : List.of(ReplicaStatus.State.OWNER, ReplicaStatus.State.WARM)) {
            assign(
                    acting,
                    (shard, member) -> connected.contains(member)
                            && stateOf(member, shard) == state
                            && (state == ReplicaStatus.State.WARM || isFurthest(member, shard)));
        }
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
        List<Integer> willing = connected.stream()
                .filter(member -> !members.get(member).draining())
                .toList();
        List<Integer> busiestFirst = (willing.isEmpty() ? connected : willing)
                .stream()
                        .sorted(Comparator.comparingLong(member -> -count(acting, member)))
                        .toList();
        int count = busiestFirst.size();
        for (int rank = 0; rank < count; rank++) {
            quotas[busiestFirst.get(rank)] = shards / count + (rank < shards % count ? 1 : 0);
        }
        BiPredicate<Integer, Integer> hasRoom = (shard, member) -> count(owners, member) < quotas[member];
        assign(owners, hasRoom.and((shard, member) -> acting[shard] == member));
        assignFittest(owners, hasRoom);
    }

    private void chooseStandbys() {
        int most = (shards + connected.size() - 1) / connected.size();
        BiPredicate<Integer, Integer> notOwner =
                (shard, member) -> owners[shard] != member && connected.contains(member);
        assignFittest(standbys, notOwner.and((shard, member) -> count(standbys, member) < most));
        assignFittest(standbys, notOwner);
        // A copy needs only Kafka, and a node that is cut off can take over once the owner has gone.
        assignFittest(standbys, (shard, member) -> owners[shard] != member);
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
