package sluice.cluster;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;
import sluice.cluster.journal.JournalSettings;
import sluice.cluster.journal.JournalTopic;
import sluice.cluster.journal.Trimmer;
import sluice.cluster.link.ClientRouter;
import sluice.cluster.link.Listener;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.Member;
import sluice.cluster.membership.Membership;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.RetryingTask;
import sluice.insight.trend.ClusterHealth;
import sluice.setting.MonotonicClock;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.ThrottledLog;
import sluice.store.DataDirectory;
import sluice.store.StoreException;

/** One process of a cluster: joins the journal and the group, and runs until it is closed or cannot go on. */
public final class Node implements AutoCloseable {
    /** How long a start waits for shards to move here, so that its first clients are not disconnected at once. */
    private static final long SETTLE_NS = TimeUnit.SECONDS.toNanos(10);

    private static final long ASK_PEERS_EVERY_MS = 1000;

    private final ClusterSettings settings;
    private final DataDirectory directory;
    private final @Nullable Integer wantedShards;
    private final String run = UUID.randomUUID().toString();
    private final ClientRouter router;
    private final ThrottledLog log = new ThrottledLog(MonotonicClock.SYSTEM);
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private volatile @Nullable NodeNetwork network;
    private volatile boolean closing;

    private final LostNodes lostNodes = new LostNodes();
    private final PeerMonitor peers = new PeerMonitor(run, MonotonicClock.SYSTEM, this::gather);

    /**
     * Binds its addresses. It must then be started.
     *
     * @param wantedShards null for as many as the cluster has
     * @throws StoreException if the directory holds a single server's data
     */
    public Node(
            ClusterSettings settings,
            DataDirectory directory,
            @Nullable Integer wantedShards,
            List<Listener> listeners) {
        if (directory.journalId() == null && directory.shardCount().get() > 0) {
            throw new StoreException(
                    "The data in " + directory.path() + " is a single server's. Before any node starts,"
                            + " move it into the cluster with: sluice cluster import. Or give this node an empty directory.");
        }
        this.settings = settings;
        this.directory = directory;
        this.wantedShards = wantedShards;
        this.router = new ClientRouter(listeners, settings.bind(), settings.secret());
    }

    /** @param starter starts what the node runs, given the number of shards */
    public void start(IntFunction<NodeServices> starter) {
        new Thread(() -> run(starter), "sluice-node").start();
    }

    /** Completes once every shard is served, or fails with the reason why this node has stopped. */
    public CompletableFuture<Void> ready() {
        return ready;
    }

    /** Fails if the node has stopped by itself, having left its shards to the others. */
    public CompletableFuture<Void> stopped() {
        return stopped;
    }

    public int port(String listener) {
        return router.port(listener);
    }

    public String id() {
        return settings.nodeId();
    }

    public CompletableFuture<JsonNode> report(Catalog catalog) {
        return gather(assignment()).thenApply(report -> {
            ObjectNode json = (ObjectNode) report.toJson(catalog);
            lostNodes.at(MonotonicClock.SYSTEM.millis()).forEach(json.putArray("left")::add);
            return json;
        });
    }

    private CompletableFuture<ClusterReport> gather(ClusterAssignment assignment) {
        return ClusterReport.gather(assignment, router.peerClient());
    }

    /** As the nodes last gave it, so that it never waits. */
    public ClusterHealth health() {
        return peers.latest()
                .map(report -> report.health(lostNodes.at(MonotonicClock.SYSTEM.millis())))
                .orElse(ClusterHealth.NONE);
    }

    /** What {@link NodeServices#status} last gave on each other node, by its id. */
    public Map<String, JsonNode> servicesOfOthers() {
        return peers.latest().map(report -> report.servicesOfOthers(run)).orElse(Map.of());
    }

    /** Why this node should be sent no clients; null if it should. */
    public @Nullable String unreadiness() {
        NodeNetwork joined = network;
        if (joined == null || !ready.isDone() || closing) {
            return "This node is starting or stopping.";
        }
        if (joined.isDraining() && assignment().canDoWithout(run)) {
            return "This node is being drained.";
        }
        if (assignment().isolated().contains(run)) {
            return "This node and others cannot reach each other.";
        }
        return peers.latest().filter(report -> report.hasDropped(run)).isPresent()
                ? "This node has lost Kafka, and the others go on without it."
                : null;
    }

