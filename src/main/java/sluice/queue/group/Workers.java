package sluice.queue.group;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import sluice.memory.Account;
import sluice.queue.delivery.Consumer;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Refusal;

/** A group's consumers, and whose turn it is under the queue's dispatch strategy. */
final class Workers {
    private static final int MAX_PULLERS = 10_000;

    private final Map<Consumer, Worker> attached = new HashMap<>();
    private final Map<String, Worker> pullers = new HashMap<>();
    private final Set<Worker> all = new LinkedHashSet<>();
    private final PriorityQueue<Worker> open = new PriorityQueue<>(
            Comparator.<Worker>comparingDouble(worker -> worker.rank).thenComparingLong(worker -> worker.lastServed));
    private final RandomGenerator random;
    private QueueSpec.Strategy strategy = QueueSpec.Strategy.RANDOM;
    private long served;

    Workers(RandomGenerator random) {
        this.random = random;
    }

    Collection<Worker> all() {
        return all;
    }

    void setStrategy(QueueSpec.Strategy strategy) {
        this.strategy = strategy;
    }

    @Nullable
    Worker of(Consumer consumer) {
        return attached.get(consumer);
    }

    void attach(Consumer consumer, ConsumerProfile profile, Account memory, int firstWindow, long nowMs) {
        Worker worker = new Worker(profile, consumer, memory, firstWindow, nowMs);
        attached.put(consumer, worker);
        all.add(worker);
    }

    Worker puller(String name, String address, long nowMs) {
        Worker puller = pullers.get(name);
        if (puller == null) {
            if (pullers.size() >= MAX_PULLERS) {
                throw new Refusal(
                        Refusal.Code.TOO_MANY_REQUESTS,
                        "The group already has " + MAX_PULLERS
                                + " pullers. Give each worker one consumer name and keep it.");
            }
            puller = new Worker(
                    new ConsumerProfile(
                            name,
                            address,
                            ConsumerProfile.Type.PULL,
                            GroupSpec.MAX_INFLIGHT,
                            ConsumerProfile.UNLIMITED),
                    null,
                    null,
                    Worker.FIRST_WINDOW,
                    nowMs);
            pullers.put(name, puller);
            all.add(puller);
        }
        puller.lastHeardMs = nowMs;
        puller.stuck = false;
        return puller;
    }

    void remove(Worker worker) {
        all.remove(worker);
        if (worker.consumer == null) {
            pullers.remove(worker.profile.name());
        } else {
            attached.remove(worker.consumer);
        }
    }

    /** Lines up those that can take a message. A stuck one is tried only if it owes nothing and all are stuck. */
    void beginRound(GroupSpec spec, long nowMs) {
        open.clear();
        boolean allStuck = true;
        for (Worker worker : all) {
            allStuck &= worker.stuck;
        }
        for (Worker worker : all) {
            if (worker.hasRoom(spec, nowMs) && (allStuck || !worker.stuck)) {
                worker.rank = 0;
                lineUp(worker);
            }
        }
    }

    boolean anyOpen() {
        return !open.isEmpty();
    }

    boolean anyOpen(Predicate<Worker> suits) {
        return open.stream().anyMatch(suits);
    }

    /** Takes the next in line that suits; null if none does. */
    @Nullable
    Worker take(Predicate<Worker> suits) {
        if (open.isEmpty() || suits.test(open.element())) {
            return open.poll();
        }
        Worker found = open.stream().filter(suits).min(open.comparator()).orElse(null);
        open.remove(found);
        return found;
    }

    /** Takes the least loaded consumer out of the line, so that it runs empty. */
    void drainOne() {
        all.stream()
                .filter(worker -> !worker.stuck && !worker.benched)
                .min(Comparator.comparingInt(worker -> worker.unsettled))
                .ifPresent(open::remove);
    }

    /** Puts a worker that was taken back in line, if it still has room. */
    void served(Worker worker, GroupSpec spec, long nowMs) {
        worker.lastServed = ++served;
        if (worker.hasRoom(spec, nowMs)) {
            lineUp(worker);
        }
    }

    private void lineUp(Worker worker) {
        worker.rank = switch (strategy) {
            // Exponential waits have no memory, so each message is equally likely to go to any of them.
            case RANDOM -> worker.rank + random.nextExponential();
            case ROUND_ROBIN -> 0;
            case LEAST_INFLIGHT -> worker.unsettled;
        };
        open.add(worker);
    }
}
