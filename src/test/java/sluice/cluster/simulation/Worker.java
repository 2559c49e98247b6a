package sluice.cluster.simulation;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.engine.consume.Consumers;
import sluice.mqtt.connection.Connection;
import sluice.queue.QueueAddress;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Settlement;

/** Reads a queue's default group, and acknowledges everything. */
@SuppressWarnings("FutureReturnValueIgnored")
final class Worker extends SimulatedClient {
    private final History.Reader queue;

    /** Offsets of different parts cannot be compared, so there a message's place is the order in which it first came. */
    private final Map<List<Long>, Long> places = new HashMap<>();

    Worker(SimulatedCluster cluster, History.Reader queue) {
        super("worker-" + queue.name, cluster);
        this.queue = queue;
    }

    @Override
    void connected(Connection opened) {
        subscribe(opened, id, queue.name, each -> {
            long offset = each.stored().offset();
            queue.got(
                    queue.name.equals(LeadServices.PARTITIONED)
                            ? places.computeIfAbsent(
                                    List.of((long) each.id().queueId(), offset), first -> (long) places.size())
                            : offset,
                    each.stored().message());
            if (queue.name.equals(LeadServices.ORDERED) && each.attempt() == 1) {
                queue.gotFirstAttempt(requireNonNull(each.stored().key()));
            }
        });
    }

    static void subscribe(Connection opened, String id, String queue, java.util.function.Consumer<Delivery> reader) {
        Consumers consumers = opened.node.engine.consumers();
        Consumer consumer = new Consumer() {
            @Override
            public void deliver(List<Delivery> deliveries) {
                opened.receive(() -> {
                    consumers.written(
                            this,
                            deliveries.get(0).receipt().queueId(),
                            deliveries.stream()
                                    .mapToLong(each -> each.memoryBytes(false))
                                    .sum());
                    deliveries.forEach(reader);
                    Runnable ack = () -> consumers.report(deliveries.stream()
                            .map(each -> Settlement.ack(each.receipt()))
                            .toList());
                    Timeline timeline = opened.timeline();
                    // Now and then it is slow, so that a raise of the partitions meets a backlog.
                    if (queue.equals(LeadServices.PARTITIONED) && timeline.chance(0.15)) {
                        timeline.after(timeline.random.nextInt(3000), () -> opened.receive(ack));
                    } else {
                        ack.run();
                    }
                });
            }

            @Override
            public void dropped(String reason) {
                opened.thread.execute(() -> opened.dropped(reason));
            }

            /** The engine walks a hash table of consumers, whose order must follow from the seed. */
            @Override
            public int hashCode() {
                return id.hashCode();
            }

            @Override
            public boolean equals(Object other) {
                return this == other;
            }
        };
        ConsumerProfile profile = new ConsumerProfile(id, "", ConsumerProfile.Type.MQTT, 16, ConsumerProfile.UNLIMITED);
        opened.then(
                consumers.subscribe(consumer, QueueAddress.ByName.parse(queue), profile, filter -> true), done -> {});
        opened.closed.thenRun(() -> consumers.unsubscribe(consumer, false));
    }
}
