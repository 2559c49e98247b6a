package sluice.store;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.rocksdb.NativeLibraryLoader;
import sluice.record.ShardId;

/** The directory that holds a server's data: locked against a second server, and of a format that this one can read. */
public final class DataDirectory implements ReplicaDirectory, AutoCloseable {
    /** Raise it with any change that an earlier release would misread, and migrate what is older on opening. */
    public static final int FORMAT_VERSION = 2;

    static final String FORMAT = "FORMAT";
    static final String VERSION_PATTERN = "[1-9]\\d{0,8}";

    static final String SHARDS = "shards";

    private static final String CLUSTER = "CLUSTER";

    private final Path path;
    private final FileChannel lock;
    private final DiskReserve reserve;

    /** The shards that have passed their check, and have not been opened since. */
    private final Set<Integer> checked = ConcurrentHashMap.newKeySet();

    /** Shards open one at a time, since on a full disk the reserve has room for only one to replay its log. */
    private final Object replaying = new Object();

    /** 0 until the directory has held data. */
    private volatile int version;

    private DataDirectory(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
        reserve = new DiskReserve(path);
    }

    /** @throws StoreException with the cause, if it cannot be used */
    public static DataDirectory open(Path given) {
        DataDirectory directory = lock(given, false);
        try {
            directory.checkFormat();
            directory.loadLibrary();
            return directory;
        } catch (StoreException e) {
            directory.close();
            throw e;
        }
    }

