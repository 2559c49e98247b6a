package sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import sluice.cluster.membership.ClusterAssignment;
import sluice.setting.Json;

class PeerMonitorTest {
    private static final JsonNode ANSWER = Json.object().put("draining", false);
    private static final ClusterAssignment ASSIGNMENT = new ClusterAssignment(List.of(), List.of(), List.of());

    private long nowMs;
    private CompletableFuture<ClusterReport> round;
    private final PeerMonitor monitor = new PeerMonitor("own", () -> Instant.ofEpochMilli(nowMs), assignment -> round);

    private void ask(long takingMs, boolean answered) {
        round = new CompletableFuture<>();
        monitor.ask(ASSIGNMENT);
        nowMs += takingMs;
        round.complete(
                new ClusterReport(ASSIGNMENT, Map.of("own", Json.object(), "peer", answered ? ANSWER : Json.object())));
    }

    @Test
    void aSilentPeerIsNamedBeforeARebalanceIsAskedForAndIsClearedByOneAnswer() {
        ask(3000, false);
        assertThat(monitor.unreachable()).isEmpty();
        ask(3000, false);
        assertThat(monitor.unreachable()).containsExactly("peer");
        assertThat(monitor.contradicts(List.of())).isFalse();

        ask(3000, false);
        assertThat(monitor.contradicts(List.of())).isTrue();
        assertThat(monitor.contradicts(List.of("peer"))).isFalse();

        ask(1, true);
        assertThat(monitor.unreachable()).isEmpty();
        assertThat(monitor.contradicts(List.of("peer"))).isTrue();
    }

    @Test
    void aNodeThatWasFrozenItselfBlamesNobody() {
        ask(60_000, false);

        assertThat(monitor.unreachable()).isEmpty();
        assertThat(monitor.contradicts(List.of())).isFalse();
    }
}
