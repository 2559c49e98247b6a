package sluice.mqtt;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.UnaryOperator;
import sluice.auth.ApiKeys;
import sluice.auth.Authenticator;
import sluice.config.ConfigSource;
import sluice.config.ConfigTree;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.engine.state.EngineSettings;
import sluice.http.HttpApi;
import sluice.http.NoConnectors;
import sluice.insight.Insight;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.store.DataDirectory;
import sluice.store.Store;
import sluice.testing.RestClient;

/** MQTT and REST over a real data directory, on a clock that moves by hand, so that nothing in a fixture ever expires. */
final class FixtureServer implements AutoCloseable {
    static final Instant START = Instant.parse("2026-03-02T09:00:00Z");

    private static final String CONFIG = """
            listeners.tcp.default.bind = 0, http.bind = 0
            queues.orders {
              topic_filter = "o/#", is_lastvalue = false, key_expression = "payload.key", time_expression = "payload.ts"
              dedupe {}
              groups.default { order = per_key, breaker = false }
              groups.billing { ack_timeout = 1m }
            }
            queues.status { topic_filter = "s/#", is_lastvalue = true, key_expression = "message.topic" }
            queues.capped { topic_filter = "c/#", is_lastvalue = false, limits.max_shard_message_count = 2 }
            """;

    final RestClient rest;
    private final AtomicLong nowMs;
    private final DataDirectory directory;
    private final Authenticator authenticator;
    private final Engine engine;
    private final MqttServer mqtt;
    private final Insight insight;
    private final HttpApi http;

    /** @param home has the data in {@code data} */
    FixtureServer(Path home, Instant now, UnaryOperator<Store> watched) throws IOException {
        Path file = Files.writeString(home.resolve("sluice.conf"), CONFIG);
        Settings settings = Settings.read(ConfigTree.load(new ConfigSource(file, Map.of(), List.of())), home);
        nowMs = new AtomicLong(now.toEpochMilli());
        InstantSource clock = () -> Instant.ofEpochMilli(nowMs.get());
        directory = DataDirectory.open(home.resolve("data"));
        authenticator = new Authenticator(settings.auth(), clock);
        engine = Engine.open(
                Math.max(1, directory.shardCount().get()),
                shard -> watched.apply(directory.openShard(shard)),
                directory::freeBytes,
                new EngineSettings(clock, ZoneOffset.UTC, 0));
        engine.declare(settings.declarations()).join();
        mqtt = MqttServer.start(settings.mqtt(), engine, authenticator);
        insight = Insight.start(settings.insight(), engine, () -> Edges.NONE, () -> ClusterHealth.NONE);
        http = HttpApi.start(
                settings.http(),
                engine,
                () -> insight,
                ApiKeys.parse("key:secret"),
                new NoConnectors(),
                actor -> new CompletableFuture<>());
        rest = new RestClient(http.url(), "key:secret");
    }

    RawClient connect(Hello hello) {
        return RawClient.attempt(mqtt.port("tcp.default"), hello);
    }

    void backUpTo(OutputStream out) throws IOException {
        engine.backups().writeTo(out, "test");
    }

    long retainedCount() {
        return engine.clients().stats().join().value().get(0).retained();
    }

    void advance(Duration time) {
        long targetMs = nowMs.addAndGet(time.toMillis());
        await().until(() -> engine.shard().ask(state -> state.context().nowMs()).join() >= targetMs);
    }

    @Override
    public void close() {
        http.close();
        insight.close();
        mqtt.close();
        engine.close();
        authenticator.close();
        directory.close();
    }
}
