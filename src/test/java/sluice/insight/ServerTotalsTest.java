package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.engine.admin.DiskStats;
import sluice.engine.client.BrokerStats;
import sluice.engine.runtime.Committer;

class ServerTotalsTest {
    private final ServerTotals totals = new ServerTotals();

    private static BrokerStats broker(long count) {
        return new BrokerStats(0, 0, 0, 0, 0, count, count, Map.of(), Map.of(), List.of(), List.of());
    }

    private static DiskStats disk(long count) {
        return new DiskStats(count, new Committer.Counts(count, count, count), count, null);
    }

    @Test
    void noCounterFallsWhenAShardIsMissingOrCountsAgainUnderANewOwner() {
        totals.update(Map.of(0, broker(10), 1, broker(500)), Map.of(0, disk(10), 1, disk(500)), Map.of());

        totals.update(Map.of(0, broker(11)), Map.of(0, disk(11)), Map.of());
        assertThat(totals.broker().unmatched()).isEqualTo(511);
        assertThat(totals.broker().retained()).isEqualTo(511);
        assertThat(totals.disk().commits().batches()).isEqualTo(511);
        assertThat(totals.disk().waitingMs()).isEqualTo(11);

        totals.update(Map.of(0, broker(11), 1, broker(2)), Map.of(0, disk(11), 1, disk(2)), Map.of());
        assertThat(totals.broker().unmatched()).isEqualTo(513);
        assertThat(totals.disk().commits().batches()).isEqualTo(513);
        assertThat(totals.broker().retained()).as("a level is not a counter").isEqualTo(13);
    }
}
