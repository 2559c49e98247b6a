package sluice.mqtt.connection;

import io.netty.channel.ChannelFuture;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.consume.Consumers;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.Reason;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.queue.delivery.Receipt;
import sluice.queue.delivery.Settlement;
import sluice.session.SessionMessage;

/** A client's deliveries from queues, and the outcomes that its PUBACKs give them. No session keeps them. */
final class QueueLane {
    private record Waiting(QueueSubscription from, Delivery delivery) {}

    private final class QueueFlight extends InflightMessage {
        /** Null if the consumer publishes its outcome. */
        private final @Nullable Receipt receipt;

        QueueFlight(@Nullable Receipt receipt) {
            super(1);
            this.receipt = receipt;
        }

        @Override
        void finish(Packet.Ack last) {
            inflight--;
            if (receipt != null) {
                outcomes.add(settlement(receipt, last));
            }
        }
    }

    private static final int FIRST_PACKET_ID = SessionMessage.PACKET_IDS + 1;
    private static final int PACKET_IDS = 65_536 - FIRST_PACKET_ID;

    private static final long TELL_MOVEMENT_EVERY_NS = TimeUnit.SECONDS.toNanos(1);

    private final Outbox outbox;
    private final Consumers consumers;
    private final Deque<Waiting> waiting = new ArrayDeque<>(0);
    private final List<QueueSubscription> haveWritten = new ArrayList<>(0);
    private List<Settlement> outcomes = new ArrayList<>();
    private List<Settlement> ackedOnceWritten = new ArrayList<>();
    private int inflight;
    private long movedAtNs = System.nanoTime();

    /** Starts anywhere, so that a PUBACK left over from an earlier connection is unlikely to meet a new delivery. */
    private int lastId = ThreadLocalRandom.current().nextInt(PACKET_IDS);

    QueueLane(Client client, Outbox outbox) {
        this.outbox = outbox;
        consumers = client.broker.engine().consumers();
    }

    void add(QueueSubscription from, List<Delivery> deliveries) {
        deliveries.forEach(delivery -> waiting.add(new Waiting(from, delivery)));
    }

    /** The group has taken back what a subscription had yet to be sent. */
    void discard(QueueSubscription from) {
        waiting.removeIf(each -> each.from().equals(from));
    }

    boolean sendNext() {
        Waiting next = waiting.peek();
        if (next == null || (next.from().qos() > 0 && (!outbox.hasWindow() || inflight == PACKET_IDS))) {
            return false;
        }
        waiting.remove();
        QueueSubscription from = next.from();
        Delivery delivery = next.delivery();
        int packetId = from.qos() == 0 ? 0 : freePacketId();
        if (!outbox.write(from.asOutgoing(delivery), packetId, false)) {
            outcomes.add(new Settlement(
                    delivery.receipt(), Outcome.REJECT, "The message is too large for MQTT.", Settlement.NO_DELAY));
        } else if (from.qos() > 0) {
            inflight++;
            outbox.await(packetId, new QueueFlight(delivery.explicitAck() ? null : delivery.receipt()));
        } else if (!delivery.explicitAck()) {
            ackedOnceWritten.add(Settlement.ack(delivery.receipt()));
        }
        if (from.unreportedBytes == 0) {
            haveWritten.add(from);
        } else if (from.unreportedPartId != delivery.receipt().queueId()) {
            reportWritten(from);
        }
        from.unreportedPartId = delivery.receipt().queueId();
        from.unreportedBytes += delivery.memoryBytes(false);
        return true;
    }

    /** @param write completes once what has been sent so far is in the socket */
    @SuppressWarnings("FutureReturnValueIgnored") // after a failed write, the group takes the deliveries back
    void flushed(ChannelFuture write) {
        if (haveWritten.isEmpty()) {
            return;
        }
        haveWritten.forEach(this::reportWritten);
        haveWritten.clear();
        if (!ackedOnceWritten.isEmpty()) {
            List<Settlement> acks = ackedOnceWritten;
            ackedOnceWritten = new ArrayList<>();
            write.addListener(done -> {
                if (done.isSuccess()) {
                    consumers.report(acks);
                }
            });
        }
        report();
    }

    private void reportWritten(QueueSubscription from) {
        consumers.written(from, from.unreportedPartId, from.unreportedBytes);
        from.unreportedBytes = 0;
    }

    /** The socket has taken some bytes. Groups whose deliveries are still here must hear of it, or they would take the client for stalled. */
    void moved() {
        if ((!waiting.isEmpty() || !haveWritten.isEmpty()) && System.nanoTime() - movedAtNs >= TELL_MOVEMENT_EVERY_NS) {
            movedAtNs = System.nanoTime();
            Stream.concat(
                            haveWritten.stream().map(from -> Map.entry(from, from.unreportedPartId)),
                            waiting.stream()
                                    .map(each -> Map.entry(
                                            each.from(),
                                            each.delivery().receipt().queueId())))
                    .distinct()
                    .forEach(part -> consumers.written(part.getKey(), part.getValue(), 0));
        }
    }

    boolean hasOutcomes() {
        return !outcomes.isEmpty();
    }

    void report() {
        if (hasOutcomes()) {
            consumers.report(outcomes);
            outcomes = new ArrayList<>(outcomes.size());
        }
    }

    private static Settlement settlement(Receipt receipt, Packet.Ack ack) {
        if (!Reason.isFailure(ack.code())) {
            return Settlement.ack(receipt);
        }
        Outcome outcome = switch (ack.code()) {
            case Reason.PAYLOAD_FORMAT_INVALID -> Outcome.REJECT;
            case Reason.QUOTA_EXCEEDED -> Outcome.BUSY;
            default -> Outcome.RETRY;
        };
        String reason = ack.reason().isEmpty() ? "PUBACK 0x" + Integer.toHexString(ack.code()) : ack.reason();
        return new Settlement(receipt, outcome, reason, Settlement.NO_DELAY);
    }

    private int freePacketId() {
        do {
            lastId = (lastId + 1) % PACKET_IDS;
        } while (outbox.isTaken(FIRST_PACKET_ID + lastId));
        return FIRST_PACKET_ID + lastId;
    }
}
