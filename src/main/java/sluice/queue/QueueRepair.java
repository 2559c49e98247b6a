package sluice.queue;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.roaringbitmap.longlong.Roaring64NavigableMap;
import sluice.queue.dedupe.DedupeMemory;
import sluice.queue.dedupe.Deduplicator;
import sluice.queue.log.ChunkCache;
import sluice.queue.log.LogRepair;
import sluice.queue.log.MessageLog;
import sluice.queue.progress.GroupKeys;
import sluice.queue.progress.ProgressRepair;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.record.ByteWriter;
import sluice.record.Kind;
import sluice.record.Records;
import sluice.record.ShardClock;
import sluice.record.ShardId;
import sluice.setting.Json;
import sluice.setting.Text;

/** Makes the queues of a shard usable after a damaged disk has lost any of their records, and reports what is missing. */
public final class QueueRepair {
    private static final int MAX_RANGES_SHOWN = 10;

    private final Records records;
    private final Consumer<String> report;
    private final ShardClock clock;
    private final ChunkCache cache = new ChunkCache(ShardId.MAX_SHARDS);
    private final DedupeMemory dedupeMemory;
    private final Set<String> names = new HashSet<>();

    private QueueRepair(Records records, ShardClock clock, ShardId place, Consumer<String> report) {
        this.records = records;
        dedupeMemory = new DedupeMemory(records, place.shards());
        this.report = report;
        this.clock = clock;
    }

    public static void run(Records records, ShardClock clock, ShardId place, Consumer<String> report) {
        QueueRepair repair = new QueueRepair(records, clock, place, report);
        int highestId = place.idFloor();
        for (int queueId :
                repair.ids(Stream.of(Kind.QUEUE, Kind.CHUNK).map(Kind::key)).descendingSet()) {
            highestId = Math.max(highestId, repair.queue(queueId));
        }
        QueueContext.reserveIdsUpTo(records, highestId);
    }

    /** Returns the highest id among the queue and its groups. */
    private int queue(int id) {
        QueueSpec spec = queueSpec(id);
        MessageLog log = new MessageLog(records, clock, cache, id, spec.lastValue());
        log.load();
        NavigableSet<Integer> groupIds =
                ids(Stream.of(Kind.GROUP, Kind.LEDGER).map(kind -> kind.key().putInt(id)));
        Map<String, ProgressRepair> groups = new LinkedHashMap<>();
        for (int groupId : groupIds) {
            GroupKeys keys = new GroupKeys(id, groupId);
            groups.put(groupName(spec, keys), new ProgressRepair(records, keys, log));
        }
        long knownEnd = groups.values().stream()
                .mapToLong(ProgressRepair::knownEnd)
                .max()
                .orElse(0);
        Roaring64NavigableMap missing = LogRepair.run(records, log, id, knownEnd);
        log.save();
        // A publisher that sends a lost message again must not be told that it is a duplicate.
        Deduplicator.repair(records, id, dedupeMemory, offset -> offset >= log.next() || missing.contains(offset));
        String queue = "Queue " + Text.quote(spec.name());
        report.accept(queue + ": " + log.messages() + " messages saved"
                + (missing.isEmpty()
                        ? "."
                        : ", " + missing.getLongCardinality() + " missing (offsets " + ranges(missing) + ")."));
        groups.forEach((name, group) -> {
            long letters = group.run();
            if (letters > 0) {
                report.accept(queue + ", group " + Text.quote(name) + ": " + letters + " dead letters are missing.");
            }
        });
        return groupIds.isEmpty() ? id : Math.max(id, groupIds.last());
    }

    /** Newer queues come first. An older one with the same name was deleted, and that deletion was lost. */
    private QueueSpec queueSpec(int id) {
        byte[] stored = records.get(Kind.QUEUE.key().putInt(id).toBytes());
        QueueSpec spec =
                stored == null ? null : QueueRecord.read(records, id, stored, QueueContext.storedSettings(records));
        if (spec == null
                || (spec.partitions() > 1 && records.get(QueueRecord.layoutKey(id)) == null)
                || !names.add(spec.name())) {
            spec = QueueRecord.recover(records, id);
            report.accept("The settings of a queue are lost. Its messages are now in " + Text.quote(spec.name()) + ".");
        }
        return spec;
    }

    private String groupName(QueueSpec queue, GroupKeys keys) {
        byte[] stored = records.get(keys.prefix(Kind.GROUP));
        if (stored != null) {
            return Json.read(stored).path("name").asText();
        }
        String name = "recovered-" + keys.groupId();
        GroupSpec spec = GroupSpec.parse(queue.name(), Json.object().put("name", name), "");
        records.put(keys.prefix(Kind.GROUP), Json.write(spec.toStoredJson()));
        report.accept("The settings of a group of " + Text.quote(queue.name()) + " are lost. It is now "
                + Text.quote(name) + ".");
        return name;
    }

    /** The ids that follow any of these prefixes in a key. */
    private NavigableSet<Integer> ids(Stream<ByteWriter> prefixes) {
        NavigableSet<Integer> ids = new TreeSet<>();
        prefixes.map(ByteWriter::toBytes).forEach(prefix -> {
            for (List<Records.Entry> found = records.scanPrefix(prefix, 1); !found.isEmpty(); ) {
                int id = found.get(0).keyAfter(prefix).getInt();
                ids.add(id);
                found = records.scan(
                        ByteWriter.startingWith(prefix).putInt(id + 1).toBytes(), Records.end(prefix), 1);
            }
        });
        return ids;
    }

    private static String ranges(Roaring64NavigableMap offsets) {
        List<String> ranges = new ArrayList<>();
        long rank = 0;
        while (rank < offsets.getLongCardinality() && ranges.size() < MAX_RANGES_SHOWN) {
            long first = offsets.select(rank);
            long last = first;
            for (rank++; offsets.contains(last + 1); rank++) {
                last++;
            }
            ranges.add(first == last ? Long.toString(first) : first + " to " + last);
        }
        return String.join(", ", ranges) + (rank < offsets.getLongCardinality() ? " and more" : "");
    }
}
