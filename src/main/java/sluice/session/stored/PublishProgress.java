package sluice.session.stored;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.record.ByteReader;
import sluice.record.ByteWriter;

/**
 * What a shard has already done with a message that may be sent to it again.
 *
 * @param steps how many of the {@link Step}s it has taken
 * @param shares the shared subscriptions that it has served
 * @param queueIds the queues that have taken it; null for all of the shard's. A raise of a queue's partitions can send
 *     the repeat to another shard than the original, so with several shards the step alone does not say enough
 */
public record PublishProgress(
        int steps, List<String> shares, @Nullable List<Integer> queueIds) {
    /** In the order in which a message takes them. Stored by position. */
    public enum Step {
        QUEUES,
        RETAINED,
        SUBSCRIBERS
    }

    public static final PublishProgress NONE = new PublishProgress(0, List.of(), List.of());

    /** Added to the stored step if the ids of queues follow. */
    private static final int WITH_QUEUES = 16;

    private static final List<Step> STEPS = List.of(Step.values());

    public boolean includes(Step step) {
        return steps > STEPS.indexOf(step);
    }

    /** Those of these queues that have yet to take the message. */
    public List<Integer> queuesLeft(List<Integer> wanted) {
        List<Integer> done = queueIds;
        if (done == null) {
            return includes(Step.QUEUES) ? List.of() : wanted;
        }
        return done.isEmpty()
                ? wanted
                : wanted.stream().filter(id -> !done.contains(id)).toList();
    }

    public PublishProgress and(PublishProgress other) {
        return new PublishProgress(
                Math.max(steps, other.steps),
                union(shares, other.shares),
                queueIds == null || other.queueIds == null ? null : union(queueIds, other.queueIds));
    }

    private static <T> List<T> union(List<T> one, List<T> other) {
        return other.isEmpty()
                ? one
                : one.isEmpty()
                        ? other
                        : Stream.concat(one.stream(), other.stream()).distinct().toList();
    }

    public static PublishProgress of(@Nullable Step taken, List<String> served, @Nullable List<Integer> queueIds) {
        return new PublishProgress(taken == null ? 0 : STEPS.indexOf(taken) + 1, served, queueIds);
    }

    /** The last step's position, and then the shares and the queues, which format 1 did not have. */
    public ByteWriter writeTo(ByteWriter out) {
        out.putByte(steps - 1 + (queueIds == null ? 0 : WITH_QUEUES)).putVar(shares.size());
        shares.forEach(out::putText);
        if (queueIds != null) {
            out.putVar(queueIds.size());
            queueIds.forEach(out::putVar);
        }
        return out;
    }

    public static PublishProgress read(ByteReader in) {
        int steps = (byte) in.getByte() + 1;
        List<String> shares = Stream.generate(in::getText)
                .limit(in.hasMore() ? in.getVar() : 0)
                .toList();
        return steps < WITH_QUEUES
                ? new PublishProgress(steps, shares, null)
                : new PublishProgress(
                        steps - WITH_QUEUES,
                        shares,
                        Stream.generate(in::getVarInt).limit(in.getVar()).toList());
    }
}
