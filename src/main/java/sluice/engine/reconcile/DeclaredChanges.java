package sluice.engine.reconcile;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.queue.Groups;
import sluice.queue.QueueAddress;
import sluice.queue.pacing.SharedLimits;
import sluice.queue.partition.Layout;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.Position;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Changes to queues and groups that are checked against each other before any is made. */
public final class DeclaredChanges {
    /** @param groups one that starts from another comes after it */
    public record Declared(QueueSpec spec, List<GroupSpec> groups) {}

    private final Map<String, Catalog.Entry> existing;
    private final Set<String> limitNames;
    private final Map<String, RateLimit> limits = new LinkedHashMap<>();
    private final MqSettings settings;
    private final Map<String, QueueSpec> queues = new LinkedHashMap<>();
    private final Map<String, Map<String, GroupSpec>> groupsByQueue = new HashMap<>();

    DeclaredChanges(Collection<Catalog.Entry> existing, Map<String, RateLimit> existingLimits, MqSettings settings) {
        limitNames = new HashSet<>(existingLimits.keySet());
        this.existing =
                existing.stream().collect(Collectors.toMap(queue -> queue.spec().name(), queue -> queue));
        this.settings = settings;
    }

    void queue(QueueSpec spec) {
        queues.put(spec.name(), spec);
    }

    void group(String queue, GroupSpec spec) {
        groupsOf(queue).put(spec.name(), spec);
    }

    void limit(String name, RateLimit limit, String path) {
        if (limitNames.add(name)) {
            SharedLimits.checkNew(name, limitNames.size() - 1, path);
        }
        limits.put(name, limit);
    }

    Map<String, RateLimit> limits() {
        return limits;
    }

    void check() {
        settings.checkFits(existing.size());
        checkCount();
        checkShares();
        groupsByQueue.forEach((queue, groups) -> groups.values().stream()
                .filter(group -> group.sharedLimit() != null)
                .forEach(group -> GroupSpec.checkSharedLimit(
                        group.toJson(), limitNames, Declarations.groupPath(queue, group.name()))));
        queues.keySet().forEach(this::checkStarts);
    }

    void checkPartitions(int shards) {
        queues.forEach((name, spec) -> {
            Layout.checkFits(spec.partitions(), shards, "queues." + name);
            Catalog.Entry live = existing.get(name);
            for (GroupSpec group : groupsOf(name).values()) {
                if (spec.partitions() > 1 && (live == null || live.group(group.name()) == null)) {
                    Declarations.startOf(group, "")
                            .checkFitsPartitions(Declarations.groupPath(name, group.name()) + ".start");
                }
            }
        });
    }

    MqSettings settings() {
        return settings;
    }

    List<Declared> queues() {
        return queues.values().stream()
                .map(spec -> new Declared(
                        spec,
                        groupsOf(spec.name()).values().stream()
                                .sorted(Comparator.comparing(group -> startsFrom(group) != null))
                                .toList()))
                .toList();
    }

    /** How many queues and groups the changes create. */
    long added() {
        return queues.keySet().stream().mapToLong(this::added).sum();
    }

    private int added(String queue) {
        Set<String> groups = new HashSet<>(groupsOf(queue).keySet());
        Catalog.Entry live = existing.get(queue);
        if (live == null) {
            groups.add(GroupSpec.DEFAULT_NAME);
            return 1 + groups.size();
        }
        live.groups().forEach(group -> groups.remove(group.name()));
        return groups.size();
    }

    private void checkCount() {
        long added = queues.keySet().stream()
                .filter(name -> !existing.containsKey(name))
                .count();
        if (added > 0 && !settings.enabled()) {
            throw Refusal.badField("mq.enable", "is false, so the declared queues cannot be created.");
        }
        if (added > 0 && existing.size() + added > settings.maxQueueCount()) {
            throw Refusal.badField(
                    "mq.max_queue_count",
                    "is " + settings.maxQueueCount() + ", but there would be " + (existing.size() + added)
                            + " queues.");
        }
    }

    /** A name that any other group has, before or after, is refused, so the order of the changes cannot matter. */
    private void checkShares() {
        Map<QueueAddress.ByShare, String> owners = new HashMap<>();
        existing.values().forEach(queue -> queue.groups().forEach(group -> claim(owners, queue.spec(), group)));
        for (QueueSpec queue : queues.values()) {
            if (!existing.containsKey(queue.name())) {
                claim(owners, queue, GroupSpec.defaultFor(queue.name()));
            }
            groupsOf(queue.name()).values().forEach(group -> claim(owners, queue, group));
        }
    }

    private static void claim(Map<QueueAddress.ByShare, String> owners, QueueSpec queue, GroupSpec group) {
        String path = Declarations.groupPath(queue.name(), group.name());
        String owner = owners.putIfAbsent(new QueueAddress.ByShare(group.shareName(), queue.filter()), path);
        if (owner != null && !owner.equals(path)) {
            throw Refusal.badField(
                    path + ".share_name",
                    Text.quote(group.shareName()) + " is taken by " + owner + ", on the same filter.");
        }
    }

    private void checkStarts(String queueName) {
        Catalog.Entry queue = existing.get(queueName);
        Set<String> present = queue == null
                ? Set.of(GroupSpec.DEFAULT_NAME)
                : queue.groups().stream().map(GroupSpec::name).collect(Collectors.toSet());
        Map<String, GroupSpec> declared = groupsOf(queueName);
        if (Stream.concat(present.stream(), declared.keySet().stream())
                        .distinct()
                        .count()
                > Groups.MAX_GROUPS) {
            throw Refusal.badField(
                    "queues." + queueName + ".groups", "a queue can have at most " + Groups.MAX_GROUPS + " groups.");
        }
        for (GroupSpec group : declared.values()) {
            String other = present.contains(group.name()) ? null : startsFrom(group);
            GroupSpec declaredOther = other == null ? null : declared.get(other);
            if (other != null
                    && !present.contains(other)
                    && (declaredOther == null || startsFrom(declaredOther) != null)) {
                throw Refusal.badField(
                        Declarations.groupPath(queueName, group.name()) + ".start",
                        "there is no group " + Text.quote(other) + " to start from.");
            }
        }
    }

    private static @Nullable String startsFrom(GroupSpec group) {
        return Declarations.startOf(group, "") instanceof Position.OtherGroup other ? other.name() : null;
    }

    private Map<String, GroupSpec> groupsOf(String queue) {
        return groupsByQueue.computeIfAbsent(queue, unused -> new LinkedHashMap<>());
    }
}
