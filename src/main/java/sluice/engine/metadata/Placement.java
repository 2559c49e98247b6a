package sluice.engine.metadata;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import sluice.message.TopicFilter;
import sluice.queue.spec.QueueSpec;

/** Chooses the shards of new queues. */
public final class Placement {
    private final Catalog catalog;
    private final int[] queues;
    private final Map<TopicFilter, Integer> shardsByFilter = new LinkedHashMap<>();

    public Placement(Catalog catalog) {
        this.catalog = catalog;
        queues = catalog.byShard().stream()
                .mapToInt(part -> part.queues().size())
                .toArray();
        catalog.queues()
                .forEach(queue -> shardsByFilter.put(
                        queue.spec().filter(), catalog.shardOf(queue.spec().name())));
    }

    /**
     * Queues whose filters overlap go together, so that they take or refuse a message as one. Those with the same filter
     * must, since their groups' share names are checked against each other. A queue that exists stays where it is.
     */
    public int shardFor(QueueSpec spec) {
        if (queues.length == 1 || catalog.find(spec.name()) != null) {
            return catalog.shardOf(spec.name());
        }
        Integer shard = shardsByFilter.get(spec.filter());
        if (shard == null) {
            shard = mostOverlapping(spec.filter()).orElseGet(this::leastLoaded);
            shardsByFilter.put(spec.filter(), shard);
        }
        queues[shard]++;
        return shard;
    }

    private Optional<Integer> mostOverlapping(TopicFilter filter) {
        Map<Integer, Integer> overlaps = new TreeMap<>();
        shardsByFilter.forEach((other, shard) -> {
            if (filter.overlaps(other)) {
                overlaps.merge(shard, 1, Integer::sum);
            }
        });
        return overlaps.entrySet().stream().max(Map.Entry.comparingByValue()).map(Map.Entry::getKey);
    }

    /** Among equals the last, since the first has other work. */
    private int leastLoaded() {
        return IntStream.range(0, queues.length)
                .reduce((best, next) -> queues[next] <= queues[best] ? next : best)
                .orElseThrow();
    }
}
