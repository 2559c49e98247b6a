package sluice.cluster.simulation;

/** What can go wrong with a node. Each run plays a random subset, so that no fault always hides behind another. */
enum Fault {
    CRASH,
    POWER_CUT,
    LOST_DISK,
    CLEAN_STOP,
    FREEZE,
    LOST_REQUESTS,
    LOST_REPLIES,
    LATE_REQUESTS,
    KAFKA_AWAY,
    FAILING_WRITES,
    SLOW_READS,
    LOW_DISK,
    FULL_DISK,
    DRAIN,
    CUT_OFF;

    /** Longer than Kafka and the links wait for a silent node. */
    private static final int LONGEST_MS = 12_000;

    /** Returns the time by which it is over. */
    long strike(SimulatedNode node, Timeline timeline) {
        long ms = 1L + timeline.random.nextInt(timeline.chance(0.5) ? 2000 : LONGEST_MS);
        long untilMs = timeline.nowMs() + ms;
        timeline.note("fault: " + this + " at " + node.run + ", " + ms + " ms");
        switch (this) {
            case CRASH -> node.kill();
            case POWER_CUT -> {
                node.kill();
                node.disk.cutPower(timeline.random);
            }
            case LOST_DISK -> {
                node.kill();
                node.disk.erase();
            }
            case CLEAN_STOP -> node.stop();
            case FREEZE -> node.process.freeze(ms);
            case LOST_REQUESTS, LOST_REPLIES, LATE_REQUESTS -> {
                for (SimulatedLink link : node.links.values()) {
                    if (timeline.chance(0.6)) {
                        (this == LOST_REPLIES ? link.replies : link.requests).stall(ms);
                        long breakMs = timeline.random.nextLong(Math.min(ms, 1000));
                        link.sever(breakMs, this == LATE_REQUESTS ? ms + 100 : breakMs);
                    }
                }
            }
            case KAFKA_AWAY -> node.kafka.awayUntilMs = untilMs;
            case FAILING_WRITES -> node.kafka.writesFailUntilMs = timeline.nowMs() + ms / 4;
            case SLOW_READS -> node.kafka.readsStallUntilMs = untilMs;
            case LOW_DISK, FULL_DISK -> {
                node.disk.freeBytes = this == FULL_DISK ? 0 : SimulatedDisk.MIN_FREE_BYTES - 1;
                timeline.after(ms, () -> node.disk.freeBytes = Long.MAX_VALUE);
            }
            case DRAIN -> {
                node.draining = true;
                timeline.after(ms, timeline.chance(0.5) ? node::stop : () -> node.draining = false);
            }
            case CUT_OFF -> {
                untilMs += SimulatedNode.CONFIRMED_MS;
                for (SimulatedNode other : node.cluster.nodes) {
                    if (!other.equals(node) && timeline.chance(0.7)) {
                        node.cluster.cut(node, other, untilMs);
                    }
                }
            }
        }
        return untilMs;
    }
}
