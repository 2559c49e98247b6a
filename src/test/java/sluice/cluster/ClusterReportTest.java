package sluice.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.Member;
import sluice.insight.trend.ClusterHealth;
import sluice.setting.Json;

class ClusterReportTest {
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
