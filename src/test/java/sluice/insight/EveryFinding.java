package sluice.insight;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sluice.auth.LoginStatus;
import sluice.auth.ServerTls;
import sluice.engine.client.BrokerStats;
import sluice.engine.client.FloodStats;
import sluice.engine.reconcile.Drift;
import sluice.engine.runtime.Committer;
import sluice.insight.finding.Code;
import sluice.insight.finding.Finding;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.insight.trend.Surroundings;
import sluice.memory.MemoryUsage;
import sluice.memory.MemoryUse;
import sluice.message.Message;
import sluice.message.MessageProperties;
import sluice.message.Sender;
import sluice.message.TopicFilter;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.schedule.ScheduleTotals;
import sluice.setting.Refusal;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;
import sluice.simulation.TestConsumer;

/** For each code, situations that cause it. They are about the queue {@code q} and its group {@code default}. */
public final class EveryFinding {
    /** @param codes all that the doctor should say, in order */
    record Situation(String name, String queue, java.util.function.Consumer<Clinic> trouble, List<Code> codes) {
        /** Two workers that keep up with 20 a second, then the trouble for a little under one window. */
        Clinic play() {
            Clinic clinic = new Clinic("5s", queue);
            clinic.messages = number ->
                    reading("meter-" + number % 3, "{\"seq\":%d,\"ts\":%d}".formatted(number, clinic.sim.nowMs()));
            clinic.rate = 20;
            clinic.hire(2, 1);
            clinic.run(6000);
            assertThat(clinic.findings()).as("before " + name).isEmpty();
            trouble.accept(clinic);
            clinic.run(4500);
            return clinic;
        }

        @Override
        public String toString() {
            return name;
        }
    }

    private static final String AWKWARD = "it's $(x) <@all>";

    private EveryFinding() {}

    public static List<Finding> all() {
        return situations().stream()
                .flatMap(situation -> situation.play().findings().stream())
                .toList();
    }

    private static Message reading(String client, String payload) {
        return Simulation.message(client, "t/" + client.hashCode(), payload, null);
    }

    private static Situation of(String name, String queue, java.util.function.Consumer<Clinic> trouble, Code... codes) {
        return new Situation(name, queue, trouble, List.of(codes));
    }

    public static List<String> commands() {
        return situations().stream()
                .flatMap(situation -> situation.play().findings().stream())
                .flatMap(finding -> finding.actions().stream())
                .map(action -> action.command())
                .distinct()
                .toList();
    }

    static List<Situation> situations() {
        return Stream.of(ofProducers(), ofSluice(), ofCluster(), ofConsumers(), ofDownstream(), ofClients())
                .flatMap(List::stream)
                .toList();
    }

