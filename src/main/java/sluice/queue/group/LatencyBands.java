package sluice.queue.group;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Sums the latencies of answers by depth: how many deliveries were under way with theirs. */
public final class LatencyBands {
    /** Depths of 1, 2, up to 4, up to 8 and so on; the last band has no end. */
    private static final int BANDS = 16;

    /** The answers to deliveries that were made at about the same depth. */
    public record Band(long answers, long depthSum, long latencySumMs) {}

    /** For each band: answers, the sum of their depths and the sum of their latencies. */
    private long[] sums = {};

    LatencyBands() {}

    void add(int depth, long tookMs) {
        int at = 3 * Math.min(BANDS - 1, Integer.SIZE - Integer.numberOfLeadingZeros(depth - 1));
        if (at >= sums.length) {
            sums = Arrays.copyOf(sums, at + 3);
        }
        sums[at]++;
        sums[at + 1] += depth;
        sums[at + 2] += tookMs;
    }

    List<Band> toList() {
        return IntStream.range(0, sums.length / 3)
                .mapToObj(band -> new Band(sums[3 * band], sums[3 * band + 1], sums[3 * band + 2]))
                .toList();
    }
}
