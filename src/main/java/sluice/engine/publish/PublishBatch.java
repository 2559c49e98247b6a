package sluice.engine.publish;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.metadata.ShareTurn;
import sluice.engine.metadata.SubscriberIndex;
import sluice.engine.metadata.SubscriberIndex.Attempt;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Shards;
import sluice.engine.state.EngineSettings;
import sluice.engine.state.OutcomeTopic;
import sluice.engine.state.PublishResult;
import sluice.engine.state.RoutedMessage;
import sluice.message.Due;
import sluice.message.Message;
import sluice.message.Scheduling;
import sluice.queue.delivery.Receipt;
import sluice.session.Outgoing;
import sluice.session.stored.PublishProgress;
import sluice.session.stored.PublishProgress.Step;
import sluice.setting.Refusal;

/**
 * One batch of messages on its way through the shards, and what has become of each so far. Its futures never fail: a
 * shard that does not answer is a result of the messages that were sent to it.
 */
final class PublishBatch {
    /** What is to be sent to one shard, with each message's index in the batch. */
    private record Part(List<Integer> indexes, List<RoutedMessage> messages) {}

    private static final Logger LOG = LoggerFactory.getLogger(PublishBatch.class);

    private final List<Message> messages;
    private final @Nullable Resend resend;
    private final LocalShard home;
    private final Shards shards;
    private final PublishResult[] results;

    /** By index, for the messages that match a shared subscription: the shards to which each has been offered. */
    private final Map<Integer, Set<Attempt>> attempts = new TreeMap<>();

    /** By index, for the messages that are for one shared subscription alone. */
    private final Map<Integer, String> onlyShares = new HashMap<>();

    /** By index; null unless a message of the batch is to be scheduled. */
    private @Nullable Due @Nullable [] dues;

    private final BatchRoutes routes;

    PublishBatch(List<Message> messages, @Nullable Resend resend, LocalShard home, Shards shards) {
        this.messages = messages;
        this.resend = resend;
        this.home = home;
        this.shards = shards;
        routes = new BatchRoutes(
                messages, resend, shards.catalog(), home.environment().settings());
        results = new PublishResult[messages.size()];
        Arrays.fill(results, PublishResult.UNMATCHED);
        for (int i = 0; resend != null && i < results.length; i++) {
            for (PublishProgress done : resend.earlierOf(i).values()) {
                results[i] = results[i].and(new PublishResult(null, true, false, false, done.shares(), null));
            }
        }
    }

    /** Finds the messages that ask to be scheduled, and refuses those that ask wrongly. */
    void readDueTimes() {
        EngineSettings settings = home.environment().settings();
        for (int i = 0; i < results.length; i++) {
            if (Scheduling.isAskedBy(messages.get(i))) {
                dues = dues == null ? new Due[results.length] : dues;
                try {
                    dues[i] = settings.scheduling()
                            .read(messages.get(i), settings.clock().millis());
                } catch (IllegalArgumentException e) {
                    results[i] = PublishResult.failed(PublishResult.Cause.INVALID, String.valueOf(e.getMessage()));
                }
            }
        }
    }

    private @Nullable Due dueOf(int index) {
        return dues == null ? null : dues[index];
    }

    /** Offers each message to the one shared subscription that it came by, and to nobody else. */
    static CompletableFuture<List<PublishResult>> toShares(List<Outgoing> copies, LocalShard home, Shards shards) {
        // With its origin, a shard would take a QoS 2 message for a repeat.
        PublishBatch batch = new PublishBatch(
                copies.stream().map(copy -> copy.message().withoutOrigin()).toList(), null, home, shards);
        for (int i = 0; i < copies.size(); i++) {
            batch.attempts.put(i, new HashSet<>());
            batch.onlyShares.put(i, requireNonNull(copies.get(i).share()));
        }
        return batch.finishShares().thenApply(finished -> List.of(batch.results));
    }

