package sluice.cluster.simulation;

import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import sluice.cluster.ReplicaContext;
import sluice.cluster.ReplicaManager;
import sluice.cluster.ReplicaTransport;
import sluice.cluster.membership.ClusterAssignment;
import sluice.cluster.membership.Member;
import sluice.engine.Engine;
import sluice.engine.rpc.ShardPort;
import sluice.engine.rpc.Shards;
import sluice.engine.state.EngineSettings;

/** One run of a node's process: the real engine and replicas, on a simulated disk, Kafka and network. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SimulatedNode implements ReplicaTransport {
    private record Exposed(ShardPort port, List<SimulatedLink> links) {}

    // As in PeerMonitor: the silence after which a peer is named, and after which a rebalance is asked for.
    private static final long SUSPECTED_MS = 4000;
    static final long CONFIRMED_MS = 8000;

    private static final long REDIAL_MS = 100;
    private static final long WITHDRAW_MS = 3000;

    final String id;
    final String run;
    final SimulatedDisk disk;
    final SimulatedProcess process;
    final SimulatedKafka.Client kafka;
    final Engine engine;
    final ReplicaManager replicas;

    /** To other nodes, by shard. */
    final Map<Integer, SimulatedLink> links = new TreeMap<>();

    final SimulatedCluster cluster;
    final long startedMs;
    boolean draining;

    private Member described;
    private final Executor membership;
    private final Map<Integer, Exposed> exposed = new TreeMap<>();
    private final Map<Integer, String> owners = new TreeMap<>();

    SimulatedNode(SimulatedCluster cluster, String id, SimulatedDisk disk) {
        this.cluster = cluster;
        this.id = id;
        this.disk = disk;
        Timeline timeline = cluster.timeline;
        startedMs = timeline.nowMs();
        run = id + "@" + startedMs;
        process = new SimulatedProcess(timeline, failure -> {
            Invariant.SERVICE_RESUMES.check(
                    failure.getMessage().contains(SimulatedDisk.NO_SPACE),
                    () -> run + " stopped: " + failure.getMessage());
            kill();
        });
        membership = process.executor("membership");
        kafka = cluster.kafka.new Client(process);
        engine = Engine.ofNode(
                cluster.shards,
                disk::freeBytes,
                new EngineSettings(timeline.clock, ZoneOffset.UTC, SimulatedDisk.MIN_FREE_BYTES),
                process);
        replicas = new ReplicaManager(new ReplicaContext(
                id, run, engine, () -> cluster.lead.apply(this), kafka, () -> {}, cluster.trimming, disk, this));
    }

    Member describe() {
        described = new Member(run, id, id, 0, replicas.statuses(), draining, silentFor(SUSPECTED_MS));
        return described;
    }

    boolean needsRebalance() {
        return replicas.needsRebalance()
                || (described != null
                        && (described.draining() != draining
                                || !described.unreachable().containsAll(silentFor(CONFIRMED_MS))
                                || !silentFor(SUSPECTED_MS).containsAll(described.unreachable())));
    }

    private List<String> silentFor(long ms) {
        return cluster.nodes.stream()
                .filter(other -> cluster.isCut(this, other, ms))
                .map(other -> other.run)
                .toList();
    }

    private Optional<SimulatedNode> reach(String otherRun) {
        return cluster.running(otherRun).filter(other -> !cluster.isCut(this, other, 0));
    }

    /** Each end notices only by the silence. */
    void loseLinksTo(SimulatedNode other) {
        links.forEach((shard, link) -> {
            if (other.run.equals(owners.get(shard))) {
                link.requests.stall(SimulatedLink.SILENCE_MS + 1000);
                link.replies.stall(SimulatedLink.SILENCE_MS + 1000);
                link.sever(SimulatedLink.SILENCE_MS, SimulatedLink.SILENCE_MS);
            }
        });
    }

    /** How many shards take clients here. */
    long served() {
        return IntStream.range(0, cluster.shards)
                .filter(engine.clients()::areServed)
                .count();
    }

    void assign(ClusterAssignment assignment) {
        membership.execute(() -> replicas.assign(assignment));
    }

    void kill() {
        process.kill();
    }

    /** Hands its shards over first. */
    void stop() {
        membership.execute(() -> replicas.stop().thenRun(() -> {
            kill();
            cluster.group.leave(this);
        }));
    }

    @Override
    public void route(int shard, Member owner) {
        String next = owner == null ? run : owner.run();
        if (!next.equals(owners.put(shard, next))) {
            Optional.ofNullable(links.get(shard)).ifPresent(SimulatedLink::retire);
            dial(shard, next);
        }
    }

    private void dial(int shard, String ownerRun) {
        if (ownerRun.equals(run) || !ownerRun.equals(owners.get(shard)) || links.containsKey(shard)) {
            return;
        }
        Optional<SimulatedNode> owner = reach(ownerRun).filter(node -> node.exposed.containsKey(shard));
        Runnable redial = () -> process.schedule(() -> dial(shard, ownerRun), REDIAL_MS);
        if (owner.isEmpty()) {
            redial.run();
            return;
        }
        Exposed target = owner.get().exposed.get(shard);
        SimulatedLink link = new SimulatedLink(
                process,
                owner.get().process,
                target.port(),
                engine.shardManager().receiver());
        target.links().add(link);
        links.put(shard, link);
        engine.shardManager().reach(shard, link);
        link.retired.thenRun(() -> {
            links.remove(shard);
            engine.shardManager().reach(shard, null);
            redial.run();
        });
    }

    @Override
    public void expose(int shard, ShardPort port) {
        cluster.timeline.note("owner: " + run + " opens shard " + shard);
        exposed.put(shard, new Exposed(port, new ArrayList<>()));
    }

    @Override
    public CompletableFuture<Void> withdraw(int shard) {
        List<SimulatedLink> incoming = exposed.remove(shard).links();
        incoming.forEach(SimulatedLink::askToRetire);
        return process.within(
                        WITHDRAW_MS,
                        Shards.all(incoming.stream()
                                .map(link -> link.closedAtOwner)
                                .toList()))
                .thenRun(() -> incoming.forEach(SimulatedLink::closeAtOwner));
    }

    @Override
    public CompletableFuture<Boolean> isOpenAt(Member member, int shard) {
        return CompletableFuture.supplyAsync(
                () -> reach(member.run())
                        .filter(node -> node.engine.shards().find(shard) != null)
                        .isPresent(),
                membership);
    }
}
