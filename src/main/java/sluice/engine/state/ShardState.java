package sluice.engine.state;

import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.BanList;
import sluice.engine.metadata.Catalog;
import sluice.memory.MemoryBudget;
import sluice.message.Message;
import sluice.queue.Queues;
import sluice.queue.pacing.PermitRequest;
import sluice.record.Kind;
import sluice.record.ShardContext;
import sluice.record.ShardId;
import sluice.schedule.Schedule;
import sluice.session.DueWill;
import sluice.session.Retained;
import sluice.session.RetainedReads;
import sluice.session.stored.DueMessages;
import sluice.session.stored.Sessions;
import sluice.session.stored.StoredSession;
import sluice.store.Store;

/** Everything that a shard holds in memory. It is rebuilt from the records whenever the shard opens. */
public final class ShardState {
    /** Hears, on the shard's thread, of what other shards must learn. It must not block. */
    public interface Listener {
        /** Called once the change is committed. */
        void queuesChanged(Catalog.OfShard queues);

        /** There may be wills in {@link #dueWills}. */
        void willsAreDue();

        /** There may be events in {@link Presence#due}. */
        void clientEventsAreDue();

        /** Called once the change is committed, and when the first shard opens. */
        void bansChanged(BanList bans);

        /** The {@link #schedule} may have a page to claim. */
        void scheduledAreDue();

        /** The answer, or the failure, must go to {@link Queues#permitsGranted}. */
        void permitsWanted(PermitRequest request);

        /** The parts of this queue must divide its limits anew. */
        void roundsWanted(String queue);

        /** A session has ended without the PUBREL for this message, of which other shards may have a note. */
        void abandoned(Message.Origin origin);
    }

    /** What a shard is given, and keeps when it reopens. */
    public record Environment(
            ShardId id,
            EngineSettings settings,
            MemoryBudget memory,
            LocalSubscribers subscribers,
            ConnectedClients clients,
            Listener listener) {}

    private final ShardContext context;
    private final Queues queues;
    private final AuditLog audit;
    private final Store store;
    private final Sessions sessions;
    private final Retained retained;
    private final MessageRouter router;
    private final DueMessages dueWills;
    private final Presence presence;
    private final Bans bans;
    private final Schedule schedule;
    private final IdempotencyRecords idempotency;
    private final SenderFence senderFence;
    private final RetainedReads retainedReads = new RetainedReads();
    private final Environment environment;
    private boolean diskLow;
    private @Nullable Consumer<ShardState> deferred;

    public ShardState(ShardContext context, Store store, Environment environment) {
        this.context = context;
        this.store = store;
        this.environment = environment;
        EngineSettings settings = environment.settings();
        LocalSubscribers subscribers = environment.subscribers();
        queues = new Queues(context, settings.zone(), settings.minFreeBytes());
        audit = new AuditLog(context);
        sessions = new Sessions(context, settings::sessions, subscribers.newTable(), subscribers.drops());
        retained = new Retained(context);
        dueWills = new DueMessages(Kind.WILL_DUE, context.records(), context.nowMs());
        presence = new Presence(context, environment.clients(), environment.listener()::clientEventsAreDue);
        bans = new Bans(context, environment.listener()::bansChanged);
        schedule = new Schedule(context.records(), context.clock());
        idempotency = new IdempotencyRecords(context.records(), context.clock());
        senderFence = new SenderFence(context.records(), environment.clients());
        router = new MessageRouter(this);
        subscribers.loaded(sessions, retained);
        environment.listener().willsAreDue();
    }

    public Environment environment() {
        return environment;
    }

    public ShardContext context() {
        return context;
    }

    public Queues queues() {
        return queues;
    }

    public Sessions sessions() {
        return sessions;
    }

    public Retained retained() {
        return retained;
    }

    public DueMessages dueWills() {
        return dueWills;
    }

    public Presence presence() {
        return presence;
    }

    /** Empty in every shard but the first. */
    public Bans bans() {
        return bans;
    }

    /** Empty in every shard but the first. */
    public Schedule schedule() {
        return schedule;
    }

    public IdempotencyRecords idempotency() {
        return idempotency;
    }

    public SenderFence senderFence() {
        return senderFence;
    }

    public RetainedReads retainedReads() {
        return retainedReads;
    }

    public MessageRouter router() {
        return router;
    }

    public void setFreeBytes(long freeBytes) {
        queues.setFreeBytes(freeBytes);
        diskLow = freeBytes < environment.settings().minFreeBytes();
    }

    public boolean isDiskLow() {
        return diskLow;
    }

    public AuditLog audit() {
        return audit;
    }

    public Store store() {
        return store;
    }

    /** Runs the timers and deliveries of everything but the queues; returns when to be called again. */
    public long work() {
        long wakeAtMs = Math.min(sessions.work(), retained.work());
        followUpSessions();
        wakeAtMs = Math.min(wakeAtMs, Math.min(watchSchedule(), idempotency.work()));
        return Math.min(wakeAtMs, presence.work());
    }

    /** As {@link #work}, for the queues. It may also run just after a batch has been sealed. */
    public long workQueues() {
        long wakeAtMs = queues.work();
        queues.askForRounds(environment.listener()::roundsWanted);
        return Math.min(wakeAtMs, queues.askForPermits(environment.listener()::permitsWanted));
    }

    private long watchSchedule() {
        long dueAtMs = schedule.wakeAtMs();
        if (dueAtMs > context.nowMs()) {
            return dueAtMs;
        }
        environment.listener().scheduledAreDue();
        return Long.MAX_VALUE;
    }

    /** Passes on the wills and the unreleased QoS 2 messages of sessions that have ended or gone offline. */
    public void followUpSessions() {
        for (Message.Origin origin : sessions.awaitingPubrel().takeAbandoned()) {
            context.effects().afterCommit(() -> environment.listener().abandoned(origin));
        }
        if (sessions.hasDueWills()) {
            // The listener hears first, so that a connection which finds no will here finds it with the listener.
            environment.listener().willsAreDue();
            sessions.takeDueWills().stream()
                    .filter(environment.settings().willAllowed())
                    .map(DueWill::message)
                    .forEach(dueWills::add);
        }
    }

    /** Writes what is still only in memory. */
    public void save() {
        queues.save();
        sessions.save();
        schedule.save();
    }

    /** This state is being thrown away. */
    public void abandon(String reason) {
        queues.consumers().forEach(consumer -> consumer.dropped(reason));
        sessions.all().stream()
                .map(StoredSession::link)
                .filter(Objects::nonNull)
                .forEach(link -> link.dropped(reason));
    }

    /** Runs the rest of a notice once the batch has room again, before any later one. */
    public void defer(Consumer<ShardState> rest) {
        deferred = rest;
    }

    public boolean hasDeferred() {
        return deferred != null;
    }

    public @Nullable Consumer<ShardState> takeDeferred() {
        Consumer<ShardState> rest = deferred;
        deferred = null;
        return rest;
    }

    public void close() {
        context.accounts().closeAll(consumer -> true);
        store.close();
    }
}
