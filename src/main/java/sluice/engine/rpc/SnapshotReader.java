package sluice.engine.rpc;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.store.Snapshot;
import sluice.store.Store;

/** The snapshot of a shard that a backup is reading. It goes if the reader does, since it keeps deleted files on disk. */
public final class SnapshotReader {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotReader.class);
    /** Longer than a client may stall. */
    private static final long IDLE_SECONDS = 120;

    private @Nullable Snapshot snapshot;
    private long backup;
    private CompletableFuture<Void> heard = new CompletableFuture<>();

    /** Blocks. */
    public synchronized void begin(long number, Store store) {
        close();
        snapshot = store.snapshot();
        backup = number;
        expectMore();
    }

    /** Blocks. Empty after the last. */
    public synchronized List<Snapshot.Piece> next(long number) throws IOException {
        if (snapshot == null || number != backup) {
            throw new IOException("Another backup has begun, or the shard has moved.");
        }
        expectMore();
        return Stream.ofNullable(snapshot.next()).toList();
    }

    public synchronized void end(long number) {
        if (number == backup) {
            close();
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // closing reports its own failure
    private void expectMore() {
        heard.complete(null);
        heard = new CompletableFuture<Void>().orTimeout(IDLE_SECONDS, TimeUnit.SECONDS);
        long number = backup;
        heard.exceptionallyAsync(silence -> {
            end(number);
            return null;
        });
    }

    public synchronized void close() {
        heard.complete(null);
        try {
            if (snapshot != null) {
                snapshot.close();
            }
        } catch (IOException e) {
            LOG.warn("backup_snapshot_left It goes at the next start: {}", e.toString());
        }
        snapshot = null;
    }
}
