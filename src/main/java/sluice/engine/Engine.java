package sluice.engine;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import sluice.engine.admin.AuditAdmin;
import sluice.engine.admin.Backups;
import sluice.engine.admin.BanAdmin;
import sluice.engine.admin.DeadLetterAdmin;
import sluice.engine.admin.DiskStats;
import sluice.engine.admin.GroupAdmin;
import sluice.engine.admin.LimitAdmin;
import sluice.engine.admin.Previews;
import sluice.engine.admin.QueueAdmin;
import sluice.engine.admin.ResetAdmin;
import sluice.engine.admin.ScheduleAdmin;
import sluice.engine.client.Clients;
import sluice.engine.consume.Consumers;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.MetadataCache;
import sluice.engine.publish.IdempotencyKeys;
import sluice.engine.publish.Publisher;
import sluice.engine.reconcile.Declarations;
import sluice.engine.reconcile.Reconciler;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Partial;
import sluice.engine.rpc.PartitionSync;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.Scheduler;
import sluice.engine.runtime.Shard;
import sluice.engine.runtime.SystemScheduler;
import sluice.engine.state.EngineSettings;
import sluice.memory.MemoryBudget;
import sluice.memory.MemoryUsage;
import sluice.setting.ThrottledLog;
import sluice.store.Store;
import sluice.store.StoreException;

/** The server without its network: its shards, and the parts through which the edges talk to them. */
public final class Engine implements AutoCloseable {
    private record ReadMemory() implements ShardRequest<List<MemoryUsage>> {
        @Override
        public CompletableFuture<List<MemoryUsage>> handle(LocalShard shard) {
            return CompletableFuture.completedFuture(
                    shard.environment().memory().usage());
        }
    }

    final CatalogController controller;
    private final EngineSettings settings;
    private final MemoryBudget memory = MemoryBudget.ofThisProcess();
    private final Shards shards;
    private final Consumers consumers;
    private final Publisher publisher;
    private final ShardManager shardManager;
    private volatile Set<String> sinkNames = Set.of();

    private Engine(int count, boolean clustered, LongSupplier freeBytes, EngineSettings settings, Scheduler scheduler) {
        this.settings = settings;
        shards = new Shards(
                count, clustered, new MetadataCache(count, this::catalogChanged), scheduler, this::ownerLost);
        consumers = new Consumers(shards);
        publisher = new Publisher(shards, memory);
        controller = new CatalogController(shards, new ThrottledLog(settings.monotonic()));
        shardManager = new ShardManager(this, freeBytes);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // nothing waits for consumers to follow a new catalog
    private void catalogChanged() {
        consumers.recheck();
        shards.here().forEach(shard -> shard.partitions().catalogChanged());
    }

    private void ownerLost(int shard) {
        consumers.ownerLost(shard);
    }

    /**
     * With all its shards in this process.
     *
     * @param stores opens a shard's store, and again after each failure
     * @throws StoreException if a store cannot be opened
     */
    public static Engine open(int shards, IntFunction<Store> stores, LongSupplier freeBytes, EngineSettings settings) {
        Engine engine = new Engine(shards, false, freeBytes, settings, SystemScheduler.INSTANCE);
        try {
            IntStream.range(0, shards).forEach(shard -> engine.shardManager.open(shard, 0, () -> stores.apply(shard)));
        } catch (RuntimeException e) {
            engine.close();
            throw e;
        }
        engine.shardManager
                .fetchMetadata()
                .thenCompose(fetched -> PartitionSync.completeAll(engine.shards))
                .join();
        IntStream.range(0, shards).forEach(engine.shardManager::admitClients);
        return engine;
    }

    /** For a node of a cluster, which is told through {@link #shardManager} where each shard is. */
    public static Engine ofNode(int shards, LongSupplier freeBytes, EngineSettings settings, Scheduler scheduler) {
        return new Engine(shards, true, freeBytes, settings, scheduler);
    }

    public EngineSettings settings() {
        return settings;
    }

    public ShardManager shardManager() {
        return shardManager;
    }

    public Shards shards() {
        return shards;
    }

    /**
     * The first shard, for what runs only where that is.
     *
     * @throws Refusal if it is not in this process
     */
    public Shard shard() {
        return shards.get(Shards.FIRST).runtime();
    }

    /** Whether every shard in this process takes requests. */
    public boolean isWorking() {
        return shards.here().allMatch(shard -> shard.runtime().outage() == null);
    }

    public CompletableFuture<Partial<SortedMap<Integer, DiskStats>>> disks() {
        return shards.gather(new DiskStats.Look());
    }

    public MemoryBudget memory() {
        return memory;
    }

    /** The pools of each shard's node. */
    public CompletableFuture<Partial<SortedMap<Integer, List<MemoryUsage>>>> memoryUsage() {
        return shards.gather(new ReadMemory());
    }

    public Catalog catalog() {
        return shards.catalog();
    }

    public Publisher publisher() {
        return publisher;
    }

    public Consumers consumers() {
        return consumers;
    }

    public Clients clients() {
        return new Clients(shards, publisher);
    }

    public QueueAdmin queues() {
        return new QueueAdmin(controller);
    }

    public GroupAdmin groups() {
        return new GroupAdmin(controller, sinkNames);
    }

    public ResetAdmin resets() {
        return new ResetAdmin(shards);
    }

    public BanAdmin bans() {
        return new BanAdmin(shards);
    }

    public LimitAdmin limits() {
        return new LimitAdmin(controller);
    }

    public DeadLetterAdmin deadLetters() {
        return new DeadLetterAdmin(shards);
    }

    public ScheduleAdmin scheduled() {
        return new ScheduleAdmin(shards);
    }

    public IdempotencyKeys idempotencyKeys() {
        return new IdempotencyKeys(shards);
    }

    public Previews previews() {
        return new Previews(shards, sinkNames);
    }

    public AuditAdmin audit() {
        return new AuditAdmin(shards);
    }

    public Backups backups() {
        return new Backups(shards);
    }

    /** Applies the config file's queues, as {@link Reconciler#apply} does. */
    public CompletableFuture<Optional<Reconciler.Interruption>> reload(Declarations declarations) {
        return noteSinks(declarations, Reconciler.apply(declarations, controller));
    }

    /** As {@link #reload}, for a start, which an interruption fails. */
    public CompletableFuture<Void> declare(Declarations declarations) {
        return reload(declarations).thenAccept(Engine::failIfInterrupted);
    }

    /** As {@link #declare}, unless a file has been applied before. A cluster then keeps that one until a reload. */
    public CompletableFuture<Void> declareIfFirst(Declarations declarations) {
        return noteSinks(declarations, Reconciler.applyIfFirst(declarations, controller))
                .thenAccept(Engine::failIfInterrupted);
    }

    private static void failIfInterrupted(Optional<Reconciler.Interruption> interruption) {
        if (interruption.isPresent()) {
            throw interruption.get().cause();
        }
    }

    private CompletableFuture<Optional<Reconciler.Interruption>> noteSinks(
            Declarations declarations, CompletableFuture<Optional<Reconciler.Interruption>> applying) {
        return applying.thenApply(interruption -> {
            if (interruption.map(Reconciler.Interruption::stored).orElse(true)) {
                sinkNames = declarations.sinkNames();
            }
            return interruption;
        });
    }

    @Override
    public void close() {
        shardManager.closeAll().join();
    }
}
