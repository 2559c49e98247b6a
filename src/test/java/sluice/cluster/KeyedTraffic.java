package sluice.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5PubAckException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import sluice.setting.Json;
import sluice.sink.MockService;
import sluice.testing.RestClient;

/**
 * Devices that feed one partitioned queue over MQTT and HTTP, at any node, and the service to which its sink writes. A device
 * sends its next reading once the last is acknowledged, so each key's order is that of its numbers.
 */
final class KeyedTraffic implements AutoCloseable {
    /** Where a balancer may send a client. */
    record Entrance(String host, int mqttPort, RestClient rest) {}

    static final String QUEUE = "fleet";

    private static final int CONNECTIONS = 3;
    private static final int DEVICES_EACH = 6;
    private static final long PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(50);

    /** Each PUBACK with an error, and each HTTP request that did not succeed. */
    final Queue<String> refusals = new ConcurrentLinkedQueue<>();

    /** Readings that the sink wrote again, as it may after a fault. */
    final AtomicInteger repeats = new AtomicInteger();

    private final MockService service = new MockService();
    private final Map<String, Integer> acknowledged = new ConcurrentHashMap<>();
    private final Map<String, Integer> written = new ConcurrentHashMap<>();
    private final Queue<String> outOfOrder = new ConcurrentLinkedQueue<>();
    private final Set<String> unanswered = ConcurrentHashMap.newKeySet();
    private final List<CompletableFuture<?>> clients = new ArrayList<>();
    private volatile boolean finishing;
    private volatile boolean closed;

    KeyedTraffic() {
        service.answer = request -> {
            service.requests.clear();
            request.payloads().forEach(payload -> write(Json.read(payload.getBytes(UTF_8))));
            return MockService.OK;
        };
    }

    /** The queue, with a part in each of six shards, and its sink. */
    String config() {
        return """
                queues.fleet {
                  topic_filter = "fleet/#", is_lastvalue = false, key_expression = "payload.device_id", partitions = 6
                  groups.default { sink = out, order = per_key, batch { size = 20, linger = 10ms } }
                }
                sinks.out { type = http, url = "%s" }
                """.formatted(service.url());
    }

    private synchronized void write(JsonNode reading) {
        String device = reading.path("device_id").asText();
        int seq = reading.path("seq").asInt();
        int last = written.getOrDefault(device, 0);
        if (seq > last + 1) {
            outOfOrder.add(device + " " + seq + " after " + last);
        }
        repeats.addAndGet(seq <= last ? 1 : 0);
        written.put(device, Math.max(seq, last));
    }

    void start(Supplier<Entrance> balancer) {
        for (int connection = 0; connection < CONNECTIONS; connection++) {
            run("mqtt" + connection, devices -> overMqtt(balancer.get(), devices));
            run("http" + connection, devices -> overHttp(balancer.get(), devices));
        }
    }

    private void run(String name, Consumer<List<String>> attempt) {
        List<String> devices = IntStream.range(0, DEVICES_EACH)
                .mapToObj(number -> name + "-" + number)
                .toList();
        devices.forEach(device -> acknowledged.put(device, 0));
        Runnable untilDone = () -> {
            for (int tries = 0; tries < 100_000 && !due(devices).isEmpty(); tries++) {
                try {
                    attempt.accept(devices);
                } catch (RuntimeException disconnected) {
                    // What got no answer is sent again, as a device would.
                }
                LockSupport.parkNanos(PAUSE_NS);
            }
        };
        clients.add(CompletableFuture.runAsync(untilDone, task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            thread.start();
        }));
    }

    private List<String> due(List<String> devices) {
        return devices.stream()
                .filter(device -> !closed && (!finishing || unanswered.contains(device)))
                .toList();
    }

    private String nextReading(String device) {
        unanswered.add(device);
        return "{\"device_id\":\"" + device + "\",\"seq\":" + (acknowledged.get(device) + 1) + "}";
    }

    private void acknowledge(String device) {
        acknowledged.merge(device, 1, Integer::sum);
        unanswered.remove(device);
    }

    /** Its client id spreads the connections' sessions over the shards. */
    private void overMqtt(Entrance entrance, List<String> devices) {
        try (Mqtt client = Mqtt.clean(entrance.host(), entrance.mqttPort(), devices.get(0))) {
            for (List<String> due = due(devices); !due.isEmpty(); due = due(devices)) {
                CompletableFuture.allOf(due.stream()
                                .map(device -> publish(client, device))
                                .toArray(CompletableFuture[]::new))
                        .join();
                LockSupport.parkNanos(PAUSE_NS);
            }
        }
    }

    private CompletableFuture<?> publish(Mqtt client, String device) {
        return client.publish("fleet/" + device, nextReading(device), false).whenComplete((answer, failure) -> {
            if (failure == null) {
                acknowledge(device);
            } else if (failure instanceof Mqtt5PubAckException refused) {
                refusals.add(refused.getMqttMessage().toString());
            }
        });
    }

    private void overHttp(Entrance entrance, List<String> devices) {
        List<String> due = due(devices);
        try {
            if (!due.isEmpty()) {
                entrance.rest()
                        .publish(
                                "fleet/http",
                                due.stream().map(this::nextReading).toArray(String[]::new));
                due.forEach(this::acknowledge);
            }
        } catch (AssertionError | RuntimeException refused) {
            refusals.add(refused.toString());
        }
    }

    /** Returns once every device has had a new reading acknowledged, and written by the sink. */
    void awaitService() {
        Map<String, Integer> before = Map.copyOf(acknowledged);
        await("every key's service")
                .atMost(Traffic.PATIENCE)
                .untilAsserted(() -> assertThat(before)
                        .allSatisfy((device, seq) -> assertThat(written.getOrDefault(device, 0))
                                .as(device)
                                .isGreaterThan(seq + 1)));
    }

    /** Sends nothing new, and checks that each reading was stored once and written in its key's order. Gives their number. */
    int finishAndCheck(RestClient rest) {
        finishing = true;
        clients.forEach(client ->
                client.orTimeout(Traffic.PATIENCE.toSeconds(), TimeUnit.SECONDS).join());
        int total = acknowledged.values().stream().mapToInt(Integer::intValue).sum();
        await().atMost(Traffic.PATIENCE).ignoreExceptions().untilAsserted(() -> {
            assertThat(written).isEqualTo(acknowledged);
            assertThat(rest.progress(QUEUE, "default").path("lag").asInt(-1)).isZero();
        });
        JsonNode totals = rest.progress(QUEUE, "default").path("totals");
        assertThat(List.of(totals.path("enqueued").asInt(), totals.path("acked").asInt()))
                .containsOnly(total);
        assertThat(outOfOrder).isEmpty();
        return total;
    }

    @Override
    public void close() {
        closed = true;
        service.close();
    }
}
