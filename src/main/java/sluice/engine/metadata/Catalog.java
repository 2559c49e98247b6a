package sluice.engine.metadata;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import sluice.message.TopicFilter;
import sluice.message.TopicTree;
import sluice.queue.Queue;
import sluice.queue.QueueAddress;
import sluice.queue.Queues;
import sluice.queue.group.Group;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.queue.spec.RateLimit;
import sluice.record.ShardId;

/** The committed settings of every queue and group, and which queues a topic goes to. Immutable. */
public final class Catalog {
    public record Entry(int id, QueueSpec spec, List<GroupSpec> groups) {
        public @Nullable GroupSpec group(String name) {
            return groups.stream()
                    .filter(group -> group.name().equals(name))
                    .findFirst()
                    .orElse(null);
        }
    }

    /** What one shard holds. */
    public record Part(MqSettings settings, List<Entry> queues, Map<String, RateLimit> limits) {
        static final Part EMPTY = new Part(MqSettings.DEFAULT, List.of(), Map.of());

        public static Part of(Queues queues) {
            return new Part(
                    queues.settings(),
                    queues.all().stream().map(Part::entry).toList(),
                    queues.limits().definitions());
        }

        private static Entry entry(Queue queue) {
            return new Entry(
                    queue.id(),
                    queue.spec(),
                    queue.groups().all().stream().map(Group::spec).toList());
        }
    }

    private final List<Part> parts;
    private final NavigableMap<String, Entry> byName = new TreeMap<>();
    private final TopicTree<Integer> idsByFilter = new TopicTree<>();
    private final Map<QueueAddress.ByShare, Entry> byShare = new HashMap<>();

    /** @param parts by shard */
    public Catalog(List<Part> parts) {
        this.parts = parts;
        parts.forEach(part -> part.queues().forEach(this::add));
    }

    private void add(Entry queue) {
        TopicFilter filter = queue.spec().filter();
        byName.put(queue.spec().name(), queue);
        idsByFilter.add(filter, queue.id());
        queue.groups().forEach(group -> byShare.put(new QueueAddress.ByShare(group.shareName(), filter), queue));
    }

    public MqSettings settings() {
        return parts.get(ShardId.FIRST).settings();
    }

    /** The shared rate limits, by name. */
    public Map<String, RateLimit> limits() {
        return parts.get(ShardId.FIRST).limits();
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

    public List<Part> parts() {
        return parts;
    }

    /** For a queue that does not exist, a shard that will say so. */
    public int shardOf(String queue) {
        Entry entry = find(queue);
        return entry == null ? ShardId.FIRST : ShardId.ofId(entry.id(), parts.size());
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

    /** Whether this shared subscription is a queue's group, not an ordinary one. */
    public boolean hasShare(QueueAddress.ByShare share) {
        return byShare.containsKey(share);
    }
}
