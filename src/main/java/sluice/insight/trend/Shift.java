package sluice.insight.trend;

import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Finds where a rate last moved to another level, so that a figure need not wait for the window to pass. */
final class Shift {
    private static final int STEPS_BEFORE = 3;
    private static final int STEPS_AFTER = 2;

    private Shift() {}

    /** The ending of a stretch since a rate last shifted; all of it if the rate did not. */
    static Stretch since(Stretch stretch, ToDoubleFunction<Stretch> rate, Window window) {
        return rate.applyAsDouble(stretch) == 0 ? stretch : stretch.from(find(stretch, rate, window));
    }

    /** The latest reading after which every step lies clearly to one side of the steps before it; 0 if there is none. */
    private static int find(Stretch stretch, ToDoubleFunction<Stretch> rate, Window window) {
        // The last step ends at the moment of asking, and may be too short to have a rate.
        double[] counts = IntStream.range(1, stretch.readings().size())
                .mapToObj(i -> stretch.part(i - 1, i))
                .takeWhile(step -> step.ms() >= window.stepMs() / 2)
                .mapToDouble(step -> rate.applyAsDouble(step) * window.stepMs() / 1000)
                .toArray();
        for (int at = counts.length - STEPS_AFTER; at > STEPS_BEFORE; at--) {
            // The step in between may hold some of each level.
            DoubleSummaryStatistics before =
                    Arrays.stream(counts, at - 1 - STEPS_BEFORE, at - 1).summaryStatistics();
            DoubleSummaryStatistics after =
                    Arrays.stream(counts, at, counts.length).summaryStatistics();
            if (isClearlyBelow(after.getMax(), before.getMin()) || isClearlyBelow(before.getMax(), after.getMin())) {
                return at;
            }
        }
        return 0;
    }

    private static boolean isClearlyBelow(double low, double high) {
        return high - low > 0.1 * high + Math.sqrt(high) + 1;
    }
}
