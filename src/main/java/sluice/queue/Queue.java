package sluice.queue;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.expr.MessageScope;
import sluice.queue.dedupe.Deduplicator;
import sluice.queue.delivery.MessageId;
import sluice.queue.group.Group;
import sluice.queue.log.Lane;
import sluice.queue.log.LastValues;
import sluice.queue.log.MessageLog;
import sluice.queue.log.StoredMessage;
import sluice.queue.mark.Mark;
import sluice.queue.order.LaneMode;
import sluice.queue.partition.Layout;
import sluice.queue.spec.Cure;
import sluice.queue.spec.QueueSpec;
import sluice.record.Records;
import sluice.setting.Units;

/** One queue: admits messages to its log, keeps the log within its retention and limits, and runs its groups. */
public final class Queue {
    /** A queue at rest ticks this often, for what only frees memory or disk: old dedupe ids and silent pullers. */
    private static final long MAX_REST_MS = 10_000;

    /** The shard time from which {@link Queues} is to tick it. */
    long tickAtMs;

    /** Whether the last round of work left nothing that is past its retention. */
    private boolean retentionApplied;

    private final QueueContext shared;
    private final int id;
    private final MessageLog log;
    private final MessageIds ids;
    private final Groups groups;
    private final Deduplicator deduplicator;
    private final KeyExtractor keyExtractor;
    private final QueueCounters counters;
    private final Eviction eviction;
    private final DiskReclaimer reclaimer;
    private final Arrivals arrivals = new Arrivals();
    private QueueSpec spec;
    private Layout layout;

    /** Null unless the queue has several parts. */
    private @Nullable QueueShare share;

    private double shedCredit;
    private long countersHash;
    private long activeAtMs = Long.MIN_VALUE;

    Queue(QueueContext shared, int id, QueueSpec spec) {
        this.shared = shared;
        this.id = id;
        this.spec = spec;
        layout = Layout.whole(id, shared.context.shardId());
        Records records = shared.context.records();
        log = new MessageLog(records, shared.context.clock(), shared.chunks, id, spec.lastValue());
        ids = new MessageIds(shared, id);
        groups = new Groups(shared, id, spec.name(), log, ids);
        groups.setLanes(laneMode());
        deduplicator = new Deduplicator(shared.context, id, shared.dedupeMemory, log);
        keyExtractor = new KeyExtractor(shared.zone, shared.context.clock(), deduplicator);
        counters = new QueueCounters(shared.context, id, spec.name());
        eviction = new Eviction(log, groups.all());
        reclaimer = new DiskReclaimer(shared, log, groups);
    }

    void load() {
        byte[] stored = shared.context.records().get(QueueRecord.layoutKey(id));
        layout = stored == null ? layout : Layout.read(stored);
        log.load();
        ids.load();
        groups.load();
        deduplicator.load();
        counters.load();
        followLayout(layout.sharers());
    }

    public int id() {
        return id;
    }

    public QueueSpec spec() {
        return spec;
    }

    public Layout layout() {
        return layout;
    }

    void setLayout(Layout changed) {
        int before = layout.index() == changed.index() ? layout.width() : 0;
        layout = changed;
        shared.context.records().put(QueueRecord.layoutKey(id), changed.toBytes());
        followLayout(before > 0 ? before : changed.sharers());
    }

    private void followLayout(int widthOfLimits) {
        if (layout.sharers() > 1) {
            share = share != null ? share : new QueueShare(this, widthOfLimits);
            groups.setLayout(layout);
        }
    }

    public @Nullable QueueShare share() {
        return share;
    }

    /** Null unless a raise has given the message's key to another part. A repeat of what this part took before stays here. */
    EnqueueResult.@Nullable Moved movedAway(MessageScope scope) {
        int part =
                layout.raises().isEmpty() ? layout.index() : layout.nextPartOf(KeyExtractor.partitionKey(spec, scope));
        return part == layout.index()
                        || (spec.dedupe() != null && label(scope).verdict() == Admission.Verdict.DUPLICATE)
                ? null
                : new EnqueueResult.Moved(layout.queueId(), layout.shards().get(part));
    }

    public MessageLog log() {
        return log;
    }

    public Groups groups() {
        return groups;
    }

    /** How many bytes the disk has free, as last seen. */
    public long freeDiskBytes() {
        return shared.freeBytes;
    }

    public boolean diskIsFull() {
        return shared.diskIsFull();
    }

