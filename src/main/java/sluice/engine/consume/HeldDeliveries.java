package sluice.engine.consume;

import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.state.ShardState;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Receipt;
import sluice.queue.delivery.Settlement;
import sluice.queue.group.Group;

/**
 * Knows what each subscriber of a partitioned queue holds of all its parts. A part sees only its own deliveries. It would take
 * their wait behind the others' for time spent working, and let their leases run out meanwhile. Safe on any thread.
 */
final class HeldDeliveries {
    /**
     * Tells a part what a consumer held when a batch of that part's reached it.
     *
     * @param here how many earlier deliveries of the same part
     * @param elsewhere how many of the other parts
     */
    record Held(Receipt first, int batch, int here, int elsewhere) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            Group group = state.queues().groupOf(first);
            if (group != null) {
                group.heldElsewhere(first, batch, here, elsewhere);
            }
        }
    }

    /** Tells a part that a consumer has answered another part's delivery, which it got before this one. */
    private record MovedUp(Receipt receipt) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            Group group = state.queues().groupOf(receipt);
            if (group != null) {
                group.restartLease(receipt);
            }
        }
    }

    /** @param mayLapse a PUBACK is owed even after the lease has run out, but an explicit outcome may never come */
    private record Entry(long sinceMs, boolean mayLapse) {}

    /** Beyond this many for one consumer, the oldest are forgotten. */
    private static final int MAX_HELD = 4096;

    /** Leases are restarted at most this often, and only once they are this old. So one may run out a moment early. */
    private static final long RESTART_GAP_MS = 250;

    /** One consumer's deliveries. */
    final class OfConsumer {
        /** Oldest first. */
        private final Map<Receipt, Entry> entries = new LinkedHashMap<>();

        private final Map<Integer, Integer> countByPart = new HashMap<>();
        private long oldestAnsweredAtMs = nowMs();
        private long restartedAtMs = nowMs();
        private boolean closed;

        /** Call it before the consumer gets the batch, so that the part is told before any answer. */
        void add(List<Delivery> batch, long ackTimeoutMs) {
            Held held = count(batch, ackTimeoutMs);
            if (held.elsewhere() > 0) {
                shards.tell(shards.ofId(held.first().queueId()), held);
            }
        }

        private synchronized Held count(List<Delivery> batch, long ackTimeoutMs) {
            long nowMs = nowMs();
            forgetOldestWhile(entry -> entries.size() > MAX_HELD
                    || (entry.mayLapse() && nowMs - Math.max(entry.sinceMs(), oldestAnsweredAtMs) > ackTimeoutMs));
            Receipt first = batch.get(0).receipt();
            int here = countByPart.getOrDefault(first.queueId(), 0);
            Held held = new Held(first, batch.size(), here, entries.size() - here);
            if (!closed) {
                Entry entry = new Entry(nowMs, batch.get(0).explicitAck());
                countByPart.merge(first.queueId(), batch.size(), Integer::sum);
                for (Delivery delivery : batch) {
                    entries.put(delivery.receipt(), entry);
                    holders.put(delivery.receipt(), this);
                }
            }
            return held;
        }

        /** Gives the deliveries whose leases are to restart: each other part's first behind the one that is answered. */
        private synchronized Collection<Receipt> answer(Receipt receipt) {
            long nowMs = nowMs();
            Collection<Receipt> behind = List.of();
            if (nowMs - restartedAtMs >= RESTART_GAP_MS) {
                behind = entries.entrySet().stream()
                        .dropWhile(each -> !each.getKey().equals(receipt))
                        .takeWhile(each -> nowMs - each.getValue().sinceMs() >= RESTART_GAP_MS)
                        .map(Map.Entry::getKey)
                        .filter(later -> later.queueId() != receipt.queueId())
                        .collect(Collectors.toMap(Receipt::queueId, later -> later, (first, next) -> first))
                        .values();
                restartedAtMs = nowMs;
            }
            if (!entries.isEmpty() && oldest().getKey().equals(receipt)) {
                oldestAnsweredAtMs = nowMs;
            }
            forget(receipt);
            return behind;
        }

        private Map.Entry<Receipt, Entry> oldest() {
            return entries.entrySet().iterator().next();
        }

        private void forgetOldestWhile(Predicate<Entry> condition) {
            while (!entries.isEmpty() && condition.test(oldest().getValue())) {
                forget(oldest().getKey());
            }
        }

        private void forget(Receipt receipt) {
            if (entries.remove(receipt) != null) {
                countByPart.merge(receipt.queueId(), -1, Integer::sum);
                holders.remove(receipt);
            }
        }

        synchronized void close() {
            closed = true;
            forgetOldestWhile(entry -> true);
        }
    }

    private final Shards shards;
    private final Map<Receipt, OfConsumer> holders = new ConcurrentHashMap<>();

    HeldDeliveries(Shards shards) {
        this.shards = shards;
    }

    OfConsumer open() {
        return new OfConsumer();
    }

    void answered(Settlement settlement) {
        OfConsumer holder = holders.isEmpty() ? null : holders.get(settlement.receipt());
        if (holder != null && settlement.outcome() != Outcome.EXTEND) {
            holder.answer(settlement.receipt())
                    .forEach(later -> shards.tell(shards.ofId(later.queueId()), new MovedUp(later)));
        }
    }

    private long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(shards.scheduler().nanoTime());
    }
}
