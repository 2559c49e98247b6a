package sluice.memory;

import static java.util.Objects.requireNonNull;

import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The memory that one process may spend on messages, divided among their uses. All its shards share it. */
public final class MemoryBudget {
    private static final long MEGABYTE = 1 << 20;

    /** A longer line for the disk would only add latency. */
    private static final long MAX_STORING_BYTES = 16 * MEGABYTE;

    private final Map<MemoryUse, MemoryPool> pools = new EnumMap<>(MemoryUse.class);
    private final long heapBytes;
    private final long directBytes;

    public MemoryBudget(long heapBytes, long directBytes) {
        this.heapBytes = heapBytes;
        this.directBytes = directBytes;
        for (MemoryUse use : MemoryUse.values()) {
            pools.put(use, new MemoryPool(use, limit(use, 1), () -> TimeUnit.NANOSECONDS.toMillis(System.nanoTime())));
        }
    }

    public static MemoryBudget ofThisProcess() {
        long heapBytes = Runtime.getRuntime().maxMemory();
        long directBytes = Long.parseLong(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption("MaxDirectMemorySize")
                .getValue());
        return new MemoryBudget(heapBytes, directBytes == 0 ? heapBytes : directBytes);
    }

    /** A 32nd of the heap, in whole megabytes: on its way a message is copied several times, and JSON can make it twice as long. */
    public static int largestMessageBytes() {
        long megabytes = Math.round(Runtime.getRuntime().maxMemory() / 32.0 / MEGABYTE);
        return (int) (Math.max(2, Math.min(megabytes, 256)) * MEGABYTE);
    }

    /** A plain connection takes about 5 KB of heap, so these fill under a third of it. */
    public static int mostConnections() {
        return oneForEach(16 << 10);
    }

    /** A persistent session takes about 0.6 KB of heap beside its subscriptions. */
    public static int mostSessions() {
        return oneForEach(2 << 10);
    }

    private static int oneForEach(int bytesOfHeap) {
        return (int) Math.min(Runtime.getRuntime().maxMemory() / bytesOfHeap, Integer.MAX_VALUE);
    }

    public MemoryPool pool(MemoryUse use) {
        return requireNonNull(pools.get(use));
    }

    /**
     * A message that crosses to another node stays charged to the node that sent it. So each node takes only the part of
     * those pools that matches its part of the shards, and all that the cluster can send to one node fits one budget.
     */
    public void setShareOfShards(double share) {
        for (MemoryUse use : List.of(MemoryUse.STORING, MemoryUse.DELIVERIES, MemoryUse.SINKS)) {
            pool(use).setLimit(limit(use, share));
        }
    }

    private long limit(MemoryUse use, double share) {
        long bytes = (long) (share * use.shareOf(heapBytes, directBytes));
        return use == MemoryUse.STORING ? Math.min(bytes, MAX_STORING_BYTES) : bytes;
    }

    public List<MemoryUsage> usage() {
        return pools.values().stream().map(MemoryPool::usage).toList();
    }
}
