package sluice.engine.runtime;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.metadata.Catalog;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.ShardState;
import sluice.memory.ConsumerAccounts;
import sluice.record.ShardClock;
import sluice.record.ShardContext;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.ThrottledLog;
import sluice.setting.Units;
import sluice.store.Batch;
import sluice.store.BufferedRecords;
import sluice.store.Store;
import sluice.store.StoreException;

/**
 * Runs requests against one set of records, on one thread. The next batch fills while the {@link Committer} syncs the last.
 *
 * <pre>
 * SERVING --(any failure)--> FAILED --(its last commit has ended)--> REOPENING --(the store opens)--> SERVING
 * SERVING, REOPENING --(close)--> CLOSED
 * </pre>
 */
public final class Shard {
    private enum Phase {
        SERVING,
        FAILED,
        REOPENING,
        CLOSED
    }

    private enum TaskType {
        PUBLISH,
        /** Part of a long job. */
        SLICE,
        OTHER
    }

    /** @param reply null if nobody waits for one */
    private record Task(
            Consumer<ShardState> action, @Nullable CompletableFuture<?> reply, TaskType type) {
        void refuse(Refusal why) {
            if (reply != null) {
                reply.completeExceptionally(why);
            }
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Shard.class);
    private static final long SAVE_EVERY_MS = 50;
    private static final long DISK_CHECK_MS = 250;
    private static final long REOPEN_PAUSE_MS = 1000;
    private static final int TASKS_PER_STEP = 256;
    private static final int MAX_WAITING_REQUESTS = 200_000;

    /**
     * With this much written, a batch is committed while the queues hand out messages, and not afterwards. With less, that
     * would gain little, and whatever the queues write would need a sync of its own.
     */
    private static final int BUSY_BATCH_BYTES = 16 << 10;

    /** During a commit, publishes wake the shard only once they are this much work. Waking it costs about a tenth of that. */
    private static final long WORTH_WAKING_NS = 50_000;

    private static final CompletableFuture<Void> CONFIRMED = CompletableFuture.completedFuture(null);

    private final Supplier<Store> opener;
    private final LongSupplier freeBytes;
    private final ShardState.Environment environment;
    private final Scheduler scheduler;
    private final ConcurrentLinkedQueue<Task> inbox = new ConcurrentLinkedQueue<>();
    private final AtomicInteger waiting = new AtomicInteger();
    private final SliceQueue<Task> slices;
    private final Committer committer;
    private final Scheduler.Loop loop;

    private volatile Store store;
    private volatile Phase phase = Phase.SERVING;
    private volatile boolean closing;
    private volatile @Nullable Refusal outage;

    /** A moving average of the time that a task takes. */
    private volatile long usualTaskNs;

    private BufferedRecords records;
    private ShardState state;
    private Turn turn = new Turn();

    /** What waits for the commit that is under way. */
    private @Nullable Turn committing;

    /** Whether a consumer may have acknowledged something since messages were last handed out. */
    private boolean mayHaveRoom;

    private long catalogVersion;
    private long savedAtMs;
    private long diskCheckedAtMs;
    private long reopenAtNs;

    /**
     * Opens the store on the calling thread, so that a failure stops the start.
     *
     * @param opener opens the store, and again after each failure
     */
    @SuppressWarnings("FutureReturnValueIgnored") // the handlers end the process
    public Shard(
            Supplier<Store> opener, LongSupplier freeBytes, ShardState.Environment environment, Scheduler scheduler) {
        this.opener = opener;
        this.freeBytes = freeBytes;
        this.environment = environment;
        this.scheduler = scheduler;
        slices = new SliceQueue<>(scheduler::nanoTime);
        open();
        CompletableFuture<Scheduler.Loop> started = new CompletableFuture<>();
        committer = new Committer(scheduler, () -> started.join().wake());
        loop = scheduler.start("sluice-shard", this::step);
        started.complete(loop);
        loop.done().exceptionally(Shard::halt);
        committer.loop.done().exceptionally(Shard::halt);
    }

    /** Why the shard is not taking requests; null while it is. */
    public @Nullable Refusal outage() {
        return outage;
    }

    /** Whether this process is known, without a commit, to be the shard's owner still. */
    public boolean isCurrent() {
        return store.isCurrent();
    }

    /** Completes once this process is known to be the owner, and fails if it no longer is. */
    public CompletableFuture<Void> confirmed() {
        return isCurrent() ? CONFIRMED : run(unused -> {});
    }

    /** As {@link Store#damage}. */
    public @Nullable String damage() {
        return store.damage();
    }

    public long freeBytes() {
        return freeBytes.getAsLong();
    }

    /** How long the commit that is under way has taken so far; 0 if there is none. */
    public long commitWaitingMs() {
        return committer.waitingMs();
    }

    public Committer.Counts commits() {
        return committer.counts();
    }

    /**
     * Completes once all that the request has read or written is committed. It fails with a {@link Refusal}: the
     * request's own, or the shard's if nothing could be committed.
     *
     * @param request may throw a refusal only before it has changed anything
     */
    public <R extends @Nullable Object> CompletableFuture<R> ask(Function<ShardState, R> request) {
        return ask(request, TaskType.OTHER);
    }

    /** As {@link #ask}, for a request that only adds messages. Deliveries of earlier messages may overtake it. */
    public <R extends @Nullable Object> CompletableFuture<R> askToPublish(Function<ShardState, R> request) {
        return ask(request, TaskType.PUBLISH);
    }

    /** As {@link #ask}, for one slice of a long job. A batch takes one slice at most, and later requests may overtake it. */
    public <R extends @Nullable Object> CompletableFuture<R> askSlice(Function<ShardState, R> slice) {
        return ask(slice, TaskType.SLICE);
    }

    private <R extends @Nullable Object> CompletableFuture<R> ask(Function<ShardState, R> request, TaskType type) {
        if (waiting.get() >= MAX_WAITING_REQUESTS) {
            return CompletableFuture.failedFuture(overloaded());
        }
        CompletableFuture<R> reply = new CompletableFuture<>();
        post(new Task(current -> answer(request, reply), reply, type));
        return reply;
    }

    /** As {@link #ask}, with no result. */
    public CompletableFuture<Void> run(Consumer<ShardState> request) {
        return ask(current -> {
            request.accept(current);
            return null;
        });
    }

    /**
     * Runs an action with no reply, whose changes may reach the disk up to 100 ms later. It is never refused, so
     * something else must bound the sender, such as its window.
     */
    public void tell(Consumer<ShardState> action) {
        post(new Task(action, null, TaskType.OTHER));
    }

    private void post(Task task) {
        int tasks = waiting.incrementAndGet();
        inbox.add(task);
        if (phase == Phase.CLOSED) {
            refuseInbox(Refusal.stopping());
        } else if (task.type() != TaskType.PUBLISH || !committer.isBusy() || tasks * usualTaskNs >= WORTH_WAKING_NS) {
            // Otherwise the end of the commit wakes it.
            loop.wake();
        }
    }

    private <R extends @Nullable Object> void answer(Function<ShardState, R> request, CompletableFuture<R> reply) {
        turn.expect(reply);
        try {
            R result = request.apply(state);
            announceCatalog();
            turn.add(() -> reply.complete(result));
        } catch (Refusal refusal) {
            turn.add(() -> reply.completeExceptionally(refusal));
        }
    }

    private void announceCatalog() {
        if (state.queues().catalogVersion() != catalogVersion) {
            catalogVersion = state.queues().catalogVersion();
            Catalog.OfShard changed = Catalog.OfShard.of(state.queues());
            turn.add(() -> environment.listener().queuesChanged(changed));
        }
    }

    private void open() {
        store = opener.get();
        try {
            records = new BufferedRecords(store);
            EngineSettings settings = environment.settings();
            ShardContext context = new ShardContext(
                    records,
                    effect -> turn.add(effect),
                    new ShardClock(settings.clock(), settings.monotonic(), records),
                    scheduler.random(),
                    scheduler.secrets(),
                    new ThrottledLog(settings.monotonic()),
                    environment.id(),
                    new ConsumerAccounts(environment.memory()));
            state = new ShardState(context, store, environment);
            catalogVersion = state.queues().catalogVersion();
            environment.listener().queuesChanged(Catalog.OfShard.of(state.queues()));
            diskCheckedAtMs = 0;
            savedAtMs = 0;
        } catch (RuntimeException e) {
            store.close();
            throw e;
        }
    }

    private long step() {
        switch (phase) {
            case SERVING -> {
                try {
                    return serve();
                } catch (RuntimeException failure) {
                    fail(failure);
                    return 0;
                }
            }
            case FAILED -> {
                return committer.isBusy() ? SAVE_EVERY_MS : discardState();
            }
            case REOPENING -> {
                return reopen();
            }
            default -> {
                slices.drain(slice -> slice.refuse(Refusal.stopping()));
                refuseInbox(Refusal.stopping());
                committer.close();
                return Scheduler.DutyCycle.DONE;
            }
        }
    }

    private long serve() {
        boolean last = closing && !hasTasks();
        long nowMs = state.context().clock().advance();
        if (nowMs - diskCheckedAtMs >= DISK_CHECK_MS) {
            diskCheckedAtMs = nowMs;
            state.setFreeBytes(freeBytes.getAsLong());
        }
        releaseCommitted();
        readInbox();
        releaseCommitted();
        long wakeAtMs = nowMs + SAVE_EVERY_MS;
        if (committing != null && mayHaveRoom && turn.hasOnlyPublishes()) {
            refillConsumers(committing);
        }
        mayHaveRoom = false;
        if (committing == null) {
            wakeAtMs = Math.min(wakeAtMs, state.work());
            if (records.pendingBytes() >= BUSY_BATCH_BYTES && !turn.hasQueueWrites()) {
                endTurn(nowMs, last);
                workQueuesDuringCommit();
            } else {
                wakeAtMs = Math.min(wakeAtMs, state.workQueues());
                endTurn(nowMs, last);
            }
            if (last && committing == null) {
                state.close();
                phase = Phase.CLOSED;
            }
        }
        // A slice comes after the end of a turn, so it runs while the requests that were waiting are synced.
        if (sliceDueInMs() == 0) {
            turn.noteSlice();
            slices.runNext(slice -> slice.action().accept(state));
            return 0;
        }
        if (hasTasksAndRoom() || (closing && committing == null)) {
            return 0;
        }
        return Math.min(sliceDueInMs(), committing != null ? SAVE_EVERY_MS : Math.max(0, wakeAtMs - nowMs));
    }

    /**
     * Deliveries that have written nothing depend only on the batch that is being committed, so they leave with its replies.
     * If the queues do write, their next round comes before its commit, or they could fill every batch ahead of the requests.
     */
    private void workQueuesDuringCommit() {
        handOutDuring(requireNonNull(committing), state::workQueues);
    }

    /** Otherwise the room that an ack has made would stay empty for two commits, and a consumer could not keep up with its publishers. */
    private void refillConsumers(Turn underWay) {
        handOutDuring(underWay, state.queues()::handOutSaved);
    }

    private void handOutDuring(Turn underWay, Runnable round) {
        long bytes = records.pendingBytes();
        int earlier = turn.effectCount();
        round.run();
        if (records.pendingBytes() == bytes) {
            underWay.takeEffects(turn, earlier);
        } else {
            turn.noteQueueWrites();
        }
    }

    private long sliceDueInMs() {
        return closing || turn.hasSlice() ? Units.INFINITE : slices.dueInMs();
    }

    /** If a commit has ended, this sends the replies and deliveries that waited for it, or throws its failure. */
    private void releaseCommitted() {
        Turn ended = committing;
        if (ended != null && !committer.isBusy()) {
            RuntimeException failure = committer.failure();
            if (failure != null) {
                throw failure;
            }
            records.committed();
            committing = null;
            ended.succeed();
        }
    }

    /** A step ends once it has taken as long as a commit, so that costly requests and the journal work side by side. */
    private void readInbox() {
        long startNs = scheduler.nanoTime();
        long untilNs = startNs + committer.lastNanos();
        for (int read = 0; read < TASKS_PER_STEP && hasTasksAndRoom(); read++) {
            Consumer<ShardState> rest = state.takeDeferred();
            if (rest == null) {
                waiting.decrementAndGet();
            }
            Task task = rest != null ? new Task(rest, null, TaskType.OTHER) : inbox.remove();
            if (task.type() == TaskType.SLICE) {
                slices.add(task);
                continue;
            }
            apply(task);
            long nowNs = scheduler.nanoTime();
            slices.noteOtherRequest(nowNs);
            usualTaskNs = (15 * usualTaskNs + nowNs - startNs) / 16;
            startNs = nowNs;
            if (nowNs - untilNs > 0) {
                return;
            }
        }
    }

    private void apply(Task task) {
        long bytes = records.pendingBytes();
        int effects = turn.effectCount();
        task.action().accept(state);
        if (task.type() != TaskType.PUBLISH) {
            mayHaveRoom = true;
            if (records.pendingBytes() != bytes || turn.effectCount() != effects) {
                turn.noteOtherChanges();
            }
        }
    }

    private boolean hasTasksAndRoom() {
        return records.pendingBytes() < Batch.FULL_BYTES && hasTasks();
    }

    private boolean hasTasks() {
        return state.hasDeferred() || !inbox.isEmpty();
    }

    /** Consumers' acks go into a batch that is needed anyway, or wait a little for one. */
    private void endTurn(long nowMs, boolean last) {
        if (last || records.pendingBytes() > 0 || turn.hasReplies() || nowMs - savedAtMs >= SAVE_EVERY_MS) {
            savedAtMs = nowMs;
            state.save();
            state.context().clock().save(last || records.pendingBytes() > 0);
        }
        Turn ended = turn;
        turn = new Turn();
        if (records.pendingBytes() == 0 && (ended.isEmpty() || isCurrent())) {
            ended.succeed();
        } else {
            committing = ended;
            committer.commit(state.store(), records.seal());
        }
    }

    private void fail(RuntimeException failure) {
        if (failure instanceof StoreException) {
            LOG.error("shard_failed {} Reopening from disk.", failure.getMessage());
        } else {
            LOG.error("shard_failed An internal error occurred. Reopening from disk.", failure);
        }
        outage = unavailable(failure);
        phase = Phase.FAILED;
    }

    private long discardState() {
        Refusal why = requireNonNull(outage);
        if (committing != null) {
            committing.fail(why);
            committing = null;
        }
        turn.fail(why);
        turn = new Turn();
        slices.drain(slice -> slice.refuse(why));
        state.abandon(why.getMessage());
        state.close();
        reopenAtNs = scheduler.nanoTime() + TimeUnit.MILLISECONDS.toNanos(REOPEN_PAUSE_MS);
        phase = Phase.REOPENING;
        return 0;
    }

    private long reopen() {
        refuseInbox(requireNonNull(outage));
        long restMs = TimeUnit.NANOSECONDS.toMillis(reopenAtNs - scheduler.nanoTime());
        if (closing) {
            phase = Phase.CLOSED;
        } else if (restMs > 0) {
            return restMs;
        } else {
            try {
                open();
                outage = null;
                phase = Phase.SERVING;
                LOG.info("shard_reopened The data is open again.");
            } catch (RuntimeException failure) {
                outage = unavailable(failure);
                reopenAtNs = scheduler.nanoTime() + TimeUnit.MILLISECONDS.toNanos(REOPEN_PAUSE_MS);
                LOG.error("shard_failed {}", failure.getMessage());
            }
        }
        return 0;
    }

    private void refuseInbox(Refusal why) {
        for (Task task = inbox.poll(); task != null; task = inbox.poll()) {
            waiting.decrementAndGet();
            task.refuse(why);
        }
    }

    private static Refusal unavailable(RuntimeException failure) {
        String cause = failure instanceof StoreException
                ? failure.getMessage()
                : "An internal error occurred; the server's log has it.";
        return new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "Storage is unavailable. " + cause);
    }

    public static Refusal overloaded() {
        return new Refusal(Refusal.Code.TOO_MANY_REQUESTS, Problem.OVERLOADED.with());
    }

    /** A server without its shard would accept connections and answer nothing. */
    private static Void halt(Throwable error) {
        LOG.error("A thread of a shard died, so the server stops.", error);
        Runtime.getRuntime().halt(1);
        throw new AssertionError(error);
    }

    /** Completes once the shard has answered what it was asked, committed, and closed its store. */
    public CompletableFuture<Void> close() {
        closing = true;
        loop.wake();
        return loop.done();
    }
}
