package sluice.engine.metadata;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.expr.MessageScope;
import sluice.message.TopicFilter;
import sluice.message.TopicTree;
import sluice.queue.KeyExtractor;
import sluice.queue.Queue;
import sluice.queue.QueueAddress;
import sluice.queue.Queues;
import sluice.queue.group.AppliedCure;
import sluice.queue.group.Group;
import sluice.queue.partition.Layout;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;
import sluice.record.ShardId;

/** The committed settings of every queue and group, and which queues a topic goes to. Immutable. */
public final class Catalog {
    /**
     * One part of a queue. The first part stands for the queue, and is the only one that a catalog gives by name.
     *
     * @param cures what the autopilot has in force, by group, for the other parts to follow; empty if there are no others
     */
    public record Entry(
            int id, QueueSpec spec, List<GroupSpec> groups, Layout layout, Map<String, List<AppliedCure>> cures) {

        /** The shard of each part that takes messages, or of the first while the queue is being created. */
        public List<Integer> shards() {
            return layout.shards().subList(0, Math.max(1, layout.width()));
        }

        public @Nullable GroupSpec group(String name) {
            return groups.stream()
                    .filter(group -> group.name().equals(name))
                    .findFirst()
                    .orElse(null);
        }
    }

    /** What one shard holds. */
    public record OfShard(MqSettings settings, List<Entry> queues, Map<String, RateLimit> limits) {
        static final OfShard EMPTY = new OfShard(MqSettings.DEFAULT, List.of(), Map.of());

        public static OfShard of(Queues queues) {
            return new OfShard(
                    queues.settings(),
                    queues.all().stream().map(OfShard::entry).toList(),
                    queues.limits().definitions());
        }

        public static Entry entry(Queue queue) {
            return new Entry(
                    queue.id(),
                    queue.spec(),
                    queue.groups().all().stream().map(Group::spec).toList(),
                    queue.layout(),
                    queue.layout().isPartitioned()
                            ? queue.groups().all().stream()
                                    .collect(Collectors.toMap(
                                            group -> group.spec().name(), Group::cures))
                            : Map.of());
        }
    }

    /** Allows for the clocks of two nodes. */
    private static final long CLOCK_DOUBT_MS = 60_000;

    private final List<OfShard> byShard;

    /** By the id of a partitioned queue, its parts as far as they are known, the first part first. */
    private final Map<Integer, List<Entry>> parts = new TreeMap<>();

    private boolean hasRaises;
    private final NavigableMap<String, Entry> byName = new TreeMap<>();
    private final TopicTree<Integer> idsByFilter = new TopicTree<>();
    private final Map<QueueAddress.ByShare, Entry> byShare = new HashMap<>();

    public Catalog(List<OfShard> byShard) {
        this.byShard = byShard;
        byShard.forEach(shard ->
                shard.queues().stream().filter(part -> part.layout().isFirst()).forEach(this::add));
        for (OfShard shard : parts.isEmpty() ? List.<OfShard>of() : byShard) {
            for (Entry part : shard.queues()) {
                List<Entry> known = parts.get(part.layout().queueId());
                if (known != null && !part.layout().isFirst()) {
                    known.add(part);
                }
            }
        }
    }

    private void add(Entry queue) {
        TopicFilter filter = queue.spec().filter();
        byName.put(queue.spec().name(), queue);
        if (queue.layout().isPartitioned()) {
            parts.put(queue.id(), new ArrayList<>(List.of(queue)));
        }
        hasRaises |= !queue.layout().raises().isEmpty();
        if (queue.layout().width() == 0) {
            return; // it takes no messages until all its parts exist
        }
        idsByFilter.add(filter, queue.id());
        queue.groups().forEach(group -> byShare.put(new QueueAddress.ByShare(group.shareName(), filter), queue));
    }

    public MqSettings settings() {
        return byShard.get(ShardId.FIRST).settings();
    }

    /** The shared rate limits, by name. */
    public Map<String, RateLimit> limits() {
        return byShard.get(ShardId.FIRST).limits();
    }

    /** The groups that name each shared limit, as {@code queue@group}. */
    public Map<String, List<String>> groupsByLimit() {
        Map<String, List<String>> groups = new HashMap<>();
        for (Entry queue : queues()) {
            for (GroupSpec group : queue.groups()) {
                if (group.sharedLimit() != null) {
                    groups.computeIfAbsent(group.sharedLimit(), limit -> new ArrayList<>())
                            .add(queue.spec().name() + "@" + group.name());
                }
            }
        }
        return groups;
    }

