package sluice.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.DBOptions;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Status;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;
import sluice.record.Kind;
import sluice.record.Records;

/** A shard's records in RocksDB, whose synced write is a single server's journal. */
public final class RocksStore implements ReplicaDirectory.Copy {
    private static final int MAX_DELETIONS_PASSED = 1000;

    private final Path directory;
    private final Database database;
    private final RocksDB db;
    private final Inventory inventory;
    private final Compactor compactor;
    private final Scrubber scrubber;
    private final WriteOptions synced = new WriteOptions().setSync(true);
    private final WriteOptions unsynced = new WriteOptions();
    private long messages;
    private boolean closed;

    private RocksStore(Path directory, Database database) throws IOException, RocksDBException {
        this.directory = directory;
        this.database = database;
        db = database.db;
        messages = database.position().messages();
        inventory =
                new Inventory(directory, Objects.requireNonNullElse(Inventory.read(directory), Inventory.Note.BLANK));
        inventory.sync();
        scrubber = new Scrubber(directory, database, System::nanoTime);
        compactor = new Compactor(directory, db, database.families, () -> {
            inventory.sync();
            scrubber.step();
        });
    }

    /** The caller has run a {@link StoreCheck}, unless the store is new. */
    static RocksStore open(Path directory) {
        DBOptions options = RocksTuning.database();
        // RocksDB sets tens of megabytes aside for each file that it begins, which a nearly full disk cannot spare.
        options.setAllowFAllocate(directory.toFile().getUsableSpace() > 1L << 30);
        Database database = null;
        try {
            database = Database.open(directory, options);
            Snapshot.deleteAllBeside(directory);
            return new RocksStore(directory, database);
        } catch (RocksDBException | IOException e) {
            if (database != null) {
                database.close();
            }
            throw e instanceof RocksDBException known
                    ? StoreException.of("open", directory, known)
                    : new StoreException("Cannot open the data in " + directory + ": " + Disk.describe(e) + ".", e);
        }
    }

    @Override
    public void commit(Batch batch) {
        write(List.of(batch), synced);
        byte[] position = batch.verdictOn(JournalPosition.KEY);
        if (position != null) {
            messages = JournalPosition.read(position).messages();
        }
        try {
            inventory.committed(db.getLatestSequenceNumber(), messages);
        } catch (IOException e) {
            throw new StoreException("Cannot write the data in " + directory + ": " + Disk.describe(e) + ".", e);
        }
    }

    @Override
    public void write(List<Batch> batches) {
        write(batches, unsynced);
    }

    private void write(List<Batch> batches, WriteOptions how) {
        try (WriteBatch write = new WriteBatch((int) Math.min(batches.get(0).bytes(), Batch.FULL_BYTES))) {
            for (Batch batch : batches) {
                for (Batch.Range range : batch.deletedRanges()) {
                    write.deleteRange(familyOf(range.from()), range.from(), range.to());
                }
                batch.forEach((key, value) -> restate(write, key, value));
            }
            db.write(how, write);
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        }
        batches.forEach(batch -> compactor.deleted(batch.deletedRanges()));
    }

    /** Applies a record of another store's write-ahead log, unsynced. */
    void replay(byte[] logRecord) {
        try (WriteBatch write = new WriteBatch(logRecord)) {
            db.write(unsynced, write);
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        }
    }

    /** RocksDB's estimate of what the records take, compressed. */
    @Override
    public long liveBytes() {
        try {
            return db.getAggregatedLongProperty("rocksdb.estimate-live-data-size")
                    + db.getAggregatedLongProperty("rocksdb.cur-size-all-mem-tables");
        } catch (RocksDBException e) {
            throw StoreException.of("read", directory, e);
        }
    }

    private void restate(WriteBatch write, byte[] key, byte @Nullable [] value) {
        try {
            if (value == null) {
                write.delete(familyOf(key), key);
            } else {
                write.put(familyOf(key), key, value);
            }
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        try {
            return db.get(familyOf(key), key);
        } catch (RocksDBException e) {
            throw StoreException.of("read", directory, e);
        }
    }

    @Override
    public Cursor cursor(byte[] from, byte[] to) {
        RocksCursor cursor = new RocksCursor(directory, db, familyOf(from), from, to);
        cursor.seek(from);
        return cursor;
    }

    @Override
    public boolean mayHold(byte[] from, byte[] to) {
        try (Slice upper = new Slice(to);
                ReadOptions bounded = new ReadOptions()
                        .setIterateUpperBound(upper)
                        .setMaxSkippableInternalKeys(MAX_DELETIONS_PASSED);
                RocksIterator iterator = db.newIterator(familyOf(from), bounded)) {
            iterator.seek(from);
            iterator.status();
            return iterator.isValid();
        } catch (RocksDBException e) {
            if (e.getStatus() != null && e.getStatus().getCode() == Status.Code.Incomplete) {
                return true;
            }
            throw StoreException.of("read", directory, e);
        }
    }

    @Override
    public Records.@Nullable Entry last(byte[] from, byte[] to) {
        try (RocksCursor cursor = new RocksCursor(directory, db, familyOf(from), from, to)) {
            cursor.seekToLast();
            byte[] key = cursor.key();
            return key == null ? null : new Records.Entry(key, cursor.value());
        }
    }

    @Override
    public @Nullable String damage() {
        return scrubber.damage();
    }

    @Override
    public CompletableFuture<Void> freeDisk() {
        return compactor.runNow();
    }

    @Override
    public synchronized Snapshot snapshot() {
        if (closed) {
            throw new StoreException("The data in " + directory + " is not open.");
        }
        Path place = Snapshot.placeBeside(directory);
        try (Checkpoint checkpoint = Checkpoint.create(db)) {
            checkpoint.createCheckpoint(place.toString());
            Inventory.create(place, Inventory.Note.BLANK);
            return new Snapshot(place);
        } catch (RocksDBException e) {
            throw StoreException.of("copy", directory, e);
        } catch (IOException e) {
            throw new StoreException("Cannot copy the data in " + directory + ": " + Disk.describe(e) + ".", e);
        }
    }

    /** Reads every record, which checks each block and blob that holds one. */
    void verifyChecksums() {
        for (Kind kind : Kind.values()) {
            byte[] prefix = kind.key().toBytes();
            try (Cursor cursor = cursor(prefix, Records.end(prefix))) {
                for (; cursor.key() != null; cursor.next()) {
                    cursor.value();
                }
            }
        }
    }

    private ColumnFamilyHandle familyOf(byte[] key) {
        return database.familyOf(key);
    }

    @Override
    public synchronized void close() {
        closed = true;
        compactor.close();
        database.close();
        inventory.close();
        synced.close();
        unsynced.close();
    }
}
