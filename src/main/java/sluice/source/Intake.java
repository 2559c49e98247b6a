package sluice.source;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.engine.publish.Resend;
import sluice.engine.rpc.MetadataPublisher;
import sluice.engine.state.PublishResult;
import sluice.memory.MemoryPool;
import sluice.memory.MemoryUse;
import sluice.message.ClientEvent;
import sluice.message.Message;
import sluice.message.MessageLimits;
import sluice.message.Scheduling;
import sluice.message.Topics;
import sluice.message.TraceContext;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.source.SourceStatus.Cause;

/** Hands a source's messages to the engine, and sorts out what became of each. Safe on any thread. */
final class Intake {
    private static final Logger LOG = LoggerFactory.getLogger(Intake.class);

    private final Engine engine;
    private final int maxMessageBytes;

    private volatile @Nullable String unmatchedQueue;

    /** On a node, completes once the latest batch has been sorted by the catalog. */
    private CompletableFuture<?> sorted = CompletableFuture.completedFuture(null);

    Intake(Engine engine, int maxMessageBytes) {

        this.engine = engine;
        this.maxMessageBytes = maxMessageBytes;
    }

    void keepUnmatchedIn(@Nullable String queue) {
        unmatchedQueue = queue;
    }

    ZoneId zone() {
        return engine.settings().zone();
    }

    int maxMessageBytes() {
        return maxMessageBytes;
    }

    MemoryPool memory() {
        return engine.memory().pool(MemoryUse.SOURCES);
    }

    boolean isFull() {
        return engine.publisher().isFull();
    }

    CompletableFuture<Void> whenRoom() {
        CompletableFuture<Void> room = new CompletableFuture<>();
        engine.publisher().whenRoom(() -> room.complete(null));
        return room;
    }

    /** @throws Rejection if the message can never be stored */
    void check(Message message) {
        String topic = message.topic();
        String problem = Topics.problemWithName(topic);
        problem = problem != null ? problem : MessageLimits.reservation(topic);
        if (problem != null) {
            throw new Rejection(Cause.BAD_TOPIC, "topic: " + Text.quote(topic) + " is refused: " + problem + ".");
        }
        checkLimits(message);
        if (Scheduling.isAskedBy(message)) {
            try {
                engine.settings()
                        .scheduling()
                        .read(message, engine.settings().clock().millis());
            } catch (IllegalArgumentException e) {
                throw new Rejection(Cause.BAD_TOPIC, String.valueOf(e.getMessage()));
            }
        }
    }

    /** @throws Rejection if the message is past a limit */
    void checkLimits(Message message) {
        String pastLimit = MessageLimits.problem(message, maxMessageBytes);
        if (pastLimit != null) {
            throw new Rejection(Cause.TOO_LARGE, pastLimit);
        }
    }

    /** Whether a queue or a subscriber may take this client event. A node without a shard is not told, so there any may. */
    boolean isWanted(Message event) {
        return !engine.shards().servesAny()
                || engine.shards().metadata().wantedEvents().stream()
                        .anyMatch(kind -> kind.topic().equals(event.topic()));
    }

    Message traced(Message message, @Nullable TraceContext trace) {
        return trace == null ? message : trace.addTo(message, maxMessageBytes);
    }

