package sluice.engine.consume;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Receipt;
import sluice.queue.log.Lane;
import sluice.queue.partition.Division;
import sluice.setting.Refusal;

/**
 * One pull, which takes up to its maximum from all the parts of a queue together. It asks them what they have, takes from
 * the most urgent, and if there is nothing, waits until one of them has a message. Safe on any thread.
 */
@SuppressWarnings("FutureReturnValueIgnored") // every stage ends in the reply
final class Pull {
    /** Gives the ready messages of each priority. */
    private record CountReady(String queue, String group, String name, String address)
            implements StateRequest<List<Long>> {
        @Override
        public List<Long> run(ShardState state) {
            return state.queues().group(queue, group).readyFor(name, address);
        }
    }

    /** With a maximum of 0 it only waits for a message to be there. */
    private record Take(ConsumerRef ref, String queue, String group, String name, String address, int max, long waitMs)
            implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().group(queue, group).pull(ref, name, address, max, waitMs);
            return null;
        }
    }

    private record Cancel(ConsumerRef ref, String queue, String group) implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().group(queue, group).cancelPull(ref);
            return null;
        }
    }

    private record Ended(ConsumerRef ref) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            state.context().accounts().close(ref);
        }
    }

    private final class FromPart implements Consumer {
        final CompletableFuture<List<Delivery>> answer = new CompletableFuture<>();

        @Override
        public void deliver(List<Delivery> deliveries) {
            if (!answer.complete(deliveries)) {
                giveBack(deliveries);
            }
        }

        @Override
        public void dropped(String reason) {
            answer.completeExceptionally(new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, reason));
        }
    }

    /** A waiting pull starts over this often, to find parts that have come back or been added. */
    private static final long LONGEST_WATCH_MS = 1000;

    /** Cancelling it withdraws the pull. */
    final CompletableFuture<List<Delivery>> reply = new CompletableFuture<>();

    private final Shards shards;
    private final ConsumerRegistry registry;
    private final CountReady asker;
    private final int max;
    private final long startNs;
    private final long waitMs;
    private final CompletableFuture<?> used;
    private final Set<FromPart> underWay = ConcurrentHashMap.newKeySet();

    /** @param used the deliveries are charged to the memory budget until this completes */
    Pull(
            Shards shards,
            ConsumerRegistry registry,
            QueueAddress.ByName from,
            String name,
            String address,
            int max,
            long waitMs,
            CompletableFuture<?> used) {
        this.shards = shards;
        this.registry = registry;
        this.max = max;
        this.waitMs = waitMs;
        this.used = used;
        asker = new CountReady(from.queue(), from.group(), name, address);
        startNs = shards.scheduler().nanoTime();
        reply.whenComplete((deliveries, failure) -> underWay.forEach(part -> part.answer.cancel(false)));
    }

    /** A lone part has nothing to be compared with, so it is given the whole pull at once. */
    void attempt() {
        Parts parts = shards.partsOf(asker.queue());
        if (parts.numbers().size() == 1) {
            take(parts.numbers().get(0), max, Math.max(0, leftMs())).whenComplete((deliveries, failure) -> {
                if (failure == null
                        && deliveries.isEmpty()
                        && shards.partsOf(asker.queue()).numbers().size() > 1) {
                    attempt();
                } else {
                    end(deliveries, failure);
                }
            });
            return;
        }
        parts.available(Parts.BRIEFLY_MS / 2, part -> asker)
                .thenCompose(ready -> takeFrom(ready).thenAccept(deliveries -> {
                    if (deliveries.isEmpty() && leftMs() > 0) {
                        watch(ready.keySet());
                    } else {
                        end(deliveries, null);
                    }
                }))
                .exceptionally(failure -> {
                    reply.completeExceptionally(failure);
                    return null;
                });
    }

    private long leftMs() {
        return waitMs - TimeUnit.NANOSECONDS.toMillis(shards.scheduler().nanoTime() - startNs);
    }

    private void end(List<Delivery> deliveries, @Nullable Throwable failure) {
        if (failure != null) {
            reply.completeExceptionally(failure);
        } else if (!reply.complete(deliveries)) {
            giveBack(deliveries);
        }
    }

    /** A part's messages may all be held back, so those that were not asked are tried if nothing comes. */
    private CompletableFuture<List<Delivery>> takeFrom(Map<Integer, List<Long>> ready) {
        List<Integer> parts = List.copyOf(ready.keySet());
        List<List<Long>> counts = List.copyOf(ready.values());
        int turn = new SplittableRandom(shards.scheduler().nanoTime()).nextInt(Math.max(1, parts.size()));
        long[] quotas = new long[parts.size()];
        for (int rank = 0; rank <= Lane.LEAST_URGENT - Lane.MOST_URGENT; rank++) {
            int at = rank;
            long[] shares = Division.fairly(
                    max - LongStream.of(quotas).sum(),
                    counts.stream().mapToLong(each -> each.get(at)).toArray(),
                    turn);
            Arrays.setAll(quotas, part -> quotas[part] + shares[part]);
        }
        Map<Integer, List<Long>> rest = new TreeMap<>(ready);
        List<CompletableFuture<List<Delivery>>> answers = new ArrayList<>();
        for (int part = 0; part < quotas.length; part++) {
            if (quotas[part] > 0) {
                rest.remove(parts.get(part));
                answers.add(take(parts.get(part), (int) quotas[part], 0).exceptionally(away -> List.of()));
            }
        }
        return Shards.all(answers).thenCompose(all -> {
            List<Delivery> deliveries = all.stream()
                    .flatMap(List::stream)
                    .sorted(Comparator.comparingInt(
                            delivery -> delivery.stored().lane().priority()))
                    .toList();
            all.forEach(ofPart -> tellOfTheRest(ofPart, deliveries.size() - ofPart.size()));
            return deliveries.isEmpty() && !answers.isEmpty()
                    ? takeFrom(rest)
                    : CompletableFuture.completedFuture(deliveries);
        });
    }

    /** The puller answers all together, so a part's deliveries take as long as the whole batch. */
    private void tellOfTheRest(List<Delivery> ofPart, int rest) {
        if (!ofPart.isEmpty() && rest > 0) {
            Receipt first = ofPart.get(0).receipt();
            shards.tell(shards.ofId(first.queueId()), new HeldDeliveries.Held(first, ofPart.size(), 0, rest));
        }
    }

    private void watch(Set<Integer> parts) {
        List<CompletableFuture<List<Delivery>>> watches = parts.stream()
                .map(shard -> take(shard, 0, Math.min(leftMs(), LONGEST_WATCH_MS)))
                .toList();
        CompletableFuture.anyOf(watches.toArray(CompletableFuture<?>[]::new))
                .whenCompleteAsync(
                        (woken, failure) -> {
                            watches.forEach(watch -> watch.cancel(false));
                            if (!reply.isDone()) {
                                attempt();
                            }
                        },
                        shards.background());
    }

    private CompletableFuture<List<Delivery>> take(int shard, int most, long withinMs) {
        FromPart part = new FromPart();
        ConsumerRef ref = registry.open(part, shard, lost -> false);
        underWay.add(part);
        shards.send(shard, new Take(ref, asker.queue(), asker.group(), asker.name(), asker.address(), most, withinMs))
                .exceptionally(failure -> {
                    part.answer.completeExceptionally(failure);
                    return null;
                });
        part.answer.whenComplete((deliveries, failure) -> {
            underWay.remove(part);
            registry.close(ref);
            if (part.answer.isCancelled()) {
                shards.send(shard, new Cancel(ref, asker.queue(), asker.group()));
            }
            if (failure == null && !deliveries.isEmpty()) {
                used.whenComplete((done, unused) -> shards.tell(shard, new Ended(ref)));
            } else {
                shards.tell(shard, new Ended(ref));
            }
        });
        if (reply.isDone()) {
            part.answer.cancel(false);
        }
        return part.answer;
    }

    private void giveBack(List<Delivery> deliveries) {
        registry.giveBack(deliveries.stream().map(Delivery::receipt).toList());
    }
}
