package sluice.engine.consume;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Receipt;
import sluice.queue.delivery.Settlement;
import sluice.setting.Refusal;

/** The one way out: attaches consumers to groups and takes their outcomes. */
public final class Consumers {
    private record Report(List<Settlement> settlements) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            int done = settleSome(state, settlements, state.queues()::settle).size();
            if (done < settlements.size()) {
                state.defer(new Report(settlements.subList(done, settlements.size()))::run);
            }
        }
    }

    private record Settle(String queue, String group, List<Settlement> settlements)
            implements StateRequest<List<Boolean>> {
        @Override
        public List<Boolean> run(ShardState state) {
            int groupId = state.queues().group(queue, group).id();
            return settleSome(
                    state,
                    settlements,
                    each -> each.receipt().groupId() == groupId
                            && state.queues().settle(each));
        }
    }

    private record Pull(ConsumerRef ref, String queue, String group, String name, String address, int max, long waitMs)
            implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().group(queue, group).pull(ref, name, address, max, waitMs);
            return null;
        }
    }

    private record CancelPull(ConsumerRef ref, String queue, String group) implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().group(queue, group).cancelPull(ref);
            return null;
        }
    }

    private record PullEnded(ConsumerRef ref) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            state.context().accounts().close(ref);
        }
    }

    private final Shards shards;
    private final ConsumerRegistry registry;

    private final ConsumerRouter router;

    public Consumers(Shards shards) {
        this.shards = shards;
        registry = new ConsumerRegistry(shards);
        router = new ConsumerRouter(shards, registry);
    }

    /** Takes what shards deliver to this process's consumers. */
    public ConsumerRef.Receiver receiver() {
        return registry;
    }

    /** The shard's owner has changed or is out of reach, so it has forgotten this process's consumers. */
    public void ownerLost(int shard) {
        registry.lost(shard);
    }

    /**
     * Attaches a consumer, now or once its queue exists. The future completes before the first delivery.
     *
     * @param mayRead whether the consumer may see the topics of a queue's filter; called on any thread
     */
    public CompletableFuture<Void> subscribe(
            Consumer consumer, QueueAddress address, ConsumerProfile profile, Predicate<TopicFilter> mayRead) {
        return subscribe(consumer, address, profile, mayRead, shard -> true);
    }

    /**
     * As the other {@code subscribe}, for only some parts of the queue.
     *
     * @param shards whether the consumer wants the part in a shard; asked again at each {@link #recheck}, on any thread
     */
    public CompletableFuture<Void> subscribe(
            Consumer consumer,
            QueueAddress address,
            ConsumerProfile profile,
            Predicate<TopicFilter> mayRead,
            IntPredicate shards) {
        return router.add(consumer, address, profile, mayRead, shards);
    }

    /**
     * Gives what the consumer holds to the others. Deliveries already on their way to it are stale.
     *
     * @param lost whether it went without a word, so that what it held may be to blame
     */
    public void unsubscribe(Consumer consumer, boolean lost) {
        router.remove(consumer, lost);
    }

    /** The queues have changed, or who may read them, so every subscription is looked at again. It never fails. */
    public CompletableFuture<?> recheck() {
        return router.follow();
    }

    /** A consumer has let go of deliveries whose {@link Delivery#memoryBytes} add up to this. With 0, it is still writing one.
     *
     * @param partId the queue id in their receipts
     */
    public void written(Consumer consumer, int partId, long bytes) {
        router.written(consumer, shards.ofId(partId), bytes);
    }

    /** For outcomes that need no answer, such as PUBACKs. A crash may repeat the last 100 ms of them. */
    public void report(List<Settlement> settlements) {
        byShard(settlements).forEach((shard, part) -> shards.tell(shard, new Report(part)));
    }

    private Map<Integer, List<Settlement>> byShard(List<Settlement> settlements) {
        return shards.count() == 1
                ? Map.of(Shards.FIRST, settlements)
                : settlements.stream()
                        .collect(Collectors.groupingBy(
                                each -> shards.ofId(each.receipt().queueId())));
    }

    /** Completes once the outcomes are on disk, with false for each receipt that is stale or of another group. */
    public CompletableFuture<List<Boolean>> settle(String queue, String group, List<Settlement> settlements) {
        return shards.send(shards.catalog().shardOf(queue), new Settle(queue, group, settlements))
                .thenCompose(first -> first.size() == settlements.size()
                        ? CompletableFuture.completedFuture(first)
                        : settle(queue, group, List.copyOf(settlements.subList(first.size(), settlements.size())))
                                .thenApply(rest -> Stream.concat(first.stream(), rest.stream())
                                        .toList()));
    }

    /** Each outcome can make a dead letter with its own copy of the message, so this stops once the batch is overfull. */
    private static List<Boolean> settleSome(
            ShardState state, List<Settlement> settlements, Predicate<Settlement> settle) {
        List<Boolean> applied = new ArrayList<>(settlements.size());
        for (Settlement settlement : settlements) {
            applied.add(settle.test(settlement));
            if (state.context().records().isOverfull()) {
                break;
            }
        }
        return applied;
    }

    /** @param receipts of one pull, which never reached the puller */
    public void giveBack(List<Receipt> receipts) {
        registry.giveBack(receipts);
    }

    /**
     * Takes up to {@code max} messages, waiting for the first if need be. Cancelling the future withdraws the request.
     *
     * @param name the puller's own name, under which its leases and figures are kept
     * @param used the deliveries are charged to the memory budget until this completes
     */
    @SuppressWarnings("FutureReturnValueIgnored") // both stages end in the future that is returned
    public CompletableFuture<List<Delivery>> pull(
            String queue, String group, String name, String address, int max, long waitMs, CompletableFuture<?> used) {
        int shard = shards.catalog().shardOf(queue);
        PullRequest request = new PullRequest();
        ConsumerRef ref = registry.open(request, shard, lost -> false);
        shards.send(shard, new Pull(ref, queue, group, name, address, max, waitMs))
                .exceptionally(failure -> {
                    request.reply.completeExceptionally(failure);
                    return null;
                });
        request.reply.whenComplete((deliveries, failure) -> {
            registry.close(ref);
            if (request.reply.isCancelled()) {
                shards.send(shard, new CancelPull(ref, queue, group));
            }
            used.whenComplete((done, unused) -> shards.tell(shard, new PullEnded(ref)));
        });
        return request.reply;
    }

    private final class PullRequest implements Consumer {
        final CompletableFuture<List<Delivery>> reply = new CompletableFuture<>();

        @Override
        public void deliver(List<Delivery> deliveries) {
            if (!reply.complete(deliveries)) {
                giveBack(deliveries.stream().map(Delivery::receipt).toList());
            }
        }

        @Override
        public void dropped(String reason) {
            reply.completeExceptionally(new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, reason));
        }
    }
}
