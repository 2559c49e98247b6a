package sluice.queue.group;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.memory.Account;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.MessageId;
import sluice.queue.delivery.Receipt;
import sluice.queue.delivery.Settlement;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.log.StoredMessage;
import sluice.queue.order.KeyRateLimiter;
import sluice.queue.order.LaneMemory;
import sluice.queue.order.LaneMode;
import sluice.queue.order.LaneSelector;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.pacing.Breaker;
import sluice.queue.pacing.PermitClient;
import sluice.queue.pacing.PermitRequest;
import sluice.queue.pacing.SharedLimiter;
import sluice.queue.partition.Layout;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.queue.progress.Resets;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.record.Kind;
import sluice.record.ShardContext;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Units;

/** One independent reader of a queue: the entry to its rules. */
public final class Group {
    private final GroupState state;
    private final Outcomes outcomes;
    private final Dispatcher dispatcher;
    private final Resets resets;
    private final GroupView view;
    private final String queueName;
    private boolean sweeping;

    public Group(
            ShardContext context,
            LongFunction<MessageId> idOf,
            String queueName,
            GroupKeys keys,
            MessageLog log,
            GroupSpec spec,
            PermitClient permits) {
        state = new GroupState(
                context, keys, log, spec, limit -> new SharedLimiter(permits, limit, queueName, spec.name()));
        this.queueName = queueName;
        outcomes = new Outcomes(state);
        dispatcher = new Dispatcher(state, outcomes, queueName, idOf);
        resets = new Resets(context.records(), keys, log, state.progress, state.dead);
        view = new GroupView(state, resets);
    }

    public void load() {
        state.progress.load();
        state.errors.load();
        state.dead.redrivenKeys().load();
        if (state.ownSpec.autopilot() != null) {
            state.overrides.load();
            putInForce();
        }
    }

    public int id() {
        return state.keys.groupId();
    }

    /** The user's own settings, whatever the autopilot has overridden. */
    public GroupSpec spec() {
        return state.ownSpec;
    }

    public Progress progress() {
        return state.progress;
    }

    GroupState state() {
        return state;
    }

    public GroupView view() {
        return view;
    }

    public DeadLetterOperations deadLetters() {
        return new DeadLetterOperations(state);
    }

    public void configure(GroupSpec spec) {
        state.overrides.yieldTo(state.ownSpec, spec);
        state.ownSpec = spec;
        state.context.records().put(state.keys.prefix(Kind.GROUP), Json.write(spec.toStoredJson()));
        putInForce();
    }

    public void applyCure(AppliedCure cure) {
        state.overrides.put(cure);
        putInForce();
    }

    public void withdrawCures(Predicate<Cure> unwanted) {
        if (state.overrides.removeIf(unwanted)) {
            putInForce();
        }
    }

    /** Null unless the autopilot has that cure in force. */
    public @Nullable JsonNode changeBy(Cure cure) {
        return state.overrides.changeOf(cure);
    }

    private void putInForce() {
        GroupSpec spec = state.overrides.over(state.ownSpec);
        if (spec.ttlMs() != state.spec.ttlMs()) {
            state.expiry.reconsider();
            // Messages may have been passed over because a clock in doubt made them look expired.
            state.picker.rewind();
        }
        GroupSpec before = state.spec;
        state.spec = spec;
        if (!Objects.equals(spec.keyRateLimit(), before.keyRateLimit())) {
            changeKeyRateLimit();
        } else if (spec.order() != before.order()) {
            state.picker.rewind();
        }
        if (!Objects.equals(spec.deadlineMs(), before.deadlineMs())) {
            state.deadline.restart();
            state.picker.rewind();
        }
        state.pacing.configure(spec, state.context.nowMs());
    }

    /** What has gone out still counts against a changed limit, and each held message is judged again. */
    private void changeKeyRateLimit() {
        state.keyLimiter = state.keyLimiter();
        if (state.keyLimiter == null) {
            state.keys.clear(state.context.records(), Kind.KEY_RATE);
            state.keys.clear(state.context.records(), Kind.KEY_RATE_DUE);
        }
        state.progress.releaseAllHeld();
        state.picker.rewind();
    }

    public void setLanes(LaneMode mode, LaneMemory memory) {
        state.picker.setLanes(mode, memory);
    }

