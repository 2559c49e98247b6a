package sluice.queue.log;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/** The priority of each offset in a log, so that a group can count what it finishes without reading the messages. */
public final class Priorities {
    private static final int BLOCK_OFFSETS = 2048;
    private static final int CACHED_BLOCKS = 8;
    private static final long NONE = -1;

    private final Records records;
    private final byte[] prefix;

    /** A byte for each offset: its priority less the ordinary one, so that zeros at the end need not be stored. */
    private final Map<Long, byte[]> cached = new LinkedHashMap<>(2, 1, true);

    private boolean any;
    private long lastNumber = NONE;
    private byte[] last = Records.NO_VALUE;
    private long unsavedNumber = NONE;
    private byte[] unsaved = Records.NO_VALUE;

    Priorities(Records records, int queueId) {
        this.records = records;
        prefix = Kind.PRIORITIES.key().putInt(queueId).toBytes();
    }

    void load() {
        any = !records.scanPrefix(prefix, 1).isEmpty();
    }

    /** False if every message is of ordinary priority. */
    public boolean any() {
        return any;
    }

    public int of(long offset) {
        return any ? Lane.ORDINARY + block(offset / BLOCK_OFFSETS)[(int) (offset % BLOCK_OFFSETS)] : Lane.ORDINARY;
    }

    void set(long offset, int priority) {
        if (of(offset) == priority) {
            return;
        }
        long number = offset / BLOCK_OFFSETS;
        if (number != unsavedNumber) {
            save();
            unsaved = block(number);
            unsavedNumber = number;
        }
        unsaved[(int) (offset % BLOCK_OFFSETS)] = (byte) (priority - Lane.ORDINARY);
        any = true;
    }

    void save() {
        if (unsavedNumber != NONE) {
            int length = BLOCK_OFFSETS;
            while (length > 0 && unsaved[length - 1] == 0) {
                length--;
            }
            records.put(key(unsavedNumber), Arrays.copyOf(unsaved, length));
            unsavedNumber = NONE;
        }
    }

    /** Deletes the blocks that lie wholly below an offset. */
    public void dropBefore(long offset) {
        byte[] end = key(offset / BLOCK_OFFSETS);
        if (any && !records.scan(prefix, end, 1).isEmpty()) {
            save();
            records.deleteRange(prefix, end);
        }
    }

    private byte[] block(long number) {
        if (number != lastNumber) {
            byte[] block = number == unsavedNumber ? unsaved : cached.get(number);
            if (block == null) {
                block = Arrays.copyOf(
                        Objects.requireNonNullElse(records.get(key(number)), Records.NO_VALUE), BLOCK_OFFSETS);
                if (cached.size() == CACHED_BLOCKS) {
                    cached.remove(cached.keySet().iterator().next());
                }
                cached.put(number, block);
            }
            last = block;
            lastNumber = number;
        }
        return last;
    }

    private byte[] key(long number) {
        return ByteWriter.startingWith(prefix).putLong(number).toBytes();
    }
}
