package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.engine.Engine;
import sluice.engine.reconcile.Declarations;
import sluice.engine.state.EngineSettings;
import sluice.insight.alert.Alert;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.history.Point;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.record.Kind;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.simulation.Simulation;
import sluice.store.MemoryStore;

class InsightIT {
    private final MemoryStore store = new MemoryStore();
    private Engine engine;
    private Insight insight;

    private static InsightSettings settings(String alerts) {
        return InsightSettings.parse(
                new Fields(Simulation.json("window = 2s"), "doctor"), new Fields(Simulation.json(alerts), "alerts"));
    }

    @BeforeEach
    void start() {
        engine = Engine.open(
                1, shard -> store, () -> 1L << 40, new EngineSettings(InstantSource.system(), ZoneOffset.UTC, 0));
        JsonNode queues =
                Simulation.json("q { topic_filter = \"t/#\", is_lastvalue = false, groups.default.ttl = 1d }");
        engine.declare(new Declarations(Json.object(), queues, Set.of())).join();
        insight = Insight.start(settings(""), engine, () -> Edges.NONE, () -> ClusterHealth.NONE);
    }

    @AfterEach
    void stop() {
        insight.close();
        engine.close();
    }

    private void publish() {
        engine.publisher()
                .publish(List.of(Simulation.message("device", "t/1", "x", null)))
                .join();
    }

    @Test
    void answersHoldWhatWasJustPublished() {
        publish();

        assertThat(insight.group("q", "default").join().group().lag()).isEqualTo(1);
        assertThat(insight.diagnose("q").join().findings())
                .extracting(Finding::code)
                .containsExactly(Code.NO_CONSUMERS);
        assertThatThrownBy(() -> insight.group("q", "defalt").join()).hasMessageContaining("Did you mean \"default\"");
    }

    @Test
    void historySurvivesARestartAndGoesWithItsQueue() {
        publish();
        Point point = await().until(
                        () -> insight.history("q", "default", 60_000).join().stream()
                                .filter(each -> each.lag() == 1)
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
        stop();
        start();
        assertThat(insight.history("q", "default", 3_600_000).join()).contains(point);

        engine.queues().delete("q", "test").join();
        assertThat(store.count(Kind.HISTORY)).isZero();
    }

    @Test
    void aLiveEditIsDriftUntilTheOfferedRequestUndoesIt() {
        assertThat(insight.diagnose(null).join().findings()).isEmpty();
        engine.groups()
                .update("q", "default", Simulation.json("ttl = 2d, rate_limit.rate = 5"), "test")
                .join();

        List<Finding> findings = insight.diagnose(null).join().findings();
        assertThat(findings).extracting(Finding::code).containsExactly(Code.CONFIG_DRIFT);
        engine.groups()
                .update(
                        "q",
                        "default",
                        findings.get(0).actions().get(0).request().body(),
                        "test")
                .join();

        assertThat(insight.diagnose(null).join().findings()).isEmpty();
    }

    @Test
    void aSharedLimitThatWasChangedOrDeletedLiveIsDrift() {
        JsonNode limits = Simulation.json("p { rate = 20, algorithm = sliding_window }");
        engine.declare(new Declarations(Json.object(), Json.object(), limits, Set.of()))
                .join();
        assertThat(insight.diagnose(null).join().findings()).isEmpty();
        engine.limits()
                .set("p", Simulation.json("rate = 40, algorithm = token_bucket, burst = 5"), "test")
                .join();

        List<Finding> findings = insight.diagnose(null).join().findings();
        assertThat(findings).extracting(Finding::code).containsExactly(Code.CONFIG_DRIFT);
        engine.limits()
                .set("p", findings.get(0).actions().get(0).request().body(), "test")
                .join();
        assertThat(insight.diagnose(null).join().findings()).isEmpty();

        engine.limits().delete("p", "test").join();
        assertThat(insight.diagnose(null).join().findings())
                .extracting(Finding::code)
                .containsExactly(Code.CONFIG_DRIFT);
    }

    @Test
    void aReloadAddsAndRemovesRules() {
        publish();
        insight.reload(settings("rules.any.lag_above = 0"));
        await().until(() ->
                insight.alerts().stream().anyMatch(alert -> alert.rule().equals("any") && alert.firing()));

        insight.reload(settings("rules.critical = false"));
        await().until(() -> insight.alerts().stream().noneMatch(Alert::firing));
    }
}