    private static List<Situation> ofProducers() {
        return List.of(
                of("a surge", "", clinic -> clinic.rate = 200, Code.PRODUCER_SURGE),
                of(
                        "the flow ends",
                        "",
                        clinic -> {
                            clinic.run(60_000);
                            clinic.rate = 0;
                            clinic.run(2000);
                        },
                        Code.PRODUCERS_STOPPED),
                of(
                        "one topic is slow",
                        "",
                        clinic -> {
                            clinic.messages = number -> Simulation.message(
                                    "app", number % 5 == 0 ? "t/" + AWKWARD : "t/1", Long.toString(number), null);
                            clinic.run(500);
                            clinic.work =
                                    delivery -> SimulatedWorker.Result.ack(Clinic.number(delivery) % 5 == 0 ? 600 : 50);
                            clinic.run(10_000);
                        },
                        Code.SLOW_MESSAGES),
                of(
                        "one key",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("order = per_key");
                            clinic.rate = 35;
                            clinic.messages = number -> Simulation.message("app", "t/1", "", AWKWARD);
                        },
                        Code.HOT_KEY,
                        Code.PRODUCER_SURGE),
                of(
                        "a counter restarts",
                        "dedupe {}",
                        clinic -> clinic.sim.publish(reading("meter-0", "{\"seq\":0}")),
                        Code.ID_CONFLICTS),
                of(
                        "conflicts are dropped",
                        "dedupe.on_conflict = drop",
                        clinic -> clinic.sim.publish(reading("meter-0", "{\"seq\":0}")),
                        Code.ID_CONFLICTS),
                of("no id", "dedupe {}", clinic -> clinic.sim.publishFrom("bare", "{}"), Code.MISSING_MESSAGE_ID),
                of(
                        "numbers go back",
                        "dedupe {}",
                        clinic -> {
                            clinic.sim.publishFrom("swapper", "{\"seq\":8}");
                            clinic.sim.publishFrom("swapper", "{\"seq\":7}");
                        },
                        Code.OUT_OF_ORDER),
                of(
                        "times go back",
                        "time_expression = payload.ts",
                        clinic ->
                                clinic.sim.publish(reading("meter-0", "{\"ts\":" + (clinic.sim.nowMs() - 9000) + "}")),
                        Code.OUT_OF_ORDER),
                of(
                        "a clock says 1970",
                        "time_expression = payload.ts",
                        clinic -> clinic.sim.publishFrom("meter-9", "{\"ts\":5}"),
                        Code.CLOCK_SKEW),
                of(
                        "a slow clock under a ttl",
                        "time_expression = payload.ts",
                        clinic -> {
                            clinic.sim.editGroup("ttl = 10m");
                            clinic.sim.publishFrom("meter-9", "{\"ts\":" + (clinic.sim.nowMs() - 900_000) + "}");
                        },
                        Code.CLOCK_SKEW,
                        Code.MESSAGES_DROPPED),
                of(
                        "a retained stream",
                        "",
                        clinic -> {
                            clinic.rate = 30;
                            clinic.messages = number -> new Message(
                                    "t/1", new byte[1], 1, true, Sender.named("app"), MessageProperties.NONE);
                        },
                        Code.RETAINED_FLOOD));
    }

    private static List<Situation> ofSluice() {
        return List.of(
                of(
                        "a full disk",
                        "",
                        clinic -> clinic.disk =
                                new Surroundings.Disk(1 << 20, 1L << 30, Clinic.ROOMY_DISK.commits(), 0, null),
                        Code.DISK_FILLING),
                of(
                        "a damaged file",
                        "",
                        clinic -> clinic.disk = new Surroundings.Disk(
                                100L << 30, 1L << 30, Committer.Counts.NONE, 0, "Blob CRC mismatch"),
                        Code.DATA_DAMAGED),
                of(
                        "a slow disk",
                        "",
                        clinic -> clinic.disk = new Surroundings.Disk(
                                100L << 30, 1L << 30, new Committer.Counts(10, 1000, 4_000_000_000L), 0, null),
                        Code.SLOW_DISK),
                of(
                        "stalled consumers fill the memory",
                        "",
                        clinic -> clinic.memory =
                                List.of(new MemoryUsage(MemoryUse.DELIVERIES, 24 << 20, 20 << 20, 6000, 0, 18)),
                        Code.MEMORY_FULL),
                of(
                        "the clock is set a day ahead",
                        "",
                        clinic -> clinic.sim.setClockError(86_400_000),
                        Code.CLOCK_JUMPED),
                of(
                        "retention nears",
                        "data_retention_period = 1m",
                        clinic -> clinic.sim.editGroup("paused = true"),
                        Code.PAUSED,
                        Code.DATA_EXPIRING),
                of(
                        "a ttl nears",
                        "",
                        clinic -> clinic.sim.editGroup("paused = true, ttl = 1m"),
                        Code.PAUSED,
                        Code.DATA_EXPIRING),
                of(
                        "overwrites",
                        "is_lastvalue = true",
                        clinic -> clinic.sim.publishMany(100),
                        Code.LAST_VALUE_OVERWRITES),
                of(
                        "a filter fails",
                        "filter_expression = \"payload.t > 80\"",
                        clinic -> clinic.sim.publish("hot"),
                        Code.FILTER_FAILING),
                of(
                        "no key",
                        "is_lastvalue = true, key_expression = payload.seq",
                        clinic -> clinic.sim.publish("{}"),
                        Code.KEYLESS_MESSAGES),
                of(
                        "a limit evicts",
                        "limits.max_shard_message_count = 20",
                        clinic -> clinic.sim.publishMany(50),
                        Code.MESSAGES_DROPPED),
                of(
                        "a limit refuses",
                        "limits { max_shard_message_count = 20, overflow = reject_new }",
                        clinic -> clinic.sim.publishMany(50),
                        Code.MESSAGES_DROPPED),
                of("shedding", "", clinic -> clinic.sim.editQueue("shed.keep = 0.5"), Code.MESSAGES_DROPPED),
                of(
                        "a source is down",
                        "",
                        clinic -> clinic.edges = new Edges(
                                List.of(new Edges.Down("plant", "connection refused", clinic.sim.nowMs())),
                                List.of(),
                                List.of(),
                                Map.of(),
                                0,
                                0,
                                List.of()),
                        Code.SOURCE_DOWN),
                of(
                        "a certificate nears its end",
                        "",
                        clinic -> clinic.edges = Edges.NONE.with(
                                List.of(new ServerTls.Validity(
                                        "http", AWKWARD, 0, clinic.sim.nowMs() + 10 * 86_400_000L)),
                                Map.of()),
                        Code.CERTIFICATE_EXPIRING),
                of(
                        "the database of logins is away",
                        "",
                        clinic -> clinic.edges = Edges.NONE.with(
                                List.of(),
                                Map.of(
                                        "b",
                                        new LoginStatus(
                                                Map.of(),
                                                List.of(new LoginStatus.OfBackend(
                                                        "authentication.1",
                                                        "mysql",
                                                        "mysql db:3306/iot",
                                                        AWKWARD,
                                                        5000,
                                                        0,
                                                        1,
                                                        2))))),
                        Code.LOGIN_BACKEND_DOWN),
                of(
                        "a wrong token",
                        "",
                        clinic -> clinic.edges =
                                new Edges(List.of(), List.of(), List.of(), Map.of("wrong_token", 3L), 0, 0, List.of()),
                        Code.WEBHOOK_REJECTED),
                of(
                        "no filter matches",
                        "",
                        clinic -> clinic.edges =
                                new Edges(List.of(), List.of(), List.of(), Map.of(), 9, 0, List.of("-" + AWKWARD)),
                        Code.UNMATCHED_MESSAGES),
                of(
                        "a live edit",
                        "",
                        clinic -> clinic.drift = List.of(new Drift(
                                "q",
                                "default",
                                null,
                                Simulation.json("ack_timeout = 1000"),
                                Simulation.json("ack_timeout = 2000"))),
                        Code.CONFIG_DRIFT),
                of(
                        "urgent messages take every delivery",
                        "priority_expression = \"message.payload\"",
                        clinic -> {
                            clinic.messages = number -> reading("app", "1");
                            clinic.rate = 200;
                            clinic.run(500);
                            clinic.sim.publish("5");
                        },
                        Code.PRODUCER_SURGE,
                        Code.PRIORITY_STARVED),
                of(
                        "one tenant has a backlog",
                        "tenant_expression = \"message.from\"",
                        clinic -> {
                            IntStream.range(0, 500).forEach(each -> clinic.sim.offer(reading(AWKWARD, "")));
                            clinic.run(6000);
                        },
                        Code.TENANT_BACKLOG),
                of(
                        "a key is at its limit",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("key_rate_limit { count = 1, per = 1m }");
                            clinic.messages = number ->
                                    Simulation.message("app", "t/1", "", number % 2 == 0 ? "busy" : "key-" + number);
                        },
                        Code.KEY_RATE_LIMITED),
                of(
                        "a key is at its limit, and keeps its order",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("order = per_key, key_rate_limit { count = 1, per = 1m }");
                            clinic.messages = number ->
                                    Simulation.message("app", "t/1", "", number % 2 == 0 ? "busy" : "key-" + number);
                        },
                        Code.KEY_RATE_LIMITED),
                of(
                        "a shared limit",
                        "",
                        clinic -> {
                            clinic.sim.defineLimit("provider", "rate = 5");
                            clinic.sim.editGroup("rate_limit.shared = provider");
                        },
                        Code.SHARED_LIMIT_EXHAUSTED),
                of("a pause", "", clinic -> clinic.sim.editGroup("paused = true"), Code.PAUSED),
                of("a rate limit", "", clinic -> clinic.sim.editGroup("rate_limit.rate = 5"), Code.RATE_LIMITED));
    }

    private static List<Situation> ofCluster() {
        return List.of(
                of("a shard has no owner", "", clinic -> clinic.loseShard(20_000, "q"), Code.SHARD_UNAVAILABLE),
                of(
                        "a node is lost",
                        "",
                        clinic -> clinic.cluster =
                                new ClusterHealth(List.of("a"), List.of("b"), List.of(), List.of(), List.of()),
                        Code.NODE_LOST),
                of(
                        "a standby is behind",
                        "",
                        clinic -> clinic.cluster = new ClusterHealth(
                                List.of("a", "b"),
                                List.of(),
                                List.of(
                                        new ClusterHealth.Standby(0, "b", false, 9000),
                                        new ClusterHealth.Standby(1, "a", true, 1)),
                                List.of(),
                                List.of()),
                        Code.STANDBY_LAGGING),
                of(
                        "Kafka is slow",
                        "",
                        clinic -> {
                            clinic.runOnKafka();
                            clinic.disk = new Surroundings.Disk(
                                    100L << 30, 1L << 30, new Committer.Counts(10, 1000, 4_000_000_000L), 300, null);
                        },
                        Code.SLOW_KAFKA),
                of(
                        "Kafka is away",
                        "",
                        clinic -> {
                            clinic.loseShard(10_000);
                            clinic.disk =
                                    new Surroundings.Disk(100L << 30, 1L << 30, Committer.Counts.NONE, 12_000, null);
                        },
                        Code.KAFKA_UNAVAILABLE,
                        Code.SHARD_UNAVAILABLE));
    }

    private static List<Situation> ofConsumers() {
        return List.of(
                of(
                        "workers crash in a loop",
                        "",
                        clinic -> {
                            for (int i = 0; i < 3; i++) {
                                clinic.run(2000);
                                clinic.kill(2);
                                clinic.hire(2, 1);
                            }
                        },
                        Code.CONSUMERS_FLAPPING),
                of(
                        "a deadline is missed",
                        "",
                        clinic -> clinic.sim.editGroup("paused = true, deadline = 2s"),
                        Code.PAUSED,
                        Code.DEADLINE_AT_RISK),
                of("all workers die", "", clinic -> clinic.kill(2), Code.NO_CONSUMERS, Code.CONSUMERS_LOST),
                of(
                        "a worker that is needed dies",
                        "",
                        clinic -> {
                            clinic.rate = 36;
                            clinic.run(7000);
                            clinic.kill(1);
                        },
                        Code.CONSUMERS_LOST),
                of(
                        "max_inflight is too low",
                        "",
                        clinic -> {
                            clinic.rate = 36;
                            clinic.run(7000);
                            clinic.sim.editGroup("max_inflight = 1");
                        },
                        Code.UNDER_CAPACITY),
                of(
                        "a worker hangs",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("prefetch = 2");
                            new TestConsumer(clinic.sim, AWKWARD).subscribe("q", 10);
                            clinic.run(2000);
                        },
                        Code.STUCK_CONSUMER),
                of(
                        "one worker fails",
                        "",
                        clinic -> new SimulatedWorker(
                                        clinic.sim,
                                        "broken",
                                        1,
                                        delivery -> new SimulatedWorker.Result(10, Outcome.RETRY, "no such table"))
                                .start(),
                        Code.STUCK_CONSUMER),
                of(
                        "a wrong filter",
                        "",
                        clinic -> assertThatThrownBy(() -> new TestConsumer(clinic.sim, "w").subscribe("q/other/#", 10))
                                .isInstanceOf(Refusal.class),
                        Code.FILTER_MISMATCH),
                of(
                        "a wrong shared filter",
                        "",
                        clinic -> new TestConsumer(clinic.sim, "w")
                                .subscribe(new QueueAddress.ByShare("q", TopicFilter.parse("t/+")), 10),
                        Code.FILTER_MISMATCH),
                of(
                        "QoS 0",
                        "",
                        clinic -> {
                            SimulatedWorker worker = new SimulatedWorker(
                                    clinic.sim, "careless", 1, delivery -> SimulatedWorker.Result.ack(10));
                            worker.consumer.as(ConsumerProfile.Type.MQTT_QOS0);
                            worker.start();
                        },
                        Code.QOS0_CONSUMER));
    }

    private static List<Situation> ofDownstream() {
        return List.of(
                of(
                        "slow calls",
                        "",
                        clinic -> clinic.work = delivery -> SimulatedWorker.Result.ack(400),
                        Code.SLOW_DOWNSTREAM),
                of(
                        "busy",
                        "",
                        clinic -> clinic.work = delivery -> clinic.sim.random.nextInt(3) > 0
                                ? new SimulatedWorker.Result(50, Outcome.BUSY, "")
                                : SimulatedWorker.Result.ack(50),
                        Code.DOWNSTREAM_SATURATED),
                of(
                        "a sink is told to wait",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("sink = gateway");
                            clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.BUSY, "");
                            clinic.edges = new Edges(
                                    List.of(),
                                    List.of(),
                                    List.of(new Edges.Down("gateway", "HTTP 429", clinic.sim.nowMs())),
                                    Map.of(),
                                    0,
                                    0,
                                    List.of());
                        },
                        Code.SINK_THROTTLED,
                        Code.DOWNSTREAM_SATURATED),
                of(
                        "an outage",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("breaker = false");
                            clinic.work = delivery -> new SimulatedWorker.Result(10, Outcome.RETRY, "HTTP 503");
                        },
                        Code.DOWNSTREAM_FAILING,
                        Code.RETRY_STORM),
                of(
                        "flaky calls",
                        "",
                        clinic -> clinic.work = delivery ->
                                delivery.attempt() == 1 && delivery.stored().offset() % 3 == 0
                                        ? new SimulatedWorker.Result(10, Outcome.RETRY, "connection reset")
                                        : SimulatedWorker.Result.ack(50),
                        Code.RETRY_STORM),
                of(
                        "hopeless retries",
                        "",
                        clinic -> clinic.work = failingEveryTenth(Outcome.RETRY),
                        Code.POISON_MESSAGES,
                        Code.RETRY_STORM),
                of(
                        "rejects",
                        "",
                        clinic -> clinic.work = failingEveryTenth(Outcome.REJECT),
                        Code.POISON_MESSAGES,
                        Code.DEAD_LETTERS_GROWING),
                of(
                        "dead letters age",
                        "",
                        clinic -> {
                            clinic.sim.editGroup("dead_retention = 12s");
                            clinic.work = failingEveryTenth(Outcome.REJECT);
                            clinic.run(1000);
                            clinic.work = delivery -> SimulatedWorker.Result.ack(50);
                            clinic.run(2000);
                        },
                        Code.DATA_EXPIRING));
    }

    private static Function<Delivery, SimulatedWorker.Result> failingEveryTenth(Outcome outcome) {
        return delivery -> delivery.stored().offset() % 10 == 0
                ? new SimulatedWorker.Result(10, outcome, "invalid number")
                : SimulatedWorker.Result.ack(50);
    }

    private static BrokerStats flooded(Map<String, Long> slowedMs, Map<String, Long> bursts) {
        return new BrokerStats(
                0,
                0,
                0,
                0,
                0,
                0,
                0,
                Map.of(),
                Map.of(),
                List.of(),
                List.of(),
                ScheduleTotals.NONE,
                new FloodStats(slowedMs, bursts, 0, 0));
    }

    private static List<Situation> ofClients() {
        List<BrokerStats.Subscribed> bypass = List.of(new BrokerStats.Subscribed(AWKWARD, "$share/old/t/#", "q"));
        List<BrokerStats.Subscribed> all = List.of(new BrokerStats.Subscribed("debugger", "#", ""));
        return List.of(
                of(
                        "a shared id",
                        "",
                        clinic -> clinic.broker = new BrokerStats(
                                0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(AWKWARD, 9L, "roamer", 1L), List.of(), List.of()),
                        Code.CLIENT_ID_CONFLICT),
                of(
                        "a client over its rate",
                        "",
                        clinic -> clinic.broker = flooded(Map.of(AWKWARD, 4000L, "catching-up", 900L), Map.of()),
                        Code.CLIENT_FLOODING),
                of(
                        "a burst that evicts",
                        "limits.max_shard_message_count = 20",
                        clinic -> {
                            clinic.broker = flooded(Map.of(), Map.of("pump-17", 5000L));
                            clinic.sim.publishMany(50);
                        },
                        Code.CLIENT_FLOODING,
                        Code.MESSAGES_DROPPED),
                of(
                        "a burst and a brief wait that harm nobody",
                        "",
                        clinic -> clinic.broker = flooded(Map.of("catching-up", 900L), Map.of("backend", 5000L))),
                of(
                        "abandoned sessions",
                        "",
                        clinic -> clinic.broker = new BrokerStats(
                                0, 100_000, 100_000, 5, 0, 0, 0, Map.of(), Map.of(), List.of(), List.of()),
                        Code.OFFLINE_BACKLOG),
                of(
                        "retained topics",
                        "",
                        clinic -> clinic.broker =
                                new BrokerStats(0, 0, 0, 0, 0, 600_000, 0, Map.of(), Map.of(), List.of(), List.of()),
                        Code.RETAINED_FLOOD),
                of(
                        "scheduled messages that a queue refuses",
                        "",
                        clinic -> clinic.broker =
                                withSchedule(new ScheduleTotals(9, 2, 0, 7, 3, 60_000, AWKWARD, "The queue is full.")),
                        Code.SCHEDULED_OVERDUE),
                of(
                        "scheduled messages that wait for their time, or were refused a moment ago",
                        "",
                        clinic -> clinic.broker = withSchedule(
                                new ScheduleTotals(9_000_000, 0, 0, 9_000_000, 1, 1000, "t/1", "The queue is full."))),
                of(
                        "a subscription to everything",
                        "",
                        clinic -> clinic.broker =
                                new BrokerStats(0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(), List.of(), all),
                        Code.CATCH_ALL_SUBSCRIPTION),
                of(
                        "workers pass the queue by",
                        "",
                        clinic -> {
                            clinic.kill(2);
                            clinic.broker = new BrokerStats(0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(), bypass, List.of());
                        },
                        Code.SUBSCRIPTION_BYPASSES_QUEUE,
                        Code.NO_CONSUMERS,
                        Code.CONSUMERS_LOST));
    }

    private static BrokerStats withSchedule(ScheduleTotals totals) {
        return new BrokerStats(0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(), List.of(), List.of(), totals, FloodStats.NONE);
    }
}
