package sluice.queue.pacing;

import java.util.List;

/**
 * One shard's request for permits of one shared limit. It also settles the shard's last grant: what is neither kept nor
 * returned has been used.
 *
 * @param id names the grant that answers this request
 * @param previous the id of the grant that it settles; 0 if there is none
 * @param demands every group of that shard that is using the limit
 */
public record PermitRequest(String limit, int shard, long id, long previous, long returned, List<Demand> demands) {
    /**
     * @param priority of the group's next message, from 1, the most urgent, to 5
     * @param waiting whether a message and a consumer are waiting for a permit now
     * @param used since the last request
     * @param kept unused permits that the group goes on using while this request is under way
     * @param wanted permits beyond those
     */
    public record Demand(String queue, String group, int priority, boolean waiting, int used, int kept, int wanted) {}

    /**
     * @param permits for each demand in turn, how many it may use from the time of the request, those it kept included
     * @param askAgainInMs until then, asking for the same would be of no use
     */
    public record Grant(List<Integer> permits, long askAgainInMs) {}

    /** Whether the limit is a group's own, which its parts share. That is named {@code queue@group}, and no shared limit can be. */
    public boolean isForOwnLimit() {
        return limit.contains("@");
    }

    /** Permits are valid for this long, from the moment before the request was sent. So no two clocks need to agree. */
    public static final long VALID_MS = 2000;

    /** A shard whose groups are waiting asks at least this often. */
    static final long HEARTBEAT_MS = 500;
}
