package sluice.cluster.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.engine.metadata.Ban;
import sluice.engine.rpc.Shards;
import sluice.message.ClientEvent;
import sluice.message.Message;
import sluice.mqtt.connection.Connection;
import sluice.setting.Units;
import sluice.simulation.Simulation;

/** Devices come and go, and one is banned, under every {@link Fault}. {@code -Dseeds=N} plays more seeds. */
@SuppressWarnings("FutureReturnValueIgnored")
class PresenceSimulationTest {
    /** By client id and then by offset in the queue: whether the event is {@code connected}. */
    private final Map<String, SortedMap<Long, Boolean>> events = new TreeMap<>();

    private boolean restless = true;

    private final class Reader extends SimulatedClient {
        Reader(SimulatedCluster cluster) {
            super("reader", cluster);
        }

        @Override
        void connected(Connection opened) {
            Worker.subscribe(opened, id, "presence", delivery -> {
                Message event = delivery.stored().message();
                events.computeIfAbsent(event.sender().clientId(), unused -> new TreeMap<>())
                        .put(delivery.stored().offset(), event.topic().equals(ClientEvent.CONNECTED.topic()));
            });
        }
    }

    private final class Roamer extends SimulatedClient {
        int accepted;

        Roamer(int number, SimulatedCluster cluster) {
            super("device-" + number, cluster);
        }

        @Override
        void connected(Connection opened) {
            accepted++;
        }

        @Override
        void act(Connection open) {
            if (restless && timeline.chance(0.1)) {
                hangUp();
            }
        }
    }

    static LongStream seeds() {
        return LongStream.rangeClosed(1, Long.getLong("seeds", 24));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void eachClientsEventsAlternateAndEndInItsTrueState(long seed) {
        Invariant.VIOLATIONS.get().clear();
        Timeline timeline = new Timeline(seed);
        SimulatedCluster cluster = start(timeline);
        new Reader(cluster);
        List<Roamer> devices = IntStream.range(0, 6)
                .mapToObj(number -> new Roamer(number, cluster))
                .toList();
        timeline.runFor(2000);
        Roamer banned = timeline.anyOf(devices);
        CompletableFuture<?> ban = cluster.serving(Shards.FIRST)
                .get(0)
                .engine
                .bans()
                .add(new Ban(new Ban.Target(Ban.As.CLIENTID, banned.id), "test", "", 0, Units.INFINITE), "test");
        timeline.runFor(1000);
        assertThat(ban).isCompleted();
        int acceptedBeforeBan = banned.accepted;

        long calmAtMs = 0;
        for (int faults = 0; faults < 8; faults++) {
            timeline.runFor(timeline.random.nextInt(6000));
            SimulatedNode node = timeline.anyOf(cluster.nodes);
            if (node.process.isAlive()) {
                calmAtMs = Math.max(calmAtMs, timeline.anyOf(FAULTS).strike(node, timeline));
            }
        }
        restless = false;
        timeline.runFor(Math.max(0, calmAtMs - timeline.nowMs()) + 60_000);

        assertThat(Invariant.VIOLATIONS.get()).isEmpty();
        assertThat(banned.accepted).isEqualTo(acceptedBeforeBan);
        for (Roamer device : devices) {
            String seen = events.get(device.id).values().stream()
                    .map(connected -> connected ? "+" : "-")
                    .collect(Collectors.joining());
            assertThat(device.isConnected()).as(device.id).isEqualTo(!device.equals(banned));
            assertThat(seen).as(device.id).matches(device.equals(banned) ? "(\\+-)+" : "(\\+-)*\\+");
            assertThat((seen.length() + 1) / 2).as(device.id).isGreaterThanOrEqualTo(device.accepted);
        }
    }

    /** A queue refuses events, as it does any message, while its disk is low. */
    private static final List<Fault> FAULTS =
            List.copyOf(EnumSet.complementOf(EnumSet.of(Fault.LOW_DISK, Fault.FULL_DISK)));

    private static SimulatedCluster start(Timeline timeline) {
        SimulatedCluster cluster = new SimulatedCluster(timeline, 3, 3);
        LeadServices idle = new LeadServices(timeline, null);
        idle.producing = false;
        cluster.lead = idle::start;
        timeline.repeat(10_000, cluster::restartDeadNodes);
        timeline.runFor(20_000);
        CompletableFuture<?> created = cluster.serving(Shards.FIRST)
                .get(0)
                .engine
                .queues()
                .create(
                        Simulation.json("name = presence, topic_filter = \"$events/client/+\", is_lastvalue = false"),
                        "test");
        timeline.runFor(3000);
        assertThat(created).isCompleted();
        return cluster;
    }
}
