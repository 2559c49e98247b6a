package sluice.engine.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static sluice.simulation.Simulation.json;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import sluice.engine.metadata.Catalog;
import sluice.queue.spec.MqSettings;
import sluice.setting.Json;

/** The first start on the settings that release 0.1.0 stored. */
class DeclarationsTest {
    private static JsonNode templateAfterUpgrade(String file, String stored) {
        Catalog live =
                new Catalog(List.of(new Catalog.OfShard(MqSettings.parse(json(stored), "mq"), List.of(), Map.of())));
        Declarations declarations = new Declarations(json(file), Json.object(), Set.of());
        JsonNode last = Json.object().set("mq", declarations.file().path("mq"));
        return declarations
                .changesSince(last, declarations.file(), live)
                .settings()
                .autoCreate();
    }

    @Test
    void theOldDefaultTemplateGivesWayToRegularQueuesAndAChosenOneStays() {
        String stored = "auto_create.lastvalue.data_retention_period = 7d";
        assertThat(templateAfterUpgrade("", stored).path("is_lastvalue").asBoolean())
                .isFalse();
        assertThat(templateAfterUpgrade("auto_create.lastvalue = {}", stored)
                        .path("is_lastvalue")
                        .asBoolean())
                .isTrue();
    }

    @Test
    void aTemplateThatGaveNoRetentionGoesOnFollowingAShorterSharedOne() {
        String shared = "regular_queue_retention_period = 1h\n";
        String week = shared + "auto_create.regular.data_retention_period = 7d";
        assertThat(templateAfterUpgrade(shared + "auto_create.regular = {}", week)
                        .has("data_retention_period"))
                .isFalse();
        assertThat(templateAfterUpgrade(week, week)
                        .path("data_retention_period")
                        .asLong())
                .isEqualTo(604_800_000);
    }
}
