package sluice.store;

import java.util.Arrays;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Refusal;

/** A store whose disk is a map. It survives being closed, as a disk does. */
public class MemoryStore implements Store {
    private final NavigableMap<byte[], byte[]> rows = new ConcurrentSkipListMap<>(Arrays::compareUnsigned);
    private final AtomicLong scans = new AtomicLong();
    private volatile Runnable beforeCommit = () -> {};
    private volatile Consumer<Batch> afterCommit = batch -> {};

    private final Map<Kind, Long> reads = new ConcurrentHashMap<>();

    public long reads(Kind kind) {
        return reads.getOrDefault(kind, 0L);
    }

    /** How many scans have been begun. */
    public long scans() {
        return scans.get();
    }

    /** Lets a test stall or fail commits. */
    public void beforeCommit(Runnable action) {
        beforeCommit = action;
    }

    public void afterCommit(Consumer<Batch> action) {
        afterCommit = action;
    }

    /** Replaces all that the other store holds. */
    public void copyTo(MemoryStore other) {
        other.rows.clear();
        other.rows.putAll(rows);
    }

    public long count(Kind kind) {
        return of(kind).size();
    }

    public long bytes() {
        return rows.entrySet().stream()
                .mapToLong(row -> row.getKey().length + row.getValue().length)
                .sum();
    }

    private Map<byte[], byte[]> of(Kind kind) {
        byte[] prefix = kind.key().toBytes();
        return rows.subMap(prefix, Records.end(prefix));
    }

    @Override
    public void commit(Batch batch) {
        beforeCommit.run();
        batch.deletedRanges()
                .forEach(range -> rows.subMap(range.from(), range.to()).clear());
        batch.forEach((key, value) -> rows.compute(key, (unused, old) -> value));
        afterCommit.accept(batch);
    }

    @Override
    public byte[] get(byte[] key) {
        reads.merge(Kind.of(key), 1L, Long::sum);
        return rows.get(key);
    }

    @Override
    public Cursor cursor(byte[] from, byte[] to) {
        scans.incrementAndGet();
        NavigableMap<byte[], byte[]> range = rows.subMap(from, true, to, false);
        return new Cursor() {
            private Map.Entry<byte[], byte[]> at = range.firstEntry();

            @Override
            public byte[] key() {
                return at == null ? null : at.getKey();
            }

            @Override
            public byte[] value() {
                return at.getValue();
            }

            @Override
            public void next() {
                at = range.higherEntry(at.getKey());
            }

            @Override
            public void seek(byte[] key) {
                at = range.ceilingEntry(key);
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public boolean mayHold(byte[] from, byte[] to) {
        return !rows.subMap(from, to).isEmpty();
    }

    @Override
    public Records.Entry last(byte[] from, byte[] to) {
        Map.Entry<byte[], byte[]> last = rows.subMap(from, true, to, false).lastEntry();
        return last == null ? null : new Records.Entry(last.getKey(), last.getValue());
    }

    @Override
    public CompletableFuture<Void> freeDisk() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public Snapshot snapshot() {
        throw Refusal.badRequest("A store in memory has no files to back up.");
    }

    @Override
    public void close() {}
}
