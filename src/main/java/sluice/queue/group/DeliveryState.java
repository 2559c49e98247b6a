package sluice.queue.group;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.mark.Status;
import sluice.queue.progress.Failure;

/**
 * Where one message stands in one group. The consumer and lease are given while it is in flight.
 *
 * @param keyLimited whether it is ready, but the rate limit of its key holds it back
 */
public record DeliveryState(
        Status status,
        boolean keyLimited,
        int attempts,
        @Nullable Long nextAttemptMs,
        @Nullable String consumer,
        @Nullable Long leaseUntilMs,
        List<Failure.Attempt> history) {}