    public Arrivals arrivals() {
        return arrivals;
    }

    public MessageId idOf(long offset) {
        return ids.of(offset);
    }

    MessageIds ids() {
        return ids;
    }

    /** The offsets of the messages that the dedupe window remembers under a device's id. */
    public List<Long> offsetsOfDedupeId(String dedupeId, int limit) {
        return deduplicator.offsetsOf(dedupeId, limit);
    }

    public long retentionMs() {
        return spec.retentionMs(shared.settings());
    }

    public QueueSnapshot snapshot() {
        return new QueueSnapshot(
                layout.queueId(),
                spec,
                log.first(),
                log.next(),
                log.messages(),
                log.bytes(),
                retentionMs(),
                log.lastArrivalMs() == 0 ? 0 : shared.context.clock().toWall(log.lastArrivalMs()),
                counters.totals(log.next()),
                groups.all().stream().map(group -> group.view().snapshot()).toList(),
                List.of(new QueueSnapshot.Part(
                        layout.index(), shared.context.shardId().shard(), log.next(), log.messages(), log.bytes())));
    }

    private LaneMode laneMode() {
        return new LaneMode(spec.priorityExpression() != null, spec.tenantExpression() != null);
    }

    void configure(QueueSpec changed) {
        JsonNode before = spec.toJson(shared.settings());
        spec = changed;
        JsonNode after = spec.toJson(shared.settings());
        groups.all().forEach(group -> group.withdrawCures(cure -> cure.differsIn(before, after)));
        groups.setLanes(laneMode());
        QueueRecord.write(shared.context.records(), id, changed);
        if (!changed.ignoredFields().isEmpty()) {
            shared.context
                    .log()
                    .warn(
                            "mq_setting_ignored",
                            () -> "queue=" + changed.name() + " has " + String.join(", ", changed.ignoredFields())
                                    + ", which only EMQX reads. Here a group's prefetch, max_inflight and retry pace its deliveries.");
        }
    }

    /** What the message's key, id and event time would be, and whether they would keep it out. Changes nothing. */
    public Admission label(MessageScope scope) {
        return keyExtractor.label(
                spec,
                scope,
                log.next(),
                shared.context.clock().toWall(Math.max(shared.context.nowMs(), log.lastArrivalMs())));
    }

    /** Decides on a message. It may drop finished messages to make room, and changes nothing else. */
    Admission consider(MessageScope scope) {
        Admission admission = label(scope);
        if (admission.verdict() != Admission.Verdict.ENQUEUE) {
            return admission;
        }
        QueueSpec.Shed shed = spec.shed();
        if (shed != null && shed.applies(largestLag() + (share == null ? 0 : share.lagElsewhere()), shared.freeBytes)) {
            shedCredit += shed.keep();
            if (shedCredit < 1 - 1e-9) {
                return admission.instead(
                        Admission.Verdict.SHED, "the queue sheds all but " + shed.keep() + " of arrivals");
            }
            shedCredit--;
        }
        if (isShedByAutopilot(admission.stored())) {
            return admission.instead(Admission.Verdict.SHED, "the autopilot sheds the least urgent arrivals");
        }
        String refusal =
                shared.diskIsFull() ? "the disk has less than storage.min_free left" : lackOfRoom(admission.stored());
        return refusal == null ? admission : admission.instead(Admission.Verdict.REFUSE, refusal);
    }

    /** Never while the queue has a second group, which would lose the message too. */
    private boolean isShedByAutopilot(StoredMessage message) {
        Group only = groups.all().size() == 1 ? groups.all().iterator().next() : null;
        JsonNode change = only == null ? null : only.changeBy(Cure.SHED);
        if (only == null || change == null) {
            return false;
        }
        // Less urgent messages do not delay this one.
        long ahead = IntStream.rangeClosed(Lane.MOST_URGENT, message.lane().priority())
                .mapToLong(only.progress()::lag)
                .sum();
        // Other parts are taken to have the same mix of priorities.
        double elsewhere = share == null || ahead == 0
                ? 0
                : (double) share.lagElsewhere() * ahead / only.progress().lag();
        return ahead + elsewhere >= change.at("/shed/above_lag").asLong();
    }

    private boolean retainsUnfinished() {
        boolean byAutopilot = false;
        for (Group group : groups.all()) {
            byAutopilot |= group.changeBy(Cure.RETENTION) != null;
        }
        return spec.retainUnfinished() || (byAutopilot && !shared.diskIsNearlyFull());
    }

