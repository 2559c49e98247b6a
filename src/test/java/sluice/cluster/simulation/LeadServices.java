package sluice.cluster.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import sluice.cluster.NodeServices;
import sluice.engine.publish.Resend;
import sluice.engine.reconcile.Declarations;
import sluice.engine.state.OriginToken;
import sluice.message.Message;
import sluice.simulation.Simulation;

/** What runs on the owner of the first shard: it applies the config file, and runs a source that resends what fails. */
@SuppressWarnings("FutureReturnValueIgnored")
final class LeadServices {
    /** The queue that has priorities, tenants and a rate limit for each key. Each stored copy has its own key. */
    static final String ORDERED = "b";

    static final long KEY_LIMIT_MS = 8000;

    private static final String ORDERING = """
        b { priority_expression = "hash_to_range(message.payload, 1, 5)", tenant_expression = "message.topic"
            key_expression = "concat([message.payload, '@', message.timestamp])"
                groups.default.key_rate_limit { count = 1, per = 8s } }
        """;

    /** The queue whose partitions are raised. A message's key is its sender and topic, and its dedupe id its name. */
    static final String PARTITIONED = "p";

    private static final String PARTITIONS = """
        p { partitions = %d, dedupe = %s, key_expression = "concat([message.topic, nth(1, tokens(message.payload, '#'))])"
          groups.default { order = per_key, %s } }
        """;

    private static final String QUEUE = "%s { topic_filter = \"%s\", is_lastvalue = false }\n";
    private static final Map<List<String>, Declarations> FILES = new ConcurrentHashMap<>();

    private final class Running implements NodeServices.Lead {
        private final SimulatedNode node;
        private final Executor thread;
        private boolean closed;

        Running(SimulatedNode node) {
            this.node = node;
            thread = node.process.executor("lead");
            // The upstream broker delivers again what the last lead did not acknowledge, which may double it.
            unacked.forEach(message -> message.once = null);
            later(this::reload);
            later(this::takeBatch);
        }

        private void later(Runnable task) {
            node.process.schedule(
                    () -> {
                        if (!closed) {
                            task.run();
                        }
                    },
                    timeline.random.nextInt(500));
        }

        private void reload() {
            List<History.Reader> queues = List.copyOf(declared);
            int wanted = partitions;
            if (!equals(latest) || isInPlace()) {
                later(this::reload);
                return;
            }
            node.engine
                    .declare(fileWith(queues))
                    .whenCompleteAsync(
                            (done, failure) -> {
                                if (failure == null) {
                                    timeline.note("reload: " + queues.size() + " queues");
                                    queues.forEach(queue -> queue.inPlace = true);
                                    if (wanted > partitionsInPlace) {
                                        timeline.note("partitions: " + wanted);
                                        partitionsInPlace = wanted;
                                    }
                                } else {
                                    Invariant.refusalIn(failure);
                                }
                                later(this::reload);
                            },
                            thread);
        }

        private void takeBatch() {
            if (!equals(latest)) {
                later(this::takeBatch);
                return;
            }
            for (int more = timeline.random.nextInt(3); producing && unacked.size() < 3 && more > 0; more--) {
                unacked.add(history.send("source", Invariant.A_RESEND_IS_STORED_ONCE));
            }
            List<History.Sent> batch = List.copyOf(unacked);
            send(
                    batch,
                    new OriginToken("source", timeline.random.nextLong()),
                    IntStream.range(0, batch.size()).boxed().toList());
        }

        private void send(List<History.Sent> batch, OriginToken token, List<Integer> numbers) {
            if (numbers.isEmpty()) {
                later(this::takeBatch);
                return;
            }
            List<Message> messages = numbers.stream()
                    .map(number -> batch.get(number).message(1, null))
                    .toList();
            node.engine
                    .publisher()
                    .publish(messages, new Resend(token, numbers))
                    .thenAcceptAsync(
                            results -> {
                                List<Integer> failed = new ArrayList<>();
                                for (int i = 0; i < numbers.size(); i++) {
                                    if (results.get(i).problem() == null) {
                                        history.acked(batch.get(numbers.get(i)));
                                        unacked.remove(batch.get(numbers.get(i)));
                                    } else {
                                        Invariant.checkReason(
                                                results.get(i).problem().reason());
                                        failed.add(numbers.get(i));
                                    }
                                }
                                later(() -> send(batch, token, failed));
                            },
                            thread);
        }

        @Override
        public void close() {
            closed = true;
            running.remove(this);
            // A node that was frozen can start as the lead after its successor. When it stops, the successor connects
            // again.
            if (equals(latest) && !running.isEmpty()) {
                latest = running.get(running.size() - 1);
                unacked.forEach(message -> message.once = null);
            }
        }
    }

    /** The queues in the config file. Adding one asks for a reload. */
    final List<History.Reader> declared = new ArrayList<>();

    boolean producing = true;

    /** Raising it asks for a reload. */
    int partitions = 1;

    boolean dedupes;
    String limits = "";
    private int partitionsInPlace = 1;

    private final Timeline timeline;
    private final History history;
    private final List<History.Sent> unacked = new ArrayList<>();
    private final List<Running> running = new ArrayList<>();
    private Running latest;

    LeadServices(Timeline timeline, History history) {
        this.timeline = timeline;
        this.history = history;
    }

    NodeServices.Lead start(SimulatedNode node) {
        latest = new Running(node);
        running.removeIf(each -> !each.node.process.isAlive());
        running.add(latest);
        return latest;
    }

    boolean isDone() {
        return unacked.isEmpty() && isInPlace();
    }

    private boolean isInPlace() {
        return partitions == partitionsInPlace && declared.stream().allMatch(queue -> queue.inPlace);
    }

    private Declarations fileWith(List<History.Reader> queues) {
        return FILES.computeIfAbsent(
                queues.stream()
                        .map(queue -> QUEUE.formatted(queue.name, queue.filter)
                                + (queue.name.equals(ORDERED) ? ORDERING : "")
                                + (queue.name.equals(PARTITIONED)
                                        ? PARTITIONS.formatted(
                                                partitions,
                                                dedupes ? "{ id_expression = message.payload }" : "false",
                                                limits)
                                        : ""))
                        .toList(),
                lines -> new Declarations(Simulation.json(""), Simulation.json(String.join("", lines)), Set.of()));
    }
}
