package sluice.engine.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SliceQueueTest {
    private static final long MS = 1_000_000;

    private long nowNs;
    private final SliceQueue<Long> slices = new SliceQueue<>(() -> nowNs);

    /** Runs jobs whose slices take 2 ms for a second, and returns how many slices ran. */
    private int runForASecond(int jobs, boolean otherRequests) {
        for (int job = 0; job < jobs; job++) {
            slices.add(2 * MS);
        }
        int ran = 0;
        for (long endNs = nowNs + 1000 * MS; nowNs < endNs; nowNs += slices.dueInMs() * MS) {
            if (otherRequests) {
                slices.noteOtherRequest(nowNs);
            }
            slices.runNext(costNs -> nowNs += costNs);
            slices.add(2 * MS);
            ran++;
        }
        return ran;
    }

    @Test
    void allJobsTogetherGetAQuarterOfABusyShard() {
        assertThat(runForASecond(5, true)).isEqualTo(125);
    }

    @Test
    void aJobGetsAllOfAShardOnceItHasNothingElseToDo() {
        slices.noteOtherRequest(nowNs);
        nowNs += 100 * MS;
        assertThat(runForASecond(1, false)).isEqualTo(500);
    }
}
