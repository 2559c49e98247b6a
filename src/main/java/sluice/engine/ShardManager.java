package sluice.engine;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.consume.ConsumerRef;
import sluice.engine.metadata.BanList;
import sluice.engine.metadata.Catalog;
import sluice.engine.publish.DuePublisher;
import sluice.engine.publish.Publisher;
import sluice.engine.publish.ScheduledPublisher;
import sluice.engine.rpc.GrantPermits;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.MetadataPublisher;
import sluice.engine.rpc.PartitionBalancer;
import sluice.engine.rpc.PartitionSync;
import sluice.engine.rpc.ShardPort;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.SnapshotReader;
import sluice.engine.runtime.Shard;
import sluice.engine.state.ConnectedClients;
import sluice.engine.state.ShardState;
import sluice.message.Message;
import sluice.queue.pacing.PermitRequest;
import sluice.record.ShardId;
import sluice.store.Store;

/** Opens and closes the shards of this process, and learns where the others are. One thread at a time acts on a shard. */
public final class ShardManager {
    /** Answered once the shard takes clients. */
    private record AwaitServing() implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            return shard.clients().opened();
        }
    }

    private record Listener(
            MetadataPublisher announcer,
            DuePublisher wills,
            DuePublisher events,
            ScheduledPublisher scheduled,
            Publisher publisher,
            Shards shards)
            implements ShardState.Listener {
        @Override
        public void queuesChanged(Catalog.OfShard queues) {
            announcer.queuesChanged(queues);
        }

        @Override
        public void willsAreDue() {
            wills.request();
        }

        @Override
        public void clientEventsAreDue() {
            events.request();
        }

        @Override
        public void bansChanged(BanList bans) {
            announcer.bansChanged(bans);
        }

        @Override
        public void scheduledAreDue() {
            scheduled.request();
        }

        @Override
        public void permitsWanted(PermitRequest request) {
            GrantPermits.send(request, shards);
        }

        @Override
        public void roundsWanted(String queue) {
            PartitionBalancer.askForRounds(queue, shards);
        }

        @Override
        public void abandoned(Message.Origin origin) {
            publisher.abandon(origin);
        }
    }

    private static final long DISMISS_WITHIN_MS = 5000;

    private final Engine engine;
    private final Shards shards;
    private final LongSupplier freeBytes;
    private final Map<Integer, ScheduledPublisher> scheduledPublishers = new ConcurrentHashMap<>();
    private volatile Supplier<CompletableFuture<?>> onChange = () -> CompletableFuture.completedFuture(null);

    ShardManager(Engine engine, LongSupplier freeBytes) {
        this.engine = engine;
        this.freeBytes = freeBytes;

        shards = engine.shards();
    }

    /**
     * From here on the shard answers requests, but it takes no clients yet.
     *
     * @param epoch higher than that of any earlier owner
     * @param store opens its store, and again after each failure
     * @return the way to it, for other nodes
     * @throws StoreException if the store cannot be opened
     */
    public ShardPort open(int shard, long epoch, Supplier<Store> store) {
        MetadataPublisher announcer = new MetadataPublisher(shard, epoch, shards);
        DuePublisher wills = engine.publisher().openWills(shard, engine.controller.log());
        DuePublisher events = engine.publisher().openEvents(shard, engine.controller.log());
        ScheduledPublisher scheduled = new ScheduledPublisher(shard, shards, engine.publisher());
        scheduledPublishers.put(shard, scheduled);
        ShardState.Environment environment = new ShardState.Environment(
                new ShardId(shard, shards.count()),
                engine.settings(),
                engine.memory(),
                announcer.subscribers(),
                new ConnectedClients(
                        shards.count(), shards.metadata(), engine.settings().clock()),
                new Listener(announcer, wills, events, scheduled, engine.publisher(), shards));
        try {
            Shard runtime = new Shard(store, freeBytes, environment, shards.scheduler());
            LocalShard local = new LocalShard(
                    runtime,
                    environment,
                    announcer,
                    new SnapshotReader(),
                    new PartitionSync(shard, shards),
                    new PartitionBalancer(shard, shards),
                    engine.controller);
            shards.proxy(shard).setLocal(local);
            local.partitions().catalogChanged();
            resizeBudget();
            tellOfChange();
            return local;
        } catch (RuntimeException e) {
            announcer.close();
            wills.close();
            events.close();
            scheduled.close();
            throw e;
        }
    }

    /** Learns every shard's queues and subscribers. It must succeed between opening a shard and admitting its clients. */
    public CompletableFuture<Void> fetchMetadata() {
        return MetadataPublisher.fetchAll(shards);
    }

    /** Completes once the shard takes clients, wherever it is. */
    public CompletableFuture<?> whenServing(int shard) {
        return shards.send(shard, new AwaitServing());
    }

    /** @param follow called when a shard opens or closes here, and when it begins or ceases to take clients. A handover waits for its future */
    public void whenShardsChange(Supplier<CompletableFuture<?>> follow) {
        onChange = follow;
    }

    public void admitClients(int shard) {
        shards.get(shard).clients().open();
        tellOfChange();
    }

    private void tellOfChange() {
        CompletableFuture<?> unused = onChange.get(); // only a handover waits for it
    }

    /** Completes once the shard's clients, sinks and sources have let go of it, or are overdue. */
    public CompletableFuture<?> dismissClients(int shard) {
        CompletableFuture<?> dismissed = shards.get(shard).clients().dismissAll();
        return shards.scheduler().within(DISMISS_WITHIN_MS, CompletableFuture.allOf(dismissed, onChange.get()));
    }

    /** Completes once the shard has answered what it was asked. What is sent to it from now on waits for a new owner. */
    public CompletableFuture<Void> close(int shard) {
        LocalShard closing = shards.find(shard);
        if (closing == null) {
            return CompletableFuture.completedFuture(null);
        }
        DuePublisher wills = engine.publisher().wills(shard);
        DuePublisher events = engine.publisher().events(shard);
        requireNonNull(scheduledPublishers.get(shard)).close();
        closing.partitions().close();
        closing.balancer().close();
        shards.proxy(shard).setLocal(null);
        tellOfChange();
        return closing.runtime().close().thenRun(() -> {
            resizeBudget();
            closing.clients().close();
            closing.announcer().close();
            closing.snapshots().close();
            wills.close();
            events.close();
        });
    }

    /** @param port the way to the shard's owner on another node; null when that is gone */
    public void reach(int shard, @Nullable ShardPort port) {
        shards.proxy(shard).setRemote(port);
    }

    /** Takes what other nodes deliver to this node's consumers. */
    public ConsumerRef.Receiver receiver() {
        return engine.consumers().receiver();
    }

    private synchronized void resizeBudget() {
        if (shards.isClustered()) {
            engine.memory()
                    .setShareOfShards(Math.max(1.0, (double) shards.here().count()) / shards.count());
        }
    }

    CompletableFuture<?> closeAll() {
        IntStream.range(0, shards.count()).forEach(shard -> shards.proxy(shard).close());
        return Shards.all(
                IntStream.range(0, shards.count()).mapToObj(this::close).toList());
    }
}
