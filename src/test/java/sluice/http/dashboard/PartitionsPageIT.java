package sluice.http.dashboard;

import org.junit.jupiter.api.Test;

class PartitionsPageIT extends DashboardScenario {
    @Test
    void theQueuesPageListsItsPartsOnceItHasSeveral() {
        server.editConfig(CONFIG + "storage.shards = 2");
        server.restart();
        rest = server.rest();
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(3);
        signIn("admin:secret", "queue/jobs");
        browser.sees(".ledger", "3 messages stored");
        browser.seesNo(".partitions");

        rest.put("/queue/jobs", "{'partitions': 2}");
        browser.sees(".partitions", "Shard 0", "Shard 1");
    }
}
