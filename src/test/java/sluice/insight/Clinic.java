package sluice.insight;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import sluice.engine.admin.CureAdmin;
import sluice.engine.client.BrokerStats;
import sluice.engine.reconcile.Drift;
import sluice.engine.runtime.Committer;
import sluice.insight.alert.Alert;
import sluice.insight.autopilot.Autopilot;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.finding.Severity;
import sluice.insight.history.History;
import sluice.insight.incident.Event;
import sluice.insight.incident.Incident;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.Sample;
import sluice.insight.trend.Surroundings;
import sluice.insight.trend.Window;
import sluice.memory.MemoryUsage;
import sluice.memory.MemoryUse;
import sluice.message.Message;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.group.Group;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;
import sluice.store.BufferedRecords;
import sluice.store.MemoryStore;

/** A simulation that the doctor watches, with traffic and workers that a test can change as it runs. */
final class Clinic {
    static final BrokerStats QUIET_BROKER =
            new BrokerStats(0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(), List.of(), List.of());
    static final Surroundings.Disk ROOMY_DISK =
            new Surroundings.Disk(100L << 30, 1L << 30, Committer.Counts.NONE, 0, null);

    /** Events fall on multiples of this, so that the simulated shard takes few turns. */
    private static final long GRAIN_MS = 10;

    final Simulation sim;
    Watch watch;
    final BufferedRecords history = new BufferedRecords(new MemoryStore());
    final List<SimulatedWorker> workers = new ArrayList<>();
    final List<Alert> told = new ArrayList<>();
    final List<Alert> notices = new ArrayList<>();
    final Map<String, JsonNode> storedIncidents = new HashMap<>();

    double rate;
    boolean randomArrivals;
    /** Producers save messages up and send them this often. */
    long clumpMs;

    LongFunction<Message> messages =
            number -> Simulation.message("device-" + number % 7, "t/" + number % 7, Long.toString(number), null);
    Function<Delivery, SimulatedWorker.Result> work = delivery -> SimulatedWorker.Result.ack(50);
    Surroundings.Disk disk = ROOMY_DISK;
    BrokerStats broker = QUIET_BROKER;
    Edges edges = Edges.NONE;
    Surroundings.ShardHealth shards = Surroundings.ShardHealth.SINGLE;
    ClusterHealth cluster = ClusterHealth.NONE;
    List<Drift> drift = List.of();
    List<MemoryUsage> memory = List.of(new MemoryUsage(MemoryUse.DELIVERIES, 24 << 20, 0, 0, 0, 0));

    private final InsightSettings settings;
    private final Window window;

    /** Apart from the simulation's own, so that two runs from one seed have the same traffic whatever the server does. */
    private final SplittableRandom chance;

    private double due;
    private long published;

    Clinic(long seed, String window, String queueSettings, String alertSettings) {
        settings = InsightSettings.parse(
                new Fields(Simulation.json("window = " + window), "doctor"),
                new Fields(Simulation.json(alertSettings), "alerts"));
        this.window = settings.window();
        sim = new Simulation(seed);
        chance = new SplittableRandom(~seed);
        watch = new Watch(settings);
        sim.createQueue(queueSettings);
        observe();
        sim.after(GRAIN_MS, this::produce);
    }

    Clinic(String window, String queueSettings) {
        this(1, window, queueSettings, "");
    }

    private void produce() {
        due += rate * GRAIN_MS / 1000;
        while (due >= 1 - 1e-9 && (clumpMs == 0 || sim.nowMs() % clumpMs < GRAIN_MS)) {
            sim.offer(messages.apply(published++));
            due -= randomArrivals ? chance.nextExponential() : 1;
        }
        sim.after(GRAIN_MS, this::produce);
    }

    private void observe() {
        Watch.Effects effects = watch.observe(sample(), surroundings(), Set.of());
        told.addAll(effects.alerts());
        effects.decisions().forEach(this::carryOut);
        watch.supervisor()
                .incidents()
                .writes(sim.nowMs(), window)
                .saved()
                .forEach((id, json) -> storedIncidents.compute(id, (same, old) -> json));
        History.write(sim.queues(), history, effects.history());
        sim.after(window.stepMs() / GRAIN_MS * GRAIN_MS, this::observe);
    }

