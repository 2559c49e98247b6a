package sluice.message;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TraceContextTest {
    private static final String IDS = "-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    @ParameterizedTest
    @ValueSource(strings = {"00" + IDS, " 00" + IDS + "\t", "01" + IDS + "-more"})
    void aWellFormedParentIsKept(String parent) {
        assertThat(TraceContext.of(parent, "a=1, b=2")).isEqualTo(new TraceContext(parent.strip(), "a=1, b=2"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "ff" + IDS,
                "00" + IDS + "-more",
                "00" + IDS + "\r\nX: y",
                "00-00000000000000000000000000000000-b7ad6b7169203331-01",
                "00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01"
            })
    void anyOtherIsNoTrace(String parent) {
        assertThat(TraceContext.of(parent, "a=1")).isNull();
    }

    @Test
    void aStateThatIsUnfitForAHeaderIsLeftOut() {
        assertThat(Stream.of("a=1\r\nX: y", "a=温", "a".repeat(5000), ""))
                .allMatch(state -> TraceContext.of("00" + IDS, state).state() == null);
    }
}
