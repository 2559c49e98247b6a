package sluice.cluster.membership;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class GroupProtocolTest {
    @Test
    void membersAndAssignmentsAreWrittenAsThePreviousReleaseReadsThem() {
        List<ReplicaStatus> replicas = List.of(ReplicaStatus.State.values()).stream()
                .map(state -> new ReplicaStatus(state, 7))
                .toList();
        ClusterAssignment assignment = new ClusterAssignment(
                List.of(new Member("r", "a", "h", 1, replicas, true, List.of("u"))),
                List.of(new ClusterAssignment.Replicas("r", List.of("f"), true)),
                List.of("i"));
        assertThat(UTF_8.decode(GroupProtocol.write(assignment)).toString())
                .as("Fields may be added, but none renamed or removed; see CONTRIBUTING.md")
                .isEqualTo("""
                        {"members":[{"run":"r","node_id":"a","host":"h","port":1,"replicas":[\
                        {"state":"NONE","offset":7},{"state":"COLD","offset":7},\
                        {"state":"WARM","offset":7},{"state":"OWNER","offset":7}],\
                        "draining":true,"unreachable":["u"]}],\
                        "shards":[{"owner":"r","followers":["f"],"moving":true}],"isolated":["i"]}""");
    }
}
