package sluice.incident;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.config.ConfigSource;
import sluice.server.Server;
import sluice.setting.Json;
import sluice.testing.RestClient;

/** Runs the config file of examples/sms on four shards, with the steps of its README. */
class SmsExampleIT {
    @TempDir
    Path directory;

    private final List<String> texts = new CopyOnWriteArrayList<>();
    private HttpServer provider;
    private Server server;
    private RestClient rest;

    @BeforeEach
    void start() throws IOException {
        provider = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        provider.createContext("/send", call -> {
            texts.add(
                    Json.read(call.getRequestBody().readAllBytes()).path("text").asText());
            call.sendResponseHeaders(204, -1);
            call.close();
        });
        provider.start();
        server = Server.start(new ConfigSource(
                Path.of("examples/sms/sluice.conf").toAbsolutePath(),
                Map.of(
                        "PROVIDER_URL",
                                "http://127.0.0.1:" + provider.getAddress().getPort() + "/send",
                        "SLUICE_DATA_DIR", directory.toString(),
                        "SLUICE_STORAGE__MIN_FREE", "0",
                        "SLUICE_STORAGE__SHARDS", "4",
                        "SLUICE_HTTP__BIND", "127.0.0.1:0",
                        "SLUICE_LISTENERS__TCP__DEFAULT__BIND", "127.0.0.1:0"),
                List.of()));
        rest = RestClient.beside(directory);
    }

    @AfterEach
    void stop() {
        server.close();
        provider.stop(0);
    }

    private static String sms(String phone, String text) {
        return Json.object().put("phone", phone).put("text", text).toString();
    }

    private static ObjectNode publish(String topic, String phone, String text) {
        return Json.object().put("topic", topic).put("qos", 1).put("payload", sms(phone, text));
    }

    private int publishOnce(String idempotencyKey, ObjectNode body) {
        return rest.publishOnce(idempotencyKey, body.toString()).status();
    }

    @Test
    void aCampaignHoldsUpNothingElseAndEachTextIsSentOnce() {
        rest.publish(
                "sms/marketing/bigshop",
                Collections.nCopies(1000, sms("1", "sale")).toArray(String[]::new));
        rest.publish("sms/marketing/bakery", sms("2", "bread"));
        rest.publish("sms/code/bank", sms("3", "first code"), sms("3", "second code"));
        rest.publish("$delayed/1/sms/notice/clinic", sms("4", "delayed"));
        String id = rest.post(
                        "/publish",
                        publish("sms/notice/clinic", "5", "cancelled")
                                .put("delay", "2h")
                                .toString())
                .path("id")
                .asText();
        assertThat(rest.delete("/scheduled/" + id).path("cancelled").asInt()).isOne();
        assertThat(publishOnce("order-42", publish("sms/notice/shop", "6", "shipped")))
                .isEqualTo(200);
        assertThat(publishOnce("order-42", publish("sms/notice/shop", "6", "shipped")))
                .isEqualTo(200);

        await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
            assertThat(texts).contains("bread", "first code", "delayed", "shipped");
            assertThat(rest.progress("notices", "default").at("/totals/acked").asInt())
                    .isEqualTo(2);
            assertThat(rest.progress("codes", "default").path("key_limited").asInt())
                    .isOne();
        });
        assertThat(rest.progress("notices", "default").at("/totals/enqueued").asInt())
                .isEqualTo(2);
        assertThat(texts).doesNotContain("second code", "cancelled");
        assertThat(rest.get("/queue/marketing/groups/default/tenants")
                        .at("/data/0/tenant")
                        .asText())
                .as("the campaign still waits")
                .isEqualTo("bigshop");
    }
}