    private void carryOut(Autopilot.Decision decision) {
        CureAdmin.Step step = decision.request();
        Group group = step == null
                ? null
                : sim.queues().group(step.queue(), step.settings().name());
        boolean done = step == null || step.applyTo(group);
        if (done && step != null && step.cure().cure() == Cure.REDRIVE) {
            for (Long from = 0L; from != null; ) {
                from = group.deadLetters()
                        .redrive(step.letters().in(sim.queue(), sim.clock()), from)
                        .next();
            }
        }
        Stream.ofNullable(watch.supervisor().done(decision, done)).forEach(notices::add);
    }

    List<Incident> incidents() {
        return watch.supervisor().incidents().list();
    }

    /** What the autopilot has noted, the oldest first. */
    List<Event> steps() {
        return incidents().stream()
                .flatMap(incident -> incident.events().stream())
                .filter(event -> event.type().isOfAutopilot())
                .sorted(Comparator.comparingLong(Event::atMs))
                .toList();
    }

    private Sample sample() {
        boolean away =
                shards.missing().stream().anyMatch(shard -> shard.queues().contains("q"));
        return Sample.of(sim.queues(), away ? List.of() : sim.queues().all(), sim.clock(), window.ms());
    }

    private Surroundings surroundings() {
        return new Surroundings(
                disk,
                broker,
                edges,
                drift,
                memory,
                shards,
                cluster,
                sim.queues().limits().usage());
    }

    /** The doctor forgets all but its alerts and stored incidents. */
    void restartWatch() {
        List<Alert> stored = watch.alerts();
        watch = new Watch(settings);
        watch.restore(stored);
        watch.supervisor()
                .incidents()
                .restore(storedIncidents.values().stream()
                        .map(Incident::fromStoredJson)
                        .toList());
    }

    /** The second of two shards has been missing for that long. */
    void loseShard(long forMs, String... queues) {
        shards = new Surroundings.ShardHealth(
                2, true, List.of(new Surroundings.MissingShard(1, "Shard 1 has no owner.", forMs, List.of(queues))));
    }

    void runOnKafka() {
        shards = new Surroundings.ShardHealth(2, true, List.of());
    }

    void burst(int count) {
        due += count;
    }

    void hire(int count, int threads) {
        for (int i = 0; i < count; i++) {
            hire(threads, delivery -> work.apply(delivery));
        }
    }

    void hire(int threads, Function<Delivery, SimulatedWorker.Result> ownWork) {
        workers.add(new SimulatedWorker(sim, "worker-" + sim.random.nextInt(1_000_000), threads, ownWork).start());
    }

    void kill(int count) {
        for (int i = 0; i < count; i++) {
            workers.remove(0).kill();
        }
    }

    /** A sink starts whatever it is given. */
    void attachSink(String groupSettings) {
        sim.editGroup("sink = gateway\n" + groupSettings);
        SimulatedWorker sink = new SimulatedWorker(sim, "gateway", 100_000, delivery -> work.apply(delivery));
        sink.consumer.as(ConsumerProfile.Type.SINK);
        workers.add(sink.start());
    }

    /** The calls that the downstream is serving. */
    int running() {
        return workers.stream().mapToInt(worker -> worker.running).sum();
    }

    /** About this long, give or take a share of it. */
    long about(double ms, double spread) {
        double drawn = ms * (1 + spread * (2 * sim.random.nextDouble() - 1));
        return Math.max(1, (long) (drawn / GRAIN_MS + sim.random.nextDouble())) * GRAIN_MS;
    }

    void run(long ms) {
        sim.advance(ms);
    }

    Diagnosis diagnosis() {
        return new Diagnosis(watch.trails().study(sample(), surroundings()), null);
    }

    List<Finding> findings() {
        return diagnosis().findings();
    }

    List<Code> codes() {
        return findings().stream().map(Finding::code).toList();
    }

    List<Finding> warnings() {
        return findings().stream()
                .filter(finding -> finding.severity() != Severity.ADVICE)
                .toList();
    }

    Finding finding(Code code) {
        List<Finding> all = findings();
        return all.stream()
                .filter(finding -> finding.code() == code)
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + code + " in " + all));
    }

    JsonNode progress() {
        return GroupProgress.toJson(study());
    }

    GroupCase study() {
        return watch.trails().study(sample()).get(0).groups().stream()
                .filter(group -> group.name().equals("default"))
                .findFirst()
                .orElseThrow();
    }

    static long number(Delivery delivery) {
        return Long.parseLong(TestConsumer.payload(delivery));
    }
}
