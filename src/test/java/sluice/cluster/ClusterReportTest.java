package sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.Member;
import sluice.engine.metadata.Catalog;
import sluice.insight.trend.ClusterHealth;
import sluice.setting.Json;

class ClusterReportTest {
    private static final Catalog NO_QUEUES = new Catalog(List.of());

    private static Member member(String id, boolean draining) {
        return new Member(id, id, "", 0, List.of(), draining, List.of());
    }

    private static JsonNode status(boolean draining, boolean open) {
        ObjectNode status = Json.object().put("draining", draining);
        status.putArray("shards").addObject().put("open", open).put("warm", true);
        return status;
    }

    /** Node b has been told to drain, and node a has the only shard. */
    private static String stateOfB(boolean groupHasHeard, List<String> isolated) {
        ClusterAssignment assignment = new ClusterAssignment(
                List.of(member("a", false), member("b", groupHasHeard)),
                List.of(new ClusterAssignment.Replicas("a", List.of("b"), false)),
                isolated);
        return new ClusterReport(assignment, Map.of("a", status(false, true), "b", status(true, false)))
                .toJson(NO_QUEUES)
                .at("/nodes/1/state")
                .asText();
    }

    /** Until then it may be given a shard, and would count as lost if it stopped. */
    @Test
    void aNodeIsDrainedOnlyOnceTheGroupHasHeardOfIt() {
        assertThat(stateOfB(false, List.of())).isEqualTo("draining");
        assertThat(stateOfB(true, List.of())).isEqualTo("drained");
    }

    @Test
    void anIsolatedNodeCanBeDrained() {
        assertThat(stateOfB(true, List.of("b"))).isEqualTo("drained");
    }

    @Test
    void aNodeThatLeftAfterTheReportWasGatheredIsOnlyLost() {
        List<Member> members = List.of(new Member("a", "a", "", 0, List.of()), new Member("b", "b", "", 0, List.of()));
        JsonNode answer = Json.object().put("draining", false);
        ClusterAssignment assignment = new ClusterAssignment(members, List.of(), List.of());

        for (JsonNode ofB : List.of(answer, Json.object())) {
            ClusterHealth health = new ClusterReport(assignment, Map.of("a", answer, "b", ofB)).health(List.of("b"));

            assertThat(health.nodes()).containsExactly("a");
            assertThat(health.lostNodes()).containsExactly("b");
        }
    }
}
