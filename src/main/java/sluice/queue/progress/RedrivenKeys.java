package sluice.queue.progress;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;

/** The offsets of redriven messages by key, since the log's own index forgets what the log has lost. */
public final class RedrivenKeys {
    private final Records records;
    private final GroupKeys keys;
    /** Null until it is needed, which spares a start a read for each group. */
    private @Nullable Boolean any;

    RedrivenKeys(Records records, GroupKeys keys) {
        this.records = records;
        this.keys = keys;
    }

    public void load() {
        any = null;
    }

    void add(String key, long offset) {
        any = true;
        records.put(entries(key).putLong(offset).toBytes(), Records.NO_VALUE);
    }

    /** In order. Some may have been finished since. */
    public List<Long> offsets(String key, long from, int limit) {
        if (any == null) {
            any = !records.scanPrefix(keys.prefix(Kind.REDRIVEN_KEY), 1).isEmpty();
        }
        if (!any) {
            return List.of();
        }
        byte[] prefix = entries(key).toBytes();
        return records.scan(entries(key).putLong(from).toBytes(), Records.end(prefix), limit).stream()
                .map(entry -> entry.keyAfter(prefix).getLong())
                .toList();
    }

    void clear() {
        any = false;
        keys.clear(records, Kind.REDRIVEN_KEY);
    }

    private ByteWriter entries(String key) {
        return keys.key(Kind.REDRIVEN_KEY).putText(key);
    }
}
