package sluice.fault;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.servers.ChildServer;
import sluice.sink.MockService;
import sluice.testing.RestClient;
import sluice.testing.ServerProcess;

/** Loads that need several times the server's 256 MB if nothing holds them back. */
class MemoryIT {
    private static final byte[] MEGABYTE = "x".repeat(1 << 20).getBytes(UTF_8);

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    private final Queue<PlainClient> clients = new ConcurrentLinkedQueue<>();

    @AutoClose
    private final MockService service = new MockService();

    private ServerProcess server;
    private RestClient rest;

    /** With a queue q on t, whose groups are g0, g1 and so on. */
    private void start(int groups, String hocon) {
        String declared = IntStream.range(0, groups)
                .mapToObj(i -> "queues.q.groups.g" + i + " {}\n")
                .collect(Collectors.joining());
        server = ServerProcess.start(
                directory, "queues.q.topic_filter = t\n" + declared + hocon, MemoryChecks.EXIT_ON_OUT_OF_MEMORY);
        rest = server.rest();
    }

    @AfterEach
    void theServerIsUnharmed() {
        clients.forEach(PlainClient::close);
        try {
            MemoryChecks.assertUnharmed(server);
        } finally {
            server.close();
        }
    }

    private PlainClient connect(String clientId, boolean persistent) {
        PlainClient client = PlainClient.connect(server.mqttPort(), clientId, persistent);
        clients.add(client);
        return client;
    }

    private void publish(String topic, byte[] payload, int count) {
        PlainClient publisher = connect("", false);
        IntStream.range(0, count).forEach(i -> publisher.publish(topic, payload, false));
    }

    private static CompletableFuture<Void> onThreads(int count, IntConsumer work) {
        return CompletableFuture.allOf(IntStream.range(0, count)
                .mapToObj(i -> CompletableFuture.runAsync(() -> work.accept(i), task -> new Thread(task).start()))
                .toArray(CompletableFuture[]::new));
    }

    /** Fails on an empty pull. Gives their receipts. */
    private List<String> pull(String group, int count, int payloadChars) {
        List<String> receipts = new ArrayList<>();
        while (receipts.size() < count) {
            JsonNode data = rest.post("/queue/q/groups/" + group + "/pull", "{'max': 10}")
                    .path("data");
            assertThat(data.size()).as("a pull while messages are ready").isPositive();
            for (JsonNode envelope : data) {
                assertThat(envelope.path("payload").asText().length()).isEqualTo(payloadChars);
                receipts.add(envelope.path("receipt").asText());
            }
        }
        return receipts;
    }

