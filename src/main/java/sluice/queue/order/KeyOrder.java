package sluice.queue.order;

import java.util.List;
import java.util.stream.Stream;
import sluice.queue.log.MessageLog;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.Progress;
import sluice.queue.progress.RedrivenKeys;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/** Finds the first unfinished message of a key through the key index, so that per-key order needs no memory per key. */
public final class KeyOrder {
    public static final long NONE = -1;

    /** A walk past more finished messages than this is worth a note of where it ended. */
    private static final int SHORT_WALK = 8;

    private final Records records;
    private final GroupKeys keys;
    private final MessageLog log;
    private final Progress progress;
    private final RedrivenKeys redriven;

    public KeyOrder(Records records, GroupKeys keys, MessageLog log, Progress progress, RedrivenKeys redriven) {
        this.records = records;
        this.keys = keys;
        this.log = log;
        this.progress = progress;
        this.redriven = redriven;
    }

    public long head(String key) {
        byte[] noteKey = keys.key(Kind.KEY_PROGRESS).putText(key).toBytes();
        long from = noted(noteKey);
        long head = NONE;
        int passed = 0;
        for (int limit = 2; head == NONE; limit = Math.min(4 * limit, 4096)) {
            List<Long> offsets = offsetsOf(key, from, limit);
            for (int i = 0; i < offsets.size() && head == NONE; i++) {
                from = offsets.get(i);
                if (progress.isUnfinished(from)) {
                    head = from;
                } else {
                    from++;
                    passed++;
                }
            }
            if (offsets.size() < limit) {
                break;
            }
        }
        if (passed > SHORT_WALK) {
            records.put(
                    noteKey,
                    new ByteWriter(16)
                            .putVar(progress.generation())
                            .putVar(from)
                            .toBytes());
        }
        return head;
    }

    private List<Long> offsetsOf(String key, long from, int limit) {
        List<Long> logged = log.offsetsOf(key, Math.max(from, progress.floor()), limit);
        List<Long> copies = redriven.offsets(key, from, limit);
        return copies.isEmpty()
                ? logged
                : Stream.concat(logged.stream(), copies.stream())
                        .sorted()
                        .distinct()
                        .limit(limit)
                        .toList();
    }

    private long noted(byte[] noteKey) {
        byte[] note = records.get(noteKey);
        if (note == null) {
            return 0;
        }
        ByteReader in = new ByteReader(note);
        return in.getVar() == progress.generation() ? in.getVar() : 0;
    }
}
