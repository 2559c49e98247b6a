package sluice.engine.state;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.queue.delivery.MessageId;
import sluice.schedule.ScheduleId;
import sluice.schedule.ScheduledMessage;
import sluice.session.SubscriptionTable;

/**
 * What became of a published message.
 *
 * @param id its id in the first queue that holds it; null if none does
 * @param matched whether any queue or subscriber matched its topic
 * @param stored whether a queue, a persistent session or the retained store has it on disk
 * @param duplicate whether a queue had it already, and so did not store it again
 * @param shares the shared subscriptions in which a member has got it
 * @param problem null unless it has failed to get everywhere
 * @param scheduled null unless it waits to be published later
 */
public record PublishResult(
        @Nullable MessageId id,
        boolean matched,
        boolean stored,
        boolean duplicate,
        List<String> shares,
        @Nullable Problem problem,
        @Nullable Scheduled scheduled) {

    /** From the mildest. Where shards differ, the last of these is the result. */
    public enum Cause {
        /** Refused for lack of room. It may be sent again. */
        FULL,
        /** Refused, and it always will be. */
        TOO_LARGE,
        /** Refused, and it always will be. */
        INVALID,
        /** A shard did not answer, and may or may not have it. It should be sent again. */
        UNKNOWN
    }

    /** @param reason a sentence for the publisher */
    public record Problem(Cause cause, String reason) {}

    public record Scheduled(ScheduleId id, long deliverAtMs) {}

    public static final PublishResult UNMATCHED = new PublishResult(null, false, false, false, List.of(), null);
    public static final PublishResult MATCHED = new PublishResult(null, true, false, false, List.of(), null);
    static final PublishResult RETAINED = new PublishResult(null, false, true, false, List.of(), null);

    public PublishResult(
            @Nullable MessageId id,
            boolean matched,
            boolean stored,
            boolean duplicate,
            List<String> shares,
            @Nullable Problem problem) {
        this(id, matched, stored, duplicate, shares, problem, null);
    }

    static PublishResult scheduled(ScheduledMessage waiting) {
        return new PublishResult(
                null, true, true, false, List.of(), null, new Scheduled(waiting.id(), waiting.deliverAtMs()));
    }

    public static PublishResult failed(Cause cause, String reason) {
        return new PublishResult(null, true, false, false, List.of(), new Problem(cause, reason));
    }

    static PublishResult delivered(List<SubscriptionTable.Entry> matches, boolean stored) {
        List<String> shares = List.of();
        for (SubscriptionTable.Entry match : matches) {
            if (match.subscription().isShared()) {
                shares = union(shares, List.of(match.subscription().filter()));
            }
        }
        return matches.isEmpty() ? UNMATCHED : new PublishResult(null, true, stored, false, shares, null);
    }

    public boolean is(Cause cause) {
        return problem != null && problem.cause() == cause;
    }

    /** Together with what another shard or step made of the same message. */
    @SuppressWarnings("ReferenceEquality") // only to save an allocation
    public PublishResult and(PublishResult other) {
        if (this == UNMATCHED || other == UNMATCHED) {
            return this == UNMATCHED ? other : this;
        }
        boolean worse = problem == null
                || (other.problem != null && other.problem.cause().compareTo(problem.cause()) > 0);
        return new PublishResult(
                id != null ? id : other.id,
                matched || other.matched,
                stored || other.stored,
                duplicate || other.duplicate,
                union(shares, other.shares),
                worse ? other.problem : problem,
                scheduled != null ? scheduled : other.scheduled);
    }

    private static List<String> union(List<String> one, List<String> other) {
        return one.containsAll(other)
                ? one
                : Stream.concat(one.stream(), other.stream()).distinct().toList();
    }
}
