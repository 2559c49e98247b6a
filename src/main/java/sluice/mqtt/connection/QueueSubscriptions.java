package sluice.mqtt.connection;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import sluice.engine.metadata.Catalog;
import sluice.queue.QueueAddress;
import sluice.session.Subscription;

/**
 * A client's {@code $queue} and {@code $share} subscriptions, as consumers. Every shared subscription is one, since its
 * queue may be created at any time; until then it gets nothing from here, and routing treats it as ordinary.
 */
final class QueueSubscriptions {
    private final Client client;
    private final Map<String, QueueSubscription> byFilter = new HashMap<>(0);

    /** The filters that a resumed session brought, and that the client has not subscribed to on this connection. */
    private final Set<String> resumed = new HashSet<>(0);

    QueueSubscriptions(Client client) {
        this.client = client;
    }

    boolean has(String filter) {
        return byFilter.containsKey(filter);
    }

    CompletableFuture<?> resume(Subscription stored) {
        resumed.add(stored.filter());
        return attach(stored);
    }

    /**
     * Some libraries, such as php-mqtt/client, acknowledge and drop what arrives before their SUBACK. So the group takes
     * back what a resumed subscription holds, and sends it again after the SUBACK.
     */
    CompletableFuture<?> subscribe(Subscription subscription) {
        if (resumed.remove(subscription.filter())) {
            detach(subscription.filter());
        }
        return attach(subscription);
    }

    /** Completes on the event loop. If it fails, an earlier subscription to that filter stays as it was. */
    @SuppressWarnings("FutureReturnValueIgnored") // the callback handles the failure
    private CompletableFuture<?> attach(Subscription subscription) {
        if (!subscription.isQueue() && !subscription.isShared()) {
            return CompletableFuture.completedFuture(null);
        }
        Catalog catalog = client.broker.engine().catalog();
        QueueAddress address = QueueSubscription.addressOf(subscription);
        boolean mayCreate = address instanceof QueueAddress.ByName named && catalog.find(named.queue()) == null;
        QueueSubscription existing = byFilter.get(subscription.filter());
        if (existing != null && !mayCreate && existing.update(subscription)) {
            return CompletableFuture.completedFuture(null);
        }
        QueueSubscription consumer = new QueueSubscription(client, subscription);
        Runnable adopt = () -> {
            detach(subscription.filter());
            byFilter.put(subscription.filter(), consumer);
        };
        if (address instanceof QueueAddress.ByShare share && !catalog.hasShare(share)) {
            // For now an ordinary subscription, which does not wait for the disk.
            adopt.run();
            consumer.attach().whenComplete((attached, failure) -> {
                if (failure != null) {
                    client.dropped(Failures.refusalIn(failure).getMessage());
                }
            });
            return CompletableFuture.completedFuture(null);
        }
        return consumer.attach().thenRunAsync(adopt, client.connection);
    }

    void detach(String filter) {
        QueueSubscription consumer = byFilter.remove(filter);
        if (consumer != null) {
            consumer.detach(false);
        }
    }

    void detachAll(boolean lost) {
        byFilter.values().forEach(consumer -> consumer.detach(lost));
        byFilter.clear();
    }
}
