package sluice.engine.state;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import sluice.engine.state.PublishResult.Cause;
import sluice.message.Due;
import sluice.message.Message;
import sluice.message.Scheduling;
import sluice.queue.EnqueueResult;
import sluice.queue.delivery.Settlement;
import sluice.record.ShardId;
import sluice.session.Copy;
import sluice.session.Drop;
import sluice.session.SessionSettings;
import sluice.session.SubscriptionTable;
import sluice.session.stored.AwaitingPubrel;
import sluice.session.stored.PublishProgress;

/** On the shard's thread, takes messages to its queues, the retained store and its subscribers. */
public final class MessageRouter {
    /**
     * A message that a part of a queue passes on, because a raise has given its key to the part in that shard.
     *
     * @param index of the message in its request
     */
    public record Forward(int index, int shard, RoutedMessage message) {}

    public static final String LOW_DISK = "The disk has less room than storage.min_free.";

    private static final PublishResult DISK_IS_LOW = PublishResult.failed(Cause.FULL, LOW_DISK);

    private final ShardState state;
    private final LocalSubscribers subscribers;
    private final SessionSettings settings;

    /** Of the message that was routed last. */
    private List<EnqueueResult.Moved> moved = List.of();

    MessageRouter(ShardState state) {
        this.state = state;
        subscribers = state.environment().subscribers();
        settings = state.environment().settings().sessions();
    }

    /** Does all that is asked for each message, or nothing if it is refused. What an earlier sending did is passed over.
     *
     * @param forwards is given what the caller must send on, once this turn is committed
     */
    public List<PublishResult> publish(
            List<RoutedMessage> messages, @Nullable OriginToken token, List<Forward> forwards) {
        OriginNotes notes = token == null ? null : new OriginNotes(state, token);
        boolean kept = token != null && token.isOfSchedule();
        List<PublishResult> results = new ArrayList<>(messages.size());
        for (RoutedMessage routed : messages) {
            moved = List.of();
            Message.Origin origin = routed.message().origin();
            if (origin != null) {
                AwaitingPubrel awaiting = state.sessions().awaitingPubrel();
                results.add(resume(routed, kept, awaiting.progressOf(origin), null, (done, result) -> {
                    if (!hasEndedHere(origin.session())) {
                        awaiting.note(origin, done);
                    }
                }));
            } else if (notes != null) {
                int number = routed.number();
                PublishProgress before = notes.progress().getOrDefault(number, PublishProgress.NONE);
                results.add(resume(
                        routed,
                        kept,
                        before,
                        notes.resultOf(number),
                        (done, result) -> notes.note(number, done, result)));
            } else {
                results.add(route(routed, kept));
            }
            for (int i = 0; i < moved.size(); i++) {
                forwards.add(new Forward(
                        results.size() - 1,
                        moved.get(i).shard(),
                        routed.onlyFor(moved.get(i).queueId())));
            }
        }
        if (notes != null) {
            notes.save();
        }
        return results;
    }

    /** @param earlier the result of the earlier sending, if it is remembered */
    private PublishResult resume(
            RoutedMessage routed,
            boolean kept,
            PublishProgress noted,
            @Nullable PublishResult earlier,
            BiConsumer<PublishProgress, PublishResult> note) {
        PublishProgress before = withQueuesNamed(noted, routed.message());
        RoutedMessage rest = routed.without(before);
        PublishResult result = route(rest, kept);
        PublishProgress after = routed.after(before, result.shares(), servedQueues(routed));
        if (result.problem() == null && !after.equals(before)) {
            note.accept(after, result);
        }
        if (before.shares().isEmpty() && rest.equals(routed)) {
            return result;
        }
        PublishResult repeat = new PublishResult(null, earlier == null, false, false, before.shares(), null);
        return result.and(earlier == null ? repeat : repeat.and(earlier));
    }

    /**
     * A note that names no queues is from before this shard could hold a part of another shard's queue, so it covers only
     * the shard's own queues.
     */
    private PublishProgress withQueuesNamed(PublishProgress noted, Message message) {
        if (noted.queueIds() != null || state.context().shardId().shards() == 1) {
            return noted;
        }
        List<Integer> own = state.queues().all().stream()
                .filter(queue -> noted.includes(PublishProgress.Step.QUEUES)
                        && queue.layout().isFirst()
                        && queue.spec().filter().matches(message.topic()))
                .map(queue -> queue.id())
                .toList();
        return new PublishProgress(noted.steps(), noted.shares(), own);
    }

    private @Nullable List<Integer> servedQueues(RoutedMessage routed) {
        if (state.context().shardId().shards() == 1) {
            return null;
        }
        return moved.isEmpty()
                ? routed.queueIds()
                : routed.queueIds().stream()
                        .filter(id -> moved.stream().noneMatch(each -> each.queueId() == id))
                        .toList();
    }