    /** Does a slice of counting the backlog by tenant, and returns null until a count that began at this shard time or later is done. */
    public @Nullable TenantBacklogs countTenants(long sinceMs) {
        LaneSelector lanes = state.picker.lanes();
        return lanes != null && state.picker.mode().tenants()
                ? lanes.countTenants(sinceMs, state.context.nowMs())
                : TenantBacklogs.NONE;
    }

    /** For a queue that has several parts. */
    public void setLayout(Layout layout) {
        if (state.share == null) {
            // These pulls wait at this part alone, and must ask again to reach the others.
            pulls().forEach(pull -> {
                cancelPull(pull);
                state.context.effects().afterCommit(() -> pull.deliver(List.of()));
            });
        }
        state.share = new GroupShare(state, layout);
        state.pacing.shareOwnLimit(queueName + "@" + state.spec.name(), state.context.nowMs());
    }

    /** Null unless the queue has several parts. */
    public @Nullable GroupShare share() {
        return state.share;
    }

    /** Gives permits of the group's own rate limit to one of the queue's parts; null if it has no such limit. */
    public PermitRequest.@Nullable Grant grant(PermitRequest request) {
        return state.pacing.grant(request, state.context.nowMs());
    }

    public List<AppliedCure> cures() {
        return state.overrides.all();
    }

    /**
     * Notes that a puller is there, and gives how many messages are ready, for each priority from the most urgent. It counts
     * retries too, and messages that an earlier one of their key holds up.
     */
    public List<Long> readyFor(String puller, String address) {
        state.workers.puller(puller, address, state.context.nowMs());
        boolean closed = state.spec.paused() || (state.share != null && state.share.isWaitingForEarlierParts());
        long left = closed ? 0 : state.progress.lag() - state.leases.live();
        int next = dispatcher.nextPriority();
        List<Long> counts = new ArrayList<>();
        for (int priority = Lane.MOST_URGENT; priority <= Lane.LEAST_URGENT; priority++) {
            // What is left of a more urgent priority is out already, or waits for a retry.
            long count = priority < next
                    ? 0
                    : priority == Lane.LEAST_URGENT || !state.picker.mode().priorities()
                            ? left
                            : Math.min(left, state.progress.lag(priority));
            counts.add(count);
            left -= count;
        }
        return counts;
    }

    public void setStrategy(QueueSpec.Strategy strategy) {
        state.workers.setStrategy(strategy);
    }

    public boolean hasConsumers() {
        return !state.workers.all().isEmpty();
    }

    public void attach(Consumer consumer, ConsumerProfile profile) {
        // A sink lets go by its own timeouts, so only a connection is ever evicted.
        Account memory = profile.type() == ConsumerProfile.Type.SINK
                ? state.context.accounts().open(consumer, MemoryUse.SINKS, null)
                : state.context
                        .accounts()
                        .open(consumer, MemoryUse.DELIVERIES, () -> consumer.dropped(MemoryPool.EVICTION));
        int firstWindow = state.picker.mode().priorities() ? Worker.FIRST_WINDOW_WITH_PRIORITIES : Worker.FIRST_WINDOW;
        int parts = state.share == null ? 1 : state.share.layout.sharers();
        state.workers.attach(consumer, profile, memory, Math.max(1, firstWindow / parts), state.context.nowMs());
    }

    /** @param lost whether it went without a word, so that what it held may be to blame */
    public void detach(Consumer consumer, boolean lost) {
        Worker worker = state.workers.of(consumer);
        if (worker != null) {
            state.workers.remove(worker);
            outcomes.release(worker, lost, state.context.nowMs());
        }
    }

    /**
     * The request's account in the host stays open until the caller closes it.
     *
     * @param max with 0 it takes nothing, and is answered as soon as a message could go out
     */
    public void pull(Consumer request, String name, String address, int max, long waitMs) {
        long nowMs = state.context.nowMs();
        Worker puller = state.workers.puller(name, address, nowMs);
        Account memory = state.context.accounts().open(request, MemoryUse.DELIVERIES, null);
        puller.pull(new Worker.Pull(request, memory, max, nowMs + waitMs));
    }

    public void cancelPull(Consumer request) {
        state.workers
                .all()
                .forEach(worker -> worker.pulls.removeIf(pull -> pull.consumer().equals(request)));
    }

