package sluice.queue.partition;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.queue.spec.QueueSpec;

/**
 * What one part of a queue may do until the next round.
 *
 * @param allowances by the name of the limit. Of any other it may use an equal share
 * @param groups by name
 * @param trimTo null if it need drop nothing for the other parts' sake
 * @param lagElsewhere the unfinished messages of the other parts
 */
public record PartGrant(
        Map<String, Allowance> allowances,
        Map<String, PartReport.Standing> groups,
        QueueSpec.@Nullable Limits trimTo,
        long lagElsewhere) {
    public static final PartGrant NONE = new PartGrant(Map.of(), Map.of(), null, 0);

    /** After this time a part goes back to equal shares, so that it carries on without the others. */
    public static final long VALID_MS = 2000;

    /** @param limit the one that it is a share of. It is void once that has been changed */
    public record Allowance(long limit, long amount) {}

    public long allowance(String name, long limit, int width) {
        Allowance given = allowances.get(name);
        return given != null && given.limit == limit ? given.amount : limit / width;
    }
}
