package sluice.cluster;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.cluster.journal.Appender;
import sluice.cluster.journal.Follower;
import sluice.cluster.journal.JournaledStore;
import sluice.cluster.journal.ReplicaPosition;
import sluice.cluster.journal.ReplicaStore;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.Member;
import sluice.cluster.membership.ReplicaStatus;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.Scheduler;
import sluice.setting.ThrottledLog;
import sluice.setting.Units;

/**
 * One shard on one node, as a state machine with a thread of its own. It steps when an assignment, a journal entry or
 * the end of a request arrives.
 *
 * <pre>
 * ABSENT            --(assigned here)-------------------------> CONNECTING
 * CONNECTING        --(Kafka answers)-------------------------> FOLLOWING
 * FOLLOWING         --(no longer assigned; copy deleted)------> ABSENT
 * FOLLOWING         --(named the owner, and warm)-------------> AWAITING_HANDOVER
 * AWAITING_HANDOVER --(the last owner has closed, or is late)-> CLAIMING
 * CLAIMING          --(replayed up to its own claim)----------> LEADING
 * any but ABSENT    --(Kafka fails, or another node is owner)-> CONNECTING
 * any               --(the node stops)------------------------> STOPPED
 * </pre>
 */
final class ShardReplica {
    enum State {
        ABSENT,
        CONNECTING,
        FOLLOWING,
        AWAITING_HANDOVER,
        CLAIMING,
        LEADING,
        STOPPED;

        boolean mayBecome(State next) {
            return switch (next) {
                case ABSENT, AWAITING_HANDOVER -> this == FOLLOWING;
                case FOLLOWING -> this == CONNECTING;
                case CLAIMING -> this == AWAITING_HANDOVER;
                case LEADING -> this == CLAIMING;
                case CONNECTING, STOPPED -> this != STOPPED;
            };
        }
    }

    /** What the latest assignment asks of this node. */
    private enum Role {
        NONE,
        STANDBY,
        OWNER,
        /** It failed as the owner. Another node may have been named since, so it claims only after a new assignment. */
        FAILED_OWNER
    }

    private static final Logger LOG = LoggerFactory.getLogger(ShardReplica.class);
    private static final long RETRY_MS = 20;
    private static final long DISK_CHECK_MS = 1000;
    /** After this the previous owner is fenced, which is safe, but refuses what it has under way. */
    private static final long HANDOVER_NS = TimeUnit.SECONDS.toNanos(10);

    private final int shard;
    private final ReplicaContext context;
    private final Scheduler scheduler;
    private final ThrottledLog log;
    private final AtomicReference<Role> role;
    private final Scheduler.Loop loop;
    private volatile List<Member> otherMembers = List.of();
    private volatile Stage stage;
    private volatile boolean stopping;

    /** Opens the copy that it has, if any, so that the first assignment can take it into account. */
    ShardReplica(int shard, ReplicaContext context) {
        this.shard = shard;
        this.context = context;
        scheduler = context.scheduler();
        log = new ThrottledLog(context.engine().settings().monotonic());
        boolean present = context.directory().hasShard(shard);
        role = new AtomicReference<>(present ? Role.STANDBY : Role.NONE);
        stage = present ? new Connecting(new ReplicaStore(context.directory(), shard)) : new Stage(State.ABSENT);
        loop = scheduler.start("sluice-replica", this::step);
    }

    void assign(ClusterAssignment assignment) {
        ClusterAssignment.Replicas replicas = assignment.shards().get(shard);
        otherMembers = assignment.members().stream()
                .filter(member -> !member.run().equals(context.run()))
                .toList();
        role.set(
                replicas.owner().equals(context.run())
                        ? Role.OWNER
                        : replicas.includes(context.run()) ? Role.STANDBY : Role.NONE);
        loop.wake();
    }

    ReplicaStatus status() {
        Stage now = stage;
        if (!(now instanceof WithCopy copy)) {
            return ReplicaStatus.NONE;
        }
        ReplicaStatus.State warm = isOwner() ? ReplicaStatus.State.OWNER : ReplicaStatus.State.WARM;
        return new ReplicaStatus(
                copy.isWarm() ? warm : ReplicaStatus.State.COLD,
                copy.store.position().next());
    }

    ReplicaPosition position() {
        return stage instanceof WithCopy copy ? copy.store.position() : ReplicaPosition.NOTHING;
    }

    /** Empty unless the shard is open here. */
    Optional<ShardLeadership> leadership() {
        return stage instanceof Leading leading ? Optional.of(leading.leadership) : Optional.empty();
    }

    boolean awaitsAssignment() {
        return role.get() == Role.FAILED_OWNER;
    }

    /** Hands the shard over if it is open here, and closes the copy. */
    void stop() {
        stopping = true;
        loop.wake();
    }

    /** Fails if the replica has stopped by itself, since the node cannot go on. */
    CompletableFuture<Void> stopped() {
        return loop.done();
    }

    private boolean isOwner() {
        return role.get() == Role.OWNER;
    }

    private void failAsOwner() {
        role.compareAndSet(Role.OWNER, Role.FAILED_OWNER);
    }

