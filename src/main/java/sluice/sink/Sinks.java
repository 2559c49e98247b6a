package sluice.sink;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.LocalShard;
import sluice.queue.QueueAddress;
import sluice.queue.spec.GroupSpec;

/** Runs the configured sinks, and keeps each attached to the groups that name it, in the shards of this process. Safe on any thread. */
@SuppressWarnings("FutureReturnValueIgnored") // retired sinks close by themselves
public final class Sinks implements AutoCloseable {
    /** A group in one part of its queue. */
    private record Feed(QueueAddress.ByName address, int shard) {}

    private static final long FOLLOW_MS = 50;
    private static final long CLOSE_MS = 5000;

    private final Engine engine;
    private final Map<String, Sink> byName = new TreeMap<>();
    private final Map<Feed, SinkConsumer> feeds = new HashMap<>();
    private final ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, task -> {
        Thread thread = new Thread(task, "sluice-sinks");
        thread.setDaemon(true);
        return thread;
    });
    private @Nullable Catalog followed;

    private Sinks(Engine engine) {
        this.engine = engine;
        timer.setRemoveOnCancelPolicy(true);
    }

    /** Waits for no outside system. Close it before the engine. */
    public static Sinks start(SinkSettings settings, Engine engine) {
        Sinks sinks = new Sinks(engine);
        sinks.reload(settings);
        sinks.timer.scheduleWithFixedDelay(sinks::follow, FOLLOW_MS, FOLLOW_MS, TimeUnit.MILLISECONDS);
        return sinks;
    }

    /** Tries every sink at once, and writes nothing. */
    public static List<CheckResult> check(SinkSettings settings) {
        List<CompletableFuture<CheckResult>> checks = new ArrayList<>();
        for (SinkSpec spec : settings.all()) {
            SinkInstance instance = new SinkInstance(spec);
            checks.add(instance.check(true));
            instance.retire();
        }
        return checks.stream().map(CompletableFuture::join).toList();
    }

    /** Changes only the sinks whose settings differ. */
    public synchronized void reload(SinkSettings settings) {
        byName.keySet().stream()
                .filter(name -> !settings.names().contains(name))
                .toList()
                .forEach(this::remove);
        settings.all()
                .forEach(spec -> byName.computeIfAbsent(spec.name, unused -> new Sink(spec, engine))
                        .change(spec));
        followed = null;
        follow();
    }

    /** Attaches to the shards that are open here now. Completes once the batches under way are settled in those that are being handed over. */
    public synchronized CompletableFuture<?> followShards() {
        followed = null;
        follow();
        return CompletableFuture.allOf(feeds.values().stream()
                .filter(feed -> isClosing(feed.shard))
                .map(SinkConsumer::finish)
                .toArray(CompletableFuture[]::new));
    }

    private boolean isClosing(int shard) {
        LocalShard here = engine.shards().find(shard);
        return here != null
                && here.clients().opened().isDone()
                && !here.clients().isOpen();
    }

    /** By name. */
    public synchronized List<SinkStatus> status() {
        return byName.values().stream()
                .map(sink -> sink.status(feedsOf(sink)
                        .map(feed -> feed.address.queue() + "@" + feed.address.group())
                        .distinct()
                        .sorted()
                        .toList()))
                .toList();
    }

    private Stream<SinkConsumer> feedsOf(Sink sink) {
        return feeds.values().stream().filter(feed -> feed.sink.equals(sink));
    }

    private CompletableFuture<Void> remove(String name) {
        Sink sink = requireNonNull(byName.remove(name));
        List<CompletableFuture<Void>> endings = new ArrayList<>();
        feedsOf(sink).forEach(feed -> {
            feed.stop();
            endings.add(feed.detached());
        });
        endings.add(sink.retire());
        return CompletableFuture.allOf(endings.toArray(CompletableFuture[]::new));
    }

    private synchronized void follow() {
        byName.values().forEach(Sink::checkIfDue);
        Catalog catalog = engine.catalog();
        if (!feeds.values().removeIf(SinkConsumer::isStopped) && catalog.equals(followed)) {
            return;
        }
        followed = catalog;
        Map<Feed, Sink> wanted = wanted(catalog);
        feeds.values().stream()
                .filter(feed -> !feed.sink.equals(wanted.get(new Feed(feed.address, feed.shard))))
                .forEach(SinkConsumer::stop);
        feeds.values().removeIf(SinkConsumer::isStopped);
        wanted.forEach((where, sink) -> feeds.computeIfAbsent(where, unused -> {
            SinkConsumer feed = new SinkConsumer(where.address(), where.shard(), sink, engine, timer);
            if (isClosing(where.shard())) {
                feed.finish();
            }
            feed.subscribe();
            return feed;
        }));
    }

    private Map<Feed, Sink> wanted(Catalog catalog) {
        Map<Feed, Sink> wanted = new HashMap<>();
        for (Catalog.Entry queue : catalog.queues()) {
            for (GroupSpec group : queue.groups()) {
                Sink sink = group.sink() == null ? null : byName.get(group.sink());
                if (sink != null) {
                    QueueAddress.ByName address =
                            new QueueAddress.ByName(queue.spec().name(), group.name(), null);
                    queue.shards().stream()
                            .filter(shard -> engine.shards().find(shard) != null)
                            .forEach(shard -> wanted.put(new Feed(address, shard), sink));
                }
            }
        }
        return wanted;
    }

    /** Gives batches under way a few seconds to finish; what is left is delivered again after the next start. */
    @Override
    public void close() {
        CompletableFuture<?>[] endings;
        synchronized (this) {
            feeds.values().forEach(SinkConsumer::stop);
            endings = List.copyOf(byName.keySet()).stream().map(this::remove).toArray(CompletableFuture[]::new);
        }
        timer.shutdownNow();
        CompletableFuture.allOf(endings)
                .completeOnTimeout(null, CLOSE_MS, TimeUnit.MILLISECONDS)
                .join();
    }
}