    /** The shard that is the only one concerned with the batch; empty if there are several. */
    OptionalInt onlyShard() {
        BitSet concerned = new BitSet();
        for (int i = 0; i < messages.size() && shards.count() > 1 && concerned.cardinality() <= 1; i++) {
            if (!goesLikePrevious(i)) {
                addShardsConcerned(i, concerned);
            }
        }
        return concerned.cardinality() > 1
                ? OptionalInt.empty()
                : OptionalInt.of(concerned.isEmpty() ? home.number() : concerned.nextSetBit(0));
    }

    /** Whether a message concerns the same shards as the one before it. Most do, since a sender keeps to one topic. */
    private boolean goesLikePrevious(int at) {
        return routes.repeatsRoute(at) && goesByTopic(at) && goesByTopic(at - 1);
    }

    private boolean goesByTopic(int at) {
        return dueOf(at) == null
                && !messages.get(at).retain()
                && messages.get(at).origin() == null;
    }

    private BitSet addShardsConcerned(int at, BitSet concerned) {
        Message message = messages.get(at);
        if (dueOf(at) != null) {
            concerned.set(Shards.FIRST);
            // The sender's shard notes each of its QoS 2 messages.
            concerned.set(message.origin() == null ? Shards.FIRST : home.number());
        } else if (OutcomeTopic.covers(message.topic())) {
            concerned.set(shardOfOutcome(message));
        } else if (message.retain() || message.origin() != null) {
            // Any shard may gain a subscriber while a message is being retained, and any may have a note of a QoS 2
            // message.
            concerned.set(0, shards.count());
        } else {
            SubscriberIndex index = shards.metadata().subscribers();
            routes.queuesByShard(at).keySet().forEach(concerned::set);
            index.shardsFor(message.topic()).forEach(concerned::set);
            index.sharesFor(message.topic(), routes.catalog())
                    .forEach(share -> share.shards().forEach(concerned::set));
        }
        return concerned;
    }

    private int shardOfOutcome(Message message) {
        Receipt receipt = OutcomeTopic.receiptIn(message.topic());
        return receipt == null ? home.number() : shards.ofId(receipt.queueId());
    }

    /** Takes all the steps in one request, for a batch that concerns this shard alone. */
    CompletableFuture<Void> sendWhole(int shard, boolean first) {
        Part part = new Part(new ArrayList<>(messages.size()), new ArrayList<>(messages.size()));
        for (int i = 0; i < messages.size(); i++) {
            if (dues != null && results[i].problem() != null) {
                continue;
            }
            if (dueOf(i) != null) {
                add(part, shard, i, scheduling(i));
                continue;
            }
            Message message = messages.get(i);
            List<Integer> queueIds = shards.count() == 1
                    ? routes.queuesOf(message.topic())
                    : routes.queuesByShard(i).getOrDefault(shard, List.of());
            boolean deliver = message.retain()
                    || message.origin() != null
                    || !shards.metadata()
                            .subscribers()
                            .shardsFor(message.topic())
                            .isEmpty();
            List<ShareTurn> turns =
                    nextTurns(i, candidate -> candidate == shard).getOrDefault(shard, List.of());
            add(
                    part,
                    shard,
                    i,
                    new RoutedMessage(numberOf(i), message, queueIds, message.retain(), deliver, turns, null));
        }
        return send(shard, part, first);
    }

    private RoutedMessage scheduling(int index) {
        return new RoutedMessage(
                numberOf(index), messages.get(index), List.of(), false, false, List.of(), dueOf(index));
    }

    /** By the id of each widened queue that it concerns, the number of parts among which it is divided. */
    Map<Integer, Integer> fixWidths() {
        for (int i = 0; routes.catalog().hasRaises() && i < messages.size(); i++) {
            if (dueOf(i) == null && !OutcomeTopic.covers(messages.get(i).topic())) {
                routes.queuesByShard(i);
            }
        }
        return routes.fixWidths();
    }

