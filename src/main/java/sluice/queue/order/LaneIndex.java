package sluice.queue.order;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.Chunk;
import sluice.queue.log.Lane;
import sluice.queue.log.MessageLog;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.setting.Units;

/**
 * Lists a group's unfinished messages by lane. It follows the log, and keeps the newest offsets in memory for a second,
 * so that a message which is finished in that time costs no row. After a restart it reads those from the log again.
 */
final class LaneIndex {
    private static final long STORE_AFTER_MS = 1000;

    /** Bounds what a restart has to read. */
    private static final long STORE_AFTER_LOG_BYTES = 16 << 20;

    /** Bounds the rows that one turn writes. */
    private static final int STORE_AFTER_LANES = 2048;

    private static final int LANE_BYTES = 200;
    private static final int LOG_BYTES_PER_SLICE = 1 << 20;
    private static final long[] NO_OFFSETS = {};

    private static final class Recent {
        long[] offsets = new long[4];
        int size;
    }

    final LaneRows rows;

    private final Records records;
    private final MessageLog log;
    private final Progress progress;
    private final LaneMode mode;
    private final LaneMemory memory;
    private final byte[] progressKey;
    private Map<Lane, Recent> recent = new HashMap<>();
    private long recentBytes;
    private long recentLogBytes;
    private long storeAtMs = Units.INFINITE;

    /** The rows hold every unfinished offset below this one. */
    private long storedUpTo;

    private long indexedUpTo;
    private long lastSeenEnd = Long.MAX_VALUE;

    LaneIndex(Records records, GroupKeys keys, MessageLog log, Progress progress, LaneMode mode, LaneMemory memory) {
        this.records = records;
        this.log = log;
        this.progress = progress;
        this.mode = mode;
        this.memory = memory;
        rows = new LaneRows(records, keys);
        progressKey = keys.key(Kind.LANE_PROGRESS).putByte(0).toBytes();
        byte[] stored = records.get(progressKey);
        ByteReader in = new ByteReader(stored == null ? new byte[1] : stored);
        if (in.getByte() == mode.code()) {
            storedUpTo = in.getVar();
            indexedUpTo = storedUpTo;
        } else {
            rebuild();
        }
    }

    /** Forgets everything, so that {@link #catchUp} reads the backlog again. */
    void rebuild() {
        rows.clearFrom(Lane.MOST_URGENT);
        recent.clear();
        indexedUpTo = 0;
        storedUpTo = -1;
        store();
    }

    long end() {
        return indexedUpTo;
    }

    boolean isComplete() {
        return indexedUpTo >= log.next();
    }

    /** When {@link #catchUp} is to be called again even if no message arrives. */
    long nextTimerMs() {
        return isComplete() ? storeAtMs : 0;
    }

    /** Indexes as many messages as have arrived since the last call, and a slice more, so that it always gains. */
    void catchUp(long nowMs, ObjLongConsumer<Lane> added) {
        long atLeastUpTo = indexedUpTo + Math.max(0, log.next() - lastSeenEnd);
        lastSeenEnd = log.next();
        int sliceBytes = 0;
        while (sliceBytes < LOG_BYTES_PER_SLICE && (indexedUpTo = progress.nextUnfinished(indexedUpTo)) < log.next()) {
            Chunk chunk = log.glance(indexedUpTo);
            sliceBytes += indexedUpTo < atLeastUpTo ? 0 : chunk.weight();
            while (indexedUpTo <= chunk.lastOffset()) {
                long offset = indexedUpTo++;
                if (progress.isUnfinished(offset)) {
                    Lane lane = mode.apply(chunk.lane(offset));
                    add(lane, offset);
                    added.accept(lane, offset);
                }
            }
            recentLogBytes += chunk.weight();
            storeAtMs = Math.min(storeAtMs, nowMs + STORE_AFTER_MS);
            if (recentBytes > memory.shareBytes() / 4
                    || recent.size() > STORE_AFTER_LANES
                    || recentLogBytes > STORE_AFTER_LOG_BYTES) {
                store();
            }
        }
        if (nowMs >= storeAtMs) {
            store();
        }
    }

    private void add(Lane lane, long offset) {
        Recent list = recent.get(lane);
        if (list == null) {
            list = new Recent();
            recent.put(lane, list);
            recentBytes += LANE_BYTES + 2L * lane.tenant().length();
        }
        if (list.size == list.offsets.length) {
            list.offsets = Arrays.copyOf(list.offsets, 2 * list.size);
        }
        list.offsets[list.size++] = offset;
        recentBytes += 2 * Long.BYTES;
    }

    /** Moves the offsets that are in memory into rows. */
    void store() {
        recent.forEach((lane, list) -> {
            int size = 0;
            for (int i = 0; i < list.size; i++) {
                if (progress.isUnfinished(list.offsets[i])) {
                    list.offsets[size++] = list.offsets[i];
                }
            }
            for (int from = 0; from < size; from += LaneRows.MAX_OFFSETS) {
                rows.put(lane, Arrays.copyOfRange(list.offsets, from, Math.min(size, from + LaneRows.MAX_OFFSETS)));
            }
        });
        recent = new HashMap<>();
        recentBytes = 0;
        recentLogBytes = 0;
        storeAtMs = Units.INFINITE;
        if (storedUpTo != indexedUpTo) {
            storedUpTo = indexedUpTo;
            records.put(
                    progressKey,
                    new ByteWriter(12).putByte(mode.code()).putVar(storedUpTo).toBytes());
        }
    }

    /** A lane's offsets, read a row at a time. The caller may already have its first row. */
    LaneCursor.Offsets reader(Lane lane, LaneRows.@Nullable Row first) {
        return new Reader(lane, first == null ? NO_OFFSETS : use(first));
    }

    private long[] use(LaneRows.Row row) {
        if (Arrays.stream(row.offsets()).noneMatch(progress::isUnfinished)) {
            rows.delete(row);
        }
        return row.offsets();
    }

    private final class Reader implements LaneCursor.Offsets {
        private final Lane lane;
        private long[] offsets;

        /** {@link #offsets} has the lane's offsets from here up to its last. */
        private long readFrom;

        /** The lane has no offset between the last of {@link #offsets} and this one. */
        private long emptyUpTo;

        Reader(Lane lane, long[] offsets) {
            this.lane = lane;
            this.offsets = offsets;
        }

        @Override
        public long nextReady(long from) {
            if (from < readFrom || offsets.length == 0 || from > offsets[offsets.length - 1]) {
                emptyUpTo = from < readFrom ? 0 : emptyUpTo;
                readFrom = from;
                offsets = read(Math.max(from, emptyUpTo));
                emptyUpTo = offsets.length == 0 ? indexedUpTo : 0;
            }
            for (int i = indexOf(offsets, offsets.length, from); i < offsets.length; i++) {
                if (progress.isReady(offsets[i])) {
                    return offsets[i];
                }
            }
            return offsets.length == 0 ? END : ~(offsets[offsets.length - 1] + 1);
        }

        private long[] read(long from) {
            LaneRows.Row row = from < storedUpTo ? rows.find(lane, from) : null;
            if (row != null) {
                return use(row);
            }
            Recent list = recent.get(lane);
            if (list == null) {
                return NO_OFFSETS;
            }
            int first = indexOf(list.offsets, list.size, from);
            return Arrays.copyOfRange(list.offsets, first, Math.min(list.size, first + LaneRows.MAX_OFFSETS));
        }
    }

    private static int indexOf(long[] offsets, int size, long from) {
        int index = Arrays.binarySearch(offsets, 0, size, from);
        return index < 0 ? ~index : index;
    }
}
