package sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class LostNodesTest {
    private final LostNodes lost = new LostNodes();

    @Test
    void aNodeIsLostUntilItIsBackOrReplacedOrAnHourIsOver() {
        lost.update(List.of("a", "b", "c", "d"), List.of(), 0);
        assertThat(lost.at(0)).isEmpty();

        lost.update(List.of("a"), List.of(), 1000);
        assertThat(lost.at(1000)).containsExactly("b", "c", "d");

        lost.update(List.of("a", "c"), List.of(), 2000);
        assertThat(lost.at(2000)).containsExactly("b", "d");

        lost.update(List.of("a", "c", "new"), List.of(), 3000);
        assertThat(lost.at(LostNodes.REMEMBERED_MS)).containsExactly("d");
        assertThat(lost.at(LostNodes.REMEMBERED_MS + 1000)).isEmpty();
    }

    @Test
    void aDrainedNodeThatComesBackReplacesNoLostOne() {
        lost.update(List.of("a", "b", "c"), List.of("b"), 0);
        lost.update(List.of("a"), List.of(), 1000);
        lost.update(List.of("a", "b"), List.of(), 2000);
        assertThat(lost.at(2000)).containsExactly("c");
    }

    @Test
    void aNodeThatWasDrainedIsNotMissed() {
        lost.update(List.of("a", "b", "c"), List.of("b"), 0);
        lost.update(List.of("a"), List.of(), 1000);

        assertThat(lost.at(1000)).containsExactly("c");
    }
}
