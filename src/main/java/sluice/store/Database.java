package sluice.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.rocksdb.Checkpoint;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.DBOptions;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import sluice.record.Kind;

/** An open RocksDB with Sluice's column families, and the native objects that must be closed with it. */
final class Database implements AutoCloseable {
    final RocksDB db;
    final Map<Kind.Family, ColumnFamilyHandle> families = new EnumMap<>(Kind.Family.class);

    private final DBOptions options;
    private final List<ColumnFamilyDescriptor> descriptors = Arrays.stream(Kind.Family.values())
            .map(family -> new ColumnFamilyDescriptor(storedName(family).getBytes(UTF_8), RocksTuning.family(family)))
            .toList();

    private Database(Path directory, DBOptions options, boolean readOnly) throws RocksDBException {
        this.options = options;
        List<ColumnFamilyHandle> handles = new ArrayList<>();
        try {
            db = readOnly
                    ? RocksDB.openReadOnly(options, directory.toString(), descriptors, handles)
                    : RocksDB.open(options, directory.toString(), descriptors, handles);
        } catch (RocksDBException e) {
            closeOptions();
            throw e;
        }
        Iterator<ColumnFamilyHandle> each = handles.iterator();
        Arrays.stream(Kind.Family.values()).forEach(family -> families.put(family, each.next()));
    }

    /** Takes the options over, also if it fails. */
    static Database open(Path directory, DBOptions options) throws RocksDBException {
        return new Database(directory, options, false);
    }

    /** Changes no file. */
    static Database openReadOnly(Path directory, DBOptions options) throws RocksDBException {
        return new Database(directory, options, true);
    }

    private static String storedName(Kind.Family family) {
        return switch (family) {
            case STATE -> "default";
            case LOG -> "log";
            case INDEX -> "index";
        };
    }

    ColumnFamilyHandle familyOf(byte[] key) {
        return requireNonNull(families.get(Kind.of(key).family()));
    }

    int idOfFamily(byte[] storedName) {
        return families.entrySet().stream()
                .filter(family -> storedName(family.getKey()).equals(new String(storedName, UTF_8)))
                .findAny()
                .orElseThrow()
                .getValue()
                .getID();
    }

    /** What has been written and is not yet in the tables. */
    long bufferedBytes() throws RocksDBException {
        return db.getAggregatedLongProperty("rocksdb.cur-size-all-mem-tables");
    }

    /** Returns once the tables hold all that was written before the call. */
    void flush() throws RocksDBException {
        // Otherwise it would first wait for compactions that are behind, while the write-ahead log grew.
        try (FlushOptions now = new FlushOptions().setAllowWriteStall(true)) {
            db.flush(now, List.copyOf(families.values()));
        }
    }

    /** Makes a database in that new directory, of hard links to these files. */
    void linkTables(Path place) throws RocksDBException {
        try (Checkpoint copy = Checkpoint.create(db)) {
            copy.createCheckpoint(place.toString());
        }
    }

    JournalPosition position() throws RocksDBException {
        return JournalPosition.read(db.get(familyOf(JournalPosition.KEY), JournalPosition.KEY));
    }

    private void closeOptions() {
        descriptors.forEach(descriptor -> descriptor.getOptions().close());
        options.close();
    }

    @Override
    public void close() {
        families.values().forEach(ColumnFamilyHandle::close);
        db.close();
        closeOptions();
    }
}
