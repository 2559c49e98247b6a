package sluice.queue.progress;

import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Records;
import sluice.setting.Units;

/** Offsets by the time at which they are due. Entries are added only for the future, so it is read only forwards. */
final class RetryIndex {
    private static final int READ_AHEAD = 256;

    record Due(long atMs, long offset) {}

    private final Records records;
    private final byte[] prefix;
    private final Deque<Due> due = new ArrayDeque<>(0);
    private byte[] unread;
    private long nextDueMs;

    RetryIndex(Records records, byte[] prefix) {
        this.records = records;
        this.prefix = prefix;
        unread = prefix;
    }

    void add(long atMs, long offset) {
        records.put(key(atMs, offset), Records.NO_VALUE);
        nextDueMs = Math.min(nextDueMs, atMs);
    }

    void remove(long atMs, long offset) {
        records.delete(key(atMs, offset));
    }

    /** Nothing is due before this time. */
    long nextDueMs() {
        return due.isEmpty() ? nextDueMs : 0;
    }

    /** Takes the next entry that is due. It stays stored until it is removed. */
    @Nullable
    Due take(long nowMs) {
        if (due.isEmpty() && nextDueMs <= nowMs) {
            read(nowMs);
        }
        return due.poll();
    }

    private void read(long nowMs) {
        nextDueMs = Units.INFINITE;
        for (Records.Entry entry : records.scan(unread, Records.end(prefix), READ_AHEAD)) {
            ByteReader key = entry.keyAfter(prefix);
            nextDueMs = key.getLong();
            if (nextDueMs > nowMs) {
                break;
            }
            due.add(new Due(nextDueMs, key.getLong()));
            unread = Records.after(entry.key());
        }
    }

    private byte[] key(long atMs, long offset) {
        return ByteWriter.startingWith(prefix).putLong(atMs).putLong(offset).toBytes();
    }
}
