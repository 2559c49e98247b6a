package sluice.cluster.journal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.record.Records;
import sluice.store.Batch;
import sluice.store.BatchFormat;
import sluice.store.Snapshot;
import sluice.store.Store;
import sluice.store.StoreException;

/**
 * One node's time as the owner, as the shard sees it: a store whose commit goes to Kafka first, and then to the replica.
 * The first failure ends it, as the write may yet land; the node learns the truth by following the journal again.
 */
public final class JournaledStore implements Store {
    /** Well within the time for which Kafka waits before it gives a silent owner's shard away. */
    private static final long TRUSTED_NS = TimeUnit.SECONDS.toNanos(2);

    private final Appender appender;
    private final ReplicaStore replica;
    private final LongSupplier nanoTime;
    /** Fair, so that a checkpoint and the shard take turns. */
    private final ReentrantLock writing = new ReentrantLock(true);

    private final CompletableFuture<String> ended = new CompletableFuture<>();
    private final AtomicLong committedBytes = new AtomicLong();
    private volatile boolean failed;
    private volatile long confirmedAtNs;

    /** The replica must have followed the journal up to the appender's claim. */
    public JournaledStore(Appender appender, ReplicaStore replica, LongSupplier nanoTime) {
        this.nanoTime = nanoTime;
        confirmedAtNs = nanoTime.getAsLong() - TRUSTED_NS;
        this.appender = appender;
        this.replica = replica;
    }

    /** Completes with the reason. */
    public CompletableFuture<String> ended() {
        return ended;
    }

    /** Whether a write has failed, as opposed to the shard having closed its store. */
    public boolean hasFailed() {
        return failed;
    }

    public void end(String reason) {
        if (ended.complete(reason)) {
            appender.close();
        }
    }

    @Override
    public void commit(Batch batch) {
        byte[] payload = BatchFormat.write(batch);
        write(Entry.Type.BATCH, () -> payload, batch);
        committedBytes.addAndGet(batch.bytes());
    }

    /** Of all its batches. */
    long committedBytes() {
        return committedBytes.get();
    }

    /** For a checkpoint's entries. No batch is committed between the making of the payload and its writing. */
    void write(Entry.Type type, Supplier<byte[]> payload) {
        write(type, payload, new Batch());
    }

    private void write(Entry.Type type, Supplier<byte[]> maker, Batch effects) {
        writing.lock();
        try {
            if (!ended.isDone()) {
                long sentAtNs = nanoTime.getAsLong();
                replica.advance(appender.append(type, maker.get(), replica.position()), effects);
                confirmedAtNs = sentAtNs;
                return;
            }
        } catch (StoreException e) {
            end(String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            end("Kafka did not take a write: " + e.getMessage());
        } finally {
            writing.unlock();
        }
        failed = true;
        throw new StoreException(ended.join());
    }

    @Override
    public boolean isCurrent() {
        return nanoTime.getAsLong() - confirmedAtNs < TRUSTED_NS && !ended.isDone();
    }

    /** For the shard, which opens its store again after a failure. */
    public Store open() {
        if (ended.isDone()) {
            throw new StoreException(ended.join());
        }
        return this;
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return replica.store().get(key);
    }

    @Override
    public Cursor cursor(byte[] from, byte[] to) {
        return replica.store().cursor(from, to);
    }

    @Override
    public boolean mayHold(byte[] from, byte[] to) {
        return replica.store().mayHold(from, to);
    }

    @Override
    public Records.@Nullable Entry last(byte[] from, byte[] to) {
        return replica.store().last(from, to);
    }

    @Override
    public @Nullable String damage() {
        return replica.store().damage();
    }

    @Override
    public CompletableFuture<Void> freeDisk() {
        return replica.store().freeDisk();
    }

    @Override
    public Snapshot snapshot() {
        return replica.store().snapshot();
    }

    @Override
    public void close() {
        end("The shard has closed.");
    }
}
