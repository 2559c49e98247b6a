package sluice.cluster.simulation;

import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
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

    private final SimulatedCluster cluster;
    private final Executor membership;
    private final Map<Integer, Exposed> exposed = new TreeMap<>();
    private final Map<Integer, String> owners = new TreeMap<>();

    SimulatedNode(SimulatedCluster cluster, String id, SimulatedDisk disk) {
        this.cluster = cluster;
        this.id = id;
        this.disk = disk;
        Timeline timeline = cluster.timeline;
        run = id + "@" + timeline.nowMs();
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
        return new Member(run, id, id, 0, replicas.statuses());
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
        Optional<SimulatedNode> owner = cluster.running(ownerRun).filter(node -> node.exposed.containsKey(shard));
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
                () -> cluster.running(member.run())
                        .filter(node -> node.engine.shards().find(shard) != null)
                        .isPresent(),
                membership);
    }
}
