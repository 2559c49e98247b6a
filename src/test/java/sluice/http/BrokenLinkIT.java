package sluice.http;

import static sluice.http.TestApi.GROUP;
import static sluice.http.TestApi.QUEUE;
import static sluice.http.TestApi.assertHas;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that are under way when the link to the queue's owner breaks. */
class BrokenLinkIT extends ApiScenario {
    @Override
    boolean isLinked() {
        return true;
    }

    @BeforeEach
    void createBacklog() {
        api.createJobs("{}");
        api.publish("a", "b");
    }

    @ParameterizedTest
    @ValueSource(strings = {GROUP + "/progress", QUEUE + "/stats", QUEUE + "/messages", GROUP + "/dead"})
    void aReadIsAskedAgain(String path) {
        String usual = api.get(path).text();
        api.nodes.breakLinksAt(1, "jobs");
        assertHas(api.get(path).ok(), usual);
    }

    @Test
    void aChangeIsNotRepeatedAndSaysThatItMayHaveBeenMade() {
        api.nodes.breakLinksAt(1, "jobs");
        api.post(QUEUE + "/purge", "{}").refused(503, "SERVICE_UNAVAILABLE", "may have been made");
        assertHas(api.progress(GROUP), "{'lag': 2}");
    }
}
