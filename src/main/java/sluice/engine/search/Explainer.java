package sluice.engine.search;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.expr.MessageScope;
import sluice.message.Message;
import sluice.queue.Admission;
import sluice.queue.Admission.Verdict;
import sluice.queue.EvictionPreview;
import sluice.queue.KeyExtractor;
import sluice.queue.Queue;
import sluice.queue.log.StoredMessage;
import sluice.queue.spec.QueueSpec;

/** Says what each queue would make of a message, and stores nothing. */
public final class Explainer {

    /**
     * @param reason why the message would not be enqueued; null if it would
     * @param stored the message as it would be stored
     * @param notes what would not keep it out, but may come as a surprise
     */
    public record Fate(
            QueueSpec queue, Verdict verdict, @Nullable String reason, StoredMessage stored, List<String> notes) {

        private Fate instead(Verdict other, String why) {
            return new Fate(queue, other, why, stored, notes);
        }
    }

    private record Explain(Message message, Set<Integer> queueIds) implements StateRequest<List<Fate>> {
        @Override
        public List<Fate> run(ShardState state) {
            MessageScope scope = new MessageScope(
                    message, state.context().wallMs(), state.queues().zone());
            return allOrNone(state.queues().all().stream()
                    .filter(queue -> queueIds.contains(queue.layout().queueId()))
                    .flatMap(queue -> Stream.of(fate(queue, scope))
                            .filter(fate -> fate.verdict() == Verdict.DUPLICATE || hasKey(queue, scope)))
                    .toList());
        }
    }

    private final Shards shards;

    public Explainer(Shards shards) {
        this.shards = shards;
    }

    /** One for each queue whose filter matches, by name. */
    public CompletableFuture<List<Fate>> explain(Message message) {
        return shards.sendToAll(new Explain(message, Set.copyOf(shards.catalog().route(message.topic()))))
                .thenApply(parts -> parts.stream()
                        .flatMap(List::stream)
                        .collect(Collectors.toMap(
                                fate -> fate.queue().name(),
                                fate -> fate,
                                (one, other) -> one.verdict() == Verdict.DUPLICATE ? one : other,
                                TreeMap::new)))
                .thenApply(byName -> List.copyOf(byName.values()));
    }

    /** An earlier part may know the message for a duplicate, although its key has moved on. */
    private static boolean hasKey(Queue part, MessageScope scope) {
        return part.layout()
                        .partOf(
                                KeyExtractor.partitionKey(part.spec(), scope),
                                part.layout().width())
                == part.layout().index();
    }

    private static List<Fate> allOrNone(List<Fate> fates) {
        return fates.stream()
                .filter(fate -> fate.verdict() == Verdict.REFUSE)
                .findFirst()
                .map(refuser -> fates.stream()
                        .map(fate -> fate.verdict() == Verdict.REFUSE
                                ? fate
                                : fate.instead(
                                        Verdict.REFUSE,
                                        "queue " + refuser.queue().name() + " refuses it, and then no queue takes it"))
                        .toList())
                .orElse(fates);
    }

    private static Fate fate(Queue queue, MessageScope scope) {
        Admission admission = queue.label(scope);
        boolean enqueued = admission.verdict() == Verdict.ENQUEUE;
        Fate fate = new Fate(
                queue.spec(),
                admission.verdict(),
                enqueued ? null : admission.problem(),
                admission.stored(),
                enqueued ? notes(queue, admission, scope) : List.of());
        return enqueued ? underPressure(queue, fate) : fate;
    }

    private static Fate underPressure(Queue queue, Fate fate) {
        QueueSpec.Shed shed = queue.spec().shed();
        if (shed != null && shed.keep() < 1 && shed.applies(largestLag(queue), queue.freeDiskBytes())) {
            return fate.instead(
                    Verdict.SHED, "the queue now keeps only " + Math.round(100 * shed.keep()) + "% of arrivals");
        }
        if (queue.diskIsFull()) {
            return fate.instead(Verdict.REFUSE, "the disk has less than storage.min_free left");
        }
        QueueSpec.Limits limits = queue.spec().limits();
        if (fate.stored().storedBytes() > limits.maxBytes()) {
            return fate.instead(Verdict.REFUSE, "the message alone is above max_shard_message_bytes");
        }
        return limits.overflow() == QueueSpec.Overflow.REJECT_NEW && EvictionPreview.isFull(queue, fate.stored())
                ? fate.instead(Verdict.REFUSE, "the queue is full, and its limits.overflow is reject_new")
                : fate;
    }

    private static long largestLag(Queue queue) {
        return queue.groups().all().stream()
                .mapToLong(group -> group.progress().lag())
                .max()
                .orElse(0);
    }

    private static List<String> notes(Queue queue, Admission admission, MessageScope scope) {
        QueueSpec spec = queue.spec();
        StoredMessage message = admission.stored();
        List<String> notes = new ArrayList<>();
        if (!admission.problem().isEmpty()) {
            String problem = admission.problem();
            notes.add((spec.lastValue() ? "It has no key, and replaces nothing: " : "It has no key: ")
                    + problem
                    + (problem.endsWith(".") ? "" : "."));
        }
        if (admission.clockAnomaly()) {
            String problem = admission.timeProblem();
            notes.add("Its arrival time stands in, since " + problem + (problem.endsWith(".") ? "" : "."));
        }
        if (spec.dedupe() != null && message.dedupeId() == null) {
            notes.add("It has no dedupe id, so a repeat of it would be kept too.");
        }
        String flaw = scope.payload().problem();
        if (flaw != null
                && (scope.payload().hasFields() || (spec.dedupe() != null && message.dedupeId() == null))
                && notes.stream().noneMatch(note -> note.contains(flaw))) {
            notes.add("It is kept as it came, but " + flaw + ".");
        }
        if (admission.idConflict()) {
            notes.add("Its dedupe id was used with another payload, which counts in id_conflicts.");
        }
        if (queue.valueReplacedBy(message) != null) {
            notes.add("The queue holds a value for this key, and keeps only the newer of the two.");
        }
        if (spec.limits().overflow() == QueueSpec.Overflow.DROP_OLDEST && EvictionPreview.isFull(queue, message)) {
            notes.add("The queue is full, so its oldest waiting message would be dropped.");
        }
        queue.groups().all().stream()
                .filter(group -> message.receivedAtMs() - message.eventTimeMs()
                        > group.spec().ttlMs())
                .forEach(group -> notes.add("It is older than the ttl of group "
                        + group.spec().name() + ", where it would expire at once."));
        return notes;
    }
}
