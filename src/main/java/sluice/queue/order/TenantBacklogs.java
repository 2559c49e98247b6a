package sluice.queue.order;

import java.util.List;

/**
 * A count of a group's unfinished messages by tenant.
 *
 * @param tenants how many have any
 * @param lag of them all
 * @param largest the largest first
 */
public record TenantBacklogs(long tenants, long lag, List<Backlog> largest) {
    public static final int MAX_LISTED = 100;
    public static final TenantBacklogs NONE = new TenantBacklogs(0, 0, List.of());

    /** @param oldestArrivalMs a wall time */
    public record Backlog(String tenant, long lag, long oldestArrivalMs) {}
}
