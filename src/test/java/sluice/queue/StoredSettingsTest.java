package sluice.queue;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.queue.spec.GroupSpec;
import sluice.simulation.Simulation;
import sluice.testing.Logged;

class StoredSettingsTest {
    private final Simulation sim = new Simulation();

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rate = 0.5, burst = 3",
                "algorithm = leaky_bucket, rate = 9",
                "algorithm = sliding_window, rate = 2, window = 1m"
            })
    void everySettingOfAGroupSurvivesACrash(String rateLimit) {
        sim.createQueue("");
        JsonNode defaults = sim.group().spec().toJson();
        sim.editGroup("rate_limit { " + rateLimit + " }\n" + """
                share_name = old, ack = explicit, format = envelope, ack_timeout = 7s, prefetch = 3, max_inflight = 4
                retry { max_attempts = 5, backoff { initial = 2s, factor = 1.5, max = 9s }, jitter = 0.1, budget = 0.5 }
                dead_retention = 1d, consumer_idle_after = 9s, ttl = 1h, order = per_key, paused = true
                tenant_weights { acme = 3 }, key_rate_limit { count = 2, per = 1m }
                deadline = 9s, autopilot { allow = [expire], dry_run = true }
                breaker { failure_ratio = 0.9, min_calls = 6, open_for = 1s }, sink = db, batch { size = 8, linger = 1s }
                """);
        GroupSpec edited = sim.group().spec();
        assertThat(edited.toJson().properties())
                .filteredOn(field -> field.getValue().equals(defaults.get(field.getKey())))
                .extracting(Map.Entry::getKey)
                .as("left unedited")
                .containsExactly("name", "start");

        sim.crash();

        assertThat(sim.group().spec()).isEqualTo(edited);
    }

    @Test
    void anEmqxSettingThatHasNoEffectIsLoggedUnlessItIsTheDefault() {
        assertThat(Logged.during(() -> sim.createQueue("ping_interval = 10s"))).doesNotContain("mq_setting_ignored");
        assertThat(Logged.during(() -> sim.editQueue("local_max_inflight = 3")))
                .contains("mq_setting_ignored queue=q has local_max_inflight, which");
    }

    @Test
    void aBurstThatFollowsTheRateGoesOnFollowingIt() {
        sim.createQueue("");
        sim.editGroup("rate_limit.rate = 5");
        sim.crash();
        sim.editGroup("rate_limit.rate = 50");
        assertThat(sim.group().spec().rateLimit().bucketSize()).isEqualTo(50);
    }

    @Test
    void aStoredVariableThatCanNeverExistStopsNeitherAStartNorAnotherEdit() {
        sim.createQueue("key_expression = \"paylod.id\"");
        sim.crash();
        sim.editQueue("retain_unfinished = true");
        assertThat(sim.queue().spec().keyExpression()).hasToString("paylod.id");
    }
}
