package sluice.engine.consume;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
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

    private final Shards shards;
    private final ConsumerRegistry registry;

    private final ConsumerRouter router;
    private final HeldDeliveries held;

    public Consumers(Shards shards) {
        this.shards = shards;
        registry = new ConsumerRegistry(shards);
        held = new HeldDeliveries(shards);
        router = new ConsumerRouter(shards, registry, held);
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
        settlements.forEach(held::answered);
        byShard(settlements).forEach((shard, part) -> shards.tell(shard, new Report(part)));
    }

    /** A client has published an outcome, which goes to its shard as a message. */
    public void published(Settlement settlement) {
        held.answered(settlement);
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
        settlements.forEach(held::answered);
        List<Integer> parts = shards.catalog().shardsOf(queue);
        ToIntFunction<Settlement> partOf =
                each -> Math.max(0, parts.indexOf(shards.ofId(each.receipt().queueId())));
        return Shards.all(IntStream.range(0, parts.size())
                        .mapToObj(part -> {
                            List<Settlement> own = settlements.stream()
                                    .filter(each -> partOf.applyAsInt(each) == part)
                                    .toList();
                            // Some part must be asked, to refuse a group that does not exist.
                            return own.isEmpty() && !(part == 0 && settlements.isEmpty())
                                    ? CompletableFuture.completedFuture(Collections.<Boolean>emptyIterator())
                                    : settleAt(parts.get(part), queue, group, own)
                                            .thenApply(List::iterator);
                        })
                        .toList())
                .thenApply(applied -> settlements.stream()
                        .map(each -> applied.get(partOf.applyAsInt(each)).next())
                        .toList());
    }

    private CompletableFuture<List<Boolean>> settleAt(
            int shard, String queue, String group, List<Settlement> settlements) {
        return shards.send(shard, new Settle(queue, group, settlements))
                .thenCompose(first -> first.size() == settlements.size()
                        ? CompletableFuture.completedFuture(first)
                        : settleAt(
                                        shard,
                                        queue,
                                        group,
                                        List.copyOf(settlements.subList(first.size(), settlements.size())))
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
    public CompletableFuture<List<Delivery>> pull(
            String queue, String group, String name, String address, int max, long waitMs, CompletableFuture<?> used) {
        Pull pull = new Pull(
                shards, registry, new QueueAddress.ByName(queue, group, null), name, address, max, waitMs, used);
        pull.attempt();
        return pull.reply;
    }
}
