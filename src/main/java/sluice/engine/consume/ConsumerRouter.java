package sluice.engine.consume;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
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
import sluice.queue.spec.GroupSpec;
import sluice.setting.Text;

/**
 * Keeps each subscribed consumer at the shard of its queue. One whose queue does not exist waits at the shard of its own
 * name, and moves when the queue appears. Safe on any thread.
 */
final class ConsumerRouter {
    private static final class Attachment {
        final Consumer consumer;
        final QueueAddress address;
        final ConsumerProfile profile;
        final Predicate<TopicFilter> mayRead;
        /** Null until it has been sent to a shard. */
        volatile @Nullable Sent sent;

        Attachment(Consumer consumer, QueueAddress address, ConsumerProfile profile, Predicate<TopicFilter> mayRead) {
            this.consumer = consumer;
            this.address = address;
            this.profile = profile;
            this.mayRead = mayRead;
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

    private final Shards shards;
    private final ConsumerRegistry registry;

    private final Map<Consumer, Attachment> byConsumer = new ConcurrentHashMap<>();

    ConsumerRouter(Shards shards, ConsumerRegistry registry) {
        this.shards = shards;
        this.registry = registry;
    }

    CompletableFuture<Void> add(
            Consumer consumer, QueueAddress address, ConsumerProfile profile, Predicate<TopicFilter> mayRead) {
        remove(consumer, false);
        Attachment attachment = new Attachment(consumer, address, profile, mayRead);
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

    private synchronized CompletableFuture<Void> attach(Attachment attachment) {
        if (!attachment.equals(byConsumer.get(attachment.consumer))) {
            return DONE;
        }
        Catalog.Entry queue = shards.catalog().find(attachment.address);
        int shard = queue == null ? shards.ofClient(attachment.profile.name()) : shards.ofId(queue.id());
        Sent first = new Sent(shard, registry.open(attachment.consumer, shard), readable(attachment, queue));
        return send(attachment, first, queue != null);
    }

    private CompletableFuture<Void> send(Attachment attachment, Sent sent, boolean strict) {
        attachment.sent = sent;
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
        List<CompletableFuture<Void>> changes = new ArrayList<>();
        for (Attachment attachment : byConsumer.values()) {
            Sent sent = attachment.sent;
            if (sent != null) {
                changes.add(follow(attachment, sent, shards.catalog().find(attachment.address)));
            }
        }
        return Shards.all(changes);
    }

    private CompletableFuture<Void> follow(Attachment attachment, Sent before, Catalog.@Nullable Entry queue) {
        int shard = queue == null ? before.shard() : shards.ofId(queue.id());
        if (shard != before.shard()) {
            detach(before, false);
        }
        ConsumerRef ref = shard == before.shard() ? before.ref() : registry.open(attachment.consumer, shard);
        Sent now = new Sent(shard, ref, readable(attachment, queue));
        if (now.equals(before)) {
            return DONE;
        }
        // On another thread, since the consumer may take a lock of its own.
        return send(attachment, now, false)
                .exceptionallyAsync(
                        failure -> {
                            ref.dropped(Text.deepestCause(failure));
                            return null;
                        },
                        shards.background());
    }

    synchronized void remove(Consumer consumer, boolean lost) {
        Attachment attachment = byConsumer.remove(consumer);
        Sent sent = attachment == null ? null : attachment.sent;
        if (sent != null) {
            detach(sent, lost);
        }
    }

    private void detach(Sent sent, boolean lost) {
        shards.tell(sent.shard(), new Detach(sent.ref(), lost));
        registry.close(sent.ref());
    }

    void written(Consumer consumer, long bytes) {
        Attachment attachment = byConsumer.get(consumer);
        Sent sent = attachment == null ? null : attachment.sent;
        if (sent != null) {
            shards.tell(sent.shard(), new Written(sent.ref(), bytes));
        }
    }
}