    @Test
    void fiftyGroupsPullLargeMessagesAtOnce() {
        start(50, "");
        publish("t", MEGABYTE, 5);
        onThreads(50, group -> assertThat(pull("g" + group, 5, MEGABYTE.length)).hasSize(5))
                .join();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    @SuppressWarnings("FutureReturnValueIgnored") // the consumers read until their sockets are closed
    void threeHundredConsumersTakeLargeMessagesLive(int shards) {
        start(99, "storage.shards = " + shards);
        List<PlainClient> consumers = IntStream.range(0, 297)
                .mapToObj(i -> connect("c" + i, false).subscribe("$queue/q@g" + i / 3))
                .toList();
        onThreads(297, i -> {
            while (true) {
                consumers.get(i).take();
            }
        });
        publish("t", MEGABYTE, 20);
        for (int group = 0; group < 99; group++) {
            Mqtt.awaitNoLag(rest, "q", "g" + group);
            assertThat(rest.progress("q", "g" + group).at("/totals/acked").asInt())
                    .isEqualTo(20);
        }
    }

    @Test
    void twelveClientsSendAMegabyteOfFiltersAtOnce() {
        start(0, "");
        IntStream.range(0, 12).forEach(i -> connect("s" + i, false).beginManySubscriptions(250_000));
        await().atMost(Mqtt.PATIENCE)
                .until(() -> rest.get("/clients")
                                .path("data")
                                .valueStream()
                                .filter(client ->
                                        client.path("subscriptions_cnt").asInt() == 1)
                                .count()
                        == 12);
        IntStream.range(0, 12).forEach(i -> rest.delete("/clients/s" + i));
        publish("t", new byte[1], 1);
    }

    @Test
    void twoThousandClientsSendALargePacketAtOnce() {
        start(0, "");
        int size = 300_000;
        List<PlainClient> publishers =
                IntStream.range(0, 2000).mapToObj(i -> connect("p" + i, false)).toList();
        onThreads(2000, i -> {
                    publishers.get(i).beginPublish("t", size, false);
                    publishers.get(i).send(MEGABYTE, 0, size);
                    publishers.get(i).awaitPuback();
                })
                .join();
        assertThat(rest.progress("q", "default").path("lag").asInt()).isEqualTo(2000);
    }

    @Test
    void aThousandWebSocketClientsSendALargeFrameAtOnce() {
        int port = ChildServer.freePort();
        start(0, "listeners.ws.default.bind = " + port);
        List<PlainClient> publishers =
                IntStream.range(0, 1000).mapToObj(i -> new PlainClient(port)).toList();
        clients.addAll(publishers);
        onThreads(1000, i -> publishers.get(i).publishOverWebSocket("t", MEGABYTE, 400_000))
                .join();
        await().atMost(Mqtt.PATIENCE)
                .until(() -> rest.progress("q", "default").path("lag").asInt() == 1000);
    }

    @Test
    void largeWillsAreRefusedOnceTheyFillTheirPoolAndSmallOnesAreNot() {
        start(0, "");
        List<PlainClient> devices = IntStream.range(0, 200)
                .mapToObj(i -> new PlainClient(server.mqttPort()))
                .toList();
        clients.addAll(devices);
        assertThat(devices.stream().skip(1).map(device -> device.connectWithWill(60_000)))
                .startsWith(0)
                .endsWith(3);
        assertThat(devices.get(0).connectWithWill(1000)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"live", "persistent", "retained"})
    void aThousandSubscribersEachGetALargeMessage(String kind) {
        start(0, "");
        boolean retained = kind.equals("retained");
        byte[] payload = new byte[400_000];
        if (retained) {
            connect("p", false).publish("firmware", payload, true);
        }
        List<PlainClient> devices = IntStream.range(0, 1000)
                .mapToObj(i -> connect("d" + i, kind.equals("persistent")))
                .toList();
        if (!retained) {
            devices.forEach(device -> device.subscribe("firmware"));
            publish("firmware", payload, 1);
        }
        onThreads(
                        1000,
                        i -> assertThat((retained ? devices.get(i).subscribe("firmware") : devices.get(i))
                                        .take()
                                        .length)
                                .isEqualTo(payload.length))
                .join();
    }

    @Test
    void consumersThatStopReadingMakeWayForOneThatReads() {
        start(41, "queues.small.topic_filter = s");
        IntStream.range(0, 40).forEach(i -> connect("stalled" + i, false).subscribe("$queue/q@g" + i));
        publish("t", MEGABYTE, 12);
        publish("s", new byte[10], 1);
        assertThat(connect("small", false).subscribe("$queue/small").take()).hasSize(10);
        PlainClient healthy = connect("healthy", false).subscribe("$queue/q@g40");
        IntStream.range(0, 12).forEach(i -> assertThat(healthy.take().length).isEqualTo(MEGABYTE.length));

        await().atMost(Mqtt.PATIENCE)
                .untilAsserted(() ->
                        assertThat(rest.get("/doctor").findValuesAsText("code")).contains("memory_full"));
        assertThat(server.log()).contains("waiting for the memory");
        assertThat(IntStream.range(0, 40)
                        .map(i -> rest.progress("q", "g" + i).path("retrying").asInt()))
                .as("no attempt is spent")
                .containsOnly(0);
    }

    @Test
    void packetsThatStopArrivingMakeWayForOneThatArrives() {
        start(0, "");
        for (int i = 0; i < 40; i++) {
            connect("stalled" + i, false).beginPublish("t", MEGABYTE.length, false);
            PlainClient stranger = new PlainClient(server.mqttPort());
            clients.add(stranger);
            stranger.send(new byte[] {0x10, (byte) 0x80, (byte) 0x80, 0x30});
        }
        publish("t", MEGABYTE, 2);
        assertThat(rest.progress("q", "default").path("lag").asInt()).isEqualTo(2);
    }

    @Test
    void httpClientsThatStopReadingMakeWayForOneThatReads() {
        start(1, "");
        publish("t", new byte[MEGABYTE.length], 3);
        for (int i = 0; i < 3; i++) {
            PlainClient puller = new PlainClient(URI.create(server.url()).getPort());
            clients.add(puller.request("POST", "/queue/q/groups/g0/pull", rest.apiKey(), "{}"));
        }
        await().until(() -> rest.progress("q", "g0").path("inflight").asInt() == 3);
        assertThat(pull("default", 3, MEGABYTE.length)).hasSize(3);
        assertThat(rest.progress("q", "g0").path("ready").asInt())
                .as("given back by the evicted pulls")
                .isEqualTo(3);
    }

    @Test
    void manySearchesOfLargeMessagesAtOnce() {
        start(0, "");
        publish("t", MEGABYTE, 4);
        onThreads(
                        100,
                        i -> assertThat(rest.get("/queue/q/messages")
                                        .path("data")
                                        .size())
                                .isPositive())
                .join();
    }

    @Test
    void oneCallRejectsHundredsOfLargeMessages() {
        start(0, "");
        publish("t", MEGABYTE, 200);
        String results = pull("default", 200, MEGABYTE.length).stream()
                .map(receipt -> "{'receipt': '" + receipt + "', 'outcome': 'reject'}")
                .collect(Collectors.joining(",", "{'results': [", "]}"));
        assertThat(rest.post("/queue/q/groups/default/settle", results).findValuesAsText("result"))
                .hasSize(200)
                .containsOnly("ok");
        assertThat(rest.progress("q", "default").path("dead_letters").asInt()).isEqualTo(200);
    }

    @Test
    void messagesThatMatchEveryQueueAreStoredInPartsOrRefused() {
        start(
                0,
                IntStream.range(0, 99)
                        .mapToObj(i -> "queues.copy" + i + ".topic_filter = t\n")
                        .collect(Collectors.joining()));
        rest.publish(
                "t", IntStream.range(0, 30).mapToObj(i -> "x".repeat(100_000)).toArray(String[]::new));
        RestClient.Response refused =
                rest.send("POST", "/publish", "{'topic': 't', 'payload': '" + "x".repeat(1 << 20) + "'}");
        assertThat(refused.body()).contains("its copies in 100 queues");
        assertThat(rest.progress("copy7", "default").path("lag").asInt()).isEqualTo(30);
    }

    /** Quotes make the longest JSON that is still text. Zeros would make it three times as long as that. */
    @ParameterizedTest
    @CsvSource({"34, false", "0, true"})
    void theLargestMessageThatTheHeapAllowsGoesEveryWay(byte filling, boolean asBase64) {
        AtomicInteger atService = new AtomicInteger();
        service.answer = request -> {
            service.requests.clear();
            atService.incrementAndGet();
            return MockService.OK;
        };
        start(4, """
                mqtt.max_packet_size = 256MB, http.max_body_size = 256MB
                queues.q.groups { g3.format = envelope, web { sink = web, paused = true } }
                sinks.web { type = http, url = "%s" }
                """.formatted(service.url()));
        assertThat(server.log()).contains("mqtt.max_packet_size is 8MB, the most that this heap allows");
        byte[] payload = new byte[(8 << 20) - 16];
        Arrays.fill(payload, filling);
        String base64 = Base64.getEncoder().encodeToString(payload);
        onThreads(6, i -> publish("t", payload, 1)).join();
        String body = "{'topic': 't', 'payload_encoding': 'base64', 'payload': '%s'}";
        rest.post("/publish", body.formatted(base64));
        assertThat(rest.send(
                                "POST",
                                "/publish",
                                body.formatted(Base64.getEncoder().encodeToString(new byte[8 << 20])))
                        .body())
                .contains("the most that this heap allows");
        rest.post("/queue/q/groups/web/resume", "{}");
        onThreads(4, way -> {
                    switch (way) {
                        case 0 -> pull("g0", 2, asBase64 ? base64.length() : payload.length);
                        case 1 ->
                            assertThat(rest.get("/queue/q/messages")
                                            .path("data")
                                            .size())
                                    .isOne();
                        default -> {
                            try (PlainClient consumer =
                                    connect("c" + way, false).subscribe("$queue/q@g" + way)) {
                                IntStream.range(0, 7)
                                        .forEach(i -> assertThat(consumer.take().length)
                                                .isGreaterThanOrEqualTo(payload.length));
                            }
                        }
                    }
                })
                .join();
        await().atMost(Mqtt.PATIENCE)
                .untilAtomic(atService, requests -> assertThat(requests).isEqualTo(7));
    }
}
