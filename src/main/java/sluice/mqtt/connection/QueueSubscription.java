package sluice.mqtt.connection;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.MessageProperties.UserProperty;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.spec.QueueSpec;
import sluice.session.Outgoing;
import sluice.session.Subscription;

/** A subscription as a consumer of a queue's group. */
final class QueueSubscription implements Consumer {
    private static final String ID = "sluice-id";
    private static final String ATTEMPT = "sluice-attempt";
    private static final String RECEIPT = "sluice-receipt";
    private static final Set<String> OUR_NAMES = Set.of(ID, ATTEMPT, RECEIPT);

    /** The memory of what has been written since the group was last told, all from one part of the queue. */
    long unreportedBytes;

    int unreportedPartId;

    private final Client client;
    private Subscription subscription;
    private boolean detached;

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
        ConsumerProfile profile = new ConsumerProfile(
                client.clientId(),
                client.connectionInfo().host() + ":" + client.connectionInfo().port(),
                qos() == 0 ? ConsumerProfile.Type.MQTT_QOS0 : ConsumerProfile.Type.MQTT,
                client.peer.receiveMaximum(),
                client.peer.maxPacketBytes());
        return client.broker.engine().consumers().subscribe(this, addressOf(subscription), profile, this::mayRead);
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
                new Message(stored.topic(), delivery.payload(), qos(), false, stored.sender(), properties),
                qos(),
                stored.retain() && subscription.retainAsPublished(),
                subscription.id() == Subscription.NO_ID ? List.of() : List.of(subscription.id()),
                delivery.stored().expiresAtMs());
    }

    private static MessageProperties properties(Delivery delivery) {
        MessageProperties given = delivery.stored().message().properties();
        List<UserProperty> pairs = new ArrayList<>(given.userProperties().size() + OUR_NAMES.size());
        for (UserProperty pair : given.userProperties()) {
            if (!OUR_NAMES.contains(pair.name())) {
                pairs.add(pair);
            }
        }
        pairs.add(new UserProperty(ID, delivery.id().toString()));
        pairs.add(new UserProperty(ATTEMPT, Integer.toString(delivery.attempt())));
        pairs.add(new UserProperty(RECEIPT, delivery.receipt().toString()));
        // The format and content type describe the publisher's payload, not an envelope around it.
        return new MessageProperties(
                delivery.asEnvelope() ? MessageProperties.ABSENT : given.payloadFormat(),
                given.expirySeconds(),
                delivery.asEnvelope() ? null : given.contentType(),
                given.responseTopic(),
                given.correlationData(),
                pairs);
    }
}
