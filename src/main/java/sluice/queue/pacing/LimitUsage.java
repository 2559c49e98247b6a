package sluice.queue.pacing;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.spec.RateLimit;

/**
 * A shared limit, and who has lately used it.
 *
 * @param used permits, since the first shard was opened
 * @param groups the largest user first
 */
public record LimitUsage(String name, RateLimit limit, long used, List<ByGroup> groups) {
    /**
     * @param rate deliveries a second
     * @param priority at which it last asked
     */
    public record ByGroup(String queue, String group, double rate, int priority, boolean waiting) {}

    public double rate() {
        return groups.stream().mapToDouble(ByGroup::rate).sum();
    }

    public long waiting() {
        return groups.stream().filter(ByGroup::waiting).count();
    }

    public @Nullable ByGroup of(String queue, String group) {
        return groups.stream()
                .filter(each -> each.queue.equals(queue) && each.group.equals(group))
                .findFirst()
                .orElse(null);
    }
}
