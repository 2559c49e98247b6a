package sluice.engine.rpc;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.MetadataCache;
import sluice.engine.runtime.Scheduler;
import sluice.record.ShardId;
import sluice.setting.Refusal;

/** All the shards of a server, here or on other nodes. Only records can be sent, since only they can travel. */
public final class Shards {
    /** It also holds what belongs to the whole server, such as retained messages. */
    public static final int FIRST = ShardId.FIRST;

    /** How long {@link #gather} waits for a shard of a cluster. A handover takes less. */
    public static final long PATIENCE_MS = 3000;

    private final boolean clustered;
    private final List<ShardProxy> proxies;
    private final MetadataCache metadata;
    private final Scheduler scheduler;
    private final Executor background;
    private final Map<Class<?>, Object> provided = new ConcurrentHashMap<>();

    /** @param onOwnerLost hears of a shard whose owner has gone or changed, before anything is sent to the next */
    public Shards(int count, boolean clustered, MetadataCache metadata, Scheduler scheduler, IntConsumer onOwnerLost) {
        this.clustered = clustered;
        this.metadata = metadata;
        this.scheduler = scheduler;
        background = scheduler.executor("sluice-background");
        proxies = IntStream.range(0, count)
                .mapToObj(shard -> new ShardProxy(shard, scheduler, () -> onOwnerLost.accept(shard)))
                .toList();
    }

    public int count() {
        return proxies.size();
    }

    public List<Integer> numbers() {
        return IntStream.range(0, count()).boxed().toList();
    }

    /** Whether other processes can have shards. */
    public boolean isClustered() {
        return clustered;
    }

    public MetadataCache metadata() {
        return metadata;
    }

    public Catalog catalog() {
        return metadata.catalog();
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    /** For short work that belongs on no shard's thread. */
    public Executor background() {
        return background;
    }

    public <R, E extends Record & ShardRequest<R>> CompletableFuture<R> send(int shard, E request) {
        return proxies.get(shard).send(request);
    }

    /** In a cluster, it refuses once it has waited that long. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<R> sendWithin(
            int shard, long patienceMs, E request) {
        return clustered ? proxies.get(shard).sendWithin(patienceMs, request) : send(shard, request);
    }

    public Parts partsOf(String queue) {
        return new Parts(this, catalog().shardsOf(queue));
    }

    /** To its first part. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<R> sendToQueue(String queue, E request) {
        return send(catalog().shardOf(queue), request);
    }

    /** The results are by shard. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<List<R>> sendToAll(E request) {
        return sendTo(numbers(), request);
    }

    public <R, E extends Record & ShardRequest<R>> CompletableFuture<List<R>> sendTo(List<Integer> shards, E request) {
        return all(shards.stream()
                .map(shard -> proxies.get(shard).<R>send(request))
                .toList());
    }

    /**
     * Asks every shard for something that changes nothing, and leaves out those that refuse or are late. The results are
     * by shard. It fails only on a single server none of whose shards answers.
     */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<Partial<SortedMap<Integer, R>>> gather(E request) {
        return gather(numbers(), PATIENCE_MS, request);
    }

    /** As {@link #gather(Record)}, of these shards. */
    public <R, E extends Record & ShardRequest<R>> CompletableFuture<Partial<SortedMap<Integer, R>>> gather(
            List<Integer> shards, long patienceMs, E request) {
        Partial<SortedMap<Integer, R>> found = new Partial<>(new TreeMap<>(), new TreeMap<>());
        List<CompletableFuture<R>> replies = shards.stream()
                .<CompletableFuture<R>>map(shard -> sendWithin(shard, patienceMs, request))
                .toList();
        return all(replies).handle((complete, anyFailure) -> {
            for (int i = 0; i < replies.size(); i++) {
                int shard = shards.get(i);
                try {
                    found.value().put(shard, replies.get(i).join());
                } catch (CompletionException e) {
                    if (!(e.getCause() instanceof Refusal refusal)
                            || (!clustered && found.missing().size() == shards.size() - 1)) {
                        throw e;
                    }
                    found.missing().put(shard, refusal.getMessage());
                }
            }
            return found;
        });
    }

    public <N extends Record & ShardNotice> void tell(int shard, N notice) {
        proxies.get(shard).tell(notice);
    }

    /** Ends when all the parts have, even if one fails. */
    public static <R> CompletableFuture<List<R>> all(List<CompletableFuture<R>> parts) {
        return CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> parts.stream().map(CompletableFuture::join).toList());
    }

    /** The shard of a queue's or a group's id. */
    public int ofId(int id) {
        return ShardId.ofId(id, count());
    }

    public int ofClient(String clientId) {
        return count() == 1 ? FIRST : ShardId.ofClient(clientId, count());
    }

    /** Null unless the shard is in this process. */
    public @Nullable LocalShard find(int shard) {
        return proxies.get(shard).local();
    }

    /** @throws Refusal unless the shard is in this process */
    public LocalShard get(int shard) {
        LocalShard found = find(shard);
        if (found == null) {
            throw Refusal.stopping();
        }
        return found;
    }

    /** Whether a shard takes clients in this process, which then hears of every change to queues and subscribers. */
    public boolean servesAny() {
        return here().anyMatch(shard -> shard.clients().isOpen());
    }

    /** The shards in this process. */
    public Stream<LocalShard> here() {
        return proxies.stream().map(ShardProxy::local).filter(Objects::nonNull);
    }

    /** Lets the requests that arrive in this process reach a part of it that no shard holds, such as HTTP. */
    public <T> void provide(Class<T> type, T part) {
        provided.put(type, part);
    }

    /** Null until it has been provided. */
    public <T> @Nullable T provided(Class<T> type) {
        return type.cast(provided.get(type));
    }

    public ShardProxy proxy(int shard) {
        return proxies.get(shard);
    }
}
