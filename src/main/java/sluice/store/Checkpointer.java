package sluice.store;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.rocksdb.RocksDBException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the {@link WriteAheadLog} short. A checkpoint has RocksDB write what it holds in memory to its tables, notes in
 * the {@link Inventory} how far those now reach, and only then lets go of the log up to there. It has a thread of its own,
 * since the {@link Compactor}'s may be busy for minutes.
 */
final class Checkpointer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpointer.class);

    /** A log that has grown by this much between two looks is under load, and keeps its files to overwrite them. */
    private static final long BUSY_BYTES = 4 << 20;

    /** The shards share one budget for write buffers, so quiet ones that kept theirs would leave a busy one none. */
    private static final long MAX_IDLE_BUFFER_BYTES = 8 << 20;

    private final Path directory;
    private final Database database;
    private final WriteAheadLog log;
    private final Inventory inventory;
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(task -> new Thread(task, "sluice-checkpoint"));

    /** Whether the log has bytes that are of no more use: those of a spare file, or of deleted records. */
    private boolean holdsGarbage;

    private long appendedAtLastLook;

    Checkpointer(Path directory, Database database, WriteAheadLog log, Inventory inventory) {
        this.directory = directory;
        this.database = database;
        this.log = log;
        this.inventory = inventory;
    }

    /** For the thread that commits, once RocksDB has the batch. */
    void afterCommit() throws IOException {
        if (log.isSegmentFull()) {
            log.seal();
            thread.execute(() -> tryTo(this::freeSealedSegments));
        }
    }

    private synchronized void freeSealedSegments() throws IOException, RocksDBException {
        holdsGarbage = true;
        checkpoint(log.lastSealed(), true);
    }

    /**
     * Gives the log's disk and the write buffers back once a load has ended. Under load, both are soon reused anyway.
     *
     * @param holdsDeleted whether records have been deleted, which the log may still hold
     */
    synchronized void emptyLogIfIdle(boolean holdsDeleted) throws IOException, RocksDBException {
        holdsGarbage |= holdsDeleted;
        long before = appendedAtLastLook;
        appendedAtLastLook = log.appendedBytes();
        if (appendedAtLastLook - before < BUSY_BYTES
                && (holdsGarbage || database.bufferedBytes() > MAX_IDLE_BUFFER_BYTES)) {
            emptyLog();
        }
    }

    /** Returns once the tables hold all that was written before the call, with the number of the last such record. */
    synchronized long emptyLog() throws IOException, RocksDBException {
        long reached = log.seal();
        checkpoint(reached, false);
        holdsGarbage = false;
        return reached;
    }

    /**
     * Makes a store in that new directory, with hard links to the tables. Commits go on meanwhile and reach the families'
     * tables unevenly, so it also gets the log that brings them in step.
     */
    synchronized void copyTo(Path place) throws IOException, RocksDBException {
        long reached = emptyLog();
        database.linkTables(place);
        long last = log.seal();
        for (WalSegment segment : WalSegment.after(reached, directory)) {
            if (segment.first() <= last) {
                Files.copy(segment.file(), place.resolve(segment.file().getFileName()));
            }
        }
        Inventory.create(place, Inventory.Note.blankAt(reached));
    }

    private void checkpoint(long reached, boolean reuseFiles) throws IOException, RocksDBException {
        database.flush();
        inventory.checkpointed(reached);
        log.release(reached, reuseFiles);
    }

    private interface Step {
        void run() throws IOException, RocksDBException;
    }

    /** After a failure the log still holds everything, and the next checkpoint or start makes up for it. */
    private void tryTo(Step step) {
        try {
            step.run();
        } catch (IOException | RocksDBException e) {
            LOG.warn("checkpoint_failed Could not shorten the write-ahead log in {}: {}", directory, Disk.describe(e));
        }
    }

    /** Leaves no log for the next start to replay, if the disk allows. */
    @Override
    public void close() {
        Compactor.stop(thread);
        if (!log.isEmpty()) {
            tryTo(this::emptyLog);
        }
    }
}
