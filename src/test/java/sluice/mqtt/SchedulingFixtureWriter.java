package sluice.mqtt;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.record.Kind;
import sluice.setting.Json;
import sluice.testing.RestClient;

/**
 * Writes two fixtures with priorities, limits, scheduled messages, bans and presence. One is saved while a client event is
 * on its way, and the other while a scheduled message is. It runs only when named.
 */
class SchedulingFixtureWriter {
    static final String SMS = "/queue/sms/groups/default";
    static final String PUBLISHED_ONCE = "{\"topic\":\"once/1\",\"payload\":\"once\"}";

    private static final Path EVENT = Path.of("target/fixture-event-scheduling.zip");
    private static final Path CLAIM = Path.of("target/fixture-claim-scheduling.zip");

    static String sms(String phone, int priority, String tenant) {
        return Json.object()
                .put("phone", phone)
                .put("priority", priority)
                .put("tenant", tenant)
                .toString();
    }

    @Test
    void write(@TempDir Path home) throws IOException {
        Files.deleteIfExists(EVENT);
        Files.deleteIfExists(CLAIM);
        try (FixtureServer server = new FixtureServer(
                home,
                FixtureServer.START,
                store -> FixtureWriter.savedWhileItHolds(
                        Kind.SCHEDULED_CLAIM,
                        CLAIM,
                        FixtureWriter.savedWhileItHolds(Kind.CLIENT_EVENT_DUE, EVENT, store)))) {
            RestClient rest = server.rest;
            fillSms(server);
            useSharedLimit(server);
            rest.createRegularQueue("once", "once/#");
            rest.publishOnce("order-42", PUBLISHED_ONCE);
            rest.post("/publish", "{'topic':'once/2','payload':'soon','delay':'30s'}");
            rest.post(
                    "/publish",
                    "{'topic':'once/3','payload':'later','delay':'1d','properties':{'user_properties':{'sluice-key':'预约'}}}");
            rest.post("/banned", "{'as':'clientid','who':'flooder','reason':'too fast'}");
            rest.createRegularQueue("presence", "$events/client/+");
            try (RawClient device = server.connect(Hello.v5("device"))) {
                device.ping();
                await().until(() -> Files.exists(EVENT));
                server.advance(Duration.ofSeconds(31));
                await().until(() -> Files.exists(CLAIM));
            }
        }
        FixtureWriter.compress(EVENT);
        FixtureWriter.compress(CLAIM);
    }

    /** Leaves an urgent retry, a message that its key holds, and a backlog of two tenants. */
    private static void fillSms(FixtureServer server) {
        RestClient rest = server.rest;
        rest.post(
                "/queues",
                "{'name':'sms','topic_filter':'sms/#','is_lastvalue':false,'key_expression':'payload.phone','priority_expression':'payload.priority','tenant_expression':'payload.tenant'}");
        rest.put(SMS, "{'key_rate_limit':{'count':1,'per':'1h'}}");
        rest.publish("sms/1", sms("a", 1, "bank"), sms("a", 2, "bank"));
        String receipt =
                rest.post(SMS + "/pull", "{'max':10}").at("/data/0/receipt").asText();
        rest.post(
                SMS + "/settle",
                "{'results':[{'receipt':'" + receipt + "','outcome':'retry','reason':'busy','delay':'1m'}]}");
        rest.publish("sms/1", sms("b", 5, "商店"), sms("c", 5, "商店"), sms("d", 4, "bank"));
        server.advance(Duration.ofSeconds(2));
    }

    private static void useSharedLimit(FixtureServer server) {
        RestClient rest = server.rest;
        rest.put("/rate_limits/provider", "{'rate':0.001,'algorithm':'leaky_bucket'}");
        rest.createRegularQueue("limited", "limited/#");
        rest.put("/queue/limited/groups/default", "{'rate_limit':{'shared':'provider'}}");
        rest.publish("limited/1", "first", "second");
        try (RawClient worker = server.connect(Hello.v5("worker")).subscribe("$queue/limited", 1)) {
            await().until(() -> {
                server.advance(Duration.ofMillis(100));
                return rest.progress("limited", "default").path("inflight").asInt() == 1;
            });
            worker.ack(worker.message());
            worker.disconnect();
        }
        await().until(() -> rest.get("/clients").path("data").isEmpty());
    }
}