    /** Sends the outcomes that consumers have published to {@code $sluice/}. */
    CompletableFuture<Void> sendOutcomes() {
        Map<Integer, Part> parts = new TreeMap<>();
        for (int i = 0; i < messages.size(); i++) {
            if (OutcomeTopic.covers(messages.get(i).topic())) {
                add(parts, shardOfOutcome(messages.get(i)), i, List.of(), null, List.of());
            }
        }
        return send(parts);
    }

    /** A node that has lost its shard no longer hears of new queues and subscribers, so it must not route. */
    CompletableFuture<Void> confirmMetadata() {
        return home.runtime().confirmed().handle((confirmed, failure) -> {
            synchronized (this) {
                routes.use(shards.catalog());
                if (failure != null) {
                    Arrays.fill(results, failed(failure));
                }
            }
            return null;
        });
    }

    /** Takes one step, in every shard that it concerns. A message that has met a problem goes no further. */
    CompletableFuture<Void> send(Step step) {
        Map<Integer, Part> parts = new TreeMap<>();
        synchronized (this) {
            for (int i = 0; i < messages.size(); i++) {
                if (results[i].problem() == null
                        && !OutcomeTopic.covers(messages.get(i).topic())) {
                    split(parts, i, step);
                }
            }
        }
        return send(parts);
    }

    private void split(Map<Integer, Part> parts, int index, Step step) {
        if (dueOf(index) != null) {
            if (step == Step.QUEUES) {
                addShardsConcerned(index, new BitSet()).stream()
                        .forEach(shard -> add(partOf(parts, shard), shard, index, scheduling(index)));
            }
            return;
        }
        Message message = messages.get(index);
        switch (step) {
            case QUEUES ->
                routes.queuesByShard(index).forEach((shard, ids) -> add(parts, shard, index, ids, step, List.of()));
            case RETAINED -> {
                if (message.retain()) {
                    add(parts, Shards.FIRST, index, List.of(), step, List.of());
                }
            }
            case SUBSCRIBERS -> splitAmongSubscribers(parts, index, message);
        }
    }

    private void splitAmongSubscribers(Map<Integer, Part> parts, int index, Message message) {
        // A repeat may have had its turn in any shard, so all are asked what they have served before one gets a turn.
        boolean mayBeRepeat = message.origin() != null || resend != null;
        Map<Integer, List<ShareTurn>> turns = nextTurns(index, shard -> !mayBeRepeat);
        Set<Integer> targets = new TreeSet<>(shards.metadata().subscribers().shardsFor(message.topic()));
        targets.addAll(turns.keySet());
        if (mayBeRepeat && attempts.containsKey(index)) {
            IntStream.range(0, shards.count()).forEach(targets::add);
        } else if (message.origin() != null) {
            // The sender's shard notes each of its QoS 2 messages, to release them all if the session ends.
            targets.add(home.number());
        }
        targets.forEach(
                shard -> add(parts, shard, index, List.of(), Step.SUBSCRIBERS, turns.getOrDefault(shard, List.of())));
    }

    /** Offers each message to further shards, until every shared subscription has it or has no member that can take it. */
    CompletableFuture<Void> finishShares() {
        Map<Integer, Part> parts = new TreeMap<>();
        synchronized (this) {
            for (int index : List.copyOf(attempts.keySet())) {
                if (results[index].problem() == null) {
                    nextTurns(index, shard -> true)
                            .forEach((shard, turns) -> add(parts, shard, index, List.of(), null, turns));
                }
            }
        }
        return parts.isEmpty()
                ? CompletableFuture.completedFuture(null)
                : send(parts).thenCompose(sent -> finishShares());
    }

