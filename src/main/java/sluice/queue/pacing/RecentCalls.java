package sluice.queue.pacing;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** The last few outcomes of a group or of one consumer, remembering which messages failed. */
public final class RecentCalls {
    private static final Long SUCCESS = -1L;
    private static final int CHANCE_DEVIATIONS = 5;

    private final Deque<Long> calls = new ArrayDeque<>(0);
    private int failures;

    /** Moving averages of the failure share among the calls before these: one that learns quickly, and one that is steady. */
    private double lately;

    private double usually;

    public void addSuccess(int keep) {
        add(SUCCESS, keep);
    }

    public void addFailure(long offset, int keep) {
        failures++;
        add(offset, keep);
    }

    private void add(Long call, int keep) {
        calls.add(call);
        while (calls.size() > keep) {
            int failed = calls.remove() >= 0 ? 1 : 0;
            failures -= failed;
            lately += (failed - lately) / 16;
            usually += (failed - usually) / 256;
        }
    }

    /** Where a smaller share of calls always fails, a few calls reach the ratio now and then by chance. That does not count. */
    public boolean failing(int minCalls, double ratio) {
        int size = calls.size();
        double share = usually >= ratio ? 0 : Math.min(ratio, Math.max(lately, usually));
        double byChance = share * size + CHANCE_DEVIATIONS * Math.sqrt(size * share * (1 - share));
        return size >= minCalls && failures >= Math.max(ratio * size, Math.min(size, byChance));
    }

    /** Whether nothing speaks against it: few failures, and the last call was not one. */
    public boolean healthy(double ratio) {
        return calls.isEmpty() || (calls.getLast() < 0 && failures < ratio / 2 * calls.size());
    }

    /** Forgets everything, and returns the offsets of the failures. */
    public List<Long> drain() {
        List<Long> failed = calls.stream().filter(call -> call >= 0).toList();
        calls.clear();
        failures = 0;
        return failed;
    }
}
