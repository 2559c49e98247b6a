package sluice.engine.runtime;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import sluice.setting.Refusal;

/** What is waiting for one batch to be committed: replies and deliveries, in order. */
final class Turn {
    private final List<Runnable> effects = new ArrayList<>();
    private final List<CompletableFuture<?>> replies = new ArrayList<>();

    private boolean hasSlice;
    private boolean hasQueueWrites;
    private boolean hasOtherChanges;

    void noteSlice() {
        hasSlice = true;
    }

    /** Whether a long job has had its share of this turn. */
    boolean hasSlice() {
        return hasSlice;
    }

    void noteQueueWrites() {
        hasQueueWrites = true;
    }

    /** Whether its batch began with what the queues wrote during the commit before. */
    boolean hasQueueWrites() {
        return hasQueueWrites;
    }

    void noteOtherChanges() {
        hasOtherChanges = true;
    }

    /** Whether all that it writes and answers is new messages. */
    boolean hasOnlyPublishes() {
        return !hasSlice && !hasQueueWrites && !hasOtherChanges;
    }

    void add(Runnable effect) {
        effects.add(effect);
    }

    int effectCount() {
        return effects.size();
    }

    /** Takes over the effects of the next turn from this index on, which must not depend on its changes. */
    void takeEffects(Turn next, int from) {
        List<Runnable> taken = next.effects.subList(from, next.effects.size());
        effects.addAll(taken);
        taken.clear();
    }

    void expect(CompletableFuture<?> reply) {
        replies.add(reply);
    }

    boolean isEmpty() {
        return effects.isEmpty();
    }

    boolean hasReplies() {
        return !replies.isEmpty();
    }

    void succeed() {
        effects.forEach(Runnable::run);
    }

    void fail(Refusal why) {
        replies.forEach(reply -> reply.completeExceptionally(why));
    }
}