    /** Has a node hand its shards over, or take its share again. Completes once that node has been told. */
    public CompletableFuture<?> drain(String nodeId, boolean draining) {
        ClusterAssignment assignment = assignment();
        List<String> ids = assignment.members().stream().map(Member::nodeId).toList();
        if (!ids.contains(nodeId)) {
            throw Refusal.notFound(
                    "There is no node " + Text.quote(nodeId) + ". The nodes are " + String.join(", ", ids) + ".");
        }
        Member member = assignment.members().get(ids.indexOf(nodeId));
        return gather(assignment).thenCompose(report -> {
            if (draining
                    && assignment.members().stream()
                            .noneMatch(other -> !other.equals(member) && report.takesShards(other.run()))) {
                throw Refusal.badRequest(
                        "No other node can take the shards of node " + nodeId + ". Start one, or undo another drain.");
            }
            return router.peerClient().drain(member, draining).exceptionally(failure -> {
                throw new Refusal(
                        Refusal.Code.SERVICE_UNAVAILABLE, member + " cannot be reached: " + Text.deepestCause(failure));
            });
        });
    }

    /**
     * Has every other node read its files again. Gives a sentence for each that has not.
     *
     * @param onlyCheck whether they are to apply nothing
     */
    public CompletableFuture<List<String>> reloadOthers(boolean onlyCheck) {
        List<CompletableFuture<Stream<String>>> asked = assignment().members().stream()
                .filter(member -> !member.run().equals(run))
                .map(member -> router.peerClient()
                        .reload(member, onlyCheck)
                        .handle((done, failure) ->
                                Stream.ofNullable(failure).map(cause -> member + ": " + Text.deepestCause(cause))))
                .toList();
        return Shards.all(asked)
                .thenApply(all -> all.stream().flatMap(Function.identity()).toList());
    }

    private ClusterAssignment assignment() {
        NodeNetwork joined = network;
        ClusterAssignment latest = joined == null ? null : joined.replicas.assignment();
        if (latest == null) {
            throw new Refusal(Refusal.Code.SERVICE_UNAVAILABLE, "This node has yet to join the cluster.");
        }
        return latest;
    }

    private void run(IntFunction<NodeServices> starter) {
        try (router;
                JournalTopic topic = new JournalTopic(settings.journal())) {
            OptionalInt shards = joinOnceKafkaIsUp(topic);
            if (shards.isPresent()) {
                try (NodeServices services = starter.apply(shards.getAsInt())) {
                    takePart(topic, services);
                }
            }
        } catch (RuntimeException | Error e) {
            Throwable cause = e instanceof CompletionException ? requireNonNull(e.getCause()) : e;
            Throwable failure =
                    cause instanceof KafkaException known ? JournalTopic.failure(settings.journal(), known) : cause;
            ready.completeExceptionally(failure);
            stopped.completeExceptionally(failure);
        } finally {
            ready.complete(null);
            stopped.complete(null);
        }
    }

    /** Gives the number of shards, unless the node is closed first. */
    private OptionalInt joinOnceKafkaIsUp(JournalTopic topic) {
        while (!closing) {
            try {
                return OptionalInt.of(joinJournal(topic));
            } catch (RetriableException e) {
                log.warn(
                        "cluster_kafka_away",
                        () -> "Waiting for " + settings.journal().client() + ": " + e.getMessage());
                pause();
            }
        }
        return OptionalInt.empty();
    }

    private int joinJournal(JournalTopic topic) {
        JournalTopic.Found found =
                topic.prepare(Objects.requireNonNullElse(wantedShards, JournalSettings.DEFAULT_SHARDS));
        String name = settings.journal().topic();
        String known = directory.journalId();
        if (known != null && !known.equals(found.id())) {
            throw new StoreException("The data in " + directory.path() + " belongs to another Kafka topic than this "
                    + name + ". Nothing was changed. Check cluster.kafka; or delete the directory"
                    + " to join this cluster; or, if the old topic is lost, run: sluice cluster import");
        }
        int stored = directory.shardCount().get();
        if (stored > 0 && stored != found.shards()) {
            throw new StoreException(
                    "The Kafka topic " + name + " has " + found.shards() + " partitions, and had " + stored
                            + ". They must not be added to. Import the data under a new cluster.kafka.topic_prefix with: sluice cluster import");
        }
        if (wantedShards != null && wantedShards != found.shards()) {
            throw new StoreException("The cluster on the Kafka topic " + name + " has " + found.shards()
                    + " shards, and storage.shards is " + wantedShards + ". To get more, see docs/cluster.md.");
        }
        if (known == null) {
            directory.joinCluster(found.id());
        }
        if (stored == 0) {
            directory.shardCount().set(found.shards());
        }
        return found.shards();
    }

