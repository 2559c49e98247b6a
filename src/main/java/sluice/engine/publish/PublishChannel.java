package sluice.engine.publish;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.state.PublishResult;
import sluice.engine.state.SenderFence;
import sluice.memory.Account;
import sluice.memory.MemoryBudget;
import sluice.message.Message;
import sluice.session.SessionSettings;
import sluice.session.stored.PublishProgress.Step;
import sluice.setting.Text;
import sluice.store.Batch;

/**
 * One sender's way in. A batch goes to its queues, then to the retained store, then to its subscribers. If only one shard
 * is concerned, that is a single request. Batches follow each other through each step without waiting for the answers,
 * and never overtake. One thread at a time may use a channel.
 */
public final class PublishChannel {
    /** Deletes a shard's note of a QoS 2 message, and gives whether there was one. */
    record Release(Message.Origin origin, SenderFence.@Nullable Stamp stamp) implements ShardRequest<Boolean> {
        @Override
        public CompletableFuture<Boolean> handle(LocalShard shard) {
            return shard.askUnlessLate(
                    stamp, state -> state.sessions().awaitingPubrel().release(origin));
        }
    }

    private static final CompletableFuture<Void> NOTHING = CompletableFuture.completedFuture(null);

    /** All copies of a message in one shard are committed together. */
    private static final long MAX_BYTES_OF_COPIES = 3L * MemoryBudget.largestMessageBytes();

    /** The shard of the sender's session. */
    private final LocalShard home;

    private final Shards shards;
    private final Account memory;

    /** By step: completes once the latest batch has been sent there. */
    private final Map<Step, CompletableFuture<?>> sent = new EnumMap<>(Step.class);

    private CompletableFuture<?> last = NOTHING;

    /** By the id of a widened queue, among how many parts the latest batch for it was divided. */
    private Map<Integer, Integer> widths = Map.of();

    /** Such a message may still be offered to a shared subscription after its last step, and its repeat must not race with that. */
    private boolean sentQos2;

    PublishChannel(LocalShard home, Shards shards, Account memory) {
        this.home = home;
        this.shards = shards;
        this.memory = memory;
    }

    /**
     * Publishes messages with valid topics. The future never fails. It gives a result for each message once that is
     * synced in every queue, persistent session and retained store that keeps it, and is complete at once if none does.
     */
    public CompletableFuture<List<PublishResult>> publish(List<Message> messages) {
        return publish(messages, null);
    }

    CompletableFuture<List<PublishResult>> publish(List<Message> given, @Nullable Resend resend) {
        SessionSettings settings = home.environment().settings().sessions();
        List<Message> messages = settings.topicRules().isEmpty()
                ? given
                : given.stream().map(settings::withExpiry).toList();
        Catalog catalog = shards.catalog();
        return memoryBytes(messages) * catalog.queues().size() <= Batch.FULL_BYTES
                ? publishBatch(messages, resend)
                : publishInParts(messages, resend, catalog);
    }

    /** Each queue stores its own copy, so a few messages that match many queues can be too much for one commit. */
    private CompletableFuture<List<PublishResult>> publishInParts(
            List<Message> messages, @Nullable Resend resend, Catalog catalog) {
        long[] bytes = messages.stream()
                .mapToLong(message -> (long) catalog.route(message.topic()).size() * message.weight())
                .toArray();
        List<CompletableFuture<List<PublishResult>>> parts = new ArrayList<>();
        for (int from = 0, to; from < bytes.length; from = to) {
            long partBytes = bytes[from];
            for (to = from + 1; to < bytes.length && partBytes + bytes[to] <= Batch.FULL_BYTES; to++) {
                partBytes += bytes[to];
            }
            int copies = catalog.route(messages.get(from).topic()).size();
            parts.add(
                    copies > 1 && partBytes > MAX_BYTES_OF_COPIES
                            ? CompletableFuture.completedFuture(List.of(tooManyCopies(copies, partBytes)))
                            : publishBatch(messages.subList(from, to), resend == null ? null : resend.part(from, to)));
        }
        return Shards.all(parts)
                .thenApply(each -> each.stream().flatMap(List::stream).toList());
    }

    private static PublishResult tooManyCopies(int copies, long bytes) {
        return PublishResult.failed(
                PublishResult.Cause.TOO_LARGE,
                "the message alone needs " + bytes + " bytes for its copies in " + copies
                        + " queues, and this heap allows " + MAX_BYTES_OF_COPIES
                        + ". Use one queue with several groups, or a larger heap.");
    }