    public List<OfShard> byShard() {
        return byShard;
    }

    /** The queues that have several parts. */
    public List<Entry> partitioned() {
        return parts.values().stream().map(known -> known.get(0)).toList();
    }

    /** As {@link Entry#shards}. For a queue that does not exist, a shard that will say so. */
    public List<Integer> shardsOf(String queue) {
        Entry entry = find(queue);
        return entry == null ? List.of(ShardId.FIRST) : entry.shards();
    }

    /** That of its first part. For a queue that does not exist, a shard that will say so. */
    public int shardOf(String queue) {
        Entry entry = find(queue);
        return entry == null ? ShardId.FIRST : entry.shards().get(0);
    }

    public @Nullable Entry find(QueueAddress address) {
        return address instanceof QueueAddress.ByName named
                ? find(named.queue())
                : byShare.get((QueueAddress.ByShare) address);
    }

    /** By name. */
    public Collection<Entry> queues() {
        return Collections.unmodifiableCollection(byName.values());
    }

    public @Nullable Entry find(String name) {
        return byName.get(name);
    }

    public Entry get(String name) {
        Entry entry = find(name);
        if (entry == null) {
            throw Queues.noSuchQueue(name, byName.keySet());
        }
        return entry;
    }

    /** The ids of the queues that take a topic. */
    public List<Integer> route(String topic) {
        return topic.startsWith("$SYS/") ? List.of() : idsByFilter.match(topic);
    }

    /** Whether any of these queues has several parts, so that a message's key decides where it goes. */
    public boolean anyPartitioned(List<Integer> queueIds) {
        return !parts.isEmpty() && !Collections.disjoint(parts.keySet(), queueIds);
    }

    public boolean hasRaises() {
        return hasRaises;
    }

    /**
     * Among how many parts to divide a queue's messages. A message goes to the part that had its key before a raise for as
     * long as that part may know it for a repeat. If it does not, that part passes it on.
     *
     * @param repeatsWithinMs for how long these messages may have been under way, whatever their dedupe ids
     */
    public int widthOf(Entry queue, long repeatsWithinMs, long wallMs) {
        QueueSpec.Dedupe dedupe = queue.spec().dedupe();
        long waitMs = Math.max(repeatsWithinMs, dedupe == null ? 0 : dedupe.windowMs());
        return queue.layout().raises().stream()
                .filter(raise -> !isOlderThan(waitMs, raise, queue, wallMs))
                .map(Layout.Raise::from)
                .findFirst()
                .orElse(queue.layout().width());
    }

    /** Whether every part that was there before the raise has made it, so long ago. */
    private boolean isOlderThan(long ageMs, Layout.Raise raise, Entry queue, long wallMs) {
        return raise.from()
                == requireNonNull(parts.get(queue.id())).stream()
                        .filter(part -> part.layout().index() < raise.from())
                        .flatMap(part -> part.layout().raises().stream())
                        .filter(made -> made.to() == raise.to()
                                && (ageMs == 0 || wallMs - CLOCK_DOUBT_MS - made.atMs() > ageMs))
                        .count();
    }

    /**
     * Sorts the queues that take a message by the shard of the part that is to get it.
     *
     * @param widths is asked only for a queue that has been widened
     * @param message is asked only for a partitioned queue
     */
    public Map<Integer, List<Integer>> byShardOfPart(
            List<Integer> queueIds, ToIntFunction<Entry> widths, Supplier<MessageScope> message) {
        Map<Integer, List<Integer>> sorted = new TreeMap<>();
        MessageScope scope = null;
        for (Integer id : queueIds) {
            int shard = ShardId.ofId(id, byShard.size());
            List<Entry> known = parts.get(id);
            if (known != null) {
                Layout layout = known.get(0).layout();
                int width = layout.raises().isEmpty() ? layout.width() : widths.applyAsInt(known.get(0));
                scope = scope == null ? message.get() : scope;
                shard = layout.shards()
                        .get(layout.partOf(
                                KeyExtractor.partitionKey(known.get(0).spec(), scope), width));
            }
            if (queueIds.size() == 1) {
                return Map.of(shard, queueIds);
            }
            sorted.computeIfAbsent(shard, unused -> new ArrayList<>(1)).add(id);
        }
        return sorted;
    }

    /** Whether this shared subscription is a queue's group, not an ordinary one. */
    public boolean hasShare(QueueAddress.ByShare share) {
        return byShare.containsKey(share);
    }
}
