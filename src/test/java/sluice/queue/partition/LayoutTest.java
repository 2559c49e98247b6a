package sluice.queue.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.record.ShardId;

class LayoutTest {
    private static Layout created(int firstShard, int parts, int shards) {
        return Layout.whole(1, new ShardId(firstShard, shards))
                .planned(parts, shards, true)
                .widened(parts, 0, 0);
    }

    /** Stored messages were placed by these numbers. */
    @Test
    void aKeysPartNeverChanges() {
        Layout raised = created(0, 6, 64).planned(64, 64, false).widened(64, 0, 0);
        List<String> keys = List.of("a", "device-7", "订单", "42");

        assertThat(keys.stream().map(key -> raised.partOf(key, 6))).containsExactly(0, 5, 3, 3);
        assertThat(keys.stream().map(key -> raised.partOf(key, 64))).containsExactly(27, 60, 50, 42);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void anAddedPartTakesAnEqualShareAndNoOtherKeyMoves(int atFirst) {
        Layout layout = created(2, atFirst, 16).planned(16, 16, false).widened(16, 0, 0);
        for (int width = atFirst + 1; width <= 16; width++) {
            int[] keys = new int[width];
            for (int number = 0; number < 16_000; number++) {
                String key = "device-" + number;
                int part = layout.partOf(key, width);
                assertThat(part == width - 1 || part == layout.partOf(key, width - 1))
                        .isTrue();
                keys[part]++;
            }
            int even = 16_000 / width;
            assertThat(IntStream.of(keys)).allMatch(count -> Math.abs(count - even) < even / 8);
        }
    }

    @Test
    void withAPartInEveryShardADevicesMessagesStayInItsSessionsShard() {
        Layout layout = created(4, 6, 6);
        for (int number = 0; number < 100; number++) {
            String device = "device-" + number;
            assertThat(layout.shards().get(layout.partOf(device, 6))).isEqualTo(ShardId.ofClient(device, 6));
        }
    }
}
