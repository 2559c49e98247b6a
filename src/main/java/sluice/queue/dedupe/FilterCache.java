package sluice.queue.dedupe;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The Bloom filters that a shard read last, within a budget. Every new id asks several, so they are kept in groups: that
 * keeps the map small enough for the processor's cache. The first group in is the first out.
 */
final class FilterCache {
    private static final int GROUP_SIZE = 64;
    private static final int BYTES_OF_EMPTY_GROUP = 350;
    private static final int ARRAY_HEADER_BYTES = 20;

    private final Map<Long, byte[][]> groups = new LinkedHashMap<>();
    private final long budgetBytes;
    private long bytes;
    private long nextKey;

    FilterCache(long budgetBytes) {
        this.budgetBytes = budgetBytes;
    }

    /** Returns the first of so many keys, which share no group with others. */
    long reserveKeys(int count) {
        long first = nextKey;
        nextKey += (count / GROUP_SIZE + 1L) * GROUP_SIZE;
        return first;
    }

    byte @Nullable [] get(long key) {
        byte[][] group = groups.get(key / GROUP_SIZE);
        return group == null ? null : group[(int) (key % GROUP_SIZE)];
    }

    void put(long key, byte[] filter) {
        bytes += ARRAY_HEADER_BYTES + filter.length + (groups.containsKey(key / GROUP_SIZE) ? 0 : BYTES_OF_EMPTY_GROUP);
        groups.computeIfAbsent(key / GROUP_SIZE, unused -> new byte[GROUP_SIZE][])[(int) (key % GROUP_SIZE)] = filter;
        while (bytes > budgetBytes) {
            removeGroup(groups.keySet().iterator().next());
        }
    }

    /** Drops the filters under keys that were reserved together. */
    void remove(long firstKey, int count) {
        LongStream.rangeClosed(firstKey / GROUP_SIZE, (firstKey + count) / GROUP_SIZE)
                .forEach(this::removeGroup);
    }

    private void removeGroup(long number) {
        byte[][] group = groups.remove(number);
        if (group != null) {
            bytes -= BYTES_OF_EMPTY_GROUP
                    + Arrays.stream(group)
                            .filter(Objects::nonNull)
                            .mapToLong(filter -> ARRAY_HEADER_BYTES + filter.length)
                            .sum();
        }
    }
}
