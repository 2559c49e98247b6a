package sluice.insight.trend;

import sluice.queue.group.GroupSnapshot;
import sluice.queue.spec.GroupSpec;

/**
 * What a group works under: its settings, and whether it has any consumer. Readings from before a change of these say
 * nothing of how it does now.
 *
 * @param sinceMs the time of the first reading under them; 0 if no others were seen
 * @param promised what one consumer would do if all of the last rise in prefetch became throughput; 0 if none is on trial
 */
record Conditions(GroupSpec spec, boolean staffed, long sinceMs, double promised) {
    static Conditions of(GroupSnapshot group) {
        return new Conditions(group.spec(), !group.consumers().isEmpty(), 0, 0);
    }

    /** @param capacity what one consumer has done under these conditions */
    Conditions next(GroupSnapshot group, long nowMs, double capacity) {
        boolean hasConsumers = !group.consumers().isEmpty();
        if (hasConsumers == staffed && group.spec().equals(spec)) {
            return this;
        }
        int before = spec.prefetch();
        int after = group.spec().prefetch();
        boolean raised = before != GroupSpec.AUTO && after != GroupSpec.AUTO && after > before;
        return new Conditions(
                group.spec(), hasConsumers, nowMs, raised ? capacity * after / before : after == before ? promised : 0);
    }

    /** The group has caught up, so the next backlog may have another cause. */
    Conditions withoutTrial() {
        return promised == 0 ? this : new Conditions(spec, staffed, sinceMs, 0);
    }

    boolean canDeliver() {
        return staffed && !spec.paused();
    }
}
