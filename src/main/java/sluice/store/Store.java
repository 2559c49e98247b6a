package sluice.store;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.record.Records;

/** A shard's committed records. Reads come from the shard's thread while the journal commits on another. */
public interface Store extends Journal, AutoCloseable {
    /** Walks a range of keys in order. */
    interface Cursor extends AutoCloseable {
        /** Null at the end. */
        byte @Nullable [] key();

        byte[] value();

        void next();

        void seek(byte[] key);

        @Override
        void close();
    }

    byte @Nullable [] get(byte[] key);

    Cursor cursor(byte[] from, byte[] to);

    /** False only if the range is empty. True also where it would take long to tell, among many deleted records. */
    boolean mayHold(byte[] from, byte[] to);

    Records.@Nullable Entry last(byte[] from, byte[] to);

    /** What the background check of the files has found; null if nothing. Safe on any thread. */
    default @Nullable String damage() {
        return null;
    }

    /** Completes once the disk of all records deleted so far has been given back. */
    CompletableFuture<Void> freeDisk();

    /** Holds every batch committed so far. It waits for the disk, so it is for neither of the shard's threads. */
    Snapshot snapshot();

    @Override
    void close();
}
