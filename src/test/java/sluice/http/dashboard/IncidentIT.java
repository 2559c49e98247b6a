package sluice.http.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Test;

class IncidentIT extends DashboardScenario {
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>bold";

    @Test
    void anEngineerCreatesAQueueSeesItFallBehindReadsWhyResetsAndUndoes() {
        signIn("admin:secret", "");
        browser.sees("main", "There are no queues yet");
        browser.press("New queue");
        browser.type("name", "jobs");
        browser.type("topic_filter", "jobs/#");
        browser.press("Create");
        browser.sees("h1", "jobs");
        assertThat(rest.get("/queue/jobs").path("is_lastvalue").asBoolean()).isFalse();

        publishJobs(30);
        seesLag(30);
        publishJobs(90);
        seesLag(120);
        browser.sees(".finding", "No consumers", "no_consumers");
        browser.sees(".chart figcaption", "Waiting 120");

        browser.press("Reset…");
        browser.sees("dialog", "This skips 120 messages");
        seesLag(120);
        browser.press("Reset");
        seesLag(0);
        browser.sees(".ledger", "Skipped\n120");
        browser.sees(".notice", "Skipped 120 messages", "Undo");

        browser.press("Reset…");
        browser.sees("dialog", "skip and replay nothing");
        browser.press("Reset");
        browser.sees(".notice", "nothing to skip");
        assertThat(browser.texts(".notice button")).doesNotContain("Undo");

        browser.press("Undo reset");
        browser.sees("dialog", "Undo the last reset of jobs@default?");
        browser.press("Undo");
        seesLag(120);
        browser.press("Changes");
        browser.sees("tbody", "Reset", "Undo", "admin");
    }

    @Test
    void aPullerThatHasStoppedIsNotCountedAsAConsumer() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(3);
        reject(1, "worker", "malformed");
        signIn("admin:secret", "queue/jobs");
        browser.sees(".consumers", "worker", "Stopped pulling");
        browser.sees(".stats", "Consumers\n0", "over the last");
    }

    @Test
    void theLagIsShownByPriorityAndTenant() {
        rest.createRegularQueue("jobs", "jobs/#");
        rest.put("/queue/jobs", "{\"priority_expression\": \"1\", \"tenant_expression\": \"message.payload\"}");
        rest.publish("jobs/new", MARKUP, MARKUP, "small");
        signIn("admin:secret", "queue/jobs");
        browser.sees(".priorities", "Priority 1\n3");
        browser.sees(".tenants tbody tr:first-child", MARKUP, "2");
    }

    @Test
    void theWorstQueueComesFirstAndItsFindingsButtonFixesIt() {
        rest.createRegularQueue("archive", "archive/#");
        rest.createRegularQueue("jobs", "jobs/#");
        rest.post(JOBS + "/pause", "");
        publishJobs(5);
        signIn("admin:secret", "");
        browser.sees("tbody tr:first-child", "jobs", "Paused");
        browser.press("jobs");
        browser.sees(".finding[open]", "paused");
        browser.press("Apply");
        browser.sees(".notice", "Done");
        assertThat(rest.get(JOBS).path("paused").asBoolean()).isFalse();
    }

    @Test
    void deadLettersArePagedAndRedrivenByReason() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(63);
        reject(60, "worker", "no such user");
        reject(3, "worker", "malformed");
        signIn("admin:secret", "queue/jobs?tab=dead");
        browser.press("Next");
        Browser.eventually(() -> assertThat(browser.texts("tbody tr")).hasSize(13));

        browser.press("Status");
        browser.click(".errors a[href*=malformed]");
        browser.press("Redrive matching");
        browser.sees("dialog", "3 messages will be delivered again");
        browser.press("Redrive");
        seesLag(3);

        browser.press("Dead letters");
        browser.press("Delete all");
        browser.sees("dialog", "jobs@default", "60 messages", "cannot be undone");
        browser.press("Cancel");
        browser.seesNo("dialog");
        assertThat(rest.progress("jobs", "default").path("dead_letters").asInt())
                .isEqualTo(60);
    }

    @Test
    void eachLeverChangesItsOwnSettingAndAsksIfItLosesMessages() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(7);
        signIn("admin:secret", "queue/jobs");
        browser.press("Expiry");
        browser.type("ttl", "1ms");
        browser.press("Save");
        browser.sees("dialog", "7 messages now waiting will expire");
        browser.press("Cancel");
        assertThat(rest.get(JOBS).path("ttl").asText()).isEqualTo("infinity");
        browser.press("Save");
        browser.press("Change anyway");
        browser.seesNo("dialog");
        seesLag(0);

        browser.press("Rate limit");
        browser.click("[name=rate_limit]");
        browser.type("rate_limit.rate", "2.5");
        browser.press("Save");
        browser.press("Order");
        browser.choose("order", "fresh_first");
        browser.press("Save");
        browser.press("Shedding");
        browser.click("[name=shed]");
        browser.type("shed.above_lag", "1000");
        browser.press("Save");
        browser.press("Change anyway");
        browser.press("Pause");
        browser.sees(".subject", "Shedding on", "Paused", "Limited to 2.5/s", "Fresh first", "Expires after 1ms");

        JsonNode group = rest.get(JOBS);
        assertThat(group.at("/rate_limit/rate").asDouble()).isEqualTo(2.5);
        assertThat(group.path("order").asText()).isEqualTo("fresh_first");
        assertThat(rest.get("/queue/jobs").at("/shed/above_lag").asInt()).isEqualTo(1000);
    }

    @Test
    void markupInATopicPayloadKeyClientIdOrErrorIsShownAsText() throws MqttException {
        rest.post(
                "/queues",
                "{'name': 'jobs', 'topic_filter': 'jobs/#', 'is_lastvalue': false, 'key_expression': 'message.from'}");
        try (MqttClient device =
                new MqttClient("tcp://127.0.0.1:" + server.mqttPort(), "id" + MARKUP, new MemoryPersistence())) {
            MqttConnectOptions keepSession = new MqttConnectOptions();
            keepSession.setCleanSession(false);
            device.connect(keepSession);
            device.publish("jobs/" + MARKUP, ("payload" + MARKUP).getBytes(UTF_8), 1, false);
            device.disconnect();
        }
        reject(1, "worker" + MARKUP, "error" + MARKUP);

        signIn("admin:secret", "queue/jobs");
        seesAsText("worker" + MARKUP, "error" + MARKUP);
        browser.press("Dead letters");
        seesAsText("payload" + MARKUP, "jobs/" + MARKUP, "id" + MARKUP, "error" + MARKUP);
        browser.press("Messages");
        browser.type("q", "id" + MARKUP + "\n");
        browser.sees(".fate", "Dead");
        seesAsText("payload" + MARKUP, "Attempt 1", "error" + MARKUP);
        browser.press("Clients");
        browser.press("Disconnects");
        seesAsText("id" + MARKUP, "The client disconnected");
        browser.press("Offline sessions");
        seesAsText("id" + MARKUP, "The client disconnected", "End session");
        browser.press("End session");
        browser.sees("dialog h2", "id" + MARKUP);
        seesAsText("id" + MARKUP);
        browser.press("End session");
        browser.sees("main", "Nothing found");
    }

    private static void seesAsText(String... texts) {
        browser.sees("main", texts);
        browser.seesNo("img[src=x]");
    }
}
