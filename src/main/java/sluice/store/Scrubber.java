package sluice.store;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads every record now and then, so that a failed checksum is known before a consumer needs the record. RocksDB's own
 * check leaves out blob files and cannot be paced. One thread at a time may call {@link #step}.
 */
final class Scrubber {
    static final int RECORDS_PER_STEP = 4000;
    static final long REST_NS = Duration.ofDays(1).toNanos();

    private static final Logger LOG = LoggerFactory.getLogger(Scrubber.class);
    private static final long BYTES_PER_STEP = 4 << 20;
    private static final byte[] FIRST_KEY = {};

    private final Path directory;
    private final RocksDB db;
    private final List<ColumnFamilyHandle> families;
    private final LongSupplier nanoTime;

    private int family;
    private byte[] nextKey = FIRST_KEY;
    private long restUntilNs;
    private boolean passIsClean = true;
    private volatile @Nullable String damage;

    Scrubber(Path directory, Database database, LongSupplier nanoTime) {
        this.directory = directory;
        this.nanoTime = nanoTime;
        db = database.db;
        families = List.copyOf(database.families.values());
        restUntilNs = nanoTime.getAsLong();
    }

    /** What RocksDB said of the last damage that was found; null if there was none, or a whole pass since has found none. */
    @Nullable
    String damage() {
        return damage;
    }

    void step() {
        if (nanoTime.getAsLong() - restUntilNs < 0 || readSome()) {
            return;
        }
        nextKey = FIRST_KEY;
        family = (family + 1) % families.size();
        if (family == 0) {
            damage = passIsClean ? null : damage;
            passIsClean = true;
            restUntilNs = nanoTime.getAsLong() + REST_NS;
        }
    }

    /** Returns whether the family has more that can be read. */
    private boolean readSome() {
        try (ReadOptions uncached = new ReadOptions().setFillCache(false);
                RocksIterator records = db.newIterator(families.get(family), uncached)) {
            long bytes = 0;
            records.seek(nextKey);
            for (int read = 0; records.isValid(); read++, records.next()) {
                if (read == RECORDS_PER_STEP || bytes >= BYTES_PER_STEP) {
                    nextKey = records.key();
                    return true;
                }
                bytes += records.value().length;
            }
            records.status();
        } catch (RocksDBException e) {
            LOG.error(
                    "data_check_failed {}",
                    StoreException.of("read", directory, e).getMessage());
            passIsClean = false;
            damage = e.getMessage();
        }
        return false;
    }
}
