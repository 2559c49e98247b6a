package sluice.engine.consume;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.engine.admin.QueueCreator;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.Subscriptions;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Text;

/**
 * Keeps each subscribed consumer at the shards of its queue's parts. One whose queue does not exist waits at the shard of its own
 * name, and moves when the queue appears. Safe on any thread.
 */
final class ConsumerRouter {
    private static final class Attachment implements Consumer {
        final Consumer consumer;
        final QueueAddress address;
        final ConsumerProfile profile;
        final Predicate<TopicFilter> mayRead;
        final IntPredicate wanted;
        final HeldDeliveries.OfConsumer held;

        /** By shard. */
        final Map<Integer, Sent> sent = new ConcurrentSkipListMap<>();

        /** False while its queue is being created for it. */
        boolean begun;

        volatile boolean partitioned;

        /** The longest of its queue's groups. */
        volatile long ackTimeoutMs;

        Attachment(
                Consumer consumer,
                QueueAddress address,
                ConsumerProfile profile,
                Predicate<TopicFilter> mayRead,
                IntPredicate wanted,
                HeldDeliveries.OfConsumer held) {
            this.held = held;
            this.wanted = wanted;
            this.consumer = consumer;
            this.address = address;
            this.profile = profile;
            this.mayRead = mayRead;
        }

        void learn(Catalog.@Nullable Entry queue) {
            ackTimeoutMs = queue == null
                    ? 0
                    : queue.groups().stream()
                            .mapToLong(GroupSpec::ackTimeoutMs)
                            .max()
                            .orElse(0);
            partitioned = queue != null && queue.shards().size() > 1;
        }

        @Override
        public void deliver(List<Delivery> deliveries) {
            if (partitioned && profile.type().isMqtt() && !deliveries.isEmpty()) {
                held.add(deliveries, ackTimeoutMs);
            }
            consumer.deliver(deliveries);
        }

        @Override
        public void dropped(String reason) {
            consumer.dropped(reason);
        }
    }

    /** @param readable the queue's filter, if the consumer may read it. Rights are judged here, where the client is */
    private record Sent(
            int shard, ConsumerRef ref, @Nullable TopicFilter readable) {}

