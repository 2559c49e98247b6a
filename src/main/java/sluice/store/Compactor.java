package sluice.store;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.MutableColumnFamilyOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.record.Kind;

/** Gives back the disk of deleted records, which RocksDB would otherwise keep until new writes happened to pass by. */
final class Compactor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);
    private static final long EVERY_SECONDS = 2;
    private static final long WORTHWHILE_GARBAGE_BYTES = 64 << 20;

    private final Path directory;
    private final RocksDB db;
    private final Checkpointer checkpointer;
    private final Runnable afterEachRound;
    private final Map<Kind.Family, ColumnFamilyHandle> families;
    private final CompactRangeOptions options = new CompactRangeOptions().setExclusiveManualCompaction(false);
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "sluice-compactor"));

    /** By their first keys. */
    private final TreeMap<byte[], byte[]> deletedRanges = new TreeMap<>(Arrays::compareUnsigned);

    @SuppressWarnings("FutureReturnValueIgnored") // run() reports its own failures
    Compactor(Path directory, Database database, Checkpointer checkpointer, Runnable afterEachRound) {
        this.directory = directory;
        db = database.db;
        families = database.families;
        this.checkpointer = checkpointer;
        this.afterEachRound = afterEachRound;
        thread.scheduleWithFixedDelay(() -> run(false), EVERY_SECONDS, EVERY_SECONDS, TimeUnit.SECONDS);
    }

    synchronized void deleted(List<Batch.Range> ranges) {
        for (Batch.Range range : ranges) {
            if (Kind.of(range.from()).family() != Kind.Family.STATE) {
                deletedRanges.merge(
                        range.from(), range.to(), (one, other) -> Arrays.compareUnsigned(one, other) > 0 ? one : other);
            }
        }
    }

    CompletableFuture<Void> runNow() {
        return CompletableFuture.runAsync(() -> run(true), thread);
    }

    private synchronized List<Batch.Range> takeRanges() {
        List<Batch.Range> ranges = deletedRanges.entrySet().stream()
                .map(range -> new Batch.Range(range.getKey(), range.getValue()))
                .toList();
        deletedRanges.clear();
        return ranges;
    }

    private void run(boolean thorough) {
        try {
            List<Batch.Range> ranges = takeRanges();
            if (thorough) {
                checkpointer.emptyLog();
            } else {
                checkpointer.emptyLogIfIdle(!ranges.isEmpty());
            }
            for (Batch.Range range : ranges) {
                db.compactRange(families.get(Kind.of(range.from()).family()), range.from(), range.to(), options);
            }
            rewriteBlobs(thorough);
        } catch (RocksDBException | IOException e) {
            if (!thread.isShutdown()) {
                LOG.warn("compaction_failed Could not free disk in {}: {}", directory, Disk.describe(e));
            }
        }
        afterEachRound.run();
    }

    /** A blob file goes only when all its chunks have. Where queues share files, the live chunks are moved out. */
    private void rewriteBlobs(boolean thorough) throws RocksDBException {
        ColumnFamilyHandle log = families.get(Kind.Family.LOG);
        long garbage = db.getLongProperty(log, "rocksdb.live-blob-file-garbage-size");
        long live = db.getLongProperty(log, "rocksdb.live-blob-file-size") - garbage;
        boolean worthwhile = thorough ? garbage > live / 4 : garbage > Math.max(live, WORTHWHILE_GARBAGE_BYTES);
        if (!worthwhile || directory.toFile().getUsableSpace() < live + live / 4) {
            return;
        }
        options.setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kForceOptimized);
        collectBlobGarbage(log, true);
        try {
            db.compactRange(log, null, null, options);
        } finally {
            options.setBottommostLevelCompaction(CompactRangeOptions.BottommostLevelCompaction.kIfHaveCompactionFilter);
            collectBlobGarbage(log, false);
        }
    }

    private void collectBlobGarbage(@Nullable ColumnFamilyHandle log, boolean on) throws RocksDBException {
        db.setOptions(
                log,
                MutableColumnFamilyOptions.builder()
                        .setEnableBlobGarbageCollection(on)
                        .setBlobGarbageCollectionAgeCutoff(1)
                        .build());
    }

    @Override
    public void close() {
        thread.shutdown();
        options.setCanceled(true);
        stop(thread);
        options.close();
    }

    /** Waits however long it takes, since the database must outlive every call into it. */
    static void stop(ExecutorService thread) {
        thread.shutdown();
        try {
            while (!thread.awaitTermination(10, TimeUnit.SECONDS)) {
                LOG.info("Waiting for a compaction or a checkpoint to stop");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
