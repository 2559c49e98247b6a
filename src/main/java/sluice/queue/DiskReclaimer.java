package sluice.queue;

import sluice.queue.group.Group;
import sluice.queue.log.MessageLog;
import sluice.setting.Units;

/** Frees the disk that a queue's removed messages still take: soon if that is much or the disk is short, else now and then. */
final class DiskReclaimer {
    /** Removed messages give their disk back once there is this much, without waiting for {@code mq.gc_interval}. */
    private static final long RECLAIM_BYTES = 64L << 20;

    private static final long RECLAIM_BYTES_ON_FULL_DISK = 1L << 20;

    private final QueueContext shared;
    private final MessageLog log;
    private final Groups groups;
    private long reclaimedAtMs;

    DiskReclaimer(QueueContext shared, MessageLog log, Groups groups) {
        this.shared = shared;
        this.log = log;
        this.groups = groups;
        reclaimedAtMs = shared.context.nowMs();
    }

    /** The shard time from which {@link #reclaim} is to be called. */
    long dueAtMs() {
        long bytes = log.unreclaimedBytes();
        if (bytes >= (shared.diskIsNearlyFull() ? RECLAIM_BYTES_ON_FULL_DISK : RECLAIM_BYTES)) {
            return 0;
        }
        long intervalMs = shared.settings().gcIntervalMs();
        return bytes <= 0
                ? Units.INFINITE
                : reclaimedAtMs + (shared.diskIsFull() ? Math.min(5000, intervalMs) : intervalMs);
    }

    void reclaim() {
        reclaimedAtMs = shared.context.nowMs();
        log.reclaim();
        if (log.priorities().any()) {
            log.priorities()
                    .dropBefore(groups.all().stream()
                            .mapToLong(Group::firstNeeded)
                            .min()
                            .orElse(log.first()));
        }
        groups.all().forEach(Group::reclaim);
    }
}
