package sluice.engine.metadata;

import sluice.setting.Problem;
import sluice.setting.Refusal;

/** How many queues and groups fit in the heap. It refuses only new ones, so stored data opens with any heap. */
public record CatalogLimit(long heapBytes) {
    public static final CatalogLimit OF_THIS_PROCESS =
            new CatalogLimit(Runtime.getRuntime().maxMemory());

    /** About half is what a group holds at rest. The rest is for reports on it, and leaves room for messages. */
    private static final long HEAP_BYTES_EACH = 11 << 10;

    /** @param added how many queues and groups are to be created */
    public void checkRoom(Catalog catalog, long added) {
        long total = added
                + catalog.byShard().stream()
                        .flatMap(shard -> shard.queues().stream())
                        .mapToLong(queue -> 1 + queue.groups().size())
                        .sum();
        if (added > 0 && total > heapBytes / HEAP_BYTES_EACH) {
            throw new Refusal(
                    Refusal.Code.MAX_QUEUE_COUNT_REACHED,
                    Problem.HEAP_TOO_SMALL.with(total, heapBytes >> 20, heapBytes / HEAP_BYTES_EACH));
        }
    }
}
