package sluice.engine.metadata;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.message.ClientEvent;
import sluice.record.ShardId;
import sluice.session.Interest;

/** What this process knows of every shard's queues and subscribers, and of the bans: the latest version of each. Safe on any thread. */
public final class MetadataCache {
    private final List<Versioned<Catalog.OfShard>> queues = new ArrayList<>();
    private final List<Versioned<Interest>> interests = new ArrayList<>();
    private final AtomicLong versions = new AtomicLong();
    private final Runnable onCatalogChange;
    private volatile Catalog catalog;
    private volatile SubscriberIndex subscribers;
    private volatile Versioned<BanList> bans = new Versioned<>(ShardId.FIRST, 0, 0, BanList.EMPTY);
    private volatile Set<ClientEvent> wantedEvents = Set.of();

    public MetadataCache(int shards, Runnable onCatalogChange) {
        this.onCatalogChange = onCatalogChange;
        for (int shard = 0; shard < shards; shard++) {
            queues.add(new Versioned<>(shard, 0, 0, Catalog.OfShard.EMPTY));
            interests.add(new Versioned<>(shard, 0, 0, Interest.NONE));
        }
        catalog = new Catalog(contents(queues));
        subscribers = new SubscriberIndex(contents(interests), null);
    }

    public Catalog catalog() {
        return catalog;
    }

    public SubscriberIndex subscribers() {
        return subscribers;
    }

    public BanList bans() {
        return bans.content();
    }

    /** Those that a queue or a subscriber may take. */
    public Set<ClientEvent> wantedEvents() {
        return wantedEvents;
    }

    private synchronized void findWantedEvents() {
        wantedEvents = Stream.of(ClientEvent.values())
                .filter(event -> !catalog.route(event.topic()).isEmpty()
                        || !subscribers.shardsFor(event.topic()).isEmpty()
                        || !subscribers.sharesFor(event.topic(), catalog).isEmpty())
                .collect(Collectors.toUnmodifiableSet());
    }

    public synchronized void learnBans(Versioned<BanList> update) {
        if (update.isNewerThan(bans)) {
            bans = update;
        }
    }

    /** Of the latest owner of a shard that this process has heard of. */
    public long epochOf(int shard) {
        synchronized (queues) {
            return queues.get(shard).epoch();
        }
    }

    /** By shard, the epoch and the version of the queues that this process knows. */
    public List<List<Long>> queueVersions() {
        synchronized (queues) {
            return queues.stream()
                    .map(each -> List.of(each.epoch(), each.version()))
                    .toList();
        }
    }

    public long nextVersion() {
        return versions.incrementAndGet();
    }

    public void learnQueues(Versioned<Catalog.OfShard> update) {
        synchronized (queues) {
            if (!replace(queues, update)) {
                return;
            }
            catalog = new Catalog(contents(queues));
            findWantedEvents();
        }
        onCatalogChange.run();
    }

    public void learnInterest(Versioned<Interest> update) {
        synchronized (interests) {
            if (replace(interests, update)) {
                subscribers = new SubscriberIndex(contents(interests), subscribers);
                findWantedEvents();
            }
        }
    }

    private static <T> boolean replace(List<Versioned<T>> byShard, Versioned<T> update) {
        boolean newer = update.isNewerThan(byShard.get(update.shard()));
        if (newer) {
            byShard.set(update.shard(), update);
        }
        return newer;
    }

    private static <T> List<T> contents(List<Versioned<T>> byShard) {
        return byShard.stream().map(Versioned::content).toList();
    }
}
