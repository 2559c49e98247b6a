package sluice.queue.order;

import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Lane;
import sluice.queue.progress.GroupKeys;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/**
 * The stored offsets of a group's lanes. A row never changes, and is deleted once all its messages are finished. Tenants
 * are in the order of a hash, so that a stream of new ones with rising names cannot keep a pass from ever ending.
 */
final class LaneRows {
    static final int MAX_OFFSETS = 128;

    /** Redriven messages are listed under this priority, only to be counted. They go out as retries. */
    static final int REDRIVEN = 0;

    /** @param offsets rising */
    record Row(byte[] key, Lane lane, long[] offsets) {}

    /** The order of the tenants within one priority's rows. */
    static final Comparator<String> TENANT_ORDER =
            Comparator.comparing(tenant -> tenantKey(new ByteWriter(32), tenant).toBytes(), Arrays::compareUnsigned);

    private final Records records;
    private final byte[] prefix;

    LaneRows(Records records, GroupKeys keys) {
        this.records = records;
        prefix = keys.prefix(Kind.LANE);
    }

    void put(Lane lane, long[] offsets) {
        ByteWriter out = new ByteWriter(8 + 2 * offsets.length).putVar(offsets.length);
        for (int i = 0; i < offsets.length; i++) {
            out.putVar(offsets[i] - (i == 0 ? 0 : offsets[i - 1]));
        }
        records.put(key(lane, offsets[offsets.length - 1]), out.toBytes());
    }

    void delete(Row row) {
        records.delete(row.key());
    }

    /** Deletes the rows of this priority and of all that are less urgent. */
    void clearFrom(int priority) {
        records.deleteRangeIfUsed(start(priority), Records.end(prefix));
    }

    /** The lane's first row that reaches this offset. */
    @Nullable
    Row find(Lane lane, long offset) {
        List<Records.Entry> found = records.scan(key(lane, offset), after(lane), 1);
        return found.isEmpty() ? null : row(found.get(0));
    }

    /** Rows of one priority, from a key on. */
    List<Row> scan(int priority, byte[] from, int limit) {
        return records.scan(from, start(priority + 1), limit).stream()
                .map(this::row)
                .toList();
    }

    byte[] start(int priority) {
        return ByteWriter.startingWith(prefix).putByte(priority).toBytes();
    }

    /** The first key beyond a lane's rows. */
    byte[] after(Lane lane) {
        return key(lane, Long.MAX_VALUE);
    }

    private byte[] key(Lane lane, long offset) {
        return tenantKey(ByteWriter.startingWith(prefix).putByte(lane.priority()), lane.tenant())
                .putLong(offset)
                .toBytes();
    }

    private static ByteWriter tenantKey(ByteWriter out, String tenant) {
        return out.putInt(tenant.hashCode() * 0x9E3779B9).putText(tenant);
    }

    private Row row(Records.Entry entry) {
        ByteReader key = entry.keyAfter(prefix);
        int priority = key.getByte();
        key.getInt();
        ByteReader in = new ByteReader(entry.value());
        long[] offsets = new long[in.getVarInt()];
        for (int i = 0; i < offsets.length; i++) {
            offsets[i] = in.getVar() + (i == 0 ? 0 : offsets[i - 1]);
        }
        return new Row(entry.key(), new Lane(priority, key.getText()), offsets);
    }
}
