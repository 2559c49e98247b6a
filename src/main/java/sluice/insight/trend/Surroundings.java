package sluice.insight.trend;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.engine.client.BrokerStats;
import sluice.engine.reconcile.Drift;
import sluice.engine.runtime.Committer;
import sluice.memory.MemoryUsage;
import sluice.queue.pacing.LimitUsage;

/** Everything around the queues at one moment. Counts are since the server started. */
public record Surroundings(
        Disk disk,
        BrokerStats broker,
        Edges edges,
        List<Drift> drift,
        List<MemoryUsage> memory,
        ShardHealth shards,
        ClusterHealth cluster,
        List<LimitUsage> limits) {
    /**
     * @param waitingMs how long the oldest commit that is under way has taken so far
     * @param damage what the check of the files has found; null if nothing
     */
    public record Disk(
            long freeBytes,
            long minFreeBytes,
            Committer.Counts commits,
            long waitingMs,
            @Nullable String damage) {}

    /**
     * @param onKafka whether a commit is a write to Kafka, and not to the disk
     * @param missing those that gave no figures. The totals of the server hold their last ones
     */
    public record ShardHealth(int count, boolean onKafka, List<MissingShard> missing) {
        public static final ShardHealth SINGLE = new ShardHealth(1, false, List.of());
    }

    /** @param reason a sentence that names the shard */
    public record MissingShard(int shard, String reason, long forMs, List<String> queues) {}
}