    /**
     * Keeps servers out of the directory, and looks at nothing in it.
     *
     * @param readOnly needs no right to write, which matters because Linux remounts a failing disk read-only
     */
    static DataDirectory lock(Path given, boolean readOnly) {
        Path path = given.toAbsolutePath().normalize();
        DataDirectory directory = null;
        try {
            Files.createDirectories(path);
            Path file = path.resolve("LOCK");
            boolean shared = readOnly && Files.exists(file);
            directory = new DataDirectory(
                    path,
                    shared
                            ? FileChannel.open(file)
                            : FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE));
            if (!directory.tryLock(shared)) {
                throw new StoreException("The data directory " + path
                        + " is in use by another Sluice server. Stop it, or choose another with --data.");
            }
            return directory;
        } catch (IOException | StoreException e) {
            if (directory != null) {
                directory.close();
            }
            throw e instanceof StoreException known
                    ? known
                    : new StoreException(
                            "Cannot write to the data directory " + path + ": " + Disk.describe(e)
                                    + ". Choose another with --data.",
                            e);
        }
    }

    private void loadLibrary() {
        reserve.releaseIfFull();
        // Under a fixed name here, RocksDB's library leaves no stray copy in the temporary directory after a crash.
        try {
            NativeLibraryLoader.getInstance()
                    .loadLibrary(Files.createDirectories(path.resolve("lib")).toString());
        } catch (IOException e) {
            throw unwritable(e);
        } catch (UnsatisfiedLinkError e) {
            throw new StoreException(
                    "Cannot load RocksDB's library from " + path + "/lib. Is that file system mounted noexec? "
                            + e.getMessage(),
                    e);
        }
    }

    private boolean tryLock(boolean shared) throws IOException {
        try {
            return lock.tryLock(0, Long.MAX_VALUE, shared) != null;
        } catch (OverlappingFileLockException heldByThisProcess) {
            return false;
        }
    }

    private void checkFormat() {
        version = storedVersion();
        if (version == 0
                && (Files.exists(path.resolve(FORMAT))
                        || IntStream.range(0, ShardId.MAX_SHARDS).anyMatch(this::holdsData))) {
            throw StoreException.damaged(
                    path, "the file FORMAT, which holds its format version, is missing or damaged");
        }
        if (version > 0 && journalId() == null && !hasShard(0)) {
            throw new StoreException("The data directory " + path + " has held data, and its folder " + SHARDS
                    + "/0 is missing. If that is on a disk that is not mounted, mount it. Otherwise restore a backup,"
                    + " or save the other shards with: sluice repair. To start empty, delete the whole directory.");
        }
    }

    /**
     * What the file FORMAT says; 0 if it is missing or damaged.
     *
     * @throws StoreException if a newer release wrote the data
     */
    int storedVersion() {
        Path file = path.resolve(FORMAT);
        String text;
        try {
            text = Files.exists(file) ? Files.readString(file, ISO_8859_1).strip() : "";
        } catch (IOException e) {
            throw new StoreException("Cannot read " + file + ": " + Disk.describe(e) + ".", e);
        }
        int stored = text.matches(VERSION_PATTERN) ? Integer.parseInt(text) : 0;
        if (stored > FORMAT_VERSION) {
            throw new StoreException(
                    "The data in " + path + " has format version " + stored + ", and this release reads up to version "
                            + FORMAT_VERSION + ". Run the newer release that wrote it; nothing was changed.");
        }
        return stored;
    }

    /** Marks the directory as holding data of today's format. It comes before the first write to any shard. */
    private synchronized void stampFormat() {
        if (version == FORMAT_VERSION) {
            return;
        }
        IntStream.range(0, ShardId.MAX_SHARDS).filter(this::hasShard).forEach(this::createShard);
        try {
            Disk.replace(path.resolve(FORMAT), Integer.toString(FORMAT_VERSION));
        } catch (IOException e) {
            throw unwritable(e);
        }
        version = FORMAT_VERSION;
    }

    int version() {
        return version;
    }

    boolean isEmpty() {
        return !hasShard(0) && journalId() == null;
    }

    /** Makes a finished draft the {@code shards} folder of an empty directory. */
    void installShards(Path draft) throws IOException {
        Disk.replace(path.resolve(FORMAT), Integer.toString(FORMAT_VERSION));
        Disk.install(draft, path.resolve(SHARDS));
    }

    /** Whether a file at the top of a data directory is the store's own, and not one such as the users file. */
    public static boolean ownsFile(Path file) {
        return Stream.of(FORMAT, CLUSTER, "LOCK", DiskReserve.FILE).anyMatch(file::endsWith);
    }

    @Override
    public Path path() {
        return path;
    }

    /** @throws StoreException if the shard lacks anything that it has acknowledged; no file has changed then */
    void checkShard(int number) {
        if (!checked.contains(number)) {
            StoreCheck.whole(shard(number), version > 1);
            checked.add(number);
        }
    }

    /** A shard beyond the directory's count is created. */
    public Store openShard(int number) {
        reserve.releaseIfFull();
        if (number >= shardCount().get()) {
            createShard(number);
        }
        checkShard(number);
        checked.remove(number);
        stampFormat();
        synchronized (replaying) {
            return RocksStore.open(shard(number));
        }
    }

    @Override
    public RocksStore openReplica(int number) {
        reserve.releaseIfFull();
        StoreCheck.files(createShard(number), false, false);
        stampFormat();
        return RocksStore.open(shard(number));
    }

    Path shard(int number) {
        return path.resolve(SHARDS).resolve(Integer.toString(number));
    }

    /** Synchronized because a node opens its shards on several threads, and the first to do so visits them all. */
    synchronized Path createShard(int number) {
        try {
            Path shard = Files.createDirectories(shard(number));
            if (!Files.exists(shard.resolve(Inventory.FILE))) {
                Inventory.create(shard, Inventory.Note.BLANK);
                Disk.sync(path.resolve(SHARDS));
                Disk.sync(path);
            }
            return shard;
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    @Override
    public boolean hasShard(int number) {
        return Files.exists(shard(number));
    }

    boolean holdsData(int number) {
        String[] files = shard(number).toFile().list((folder, name) -> !name.startsWith(Inventory.FILE));
        return files != null && files.length > 0;
    }

    public ShardCount shardCount() {
        return new ShardCount(this);
    }

    /** It is moved aside first, so that a crash leaves all of it or none. */
    @Override
    public synchronized void deleteShard(int number) {
        Path doomed = path.resolve("deleting");
        try {
            Disk.delete(doomed);
            Files.move(shard(number), doomed, StandardCopyOption.ATOMIC_MOVE);
            Disk.delete(doomed);
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** Kafka's id for the topic that this directory follows; null unless it is a node's. */
    public @Nullable String journalId() {
        try {
            return Files.exists(path.resolve(CLUSTER))
                    ? Files.readString(path.resolve(CLUSTER)).strip()
                    : null;
        } catch (IOException e) {
            throw new StoreException("Cannot read " + path.resolve(CLUSTER) + ": " + Disk.describe(e) + ".", e);
        }
    }

    public void joinCluster(String journalId) {
        try {
            Disk.replace(path.resolve(CLUSTER), journalId);
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    public void leaveCluster() {
        try {
            Files.deleteIfExists(path.resolve(CLUSTER));
            Disk.sync(path);
        } catch (IOException e) {
            throw unwritable(e);
        }
    }

    /** A node started without its cluster block would serve a stale copy as if it were the truth. */
    public void refuseIfClustered() {
        if (journalId() != null) {
            throw new StoreException(
                    "The data in " + path + " is a cluster node's, and cluster.kafka.bootstrap_servers is not set."
                            + " To run alone from now on, restore a backup of the cluster into an empty directory.");
        }
    }

    StoreException unwritable(IOException e) {
        return new StoreException("Cannot write to the data directory " + path + ": " + Disk.describe(e) + ".", e);
    }

    /** Holds some of the disk back from now on, so that a backlog can be drained when the rest is full. */
    public void keepReserve() {
        reserve.keep();
    }

    @Override
    public long freeBytes() {
        return reserve.freeBytes();
    }

    public long totalBytes() {
        return path.toFile().getTotalSpace();
    }

    @Override
    public void close() {
        reserve.close();
        try {
            lock.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
