package sluice.queue.pacing;

/** One group's permits of a shared limit, and what it tells the {@link PermitClient} of its need for more. */
public final class SharedLimiter {
    /** A waiting group has a round at every tick, so one that has had none for this long has been deleted. */
    private static final long SILENCE_MS = 1000;

    private final PermitClient client;
    final String limit;
    final String queue;
    private final String group;

    private int permits;
    private long validUntilMs;
    private int used;

    /** The part of that since the priority changed. Less urgent deliveries must not swell an urgent demand. */
    private int usedAtPriority;

    private boolean hasWork;
    private boolean denied;
    private long waitsUntilMs;
    private int priority = 3;
    private int room;

    /** The priority at which the limit's home knows it to be waiting; 0 if it does not. */
    private int announced;

    public SharedLimiter(PermitClient client, String limit, String queue, String group) {
        this.client = client;
        this.limit = limit;
        this.queue = queue;
        this.group = group;
    }

    public boolean hasPermit(long nowMs) {
        return permits > 0 && nowMs < validUntilMs;
    }

    public void take() {
        permits--;
        used++;
        usedAtPriority++;
    }

    /** The group is not waiting, unless this round ends in {@link #await}. */
    public void beginRound() {
        waitsUntilMs = 0;
    }

    /** Sets the likely priority of the group's next message. A more urgent one may be held, so it has to be found first. */
    public void setPriority(int next) {
        hasWork &= next >= priority;
        usedAtPriority = next == priority ? usedAtPriority : 0;
        priority = next;
    }

    /** @param room how many messages of that priority the group could hand out at once */
    public void await(int room, long nowMs) {
        this.room = room;
        hasWork = true;
        waitsUntilMs = nowMs + SILENCE_MS;
        if (announced != priority) {
            client.askSoon(this);
        }
    }

    public boolean isWaiting(long nowMs) {
        return nowMs < waitsUntilMs;
    }

    /** Whether the limit could not give the waiting group all that it last asked for. */
    public boolean isDenied() {
        return denied;
    }

    /** A group whose messages are all held for other reasons must not compete for permits, or it would starve others. */
    public void foundNoWork() {
        hasWork = false;
    }

    /** If not, the group must find a message that could go before it may {@link #await} a permit. */
    public boolean hasWork() {
        return hasWork;
    }

    int permits() {
        return permits;
    }

    /** Keeps twice what it has lately used, so that a fast group does not stop for each request, and gives up the rest. */
    PermitRequest.Demand demand(long nowMs) {
        boolean waiting = isWaiting(nowMs);
        int target = Math.max(waiting ? room : 0, 2 * usedAtPriority);
        permits = hasPermit(nowMs) ? Math.min(permits, target) : 0;
        PermitRequest.Demand demand =
                new PermitRequest.Demand(queue, group, priority, waiting, used, permits, target - permits);
        announced = waiting ? priority : 0;
        used = 0;
        usedAtPriority = 0;
        return demand;
    }

    /**
     * Returns whether the group needs a round, to use permits or to note that it is held back.
     *
     * @param total includes what was kept, of which some may have been used since the request
     */
    boolean granted(PermitRequest.Demand asked, int total, long validUntilMs) {
        boolean wasDenied = denied;
        denied = asked.waiting() && total < asked.kept() + asked.wanted();
        permits = Math.max(0, total - used);
        this.validUntilMs = validUntilMs;
        return permits > 0 || (denied && !wasDenied);
    }
}