    /** The pulls that are waiting. */
    public List<Consumer> pulls() {
        return state.workers.all().stream()
                .flatMap(worker -> worker.pulls.stream())
                .map(Worker.Pull::consumer)
                .toList();
    }

    /** Returns false for a stale receipt. */
    public boolean settle(Settlement settlement) {
        return outcomes.settle(settlement, state.context.nowMs());
    }

    /** Takes back what these consumers hold, with no attempt spent, and gives them no more until they answer. Returns how many. */
    public int takeBack(Set<String> consumers) {
        return state.workers.all().stream()
                .filter(worker -> consumers.contains(worker.profile.name()))
                .mapToInt(outcomes::takeBack)
                .sum();
    }

    /**
     * Adds what a consumer held of the queue's other parts to the depth of a batch of deliveries.
     *
     * @param here its earlier deliveries of this part, by the same count. Too many show that the count has missed answers
     */
    public void heldElsewhere(Receipt first, int batch, int here, int elsewhere) {
        Lease lease = state.leases.withSecret(first.secret());
        if (lease != null && here < lease.depth) {
            for (int left = batch; left > 0 && lease != null; left--, lease = lease.later) {
                lease.depth += elsewhere;
            }
        }
    }

    /** Its consumer has answered an earlier delivery, of another part. The leases behind this one restart with it. */
    public void restartLease(Receipt receipt) {
        Lease lease = state.leases.withSecret(receipt.secret());
        if (lease != null) {
            lease.restartedAtMs = state.context.nowMs();
            lease.worker.heardFrom(lease.restartedAtMs);
        }
    }

    /** A delivery never reached its consumer. */
    public void giveBack(Receipt receipt) {
        Lease lease = state.leases.withSecret(receipt.secret());
        if (lease != null) {
            state.leases.remove(lease);
            state.picker.giveBack(lease.offset, false);
            state.picker.keyReleased(lease.key);
        }
    }

    public void appended(StoredMessage message) {
        state.expiry.appended(message);
        state.progress.appended(message.offset());
    }

    /** The log has dropped a range from its head. */
    public void evicted(long from, long to) {
        state.deadline.countUpTo(to);
        long lag = state.progress.lag();
        state.progress.evict(from, to);
        if (state.progress.lag() < lag) {
            revokeFinished(from, to);
        }
    }

    public void superseded(long offset) {
        state.progress.supersede(offset);
        state.retries.forget(offset);
        Lease lease = state.leases.on(offset);
        if (lease != null) {
            state.leases.revoke(lease);
        }
    }

    public Resets.Reset reset(Resets.Plan plan, boolean dryRun) {
        if (dryRun) {
            return resets.preview(plan);
        }
        Resets.Reset reset = resets.apply(plan, state.context.nowMs());
        if (plan.statuses().isEmpty()) {
            // An ack that is already on its way must not finish a message that was asked for again.
            state.leases
                    .liveIn(Math.min(plan.replayFrom(), plan.replayBefore()), plan.replayBefore())
                    .forEach(state.leases::revoke);
        }
        startOver(reset.replayed() > 0);
        return reset;
    }

    /** For their ids. A reset or an undo goes through the group. */
    public Resets resets() {
        return resets;
    }

    public Resets.Undo undo() {
        if (!resets.undoable()) {
            throw Refusal.badRequest(Problem.NOTHING_TO_UNDO.with(Text.quote(state.spec.name())));
        }

        Resets.Undo undo = resets.undo();
        startOver(undo.restored() > 0);
        return undo;
    }

    /** @param jumped whether stored times now mean other wall times; if not, a doubt about the clock has ended */
    public void clockChanged(boolean jumped) {
        state.picker.rewind();
        if (jumped) {
            state.expiry.reconsider();
            view.forgetOldest();
        }
    }

    /** Messages from before a raise of the queue's partitions may be unfinished again in other parts, and go first. */
    public void awaitEarlierParts() {
        if (state.share != null) {
            state.share.awaitEarlierParts();
        }
    }

    private void startOver(boolean reopened) {
        awaitEarlierParts();
        LaneSelector lanes = state.picker.lanes();
        if (reopened && lanes != null) {
            lanes.rebuild();
        }
        revokeFinished(0, Long.MAX_VALUE);
        // A key may have released a message that is now skipped, and would wait a whole span to release the next.
        state.progress.releaseAllHeld();
        state.picker.rewind();
        state.expiry.reconsider();
    }

