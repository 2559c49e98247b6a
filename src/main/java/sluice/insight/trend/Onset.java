package sluice.insight.trend;

import java.util.stream.IntStream;

/** Which came first in a group's trouble. It tells a downstream that slowed by itself from one that the load slowed. */
public enum Onset {
    UNKNOWN,
    SLOWNESS,
    LOAD,
    /** Many messages came at once, and went out together. */
    BURST;

    private static final double USUAL_LOAD = 1.3;
    private static final double HIGH_LOAD = 1.5;
    private static final double SLOWER = 2;

    /** @param serviceMs how long a message takes now */
    static Onset of(Baseline usual, Stretch whole, Stretch recent, double serviceMs) {
        Stretch latest = recent.from(Math.max(0, recent.readings().size() - 3));
        // When consumers go, the buffers of the rest fill, which can pass for a slowdown.
        double crowding = Math.max(
                1, (double) usual.consumers() / Math.max(1, recent.last().consumers()));
        boolean slower = usual.serviceMs() > 0 && serviceMs > SLOWER * crowding * usual.serviceMs();
        // Producers that send in clumps make some steps stand out, without sending any more than usual.
        if (hasBurst(usual, whole) && whole.inRate() > usual.inRate()) {
            return slower ? BURST : UNKNOWN;
        }
        if (hasUsualLoad(usual, whole)
                && hasUsualLoad(usual, recent)
                && (stalls(usual, recent) || stalls(usual, latest) || (slower && hasUsualLoad(usual, latest)))) {
            return SLOWNESS;
        }
        return slower && whole.inRate() >= HIGH_LOAD * usual.inRate() ? LOAD : UNKNOWN;
    }

    /** One step brought far more than any other, and several times what is usually in progress. */
    private static boolean hasBurst(Baseline usual, Stretch stretch) {
        long[] steps = IntStream.range(1, stretch.readings().size())
                .mapToLong(i -> stretch.part(i - 1, i).arrivals())
                .sorted()
                .toArray();
        if (steps.length < 2) {
            return false;
        }
        long next = steps[steps.length - 2];
        return steps[steps.length - 1] - next
                >= Math.max(0.5 * next + 3 * Math.sqrt((double) next), 4 * usual.outRate() * usual.serviceMs() / 1000);
    }

    private static boolean hasUsualLoad(Baseline usual, Stretch stretch) {
        return stretch.inRate() < USUAL_LOAD * usual.inRate() && stretch.last().consumers() <= usual.consumers();
    }

    /** The same consumers had the usual work and did far less of it, which shows sooner than a slow call ends. */
    private static boolean stalls(Baseline usual, Stretch stretch) {
        double expected = usual.outRate() * stretch.ms() / 1000;
        return hasUsualLoad(usual, stretch)
                && stretch.last().consumers() == usual.consumers()
                && stretch.first().totals().lag() + stretch.arrivals() >= expected
                && stretch.first().totals().lag() >= expected / 2
                && stretch.answers() + Math.sqrt(expected) < 0.7 * expected;
    }
}
