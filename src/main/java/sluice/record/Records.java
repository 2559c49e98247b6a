package sluice.record;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A shard's records, in the unsigned order of their keys. Reads see every earlier write, committed or not; the writes
 * of one turn are committed together or not at all. A range is from its first key up to, not including, its last, and
 * lies within one {@link Kind}.
 */
public interface Records {
    record Entry(byte[] key, byte[] value) {
        /** Reads the key's parts that follow a prefix. */
        public ByteReader keyAfter(byte[] prefix) {
            return new ByteReader(key, prefix.length);
        }
    }

    byte[] NO_VALUE = {};

    byte @Nullable [] get(byte[] key);

    /** The first {@code limit} records of a range. */
    default List<Entry> scan(byte[] from, byte[] to, int limit) {
        return scan(from, to, limit, Long.MAX_VALUE);
    }

    /** The same, but it also stops once the values found add up to {@code enoughBytes}. */
    List<Entry> scan(byte[] from, byte[] to, int limit, long enoughBytes);

    /** The last committed record of a range. For loading a shard, when nothing is uncommitted. */
    @Nullable
    Entry lastCommitted(byte[] from, byte[] to);

    /** Whether this turn has written so much that work which copies messages should go on in the next. */
    default boolean isOverfull() {
        return false;
    }

    /** Whether nothing waits to be committed. */
    boolean isUnchanged();

    void put(byte[] key, byte[] value);

    /** A message has been put into a queue. The store keeps the total, so that it can say how many a damaged log lacks. */
    void countMessage();

    void delete(byte[] key);

    /** Costs the same however many records it removes, but slows reads if done many times a second. */
    void deleteRange(byte[] from, byte[] to);

    /** As {@link #deleteRange}, unless the range is plainly empty. Unlike a scan, the check is never slowed by earlier deletions. */
    void deleteRangeIfUsed(byte[] from, byte[] to);

    default void deletePrefix(byte[] prefix) {
        deleteRange(prefix, end(prefix));
    }

    default List<Entry> scanPrefix(byte[] prefix, int limit) {
        return scan(prefix, end(prefix), limit);
    }

    /** Reads every record with this prefix, holding only a few at once. The reader may change those that it has seen. */
    default void forEach(byte[] prefix, Consumer<Entry> reader) {
        forEach(prefix, end(prefix), reader);
    }

    /** The same for a range. */
    default void forEach(byte[] first, byte[] to, Consumer<Entry> reader) {
        for (byte[] from = first; ; ) {
            List<Entry> rows = scan(from, to, 2000, 1 << 20);
            if (rows.isEmpty()) {
                return;
            }
            rows.forEach(reader);
            from = after(rows.get(rows.size() - 1).key());
        }
    }

    /** The first key beyond all that start with this prefix. */
    static byte[] end(byte[] prefix) {
        int last = prefix.length - 1;
        while (prefix[last] == (byte) 0xFF) {
            last--;
        }
        byte[] end = Arrays.copyOf(prefix, last + 1);
        end[last]++;
        return end;
    }

    /** The first key beyond this one. */
    static byte[] after(byte[] key) {
        return Arrays.copyOf(key, key.length + 1);
    }
}
