package sluice.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class AutopilotIT extends AgainstServer {
    /** Nobody consumes, so the doctor sees at once that retention will take the backlog. */
    private static final String EXPIRING = ORDERS + "doctor.window = 1s, queues.orders.data_retention_period = 50m\n";

    private void restartWith(String config) {
        server.editConfig(config);
        server.restart();
        rest = server.rest();
    }

    private void awaitThat(Callable<Boolean> condition) {
        await().atMost(Duration.ofMinutes(1)).until(condition);
    }

    @Test
    void aStepIsAuditedAndPostedOutlastsARestartAndIsTakenBackAtTheEnd() throws IOException {
        List<String> posts = new CopyOnWriteArrayList<>();
        HttpServer webhook = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        webhook.createContext("/", exchange -> {
            posts.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        webhook.start();
        try {
            restartWith(EXPIRING + "alerts.webhook.url = \"http://127.0.0.1:"
                    + webhook.getAddress().getPort() + "/\"");
            shell.ok("group edit orders --deadline 1s --autopilot on");
            publish(3);
            awaitThat(() -> posts.stream()
                    .anyMatch(post ->
                            post.contains("\"state\":\"notice\"") && post.contains("Applied: keep unfinished")));
        } finally {
            webhook.stop(0);
        }
        awaitThat(() -> rest.scrape().contains("sluice_group_late_total{queue=\"orders\",group=\"default\"} 3"));
        assertThat(rest.get("/audit?actor=autopilot").at("/data/0/action").asText())
                .isEqualTo("apply_cure");
        assertThat(rest.get("/queue/orders").path("retain_unfinished").asBoolean())
                .isFalse();

        restartWith(EXPIRING);
        assertThat(rest.get(GROUP + "/autopilot").at("/active/0/cure").asText()).isEqualTo("retention");
        assertThat(shell.ok("group info orders"))
                .containsPattern("cures in force +retention")
                .containsPattern("deadline +1s");
        assertThat(shell.ok("incident ls")).containsPattern("open +orders@default +no_consumers");

        settle(3, "ack", "");
        awaitThat(() -> rest.get("/incidents").at("/data/0/state").asText().equals("ended"));
        assertThat(rest.get(GROUP + "/autopilot").path("active")).isEmpty();
        assertThat(shell.ok("incident show --markdown"))
                .containsSubsequence(
                        "# Incident in orders/default",
                        "`no_consumers`",
                        "| autopilot | Applied",
                        "| autopilot | Took back",
                        "keeps up again");
        assertThat(rest.send("GET", "/incidents/7", "").status()).isEqualTo(404);
    }

    @Test
    void fixShowsItsCuresAndAppliesThemOnlyOnceAgreed() {
        restartWith(EXPIRING);
        assertThat(shell.run("doctor --fix").err()).contains("Nothing is wrong");
        publish(3);
        awaitThat(() -> rest.get("/doctor").findValuesAsText("code").contains("data_expiring"));

        assertThat(shell.run("doctor --fix").err()).contains("retain_unfinished=true", "nothing was changed");
        assertThat(rest.get("/queue/orders").path("retain_unfinished").asBoolean())
                .isFalse();

        shell.ok("doctor --fix --force");
        assertThat(rest.get("/queue/orders").path("retain_unfinished").asBoolean())
                .isTrue();
        assertThat(progress("/lag")).isEqualTo(3);
    }

    @Test
    void workCanBeTakenBackFromAConsumer() {
        publish(2);
        rest.post(GROUP + "/pull", "{'max':2,'consumer':'hung'}");

        assertThat(shell.ok("consumers orders --take-back hung")).contains("Took back 2 messages");
        assertThat(progress("/ready")).isEqualTo(2);
        assertThat(rest.send("POST", GROUP + "/take_back", "{'consumers':[]}").status())
                .isEqualTo(400);
    }
}
