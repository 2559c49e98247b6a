package sluice.insight.finding;

import org.jspecify.annotations.Nullable;

/** What the doctor can say. Causes come before what they cause; codes of one rank are ordered by how much they explain. */
public enum Code {
    KAFKA_UNAVAILABLE(-2, ChainStage.DISK),
    SHARD_UNAVAILABLE(-1, null),
    DATA_DAMAGED(-1, null),
    SLOW_KAFKA(0, ChainStage.DISK),
    SLOW_DISK(0, ChainStage.DISK),
    MEMORY_FULL(0, null),
    SOURCE_DOWN(1, ChainStage.PRODUCERS),
    LOGIN_BACKEND_DOWN(1, null),
    PAUSED(2, ChainStage.CONSUMERS),
    FILTER_MISMATCH(3, ChainStage.CONSUMERS),
    SUBSCRIPTION_BYPASSES_QUEUE(3, ChainStage.CONSUMERS),
    CLIENT_ID_CONFLICT(4, null),
    CONSUMERS_FLAPPING(4, ChainStage.CONSUMERS),
    CLIENT_FLOODING(4, ChainStage.PRODUCERS),
    NO_CONSUMERS(5, ChainStage.CONSUMERS),
    SINK_THROTTLED(5, ChainStage.DOWNSTREAM),
    DOWNSTREAM_SATURATED(6, ChainStage.DOWNSTREAM),
    DOWNSTREAM_FAILING(7, ChainStage.DOWNSTREAM),
    RATE_LIMITED(8, ChainStage.CONSUMERS),
    SHARED_LIMIT_EXHAUSTED(8, ChainStage.CONSUMERS),
    HOT_KEY(9, ChainStage.PRODUCERS),
    SLOW_MESSAGES(10, ChainStage.PRODUCERS),
    SLOW_DOWNSTREAM(10, ChainStage.DOWNSTREAM),
    STUCK_CONSUMER(10, ChainStage.CONSUMERS),
    CONSUMERS_LOST(10, ChainStage.CONSUMERS),
    PRODUCER_SURGE(10, ChainStage.PRODUCERS),
    RETRY_STORM(11, ChainStage.DOWNSTREAM),
    UNDER_CAPACITY(11, ChainStage.CONSUMERS),
    POISON_MESSAGES(11, ChainStage.DOWNSTREAM),
    DEADLINE_AT_RISK(12, null),
    DISK_FILLING(12, ChainStage.DISK),
    NODE_LOST(12, null),
    STANDBY_LAGGING(12, null),
    CLOCK_JUMPED(12, null),
    PRODUCERS_STOPPED(13, null),
    CLOCK_SKEW(13, null),
    PRIORITY_STARVED(13, null),
    TENANT_BACKLOG(13, null),
    KEY_RATE_LIMITED(13, null),
    FILTER_FAILING(14, null),
    KEYLESS_MESSAGES(14, null),
    LAST_VALUE_OVERWRITES(15, null),
    ID_CONFLICTS(16, null),
    MISSING_MESSAGE_ID(17, null),
    WEBHOOK_REJECTED(18, null),
    UNMATCHED_MESSAGES(19, null),
    SCHEDULED_OVERDUE(20, null),
    DEAD_LETTERS_GROWING(20, null),
    MESSAGES_DROPPED(21, null),
    DATA_EXPIRING(22, null),
    CERTIFICATE_EXPIRING(22, null),
    QOS0_CONSUMER(23, null),
    OUT_OF_ORDER(24, null),
    OFFLINE_BACKLOG(25, null),
    RETAINED_FLOOD(26, null),
    CATCH_ALL_SUBSCRIPTION(27, null),
    CONFIG_DRIFT(28, null);

    private final int rank;
    private final @Nullable ChainStage link;

    Code(int rank, @Nullable ChainStage link) {
        this.rank = rank;
        this.link = link;
    }

    int rank() {
        return rank;
    }

    /** The link that it slows; null if it is not about speed. */
    public @Nullable ChainStage link() {
        return link;
    }
}
