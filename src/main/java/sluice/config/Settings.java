package sluice.config;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.InstantSource;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.auth.AuthSettings;
import sluice.auth.TlsOptions;
import sluice.cluster.ClusterSettings;
import sluice.engine.reconcile.Declarations;
import sluice.engine.state.EngineSettings;
import sluice.http.HttpSettings;
import sluice.insight.InsightSettings;
import sluice.log.LogFormat;
import sluice.login.Backends;
import sluice.message.Scheduling;
import sluice.mqtt.ListenerSettings;
import sluice.mqtt.MqttSettings;
import sluice.record.ShardId;
import sluice.session.SessionSettings;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.MonotonicClock;
import sluice.setting.Text;
import sluice.sink.SinkSettings;
import sluice.source.SourceSettings;

/**
 * The whole configuration, each block read by the package that uses it. A new block is a component here, a line in
 * {@link #parse}, and its defaults in {@code reference.conf}.
 *
 * @param shards null for as many as the data has
 * @param bootstrapFile null if the API key is to be generated
 * @param cluster null for a single server
 */
public record Settings(
        EngineSettings engine,
        @Nullable Integer shards,
        Declarations declarations,
        AuthSettings auth,
        @Nullable Path bootstrapFile,
        MqttSettings mqtt,
        HttpSettings http,
        SourceSettings sources,
        SinkSettings sinks,
        InsightSettings insight,
        LogFormat logFormat,
        @Nullable ClusterSettings cluster) {

    /**
     * @param dataDir the one in use, which on a reload may no longer be the tree's
     * @throws ConfigException at the first unknown key or bad value
     */
    public static Settings read(ConfigTree tree, Path dataDir) {
        return tree.read(root -> parse(root, tree, dataDir));
    }

    /** These, with each block that can change live taken from newer ones. */
    public Settings reloadedWith(Settings newer) {
        return new Settings(
                engine,
                shards,
                newer.declarations,
                newer.auth,
                newer.bootstrapFile,
                mqtt,
                http.reloadedWith(newer.http),
                newer.sources,
                newer.sinks,
                newer.insight,
                logFormat,
                cluster);
    }

    /** By the block that holds them, such as {@code listeners.ssl.default} or {@code http}. */
    public Map<String, TlsOptions> listenerTls() {
        Map<String, TlsOptions> byBlock = new LinkedHashMap<>();
        for (ListenerSettings listener : mqtt.listeners()) {
            if (listener.tls() != null) {
                byBlock.put("listeners." + listener.id(), listener.tls());
            }
        }
        if (http.tls() != null) {
            byBlock.put("http", http.tls().options());
        }
        return byBlock;
    }

    private static Settings parse(Fields root, ConfigTree tree, Path dataDir) {
        tree.path(root, "data_dir");
        MqttSettings mqtt = MqttSettings.parse(root.object("listeners"), root.object("mqtt"), tree.baseDir());
        Fields storage = root.object("storage");
        Integer shards = storage.is("shards", "auto")
                ? null
                : Integer.valueOf((int) storage.integer("shards", 1, 1, ShardId.MAX_SHARDS));
        EngineSettings engine = engine(root, storage, mqtt.limits().sessions());
        SinkSettings sinks = SinkSettings.parse(root.object("sinks"), tree.baseDir(), engine.zone());
        Settings settings = new Settings(
                engine,
                shards,
                declarations(root, tree, sinks.names()),
                auth(root, tree, dataDir),
                bootstrapFile(root.object("api_key"), tree),
                mqtt,
                HttpSettings.parse(
                        root.object("http"), tree.baseDir(), mqtt.limits().maxPacketBytes()),
                SourceSettings.parse(root.object("sources"), tree.baseDir()),
                sinks,
                InsightSettings.parse(root.object("doctor"), root.object("alerts")),
                LogFormat.parse(root.object("log")),
                ClusterSettings.parse(root.object("cluster")));
        root.finish();
        return settings;
    }

    private static EngineSettings engine(Fields root, Fields storage, SessionSettings sessions) {
        long minFreeBytes = storage.bytes("min_free", 1L << 30, 0);
        storage.finish();
        return new EngineSettings(
                InstantSource.system(),
                MonotonicClock.SYSTEM,
                root.parsed("time_zone", Settings::zone),
                minFreeBytes,
                sessions,
                Scheduling.parseMaxDelayMs(root.object("scheduled")),
                will -> true);
    }

    private static ZoneId zone(String written) {
        String name = written.strip();
        if (name.equalsIgnoreCase("system")) {
            return ZoneId.systemDefault();
        }
        Set<String> known = ZoneId.getAvailableZoneIds();
        try {
            return ZoneId.of(
                    known.stream().filter(name::equalsIgnoreCase).findFirst().orElse(name));
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    Text.quote(written) + " is not a time zone. Write system, UTC, \"Asia/Shanghai\" or \"+08:00\"."
                            + Text.didYouMean(name, known),
                    e);
        }
    }

    private static Declarations declarations(Fields root, ConfigTree tree, Set<String> sinkNames) {
        JsonNode mq = root.has("mq") ? tree.written("mq") : Json.object();
        Declarations declarations = new Declarations(mq, root.raw("queues"), root.raw("rate_limits"), sinkNames);
        declarations.check();
        return declarations;
    }

    private static AuthSettings auth(Fields root, ConfigTree tree, Path dataDir) {
        return AuthSettings.parse(root.object("auth"), tree.baseDir())
                .withUsersFile(tree.usersFile(dataDir))
                .withBackends(Backends.parse(root, tree.baseDir(), InstantSource.system()));
    }

    private static @Nullable Path bootstrapFile(Fields apiKey, ConfigTree tree) {
        Path file = apiKey.text("bootstrap_file", "").isEmpty() ? null : tree.path(apiKey, "bootstrap_file");
        apiKey.finish();
        return file;
    }
}
