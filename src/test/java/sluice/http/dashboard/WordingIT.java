package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;

/** Refusals stand at their field, and a Chinese page is Chinese throughout. */
class WordingIT extends DashboardScenario {
    private static void seesAt(String field, String problem) {
        browser.sees(".field:has([name='" + field + "'][aria-invalid]) [role=alert]", problem);
    }

    @Test
    void aBareNumberIsRefusedAtItsFieldAndLosesNothing() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(3);
        signIn("admin:secret", "edit-queue/jobs");
        browser.type("time_expression", "payload.device_id");
        browser.sees(".trial.critical", "is not a time");
        browser.type("data_retention_period", "30\n");
        seesAt("data_retention_period", "30 needs a unit");

        open("queue/jobs");
        browser.press("Reset…");
        browser.choose("target", "ago");
        browser.type("ago", "30");
        seesAt("ago", "30 needs a unit");
        browser.press("Cancel");
        browser.press("Rate limit");
        browser.click("[name=rate_limit]");
        browser.type("rate_limit.rate", "0.02\n");
        browser.sees(".subject", "Limited to 0.02/s");
        seesLag(3);
    }

    @Test
    void refusalsFailuresAndChangesAreInChinese() throws IOException {
        int closedPort;
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            closedPort = socket.getLocalPort();
        }
        server.editConfig(CONFIG + "sinks.archive { type = http, url = \"http://127.0.0.1:" + closedPort + "\" }");
        rest.post("/reload", "");
        rest.post(
                "/queues",
                "{'name': 'jobs', 'topic_filter': 'jobs/#', 'is_lastvalue': false, 'key_expression': 'message.from'}");
        rest.put("/queue/jobs", "{'key_expression': null}");
        rest.put(JOBS, "{'sink': 'archive'}");
        publishJobs(1);
        signIn("admin:secret", "queue/job");
        browser.sees("[role=alert]", "There is no queue");
        browser.press("中文");
        browser.sees("[role=alert]", "没有名为 \"job\" 的队列");

        open("settings");
        browser.click("details.section:has([name*=limits]) summary");
        browser.type("template.limits.max_shard_message_count", "很多\n");
        seesAt("template.limits.max_shard_message_count", "必须是");
        assertThat(browser.texts("[role=alert]")).singleElement().asString().doesNotContain("auto_create", "limits");
        open("new-queue");
        browser.press("创建");
        seesAt("name", "必须填写");
        browser.type("name", "订单");
        browser.type("topic_filter", "a/#\n");
        seesAt("name", "不是有效的名称");
        expectFailedRequests();

        open("connectors");
        browser.sees(".sinks", "连接被拒绝");
        assertThat(browser.texts(".sinks").get(0)).doesNotContain("finishConnect");
        open("queue/jobs");
        browser.sees(".finding summary", "连接被拒绝");
        open("activity");
        browser.sees("tbody", "键表达式：恢复默认");
    }
}
