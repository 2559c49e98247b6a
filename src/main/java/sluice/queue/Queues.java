package sluice.queue;

import java.time.ZoneId;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.expr.MessageScope;
import sluice.message.Message;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.Receipt;
import sluice.queue.delivery.Settlement;
import sluice.queue.group.Group;
import sluice.queue.order.LaneMode;
import sluice.queue.pacing.PermitRequest;
import sluice.queue.pacing.SharedLimits;
import sluice.queue.partition.Layout;
import sluice.queue.progress.GroupKeys;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.Position;
import sluice.queue.spec.QueueSpec;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;
import sluice.record.ShardContext;
import sluice.setting.Fields;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * All the queues of one shard, and the entry to their rules. A method that throws a {@link Refusal} has changed
 * nothing. The owner calls {@link #save} before each commit, and {@link #work} after each few calls, either before that
 * save or during the commit.
 */
public final class Queues {
    public static final long TICK_MS = 100;

    /** By all groups together, in their search for expired messages, so that many queues cannot stall the shard. */
    private static final int CHUNKS_READ_PER_TICK = 400;

    private static final List<Kind> QUEUE_KINDS = List.of(
            Kind.QUEUE,
            Kind.LAYOUT,
            Kind.LOG_BOUNDS,
            Kind.QUEUE_TOTALS,
            Kind.CHUNK,
            Kind.KEY_INDEX,
            Kind.LAST_VALUE,
            Kind.ID_RANGES,
            Kind.PRIORITIES,
            Kind.DEDUPE,
            Kind.DEDUPE_LOG,
            Kind.DEDUPE_RUN,
            Kind.DEDUPE_INDEX,
            Kind.DEDUPE_GENERATIONS);

    private final QueueContext shared;
    private final ShardContext context;
    private final Map<String, Queue> byName = new TreeMap<>();
    /** A part is also here under the id of its queue's first part. */
    private final Map<Integer, Queue> byId = new HashMap<>();

    private final ShareNames shareNames = new ShareNames();
    private final Subscriptions subscriptions;
    private final SharedLimits limits;
    private final Enqueuer enqueuer = new Enqueuer(this);

    /** May have work to do before the next tick. */
    private final Set<Queue> active = new LinkedHashSet<>();

    private final Set<Queue> unsaved = new LinkedHashSet<>();
    private long nextTickMs;
    private long ticks;
    private long clockVersion;
    private long clockJumps;
    private long catalogVersion;

    /** Loads what the host's records hold. */
    public Queues(ShardContext context, ZoneId zone, long minFreeBytes) {
        this.context = context;
        subscriptions = new Subscriptions(this, context.accounts(), context);
        clockVersion = context.clock().version();
        shared = new QueueContext(context, zone, minFreeBytes);
        limits = new SharedLimits(context);
        byte[] prefix = Kind.QUEUE.key().toBytes();
        for (Records.Entry entry : context.records().scanPrefix(prefix, Integer.MAX_VALUE)) {
            int id = entry.keyAfter(prefix).getInt();
            load(id, QueueRecord.read(context.records(), id, entry.value(), shared.settings()));
        }
        MessageIds.migrate(context.records(), all().stream().map(Queue::ids).toList());
    }

    private void load(int id, QueueSpec spec) {
        Queue queue = add(id, spec);
        queue.load();
        byId.put(queue.layout().queueId(), queue);
        queue.groups().all().forEach(group -> shareNames.add(queue.spec(), group.spec()));
    }

    public Subscriptions subscriptions() {
        return subscriptions;
    }

    public SharedLimits limits() {
        return limits;
    }

    /** Called after {@link #work}. It sends the groups' requests for permits, and returns when to be called again. */
    public long askForPermits(java.util.function.Consumer<PermitRequest> home) {
        return shared.permits.work(home);
    }

    /** Called after {@link #work}. It names the partitioned queues whose parts must divide their limits anew. */
    public void askForRounds(java.util.function.Consumer<String> balancer) {
        if (!shared.wantRounds.isEmpty()) {
            shared.wantRounds.forEach(name -> context.effects().afterCommit(() -> balancer.accept(name)));
            shared.wantRounds.clear();
        }
    }

    /** Answers a request for permits of a shared limit, or of the rate limit of a partitioned queue's group. */
    public PermitRequest.Grant grant(PermitRequest request) {
        QueueAddress.ByName own = request.isForOwnLimit() ? QueueAddress.ByName.parse(request.limit()) : null;
        PermitRequest.Grant grant =
                own == null ? null : group(own.queue(), own.group()).grant(request);
        return grant != null ? grant : limits.grant(request);
    }

    /** The autopilot's cures have changed in a queue's first part, which the others are to follow. */
    public void curesChanged() {
        catalogVersion++;
    }

    /** @param grant null if the request failed */
    public void permitsGranted(PermitRequest request, PermitRequest.@Nullable Grant grant) {
        shared.permits.answered(
                request, grant, name -> Stream.ofNullable(find(name)).forEach(this::touch));
    }

    public ZoneId zone() {
        return shared.zone;
    }

    /** Rises whenever the settings of the shard, a queue, a group or a shared limit change. */
    public long catalogVersion() {
        return catalogVersion + limits.version();
    }

    /** By name. For reading: one that is to be changed must come from {@link #get}. */
    public Collection<Queue> all() {
        return byName.values();
    }

    public @Nullable Queue find(String name) {
        return byName.get(name);
    }

    /** The queue, which will get its turn to work and save. */
    public Queue get(String name) {
        Queue queue = find(name);
        if (queue == null) {
            throw noSuchQueue(name, byName.keySet());
        }
        touch(queue);
        return queue;
    }

    public static Refusal noSuchQueue(String name, Collection<String> existing) {
        return Refusal.notFound(Problem.NO_QUEUE.with(Text.quote(name)).suggesting(name, existing));
    }

    public Group group(String queue, String group) {
        return get(queue).groups().get(group);
    }

    public MqSettings settings() {
        return shared.settings();
    }

    public void configure(MqSettings settings) {
        shared.setSettings(settings);
        catalogVersion++;
        all().forEach(this::touch);
    }

    /** The caller has checked the limits on the queues of all shards. */
    public Queue create(QueueSpec spec) {
        if (byName.containsKey(spec.name())) {
            throw new Refusal(Refusal.Code.ALREADY_EXISTS, Problem.QUEUE_EXISTS.with(Text.quote(spec.name())));
        }
        shared.checkIdsAreLeft();
        Layout.checkFits(spec.partitions(), context.shardId().shards(), "");
        GroupSpec first = GroupSpec.defaultFor(spec.name());
        shareNames.checkIsFree(spec, first);
        Queue queue = add(shared.nextId(), spec);
        queue.configure(spec);

        planParts(queue, true);
        addGroup(queue, first);
        return queue;
    }

    public void update(QueueSpec spec) {
        Queue queue = get(spec.name());
        Layout.checkFits(spec.partitions(), context.shardId().shards(), "");
        queue.configure(spec);
        planParts(queue, false);
        catalogVersion++;
    }

    private void planParts(Queue queue, boolean isNew) {
        Layout layout = queue.layout();
        if (layout.isFirst() && queue.spec().partitions() > layout.shards().size()) {
            queue.setLayout(
                    layout.planned(queue.spec().partitions(), context.shardId().shards(), isNew));
        }
    }

    /** Makes a part of another shard's queue, with no groups yet. */
    public Queue createPart(QueueSpec spec, Layout layout) {
        shared.checkIdsAreLeft();
        Queue queue = add(shared.nextId(), spec);
        queue.configure(spec);
        setLayout(queue, layout);
        return queue;
    }

    public void setLayout(Queue queue, Layout layout) {
        queue.setLayout(layout);
        byId.put(layout.queueId(), queue);
        touch(queue);
        catalogVersion++;
    }

    /** Whether a partitioned queue was deleted here. Without this proof, its other parts keep their messages. */
    public boolean wasDeleted(int queueId) {
        byte[] layout = context.records().get(QueueRecord.layoutKey(queueId));
        return layout != null && layout.length == 0;
    }

    /** Keeps the messages of a part that its queue no longer knows, after a repair or a restore, as a queue of their own. */
    public void recover(String name) {
        Queue part = get(name);
        part.save(context.nowMs());
        unload(part);
        QueueSpec spec = QueueRecord.recover(context.records(), part.id());
        load(part.id(), spec);
        groupsChanged(get(spec.name()));
        context.log()
                .warn(
                        "mq_partition_recovered",
                        () -> "queue=" + name + " no longer has this part. Its messages are now in " + spec.name()
                                + ".");
    }

    private void unload(Queue queue) {
        queue.groups().all().forEach(group -> letGo(queue, group));
        queue.groups().setLanes(LaneMode.OFF);
        queue.close();
        byName.remove(queue.spec().name());
        byId.remove(queue.id());
        byId.remove(queue.layout().queueId());
        active.remove(queue);
        unsaved.remove(queue);
    }

    public void delete(String name) {
        Queue queue = get(name);
        unload(queue);
        Stream.concat(QUEUE_KINDS.stream(), GroupKeys.KINDS.stream())
                .forEach(kind -> context.records()
                        .deletePrefix(kind.key().putInt(queue.id()).toBytes()));
        if (queue.layout().isPartitioned() && queue.layout().isFirst()) {
            context.records().put(QueueRecord.layoutKey(queue.id()), Records.NO_VALUE);
        }
        groupsChanged(queue);
    }

    public Group createGroup(String queueName, GroupSpec spec) {
        shared.checkIdsAreLeft();
        return addGroup(get(queueName), spec);
    }

    private Group addGroup(Queue queue, GroupSpec spec) {
        touch(queue);
        Position start = Position.parse(new Fields(spec.toJson(), ""), "start", shared.zone, context.wallMs());
        if (!queue.layout().isFirst()) {
            // The group that this one started from may have been deleted before this part was made.
            start = start instanceof Position.OtherGroup other && queue.groups().find(other.name()) == null
                    ? new Position.Earliest()
                    : start;
        } else if (queue.layout().isPartitioned()) {
            start.checkFitsPartitions("start");
        }
        if (queue.groups().find(spec.name()) == null) {
            shareNames.checkIsFree(queue.spec(), spec);
        }
        Group group = queue.groups().create(spec, start);
        shareNames.add(queue.spec(), spec);
        groupsChanged(queue);
        return group;
    }

    public void updateGroup(String queueName, GroupSpec spec) {
        Queue queue = get(queueName);
        Group group = queue.groups().get(spec.name());
        if (!spec.shareName().equals(group.spec().shareName())) {
            shareNames.checkIsFree(queue.spec(), spec);
            shareNames.remove(queue.spec(), group.spec());
            shareNames.add(queue.spec(), spec);
        }
        group.configure(spec);
        groupsChanged(queue);
    }

    public void deleteGroup(String queueName, String name) {
        Queue queue = get(queueName);
        Group group = queue.groups().get(name);
        letGo(queue, group);
        queue.groups().delete(group);
        groupsChanged(queue);
    }

    private void letGo(Queue queue, Group group) {
        shareNames.remove(queue.spec(), group.spec());
        group.pulls().forEach(pull -> context.effects().afterCommit(() -> pull.dropped("The group was deleted.")));
    }

    private void groupsChanged(Queue queue) {
        catalogVersion++;
        queue.groupsChanged();
        subscriptions.reattach();
    }

    /**
     * Offers a message to the queues whose filters it matched. If one refuses it, none takes it, so the publisher can
     * safely send it again.
     */
    public EnqueueResult publish(Message message, List<Integer> queueIds) {
        return publish(message, queueIds, false, false);
    }

    /**
     * @param kept whether the server keeps a refused message and offers it again, so that a refusal is not counted
     * @param routed whether the message came by its topic, and so must go to the part that has its key
     */
    public EnqueueResult publish(Message message, List<Integer> queueIds, boolean kept, boolean routed) {
        return enqueuer.publish(
                new MessageScope(message, context.wallMs(), zone()), message.topic(), queueIds, kept, routed);
    }

    /** Returns false for a stale receipt. */
    public boolean settle(Settlement settlement) {
        Group group = groupOf(settlement.receipt());
        return group != null && group.settle(settlement);
    }

    /** A delivery never reached its consumer. */
    public void giveBack(Receipt receipt) {
        Group group = groupOf(receipt);
        if (group != null) {
            group.giveBack(receipt);
        }
    }

    public @Nullable Group groupOf(Receipt receipt) {
        Queue queue = byId.get(receipt.queueId());
        if (queue == null) {
            return null;
        }
        touch(queue);
        return queue.groups().find(receipt.groupId());
    }

    public void setFreeBytes(long freeBytes) {
        boolean wasNearlyFull = shared.diskIsNearlyFull();
        shared.freeBytes = freeBytes;
        if (shared.diskIsNearlyFull() && !wasNearlyFull) {
            all().forEach(this::touch);
        }
    }

    /** Hands out only messages that are committed or being committed, and leaves all else to {@link #work}. */
    public void handOutSaved() {
        active.forEach(queue -> queue.handOutSaved(context.nowMs()));
    }

    /** Runs timers and hands out messages. Returns when to be called again even if nothing else happens. */
    public long work() {
        long nowMs = context.nowMs();
        followClock();
        boolean ticking = nowMs >= nextTickMs;
        if (ticking) {
            tick(nowMs);
        }
        long wakeAtMs = nextTickMs;
        for (Iterator<Queue> each = active.iterator(); each.hasNext(); ) {
            Queue queue = each.next();
            long dueMs = queue.work(nowMs);
            unsaved.add(queue);
            wakeAtMs = Math.min(wakeAtMs, dueMs);
            if (dueMs >= nextTickMs) {
                each.remove();
                if (ticking) {
                    queue.tickAtMs = Math.min(dueMs, queue.nextTimerMs(nowMs));
                }
            }
        }
        return wakeAtMs;
    }

    /** Passes over the queues that are at rest, so that they cost next to nothing. */
    private void tick(long nowMs) {
        nextTickMs = nowMs + TICK_MS;
        int allowance = CHUNKS_READ_PER_TICK;
        for (Queue queue : all()) {
            if (queue.tickAtMs < nextTickMs) {
                allowance = queue.tick(nowMs, allowance);
                touch(queue);
                ticks++;
            }
        }
    }

    /** How often a queue's timers have been run. */
    long ticks() {
        return ticks;
    }

    /** The names of the queues in which a counter has moved within this time. */
    public List<String> activeWithin(long ms) {
        return all().stream()
                .filter(queue -> queue.activeAtMs() >= context.nowMs() - ms)
                .map(queue -> queue.spec().name())
                .toList();
    }

    private void followClock() {
        ShardClock clock = context.clock();
        if (clock.version() != clockVersion || clock.jumps() != clockJumps) {
            for (Queue queue : all()) {
                queue.groups().all().forEach(group -> group.clockChanged(clock.jumps() != clockJumps));
                touch(queue);
            }
            clockVersion = clock.version();
            clockJumps = clock.jumps();
        }
    }

    /** Writes the state that is still only in memory, such as acks. Every batch that is committed must include it. */
    public void save() {
        unsaved.addAll(active);
        unsaved.forEach(queue -> queue.save(context.nowMs()));
        unsaved.clear();
    }

    /** Every consumer that the shard would have to tell if it lost its memory. */
    public List<Consumer> consumers() {
        Stream<Consumer> pulls =
                all().stream().flatMap(queue -> queue.groups().all().stream()).flatMap(group -> group.pulls().stream());
        return Stream.concat(subscriptions.consumers().stream(), pulls).toList();
    }

    /** Takes subscriptions and pulls away, and does not blame what they held. */
    public void withdraw(Predicate<Consumer> gone) {
        subscriptions.consumers().stream()
                .filter(gone)
                .toList()
                .forEach(consumer -> subscriptions.unsubscribe(consumer, false));
        all().stream()
                .flatMap(queue -> queue.groups().all().stream())
                .forEach(group -> group.pulls().stream().filter(gone).forEach(group::cancelPull));
        context.accounts().closeAll(holder -> holder instanceof Consumer consumer && gone.test(consumer));
    }

    void touch(Queue queue) {
        active.add(queue);
        queue.tickAtMs = 0;
    }

    /** Finds a part also by the id of its queue's first part. */
    @Nullable
    Queue find(int id) {
        return byId.get(id);
    }

    boolean holds(Queue queue, Group group) {
        return byId.containsKey(queue.id()) && queue.groups().find(group.id()) != null;
    }

    QueueAddress.@Nullable ByName shared(QueueAddress.ByShare share) {
        return shareNames.find(share);
    }

    private Queue add(int id, QueueSpec spec) {
        Queue queue = new Queue(shared, id, spec);
        byName.put(spec.name(), queue);
        byId.put(id, queue);
        return queue;
    }
}