    /** Picks a shard for each shared subscription that has yet to get the message. A pick that is not wanted is dropped. */
    private Map<Integer, List<ShareTurn>> nextTurns(int index, IntPredicate wanted) {
        List<SubscriberIndex.Share> shares =
                shards.metadata().subscribers().sharesFor(messages.get(index).topic(), routes.catalog());
        if (shares.isEmpty()) {
            return Map.of();
        }
        Set<Attempt> tried = attempts.computeIfAbsent(index, unused -> new HashSet<>());
        Map<Integer, List<ShareTurn>> turns = new TreeMap<>();
        for (SubscriberIndex.Share share : shares) {
            boolean open = onlyShares.getOrDefault(index, share.filter()).equals(share.filter())
                    && !results[index].shares().contains(share.filter())
                    && share.shards().anyMatch(wanted);
            Attempt attempt = open ? share.next(tried) : null;
            if (attempt != null && wanted.test(attempt.shard())) {
                tried.add(attempt);
                turns.computeIfAbsent(attempt.shard(), shard -> new ArrayList<>())
                        .add(attempt.turn());
            }
        }
        return turns;
    }

    private void add(
            Map<Integer, Part> parts,
            int shard,
            int index,
            List<Integer> queueIds,
            @Nullable Step step,
            List<ShareTurn> turns) {
        add(
                partOf(parts, shard),
                shard,
                index,
                new RoutedMessage(
                        numberOf(index),
                        messages.get(index),
                        queueIds,
                        step == Step.RETAINED,
                        step == Step.SUBSCRIBERS,
                        turns,
                        null));
    }

    private static Part partOf(Map<Integer, Part> parts, int shard) {
        return parts.computeIfAbsent(shard, unused -> new Part(new ArrayList<>(), new ArrayList<>()));
    }

    private void add(Part part, int shard, int index, RoutedMessage routed) {
        PublishProgress done = resend == null ? null : resend.earlierOf(index).get(shard);
        part.indexes().add(index);
        part.messages().add(done == null ? routed : routed.without(done));
    }

    private int numberOf(int index) {
        return resend == null ? index : resend.numbers().get(index);
    }

    private CompletableFuture<Void> send(Map<Integer, Part> parts) {
        return CompletableFuture.allOf(parts.entrySet().stream()
                .map(part -> send(part.getKey(), part.getValue(), false))
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<Void> send(int shard, Part part, boolean first) {
        boolean once = resend != null || hasQos2();
        CompletableFuture<List<PublishResult>> reply = shards.send(
                shard,
                new PublishRequest(
                        part.messages(),
                        resend == null ? null : resend.token(),
                        first,
                        once ? home.stampFor(shard) : null));
        return reply.handle((answers, failure) -> {
            PublishResult failed = failure == null ? null : failed(failure);
            synchronized (this) {
                for (int i = 0; i < part.indexes().size(); i++) {
                    int index = part.indexes().get(i);
                    results[index] = results[index].and(failed != null ? failed : answers.get(i));
                }
            }
            return null;
        });
    }

    boolean hasQos2() {
        for (Message message : messages) {
            if (message.origin() != null) {
                return true;
            }
        }
        return false;
    }

    static PublishResult failed(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (cause instanceof Refusal refusal) {
            boolean overloaded = refusal.code() == Refusal.Code.TOO_MANY_REQUESTS;
            return PublishResult.failed(
                    overloaded ? PublishResult.Cause.FULL : PublishResult.Cause.UNKNOWN, refusal.getMessage());
        }
        LOG.error("publish_failed", cause);
        return PublishResult.failed(
                PublishResult.Cause.UNKNOWN, "An internal error occurred; the server's log has it.");
    }

    /** To be called once, after the last step. */
    synchronized List<PublishResult> results() {
        for (int i = 0; i < results.length; i++) {
            if (!results[i].matched()
                    && !messages.get(i).retain()
                    && !OutcomeTopic.covers(messages.get(i).topic())) {
                home.subscribers().unmatched().incrementAndGet();
            }
        }
        return Arrays.asList(results);
    }
}
