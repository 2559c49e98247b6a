package sluice.engine.admin;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.SystemScheduler;
import sluice.engine.state.ShardState;
import sluice.setting.Json;
import sluice.setting.Refusal;
import sluice.store.BackupWriter;
import sluice.store.Snapshot;
import sluice.store.Store;
import sluice.store.StoreException;

/** Copies each shard in turn, from wherever it is, a piece at a time. */
public final class Backups {
    private record Begin(long backup, String actor) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            return shard.ask(this::noted)
                    .thenCompose(store -> onDisk(() -> {
                        shard.snapshots().begin(backup, store);
                        return null;
                    }));
        }

        private Store noted(ShardState state) {
            if (state.context().shardId().shard() == Shards.FIRST) {
                state.audit().add(actor, "backup", "", "", Json.object());
            }
            return state.store();
        }
    }

    private record Next(long backup) implements ShardRequest<List<Snapshot.Piece>> {
        @Override
        public CompletableFuture<List<Snapshot.Piece>> handle(LocalShard shard) {
            return onDisk(() -> shard.snapshots().next(backup));
        }
    }

    private record End(long backup) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            return onDisk(() -> {
                shard.snapshots().end(backup);
                return null;
            });
        }
    }

    private interface Step<R> {
        @Nullable
        R take() throws IOException;
    }

    private static final Executor THREAD = SystemScheduler.INSTANCE.executor("sluice-snapshot");

    private final Shards shards;

    public Backups(Shards shards) {
        this.shards = shards;
    }

    /**
     * Blocks until it has written a whole {@link Backup}.
     *
     * @throws CompletionException with a {@link Refusal}, if a shard cannot be read
     */
    public void writeTo(OutputStream out, String actor) throws IOException {
        long backup = ThreadLocalRandom.current().nextLong();
        BackupWriter writer = new BackupWriter(out, shards.count());
        for (int shard = 0; shard < shards.count(); shard++) {
            shards.send(shard, new Begin(backup, actor)).join();
            try {
                for (Snapshot.Piece piece = next(shard, backup); piece != null; piece = next(shard, backup)) {
                    writer.add(shard, piece);
                }
            } finally {
                shards.send(shard, new End(backup))
                        .exceptionally(endsByItself -> null)
                        .join();
            }
        }
        writer.finish();
    }

    private Snapshot.@Nullable Piece next(int shard, long backup) {
        return shards.send(shard, new Next(backup)).join().stream().findAny().orElse(null);
    }

    private static <R> CompletableFuture<R> onDisk(Step<R> step) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return step.take();
                    } catch (IOException | StoreException e) {
                        throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, String.valueOf(e.getMessage()));
                    }
                },
                THREAD);
    }
}
