package sluice.store;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that holds disk space back for the day when another program fills the disk. Recording an ack and deleting a
 * message both need a write, so with no room at all a backlog could not be drained.
 */
final class DiskReserve implements AutoCloseable {
    static final String FILE = "RESERVE";

    private static final Logger LOG = LoggerFactory.getLogger(DiskReserve.class);

    /** A shard's write-ahead log is freed only once the tables hold its records, so this has room for those. */
    private static final long MAX_BYTES = 128 << 20;

    private static final int PIECE_BYTES = 256 << 10;
    private static final long CHECK_EVERY_MS = 250;

    private final Path directory;
    private final Path file;
    private final long bytes;
    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "sluice-disk-reserve"));

    DiskReserve(Path directory) {
        this.directory = directory;
        file = directory.resolve(FILE);
        bytes = Math.min(MAX_BYTES, directory.toFile().getTotalSpace() / 4);
    }

    /** From now on the file is given up when the disk is full, and written again when there is room. */
    @SuppressWarnings("FutureReturnValueIgnored") // neither task throws
    void keep() {
        thread.scheduleWithFixedDelay(
                () -> {
                    releaseIfFull();
                    refill();
                },
                0,
                CHECK_EVERY_MS,
                TimeUnit.MILLISECONDS);
    }

    /** The reserve never counts as free for new messages, not even while its file is given up or yet to be written. */
    long freeBytes() {
        return Math.max(0, usableBytes() - Math.max(0, bytes - file.toFile().length()));
    }

    synchronized void releaseIfFull() {
        if (usableBytes() < bytes / 2 && file.toFile().delete()) {
            LOG.warn(
                    "disk_reserve_released The disk of {} is full. Consumers go on with the {} MB that were held back;"
                            + " publishes are refused until there is room.",
                    directory,
                    bytes >> 20);
        }
    }

    private void refill() {
        long missing = bytes - file.toFile().length();
        if (missing <= 0 || usableBytes() < missing + bytes) {
            return;
        }
        byte[] piece = new byte[PIECE_BYTES];
        new SplittableRandom().nextBytes(piece); // a file system that compresses would give zeros no space
        try (OutputStream out = Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            for (; missing > 0 && !thread.isShutdown(); missing -= piece.length) {
                out.write(piece);
            }
        } catch (IOException filledMeanwhile) {
            // The next check releases what was written, or writes the rest.
        }
    }

    private long usableBytes() {
        return directory.toFile().getUsableSpace();
    }

    @Override
    public void close() {
        thread.shutdown();
        try {
            thread.awaitTermination(1, TimeUnit.MINUTES);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
