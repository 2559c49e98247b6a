package sluice.mqtt.connection;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import sluice.engine.metadata.Catalog;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.session.Outgoing;
import sluice.session.Subscription;
import sluice.setting.Refusal;

/** A subscription as a consumer of a queue's group. */
final class QueueSubscription implements Consumer {
    private static final String ID = "sluice-id";
    private static final String ATTEMPT = "sluice-attempt";
    private static final String RECEIPT = "sluice-receipt";
    private static final String KEY = "sluice-key";
    private static final String LEASE = "sluice-lease";
    private static final String ACK = "sluice-ack";
    private static final Set<String> OUR_NAMES = Set.of(ID, ATTEMPT, RECEIPT);
    private static final Set<String> OUR_NAMES_FOR_WORKERS = Set.of(ID, ATTEMPT, RECEIPT, KEY, LEASE, ACK);

    /** The memory of what has been written since the group was last told, all from one part of the queue. */
    long unreportedBytes;

    int unreportedPartId;

    private final Client client;
    private Subscription subscription;
    private boolean detached;

    /** For a worker: the group's ack_timeout when it was last looked up. */
    private String leaseMs = "";

    QueueSubscription(Client client, Subscription subscription) {
        this.client = client;
        this.subscription = subscription;
    }

    /** @throws IllegalArgumentException with the reason, if it is not well formed */
    static QueueAddress addressOf(Subscription subscription) {
        return subscription.isQueue()
                ? QueueAddress.ByName.parse(subscription.filter().substring(Subscription.QUEUE_PREFIX.length()))
                : new QueueAddress.ByShare(subscription.shareName(), subscription.topicFilter());
    }

    int qos() {
        return Math.min(1, subscription.qos());
    }

    /** Takes new options if it can do so without giving back what it holds. */
    boolean update(Subscription changed) {
        boolean sameKind = qos() == Math.min(1, changed.qos());
        subscription = sameKind ? changed : subscription;
        return sameKind;
    }

    CompletableFuture<Void> attach() {
        if (client.peer.isWorker() && !findLease()) {
            // Any other consumer waits for its group, which would hide a misspelt name.
            return CompletableFuture.failedFuture(Refusal.badRequest("There is no such queue or group."));
        }
        ConsumerProfile profile = new ConsumerProfile(
                client.clientId(),
                client.connectionInfo().host() + ":" + client.connectionInfo().port(),
                qos() == 0 ? ConsumerProfile.Type.MQTT_QOS0 : ConsumerProfile.Type.MQTT,
                client.peer.prefetch(),
                client.peer.maxPacketBytes(),
                client.peer.workerCapacity());
        return client.broker.engine().consumers().subscribe(this, addressOf(subscription), profile, this::mayRead);
    }

    /** Returns whether the group exists. */
    private boolean findLease() {
        QueueAddress address = addressOf(subscription);
        Catalog.Entry queue = client.broker.engine().catalog().find(address);
        GroupSpec group =
                queue != null && address instanceof QueueAddress.ByName named ? queue.group(named.group()) : null;
        if (group != null) {
            leaseMs = Long.toString(group.ackTimeoutMs());
        }
        return group != null;
    }

    /** The queue of unmatched messages holds any topic, whatever its filter says. */
    private boolean mayRead(TopicFilter filter) {
        return client.rights.mayReadAll(filter)
                && (!filter.toString().equals(QueueSpec.UNMATCHED_FILTER)
                        || client.rights.mayReadAll(TopicFilter.parse("#")));
    }

    void detach(boolean lost) {
        detached = true;
        client.outbox.queues.discard(this);
        client.broker.engine().consumers().unsubscribe(this, lost);
    }

    @Override
    public void deliver(List<Delivery> deliveries) {
        client.connection.execute(() -> {
            if (!detached) {
                if (client.peer.isWorker()) {
                    findLease();
                }
                client.outbox.queues.add(this, deliveries);
            }
        });
    }

    @Override
    public void dropped(String reason) {
        client.dropped(reason);
    }

    Outgoing asOutgoing(Delivery delivery) {
        Message stored = delivery.stored().message();
        MessageProperties properties = client.peer.isMqtt5() ? properties(delivery) : MessageProperties.NONE;
        return new Outgoing(
                new Message(
                        stored.topic(),
                        client.peer.isWorker() ? stored.payload() : delivery.payload(),
                        qos(),
                        false,
                        stored.sender(),
                        properties),
                qos(),
                stored.retain() && subscription.retainAsPublished(),
                subscription.id() == Subscription.NO_ID ? List.of() : List.of(subscription.id()),
                delivery.stored().expiresAtMs());
    }

    private MessageProperties properties(Delivery delivery) {
        boolean worker = client.peer.isWorker();
        Set<String> ourNames = worker ? OUR_NAMES_FOR_WORKERS : OUR_NAMES;
        MessageProperties given = delivery.stored().message().properties();
        List<UserProperty> pairs = new ArrayList<>(given.userProperties().size() + ourNames.size());
        for (UserProperty pair : given.userProperties()) {
            if (!ourNames.contains(pair.name())) {
                pairs.add(pair);
            }
        }
        pairs.add(new UserProperty(ID, delivery.id().toString()));
        pairs.add(new UserProperty(ATTEMPT, Integer.toString(delivery.attempt())));
        pairs.add(new UserProperty(RECEIPT, delivery.receipt().toString()));
        if (worker) {
            addForWorker(delivery, pairs);
        }
        boolean enveloped = delivery.asEnvelope() && !worker;
        // The format and content type describe the publisher's payload, not an envelope around it.
        return new MessageProperties(
                enveloped ? MessageProperties.ABSENT : given.payloadFormat(),
                given.expirySeconds(),
                enveloped ? null : given.contentType(),
                given.responseTopic(),
                given.correlationData(),
                pairs);
    }

    /** What a worker needs in order to serve any group without being told its settings. */
    private void addForWorker(Delivery delivery, List<UserProperty> pairs) {
        pairs.add(new UserProperty(LEASE, leaseMs));
        String key = delivery.stored().key();
        if (key != null) {
            pairs.add(new UserProperty(KEY, key.replace('\0', '\uFFFD')));
        }
        if (delivery.explicitAck()) {
            pairs.add(new UserProperty(ACK, "explicit"));
        }
    }
}
