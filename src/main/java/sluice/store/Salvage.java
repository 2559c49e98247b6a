package sluice.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import sluice.record.Records;
import sluice.record.ShardId;

/** Copies every record that can be read from a damaged data directory into a new one, and changes nothing in the old. */
public final class Salvage {
    /** Makes the records of a shard agree with each other, and says what is missing from them. */
    public interface Reconciler {
        void reconcile(Records records, ShardId place, Consumer<String> report);
    }

    private final DataDirectory damaged;
    private final DataDirectory repaired;
    private final Reconciler reconciler;

    private Salvage(DataDirectory damaged, DataDirectory repaired, Reconciler reconciler) {
        this.damaged = damaged;
        this.repaired = repaired;
        this.reconciler = reconciler;
    }

    /**
     * Returns what it found in each shard, as sentences.
     *
     * @throws StoreException if either directory cannot be used; the new one then holds no data
     */
    public static List<List<String>> run(Path from, Path to, Reconciler reconciler) throws IOException {
        if (!Files.isDirectory(from.resolve(DataDirectory.SHARDS))) {
            throw new StoreException("There is nothing to repair in " + from + ": it has no folder "
                    + DataDirectory.SHARDS + ". Name the data directory with --data.");
        }
        if (to.toAbsolutePath().normalize().startsWith(from.toAbsolutePath().normalize())) {
            throw new StoreException("A repair never changes " + from + ". Name a directory outside it with --to.");
        }
        try (DataDirectory damaged = DataDirectory.lock(from, true)) {
            damaged.storedVersion();
            if (damaged.journalId() != null) {
                throw new StoreException(
                        "The data in " + from + " is a cluster node's copy, and needs no repair. Delete its folder "
                                + DataDirectory.SHARDS + ", and the node copies the data again from Kafka.");
            }
            try (DataDirectory repaired = DataDirectory.open(create(to))) {
                if (!repaired.isEmpty()) {
                    throw new StoreException("There is already data in " + repaired.path()
                            + ", which a repair never replaces. Name another directory with --to.");
                }
                return new Salvage(damaged, repaired, reconciler).allShards();
            }
        }
    }

    private static Path create(Path to) {
        try {
            return Files.createDirectories(to);
        } catch (IOException e) {
            throw new StoreException(
                    "Cannot create " + to + ": " + Disk.describe(e)
                            + ". Create it for this user, or name another directory with --to.",
                    e);
        }
    }

    private List<List<String>> allShards() throws IOException {
        int shards = damaged.shardCount().estimate();
        List<List<String>> reports = new ArrayList<>();
        Path draft = repaired.path().resolve("repairing");
        try {
            Disk.delete(draft);
            for (int shard = 0; shard < shards; shard++) {
                reports.add(shard(
                        new ShardId(shard, shards), Files.createDirectories(draft.resolve(Integer.toString(shard)))));
            }
            Disk.replace(draft.resolve(ShardCount.FILE), Integer.toString(shards));
            repaired.installShards(draft);
        } finally {
            Disk.delete(draft);
        }
        return reports;
    }

    private List<String> shard(ShardId place, Path draft) throws IOException {
        List<String> report = new ArrayList<>();
        Path from = damaged.shard(place.shard());
        try (RocksStore store = RocksStore.open(draft)) {
            if (damaged.holdsData(place.shard())) {
                new TableSalvage(from, draft.resolveSibling("tables"), store, report::add).run();
                replayLogs(from, store, report::add);
            } else {
                report.add("Its folder is missing or empty, so its queues and sessions are lost.");
            }
            OfflineRecords records = new OfflineRecords(store);
            reconciler.reconcile(records, place, report::add);
            records.flush();
            store.flush();
        }
        Disk.sync(draft);
        return report;
    }

    private static void replayLogs(Path from, RocksStore into, Consumer<String> report) throws IOException {
        Replay replay = new Replay(into);
        for (Path log : Disk.list(from, ".log")) {
            LogFile.Condition condition = LogFile.read(log, record -> replay.apply(() -> into.replay(record)));
            if (condition.garbled() || condition.hasRecordsAfterFlaw()) {
                report.accept(damageIn(log, condition.soundBytes()));
            }
        }
        Inventory.Note note = Inventory.read(from);
        for (WalSegment segment : WalSegment.after(note == null ? 0 : note.checkpoint(), from)) {
            WalSegment.Condition condition =
                    segment.read(entry -> replay.apply(() -> into.replay(BatchFormat.read(entry.batch()))));
            if (condition.hasRecordsAfterFlaw()) {
                report.accept(damageIn(segment.file(), condition.soundBytes()));
            }
        }
        if (note == null) {
            report.accept("Its file " + Inventory.FILE
                    + " is missing or damaged, so a loss of the newest messages would go unnoticed.");
        }
        long missing = replay.missing + (note == null ? 0 : Math.max(0, note.messages() - replay.messages));
        if (missing > 0) {
            report.accept("Acknowledged messages that its write-ahead log has lost: " + missing + ".");
        }
    }

    private static String damageIn(Path log, long soundBytes) {
        return "Its write-ahead log " + log.getFileName() + " is damaged after byte " + soundBytes + ".";
    }

    /** Applies the records of the logs, and counts the messages that were in the gaps between them. */
    private static final class Replay {
        private final RocksStore into;
        private long messages;
        private long missing;

        Replay(RocksStore into) {
            this.into = into;
            messages = position().messages();
        }

        void apply(Runnable record) {
            record.run();
            JournalPosition position = position();
            missing += Math.max(0, position.messages() - position.added() - messages);
            messages = Math.max(messages, position.messages());
        }

        private JournalPosition position() {
            return JournalPosition.read(into.get(JournalPosition.KEY));
        }
    }
}
