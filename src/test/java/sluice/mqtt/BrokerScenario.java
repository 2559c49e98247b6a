package sluice.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.typesafe.config.ConfigFactory;
import com.typesafe.config.ConfigRenderOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import sluice.auth.AuthSettings;
import sluice.auth.Authenticator;
import sluice.cluster.link.Listener;
import sluice.engine.Engine;
import sluice.engine.client.BrokerStats;
import sluice.engine.state.EngineSettings;
import sluice.login.Backends;
import sluice.message.Scheduling;
import sluice.queue.group.GroupSnapshot;
import sluice.record.Kind;
import sluice.session.Drop;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.store.MemoryStore;
import sluice.store.Store;
import sluice.testing.LinkedNodes;

/** A broker on a free loopback port, with a disk in memory and a clock that a test can put forward. */
abstract class BrokerScenario {
    enum Layout {
        ALONE,
        /** Clients come through a node that does not own the one shard. */
        THROUGH_A_STANDBY,
        /** Three shards, each on a node of its own. Clients come to the second, and a first queue is on the third. */
        ACROSS_NODES
    }

    final MemoryStore disk = new MemoryStore();
    /** By shard. */
    final List<MemoryStore> disks = List.of(disk, new MemoryStore(), new MemoryStore());

    final AtomicLong freeBytes = new AtomicLong(Long.MAX_VALUE);

    /** How far the system clock is wrong. */
    final AtomicLong clockErrorMs = new AtomicLong();

    @TempDir
    Path directory;

    Engine engine;
    Authenticator authenticator;
    MqttServer server;
    LinkedNodes nodes;

    private final AtomicLong aheadMs = new AtomicLong();
    private final List<RawClient> clients = new ArrayList<>();

    static JsonNode json(String hocon) {
        return Json.read(ConfigFactory.parseString(hocon)
                .root()
                .render(ConfigRenderOptions.concise())
                .getBytes(UTF_8));
    }

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    static void eventually(ThrowingRunnable assertion) {
        Awaitility.await()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(30))
                .untilAsserted(assertion);
    }

    /** Starts with these settings, on the same disk if one was running. Without this call the defaults apply. */
    void start(String hocon) {
        stop();
        Fields root = new Fields(json("listeners.tcp.default.bind = 0\n" + hocon), "");
        MqttSettings settings = MqttSettings.parse(root.object("listeners"), root.object("mqtt"), directory);
        InstantSource clock = () -> Instant.now().plusMillis(aheadMs.get());
        authenticator = new Authenticator(authSettings(root), clock);
        EngineSettings engineSettings = new EngineSettings(
                () -> clock.instant().plusMillis(clockErrorMs.get()),
                clock,
                ZoneOffset.UTC,
                1000,
                settings.limits().sessions(),
                Scheduling.DEFAULT_MAX_DELAY_MS,
                authenticator::mayPublishWill);
        if (layout() == Layout.ALONE) {
            engine = Engine.open(1, this::openShard, freeBytes::get, engineSettings);
            server = MqttServer.start(settings, engine, authenticator, settings.listeners());
            return;
        }
        List<Listener> listeners = settings.listeners().stream()
                .map(listener -> new Listener(
                        listener.id(),
                        listener.id(),
                        listener.bind(),
                        settings.maxSockets(),
                        listener::newAcceptThrottle))
                .toList();
        int shards = layout() == Layout.ACROSS_NODES ? 3 : 1;
        nodes = new LinkedNodes(
                Math.max(2, shards), shards, this::openShard, freeBytes::get, engineSettings, listeners);
        nodes.startMqtt(each -> MqttServer.start(settings, each, authenticator, List.of()));
        engine = nodes.engine(0);
    }

    AuthSettings authSettings(Fields root) {
        return AuthSettings.parse(root.object("auth"), directory)
                .withBackends(
                        Backends.parse(root, directory, () -> Instant.now().plusMillis(aheadMs.get())));
    }

    Store openShard(int shard) {
        return disks.get(shard);
    }

    Layout layout() {
        return Layout.ALONE;
    }

    @AfterEach
    void stop() {
        if (server != null) {
            server.close();
        }
        if (nodes != null) {
            nodes.close();
        }
        if (engine != null) {
            engine.close();
            authenticator.close();
        }
        clients.forEach(RawClient::close);
        server = null;
        nodes = null;
        engine = null;
    }

    /** In all shards. */
    long stored(Kind kind) {
        return disks.stream().mapToLong(each -> each.count(kind)).sum();
    }

    int port() {
        if (engine == null) {
            start("");
        }
        return port("tcp.default");
    }

    int port(String listener) {
        return nodes == null ? server.port(listener) : nodes.port(1, listener);
    }

    void setClock(Instant now) {
        aheadMs.set(now.toEpochMilli() - System.currentTimeMillis());
    }

    void skipSeconds(long seconds) {
        aheadMs.addAndGet(1000 * seconds);
    }

    /** A socket on which nothing has been sent. */
    RawClient open(int level) {
        clients.add(new RawClient(port(), level));
        return clients.get(clients.size() - 1);
    }

    RawClient open(String listener, int level) {
        clients.add(new RawClient(port(listener), level));
        return clients.get(clients.size() - 1);
    }

    RawClient attempt(Hello hello) {
        clients.add(RawClient.attempt(port(), hello));
        return clients.get(clients.size() - 1);
    }

    RawClient connect(Hello hello) {
        RawClient client = attempt(hello);
        assertThat(client.connack.code()).as("%s", client.connack).isZero();
        return client;
    }

    RawClient connect(String clientId) {
        return connect(Hello.v5(clientId));
    }

    /** Leaves a persistent session that is offline. */
    void leaveSession(String clientId, String filter, int qos) {
        connect(Hello.v5(clientId).persistent()).subscribe(filter, qos).disconnect();
        awaitOffline(clientId);
    }

    void awaitOffline(String clientId) {
        eventually(() ->
                assertThat(engine.clients().get(clientId).join().connected()).isFalse());
    }

    /** The regular queue q over t/#. */
    void createQueue(String defaultGroup) {
        port();
        engine.queues()
                .create(json("name = q, topic_filter = \"t/#\", is_lastvalue = false"), "test")
                .join();
        engine.groups().update("q", "default", json(defaultGroup), "test").join();
    }

    GroupSnapshot group() {
        return engine.groups().snapshot("q", "default").join();
    }

    BrokerStats stats() {
        return engine.clients().stats().join().value().values().stream().reduce(BrokerStats.NONE, BrokerStats::plus);
    }

    long dropped(Drop cause) {
        return stats().drops().get(cause);
    }
}
