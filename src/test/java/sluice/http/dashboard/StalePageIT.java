package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Messages that arrive, a second operator or a second click never cause a change that the page did not show. */
class StalePageIT extends DashboardScenario {
    @BeforeEach
    void createJobs() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(2);
    }

    @Test
    void aResetAndItsUndoTakeOnlyWhatTheyShowed() {
        signIn("admin:secret", "queue/jobs");
        browser.press("Reset…");
        browser.sees("dialog", "This skips 2 messages");
        publishJobs(300);
        browser.press("Reset");
        browser.sees(".notice", "Skipped 2 messages");

        rest.post(JOBS + "/reset", "{'to': 'now'}");
        browser.press("Undo");
        browser.sees(".notice", "has been reset again");
        expectFailedRequests();
        seesLag(0);

        browser.press("Reset…");
        browser.sees("dialog", "skip and replay nothing");
        rest.post(JOBS + "/undo", "");
        browser.press("Reset");
        browser.sees("dialog", "nothing was done", "This skips 300 messages");
        browser.press("Cancel");

        browser.doubleClickSlowly(".heading .buttons > button", () -> browser.sees(".heading", "Resume"));
        browser.press("Changes");
        browser.sees("tbody tr:first-child", "Pause");
        assertThat(rest.get("/audit?action=resume").path("data")).isEmpty();
    }

    @Test
    void endingASessionCountsMessagesInFlightAndAsksAgainIfMoreArrive() throws Exception {
        for (String id : List.of("Meter-007", "..")) {
            try (MqttClient device =
                    new MqttClient("tcp://127.0.0.1:" + server.mqttPort(), id, new MemoryPersistence())) {
                MqttConnectOptions keepSession = new MqttConnectOptions();
                keepSession.setCleanSession(false);
                device.setManualAcks(true);
                device.connect(keepSession);
                CountDownLatch unacked = new CountDownLatch(2);
                device.subscribe("cmd/" + id, 1, (topic, message) -> unacked.countDown());
                rest.publish("cmd/" + id, "a", "b");
                assertThat(unacked.await(30, TimeUnit.SECONDS)).isTrue();
                device.disconnect(0);
            }
        }
        browser.resize(800, 700);
        signIn("admin:secret", "clients?page=3");
        browser.sees("tbody", "Meter-007", "..");
        assertThat(browser.texts("td.strong")).containsExactly("2", "2");
        assertThat(browser.evaluate(
                        "document.querySelector('td.controls').getBoundingClientRect().right <= innerWidth"))
                .isEqualTo(true);

        browser.type("filter", " meter ");
        Browser.eventually(() ->
                assertThat(browser.texts("td.name")).singleElement().asString().contains("Meter-007"));
        browser.press("End session");
        browser.sees("dialog", "2 messages");
        rest.publish("cmd/Meter-007", "c");
        browser.press("End session");
        browser.sees("dialog", "3 messages", "nothing was done");
        assertThat(rest.get("/clients/Meter-007").path("undelivered_cnt").asInt())
                .isEqualTo(3);
        browser.press("End session");
        browser.sees("main", "Nothing found");

        browser.type("filter", "");
        browser.press("End session");
        browser.press("End session");
        browser.sees("main", "No clients");
    }

    @Test
    void aSearchIsMadeAgainAndReadsTimesInTheZoneThatThePageNames() {
        // Half a day from the server's zone, so that a time read there misses by hours.
        ZoneId zone = ZoneId.of(
                ZoneId.systemDefault().getRules().getOffset(Instant.now()).getTotalSeconds() > 0
                        ? "Pacific/Honolulu"
                        : "Asia/Shanghai");
        browser.setZone(zone.getId());
        signIn("admin:secret", "queue/jobs?tab=messages&by=contains&q=needle");
        browser.sees("main", "Nothing found");
        rest.publish("jobs/1", "needle");
        browser.press("Find");
        browser.sees("tbody", "needle");

        browser.sees(".zone", zone.getId());
        String shown = browser.texts("td[data-label=Received]").get(0);
        open("queue/jobs?tab=messages&by=since");
        browser.sees("tbody", "job 0");
        browser.type("q", LocalDateTime.now(zone).plusMinutes(5).withNano(0) + "\n");
        browser.sees("main", "Nothing found");
        browser.type("q", shown + "\n");
        browser.sees("tbody", "needle");
    }

    @Test
    void aLastValueQueueSaysWhyALetterIsNotRedrivenAndCountsItWhenDeleted() {
        rest.delete("/queue/jobs");
        rest.post(
                "/queues",
                "{'name': 'jobs', 'topic_filter': 'jobs/#', 'is_lastvalue': true, 'key_expression': 'message.topic'}");
        publishJobs(1);
        reject(1, "worker", "malformed");
        publishJobs(1);
        signIn("admin:secret", "queue/jobs?tab=dead");
        browser.press("Redrive all");
        browser.sees(".notice", "superseded");
        open("edit-queue/jobs");
        browser.press("Delete queue");
        browser.sees("dialog", "It holds 1 dead letter");
    }

    @Test
    void aChartBreaksWhereTheServerWasDownButNotWhereAGroupRested() {
        open("");
        String gaps = """
                import('./dashboard/queue/timeline.js').then(({ timeline }) => {
                  const point = (second) => ({ at: new Date(second * 1000).toISOString(), lag: 0, in_rate: %d, out_rate: 0 });
                  return timeline([%s].map(point), { lag: 0 }, 0).filter((row) => row.in_rate === null).length;
                })""";
        assertThat(browser.evaluate(gaps.formatted(20, "0, 2, 4, 44, 46"))).isEqualTo(1L);
        assertThat(browser.evaluate(gaps.formatted(0, "0, 2, 30, 60, 90"))).isEqualTo(0L);
    }
}
