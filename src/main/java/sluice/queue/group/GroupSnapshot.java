package sluice.queue.group;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.log.Lane;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.Totals;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Units;

/**
 * A group at one moment.
 *
 * @param spec the settings in force, which the autopilot's {@code cures} may have changed from the user's {@code ownSpec}
 * @param oldestArrivalMs of the oldest unfinished message in the log; null if there is none
 * @param oldestStaleAtMs when the ttl takes that same message; {@link Units#INFINITE} if it never will
 * @param oldestExpiresAtMs likewise for its MQTT Message Expiry
 * @param oldestKey of that same message
 * @param inflightLimit the limit now in force, whether set or found
 * @param breaker null if the group has none
 * @param resetId of the reset that an undo would take back
 */
public record GroupSnapshot(
        int id,
        GroupSpec spec,
        long ready,
        long inflight,
        long retrying,
        Ordering ordering,
        @Nullable Long oldestArrivalMs,
        long oldestStaleAtMs,
        long oldestExpiresAtMs,
        @Nullable String oldestKey,
        Totals totals,
        long deadLetters,
        long oldestDeadLetterMs,
        int inflightLimit,
        Breaker.@Nullable State breaker,
        boolean undoable,
        List<ConsumerView> consumers,
        Activity.Counts activity,
        GroupSpec ownSpec,
        List<AppliedCure> cures,
        long resetId) {

    /**
     * @param concurrency how many messages it seems to work on at once
     * @param latencyMs a moving average from delivery to outcome, waiting in its buffer included
     * @param pulling whether a pull of its is waiting for messages
     */
    public record ConsumerView(
            ConsumerProfile profile,
            long sinceMs,
            int window,
            double concurrency,
            int unsettled,
            @Nullable Long oldestDeliveryMs,
            long lastHeardMs,
            long settled,
            long failed,
            double latencyMs,
            boolean stuck,
            boolean benched,
            boolean pulling) {}

    /**
     * What priorities, tenants and the rate limit of keys do to the backlog.
     *
     * @param lagByPriority from the most urgent to the least
     * @param outrankedMs in the same order: for how long more urgent messages have gone out while that priority got none
     * @param tenants by the latest count, which may be some seconds old
     * @param countedLag the lag at that count
     * @param largestTenant at that count; null if there is none
     * @param keyLimited ready messages that the rate limit of their key holds
     */
    public record Ordering(
            List<Long> lagByPriority,
            List<Long> outrankedMs,
            long tenants,
            long countedLag,
            TenantBacklogs.@Nullable Backlog largestTenant,
            long keyLimited) {
        /** For the many groups that use none of these. Its lists are empty. */
        public static final Ordering NONE = new Ordering(List.of(), List.of(), 0, 0, null, 0);
    }

    public long lag(int priority) {
        List<Long> lags = ordering.lagByPriority;
        return !lags.isEmpty() ? lags.get(priority - Lane.MOST_URGENT) : priority == Lane.ORDINARY ? lag() : 0;
    }

    public long lag() {
        return ready + inflight + retrying;
    }
}
