package sluice.queue.order;

/** Divides one allowance evenly among the groups of a shard that have lanes, so that memory does not grow with them. */
public final class LaneMemory {
    private static final long BYTES_OF_ALL_SHARDS = 32L << 20;
    private static final int MIN_SHARE = 4 << 10;
    private static final int MAX_SHARE = 8 << 20;

    private final long bytes;
    private int groups;

    public LaneMemory(int shards) {
        bytes = BYTES_OF_ALL_SHARDS / shards;
    }

    void join() {
        groups++;
    }

    void leave() {
        groups--;
    }

    int shareBytes() {
        return (int) Math.max(MIN_SHARE, Math.min(MAX_SHARE, bytes / Math.max(1, groups)));
    }
}
