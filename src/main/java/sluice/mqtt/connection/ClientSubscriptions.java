package sluice.mqtt.connection;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import sluice.engine.client.SessionRequests;
import sluice.message.TopicFilter;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.PacketType;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.session.Subscription;
import sluice.session.SubscriptionTable;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Answers SUBSCRIBE and UNSUBSCRIBE, one filter after another. Nothing is delivered until the answer is written. */
final class ClientSubscriptions {
    /** Lets a resumed client subscribe again, and so register its handlers, before its queues deliver. */
    private static final long RESUME_GRACE_MS = 3000;

    private static final long RESUME_RETRY_MS = 50;

    /** The event loop reads no socket while it has tasks to run, so a long list of filters pauses after so many. */
    private static final int FILTERS_PER_TURN = 64;

    private static final String OLD_QUEUE_PREFIX = "$q/";

    private final Client client;
    private final Connection connection;
    private final SessionRequests sessions;
    private final QueueSubscriptions queues;
    private final RetainedFeed retained;
    private final Map<String, Subscription> byFilter = new HashMap<>(2);

    /** Empty if the session is stored. */
    private final Map<String, SubscriptionTable.Entry> inMemory = new HashMap<>(2);

    ClientSubscriptions(Client client) {
        this.client = client;
        connection = client.connection;
        sessions = client.session;
        queues = new QueueSubscriptions(client);
        retained = new RetainedFeed(client);
    }

    int size() {
        return byFilter.size();
    }