    private static long memoryBytes(List<Message> messages) {
        long bytes = 0;
        for (Message message : messages) {
            bytes += message.memoryBytes();
        }
        return bytes;
    }

    private CompletableFuture<List<PublishResult>> publishBatch(List<Message> messages, @Nullable Resend resend) {
        long bytes = memoryBytes(messages);
        memory.take(bytes);
        PublishBatch batch = new PublishBatch(messages, resend, home, shards);
        batch.readDueTimes();
        sentQos2 |= shards.count() > 1 && batch.hasQos2();
        return track(send(batch)
                .thenCompose(delivered -> batch.finishShares())
                .thenCompose(finished -> releaseRefused(messages, batch.results()))
                .whenComplete((results, failure) -> memory.release(bytes)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the inner future of each step is awaited by the next
    private CompletableFuture<?> send(PublishBatch batch) {
        Map<Integer, Integer> wanted = batch.fixWidths();
        if (!wanted.isEmpty() && !widths.entrySet().containsAll(wanted.entrySet())) {
            // This batch takes another way to a widened queue than earlier ones, and must not overtake them.
            widths = new HashMap<>(widths);
            widths.putAll(wanted);
            sent.put(Step.QUEUES, last);
            sent.put(Step.SUBSCRIBERS, last);
        }
        OptionalInt only = sent.getOrDefault(Step.SUBSCRIBERS, NOTHING).isDone()
                        && home.runtime().isCurrent()
                ? batch.onlyShard()
                : OptionalInt.empty();
        if (only.isPresent()) {
            return batch.sendWhole(only.getAsInt(), last.isDone());
        }
        // Outcomes cannot wait their turn: the sender's PUBACK for the same delivery may be right behind them.
        CompletableFuture<Void> outcomes = batch.sendOutcomes();
        CompletableFuture<Void> ready = batch.confirmMetadata();
        for (Step step : Step.values()) {
            CompletableFuture<CompletableFuture<Void>> begun =
                    sent.getOrDefault(step, NOTHING).thenCombine(ready, (before, now) -> batch.send(step));
            sent.put(step, begun);
            ready = begun.thenCompose(answered -> answered);
        }
        return CompletableFuture.allOf(ready, outcomes);
    }

    /**
     * In MQTT 5 a refusal frees the packet id with no PUBREL, and the next message with that id must not pass for a
     * repeat. A client of an earlier version is disconnected instead, and does repeat the message.
     */
    private CompletableFuture<List<PublishResult>> releaseRefused(List<Message> messages, List<PublishResult> results) {
        CompletableFuture<List<PublishResult>> released = CompletableFuture.completedFuture(results);
        for (int i = 0; i < messages.size(); i++) {
            Message.Origin origin = messages.get(i).origin();
            PublishResult result = results.get(i);
            if (origin != null
                    && result.problem() != null
                    && !result.is(PublishResult.Cause.UNKNOWN)
                    && messages.get(i).sender().protocolLevel() == 5) {
                int index = i;
                CompletableFuture<?> noted = releaseEverywhere(origin)
                        .handle((known, failure) -> failure == null
                                ? result
                                : results.set(
                                        index,
                                        PublishResult.failed(PublishResult.Cause.UNKNOWN, Text.deepestCause(failure))));
                released = released.thenCombine(noted, (same, done) -> same);
            }
        }
        return released;
    }

    /** The sender's PUBREL. Gives whether the packet id was in use. It waits for any repeat that is still on its way. */
    public CompletableFuture<Boolean> release(Message.Origin origin) {
        return track(last.thenCompose(idle -> releaseEverywhere(origin)).thenApply(known -> known.contains(true)));
    }

    private CompletableFuture<List<Boolean>> releaseEverywhere(Message.Origin origin) {
        return Shards.all(IntStream.range(0, shards.count())
                .<CompletableFuture<Boolean>>mapToObj(
                        shard -> shards.send(shard, new Release(origin, home.stampFor(shard))))
                .toList());
    }

    private <T> CompletableFuture<T> track(CompletableFuture<T> work) {
        last = CompletableFuture.allOf(last, work).exceptionally(failure -> null);
        return work;
    }

    /** Completes once every earlier publish has its result. */
    public CompletableFuture<?> last() {
        return last;
    }

    /** Completes when the earlier publishes have been sent to all their shards, so that a later request cannot overtake them. */
    public CompletableFuture<?> allSent() {
        return sentQos2 ? last : sent.getOrDefault(Step.SUBSCRIBERS, NOTHING);
    }
}