    long largestLag() {
        return groups.all().stream()
                .mapToLong(group -> group.progress().lag())
                .max()
                .orElse(0);
    }

    boolean isTooLarge(StoredMessage message) {
        return spec.limits().maxBytes() != Units.INFINITE
                && message.storedBytes() > spec.limits().maxBytes();
    }

    private @Nullable String lackOfRoom(StoredMessage message) {
        QueueSpec.Limits limits = spec.limits();
        long bytes = limits.maxBytes() == Units.INFINITE ? 0 : message.storedBytes();
        if (bytes > limits.maxBytes()) {
            return "the message alone is above the max_shard_message_bytes of queue " + spec.name();
        }
        if (limits.overflow() == QueueSpec.Overflow.DROP_OLDEST || !limits.any()) {
            return null;
        }
        LastValues.Latest replaced = valueReplacedBy(message);
        QueueSpec.Limits room = share == null ? limits : share.room();
        boolean fits = replaced == null
                ? eviction.makeRoom(room, 1, bytes)
                : eviction.makeRoom(room, 0, bytes - log.bytesOf(replaced.offset()));
        if (!fits && share != null) {
            share.refused(bytes, shared.context.nowMs());
            return "queue " + spec.name() + " is full, or this partition has used its share of the room for a moment";
        }
        return fits ? null : "queue " + spec.name() + " is full";
    }

    /** The value that a last-value queue holds for the message's key. A message without a key replaces nothing. */
    public LastValues.@Nullable Latest valueReplacedBy(StoredMessage message) {
        return (spec.lastValue() && message.key() != null) ? log.lastValues().get(message.key()) : null;
    }

    /** Acts on a decision, and returns the id under which the message is or was stored, if it is. */
    @Nullable
    MessageId admit(Admission admission) {
        counters.count(admission);
        arrivals.note(admission, spec);
        Deduplicator.Check check = admission.dedupe();
        if (admission.verdict() == Admission.Verdict.DUPLICATE) {
            return idOf(requireNonNull(requireNonNull(check).earlier()).offset());
        }
        if (admission.verdict() != Admission.Verdict.ENQUEUE) {
            return null;
        }
        StoredMessage message = admission.stored();
        if (ids.needsPrefix()) {
            ids.drawPrefix(log.next(), remembersRemovedMessages() ? 0 : log.first());
        }
        log.append(message);
        if (check != null) {
            deduplicator.remember(
                    check, message.offset(), requireNonNull(spec.dedupe()).windowMs(), log.lastArrivalMs());
        }
        for (Group group : groups.all()) {
            group.appended(message);
        }
        if (spec.lastValue() && message.key() != null) {
            boolean statedTime = spec.timeExpression() != null
                    ? !admission.clockAnomaly()
                    : message.message().upstreamAtMs() != 0;
            replaceLastValue(message, statedTime);
        }
        applyLimits();
        return idOf(message.offset());
    }

    /** Dedupe ids, dead letters and redriven messages outlive the log's own copy, and still show its id. */
    private boolean remembersRemovedMessages() {
        return spec.dedupe() != null
                || groups.all().stream()
                        .anyMatch(group ->
                                group.deadLetters().count() + group.progress().waiting() > 0);
    }

    /** Only times that devices stated are compared, so one bad clock reading cannot suppress the good ones after it. */
    private void replaceLastValue(StoredMessage message, boolean statedTime) {
        String key = requireNonNull(message.key());
        LastValues.Latest old = log.lastValues().get(key);
        long newestMs = old == null ? 0 : old.eventTimeMs();
        if (statedTime && message.eventTimeMs() < newestMs) {
            supersede(message.offset());
            return;
        }
        log.lastValues()
                .put(key, new LastValues.Latest(message.offset(), statedTime ? message.eventTimeMs() : newestMs));
        if (old != null) {
            supersede(old.offset());
        }
    }

    private void supersede(long offset) {
        groups.all().forEach(group -> group.superseded(offset));
        log.remove(offset, Mark.SUPERSEDED);
    }

    /** Returns false if there is more to drop. Under reject_new, a lowered limit drops nothing unfinished. */
    private boolean applyLimits() {
        return !spec.limits().any() || eviction.trim(spec.limits());
    }

