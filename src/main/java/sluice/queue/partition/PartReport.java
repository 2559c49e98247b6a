package sluice.queue.partition;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.queue.spec.QueueSpec;

/**
 * What one part of a queue uses and wants of the limits that hold for the whole.
 *
 * @param claims by the name of the limit
 * @param groups by name
 * @param size null if no setting depends on it
 * @param busy whether it needs another round
 */
public record PartReport(
        Layout layout,
        QueueSpec.Limits limits,
        Map<String, Claim> claims,
        Map<String, Standing> groups,
        @Nullable Size size,
        boolean busy) {
    /**
     * A part's stake in one limit, such as a group's {@code max_inflight} or a consumer's window.
     *
     * @param wanted what it uses included
     * @param allowed the most that it may use now
     * @param priority of the messages that it wants more for
     * @param aheadOfNeed whether a part that runs out cannot wait for more, and so must get it early
     */
    public record Claim(long limit, long used, long wanted, long allowed, int priority, boolean aheadOfNeed) {}

    /**
     * How a group stands in a part or, in a grant, in the other parts.
     *
     * @param urgent the priority of a backlog that waits for consumers; 0 if there is none
     * @param drainedTo the width of the last raise whose earlier messages are out of the way
     */
    public record Standing(int urgent, int drainedTo) {}
}