    private long step() {
        try {
            return stopping && stage.state != State.LEADING ? close() : stage.step();
        } catch (RetriableException e) {
            log.warn(
                    "cluster_kafka_away",
                    () -> "Waiting for Kafka's topic " + context.journal().name() + ": " + e.getMessage());
            failAsOwner();
            ((WithCopy) stage).reconnect();
            return RETRY_MS;
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private long close() {
        if (stage instanceof WithCopy copy) {
            copy.disconnect();
            copy.store.close();
        }
        moveTo(new Stage(State.STOPPED));
        return Scheduler.DutyCycle.DONE;
    }

    /** Returns 0, so that a step which ends with a move is followed by the next at once. */
    private long moveTo(Stage next) {
        if (!stage.state.mayBecome(next.state)) {
            throw new IllegalStateException("A replica cannot go from " + stage.state + " to " + next.state + ".");
        }
        stage = next;
        return 0;
    }

    /** A state, together with what exists only in that state. This class itself serves the states without a copy. */
    private class Stage {
        final State state;

        Stage(State state) {
            this.state = state;
        }

        long step() {
            return role.get() == Role.NONE
                    ? Units.INFINITE
                    : moveTo(new Connecting(new ReplicaStore(context.directory(), shard)));
        }
    }

    private abstract class WithCopy extends Stage {
        final ReplicaStore store;

        WithCopy(State state, ReplicaStore store) {
            super(state);
            this.store = store;
        }

        boolean isWarm() {
            return false;
        }

        /** Closes this state's clients of Kafka. */
        void disconnect() {}

        long reconnect() {
            disconnect();
            return moveTo(new Connecting(store));
        }
    }

    private final class Connecting extends WithCopy {
        Connecting(ReplicaStore store) {
            super(State.CONNECTING, store);
        }

        @Override
        long step() {
            return moveTo(
                    new Following(State.FOLLOWING, store, new Follower(context.journal(), store, scheduler::nanoTime)));
        }
    }

    private class Following extends WithCopy {
        final Follower follower;

        Following(State state, ReplicaStore store, Follower follower) {
            super(state, store);
            this.follower = follower;
        }

        @Override
        long step() {
            // A named owner goes on, since only an open shard lets consumers drain it.
            if (role.get() == Role.STANDBY
                    && context.directory().freeBytes()
                            < context.engine().settings().minFreeBytes()) {
                log.warn(
                        "cluster_standby_paused",
                        () -> "The disk has less room than storage.min_free, so the copy of shard " + shard
                                + " falls behind.");
                follower.wipeIfCutOff();
                return DISK_CHECK_MS;
            }
            follower.follow();
            // A copy is deleted only once it is known to hold nothing that Kafka has lost.
            if (role.get() == Role.NONE && follower.hasReached(store.position().next())) {
                disconnect();
                store.close();
                moveTo(new Stage(State.ABSENT));
                context.directory().deleteShard(shard);
            } else if (isOwner() && isWarm()) {
                moveTo(new AwaitingHandover(store, follower));
            } else if (follower.isCaughtUp() && !store.position().isUsable()) {
                log.warn(
                        "cluster_import_unfinished",
                        () -> "The journal holds an import that is running, or was interrupted.");
            }
            return 0;
        }

        @Override
        boolean isWarm() {
            return follower.isCaughtUp() && store.position().isUsable();
        }

        @Override
        void disconnect() {
            follower.close();
        }
    }

    private final class AwaitingHandover extends Following {
        private final long untilNs = scheduler.nanoTime() + HANDOVER_NS;
        private CompletableFuture<Boolean> stillOpen = askOthers();

        AwaitingHandover(ReplicaStore store, Follower follower) {
            super(State.AWAITING_HANDOVER, store, follower);
        }

        /** It asks all, since a node that was the owner two assignments ago may still be closing the shard. */
        private CompletableFuture<Boolean> askOthers() {
            return Shards.all(otherMembers.stream()
                            .map(member -> context.transport().isOpenAt(member, shard))
                            .toList())
                    .thenApply(answers -> answers.contains(true));
        }

        @Override
        long step() {
            if (!isOwner()) {
                return reconnect();
            }
            if (stillOpen.getNow(true) && scheduler.nanoTime() - untilNs < 0) {
                stillOpen = stillOpen.isDone() ? askOthers() : stillOpen;
                follower.follow();
                return 0;
            }
            context.checkJournal().run();
            return moveTo(new Claiming(store, follower));
        }
    }

    private final class Claiming extends Following {
        private final Appender appender = new Appender(context.journal(), shard);
        private final long epoch;

        Claiming(ReplicaStore store, Follower follower) {
            super(State.CLAIMING, store, follower);
            try {
                epoch = appender.claim();
            } catch (RuntimeException e) {
                appender.close();
                throw e;
            }
        }

        @Override
        long step() {
            follower.follow();
            if (!follower.hasReached(epoch)) {
                return 0;
            }
            if (store.position().epoch() != epoch || !store.position().isUsable()) {
                failAsOwner();
                return reconnect();
            }
            moveTo(new Leading(store, new JournaledStore(appender, store, scheduler::nanoTime)));
            follower.close();
            return 0;
        }

        @Override
        void disconnect() {
            super.disconnect();
            appender.close();
        }
    }

    private final class Leading extends WithCopy {
        private final JournaledStore journal;
        private final ShardLeadership leadership;

        Leading(ReplicaStore store, JournaledStore journal) {
            super(State.LEADING, store);
            this.journal = journal;
            leadership = new ShardLeadership(shard, journal, store, context, loop);
        }

        @Override
        long step() {
            if (leadership.isOpen() && journal.ended().isDone()) {
                failAsOwner();
                LOG.warn(
                        "cluster_standby Node {} no longer owns shard {}. {}",
                        context.nodeId(),
                        shard,
                        journal.ended().getNow(""));
                leadership.resign();
            } else if (leadership.isOpen() && (stopping || !isOwner())) {
                if (!stopping) {
                    LOG.info("cluster_handover Node {} hands shard {} over.", context.nodeId(), shard);
                }
                leadership.resign();
            }
            return leadership.advance() ? Units.INFINITE : reconnect();
        }

        @Override
        boolean isWarm() {
            return !journal.hasFailed();
        }
    }
}
