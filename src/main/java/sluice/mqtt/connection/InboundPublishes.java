package sluice.mqtt.connection;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.publish.PublishChannel;
import sluice.engine.publish.Publisher;
import sluice.engine.state.OutcomeTopic;
import sluice.engine.state.PublishResult;
import sluice.message.Message;
import sluice.message.MessageLimits;
import sluice.mqtt.wire.Packet;
import sluice.mqtt.wire.PacketReader;
import sluice.mqtt.wire.PacketType;
import sluice.mqtt.wire.Reason;
import sluice.mqtt.wire.Violation;
import sluice.queue.delivery.Settlement;

/** A client's publishes. Those of one read go to the engine together, and are answered in order once they are safe. */
final class InboundPublishes {
    /** @param answer null until the engine has given one */
    private record Slot(int qos, int packetId, @Nullable Answer answer, boolean releases) {}

    private record Batch(List<Slot> slots, long bytes, CompletableFuture<List<PublishResult>> results) {}

    /** In place of a QoS: the slot is a PUBREL. */
    private static final int RELEASE = -1;

    private static final int RELEASE_BYTES = 100;
    private static final int BATCH_BYTES = 256 << 10;
    private static final int MAX_UNANSWERED_BYTES = 2 << 20;

    final PublishChannel publishChannel;

    private final Client client;
    private final Publisher publisher;
    private final Limits limits;
    private final TopicAliases aliases;
    private final Deque<Batch> batches = new ArrayDeque<>(2);

    /** The packet ids of QoS 2 messages that came on this connection and await PUBREL. */
    private final BitSet unreleased = new BitSet(0);

    private List<Message> messages = new ArrayList<>();
    private List<Slot> slots = new ArrayList<>();
    private long bytes;
    private long unansweredBytes;

    /** QoS 1 messages without their PUBACK, and QoS 2 messages without their PUBREL. */
    private int unfinished;

    private boolean usesDisk;
    private boolean waitsForRoom;
    private long messagesIn;

    InboundPublishes(Client client) {
        this.client = client;
        publishChannel = client.session.newPublishChannel();
        publisher = client.broker.engine().publisher();
        limits = client.broker.limits();
        aliases = new TopicAliases(limits.maxTopicAliases());
    }

    long messagesIn() {
        return messagesIn;
    }

    /** Whether to leave the next PUBLISH or PUBREL unread. The connection is woken when that may have changed. */
    boolean mustWait(ByteBuf unread) {
        if (publisher.isFull()) {
            submit();
            // Whether a message needs the disk shows only once it is read, so only a small one is read to find out.
            if (usesDisk
                    || publisher.subscribersAreFull()
                    || PacketReader.nextSize(unread) > ReadMemory.SMALL_PACKET_BYTES) {
                awaitRoom();
                return true;
            }
        }
        return unansweredBytes >= MAX_UNANSWERED_BYTES;
    }

    private void awaitRoom() {
        if (!waitsForRoom) {
            waitsForRoom = true;
            publisher.whenRoom(() -> client.connection.execute(() -> waitsForRoom = false));
        }
    }

    void add(Packet.Publish packet) {
        messagesIn++;
        String topic = aliases.topicOf(packet);
        int packetId = packet.packetId();
        boolean repeated = packet.qos() == 2 && unreleased.get(packetId);
        if (packet.qos() > 0 && !repeated) {
            count(packet);
        }
        boolean shardRemembers = packet.qos() == 2 && client.sessionIsStored();
        Message message = new Message(
                topic,
                packet.payload(),
                packet.qos(),
                packet.retain(),
                client.sender,
                packet.properties(),
                null,
                shardRemembers ? client.originOf(packetId) : null);
        // The limit on packets does not count a topic that an alias stands for.
        String problem = packet.topic().isEmpty() ? MessageLimits.problem(message, limits.maxPacketBytes()) : null;
        if (problem != null) {
            throw new Violation(Reason.PACKET_TOO_LARGE, problem);
        }
        Answer answer = repeated && !shardRemembers ? Answer.SUCCESS : PublishRules.objection(message, client.rights);
        if (answer != null && shardRemembers && client.peer.isMqtt5()) {
            refuseAndRelease(new Slot(packet.qos(), packetId, answer, true));
            return;
        }
        slots.add(new Slot(packet.qos(), packetId, answer, false));
        if (answer == null) {
            messages.add(message);
            Settlement outcome = OutcomeTopic.covers(topic) ? OutcomeTopic.read(message) : null;
            if (outcome != null) {
                client.broker.engine().consumers().published(outcome);
            }
        }
        bytes += message.weight();
        if (bytes >= BATCH_BYTES) {
            submit();
        }
    }

    /** It may repeat one that was published before the rules changed, whose packet id the refusal frees. */
    private void refuseAndRelease(Slot refused) {
        submit();
        CompletableFuture<Boolean> released = publishChannel.release(client.originOf(refused.packetId()));
        enqueue(new Batch(List.of(refused), RELEASE_BYTES, resultOf(released)));
    }