    private boolean hasEndedHere(String clientId) {
        ShardId id = state.context().shardId();
        return ShardId.ofClient(clientId, id.shards()) == id.shard()
                && state.sessions().find(clientId) == null;
    }

    /** @param kept whether the server keeps the message if it is refused */
    private PublishResult route(RoutedMessage routed, boolean kept) {
        Message message = routed.message();
        if (OutcomeTopic.covers(message.topic())) {
            return settle(message);
        }
        if (routed.due() != null) {
            return schedule(message, routed.due());
        }
        // A queue refuses for itself, and counts it.
        boolean diskIsLow = state.isDiskLow() && routed.queueIds().isEmpty();
        PublishResult refusal = routed.retain() ? refusalToRetain(message, diskIsLow) : null;
        if (refusal != null) {
            return refusal;
        }
        if (diskIsLow && LocalSubscribers.reachesDisk(message, subscribers.match(routed))) {
            return DISK_IS_LOW;
        }
        PublishResult result = routed.queueIds().isEmpty() ? PublishResult.UNMATCHED : enqueue(routed, kept);
        if (result.problem() != null) {
            return result;
        }
        // A connection subscribes and then reads the retained store, so in this order it cannot miss the message both
        // ways.
        if (routed.retain()) {
            state.retained().put(message);
            result = message.payload().length > 0 ? result.and(PublishResult.RETAINED) : result;
        }
        if (routed.deliver() && message.retain()) {
            state.retainedReads().delivered(message.topic());
        }
        return result.and(toSubscribers(message, subscribers.match(routed)));
    }

    private PublishResult enqueue(RoutedMessage routed, boolean kept) {
        EnqueueResult queued = state.queues().publish(routed.message(), routed.queueIds(), kept, true);
        moved = queued.moved();
        return resultOf(queued);
    }

    private PublishResult schedule(Message message, Due due) {
        if (state.context().shardId().shard() != ShardId.FIRST) {
            return PublishResult.UNMATCHED;
        }
        return state.isDiskLow()
                ? DISK_IS_LOW
                : PublishResult.scheduled(state.schedule().add(Scheduling.whenDue(message), due));
    }

    private PublishResult settle(Message message) {
        try {
            Settlement settlement = OutcomeTopic.read(message);
            return settlement != null && state.queues().settle(settlement)
                    ? PublishResult.MATCHED
                    : PublishResult.UNMATCHED;
        } catch (IllegalArgumentException e) {
            return PublishResult.failed(Cause.INVALID, String.valueOf(e.getMessage()));
        }
    }

    /** Puts a message into these queues of the shard, whatever its topic. */
    public PublishResult toQueues(Message message, List<Integer> queueIds) {
        return resultOf(state.queues().publish(message, queueIds));
    }

    private static PublishResult resultOf(EnqueueResult queued) {
        if (queued.refusal() != null) {
            return PublishResult.failed(queued.tooLarge() ? Cause.TOO_LARGE : Cause.FULL, queued.refusal());
        }
        return new PublishResult(
                queued.id(), queued.matched(), queued.id() != null, queued.duplicate(), List.of(), null);
    }

    private @Nullable PublishResult refusalToRetain(Message message, boolean diskIsLow) {
        if (state.retained().wouldExceed(message, settings.maxRetained())) {
            return PublishResult.failed(
                    Cause.FULL,
                    "There are already " + settings.maxRetained()
                            + " retained messages. Clear some, or raise mqtt.max_retained_messages.");
        }
        return diskIsLow && message.payload().length > 0 ? DISK_IS_LOW : null;
    }

    private PublishResult toSubscribers(Message message, List<SubscriptionTable.Entry> matches) {
        if (matches.isEmpty()) {
            return PublishResult.UNMATCHED;
        }
        List<Copy> forDisk = new ArrayList<>();
        List<Copy> online = new ArrayList<>();
        for (Copy copy : subscribers.copies(message, matches, state.context().wallMs())) {
            if (copy.needsDisk()) {
                forDisk.add(copy);
            } else if (copy.subscriber().link() != null) {
                online.add(copy);
            } else {
                subscribers.drops().add(Drop.OFFLINE, 1);
            }
        }
        state.sessions().fanOut().add(message, forDisk);
        state.context().effects().afterCommit(() -> online.forEach(subscribers::offer));
        boolean stored = !forDisk.isEmpty()
                && (settings.queuesOffline(message.topic())
                        || forDisk.stream().anyMatch(copy -> copy.subscriber().link() != null));
        return PublishResult.delivered(matches, stored);
    }
}
