package sluice.engine.state;

/**
 * Names a batch that may be sent again, so that a shard does nothing twice. A shard remembers each sender's latest batch
 * only, so a sender begins the next batch when it has finished with this one.
 *
 * @param sequence differs from that of the sender's batch before
 * @param idempotencyKey whether the sender is one request of a user. A shard then remembers the results too, and
 *     forgets the sender after a day
 */
public record OriginToken(String sender, long sequence, boolean idempotencyKey) {
    private static final String SCHEDULE = "scheduled ";

    /** For a sender within the server. */
    public OriginToken(String sender, long sequence) {
        this(sender, sequence, false);
    }

    public static OriginToken ofSchedule(int shard, long sequence) {
        return new OriginToken(SCHEDULE + shard, sequence);
    }

    /** Whether the batch is of scheduled messages, which stay stored when they are refused. */
    boolean isOfSchedule() {
        return !idempotencyKey && sender.startsWith(SCHEDULE);
    }
}