    private void count(Packet.Publish packet) {
        if (unfinished >= limits.receiveMaximum() && client.peer.isMqtt5()) {
            throw new Violation(
                    Reason.RECEIVE_MAXIMUM_EXCEEDED,
                    "More than " + limits.receiveMaximum()
                            + " publishes are unanswered, which is mqtt.receive_maximum.");
        }
        unfinished++;
        if (packet.qos() == 2) {
            unreleased.set(packet.packetId());
        }
    }

    /** The client's PUBREL. */
    void release(int packetId) {
        submit();
        boolean known = forget(packetId);
        CompletableFuture<Boolean> released = client.sessionIsStored()
                ? publishChannel.release(client.originOf(packetId)).thenApply(noted -> noted || known)
                : CompletableFuture.completedFuture(known);
        // Its PUBCOMP must not overtake its own PUBREC, so it waits in line.
        enqueue(new Batch(List.of(new Slot(RELEASE, packetId, null, true)), RELEASE_BYTES, resultOf(released)));
    }

    /** The release of a packet id counts as matched if the id was in use. */
    private static CompletableFuture<List<PublishResult>> resultOf(CompletableFuture<Boolean> released) {
        return released.thenApply(known -> known ? PublishResult.MATCHED : PublishResult.UNMATCHED)
                .exceptionally(failure -> PublishResult.failed(
                        PublishResult.Cause.UNKNOWN, Failures.refusalIn(failure).getMessage()))
                .thenApply(List::of);
    }

    void submit() {
        if (!slots.isEmpty()) {
            CompletableFuture<List<PublishResult>> results = publishChannel.publish(messages);
            Batch batch = new Batch(slots, bytes, results);

            usesDisk = !results.isDone();
            messages = new ArrayList<>(slots.size());
            slots = new ArrayList<>(slots.size());
            bytes = 0;
            enqueue(batch);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // answer() reads the outcome
    private void enqueue(Batch batch) {
        batches.add(batch);
        unansweredBytes += batch.bytes();
        if (batch.results().isDone()) {
            answer();
        } else {
            batch.results().whenComplete((results, failure) -> client.connection.execute(this::answer));
        }
    }

    /** Answers those that have their results, in order. */
    void answer() {
        while (!batches.isEmpty() && batches.element().results().isDone()) {
            Batch batch = batches.remove();
            unansweredBytes -= batch.bytes();
            Iterator<PublishResult> results = batch.results().join().iterator();
            for (Slot slot : batch.slots()) {
                PublishResult result =
                        slot.answer() == null || slot.releases() ? results.next() : PublishResult.MATCHED;
                boolean unknown = result.is(PublishResult.Cause.UNKNOWN);
                Answer given = slot.answer() == null || unknown ? answerTo(result) : slot.answer();
                // A shard may have a note of it, so its packet id must stay in use until the client has sent it again.
                if (unknown && slot.qos() == 2 && client.sessionIsStored()) {
                    client.connection.dismiss(given.code(), given.reason());
                }
                answer(slot, given);
            }
        }
    }

    private static Answer answerTo(PublishResult result) {
        if (result.problem() != null) {
            return new Answer(
                    result.is(PublishResult.Cause.INVALID)
                            ? Reason.IMPLEMENTATION_SPECIFIC_ERROR
                            : Reason.QUOTA_EXCEEDED,
                    result.problem().reason());
        }
        return result.matched() ? Answer.SUCCESS : Answer.UNMATCHED;
    }

    private void answer(Slot slot, Answer answer) {
        Connection connection = client.connection;
        if (answer.isFailure()) {
            client.broker
                    .log()
                    .warnByReason(
                            "mqtt_publish_refused",
                            answer.reason(),
                            () -> connection.describe() + " " + answer.reason());
        }
        if (slot.qos() == 0 || connection.isClosing()) {
            return;
        }
        if (answer.isFailure() && (slot.qos() == RELEASE || !client.peer.isMqtt5())) {
            connection.dismiss(answer.code(), answer.reason());
        } else if (slot.qos() == 1) {
            unfinished--;
            connection.control().ack(PacketType.PUBACK, slot.packetId(), answer.code(), answer.reason());
        } else if (slot.qos() == 2) {
            if (answer.isFailure()) {
                forget(slot.packetId());
            }
            connection.control().ack(PacketType.PUBREC, slot.packetId(), answer.code(), answer.reason());
        } else {
            int code = answer.code() == Reason.SUCCESS ? Reason.SUCCESS : Reason.PACKET_IDENTIFIER_NOT_FOUND;
            connection.control().ack(PacketType.PUBCOMP, slot.packetId(), code, "");
        }
    }

    private boolean forget(int packetId) {
        boolean known = unreleased.get(packetId);
        unreleased.clear(packetId);
        unfinished -= known ? 1 : 0;
        return known;
    }
}
