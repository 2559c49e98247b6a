package sluice.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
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

/** A shard's records in RocksDB. A single server commits through a {@link WriteAheadLog}, and a cluster's copy only writes. */
public final class RocksStore implements ReplicaDirectory.Copy {
    private static final int MAX_DELETIONS_PASSED = 1000;

    private final Path directory;
    private final Database database;
    private final RocksDB db;
    private final Inventory inventory;
    private final WriteAheadLog log;
    private final Checkpointer checkpointer;
    private final Compactor compactor;
    private final Scrubber scrubber;
    private final WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
    private final WriteOptions unsynced = new WriteOptions();
    private long messages;
    private boolean closed;

    private RocksStore(Path directory, Database database) throws IOException, RocksDBException {
        this.directory = directory;
        this.database = database;
        db = database.db;
        Inventory.Note note = Objects.requireNonNullElse(Inventory.read(directory), Inventory.Note.BLANK);
        long last = replayLog(note.checkpoint());
        messages = database.position().messages();
        log = new WriteAheadLog(directory, last);
        inventory = new Inventory(directory, note);
        checkpointer = new Checkpointer(directory, database, log, inventory);
        try {
            if (!log.isEmpty()) {
                checkpointer.emptyLog();
            }
            inventory.committed(last, messages);
            inventory.sync();
        } catch (IOException | RocksDBException e) {
            inventory.close();
            throw e;
        }
        scrubber = new Scrubber(directory, database, System::nanoTime);
        compactor = new Compactor(directory, database, checkpointer, () -> {
            inventory.sync();
            scrubber.step();
        });
    }

    /**
     * Returns the number of the last record. RocksDB flushes each family by itself, so the tables may hold some of these
     * records. That does no harm, since a batch only restates keys.
     */
    private long replayLog(long checkpoint) throws IOException {
        long last = checkpoint;
        for (WalSegment segment : WalSegment.list(directory)) {
            if (segment.first() <= checkpoint) {
                // The disk may be full, and the replay needs the room. The note that frees the file must not be lost.
                Disk.sync(directory.resolve(Inventory.FILE));
                Files.delete(segment.file());
            } else {
                // After a kill the last record may be unsynced, and a power cut must not leave half of it in the
                // tables.
                Disk.sync(segment.file());
                last = segment.read(entry -> replay(BatchFormat.read(entry.batch())))
                                .next()
                        - 1;
            }
        }
        return last;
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
        } catch (RocksDBException | IOException | StoreException e) {
            if (database != null) {
                database.close();
            }
            if (e instanceof StoreException described) {
                throw described;
            }
            throw e instanceof RocksDBException known
                    ? StoreException.of("open", directory, known)
                    : new StoreException("Cannot open the data in " + directory + ": " + Disk.describe(e) + ".", e);
        }
    }

    @Override
    public void commit(Batch batch) {
        byte[] position = batch.verdictOn(JournalPosition.KEY);
        if (position != null) {
            messages = JournalPosition.read(position).messages();
        }
        try (WriteBatch write = encode(List.of(batch))) {
            // Whoever else holds the log's lock sees RocksDB with every record that the log has.
            synchronized (log) {
                long number = log.append(messages, batch);
                db.write(unlogged, write);
                inventory.committed(number, messages);
                checkpointer.afterCommit();
            }
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        } catch (IOException e) {
            throw unwritable(e);
        }
        compactor.deleted(batch.deletedRanges());
    }

    /** Through RocksDB's own log, which keeps the families in step with each other although it is not synced. */
    @Override
    public void write(List<Batch> batches) {
        try (WriteBatch write = encode(batches)) {
            db.write(unsynced, write);
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        }
        batches.forEach(batch -> compactor.deleted(batch.deletedRanges()));
    }

    private WriteBatch encode(List<Batch> batches) throws RocksDBException {
        WriteBatch write = new WriteBatch((int) Math.min(batches.get(0).bytes(), Batch.FULL_BYTES));
        try {
            for (Batch batch : batches) {
                for (Batch.Range range : batch.deletedRanges()) {
                    write.deleteRange(familyOf(range.from()), range.from(), range.to());
                }
                batch.forEach((key, value) -> restate(write, key, value));
            }
            return write;
        } catch (RocksDBException | RuntimeException e) {
            write.close();
            throw e;
        }
    }

    /** Applies a batch of a {@link WriteAheadLog}. It is only in memory until {@link #flush}. */
    void replay(Batch batch) {
        try (WriteBatch write = encode(List.of(batch))) {
            db.write(unlogged, write);
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        }
    }

    /** The same for a record of RocksDB's own log. */
    void replay(byte[] logRecord) {
        try (WriteBatch write = new WriteBatch(logRecord)) {
            db.write(unlogged, write);
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        }
    }

    /** Returns once the tables hold all that has been written or replayed. */
    void flush() {
        try {
            checkpointer.emptyLog();
        } catch (RocksDBException e) {
            throw StoreException.of("write", directory, e);
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    private StoreException unwritable(IOException e) {
        return new StoreException("Cannot write the data in " + directory + ": " + Disk.describe(e) + ".", e);
    }

    /** RocksDB's estimate of what the records take, compressed. */
    @Override
    public long liveBytes() {
        try {
            return db.getAggregatedLongProperty("rocksdb.estimate-live-data-size") + database.bufferedBytes();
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
        try {
            checkpointer.copyTo(place);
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
        checkpointer.close();
        database.close();
        inventory.close();
        unlogged.close();
        unsynced.close();
    }
}
