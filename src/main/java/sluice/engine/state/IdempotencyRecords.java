package sluice.engine.state;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;

/** What a shard remembers of requests with an idempotency key. Each record lasts for a day from when it was written. */
public final class IdempotencyRecords {
    public static final long KEPT_MS = 86_400_000;

    private static final long SWEEP_EVERY_MS = 1000;
    private static final int SWEPT_ROWS = 500;
    private static final byte[] SINCE = Kind.IDEMPOTENCY_SINCE.key().toBytes();

    private final Records records;
    private final ShardClock clock;
    private byte[] sweepFrom = SINCE;
    private long sweepAtMs;

    public IdempotencyRecords(Records records, ShardClock clock) {
        this.records = records;
        this.clock = clock;
    }

    public byte @Nullable [] get(String name) {
        byte[] stored = records.get(key(name));
        ByteReader in = stored == null ? null : new ByteReader(stored);
        return in != null && clock.deadlineMs(in.getLong(), KEPT_MS) > clock.nowMs() ? in.getBytes() : null;
    }

    public void put(String name, byte[] value) {
        records.put(
                key(name),
                new ByteWriter(value.length + 16)
                        .putLong(clock.nowMs())
                        .putBytes(value)
                        .toBytes());
        records.put(
                ByteWriter.startingWith(SINCE)
                        .putLong(clock.nowMs())
                        .putText(name)
                        .toBytes(),
                Records.NO_VALUE);
    }

    /** Deletes some of what has expired; returns when to be called again. */
    public long work() {
        if (clock.nowMs() < sweepAtMs) {
            return sweepAtMs;
        }
        byte[] to = ByteWriter.startingWith(SINCE)
                .putLong(Math.max(0, clock.cutoffMs(KEPT_MS)))
                .toBytes();
        List<Records.Entry> rows =
                Arrays.compareUnsigned(sweepFrom, to) < 0 ? records.scan(sweepFrom, to, SWEPT_ROWS) : List.of();
        for (Records.Entry row : rows) {
            ByteReader parts = row.keyAfter(SINCE);
            long sinceMs = parts.getLong();
            byte[] key = key(parts.getText());
            byte[] stored = records.get(key);
            if (stored != null && new ByteReader(stored).getLong() == sinceMs) {
                records.delete(key);
            }
            records.delete(row.key());
            sweepFrom = Records.after(row.key());
        }
        sweepAtMs = clock.nowMs() + (rows.size() < SWEPT_ROWS ? SWEEP_EVERY_MS : 0);
        return sweepAtMs;
    }

    private static byte[] key(String name) {
        return Kind.IDEMPOTENCY.key().putText(name).toBytes();
    }
}
