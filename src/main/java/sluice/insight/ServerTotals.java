package sluice.insight;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import sluice.engine.admin.DiskStats;
import sluice.engine.client.BrokerStats;
import sluice.engine.runtime.Committer;
import sluice.memory.MemoryUsage;

/**
 * Adds up the shards' figures so that no counter falls, which would look like a surge to whoever takes its rate. A shard
 * that does not answer counts with its last figures. One that starts counting again, under a new owner, adds to them.
 */
final class ServerTotals {
    private final Map<Integer, BrokerStats> brokers = new TreeMap<>();
    private final Map<Integer, DiskStats> disks = new TreeMap<>();
    private final Map<Integer, List<MemoryUsage>> memories = new TreeMap<>();

    private BrokerStats earlierBrokers = BrokerStats.NONE;
    private Committer.Counts earlierCommits = Committer.Counts.NONE;

    /** Each map is by shard, and must be no older than the one given before. */
    void update(
            Map<Integer, BrokerStats> broker, Map<Integer, DiskStats> disk, Map<Integer, List<MemoryUsage>> memory) {
        broker.forEach((shard, now) -> {
            BrokerStats last = brokers.put(shard, now);
            if (last != null && now.hasCountedLessThan(last)) {
                earlierBrokers = earlierBrokers.plus(last.counters());
            }
        });
        disk.forEach((shard, now) -> {
            DiskStats last = disks.put(shard, now);
            if (last != null && now.commits().batches() < last.commits().batches()) {
                earlierCommits = earlierCommits.plus(last.commits());
            }
        });
        // A write that a missing shard was waiting for says nothing about the present.
        disks.replaceAll((shard, last) ->
                disk.containsKey(shard) ? last : new DiskStats(last.freeBytes(), last.commits(), 0, last.damage()));
        memories.putAll(memory);
    }

    BrokerStats broker() {
        return brokers.values().stream().reduce(earlierBrokers, BrokerStats::plus);
    }

    DiskStats disk() {
        return disks.values().stream().reduce(new DiskStats(Long.MAX_VALUE, earlierCommits, 0, null), DiskStats::and);
    }

    /** Each pool, at the node where it is worst off. */
    List<MemoryUsage> memory() {
        return memories.values().stream()
                .reduce((one, other) -> IntStream.range(0, Math.min(one.size(), other.size()))
                        .mapToObj(pool -> one.get(pool).worst(other.get(pool)))
                        .toList())
                .orElse(List.of());
    }
}
