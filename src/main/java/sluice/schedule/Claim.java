package sluice.schedule;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.message.Scheduling;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/**
 * The messages that are being published. It is committed before any of them is sent, so none of them can be cancelled,
 * and after a crash the same messages are sent again under the same numbers.
 *
 * @param sequence differs from that of every earlier claim
 * @param overdue whether these have been refused before
 */
record Claim(long sequence, boolean overdue, List<Item> items) {
    /** What it takes to delete a message without reading it again. */
    record Item(ScheduleId id, @Nullable String key, int bytes) {
        static Item of(ScheduledMessage scheduled) {
            return new Item(
                    scheduled.id(),
                    Scheduling.keyOf(scheduled.message()),
                    scheduled.message().weight());
        }
    }

    /** Only the ids are stored. The rest of each item is filled in when its message is read. */
    static Claim read(byte[] value) {
        ByteReader in = new ByteReader(value);
        Claim claim = new Claim(in.getLong(), in.getByte() == 1, new ArrayList<>());
        while (in.hasMore()) {
            claim.items.add(new Item(ScheduleId.read(in), null, 0));
        }
        return claim;
    }

    byte[] toBytes() {
        ByteWriter out = new ByteWriter(9 + 24 * items.size()).putLong(sequence).putByte(overdue ? 1 : 0);
        items.forEach(item -> item.id().writeTo(out));
        return out.toBytes();
    }
}
