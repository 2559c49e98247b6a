package sluice.store;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.record.Records;

/** Records as the rules see them: the batch being filled, over the one being committed, over the store. */
public class BufferedRecords implements Records {
    private final Store store;
    private final long epoch;
    private long sequence;
    private long messages;
    private long added;
    private Batch filling = new Batch();
    private Batch committing = new Batch();

    /** Each opening of a store is a new epoch. */
    public BufferedRecords(Store store) {
        this.store = store;
        JournalPosition position = JournalPosition.read(store.get(JournalPosition.KEY));
        epoch = position.epoch() + 1;
        sequence = position.sequence();
        messages = position.messages();
    }

    public long pendingBytes() {
        return filling.bytes();
    }

    @Override
    public boolean isOverfull() {
        return pendingBytes() >= 2L * Batch.FULL_BYTES;
    }

    @Override
    public boolean isUnchanged() {
        return filling.isEmpty() && committing.isEmpty();
    }

    /** Ends the batch being filled and stamps it. The one before it must have been committed. */
    public Batch seal() {
        messages += added;
        filling.put(JournalPosition.KEY, new JournalPosition(epoch, ++sequence, messages, added).toBytes());
        added = 0;
        committing = filling;
        filling = new Batch();
        return committing;
    }

    /** The sealed batch is in the store. */
    public void committed() {
        committing = new Batch();
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] verdict = verdictOn(key);
        return verdict == null ? store.get(key) : Batch.present(verdict);
    }

    @Override
    public List<Entry> scan(byte[] from, byte[] to, int limit, long enoughBytes) {
        List<Entry> found = new ArrayList<>();
        long bytes = 0;
        try (Store.Cursor stored = store.cursor(from, to)) {
            for (byte[] at = from; found.size() < limit && bytes < enoughBytes; ) {
                byte[] key = lower(advance(stored, at), lower(filling.firstKeyFrom(at), committing.firstKeyFrom(at)));
                if (key == null || Arrays.compareUnsigned(key, to) >= 0) {
                    break;
                }
                byte[] verdict = verdictOn(key);
                byte[] value = verdict == null ? stored.value() : Batch.present(verdict);
                if (value != null) {
                    found.add(new Entry(key, value));
                    bytes += value.length;
                }
                at = Records.after(key);
            }
        }
        return found;
    }

    /** Moves to the first stored key from here that no pending range deletion covers. */
    private byte @Nullable [] advance(Store.Cursor stored, byte[] at) {
        for (byte[] key = stored.key(); key != null; key = stored.key()) {
            Batch.Range deleted = filling.deletedRangeHolding(key);
            deleted = deleted != null ? deleted : committing.deletedRangeHolding(key);
            if (deleted != null) {
                stored.seek(deleted.to());
            } else if (Arrays.compareUnsigned(key, at) < 0) {
                stored.next();
            } else {
                return key;
            }
        }
        return null;
    }

    private byte @Nullable [] verdictOn(byte[] key) {
        byte[] verdict = filling.verdictOn(key);
        return verdict != null ? verdict : committing.verdictOn(key);
    }

    private static byte @Nullable [] lower(byte @Nullable [] one, byte @Nullable [] other) {
        return one == null || (other != null && Arrays.compareUnsigned(other, one) < 0) ? other : one;
    }

    @Override
    public @Nullable Entry lastCommitted(byte[] from, byte[] to) {
        return store.last(from, to);
    }

    @Override
    public void put(byte[] key, byte[] value) {
        filling.put(key, value);
    }

    @Override
    public void countMessage() {
        added++;
    }

    @Override
    public void delete(byte[] key) {
        filling.delete(key);
    }

    @Override
    public void deleteRange(byte[] from, byte[] to) {
        filling.deleteRange(from, to);
    }

    @Override
    public void deleteRangeIfUsed(byte[] from, byte[] to) {
        byte[] pending = lower(filling.firstKeyFrom(from), committing.firstKeyFrom(from));
        if ((pending != null && Arrays.compareUnsigned(pending, to) < 0) || store.mayHold(from, to)) {
            deleteRange(from, to);
        }
    }
}