    /** The group is left last, so that the standbys take over shards that have been closed, and do so at once. */
    private void takePart(JournalTopic topic, NodeServices services) {
        Membership group = null;
        try (NodeNetwork own = new NodeNetwork(
                services,
                router,
                transport -> new ReplicaContext(
                        settings.nodeId(),
                        run,
                        services.engine(),
                        services::lead,
                        topic,
                        () -> joinJournal(topic),
                        Trimmer.Policy.DEFAULT,
                        directory,
                        transport))) {
            ReplicaManager manager = own.replicas;
            network = own;
            router.serve(own);
            watchPeers(manager);
            Membership joined = new Membership(
                    settings.journal(),
                    compatibility(services),
                    () -> new Member(
                            run,
                            settings.nodeId(),
                            settings.advertisedHost(),
                            router.linkPort(),
                            manager.statuses(),
                            own.isDraining(),
                            peers.unreachable()),
                    agreed -> {
                        lostNodes.update(
                                agreed.members().stream().map(Member::nodeId).toList(),
                                agreed.members().stream()
                                        .filter(Member::draining)
                                        .map(Member::nodeId)
                                        .toList(),
                                MonotonicClock.SYSTEM.millis());
                        manager.assign(agreed);
                    },
                    () -> manager.needsRebalance() || hasNews(own));
            group = joined;
            BooleanSupplier working = () -> !closing && manager.isWorking() && !joined.isTurnedAway();
            if (awaitService(manager, services.engine(), working)) {
                ready.complete(null);
            }
            while (working.getAsBoolean()) {
                pause();
            }
            if (joined.isTurnedAway()) {
                throw new StoreException(
                        "The nodes in the Kafka group " + settings.journal().group()
                                + " have another cluster.secret, or a release that cannot work beside this one. To change either, stop them all"
                                + " first; one that was killed counts for 6 s more.");
            }
        } finally {
            if (group != null) {
                group.close();
            }
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // it ends with the event loop
    private void watchPeers(ReplicaManager manager) {
        router.peerClient()
                .anyLoop()
                .scheduleWithFixedDelay(
                        () -> Optional.ofNullable(manager.assignment()).ifPresent(peers::ask),
                        0,
                        ASK_PEERS_EVERY_MS,
                        TimeUnit.MILLISECONDS);
    }

    /** Whether this node would describe itself otherwise than at the last rebalance. */
    private boolean hasNews(NodeNetwork own) {
        ClusterAssignment latest = own.replicas.assignment();
        Member then = latest == null ? null : latest.member(run);
        return then != null && (then.draining() != own.isDraining() || peers.contradicts(then.unreachable()));
    }

    /** It has no version, so that the next release can join. Kafka shows it, so it has only a few digits of the signature. */
    private String compatibility(NodeServices services) {
        return "tls-" + services.engine().shards().count() + "-"
                + settings.secret().sign("group").substring(0, 4);
    }

    private static boolean awaitService(ReplicaManager manager, Engine engine, BooleanSupplier working) {
        long sinceNs = System.nanoTime();
        for (ClusterAssignment assignment = null;
                working.getAsBoolean()
                        && (assignment == null || (!assignment.isSettled() && System.nanoTime() - sinceNs < SETTLE_NS));
                assignment = manager.assignment()) {
            sinceNs = assignment == null ? System.nanoTime() : sinceNs;
            pause();
        }
        Shards shards = engine.shards();
        RetryingTask served = new RetryingTask(
                () -> Shards.all(IntStream.range(0, shards.count())
                        .mapToObj(shard ->
                                engine.shardManager().whenServing(shard).thenApply(serving -> shard))
                        .toList()),
                shards.scheduler(),
                shards.background());
        served.request();
        while (working.getAsBoolean() && !served.done().isDone()) {
            pause();
        }
        served.close();
        return working.getAsBoolean();
    }

    private static void pause() {
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
    }

    /** Hands its shards over first. */
    @Override
    public void close() {
        closing = true;
        stopped.exceptionally(alreadyReported -> null).join();
    }
}
