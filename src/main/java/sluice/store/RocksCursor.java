package sluice.store;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import sluice.record.Kind;

/** A bounded RocksDB iterator, whose end is never mistaken for a failed read. */
final class RocksCursor implements Store.Cursor {
    private final Path directory;
    private final Slice lower;
    private final Slice upper;
    private final ReadOptions options;
    private final RocksIterator iterator;
    private boolean moved;
    private byte @Nullable [] key;

    RocksCursor(Path directory, RocksDB db, ColumnFamilyHandle family, byte[] from, byte[] to) {
        this.directory = directory;
        lower = new Slice(from);
        upper = new Slice(to);
        options = new ReadOptions().setIterateLowerBound(lower).setIterateUpperBound(upper);
        // Dedupe's pages are scanned only for a merge or a filter, and would push what lookups need out of the cache.
        options.setFillCache(Kind.of(from) != Kind.DEDUPE_RUN);
        iterator = db.newIterator(family, options);
    }

    @Override
    public byte @Nullable [] key() {
        if (moved) {
            moved = false;
            key = iterator.isValid() ? iterator.key() : null;
            if (key == null) {
                checkStatus();
            }
        }
        return key;
    }

    private void checkStatus() {
        try {
            iterator.status();
        } catch (RocksDBException e) {
            throw StoreException.of("read", directory, e);
        }
    }

    @Override
    public byte[] value() {
        return iterator.value();
    }

    @Override
    public void next() {
        iterator.next();
        moved = true;
    }

    @Override
    public void seek(byte[] target) {
        iterator.seek(target);
        moved = true;
    }

    void seekToLast() {
        iterator.seekToLast();
        moved = true;
    }

    @Override
    public void close() {
        iterator.close();
        options.close();
        upper.close();
        lower.close();
    }
}
