package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.auth.ServerTls;
import sluice.engine.client.BrokerStats;
import sluice.insight.alert.Alert;
import sluice.insight.alert.AlertRule;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Severity;
import sluice.insight.trend.Edges;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;

class AlertsTest {
    private static List<String> told(Clinic clinic) {
        return clinic.told.stream()
                .map(alert -> alert.rule() + " " + alert.state())
                .toList();
    }

    @Test
    void aGrowingLagFiresOnceAfterFiveMinutesAndResolvesOnceItDrains() {
        Clinic clinic = new Clinic("1m", "");
        clinic.work = delivery -> SimulatedWorker.Result.ack(200);
        clinic.rate = 10;
        clinic.hire(1, 1);
        clinic.run(290_000);
        assertThat(clinic.told).isEmpty();

        clinic.run(200_000);
        assertThat(told(clinic)).containsExactly("lag_growing firing");
        assertThat(clinic.told.get(0).finding().code()).isEqualTo(Code.UNDER_CAPACITY);
        assertThat(clinic.told.get(0).firedAtMs() - Simulation.START_MS).isBetween(295_000L, 310_000L);

        clinic.hire(3, 1);
        clinic.run(60_000);
        assertThat(told(clinic)).containsExactly("lag_growing firing", "lag_growing resolved");
        assertThat(clinic.watch.alerts())
                .singleElement()
                .matches(alert -> alert.id().equals(clinic.told.get(0).id()) && !alert.firing());
    }

    @ParameterizedTest
    @CsvSource({
        "all workers die, consumers_lost",
        "rejects, dead_letters",
        "a limit evicts, messages_dropped",
        "retention nears, data_expiring",
        "dead letters age, data_expiring",
        "a full disk, disk_filling"
    })
    void aDefaultRuleFiresOnItsSituation(String name, String rule) {
        Clinic clinic = EveryFinding.situations().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow()
                .play();

        assertThat(told(clinic)).containsOnlyOnce(rule + " firing");
    }

    @Test
    void aRuleNeedsAllOfItsConditionsOnItsQueue() {
        Clinic clinic = new Clinic(1, "5s", "", """
                rules.critical = false
                rules.big { lag_above = 100, age_above = 10s }
                rules.other { lag_above = 0, queue = elsewhere }
                rules.nobody { finding = [NO_CONSUMERS], for = 20s }""");
        clinic.burst(100);
        clinic.run(15_000);
        assertThat(clinic.told).isEmpty();

        clinic.burst(1);
        clinic.run(1000);
        assertThat(told(clinic)).containsExactly("big firing");
        clinic.run(5000);
        assertThat(told(clinic)).containsExactly("big firing", "nobody firing");

        clinic.sim.queues().delete("q");
        clinic.run(3000);
        assertThat(clinic.watch.alerts()).hasSize(2).noneMatch(Alert::firing);
    }

