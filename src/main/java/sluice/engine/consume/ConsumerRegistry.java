package sluice.engine.consume;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.state.ShardState;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Receipt;

/** This process's consumers, by the numbers under which shards know them. Safe on any thread. */
public final class ConsumerRegistry implements ConsumerRef.Receiver {
    /** @param recovers is told when the shard is lost, and says whether the consumer can do without it */
    private record End(Consumer consumer, int shard, Predicate<ConsumerRef> recovers) {}

    private record GiveBack(List<Receipt> receipts) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            receipts.forEach(state.queues()::giveBack);
        }
    }

    private final Shards shards;
    private final Map<Long, End> ends = new ConcurrentHashMap<>();
    private final AtomicLong ids = new AtomicLong();

    public ConsumerRegistry(Shards shards) {
        this.shards = shards;
    }

    ConsumerRef open(Consumer consumer, int shard, Predicate<ConsumerRef> recovers) {
        ConsumerRef ref = new ConsumerRef(this, ids.incrementAndGet());
        ends.put(ref.id(), new End(consumer, shard, recovers));
        return ref;
    }

    void close(ConsumerRef ref) {
        ends.remove(ref.id());
    }

    @Override
    public void deliver(long id, List<Delivery> deliveries) {
        End end = ends.get(id);
        if (end == null) {
            giveBack(deliveries.stream().map(Delivery::receipt).toList());
        } else {
            end.consumer().deliver(deliveries);
        }
    }

    @Override
    public void dropped(long id, String reason) {
        End end = ends.remove(id);
        if (end != null) {
            end.consumer().dropped(reason);
        }
    }

    /** @param receipts of deliveries that never reached their consumer */
    void giveBack(List<Receipt> receipts) {
        receipts.stream()
                .collect(Collectors.groupingBy(receipt -> shards.ofId(receipt.queueId())))
                .forEach((shard, ofShard) -> shards.tell(shard, new GiveBack(ofShard)));
    }

    /** The shard's owner has changed, or is out of reach, and has forgotten this process's consumers. */
    public void lost(int shard) {
        ends.forEach((id, end) -> {
            if (end.shard() == shard) {
                lost(id, "Shard " + shard + " is moving to another owner.");
            }
        });
    }

    void lost(long id, String reason) {
        End end = ends.remove(id);
        if (end != null && !end.recovers().test(new ConsumerRef(this, id))) {
            end.consumer().dropped(reason);
        }
    }
}
