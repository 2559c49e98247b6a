package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AutopilotPageIT extends DashboardScenario {
    /** Nobody consumes, so the doctor sees at once that retention will take the backlog. */
    @BeforeEach
    void createExpiringJobs() {
        server.editConfig(CONFIG + "doctor.window = 1s");
        server.restart();
        rest = server.rest();
        rest.createRegularQueue("jobs", "jobs/#");
        rest.put("/queue/jobs", "{'data_retention_period': '50m'}");
        signIn("admin:secret", "queue/jobs");
    }

    @Test
    void anOperatorSetsADeadlineWatchesTheAutopilotAndReadsTheIncident() {
        browser.press("Deadline");
        browser.type("deadline", "1s");
        browser.click("[name=autopilot]");
        browser.click("[name='autopilot.allow'][value=shed]");
        browser.press("Save");
        browser.sees("dialog", "drop arrivals, without asking");
        browser.press("Change anyway");
        browser.sees(".subject", "Autopilot on");
        assertThat(rest.get(JOBS).at("/autopilot/allow").toString())
                .contains("shed", "retention")
                .doesNotContain("expire");

        Browser.eventually(() -> {
            publishJobs(1); // the share covers only what fell due within the window
            assertThat(browser.texts(".stats").get(0)).contains("On time\n0%", "within 1s");
        });
        browser.sees(".autopilot .cures", "In force", "Keep unfinished messages");

        Browser.eventually(() -> assertThat(
                        String.valueOf(browser.evaluate("document.querySelector('.chart [role=img]').ariaLabel")))
                .contains("Autopilot: Keep unfinished messages"));

        // The lag is sampled, so the last publish must be seen before the reset removes it.
        long published = rest.progress("jobs", "default").at("/totals/enqueued").asLong();
        Browser.eventually(
                () -> assertThat(rest.get("/incidents").at("/data/0/peak_lag").asLong())
                        .isEqualTo(published));

        rest.post(JOBS + "/reset", "{'to': 'now'}");
        browser.press("All steps");
        browser.sees(".incidents tbody", "No consumers", "Ended");
        browser.click(".incidents tbody a");
        browser.sees(".timeline", "Ended");
        assertThat(browser.texts(".timeline b")).containsSubsequence("Fell behind", "Cure applied", "Reset", "Ended");
        browser.sees(".stats", "Peak lag\n" + published);
        browser.press("中文");
        browser.sees(".timeline", "开始积压", "重置位点", "跳过：" + published);
    }

    @Test
    void aDoubleClickOnACureMakesOneChange() {
        publishJobs(3);
        browser.sees(".findings", "Messages are about to expire");
        browser.evaluate(
                "[...document.querySelectorAll('.finding')].forEach((each) => { each.open = each.innerText.includes('data_expiring'); })");
        browser.doubleClickSlowly(".finding[open] .fixes button:enabled", () -> browser.sees(".notice", "Done"));
        browser.press("Changes");
        browser.sees("tbody", "Queue edited");
        assertThat(rest.get("/audit").path("data").findValuesAsText("action"))
                .containsExactly("edit_queue", "edit_queue", "create_queue");
    }
}