    void resume(List<Subscription> stored) {
        stored.forEach(subscription -> byFilter.put(subscription.filter(), subscription));
        if (stored.stream().anyMatch(subscription -> subscription.isQueue() || subscription.isShared())) {
            resumeQueuesIn(RESUME_GRACE_MS);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the task does nothing once the connection has closed
    private void resumeQueuesIn(long delayMs) {
        connection.schedule(delayMs, () -> {
            if (connection.maySend()) {
                resumeQueues(List.copyOf(byFilter.values()).iterator());
            } else if (!connection.isClosing()) {
                resumeQueuesIn(RESUME_RETRY_MS);
            }
        });
    }

    private void resumeQueues(Iterator<Subscription> rest) {
        if (!rest.hasNext() || connection.isClosing()) {
            return;
        }
        Subscription subscription = rest.next();
        CompletableFuture<?> attached = queues.has(subscription.filter())
                ? CompletableFuture.completedFuture(null)
                : queues.resume(subscription);
        connection.holdFor(attached, done -> resumeQueues(rest), refusal -> {
            if (refusal.code() == Refusal.Code.SERVICE_UNAVAILABLE
                    || refusal.code() == Refusal.Code.TOO_MANY_REQUESTS) {
                client.dropped(refusal.getMessage());
            }
            warn(refusal);
            resumeQueues(rest);
        });
    }

    void subscribe(Packet.Subscribe packet) {
        List<Packet.Request> requests = packet.requests();
        if (!client.peer.isMqtt5()) {
            requests.forEach(request -> insistOnFilter(request.subscription().filter()));
        }
        Reply reply = new Reply(PacketType.SUBACK, packet.packetId(), requests.size(), i -> subscribe(requests.get(i)));
        // The client's own retained messages must be in the store before it is read.
        connection.holdFor(client.intake.publishChannel.last(), published -> reply.next(), refusal -> reply.next());
    }

    void unsubscribe(Packet.Unsubscribe packet) {
        List<String> filters = packet.filters();
        if (!client.peer.isMqtt5()) {
            filters.forEach(ClientSubscriptions::insistOnFilter);
        }
        new Reply(PacketType.UNSUBACK, packet.packetId(), filters.size(), i -> unsubscribe(filters.get(i))).next();
    }

    void end(boolean lost) {
        queues.detachAll(lost);
        retained.end();
        inMemory.values().forEach(sessions.inMemory()::remove);
    }

    /** Before MQTT 5, a malformed filter ends the connection. */
    private static void insistOnFilter(String filter) {
        try {
            TopicFilter.parse(filter);
        } catch (IllegalArgumentException e) {
            throw Violation.malformed(String.valueOf(e.getMessage()));
        }
    }

    private CompletableFuture<Integer> subscribe(Packet.Request request) {
        Subscription subscription = request.subscription();
        String filter = subscription.filter();
        boolean isNew = !byFilter.containsKey(filter);
        check(subscription, isNew);
        boolean wantsRetained = !subscription.isQueue()
                && !subscription.isShared()
                && request.retainHandling() != Packet.RetainHandling.NEVER
                && (isNew || request.retainHandling() == Packet.RetainHandling.ALWAYS);
        return queues.subscribe(subscription)
                .thenCompose(attached -> keep(subscription))
                .whenCompleteAsync(
                        (kept, failure) -> {
                            if (failure == null) {
                                byFilter.put(filter, subscription);
                            } else if (isNew) {
                                queues.detach(filter);
                            }
                        },
                        connection)
                .thenCompose(kept -> announce(subscription))
                .thenCompose(
                        known -> wantsRetained ? retained.start(subscription) : CompletableFuture.completedFuture(null))
                .thenApply(done -> subscription.qos());
    }

    /** Completes on the event loop, once every node routes by the change. */
    private CompletableFuture<?> announce(Subscription subscription) {
        CompletableFuture<?> known =
                subscription.isQueue() ? CompletableFuture.completedFuture(null) : sessions.subscriptionsAreKnown();
        return known.whenCompleteAsync(
                (done, failure) -> {
                    // The change is made, so a mere refusal would mislead.
                    if (failure != null) {
                        client.dropped(Failures.refusalIn(failure).getMessage());
                    }
                },
                connection);
    }

    private void check(Subscription subscription, boolean isNew) {
        if (subscription.filter().startsWith(OLD_QUEUE_PREFIX)) {
            throw Refusal.badRequest("$q/<filter> is not supported. Subscribe to $queue/<name>/<filter>.");
        }
        if (subscription.isQueue()) {
            QueueSubscription.addressOf(subscription);
        } else if (!client.rights.maySubscribe(subscription.topicFilter())) {
            throw new Refusal(
                    Refusal.Code.FORBIDDEN,
                    "This client may not subscribe to " + Text.quote(subscription.filter()) + ".");
        }
        int limit = client.broker.limits().maxSubscriptions();
        if (isNew && byFilter.size() >= limit) {
            throw new Refusal(
                    Refusal.Code.TOO_MANY_REQUESTS,
                    "This client already has " + limit + " subscriptions, which is mqtt.max_subscriptions.");
        }
    }

    private CompletableFuture<Void> keep(Subscription subscription) {
        if (client.sessionIsStored()) {
            return sessions.subscribe(client.clientId(), client, subscription);
        }
        SubscriptionTable.Entry existing = inMemory.get(subscription.filter());
        if (existing == null) {
            sessions.inMemory().checkRoom();
            inMemory.put(subscription.filter(), sessions.inMemory().add(client, subscription, 0));
        } else {
            existing.replace(subscription);
        }
        return CompletableFuture.completedFuture(null);
    }

    private CompletableFuture<Integer> unsubscribe(String filter) {
        Subscription ended = byFilter.remove(filter);
        if (ended == null) {
            TopicFilter.parse(filter);
            return CompletableFuture.completedFuture(Reason.NO_SUBSCRIPTION_EXISTED);
        }
        queues.detach(filter);
        retained.stop(filter);
        return forget(filter).thenApply(done -> Reason.SUCCESS);
    }

    private CompletableFuture<Void> forget(String filter) {
        if (client.sessionIsStored()) {
            return sessions.unsubscribe(client.clientId(), client, filter);
        }
        sessions.inMemory().remove(requireNonNull(inMemory.remove(filter)));
        return CompletableFuture.completedFuture(null);
    }

    private void warn(Refusal refusal) {
        client.broker
                .log()
                .warnByReason(
                        "mqtt_subscription_refused",
                        refusal.getMessage(),
                        () -> connection.describe() + " " + refusal.getMessage());
    }

    /** A SUBACK or UNSUBACK in the making. Its Reason String explains the first filter that was refused. */
    private final class Reply {
        private final PacketType type;
        private final int packetId;
        private final byte[] codes;
        private final IntFunction<CompletableFuture<Integer>> step;
        private String reason = "";
        private int done;

        Reply(PacketType type, int packetId, int filters, IntFunction<CompletableFuture<Integer>> step) {
            this.type = type;
            this.packetId = packetId;
            this.codes = new byte[filters];
            this.step = step;
        }

        void next() {
            if (connection.isClosing()) {
                return;
            }
            if (done == codes.length) {
                connection.control().answer(type, packetId, codes, reason);
            } else {
                connection.holdFor(begin(), this::add, this::refused);
            }
        }

        private CompletableFuture<Integer> begin() {
            try {
                return step.apply(done);
            } catch (IllegalArgumentException e) {
                return CompletableFuture.failedFuture(Refusal.badRequest(String.valueOf(e.getMessage())));
            } catch (Refusal refusal) {
                return CompletableFuture.failedFuture(refusal);
            }
        }

        @SuppressWarnings("FutureReturnValueIgnored") // the hold waits for the task
        private void add(int code) {
            codes[done++] = (byte) code;
            if (done % FILTERS_PER_TURN != 0) {
                next();
                return;
            }
            CompletableFuture<Boolean> rested = new CompletableFuture<>();
            connection.schedule(1, () -> rested.complete(true));
            connection.holdFor(rested, resumed -> next(), this::refused);
        }

        private void refused(Refusal refusal) {
            warn(refusal);
            reason = reason.isEmpty() ? refusal.getMessage() : reason;
            add(
                    switch (refusal.code()) {
                        case FORBIDDEN -> Reason.NOT_AUTHORIZED;
                        case BAD_REQUEST, NOT_FOUND -> Reason.TOPIC_FILTER_INVALID;
                        case TOO_MANY_REQUESTS ->
                            type == PacketType.SUBACK ? Reason.QUOTA_EXCEEDED : Reason.UNSPECIFIED_ERROR;
                        default -> Reason.UNSPECIFIED_ERROR;
                    });
        }
    }
}
