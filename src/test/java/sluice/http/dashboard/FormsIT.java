package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;

class FormsIT extends DashboardScenario {
    @Test
    void theQueueFormWarnsOfOverwritingTriesExpressionsAndNamesAFieldAtFault() {
        signIn("admin:secret", "new-queue");
        browser.type("name", "status");
        assertThat(
                        browser.evaluate(
                                "[...document.querySelectorAll('main input, main select')].filter((each) => each.checkVisibility()).length"))
                .isEqualTo(4L);
        browser.type("topic_filter", "device/+/status");
        browser.choose("kind", "lastvalue");
        browser.sees(".note", "overwrites", "latest message of each sender");
        browser.type("key_expression", "message.headers.properties.User-Property.sluice-key");
        browser.sees(".trial", "order-1001");
        browser.type("key_expression", "concat(payload.device_id");
        browser.sees(".trial.critical", "expected");
        browser.keys(", '/', payload.seq)");
        browser.sees(".trial", "meter-7/42");

        browser.click("details.section:has([name^=limits]) summary");
        browser.type("limits.max_shard_message_bytes", "plenty");
        browser.press("Create");
        browser.sees("[role=alert]", "is not a size");
        assertThat(browser.texts("[name='limits.max_shard_message_bytes'][aria-invalid]"))
                .hasSize(1);
        expectFailedRequests();
        browser.type("limits.max_shard_message_bytes", "2 mb");
        browser.press("Create");
        browser.sees(".subject", "status", "Last-value");
        assertThat(rest.get("/queue/status")
                        .at("/limits/max_shard_message_bytes")
                        .asInt())
                .isEqualTo(2 << 20);
    }

    @Test
    void anEditKeepsWhatSomeoneElseChangedMeanwhileAndAnEmptiedLimitIsLifted() {
        rest.createRegularQueue("jobs", "jobs/#");
        rest.put("/queue/jobs", "{'limits': {'max_shard_message_count': 10}}");
        signIn("admin:secret", "edit-queue/jobs");
        browser.type("limits.max_shard_message_count", "");
        rest.put("/queue/jobs", "{'dispatch_strategy': 'round_robin'}");
        browser.press("Save");
        browser.sees(".notice", "Saved");
        JsonNode queue = rest.get("/queue/jobs");
        assertThat(queue.at("/limits/max_shard_message_count").asText()).isEqualTo("infinity");
        assertThat(queue.path("dispatch_strategy").asText()).isEqualTo("round_robin");
    }

    @Test
    void groupsAndQueuesAreCreatedAndDeletedAfterSayingWhatGoes() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(4);
        signIn("admin:secret", "queue/jobs?tab=groups");
        browser.press("New group");
        browser.type("name", "billing");
        browser.click("details.section:has([name^=retry]) summary");
        browser.type("retry.max_attempts", "3");
        browser.press("Create");
        browser.sees("tbody", "billing");
        assertThat(rest.get("/queue/jobs/groups/billing")
                        .at("/retry/max_attempts")
                        .asInt())
                .isEqualTo(3);
        browser.press("Delete");
        browser.sees("dialog", "lag: 4");
        browser.press("Delete");
        Browser.eventually(() -> assertThat(browser.texts("tbody a")).containsExactly("billing"));

        open("edit-queue/jobs");
        browser.press("Delete queue");
        browser.sees("dialog", "It holds 4 messages");
        browser.press("Delete");
        browser.sees("main", "There are no queues yet");
    }

    @Test
    void aSharedLimitIsCreatedEditedAndShowsItsGroups() {
        rest.createRegularQueue("jobs", "jobs/#");
        signIn("admin:secret", "limits");
        browser.press("New limit");
        browser.type("name", "provider");
        browser.type("rate_limit.rate", "20");
        browser.press("Create");
        browser.sees("main", "provider", "of 20/s");

        rest.put("/queue/jobs/groups/default", "{'rate_limit': {'shared': 'provider'}}");
        browser.press("Edit");
        browser.type("rate_limit.rate", "0.5");
        browser.press("Save");
        browser.sees("main", "of 0.5/s", "jobs");
    }

    @Test
    void aBanIsAddedAndLifted() {
        signIn("admin:secret", "clients?state=bans");
        browser.press("New ban");
        browser.type("who", "<b>pump/17");
        browser.type("until", "1h");
        browser.press("Ban");
        browser.sees("tbody", "<b>pump/17", "Client id", "admin");
        assertThat(rest.get("/banned").at("/data/0/until").asText()).isNotEqualTo("infinity");
        browser.press("Lift");
        browser.press("Lift");
        browser.sees("main", "Nobody is banned");
    }

    @Test
    void settingsSwitchBetweenTheKindsOfAutoCreation() {
        signIn("admin:secret", "settings");
        browser.choose("auto_kind", "lastvalue");
        browser.sees(".note", "overwrites");
        browser.click("details.section:has([name*=retention]) summary");
        browser.type("template.data_retention_period", "36h");
        browser.type("max_queue_count", "250");
        browser.type("regular_queue_retention_period", "2d");
        browser.press("Save");

        browser.sees(".notice", "Saved");
        JsonNode settings = rest.get("/queues/config");
        assertThat(settings.at("/auto_create/regular").toString()).isEqualTo("false");
        assertThat(settings.at("/auto_create/lastvalue/data_retention_period").asLong())
                .isEqualTo(36 * 3_600_000);
        assertThat(settings.path("max_queue_count").asInt()).isEqualTo(250);

        browser.reload();
        browser.choose("auto_kind", "regular");
        rest.put(
                "/queues/config",
                "{'gc_interval': '2h', 'auto_create': {'regular': false, 'lastvalue': {'retain_unfinished': true}}}");
        browser.press("Save");
        browser.sees(".notice", "Saved");
        settings = rest.get("/queues/config");
        assertThat(settings.at("/auto_create/regular/key_expression").asText(""))
                .isEmpty();
        assertThat(settings.at("/auto_create/regular/retain_unfinished").asBoolean())
                .isTrue();
        assertThat(settings.path("gc_interval").asText()).isEqualTo("2h");
    }

    @Test
    void theSharedRetentionAsksOnlyIfItLosesMessagesAndSaysHowMany() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(4);
        signIn("admin:secret", "settings");
        browser.type("regular_queue_retention_period", "1ms");
        browser.press("Save");
        browser.sees("dialog", "4 messages now waiting");
        browser.press("Cancel");
        browser.type("regular_queue_retention_period", "30d");
        browser.press("Save");
        browser.sees(".notice", "Saved");
    }
}
