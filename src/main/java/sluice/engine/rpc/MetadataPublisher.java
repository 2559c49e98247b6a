package sluice.engine.rpc;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.BanList;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.MetadataCache;
import sluice.engine.metadata.Versioned;
import sluice.engine.runtime.RetryingTask;
import sluice.engine.state.LocalSubscribers;
import sluice.session.Interest;
import sluice.setting.Refusal;

/**
 * Tells the owner of every shard what this shard's queues are, what its subscribers want and, from the first shard, who is banned. A node routes messages only
 * while it owns a shard, and fetches everything when it gains one, so no node routes by less than has been announced.
 */
public final class MetadataPublisher {
    /** @param bans null from every shard but the first */
    record Latest(
            Versioned<Catalog.OfShard> queues,
            Versioned<Interest> interest,
            @Nullable Versioned<BanList> bans) {}

    record Fetch() implements ShardRequest<Latest> {
        @Override
        public CompletableFuture<Latest> handle(LocalShard shard) {
            MetadataPublisher own = shard.announcer();
            return shard.runtime().confirmed().thenApply(current -> new Latest(own.queues(), own.interest(), own.bans));
        }
    }

    /** Gives the shard's queues, unless they are of the version that the sender has. */
    private record FetchQueues(List<List<Long>> known) implements ShardRequest<List<Versioned<Catalog.OfShard>>> {
        @Override
        public CompletableFuture<List<Versioned<Catalog.OfShard>>> handle(LocalShard shard) {
            return shard.runtime()
                    .confirmed()
                    .thenApply(current -> Stream.of(shard.announcer().queues())
                            .filter(latest ->
                                    !List.of(latest.epoch(), latest.version()).equals(known.get(shard.number())))
                            .toList());
        }
    }

    /** Only the true owner answers, so an update cannot end at a node that has been replaced. */
    private record UpdateQueues(Versioned<Catalog.OfShard> update) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            shard.announcer().cache.learnQueues(update);
            return shard.runtime().confirmed();
        }
    }

    private record UpdateInterest(Versioned<Interest> update) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            shard.announcer().cache.learnInterest(update);
            return shard.runtime().confirmed();
        }
    }

    private record UpdateBans(Versioned<BanList> update) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            learnBans(shard.announcer().shards, update);
            return shard.runtime().confirmed();
        }
    }

    private static final long PATIENCE_MS = 20_000;

    private final int shard;
    final long epoch;
    final Shards shards;
    final MetadataCache cache;
    private final LocalSubscribers subscribers;
    private final List<RetryingTask> queueUpdates = new ArrayList<>();
    private final List<RetryingTask> interestUpdates = new ArrayList<>();
    private final List<RetryingTask> banUpdates = new ArrayList<>();
    private final AtomicBoolean interestIsStale = new AtomicBoolean(true);
    private volatile @Nullable Versioned<Catalog.OfShard> queues;
    private volatile @Nullable Versioned<BanList> bans;
    private @Nullable Versioned<Interest> interest;

    public MetadataPublisher(int shard, long epoch, Shards shards) {
        this.shard = shard;
        this.epoch = epoch;
        this.shards = shards;
        cache = shards.metadata();
        subscribers = new LocalSubscribers(shards.count(), this::interestChanged);
        // The shards of a single server share their cache, so there it is enough to tell one.
        for (int other : shards.isClustered() ? shards.numbers() : List.of(shard)) {
            queueUpdates.add(new RetryingTask(
                    () -> shards.send(other, new UpdateQueues(queues())), shards.scheduler(), shards.background()));
            banUpdates.add(new RetryingTask(
                    () -> shards.send(other, new UpdateBans(requireNonNull(bans))),
                    shards.scheduler(),
                    shards.background()));
            interestUpdates.add(new RetryingTask(
                    () -> shards.send(other, new UpdateInterest(interest())), shards.scheduler(), shards.background()));
        }
    }

    /** Asks every shard for its queues and subscribers, and puts them into this node's cache. */
    public static CompletableFuture<Void> fetchAll(Shards shards) {
        return fetch(shards, shards.numbers());
    }

    /** Completes once this node's catalog has every change made so far. A node without a shard is told of none, so it asks. */
    public static CompletableFuture<Void> refreshCatalog(Shards shards) {
        return shards.servesAny()
                ? CompletableFuture.completedFuture(null)
                : shards.gather(new FetchQueues(shards.metadata().queueVersions()))
                        .thenAccept(found -> found.value().values().stream()
                                .flatMap(List::stream)
                                .forEach(shards.metadata()::learnQueues));
    }

    static CompletableFuture<Void> fetch(Shards shards, List<Integer> from) {
        return shards.sendTo(from, new Fetch())
                .thenAccept(all -> all.forEach(latest -> {
                    shards.metadata().learnQueues(latest.queues());
                    shards.metadata().learnInterest(latest.interest());
                    if (latest.bans() != null) {
                        learnBans(shards, latest.bans());
                    }
                }));
    }

    private static void learnBans(Shards shards, Versioned<BanList> update) {
        shards.metadata().learnBans(update);
        shards.here().forEach(shard -> shard.clients().disconnectBanned());
    }

    /** The subscriptions whose changes this announces. */
    public LocalSubscribers subscribers() {
        return subscribers;
    }

    /** To be called once the change is committed. */
    public void queuesChanged(Catalog.OfShard part) {
        Versioned<Catalog.OfShard> update = new Versioned<>(shard, epoch, cache.nextVersion(), part);
        queues = update;
        cache.learnQueues(update);
        queueUpdates.forEach(RetryingTask::request);
    }

    /** To be called once the change is committed. */
    public void bansChanged(BanList list) {
        bans = new Versioned<>(shard, epoch, cache.nextVersion(), list);
        banUpdates.forEach(RetryingTask::request);
    }

    /** Completes once every node goes by the bans so far. */
    public CompletableFuture<Void> bansAreKnown() {
        return known(banUpdates);
    }

    private void interestChanged() {
        interestIsStale.set(true);
        interestUpdates.forEach(RetryingTask::request);
    }

    /** @param everywhere false if only the first shard's owner needs to know */
    CompletableFuture<Void> queuesAreKnown(boolean everywhere) {
        return known(everywhere ? queueUpdates : queueUpdates.subList(0, 1));
    }

    /** Completes once every node sends this shard the messages that its subscriptions so far match. */
    public CompletableFuture<Void> interestIsKnown() {
        return known(interestUpdates);
    }

    private CompletableFuture<Void> known(List<RetryingTask> updates) {
        CompletableFuture<?> all =
                CompletableFuture.allOf(updates.stream().map(RetryingTask::done).toArray(CompletableFuture<?>[]::new));
        return shards.scheduler().within(PATIENCE_MS, all).thenAccept(inTime -> {
            if (!inTime) {
                throw new Refusal(
                        Refusal.Code.SERVICE_UNAVAILABLE,
                        "The change is made, but not every shard's owner has heard of it yet. See: sluice cluster");
            }
        });
    }

    private Versioned<Catalog.OfShard> queues() {
        return requireNonNull(queues);
    }

    private synchronized Versioned<Interest> interest() {
        if (interestIsStale.getAndSet(false) || interest == null) {
            interest = new Versioned<>(shard, epoch, cache.nextVersion(), subscribers.interest());
        }
        return interest;
    }

    public void close() {
        queueUpdates.forEach(RetryingTask::close);
        interestUpdates.forEach(RetryingTask::close);
        banUpdates.forEach(RetryingTask::close);
    }
}
