package sluice.insight.trend;

import org.jspecify.annotations.Nullable;

/** Watches what happens to throughput when consumers are added. */
final class Scaling {
    private static final double MIN_CHANGE = 1.3;
    private static final int MIN_ANSWERS = 12;
    private static final int AMPLE_ANSWERS = 60;
    private static final double NO_GAIN = 0.35;

    /** @param rate what the consumers did if they were flat out, else what they showed that they could do */
    private record Level(int consumers, double rate, boolean flatOut, long atMs) {}

    private int consumers;
    /** Null while too little is known of the present number of consumers. */
    private @Nullable Level current;

    private @Nullable Level earlier;
    private @Nullable Saturation verdict;
    private long flatOutAtMs;
    /** The last time at which no slowdown had been noticed. */
    private long unslowedAtMs;

    /** @param slowing whether messages have begun to take longer for a reason other than the load */
    void add(Stretch whole, Window window, boolean slowing) {
        int count = whole.last().consumers();
        long nowMs = whole.last().atMs();
        if (count < consumers) {
            earlier = null;
        } else if (count > consumers && earlier == null) {
            // Consumers that are added one by one are judged against the number that they started from.
            earlier = current;
        }
        consumers = count;
        unslowedAtMs = slowing ? unslowedAtMs : nowMs;
        // What the consumers did before a slowdown cannot be compared with what more of them do after it.
        current = measure(slowing ? whole.since(unslowedAtMs + 1) : whole, window, slowing);
        if (earlier != null && nowMs - earlier.atMs() > 2 * window.ms()) {
            earlier = null;
        }
        if (current != null && current.flatOut()) {
            flatOutAtMs = nowMs;
            if (earlier != null && count >= MIN_CHANGE * earlier.consumers()) {
                verdict = Saturation.below(
                        NO_GAIN,
                        new Saturation(
                                Saturation.Unit.CONSUMERS, earlier.consumers(), earlier.rate(), count, current.rate()));
            }
        }
        if (verdict != null
                && (isAbove(verdict) || count < verdict.lowLoad() || nowMs - flatOutAtMs > window.memoryMs())) {
            verdict = null;
        }
    }

    private boolean isAbove(Saturation ceiling) {
        return current != null
                && current.flatOut()
                && current.rate() > 1.5 * Math.max(ceiling.lowRate(), ceiling.highRate());
    }

    private @Nullable Level measure(Stretch whole, Window window, boolean slowing) {
        Stretch unchanged = whole.endingWhile(reading -> reading.consumers() == consumers);
        Stretch judged = unchanged.ending(window.recentMs());
        // A backlog that still fits in consumers' buffers leaves nothing ready.
        boolean flatOut = judged.pressed() || (judged.last().ready() == 0 && Slope.climbs(judged));
        if (flatOut) {
            Stretch behind = unchanged.endingWhile(reading ->
                    reading.pressed() || reading.atMs() >= judged.first().atMs());
            Stretch ample = behind.ending(
                    Math.max(window.recentMs(), judged.ms() * AMPLE_ANSWERS / Math.max(1, judged.answers())));
            return level(ample, ample.perSecond(ample.answers()), true, window);
        }
        // Once it falls behind, what latencies showed a moment ago may no longer hold.
        boolean keepsUp = !slowing && Slope.level(judged);
        Stretch late = judged.ending(judged.ms() / 2);
        double counted = Math.min(judged.perSecond(judged.answers()), late.perSecond(late.answers()));
        return level(judged, keepsUp ? consumers * judged.capacity() : counted, false, window);
    }

    private @Nullable Level level(Stretch stretch, double rate, boolean flatOut, Window window) {
        return consumers == 0 || stretch.answers() < MIN_ANSWERS || stretch.ms() < window.recentMs()
                ? null
                : new Level(consumers, rate, flatOut, stretch.last().atMs());
    }

    /** A consumer has stopped working, so throughput says nothing of their number. */
    void startOver() {
        current = null;
        earlier = null;
    }

    @Nullable
    Saturation verdict() {
        return verdict;
    }
}
