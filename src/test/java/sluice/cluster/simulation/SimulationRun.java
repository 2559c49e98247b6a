package sluice.cluster.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sluice.cluster.membership.ReplicaStatus;
import sluice.engine.rpc.Shards;
import sluice.queue.QueueSnapshot;
import sluice.schedule.ScheduleTotals;

/** One seed: a cluster under load and faults, then calm, then the check of every {@link Invariant}. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SimulationRun {
    private static final long FAULTS_MS = 20_000;
    private static final long RECOVERY_MS = 90_000;

    final Timeline timeline;
    final SimulatedCluster cluster;

    private final History history;
    private final LeadServices lead;
    private final List<Fault> faults;
    private final List<Device> devices = new ArrayList<>();
    private final List<SimulatedClient> clients = new ArrayList<>();
    private final Map<String, QueueSnapshot> ledgers = new TreeMap<>();
    private long faultsEndMs = FAULTS_MS;
    private boolean calm;
    private ScheduleTotals scheduleTotals;

    SimulationRun(long seed) {
        Invariant.VIOLATIONS.get().clear();
        timeline = new Timeline(seed);
        cluster = new SimulatedCluster(timeline, timeline.random.nextInt(2, 5), timeline.random.nextInt(2, 5));
        history = new History(timeline);
        lead = new LeadServices(timeline, history);
        cluster.lead = lead::start;
        // Every third seed has drains and cuts. The others draw nothing for them, which keeps the seeds that tests
        // name.
        faults = Stream.of(Fault.values())
                .filter(fault ->
                        (fault == Fault.DRAIN || fault == Fault.CUT_OFF) ? seed % 3 == 0 : timeline.chance(0.35))
                .toList();
        for (int number = 0; number < 3; number++) {
            devices.add(new Device(
                    "device" + number,
                    cluster,
                    history,
                    number == 0 ? 1 : 2,
                    faults.contains(Fault.LOW_DISK) || faults.contains(Fault.FULL_DISK)));
        }
        clients.addAll(devices);
        clients.add(new Subscriber(0, cluster, history.reader("subscriber", "+/x"), "+/x"));
        History.Reader share = history.reader("$share", "+/+");
        IntStream.rangeClosed(1, 3)
                .forEach(number -> clients.add(new Subscriber(number, cluster, share, "$share/g/+/+")));
        declare("a", "a/#");
        declare("b", "b/#");
        declare("c", "c/#");
        if (seed % 2 == 0) {
            partition();
        }
    }

    /** Adds a queue that overlaps the others, and raises its partitions now and then. */
    private void partition() {
        lead.partitions = timeline.random.nextInt(1, 3);
        lead.dedupes = timeline.chance(0.5);
        lead.limits = timeline.anyOf(List.of("", "prefetch = 1", "max_inflight = 2", "rate_limit.rate = 50"));
        declare(LeadServices.PARTITIONED, "+/+");
        timeline.repeat(12_000, () -> {
            if (!calm && lead.partitions < cluster.shards) {
                lead.partitions = timeline.random.nextInt(lead.partitions, cluster.shards) + 1;
            }
        });
    }

    private void declare(String name, String filter) {
        History.Reader queue = history.reader(name, filter);
        lead.declared.add(queue);
        clients.add(new Worker(cluster, queue));
    }

    /** Returns the violations. */
    List<String> play() {
        // It overlaps two queues, which by then are mostly in different shards.
        timeline.after(timeline.random.nextLong(FAULTS_MS), () -> declare("late", "+/y"));
        timeline.repeat(timeline.anyOf(List.of(1500, 4000, 8000)), this::strike);
        timeline.repeat(10_000, cluster::restartDeadNodes);
        timeline.repeat(2000, this::readLedgers);
        timeline.repeat(300, this::cancelOne);
        timeline.repeat(3000, () -> {
            if (!calm) {
                timeline.anyOf(clients).hangUp();
            }
        });
        try {
            timeline.runFor(FAULTS_MS);
            recover();
        } catch (RuntimeException e) {
            Invariant.NO_INTERNAL_ERROR.check(false, () -> e + " at " + List.of(e.getStackTrace()));
        }
        return List.copyOf(Invariant.VIOLATIONS.get());
    }

    private void strike() {
        SimulatedNode node = timeline.anyOf(cluster.nodes);
        if (!calm && !faults.isEmpty() && node.process.isAlive()) {
            faultsEndMs = Math.max(faultsEndMs, timeline.anyOf(faults).strike(node, timeline));
        }
    }

    private void cancelOne() {
        List<History.Sent> candidates = calm ? List.of() : history.cancellable();
        for (SimulatedNode node : cluster.serving(Shards.FIRST)) {
            if (!candidates.isEmpty()) {
                History.Sent message = timeline.anyOf(candidates);
                message.mayBeCancelled = true;
                node.engine
                        .scheduled()
                        .cancel(message.name, "test")
                        .thenAccept(result -> {
                            message.mayBeCancelled = false;
                            message.cancelled = result.cancelled() > 0;
                            timeline.note((message.cancelled
                                            ? "cancel: "
                                            : result.partlyPublished() > 0 ? "partly: " : "late: ")
                                    + message.name);
                        })
                        .exceptionally(failure -> {
                            Invariant.refusalIn(failure);
                            return null;
                        });
                return;
            }
        }
    }

    private void recover() {
        calm = true;
        lead.producing = false;
        devices.forEach(device -> device.quota = 0);
        timeline.runFor(faultsEndMs - timeline.nowMs());
        devices.forEach(device -> device.quota = 2);
        BooleanSupplier serving = () -> lead.isDone()
                && devices.stream().allMatch(Device::isDone)
                && clients.stream().allMatch(SimulatedClient::isConnected);
        BooleanSupplier recovered = () -> {
            ledgers.clear();
            scheduleTotals = null;
            readLedgers();
            timeline.runFor(500);
            return serving.getAsBoolean() && history.missing().findAny().isEmpty() && isDrained();
        };
        timeline.runUntil(RECOVERY_MS, recovered);
        // Copies of a resent message that were stored in one millisecond share a key, and so go out one in each span.
        QueueSnapshot ordered = ledgers.get(LeadServices.ORDERED);
        long held = ordered == null ? 0 : ordered.groups().get(0).ordering().keyLimited();
        if (held > 0) {
            timeline.runUntil((held + 1) * LeadServices.KEY_LIMIT_MS, recovered);
        }
        Invariant.SERVICE_RESUMES.check(
                serving.getAsBoolean(),
                () -> "source and reload done: " + lead.isDone() + "; waiting: "
                        + clients.stream()
                                .filter(client ->
                                        !client.isConnected() || (client instanceof Device device && !device.isDone()))
                                .map(client -> client.id)
                                .toList());
        history.check(lead.dedupes);
        Invariant.THE_LEDGER_BALANCES.check(isDrained(), () -> "at the end: " + ledgers + " " + scheduleTotals);
        IntStream.range(0, cluster.shards).forEach(this::compareReplicas);
        if (faults.contains(Fault.DRAIN)) {
            Invariant.SHARDS_SPREAD_AGAIN.check(
                    timeline.runUntil(RECOVERY_MS, cluster::isEven),
                    () -> "served: "
                            + cluster.nodes.stream().map(SimulatedNode::served).toList());
        }
    }

    private void readLedgers() {
        for (SimulatedNode node : cluster.serving(Shards.FIRST)) {
            node.engine.scheduled().totals().thenAccept(totals -> {
                scheduleTotals = totals;
                Invariant.THE_LEDGER_BALANCES.check(
                        totals.scheduled() == totals.published() + totals.cancelled() + totals.waiting(),
                        totals::toString);
            });
            for (History.Reader queue : lead.declared) {
                if (node.engine.catalog().find(queue.name) != null) {
                    node.engine.queues().snapshot(queue.name).thenAccept(snapshot -> {
                        ledgers.put(queue.name, snapshot);
                        snapshot.groups()
                                .forEach(group -> Invariant.THE_LEDGER_BALANCES.check(
                                        group.totals().lag() == group.lag()
                                                && group.ready() >= 0
                                                && IntStream.rangeClosed(1, 5)
                                                        .allMatch(priority -> group.lag(priority) >= 0),
                                        group::toString));
                    });
                }
            }
        }
    }

    /** Whether each queue has counted as enqueued and as acknowledged exactly what its worker has seen. */
    private boolean isDrained() {
        return scheduleTotals != null
                && history.agreesWith(scheduleTotals)
                && lead.declared.stream().allMatch(queue -> {
                    QueueSnapshot ledger = ledgers.get(queue.name);
                    return ledger != null
                            && ledger.groups().size() == 1
                            && ledger.groups().get(0).totals().enqueued() == queue.count()
                            && ledger.groups().get(0).totals().acked() == queue.count();
                });
    }

    private void compareReplicas(int shard) {
        Map<Long, List<String>> byOffset = new HashMap<>();
        for (SimulatedNode node : cluster.nodes) {
            ReplicaStatus status = node.replicas.statuses().get(shard);
            if (node.process.isAlive() && status.isWarm()) {
                List<String> records = node.disk.records(shard);
                Invariant.REPLICAS_AGREE.check(
                        byOffset.computeIfAbsent(status.offset(), offset -> records)
                                .equals(records),
                        () -> "shard " + shard + " differs on " + node.run + " at offset " + status.offset());
            }
        }
    }
}
