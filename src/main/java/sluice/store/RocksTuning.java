package sluice.store;

import java.util.Properties;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.IndexType;
import org.rocksdb.LRUCache;
import org.rocksdb.RocksDB;
import org.rocksdb.SstPartitionerFactory;
import org.rocksdb.SstPartitionerFixedPrefixFactory;
import org.rocksdb.WALRecoveryMode;
import org.rocksdb.WriteBufferManager;
import sluice.record.Kind;

/** RocksDB's options. One cache and one budget for write buffers serve the whole process, so memory stays flat. */
final class RocksTuning {
    private static final long MB = 1 << 20;

    /** Two flushes cover a file of the write-ahead log, with no small third one. Each flush's syncs delay commits. */
    private static final long LOG_BUFFER_BYTES = WriteAheadLog.SEGMENT_BYTES / 2 + 2 * MB;

    static {
        RocksDB.loadLibrary();
    }

    private static final Cache CACHE = new LRUCache(128 * MB, 2, false, 0.5);
    private static final WriteBufferManager WRITE_BUFFERS = new WriteBufferManager(80 * MB, CACHE);
    private static final BloomFilter BLOOM = new BloomFilter(10);
    private static final SstPartitionerFactory FILES_BY_KIND = new SstPartitionerFixedPrefixFactory(1);

    private RocksTuning() {}

    static DBOptions database() {
        // With these, a log of RocksDB's own that is no longer the newest cannot go missing unnoticed:
        // the manifest lists it, and the next log names it. Java has no setters for them.
        Properties unnamed = new Properties();
        unnamed.setProperty("track_and_verify_wals_in_manifest", "true");
        unnamed.setProperty("track_and_verify_wals", "true");
        return DBOptions.getDBOptionsFromProps(unnamed)
                .setCreateIfMissing(true)
                .setCreateMissingColumnFamilies(true)
                // Reads that log up to its first flaw, which may be any shape of torn write. StoreCheck has made sure
                // that nothing acknowledged comes after it.
                .setWalRecoveryMode(WALRecoveryMode.PointInTimeRecovery)
                // Bounds what a cluster's copy replays at a start, and how long a quiet family can pin old log files.
                .setMaxTotalWalSize(96 * MB)
                .setWriteBufferManager(WRITE_BUFFERS)
                .setMaxBackgroundJobs(2)
                // A large file that is synced only at its end holds up the write-ahead log's syncs meanwhile.
                .setBytesPerSync(MB)
                // Otherwise the shard's thread deletes obsolete files itself, when it closes the last cursor on them.
                .setAvoidUnnecessaryBlockingIO(true)
                // The Checkpointer has flushed by then, or has found that it cannot.
                .setAvoidFlushDuringShutdown(true)
                .setMaxOpenFiles(512)
                // A backlog is read in order, so the kernel should read ahead. Otherwise the shard waits for the disk
                // at each chunk.
                .setAdviseRandomOnOpen(false)
                .setAllowConcurrentMemtableWrite(false)
                .setKeepLogFileNum(3)
                .setMaxLogFileSize(4 * MB)
                .setMaxManifestFileSize(MB)
                .setStatsDumpPeriodSec(0)
                .setStatsPersistPeriodSec(0);
    }

    static ColumnFamilyOptions family(Kind.Family family) {
        BlockBasedTableConfig table = new BlockBasedTableConfig()
                .setBlockCache(CACHE)
                .setCacheIndexAndFilterBlocks(true)
                .setIndexType(IndexType.kTwoLevelIndexSearch);
        // Without it, the blocks of files that compaction has deleted slowly fill the cache. Java has no setter.
        Properties unnamed = new Properties();
        unnamed.setProperty("uncache_aggressiveness", "300");
        ColumnFamilyOptions options = ColumnFamilyOptions.getColumnFamilyOptionsFromProps(unnamed)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setWriteBufferSize(16 * MB)
                .setMaxWriteBufferNumber(3)
                .setTargetFileSizeBase(32 * MB)
                .setMaxBytesForLevelBase(128 * MB);
        switch (family) {
            case STATE -> options.setWriteBufferSize(4 * MB);
            // Chunks go to blob files, which compaction does not rewrite however many queues interleave.
            case LOG ->
                options.setWriteBufferSize(LOG_BUFFER_BYTES)
                        .setEnableBlobFiles(true)
                        .setMinBlobSize(1024)
                        .setBlobCompressionType(CompressionType.LZ4_COMPRESSION);
            case INDEX -> {
                // Every new dedupe id is looked for in each fresh file, so their filters skip the cache's lock and
                // search.
                table.setFilterPolicy(BLOOM)
                        .setPartitionFilters(true)
                        .setPinL0FilterAndIndexBlocksInCache(true)
                        .setMetadataBlockSize(16 << 10);
                // A fresh file is soon compacted, so compressing it would be wasted.
                options.setCompressionType(CompressionType.NO_COMPRESSION)
                        .setBottommostCompressionType(CompressionType.LZ4_COMPRESSION);
                // Each kind gets files of its own, so that compacting one kind does not rewrite its neighbours.
                options.setSstPartitionerFactory(FILES_BY_KIND);
                options.setMemtablePrefixBloomSizeRatio(0.02).setMemtableWholeKeyFiltering(true);
            }
        }
        return options.setTableFormatConfig(table);
    }

    /** Opens a store although some of its files are missing or damaged. Reading from those fails. */
    static DBOptions salvage() {
        return new DBOptions().setParanoidChecks(false).setMaxOpenFiles(512);
    }
}
