package sluice.queue.dedupe;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongPredicate;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Records;

/** The ids of one generation, in full and in order of arrival, in numbered blocks. The rest of the index is derived from it. */
final class IdLog {
    /** @param origin a hash of the sender and topic within which the id counts; null if it counts across the queue */
    record Entry(String id, @Nullable Long origin, Seen seen) {
        static Entry read(ByteReader in) {
            return new Entry(in.getText(), in.getByte() == 0 ? null : in.getLong(), Seen.read(in));
        }

        void write(ByteWriter out) {
            out.putText(id).putByte(origin == null ? 0 : 1);
            seen.write(origin == null ? out : out.putLong(origin));
        }
    }

    static final int FIRST_BLOCK = 1;

    /** Larger blocks are cheaper to write, but each duplicate reads one. */
    private static final int FULL_BYTES = 3500;

    private final Records records;
    private final byte[] prefix;
    private @Nullable ByteWriter filling;
    private int nextBlock = FIRST_BLOCK;

    IdLog(Records records, byte[] prefix) {
        this.records = records;
        this.prefix = prefix;
    }

    /** The number of the block that is being filled. */
    int nextBlock() {
        return nextBlock;
    }

    /** Reads the blocks from this one on, and goes on writing after them. */
    void replay(int fromBlock, ObjIntConsumer<List<Entry>> reader) {
        nextBlock = fromBlock;
        records.forEach(key(fromBlock), Records.end(prefix), row -> {
            int block = row.keyAfter(prefix).getInt();
            nextBlock = block + 1;
            reader.accept(entries(row.value()), block);
        });
    }

    /** Returns the number of the entry's block. */
    int append(Entry entry) {
        if (filling != null && filling.size() >= FULL_BYTES) {
            seal();
        }
        filling = filling != null ? filling : new ByteWriter(256);
        entry.write(filling);
        return nextBlock;
    }

    /** Writes the block that is being filled. */
    void seal() {
        if (filling != null) {
            records.put(key(nextBlock++), filling.toBytes());
            filling = null;
        }
    }

    @Nullable
    Entry find(int block, String id) {
        byte[] bytes = block == nextBlock && filling != null
                ? new ByteWriter(filling.size()).putRaw(filling).toBytes()
                : records.get(key(block));
        for (ByteReader in = new ByteReader(Objects.requireNonNullElse(bytes, Records.NO_VALUE)); in.hasMore(); ) {
            Entry entry = Entry.read(in);
            if (entry.id().equals(id)) {
                return entry;
            }
        }
        return null;
    }

    /** Marks the messages at these offsets as lost. Their ids stay, since later messages may share them. */
    void forget(LongPredicate offsets) {
        records.forEach(prefix, row -> {
            ByteWriter out = new ByteWriter(row.value().length);
            for (Entry entry : entries(row.value())) {
                (offsets.test(entry.seen().offset()) ? new Entry(entry.id(), entry.origin(), Seen.LOST) : entry)
                        .write(out);
            }
            byte[] block = out.toBytes();
            if (!Arrays.equals(block, row.value())) {
                records.put(row.key(), block);
            }
        });
    }

    private static List<Entry> entries(byte[] block) {
        List<Entry> entries = new ArrayList<>();
        for (ByteReader in = new ByteReader(block); in.hasMore(); ) {
            entries.add(Entry.read(in));
        }
        return entries;
    }

    private byte[] key(int block) {
        return ByteWriter.startingWith(prefix).putInt(block).toBytes();
    }
}