    private void revokeFinished(long from, long to) {
        for (Lease lease : state.leases.liveIn(from, to)) {
            if (!state.progress.isUnfinished(lease.offset)) {
                state.leases.revoke(lease);
            }
        }
        state.picker.finishedInBulk(state.context.nowMs());
    }

    /**
     * The timers that need not be exact: leases, silent pullers, expiry.
     *
     * @param allowance how many chunks the search for expired messages may read; returns how many it did
     */
    public int tick(long nowMs, int allowance) {
        for (Worker worker : List.copyOf(state.workers.all())) {
            outcomes.expireLeases(worker, nowMs);
            if (worker.unsettled == 0 && worker.isSilentPuller(state.spec.consumerIdleAfterMs(), nowMs)) {
                state.workers.remove(worker);
            }
        }
        state.deadline.tick(nowMs);
        sweep();
        // While the head is being cleared, the pass would only find the same messages.
        int read = sweeping ? 0 : state.expiry.continuePass(nowMs, allowance);
        LaneSelector lanes = state.picker.lanes();
        if (lanes != null) {
            lanes.tick(nowMs);
        }
        Breaker breaker = state.pacing.breaker();
        if (breaker != null && state.progress.lag() == 0) {
            breaker.drained();
        }
        return read;
    }

    /** When it next needs a {@link #tick} if nothing is asked of it. */
    public long nextTimerMs(long nowMs) {
        boolean delivering = hasConsumers() && state.progress.lag() > 0 && !state.spec.paused();
        boolean leased = state.workers.all().stream().anyMatch(worker -> worker.unsettled > 0);
        if (delivering || leased || state.errors.isUnsaved()) {
            return nowMs;
        }
        long deadUntilMs = state.dead.count() == 0 || state.spec.deadRetentionMs() == Units.INFINITE
                ? Units.INFINITE
                : state.context.clock().deadlineMs(state.dead.oldestMs(), state.spec.deadRetentionMs());
        LaneSelector lanes = state.picker.lanes();
        long lanesMs = lanes == null ? Units.INFINITE : lanes.nextTimerMs();
        return Math.min(
                Math.min(deadUntilMs, lanesMs), Math.min(state.expiry.dueAtMs(nowMs), state.deadline.nextDueMs()));
    }

    private void sweep() {
        boolean moreStale = state.expiry.sweepHead();
        sweeping = state.dead.expire(state.context.clock().cutoffMs(state.spec.deadRetentionMs())) || moreStale;
    }

    /** Hands out what it can, and returns when to be called again even if nothing else happens. */
    public long work(long nowMs) {
        if (sweeping) {
            sweep();
        }
        LaneSelector lanes = state.picker.lanes();
        if (lanes != null && !lanes.catchUp(nowMs)) {
            return nowMs;
        }
        KeyRateLimiter keyLimiter = state.keyLimiter;
        if (keyLimiter != null) {
            keyLimiter.release(nowMs, state.picker::released);
        }
        long wakeAtMs = dispatcher.round(nowMs, Long.MAX_VALUE);
        return sweeping ? nowMs : Math.min(wakeAtMs, keyLimiter == null ? Units.INFINITE : keyLimiter.nextDueMs());
    }

    /** Only where the oldest message goes first and nothing else has to be prepared, which {@link #work} would do. */
    public void handOutSaved(long nowMs) {
        if (!sweeping
                && state.picker.lanes() == null
                && state.keyLimiter == null
                && state.share == null
                && state.pacing.openBreaker() == null
                && state.spec.order() != GroupSpec.Order.FRESH_FIRST) {
            dispatcher.round(nowMs, state.log.nextSaved());
        }
    }

    /** The lowest offset that it may yet finish or redrive. Dead letters and redriven messages outlive the log. */
    public long firstNeeded() {
        return Math.min(state.dead.next(0, state.log.first()), state.progress.nextRedriven(0));
    }

    /** Deletes the records of messages that have left the log. */
    public void reclaim() {
        state.progress.prune();
        state.retries.reclaim(state.log.first());
        state.dead.reclaim(state.log);
        state.keys.clear(state.context.records(), Kind.KEY_PROGRESS);
    }

    public void save(long nowMs) {
        state.progress.save();
        state.errors.save(nowMs);
        LaneSelector lanes = state.picker.lanes();
        if (lanes != null) {
            lanes.save();
        }
    }
}
