package sluice.queue.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LayoutTest {
    /** Stored messages were placed by these numbers. */
    @Test
    void aKeysPartNeverChanges() {
        assertThat(Stream.of("a", "device-7", "订单", "42").map(key -> Layout.partOf(key.hashCode(), 64)))
                .containsExactly(27, 60, 50, 42);
    }

    @Test
    void anAddedPartTakesAnEqualShareAndNoOtherKeyMoves() {
        for (int width = 2; width <= 16; width++) {
            int[] keys = new int[width];
            for (int number = 0; number < 16_000; number++) {
                int hash = ("device-" + number).hashCode();
                int part = Layout.partOf(hash, width);
                assertThat(part == width - 1 || part == Layout.partOf(hash, width - 1))
                        .isTrue();
                keys[part]++;
            }
            int even = 16_000 / width;
            assertThat(IntStream.of(keys)).allMatch(count -> Math.abs(count - even) < even / 8);
        }
    }
}
