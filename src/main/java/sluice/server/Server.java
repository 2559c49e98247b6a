package sluice.server;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.auth.ApiKeys;
import sluice.auth.Authenticator;
import sluice.auth.ServerTls;
import sluice.cluster.ClusterSettings;
import sluice.cluster.Node;
import sluice.cluster.NodeServices;
import sluice.cluster.link.Listener;
import sluice.cluster.link.Secret;
import sluice.config.ConfigException;
import sluice.config.ConfigSource;
import sluice.config.ConfigTree;
import sluice.config.LocalServer;
import sluice.config.Settings;
import sluice.engine.Engine;
import sluice.http.HttpSettings;
import sluice.insight.Insight;
import sluice.log.LineLogger;
import sluice.mqtt.ListenerSettings;
import sluice.setting.Addresses;
import sluice.setting.Refusal;
import sluice.store.DataDirectory;

/** One running Sluice: its data directory and its addresses, as a single server or as a node of a cluster. */
public final class Server implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Server.class);

    private final Closeables parts;
    private final Path dataDir;
    private final Settings settings;
    private final @Nullable Node node;

    /** The settings of the start, with what the last reload changed. */
    private volatile Settings inForce;
    /** Null on a node until it has joined the cluster. */
    private volatile @Nullable Broker broker;
    /** Null on a node until it has joined the cluster. */
    private volatile @Nullable Services services;

    private Server(ConfigTree tree, Closeables parts) {
        this.parts = parts;
        dataDir = tree.dataDir();
        settings = Settings.read(tree, dataDir);
        LineLogger.use(settings.logFormat());
        tree.warnings().forEach(warning -> LOG.warn("config_variable_ignored {}", warning));
        inForce = settings;
        DataDirectory directory = parts.add(DataDirectory.open(dataDir));
        ClusterSettings cluster = settings.cluster();
        if (cluster == null) {
            node = null;
            directory.refuseIfClustered();
            Broker alone = parts.add(Broker.alone(settings, directory));
            Services.Context context = context(tree, directory, null);
            broker = alone;
            services = parts.add(Services.start(context, settings, alone));
            directory.keepReserve();
        } else {
            check(tree);
            if (settings.bootstrapFile() == null) {
                ApiKeys.setGenerated(dataDir, cluster.secret().sign("api_key"));
            }
            node = new Node(cluster, directory, settings.shards(), listeners());
            Services.Context context = context(tree, directory, node);
            node.start(shards -> startNodeServices(context, shards));
            directory.keepReserve();
            parts.add(node).ready().join();
        }
        advertise(settings);
    }

    private Services.Context context(ConfigTree tree, DataDirectory directory, @Nullable Node ofCluster) {
        ApiKeys keys = ApiKeys.load(settings.bootstrapFile(), directory.path());
        return new Services.Context(tree, directory, keys, ofCluster, reloaded -> {
            inForce = settings.reloadedWith(reloaded);
            advertise(reloaded);
        });
    }

    private NodeServices startNodeServices(Services.Context context, int shards) {
        return Closeables.opening(opened -> {
            Broker onNode = opened.add(Broker.onNode(settings, context.directory(), shards));
            broker = onNode;
            Services started = Services.start(context, settings, onNode);
            services = started;
            return new ServerOnNode(() -> inForce, onNode, started);
        });
    }

    private List<Listener> listeners() {
        return settings.mqtt().listeners().stream()
                .map(listener -> new Listener(
                        listener.id(),
                        "listeners." + listener.id() + ".bind",
                        listener.bind(),
                        settings.mqtt().maxSockets(),
                        listener::newAcceptThrottle))
                .toList();
    }

    /**
     * Returns once the server accepts work. If it throws, nothing is left open.
     *
     * @throws ConfigException if the cause is a setting, such as an address that is in use
     * @throws StartFailure if it is the data directory, or the cluster's journal
     */
    public static Server start(ConfigSource source) {
        ConfigTree tree = ConfigTree.load(source);

        Closeables parts = new Closeables();
        try {
            return locating(tree, () -> new Server(tree, parts));
        } catch (RuntimeException e) {
            parts.close();
            throw StartFailure.wording(e);
        }
    }

    /** Refuses what a start would, short of opening the data directory and the ports. It writes nothing. */
    public static Settings check(ConfigTree tree) {
        Settings settings = Settings.read(tree, tree.dataDir());
        return locating(tree, () -> {
            try (Authenticator authenticator =
                    new Authenticator(settings.auth(), settings.engine().monotonic())) {
                settings.mqtt().checkListeners(authenticator);
            }
            settings.listenerTls().forEach((block, options) -> ServerTls.load(options, block));
            if (settings.bootstrapFile() != null) {
                ApiKeys.load(settings.bootstrapFile(), tree.dataDir())
                        .holdTo(settings.auth().acl().keyRules());
            } else {
                checkDerivedKey(settings.cluster(), settings.http());
                Path generated = tree.dataDir().resolve(ApiKeys.GENERATED_FILE);
                if (settings.cluster() == null && Files.isReadable(generated)) {
                    ApiKeys.load(generated, tree.dataDir());
                }
            }
            return settings;
        });
    }

    private static void checkDerivedKey(@Nullable ClusterSettings cluster, HttpSettings http) {
        if (cluster != null
                && !cluster.secret().isStrong()
                && !http.address().getAddress().isLoopbackAddress()) {
            throw Refusal.badField(
                    "cluster.secret", "gives the API key, so with http.bind on a network it must be " + Secret.STRONG);
        }
    }

    /** Runs a step, and says where the setting that it refuses was written. */
    static <T> T locating(ConfigTree tree, Supplier<T> step) {
        try {
            return step.get();
        } catch (Refusal refusal) {
            throw tree.locate(refusal);
        } catch (CompletionException e) {
            throw e.getCause() instanceof Refusal refusal ? tree.locate(refusal) : e;
        }
    }

    /** Returns when a node has been closed, and throws if it has stopped by itself. A single server never does. */
    public void awaitFailure() {
        try {
            (node == null ? new CompletableFuture<>() : node.stopped()).join();
        } catch (CompletionException e) {
            throw StartFailure.wording(e);
        }
    }

    /** The server works without this, so a full disk must not keep it from starting and being drained. */
    private void advertise(Settings current) {
        String plainMqtt = settings.mqtt().listeners().stream()
                .filter(listener -> listener.type() == ListenerSettings.Type.TCP)
                .findFirst()
                .map(listener -> Addresses.write(listener.bind().getHostString(), mqttPort(listener.id())))
                .orElse("");
        LocalServer local = new LocalServer(
                reachable(url()),
                reachable(plainMqtt),
                keyFile(current),
                current.auth().usersFile());
        try {
            local.write(dataDir);
        } catch (IOException e) {
            LOG.warn("server_address_not_saved, so commands will need --url: {}", e.toString());
        }
    }

    private static String reachable(String address) {
        return address.replaceFirst("(?<=^|//)(0\\.0\\.0\\.0|\\[[0:]+]):", "127.0.0.1:");
    }

    private Path keyFile(Settings current) {
        return Objects.requireNonNullElse(current.bootstrapFile(), dataDir.resolve(ApiKeys.GENERATED_FILE));
    }

    /** What an operator needs in order to reach it, by label. It holds no secret. */
    public Map<String, String> summary() {
        Map<String, String> lines = new LinkedHashMap<>();
        lines.put(
                "MQTT",
                settings.mqtt().listeners().stream()
                        .map(listener -> listener.url(mqttPort(listener.id())))
                        .collect(Collectors.joining(", ")));
        lines.put("REST API", url() + "/api/v5");
        lines.put("API key", "in " + keyFile(settings));
        lines.put("Data", dataDir.toString());
        ClusterSettings cluster = settings.cluster();
        if (cluster != null) {
            lines.put(
                    "Cluster",
                    "node " + cluster.nodeId() + ", on the Kafka topic "
                            + cluster.journal().topic());
        }
        return lines;
    }

    /** @param signedIn whether the link may carry a token that signs in once, which must never reach a log */
    public String dashboard(boolean signedIn) {
        Services running = services;
        String path = signedIn && running != null ? running.http.signInPath() : null;
        return reachable(url() + Objects.requireNonNullElse(path, "/"));
    }

    /** Of the REST API and the dashboard, without a path. */
    public String url() {
        return services().http.url();
    }

    /** @param listener such as {@code tcp.default} */
    public int mqttPort(String listener) {
        return node == null ? requireNonNull(broker).mqtt.port(listener) : node.port(listener);
    }

    public Engine engine() {
        return requireNonNull(broker).engine;
    }

    public Insight insight() {
        return services().insight();
    }

    private Services services() {
        return requireNonNull(services, "this node has not joined the cluster");
    }

    /** Stops listening, then commits what is under way and releases the data directory. */
    @Override
    public void close() {
        parts.close();
    }
}