    /** @param strict whether to refuse, not wait, if it cannot have the queue */
    private record Attach(
            ConsumerRef ref,
            QueueAddress address,
            ConsumerProfile profile,
            @Nullable TopicFilter readable,
            boolean strict)
            implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            if (strict) {
                state.queues().subscriptions().subscribe(ref, address, profile, filter -> filter.equals(readable));
            } else {
                state.queues().subscriptions().follow(ref, address, profile, filter -> filter.equals(readable));
            }
            return null;
        }
    }

    private record Detach(ConsumerRef ref, boolean lost) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            state.queues().subscriptions().unsubscribe(ref, lost);
        }
    }

    private record Written(ConsumerRef ref, long bytes) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            state.queues().subscriptions().written(ref, bytes);
        }
    }

    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    private static final long RETRY_MS = 100;

    private final Shards shards;
    private final ConsumerRegistry registry;
    private final HeldDeliveries held;

    private final Map<Consumer, Attachment> byConsumer = new ConcurrentHashMap<>();

    ConsumerRouter(Shards shards, ConsumerRegistry registry, HeldDeliveries held) {
        this.held = held;
        this.shards = shards;
        this.registry = registry;
    }

    CompletableFuture<Void> add(
            Consumer consumer,
            QueueAddress address,
            ConsumerProfile profile,
            Predicate<TopicFilter> mayRead,
            IntPredicate wanted) {
        remove(consumer, false);
        Attachment attachment = new Attachment(consumer, address, profile, mayRead, wanted, held.open());
        byConsumer.put(consumer, attachment);
        return DONE.thenCompose(now -> createIfNamed(address, mayRead))
                .thenCompose(created -> attach(attachment))
                .whenComplete((attached, failure) -> {
                    if (failure != null && attachment.equals(byConsumer.get(consumer))) {
                        remove(consumer, false);
                    }
                });
    }

    private CompletableFuture<Void> createIfNamed(QueueAddress address, Predicate<TopicFilter> mayRead) {
        if (address instanceof QueueAddress.ByName named
                && named.filter() != null
                && shards.catalog().find(address) == null) {
            Subscriptions.checkAccess(mayRead, named.filter());
            if (named.group().equals(GroupSpec.DEFAULT_NAME)
                    && shards.catalog().settings().autoCreate() != null) {
                return shards.send(Shards.FIRST, new QueueCreator.AutoCreate(named.queue(), named.filter()));
            }
        }
        return DONE;
    }

    /** The shards at which it should be. */
    private List<Integer> shardsOf(Attachment attachment, Catalog.@Nullable Entry queue) {
        if (queue != null) {
            return queue.shards().stream().filter(attachment.wanted::test).toList();
        }
        return List.of(attachment.sent.keySet().stream()
                .findFirst()
                .orElseGet(() -> shards.ofClient(attachment.profile.name())));
    }

    /** The first part to take the consumer is enough, so that one that is away holds up only its own keys. */
    @SuppressWarnings("FutureReturnValueIgnored") // the outcomes end in the future that is returned
    private synchronized CompletableFuture<Void> attach(Attachment attachment) {
        if (!attachment.equals(byConsumer.get(attachment.consumer))) {
            return DONE;
        }
        attachment.begun = true;
        Catalog.Entry queue = shards.catalog().find(attachment.address);
        attachment.learn(queue);
        CompletableFuture<Void> taken = new CompletableFuture<>();
        List<CompletableFuture<Void>> replies = new ArrayList<>();
        for (int shard : shardsOf(attachment, queue)) {
            Sent sent = new Sent(shard, open(attachment, shard), readable(attachment, queue));
            replies.add(send(attachment, sent, queue != null).whenComplete((done, failure) -> {
                if (failure == null) {
                    taken.complete(null);
                } else {
                    taken.thenRun(() -> sendAgain(attachment, sent.ref(), shard));
                }
            }));
        }
        Shards.all(replies).whenComplete((all, failure) -> {
            if (failure == null) {
                taken.complete(null);
            } else {
                taken.completeExceptionally(failure);
            }
        });
        return taken;
    }

    private ConsumerRef open(Attachment attachment, int shard) {
        return registry.open(attachment, shard, ref -> attachment.partitioned && sendAgain(attachment, ref, shard));
    }

    /** A part has not taken the consumer, or has forgotten it. The other parts go on serving it meanwhile. */
    private boolean sendAgain(Attachment attachment, ConsumerRef ref, int shard) {
        shards.scheduler().schedule(() -> shards.background().execute(() -> replace(attachment, ref, shard)), RETRY_MS);
        return true;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // it never fails
    private synchronized void replace(Attachment attachment, ConsumerRef ref, int shard) {
        Sent sent = attachment.sent.get(shard);
        if (sent != null && sent.ref().equals(ref)) {
            detach(attachment, sent, false);
            follow(attachment);
        }
    }

    private CompletableFuture<Void> send(Attachment attachment, Sent sent, boolean strict) {
        attachment.sent.put(sent.shard(), sent);
        return shards.send(
                sent.shard(), new Attach(sent.ref(), attachment.address, attachment.profile, sent.readable(), strict));
    }

    private static @Nullable TopicFilter readable(Attachment attachment, Catalog.@Nullable Entry queue) {
        return queue != null && attachment.mayRead.test(queue.spec().filter())
                ? queue.spec().filter()
                : null;
    }

    /** Queues or rights have changed. Completes, and never fails, once the shards have acted on it. */
    synchronized CompletableFuture<?> follow() {
        return Shards.all(byConsumer.values().stream()
                .filter(each -> each.begun)
                .map(this::follow)
                .toList());
    }

    private CompletableFuture<List<Void>> follow(Attachment attachment) {
        Catalog.Entry queue = shards.catalog().find(attachment.address);
        attachment.learn(queue);
        List<Integer> wanted = shardsOf(attachment, queue);
        for (Sent before : attachment.sent.values()) {
            if (!wanted.contains(before.shard())) {
                detach(attachment, before, false);
            }
        }
        List<CompletableFuture<Void>> changes = new ArrayList<>();
        for (int shard : wanted) {
            Sent before = attachment.sent.get(shard);
            Sent now = new Sent(
                    shard, before != null ? before.ref() : open(attachment, shard), readable(attachment, queue));
            if (!now.equals(before)) {
                // On another thread, since the consumer may take a lock of its own.
                changes.add(send(attachment, now, false)
                        .exceptionallyAsync(
                                failure -> {
                                    registry.lost(now.ref().id(), Text.deepestCause(failure));
                                    return null;
                                },
                                shards.background()));
            }
        }
        return Shards.all(changes);
    }

    synchronized void remove(Consumer consumer, boolean lost) {
        Attachment attachment = byConsumer.remove(consumer);
        if (attachment != null) {
            attachment.sent.values().forEach(sent -> detach(attachment, sent, lost));
            attachment.held.close();
        }
    }

    private void detach(Attachment attachment, Sent sent, boolean lost) {
        attachment.sent.remove(sent.shard());
        shards.tell(sent.shard(), new Detach(sent.ref(), lost));
        registry.close(sent.ref());
    }

    void written(Consumer consumer, int shard, long bytes) {
        Attachment attachment = byConsumer.get(consumer);
        Sent sent = attachment == null ? null : attachment.sent.get(shard);
        if (sent != null) {
            shards.tell(shard, new Written(sent.ref(), bytes));
        }
    }
}
