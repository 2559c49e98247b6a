package sluice.queue;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.queue.group.Group;
import sluice.queue.log.MessageLog;
import sluice.queue.order.LaneMode;
import sluice.queue.partition.Layout;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.queue.progress.Resets;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.Position;
import sluice.queue.spec.ResetRequest;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** The groups of one queue: making, finding, changing and deleting them. */
public final class Groups {
    public static final int MAX_GROUPS = 100;

    private final QueueContext shared;
    private final int queueId;
    private final String queueName;
    private final MessageLog log;
    private final MessageIds ids;
    private final Map<String, Group> byName = new LinkedHashMap<>(2);
    private LaneMode lanes = LaneMode.OFF;

    /** Null unless the queue has several parts. */
    private @Nullable Layout layout;

    Groups(QueueContext shared, int queueId, String queueName, MessageLog log, MessageIds ids) {
        this.ids = ids;
        this.shared = shared;
        this.queueId = queueId;
        this.queueName = queueName;
        this.log = log;
    }

    void load() {
        byte[] prefix = Kind.GROUP.key().putInt(queueId).toBytes();
        for (Records.Entry entry : shared.context.records().scanPrefix(prefix, Integer.MAX_VALUE)) {
            add(entry.keyAfter(prefix).getInt(), GroupSpec.parse(queueName, Json.read(entry.value()), ""))
                    .load();
        }
    }

    void setLanes(LaneMode mode) {
        lanes = mode;
        all().forEach(group -> group.setLanes(mode, shared.laneMemory));
    }

    void setLayout(Layout changed) {
        layout = changed;
        all().forEach(group -> group.setLayout(changed));
    }

    /** In the order of their creation; a live view. */
    public Collection<Group> all() {
        return byName.values();
    }

    public @Nullable Group find(String name) {
        return byName.get(name);
    }

    @Nullable
    Group find(int id) {
        for (Group group : all()) {
            if (group.id() == id) {
                return group;
            }
        }
        return null;
    }

    public Group get(String name) {
        Group group = find(name);
        if (group == null) {
            throw Refusal.notFound(Problem.NO_GROUP
                    .with(Text.quote(queueName), Text.quote(name))
                    .suggesting(name, byName.keySet()));
        }
        return group;
    }

    Group create(GroupSpec spec, Position start) {
        if (byName.containsKey(spec.name())) {
            throw new Refusal(
                    Refusal.Code.ALREADY_EXISTS,
                    Problem.GROUP_EXISTS.with(Text.quote(queueName), Text.quote(spec.name())));
        }
        if (byName.size() >= MAX_GROUPS) {
            throw Refusal.badRequest(Problem.TOO_MANY_GROUPS.with(Text.quote(queueName), MAX_GROUPS));
        }
        Progress other =
                start instanceof Position.OtherGroup named ? get(named.name()).progress() : null;
        Group group = add(shared.nextId(), spec);
        group.progress().start(offsetOf(start), other);
        group.configure(spec);
        return group;
    }

    void delete(Group group) {
        byName.remove(group.spec().name());
        group.setLanes(LaneMode.OFF, shared.laneMemory);
        GroupKeys.KINDS.forEach(kind -> new GroupKeys(queueId, group.id()).clear(shared.context.records(), kind));
    }

    /** @param part the index of this part of the queue */
    public Resets.Reset reset(String name, ResetRequest request, int part) {
        Group group = get(name);
        long before = Math.min(request.before().of(part), log.next());
        if (request.to() instanceof Position.OtherGroup other) {
            return group.reset(
                    new Resets.Plan(before, get(other.name()).progress(), Long.MAX_VALUE, before, Set.of()),
                    request.dryRun());
        }
        long offset = offsetOf(request.to());
        return group.reset(
                new Resets.Plan(
                        request.mode() == ResetRequest.Mode.REPLAY ? 0 : Math.min(offset, before),
                        null,
                        request.mode() == ResetRequest.Mode.SKIP ? Long.MAX_VALUE : offset,
                        before,
                        request.statuses()),
                request.dryRun());
    }

    public long offsetOf(Position position) {
        if (position instanceof Position.Time time) {
            return log.offsetAtWallTime(time.epochMs());
        }
        if (position instanceof Position.Offset given) {
            return Math.min(given.offset(), log.next());
        }
        return position instanceof Position.Now ? log.next() : 0;
    }

    private Group add(int id, GroupSpec spec) {
        Group group =
                new Group(shared.context, ids::of, queueName, new GroupKeys(queueId, id), log, spec, shared.permits);
        group.setLanes(lanes, shared.laneMemory);
        if (layout != null) {
            group.setLayout(layout);
        }
        byName.put(spec.name(), group);
        return group;
    }
}
