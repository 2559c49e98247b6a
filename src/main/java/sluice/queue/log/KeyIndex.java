package sluice.queue.log;

import java.util.ArrayList;
import java.util.List;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * The offsets of a regular queue's messages by key. Entries are bucketed by offset, so that writes stay within a small
 * part of the index and old entries go by the range.
 */
final class KeyIndex {
    private static final long BUCKET_OFFSETS = 1 << 20;

    private final Records records;
    private final byte[] prefix;

    KeyIndex(Records records, int queueId) {
        this.records = records;
        prefix = Kind.KEY_INDEX.key().putInt(queueId).toBytes();
    }

    void add(String key, long offset) {
        records.put(bucket(offset).putText(key).putLong(offset).toBytes(), Records.NO_VALUE);
    }

    List<Long> offsets(String key, long from, long to, int limit) {
        List<Long> offsets = new ArrayList<>();
        for (long start = from;
                start < to && offsets.size() < limit;
                start += BUCKET_OFFSETS - start % BUCKET_OFFSETS) {
            byte[] entries = bucket(start).putText(key).toBytes();
            byte[] first = ByteWriter.startingWith(entries).putLong(start).toBytes();
            records.scan(first, Records.end(entries), limit - offsets.size())
                    .forEach(entry -> offsets.add(entry.keyAfter(entries).getLong()));
        }
        return offsets;
    }

    /** Drops the buckets that lie wholly below an offset, or all of them if the log is empty. */
    void dropBefore(long offset, boolean logIsEmpty) {
        byte[] end = logIsEmpty ? Records.end(prefix) : bucket(offset).toBytes();
        records.deleteRangeIfUsed(prefix, end);
    }

    private ByteWriter bucket(long offset) {
        return ByteWriter.startingWith(prefix).putInt(Math.toIntExact(offset / BUCKET_OFFSETS));
    }
}
