package sluice.engine.admin;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.state.ShardState;
import sluice.message.Message;
import sluice.message.MessageLimits;
import sluice.queue.Queue;
import sluice.queue.delivery.MessageId;
import sluice.queue.group.DeadLetterOperations;
import sluice.queue.log.StoredMessage;
import sluice.queue.progress.Failure;
import sluice.record.ShardClock;
import sluice.setting.Json;

/**
 * Redrives dead letters with edited content. A letter stops being one in the commit that redrives it, so an import
 * that is sent again finds nothing to do twice.
 *
 * @param earlier how many the earlier parts of the queue have imported
 */
public record LetterImport(
        String queue,
        String group,
        List<LetterEdit> edits,
        int maxMessageBytes,
        boolean dryRun,
        String actor,
        long earlier,
        boolean more)
        implements ShardRequest<List<LetterImport.Fate>> {
    public enum Result {
        IMPORTED,
        /** There is nothing to do for it. */
        SKIPPED,
        /** The edit is one that cannot be made. */
        REFUSED
    }

    /** @param reason null if it is imported */
    public record Fate(
            MessageId id, Result result, @Nullable String reason) {}

    private static final int LETTERS_PER_SLICE = 32;

    @Override
    public CompletableFuture<List<Fate>> handle(LocalShard shard) {
        return after(new ArrayList<>(), shard);
    }

    private CompletableFuture<List<Fate>> after(List<Fate> fates, LocalShard shard) {
        return shard.askSlice(state -> slice(state, fates))
                .thenCompose(done -> done ? CompletableFuture.completedFuture(fates) : after(fates, shard));
    }

    /** Adds to the fates, and returns whether every edit has one. */
    private boolean slice(ShardState state, List<Fate> fates) {
        Queue found = state.queues().get(queue);
        DeadLetterOperations letters = state.queues().group(queue, group).deadLetters();
        for (LetterEdit edit : edits.subList(fates.size(), Math.min(edits.size(), fates.size() + LETTERS_PER_SLICE))) {
            fates.add(apply(edit, found, letters, state.context().clock()));
        }
        if (fates.size() < edits.size()) {
            return false;
        }
        long imported = earlier + imported(fates);
        if (imported > 0 && !dryRun && !more) {
            state.audit().add(actor, "import_dead", queue, group, Json.object().put("messages", imported));
        }
        return true;
    }

    static long imported(List<Fate> fates) {
        return fates.stream().filter(fate -> fate.result() == Result.IMPORTED).count();
    }

    private Fate apply(LetterEdit edit, Queue found, DeadLetterOperations letters, ShardClock clock) {
        MessageId id = edit.id();
        if (id.queueId() != found.id()) {
            return new Fate(id, Result.REFUSED, "Its id is that of another queue's message.");
        }
        Failure letter = id.equals(found.idOf(id.offset())) ? letters.get(id.offset()) : null;
        if (letter == null) {
            return new Fate(
                    id,
                    Result.SKIPPED,
                    "It is not a dead letter of this group now: it was imported, redriven, deleted or has expired.");
        }
        StoredMessage stored = requireNonNull(letter.copy());
        Message content = edit.applyTo(stored.message());
        if (edit.key() != null && !edit.key().equals(stored.key())) {
            return new Fate(id, Result.REFUSED, "Its key cannot change.");
        }
        boolean changed = edit.changes(stored);
        String problem = changed ? MessageLimits.problem(content, maxMessageBytes) : null;
        if (problem != null) {
            return new Fate(id, Result.REFUSED, problem);
        }
        if (letters.isSuperseded(stored)) {
            return new Fate(id, Result.SKIPPED, "The queue has a newer value for its key.");
        }
        if (!changed && edit.deadAtMs() != null && edit.deadAtMs() != clock.toWall(letter.atMs())) {
            return new Fate(id, Result.SKIPPED, "It has died again since the export, with this same content.");
        }
        if (!dryRun) {
            letters.redriveAs(letter, content, edit.eventTimeOf(stored));
        }
        return new Fate(id, Result.IMPORTED, null);
    }
}
