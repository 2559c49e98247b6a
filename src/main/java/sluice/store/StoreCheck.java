package sluice.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.rocksdb.DBOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.WALRecoveryMode;

/** Compares a closed store with its {@link Inventory}. It changes no file; opening a damaged store for writing would. */
final class StoreCheck {
    private StoreCheck() {}

    /**
     * For a store that is the only copy of its data.
     *
     * @param inventoryRequired false for format 1, whose backups have none
     * @throws StoreException if anything that was acknowledged is missing
     */
    static void whole(Path directory, boolean inventoryRequired) {
        Inventory.Note note = files(directory, inventoryRequired, true);
        DBOptions options = RocksTuning.database();
        if (!inventoryRequired) {
            // Format 1 did not note how far it had acknowledged, so a last record with a wrong checksum may have been.
            options.setWalRecoveryMode(WALRecoveryMode.TolerateCorruptedTailRecords);
        }
        try (options;
                Database tables = note.isBlank() ? null : Database.openReadOnly(directory, options)) {
            String problem = gapInWriteAheadLog(
                    directory, note, tables == null ? 0 : tables.position().messages());
            if (problem != null) {
                throw StoreException.damaged(directory, problem);
            }
        } catch (RocksDBException e) {
            throw StoreException.of("open", directory, e);
        } catch (IOException e) {
            throw unreadable(directory, e);
        }
    }

    /**
     * Looks for the flaws that RocksDB would pass over, or answer by deleting other files. That is enough for a cluster's copy.
     *
     * @param synced false for a cluster's copy: its writes are not synced, so a power cut may leave holes in its log
     */
    static Inventory.Note files(Path directory, boolean inventoryRequired, boolean synced) {
        try {
            if (!Files.isDirectory(directory)) {
                throw StoreException.damaged(directory, "the directory is missing");
            }
            Inventory.Note note = Inventory.read(directory);
            if (note == null && inventoryRequired) {
                throw StoreException.damaged(directory, "the file " + Inventory.FILE + " is missing or damaged");
            }
            String problem = note == null || note.isBlank() ? null : problem(directory, note);
            problem = problem == null ? flawInLogs(directory, synced) : problem;
            if (problem != null) {
                throw StoreException.damaged(directory, problem);
            }
            return Objects.requireNonNullElse(note, Inventory.Note.BLANK);
        } catch (IOException e) {
            throw unreadable(directory, e);
        }
    }

    private static StoreException unreadable(Path directory, IOException e) {
        return new StoreException("Cannot open the data in " + directory + ": " + Disk.describe(e) + ".", e);
    }

    private static @Nullable String problem(Path directory, Inventory.Note note) throws IOException {
        if (!Files.exists(directory.resolve("CURRENT"))) {
            return "the file CURRENT is missing";
        }
        if (Disk.list(directory, ".log").isEmpty()) {
            return "RocksDB's own write-ahead log (*.log) is missing";
        }
        Path manifest = directory.resolve(note.manifest());
        boolean intact = !Inventory.currentManifest(directory).equals(note.manifest())
                || (Files.exists(manifest) && note.matches(Files.readAllBytes(manifest)));
        return intact ? null : "the file " + note.manifest() + " is missing, damaged or cut short";
    }

    /** The log must hold every record from the last checkpoint to the last commit. */
    private static @Nullable String gapInWriteAheadLog(Path directory, Inventory.Note note, long messagesInTables)
            throws IOException {
        long next = note.checkpoint() + 1;
        AtomicLong messages = new AtomicLong(messagesInTables);
        for (WalSegment segment : WalSegment.after(note.checkpoint(), directory)) {
            if (segment.first() != next) {
                return "the write-ahead log (*.wal) is damaged, cut short or missing before the file "
                        + segment.file().getFileName();
            }
            WalSegment.Condition condition =
                    segment.read(entry -> messages.accumulateAndGet(entry.messages(), Math::max));
            if (condition.hasRecordsAfterFlaw()) {
                return "the file " + segment.file().getFileName() + " is damaged after byte " + condition.soundBytes();
            }
            next = condition.next();
        }
        long lost = note.messages() - messages.get();
        return next > note.sequence() && lost <= 0
                ? null
                : "the write-ahead log (*.wal) is damaged, cut short or missing, and ends before "
                        + (lost > 0 ? "the last " + lost + " messages" : "changes") + " that were acknowledged";
    }

    /** In the files that RocksDB writes as logs. Its own write-ahead log is in use in a cluster's copy, and in format 1. */
    private static @Nullable String flawInLogs(Path directory, boolean synced) throws IOException {
        for (Path file : Disk.list(directory)) {
            String name = file.getFileName().toString();
            if (name.endsWith(".log") || name.startsWith("MANIFEST-")) {
                LogFile.Condition condition = LogFile.read(file, record -> {});
                if (condition.garbled() || (synced && condition.hasRecordsAfterFlaw())) {
                    return "the file " + name + " is damaged after byte " + condition.soundBytes();
                }
            }
        }
        return null;
    }
}