    /** Removes a slice of the messages before an offset, or of the finished ones among them. Returns whether it is done. */
    public boolean purge(long beforeOffset, boolean finishedOnly) {
        boolean done = finishedOnly ? eviction.dropFinished(beforeOffset) : eviction.dropBefore(beforeOffset);
        if (done) {
            reclaimer.reclaim();
        }
        return done;
    }

    void groupsChanged() {
        eviction.groupsChanged();
    }

    /** Returns what its groups have left of the allowance of chunks to read. */
    int tick(long nowMs, int allowance) {
        int left = allowance;
        for (Group group : groups.all()) {
            left -= group.tick(nowMs, left);
        }
        QueueSpec.Dedupe dedupe = spec.dedupe();
        deduplicator.expire(
                dedupe == null ? Units.INFINITE : shared.context.clock().cutoffMs(dedupe.windowMs()),
                log.lastArrivalMs());
        if (shared.diskIsNearlyFull()) {
            dropFinishedEarly();
        }
        if (reclaimer.dueAtMs() <= nowMs) {
            reclaimer.reclaim();
        }
        noteActivity(nowMs);
        return left;
    }

    /** When it next needs a tick if nothing is asked of it. Valid straight after {@link #work}. */
    long nextTimerMs(long nowMs) {
        if (shared.diskIsNearlyFull() && (eviction.hasFinishedHead() || log.unreclaimedBytes() > 0)) {
            return nowMs;
        }
        // Consumers' windows count the idle rounds between bursts, so these go on for a while.
        if (activeAtMs > nowMs - MAX_REST_MS && groups.all().stream().anyMatch(Group::hasConsumers)) {
            return nowMs;
        }
        long atMs = Math.min(nowMs + MAX_REST_MS, reclaimer.dueAtMs());
        if (log.messages() > 0) {
            long retainedUntilMs = shared.context.clock().deadlineMs(eviction.headArrivalMs(), retentionMs());
            // A message that is still held after its retention waits for a group to finish it, not for a time.
            atMs = retainedUntilMs < nowMs ? atMs : Math.min(atMs, retainedUntilMs);
        }
        for (Group group : groups.all()) {
            atMs = Math.min(atMs, group.nextTimerMs(nowMs));
        }
        return atMs;
    }

    private void noteActivity(long nowMs) {
        long hash = 1 + counters.totals(log.next()).matched();
        for (Group group : groups.all()) {
            hash = 31 * hash + group.view().countersHash();
        }
        activeAtMs = hash == countersHash || countersHash == 0 ? activeAtMs : nowMs;
        countersHash = hash;
    }

    /** The shard time at which one of its counters last moved. */
    long activeAtMs() {
        return activeAtMs;
    }

    private void dropFinishedEarly() {
        long held = log.messages();
        eviction.dropFinished(log.next());
        if (log.messages() < held) {
            shared.context
                    .log()
                    .warn(
                            "mq_removed_early",
                            () -> "queue=" + spec.name()
                                    + " gave up finished messages before their retention ended, because the disk is near storage.min_free.");
        }
    }

    /** Applies retention and limits, lets the groups hand out messages, and returns when to be called again. */
    long work(long nowMs) {
        retentionApplied = eviction.dropOlderThan(shared.context.clock().cutoffMs(retentionMs()), retainsUnfinished());
        QueueSpec.Limits trimTo = share == null ? null : share.trimTo(nowMs);
        long wakeAtMs =
                applyLimits() && (trimTo == null || eviction.trim(trimTo)) && retentionApplied ? Units.INFINITE : nowMs;
        boolean watched = laneMode().isOn();
        for (Group group : groups.all()) {
            watched |= group.hasConsumers();
        }
        log.setWatched(watched);
        log.seal();
        for (Group group : groups.all()) {
            group.setStrategy(spec.strategy());
            wakeAtMs = Math.min(wakeAtMs, retentionApplied ? group.work(nowMs) : nowMs);
        }
        if (share != null && share.asksForRounds(nowMs)) {
            shared.wantRounds.add(spec.name());
        }
        return wakeAtMs;
    }

    void handOutSaved(long nowMs) {
        if (retentionApplied) {
            groups.all().forEach(group -> group.handOutSaved(nowMs));
        }
    }

    /** Gives back what it holds of the shard's memory. */
    void close() {
        deduplicator.close();
    }

    void save(long nowMs) {
        log.save();
        deduplicator.save();
        counters.save();
        for (Group group : groups.all()) {
            group.save(nowMs);
        }
    }
}
