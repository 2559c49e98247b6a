package sluice.cluster;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.cluster.journal.JournaledStore;
import sluice.cluster.journal.ReplicaStore;
import sluice.cluster.journal.Trimmer;
import sluice.engine.ShardManager;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.Scheduler;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;

/**
 * A node's time as a shard's owner: opens the shard to other nodes and then to clients, and closes it in reverse. It
 * runs on the replica's thread, which it wakes whenever the work of a phase has ended.
 */
@SuppressWarnings("FutureReturnValueIgnored") // the callbacks only wake the replica
final class ShardLeadership {
    /** Each follows the one before. The first two are tried until they work, and {@link #resign} skips to the fourth. */
    private enum Phase {
        FETCHING_METADATA,
        /** No client comes in before the config file's queues exist. */
        AWAITING_FIRST_SHARD,
        SERVING,
        DISMISSING_CLIENTS,
        CLOSING_LINKS,
        CLOSING_SHARD,
        STOPPING_TRIMMER
    }

    private static final Logger LOG = LoggerFactory.getLogger(ShardLeadership.class);
    private static final long RETRY_MS = 20;
    private static final List<Phase> PHASES = List.of(Phase.values());

    private final int shard;
    private final long epoch;
    private final JournaledStore journal;
    private final ReplicaContext context;
    private final Scheduler.Loop replica;
    private final ShardManager shards;
    private final Trimmer trimmer;
    private final ThrottledLog log;
    private volatile Optional<NodeServices.Lead> lead = Optional.empty();
    private Optional<RuntimeException> fatal = Optional.empty();
    private Phase phase;
    private CompletableFuture<?> work;

    ShardLeadership(
            int shard, JournaledStore journal, ReplicaStore store, ReplicaContext context, Scheduler.Loop replica) {
        this.shard = shard;
        this.journal = journal;
        this.context = context;
        this.replica = replica;
        log = new ThrottledLog(context.engine().settings().monotonic());
        epoch = store.position().epoch();
        shards = context.engine().shardManager();
        context.transport().expose(shard, shards.open(shard, epoch, journal::open));
        trimmer = new Trimmer(journal, store, context.journal(), context.trimming(), context.scheduler());
        journal.ended().thenRun(replica::wake);
        enter(Phase.FETCHING_METADATA);
    }

    /** False once it has begun to close. */
    boolean isOpen() {
        return phase.compareTo(Phase.SERVING) <= 0;
    }

    void resign() {
        enter(Phase.DISMISSING_CLIENTS);
    }

    /** Moves on if the present phase's work has ended. Returns false once all is closed. */
    boolean advance() {
        if (!work.isDone()) {
            return true;
        }
        if (phase == Phase.STOPPING_TRIMMER) {
            if (fatal.isPresent() && !journal.hasFailed()) {
                throw fatal.get();
            }
            return false;
        }
        if (isOpen() && fatal.isPresent()) {
            resign();
        } else {
            enter(isOpen() && work.isCompletedExceptionally() ? phase : PHASES.get(PHASES.indexOf(phase) + 1));
        }
        return true;
    }

    private void enter(Phase next) {
        phase = next;
        try {
            work = begin();
        } catch (Refusal unavailable) {
            log.warn("cluster_lead_delayed", () -> String.valueOf(unavailable.getMessage()));
            work = CompletableFuture.failedFuture(unavailable);
        } catch (RuntimeException e) {
            fatal = fatal.or(() -> Optional.of(e));
            work = CompletableFuture.failedFuture(e);
        }
        work.whenComplete(
                (done, failure) -> context.scheduler().schedule(replica::wake, failure == null ? 0 : RETRY_MS));
    }

    private CompletableFuture<?> begin() {
        return switch (phase) {
            case FETCHING_METADATA -> shards.fetchMetadata();
            case AWAITING_FIRST_SHARD -> shard == Shards.FIRST ? startLead() : shards.whenServing(Shards.FIRST);
            case SERVING -> {
                shards.admitClients(shard);
                LOG.info("cluster_owner Node {} owns shard {}, in epoch {}.", context.nodeId(), shard, epoch);
                yield new CompletableFuture<Void>();
            }
            case DISMISSING_CLIENTS -> {
                stopLead();
                yield shards.dismissClients(shard);
            }
            case CLOSING_LINKS -> context.transport().withdraw(shard);
            case CLOSING_SHARD -> shards.close(shard);
            case STOPPING_TRIMMER -> {
                journal.close();
                yield trimmer.stopped();
            }
        };
    }

    private CompletableFuture<Void> startLead() {
        lead = Optional.of(context.lead().get());
        return CompletableFuture.completedFuture(null);
    }

    /** Safe on any thread. */
    synchronized void stopLead() {
        Optional<NodeServices.Lead> running = lead;
        lead = Optional.empty();
        running.ifPresent(NodeServices.Lead::close);
    }
}
