package sluice.session.stored;

import java.util.List;
import sluice.message.Message;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.MessageFormat;
import sluice.record.Records;

/** Wills or client events that are being published. Each stays on disk until every shard has it, so a crash loses none. */
public final class DueMessages {
    /** @param first the number of its first message */
    public record Page(long first, List<Message> messages) {}

    private static final int NUMBERS_PER_MS_BITS = 16;
    private static final int PAGE_ROWS = 500;
    private static final int PAGE_BYTES = 1 << 20;

    private final Records records;
    private final byte[] prefix;
    private long first;
    private long next;

    public DueMessages(Kind kind, Records records, long nowMs) {
        prefix = kind.key().toBytes();
        this.records = records;
        // The first number of a page names it to the shards, so no start may use that of an earlier one.
        first = nowMs << NUMBERS_PER_MS_BITS;
        next = first;
        Records.Entry last = records.lastCommitted(prefix, Records.end(prefix));
        if (last != null) {
            first = records.scanPrefix(prefix, 1).get(0).keyAfter(prefix).getLong();
            next = last.keyAfter(prefix).getLong() + 1;
        }
    }

    public void add(Message message) {
        ByteWriter row = new ByteWriter(message.weight());
        MessageFormat.write(message, row);
        records.put(key(next++), row.toBytes());
    }

    /** Empty if there are none. */
    public Page oldest() {
        List<Message> messages = records.scan(key(first), Records.end(prefix), PAGE_ROWS, PAGE_BYTES).stream()
                .map(row -> MessageFormat.read(new ByteReader(row.value())))
                .toList();
        return new Page(first, messages);
    }

    /** Returns whether more are left. */
    public boolean remove(Page published) {
        while (first < Math.min(published.first() + published.messages().size(), next)) {
            records.delete(key(first++));
        }
        return first < next;
    }

    private byte[] key(long number) {
        return ByteWriter.startingWith(prefix).putLong(number).toBytes();
    }
}