    /**
     * Stores messages that passed {@link #check}, in order. Never fails: it gives null for each that is synced, and the
     * reason for each that reached nobody.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // the next batch waits only until this one has begun
    CompletableFuture<List<@Nullable Rejection>> store(
            List<Message> messages, @Nullable Resend resend, SourceMeter meter) {
        if (!engine.shards().isClustered()) {
            return sortAndStore(messages, resend, meter);
        }
        synchronized (this) {
            CompletableFuture<CompletableFuture<List<@Nullable Rejection>>> begun = sorted.thenCompose(
                            before -> MetadataPublisher.refreshCatalog(engine.shards()))
                    .handle((current, failure) -> sortAndStore(messages, resend, meter));
            sorted = begun.handle((results, failure) -> null);
            return begun.thenCompose(results -> results);
        }
    }

    private CompletableFuture<List<@Nullable Rejection>> sortAndStore(
            List<Message> messages, @Nullable Resend resend, SourceMeter meter) {
        Catalog catalog = engine.catalog();
        List<Integer> matched = new ArrayList<>();
        List<Integer> unmatched = new ArrayList<>();
        for (int i = 0; i < messages.size(); i++) {
            String topic = Scheduling.realTopic(messages.get(i).topic());
            (catalog.route(topic).isEmpty() && !ClientEvent.covers(topic) ? unmatched : matched).add(i);
        }
        List<@Nullable Rejection> results = new ArrayList<>(Collections.nCopies(messages.size(), null));
        String queue = catalog.settings().enabled() ? unmatchedQueue : null;
        CompletableFuture<?> stored;
        if (queue == null || unmatched.isEmpty()) {
            stored = publish(
                    messages,
                    resend,
                    IntStream.range(0, messages.size()).boxed().toList(),
                    results);
        } else {
            // Subscribers hear of a message only once it is kept, so that a retry does not repeat it to them.
            List<Message> strays = unmatched.stream().map(messages::get).toList();
            CompletableFuture<?> kept = note(UnmatchedQueue.keep(engine, queue, strays), unmatched, results)
                    .thenCompose(accepted -> publish(messages, resend, accepted, results));
            stored = CompletableFuture.allOf(kept, publish(messages, resend, matched, results));
        }
        return stored.thenApply(done -> {
            unmatched.stream()
                    .filter(index -> results.get(index) == null)
                    .forEach(index -> meter.unmatched(messages.get(index).topic(), queue != null));
            meter.received(Collections.frequency(results, null));
            return results;
        });
    }

    private CompletableFuture<?> publish(
            List<Message> messages, @Nullable Resend resend, List<Integer> chosen, List<@Nullable Rejection> results) {
        Resend part = resend == null
                ? null
                : new Resend(
                        resend.token(),
                        chosen.stream().map(resend.numbers()::get).toList());
        return note(
                engine.publisher().publish(chosen.stream().map(messages::get).toList(), part), chosen, results);
    }

    /** Writes the refusals into the results, and gives the indexes that were accepted. */
    private static CompletableFuture<List<Integer>> note(
            CompletableFuture<List<PublishResult>> step, List<Integer> indexes, List<@Nullable Rejection> results) {
        return step.handle((published, failure) -> {
            List<Integer> accepted = new ArrayList<>();
            Rejection ofAll = failure == null ? null : ofFailure(failure);
            for (int i = 0; i < indexes.size(); i++) {
                Rejection rejection =
                        ofAll != null ? ofAll : ofProblem(published.get(i).problem());
                if (rejection == null) {
                    accepted.add(indexes.get(i));
                } else {
                    results.set(indexes.get(i), rejection);
                }
            }
            return accepted;
        });
    }

    private static @Nullable Rejection ofProblem(PublishResult.@Nullable Problem problem) {
        if (problem == null) {
            return null;
        }
        return switch (problem.cause()) {
            case FULL -> new Rejection(Cause.FULL, "Not stored: " + problem.reason());
            case TOO_LARGE -> new Rejection(Cause.TOO_LARGE, "Not stored: " + problem.reason());
            case INVALID -> new Rejection(Cause.BAD_TOPIC, problem.reason());
            case UNKNOWN -> new Rejection(Cause.UNAVAILABLE, problem.reason());
        };
    }

    static Rejection ofFailure(Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (cause instanceof Refusal refusal) {
            boolean full = refusal.code() == Refusal.Code.TOO_MANY_REQUESTS;
            return new Rejection(full ? Cause.FULL : Cause.UNAVAILABLE, refusal.getMessage());
        }
        LOG.error("source_failed", cause);
        return new Rejection(Cause.UNAVAILABLE, "An internal error occurred; the server's log has it.");
    }
}
