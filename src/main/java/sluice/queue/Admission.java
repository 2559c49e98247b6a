package sluice.queue;

import org.jspecify.annotations.Nullable;
import sluice.queue.dedupe.Deduplicator;
import sluice.queue.log.StoredMessage;

/**
 * What one queue makes of one message, worked out before anything changes.
 *
 * @param stored the message as it would be stored
 * @param problem why it is not to be enqueued, or why it has no key; empty if all is well
 * @param timeProblem why its event time is unusable, so that its arrival time stands in; empty if all is well
 * @param filterFailed whether it is filtered because the expression failed, and not because it was false
 */
public record Admission(
        Verdict verdict,
        StoredMessage stored,
        String problem,
        String timeProblem,
        Deduplicator.@Nullable Check dedupe,
        boolean filterFailed) {
    public enum Verdict {
        ENQUEUE,
        FILTERED,
        DUPLICATE,
        SHED,

        REFUSE
    }

    Admission instead(Verdict other, String why) {
        return new Admission(other, stored, why, timeProblem, dedupe, false);
    }

    /** Whether it is stored although its queue's key expression gave it no key. */
    public boolean keyless() {
        return verdict == Verdict.ENQUEUE && !problem.isEmpty();
    }

    public boolean clockAnomaly() {
        return !timeProblem.isEmpty();
    }

    public boolean idConflict() {
        return dedupe != null && dedupe.verdict() == Deduplicator.Verdict.CONFLICT;
    }
}
