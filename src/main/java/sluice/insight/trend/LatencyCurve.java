package sluice.insight.trend;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import sluice.queue.group.LatencyBands;

/**
 * The latest latency at each depth, the number of messages that a consumer held. While a consumer has a free thread,
 * latency does not depend on depth and is the service time; beyond that it is depth over throughput.
 */
final class LatencyCurve {
    /** The samples after which a point follows new ones at a fixed pace. */
    private static final int MEMORY = 16;

    private static final int MIN_SAMPLES = 4;
    private static final int SURE_SAMPLES = 8;
    /** Latencies are whole milliseconds, so a mean of 0 stands for less than one. */
    private static final double MIN_LATENCY_MS = 0.5;
    /** A latency this many times what queueing would explain is time spent working. */
    private static final double UNQUEUED = 1.5;

    private static final double CHANGED = 2;
    /** Closer depths than this factor differ in throughput by no more than chance. */
    static final double APART = 1.5;

    record Point(double depth, double latencyMs, long samples, long atMs) {
        Point join(Point newer) {
            long kept = Math.min(samples, MEMORY);
            double weight = (double) newer.samples / (kept + newer.samples);
            return new Point(
                    depth + (newer.depth - depth) * weight,
                    latencyMs + (newer.latencyMs - latencyMs) * weight,
                    kept + newer.samples,
                    newer.atMs);
        }

        double rate() {
            return 1000 * depth / latencyMs;
        }
    }

    private final NavigableMap<Integer, Point> points = new TreeMap<>();
    private List<LatencyBands.Band> counted = List.of();

    void add(List<LatencyBands.Band> bands, long nowMs, Window window) {
        boolean changed = false;
        for (int band = 0; band < bands.size(); band++) {
            LatencyBands.Band before = band < counted.size() ? counted.get(band) : new LatencyBands.Band(0, 0, 0);
            LatencyBands.Band now = bands.get(band);
            long samples = now.answers() - before.answers();
            if (samples > 0) {
                changed |= add(
                        band,
                        new Point(
                                (double) (now.depthSum() - before.depthSum()) / samples,
                                Math.max(
                                        MIN_LATENCY_MS,
                                        (double) (now.latencySumMs() - before.latencySumMs()) / samples),
                                samples,
                                nowMs),
                        window);
            }
        }
        counted = bands;
        if (changed) {
            points.values().removeIf(point -> point.atMs() < nowMs);
        }
    }

    /** Returns whether the same depth now gives another latency, so that the other points are out of date. */
    private boolean add(int band, Point point, Window window) {
        Point old = points.get(band);
        if (old == null) {
            points.put(band, point);
            return false;
        }
        double ratio = Math.max(point.latencyMs() / old.latencyMs(), old.latencyMs() / point.latencyMs());
        // One answer is enough to show a tenfold slowdown, but not a speed-up: some calls are always quick.
        boolean tenfold = point.latencyMs() > 10 * old.latencyMs() + 100;
        boolean changed =
                old.samples() >= SURE_SAMPLES && (tenfold || (ratio > CHANGED && point.samples() >= SURE_SAMPLES));
        points.put(band, changed || tenfold || point.atMs() - old.atMs() > window.ms() ? point : old.join(point));
        return changed;
    }

    /** The messages a second that a consumer has lately shown that it can do; 0 if it has shown nothing. */
    double capacity(long sinceMs) {
        return points.values().stream()
                .filter(point -> point.atMs() >= sinceMs && (point.samples() >= MIN_SAMPLES || points.size() == 1))
                // Only the messages ahead of a delivery are sure to have been worked on in its time.
                .mapToDouble(point -> 1000 * Math.max(1, point.depth() - 1) / point.latencyMs())
                .max()
                .orElse(0);
    }

    /** The service time of consumers with time to spare: the latency of the deliveries that had the least ahead; 0 if all queued. */
    double serviceMs(double rate, long sinceMs) {
        return points.values().stream()
                .filter(point -> point.atMs() >= sinceMs && (point.samples() >= MIN_SAMPLES || points.size() == 1))
                .filter(point -> point.depth() <= 1 || point.rate() * UNQUEUED < rate)
                .mapToDouble(Point::latencyMs)
                .findFirst()
                .orElseGet(() -> flatOutServiceMs(rate, false));
    }

    /**
     * The service time of consumers that are flat out: from when they last were not; 0 if that is not known.
     *
     * @param rate what each has been counted to do
     * @param slowed whether it is known to have slowed, which fills buffers so fast that few answers show by how much
     */
    double flatOutServiceMs(double rate, boolean slowed) {
        return points.descendingMap().values().stream()
                .filter(point -> (slowed || point.samples() >= MIN_SAMPLES) && point.rate() * UNQUEUED < rate)
                .mapToDouble(Point::latencyMs)
                .findFirst()
                .orElse(0);
    }

    /** The least depth of the band after this depth's. */
    static int nextBand(double depth) {
        return Integer.highestOneBit(2 * (int) Math.ceil(depth) - 1) + 1;
    }

    /** The greatest depth lately seen. */
    double deepest(long sinceMs) {
        return points.values().stream()
                .filter(point -> point.atMs() >= sinceMs)
                .mapToDouble(Point::depth)
                .max()
                .orElse(0);
    }

    /** The deepest point up to a depth; null if none has had enough answers since then. */
    @Nullable
    Point deepestPoint(double depth, long sinceMs) {
        return points.descendingMap().values().stream()
                .filter(point -> point.depth() <= depth && point.atMs() >= sinceMs && point.samples() >= MIN_SAMPLES)
                .findFirst()
                .orElse(null);
    }

    /** The two deepest points beyond a depth, the shallower first; fewer if there are not two to compare. */
    List<Point> topBeyond(double depth, long sinceMs) {
        Deque<Point> top = new ArrayDeque<>();
        for (Point point : points.descendingMap().values()) {
            boolean fits = top.isEmpty()
                    ? point.atMs() >= sinceMs
                    : top.size() == 1 && APART * point.depth() <= top.getFirst().depth();
            if (fits && point.depth() >= depth && point.samples() >= MIN_SAMPLES) {
                top.addFirst(point);
            }
        }
        return List.copyOf(top);
    }
}
