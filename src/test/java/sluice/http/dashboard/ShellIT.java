package sluice.http.dashboard;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import sluice.config.ConfigSource;
import sluice.server.Server;
import sluice.servers.Kafka;
import sluice.testing.TestServer;

class ShellIT extends DashboardScenario {
    private static final List<String> PLACES = List.of(
            "",
            "queue/jobs",
            "queue/jobs?tab=dead",
            "queue/jobs?tab=messages",
            "queue/jobs?tab=groups",
            "edit-queue/jobs",
            "queue/jobs?tab=incidents",
            "incidents",
            "scheduled",
            "limits",
            "clients",
            "connectors",
            "cluster",
            "activity",
            "settings");

    @BeforeEach
    void createJobs() {
        rest.createRegularQueue("jobs", "jobs/#");
        publishJobs(3);
    }

    private void visit(String place) {
        open(place);
        browser.seesNo(".loading");
        browser.seesNo("[role=alert]");
    }

    @Test
    void theTerminalsLinkSignsInOnceAndLeavesTheAddressBar() {
        server.close();
        try (Server started = Server.start(new ConfigSource(server.configFile(), Map.of(), List.of()))) {
            String link = started.dashboard(true);
            browser.open(link);
            browser.sees(".top", "admin");
            assertThat(browser.url()).isEqualTo(started.url() + "/#/");
            browser.press("Sign out");
            browser.sees("h1", "Sign in");
            browser.open(link);
            browser.sees("[role=alert]", "That link has been used");
            expectFailedRequests();
        }
    }

    @Test
    void changingAKeysSecretOrRemovingItSignsItOut() throws IOException {
        signIn("值班:密码", "");
        isSignedOutBy("admin:secret\n值班:rotated\n");
        signIn("值班:rotated", "");
        isSignedOutBy("admin:secret\n");
    }

    private void isSignedOutBy(String keys) throws IOException {
        Files.writeString(directory.resolve("keys.txt"), keys);
        rest.post("/reload", "");
        browser.sees(".sign-in", "Your sign-in has ended");
        // The page learns of it from a refused request, or from its own check of the session.
        assertThat(browser.consoleErrors()).allMatch(error -> error.contains("401"));
    }

    @Test
    void aSinkShowsItsGroupAndItsCounts() throws IOException {
        HttpServer service = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        AtomicInteger status = new AtomicInteger(204);
        service.createContext("/", exchange -> {
            exchange.sendResponseHeaders(status.get(), -1);
            exchange.close();
        });
        service.start();
        try {
            String url = "http://127.0.0.1:" + service.getAddress().getPort();
            server.editConfig(CONFIG + "sinks.archive { type = http, url = \"" + url + "\" }");
            rest.post("/reload", "");
            rest.put(JOBS, "{'sink': 'archive'}");
            signIn("admin:secret", "connectors");
            Browser.eventually(
                    () -> assertThat(browser.texts(".sinks td.number")).containsExactly("3", "0", "0"));
            status.set(429);
            rest.post(JOBS + "/reset", "{'to': 'earliest', 'mode': 'replay'}");
            browser.sees(".sinks", "Throttled");
            browser.press("jobs@default");
            browser.sees(".consumers", "archive");
        } finally {
            service.stop(0);
        }
    }

    @Test
    void aLoneServerSaysSoAndAClusterShowsItsNodesThroughAStandby() {
        signIn("guest:secret", "cluster");
        browser.sees(".empty", "not a cluster");

        String keys = "api_key.bootstrap_file = \"" + directory.resolve("keys.txt") + "\"\n";
        try (TestServer cluster = TestServer.startBehindStandby(directory.resolve("cluster"), keys, Kafka.shared())) {
            browser.open(cluster.url() + "/#/cluster");
            browser.type("api-key", "admin:secret\n");
            browser.sees(".nodes tbody", "first\tOwner", "second\tOwner", "third\tStandby");
            browser.sees(".shard", "Shard 0", "Owner: first", "\t0\t");

            browser.click(".nodes tbody tr:nth-child(2) button");
            browser.press("Drain");
            browser.sees(".nodes tbody", "second\tDrained", "third\tOwner");
            browser.press("Undo drain");
            browser.sees(".nodes tbody", "second\tStandby");
            browser.leave();
        }
    }

    @Test
    void aViewerSeesEveryPageAndNoControl() {
        reject(1, "worker", "malformed");
        signIn("guest:secret", "");
        for (String place : PLACES) {
            visit(place);
            assertThat(browser.texts("main button")).as(place).isSubsetOf("Find", "Details");
            assertThat(browser.texts("a[href='#/new-queue'], main .fields input:enabled"))
                    .as(place)
                    .isEmpty();
        }
    }

    @Test
    void everyPageFitsAPhoneInChineseAndTheChoicesSurviveAReload() {
        signIn("admin:secret", "queue/jobs?span=2h");
        browser.press("中文");
        browser.click("[name=theme]");
        Object theme = browser.evaluate("document.documentElement.dataset.theme");
        browser.reload();
        browser.sees(".spans [aria-current]", "2h");
        browser.sees(".finding p", "消费者");
        assertThat(browser.evaluate("document.documentElement.dataset.theme")).isEqualTo(theme);

        browser.resize(375, 740);
        for (String place : PLACES) {
            visit(place);
            assertThat(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"))
                    .as(place)
                    .isEqualTo(true);
        }
    }

    @Test
    void aDialogOpensAndClosesByKeyboardAndGivesTheFocusBack() {
        signIn("admin:secret", "queue/jobs");
        seesLag(3);
        Browser.eventually(() -> {
            browser.keys(Keys.TAB);
            assertThat(browser.focused()).isEqualTo("Reset…");
        });
        browser.keys(Keys.ENTER);
        browser.sees("dialog", "This skips 3 messages");
        browser.keys(Keys.ESCAPE);
        browser.seesNo("dialog");
        assertThat(browser.focused()).isEqualTo("Reset…");
        seesLag(3);
    }

    @Test
    void whenTheServerGoesTheLastFiguresStayAndAreCalledOld() {
        signIn("admin:secret", "");
        browser.sees("tbody", "jobs");
        server.restart();
        browser.sees(".lost", "These figures are old");
        browser.sees("tbody", "jobs");
        browser.leave();
        expectFailedRequests();
    }

    @Test
    void scheduledMessagesAreListedFilteredAndCancelled() {
        for (String key : List.of("a", "a", "<b>", "c")) {
            rest.post(
                    "/publish",
                    "{'topic': 'sms/1', 'payload': 'for %s', 'delay': '2h', 'properties': {'user_properties': {'sluice-key': '%s'}}}"
                            .formatted(key, key));
        }
        signIn("admin:secret", "scheduled");
        browser.sees("table", "for a", "for <b>", "for c");
        browser.type("key", "a\n");
        browser.press("Cancel all with this key");
        browser.press("Do not publish");
        browser.sees("main", "Nothing found");
        browser.type("key", "c\n");
        browser.sees("table", "for c");
        browser.press("Cancel message");
        browser.press("Do not publish");
        browser.sees("main", "Nothing found");

        assertThat(rest.get("/scheduled").findValuesAsText("payload")).containsExactly("for <b>");
    }
}
