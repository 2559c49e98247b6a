package sluice.sink;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.spec.GroupSpec;

/** A sink's place among one group's consumers, in the part of its queue that is in one shard. Gathers deliveries into batches, by size, bytes and linger. */
@SuppressWarnings("FutureReturnValueIgnored") // a write reports its own failures
final class SinkConsumer implements Consumer {
    private static final long MAX_BATCH_BYTES = 4 << 20;

    final QueueAddress.ByName address;
    final int shard;
    final Sink sink;
    private final Engine engine;
    private final ScheduledExecutorService timer;
    private final AtomicInteger unfinishedBatches = new AtomicInteger();
    private final CompletableFuture<Void> detached = new CompletableFuture<>();
    private final CompletableFuture<Void> finished = new CompletableFuture<>();
    private List<Delivery> gathered = new ArrayList<>();
    private long gatheredBytes;
    private boolean batched;
    private @Nullable Future<?> linger;
    private volatile boolean stopped;
    private volatile boolean finishing;

    SinkConsumer(QueueAddress.ByName address, int shard, Sink sink, Engine engine, ScheduledExecutorService timer) {
        this.address = address;
        this.shard = shard;
        this.sink = sink;
        this.engine = engine;
        this.timer = timer;
    }

    void subscribe() {
        SinkSpec spec = sink.spec();
        ConsumerProfile profile = new ConsumerProfile(
                spec.name,
                spec.destination.target(),
                ConsumerProfile.Type.SINK,
                GroupSpec.MAX_INFLIGHT,
                ConsumerProfile.UNLIMITED);
        engine.consumers()
                .subscribe(
                        this,
                        address,
                        profile,
                        filter -> true,
                        part -> part == shard && engine.shards().find(part) != null)
                .exceptionally(refused -> {
                    stop();
                    return null;
                });
    }

    @Override
    public synchronized void deliver(List<Delivery> deliveries) {
        if (finishing) {
            return;
        }
        GroupSpec group = group();
        // The group may have been pointed elsewhere since Sinks last looked.
        if (stopped || group == null || !sink.spec().name.equals(group.sink())) {
            stop();
            return;
        }
        batched = group.batch().size() > 1;
        int size = sink.spec().destination.takesBatches() ? group.batch().size() : 1;
        for (Delivery delivery : deliveries) {
            gather(delivery);
            if (gathered.size() >= size || gatheredBytes >= MAX_BATCH_BYTES) {
                flush();
            }
        }
        if (!gathered.isEmpty() && linger == null) {
            linger = timer.schedule(this::flush, group.batch().lingerMs(), TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public void dropped(String reason) {
        stop();
    }

    private @Nullable GroupSpec group() {
        Catalog.Entry queue = engine.catalog().find(address.queue());
        return queue == null ? null : queue.group(address.group());
    }

    private void gather(Delivery delivery) {
        gathered.add(delivery);
        gatheredBytes += delivery.stored().message().weight();
    }

    private synchronized void flush() {

        List<Delivery> batch = takeGathered();
        if (!batch.isEmpty()) {
            Map<Integer, Long> bytesByPart = batch.stream()
                    .collect(Collectors.groupingBy(
                            delivery -> delivery.receipt().queueId(),
                            Collectors.summingLong(delivery -> delivery.memoryBytes(true))));
            unfinishedBatches.incrementAndGet();
            sink.write(address.group(), batch, batched).whenComplete((done, failure) -> {
                bytesByPart.forEach((part, bytes) -> engine.consumers().written(this, part, bytes));
                unfinishedBatches.decrementAndGet();
                detachIfDone();
            });
        }
    }

    private List<Delivery> takeGathered() {
        if (linger != null) {
            linger.cancel(false);
            linger = null;
        }
        List<Delivery> batch = gathered;
        gathered = new ArrayList<>();
        gatheredBytes = 0;
        return batch;
    }

    /** Writes nothing more. Once the batches under way are settled, it gives the rest back to the group. */
    synchronized void stop() {
        if (!stopped) {
            stopped = true;

            takeGathered();
            detachIfDone();
        }
    }

    /**
     * For a shard that is being handed over: writes nothing more, and completes once the batches under way are settled. It stays
     * attached, so that the group does not look abandoned, and its leases end with the shard.
     */
    synchronized CompletableFuture<Void> finish() {
        finishing = true;
        takeGathered();
        detachIfDone();
        return finished;
    }

    boolean isStopped() {
        return stopped;
    }

    private void detachIfDone() {
        if (finishing && unfinishedBatches.get() == 0) {
            finished.complete(null);
        }
        if (stopped && unfinishedBatches.get() == 0) {
            engine.consumers().unsubscribe(this, false);
            detached.complete(null);
        }
    }

    CompletableFuture<Void> detached() {
        return detached;
    }
}
