package sluice.cluster.journal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.store.DataDirectory;
import sluice.store.StoreException;

/**
 * One Kafka record of the journal. Part of the stored format.
 *
 * @param epoch of the owner that wrote it: one more than the offset of its claim. An entry counts only while no later
 *     claim precedes it, which is all the fencing that there is
 * @param part how many {@code PART}s of the same payload came before it
 */
record Entry(Type type, long epoch, int part, byte[] payload) {
    /** Stored by position: add only at the end. */
    enum Type {
        /** Begins an epoch. */
        CLAIM,
        /** A piece of a payload that is too large for one record. */
        PART,
        BATCH,
        /** Every record is restated between here and the checkpoint's end, so a rebuild may start here. */
        CHECKPOINT_START,
        /** Restates some records. Only a node that is rebuilding needs it. */
        CHECKPOINT_SLICE,
        /** Says how many times larger the records were in the journal than on disk. */
        CHECKPOINT_END
    }

    /**
     * The format that entries are written in. Nodes of the previous release read them during a rolling upgrade, so a new
     * format, entry type or kind of record is first only read, for one release, and written from the next.
     */
    static final int WRITTEN_VERSION = 2;

    /** The entries that carry a payload of any size. */
    static List<Entry> split(Type type, long epoch, byte[] payload, int maxBytes) {
        List<Entry> entries = new ArrayList<>();
        int from = 0;
        for (; payload.length - from > maxBytes; from += maxBytes) {
            entries.add(
                    new Entry(Type.PART, epoch, entries.size(), Arrays.copyOfRange(payload, from, from + maxBytes)));
        }
        entries.add(new Entry(
                type, epoch, entries.size(), from == 0 ? payload : Arrays.copyOfRange(payload, from, payload.length)));
        return entries;
    }

    @SuppressWarnings("EnumOrdinal") // the order of the types is part of the format
    byte[] toBytes() {
        byte[] header = new ByteWriter(32)
                .putVar(WRITTEN_VERSION)
                .putByte(type.ordinal())
                .putVar(epoch)
                .putVar(part)
                .putVar(payload.length)
                .toBytes();
        return ByteWriter.join(List.of(header, payload));
    }

    /** @throws StoreException if this release did not write it */
    static Entry read(JournalLog.Stored record, String topic) {
        try {
            ByteReader in = new ByteReader(record.value());
            if (in.getVar() <= DataDirectory.FORMAT_VERSION) {
                return new Entry(Type.values()[in.getByte()], in.getVar(), in.getVarInt(), in.getBytes());
            }
        } catch (IndexOutOfBoundsException | ArithmeticException e) {
            throw foreign(record, topic);
        }
        throw foreign(record, topic);
    }

    private static StoreException foreign(JournalLog.Stored record, String topic) {
        return new StoreException("Offset " + record.offset() + " of the Kafka topic " + topic
                + " was written by a newer release of Sluice, or by another program.");
    }
}