    @Test
    void aDefaultRuleCanBeTurnedOff() {
        assertThat(AlertRule.parseAll(new Fields(Simulation.json("dead_letters = false"), "")))
                .extracting(AlertRule::name)
                .hasSize(9)
                .doesNotContain("dead_letters");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "rules.a { queue = q }|alerts.rules.a: has no condition",
                "rules.a { lag_abov = 1 }|Did you mean \"lag_above\"",
                "rules.a { finding = slow }|alerts.rules.a.finding",
                "webhook.url = \"http://host/a b?key=hush\"|alerts.webhook.url",
                "webhook { url = \"http://h/robot/send?k=hush\", format = json }|alerts.webhook.format",
                "webhook { url = \"http://h\", format = slack, secret = hush }|alerts.webhook.secret"
            })
    void aBadSettingIsNamedAndNoSecretIsQuoted(String alerts, String expected) {
        assertThatThrownBy(() -> InsightSettings.parse(
                        new Fields(Json.object(), "doctor"), new Fields(Simulation.json(alerts), "alerts")))
                .hasMessageContaining(expected)
                .hasMessageNotContaining("hush");
    }

    @Test
    void everyCriticalFindingHasOneAlertByDefault() {
        List<Code> seen = new ArrayList<>();
        for (var situation : EveryFinding.situations()) {
            Clinic clinic = situation.play();
            clinic.run(4000);
            for (Finding finding : clinic.findings()) {
                if (finding.severity() == Severity.CRITICAL) {
                    seen.add(finding.code());
                    assertThat(clinic.watch.alerts())
                            .as(situation.name())
                            .filteredOn(alert -> alert.firing() && !alert.rule().equals("lag_growing"))
                            .filteredOn(alert -> alert.finding().code() == finding.code()
                                    && Objects.equals(alert.group(), finding.group()))
                            .hasSize(1);
                }
            }
        }
        assertThat(seen).contains(Code.NO_CONSUMERS, Code.DOWNSTREAM_FAILING, Code.SOURCE_DOWN, Code.DISK_FILLING);
    }

    @Test
    void aSeverityAloneFiresForEachFindingAndNarrowsOtherConditions() {
        Clinic clinic = new Clinic(1, "4s", "", """
                rules { critical = false, any.severity = warning, bad { lag_above = 0, severity = critical } }""");
        clinic.sim.editGroup("paused = true");
        clinic.burst(5);
        clinic.edges = new Edges(List.of(), List.of(), List.of(), Map.of(), 0, 0, List.of())
                .with(
                        List.of(new ServerTls.Validity("http", "CN=a", 0, clinic.sim.nowMs() + 10 * 86_400_000L)),
                        Map.of());
        clinic.run(3000);
        assertThat(clinic.told).extracting(Alert::rule).containsOnly("any");

        clinic.edges = new Edges(
                        List.of(new Edges.Down("plant", "refused", 0)), List.of(), List.of(), Map.of(), 0, 0, List.of())
                .with(clinic.edges.certificates(), Map.of());
        clinic.run(1000);

        assertThat(clinic.told)
                .extracting(alert -> alert.rule() + " " + alert.finding().code())
                .containsOnlyOnce("any CERTIFICATE_EXPIRING", "any SOURCE_DOWN", "bad SOURCE_DOWN");
    }

    @Test
    void workersThatReconnectSoonAfterAStartCauseNoAlert() {
        Clinic clinic = new Clinic("1m", "");
        clinic.burst(40);
        clinic.run(10_000);
        clinic.hire(1, 1);
        clinic.run(60_000);

        assertThat(clinic.told).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5000})
    void workersThatReconnectSoonCauseNoAlertAndThoseThatStayAwayDo(int backlog) {
        Clinic clinic = new Clinic("1m", "");
        clinic.rate = 10;
        clinic.hire(1, 1);
        clinic.burst(backlog);
        clinic.run(120_000);
        clinic.kill(1);
        clinic.run(10_000);
        clinic.hire(1, 1);
        clinic.run(60_000);
        assertThat(told(clinic)).isEmpty();

        clinic.kill(1);
        clinic.run(20_000);
        assertThat(told(clinic)).containsExactlyInAnyOrder("critical firing", "consumers_lost firing");
    }

    @Test
    void aMissingShardResolvesNothingThatItsFiguresWouldDecide() {
        Clinic clinic = new Clinic(1, "1m", "", "rules.stray.finding = unmatched_messages");
        clinic.rate = 1;
        clinic.run(400_000);
        clinic.broker = new BrokerStats(0, 0, 0, 0, 0, 0, 9, Map.of(), Map.of(), List.of(), List.of());
        clinic.run(2000);
        assertThat(told(clinic)).containsExactly("critical firing", "lag_growing firing", "stray firing");
        clinic.told.clear();

        clinic.loseShard(20_000, "q");
        clinic.run(400_000);
        assertThat(clinic.told)
                .singleElement()
                .returns(Code.SHARD_UNAVAILABLE, alert -> alert.finding().code());
        clinic.told.clear();

        clinic.runOnKafka();
        clinic.run(400_000);
        assertThat(told(clinic)).containsExactly("critical resolved", "stray resolved");
        assertThat(clinic.told.get(0).finding().code()).isEqualTo(Code.SHARD_UNAVAILABLE);
    }

    @Test
    void aRestartNeitherResolvesNorRepeatsWhatStillHolds() {
        Clinic clinic = new Clinic("1m", "");
        clinic.rate = 1;
        clinic.run(400_000);
        assertThat(told(clinic)).containsExactly("critical firing", "lag_growing firing");
        clinic.told.clear();

        clinic.restartWatch();
        clinic.run(400_000);
        assertThat(clinic.told).isEmpty();

        clinic.restartWatch();
        clinic.hire(1, 10);
        clinic.run(120_000);
        assertThat(told(clinic)).containsExactlyInAnyOrder("critical resolved", "lag_growing resolved");
    }
}
