package sluice.cluster.simulation;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import sluice.engine.runtime.Scheduler;
import sluice.setting.Units;
import sluice.store.StoreException;

/** The threads of one process, as events on the timeline. None runs while it is frozen, or after it has been killed. */
final class SimulatedProcess implements Scheduler {
    /** Runs tasks in order, each after a latency. It stands for a thread's queue, or for one direction of a socket. */
    final class Pipe implements Executor {
        private final Deque<Runnable> tasks = new ArrayDeque<>();
        private long stalledUntilMs;

        @Override
        public void execute(Runnable task) {
            tasks.add(task);
            schedule(this::runOldest, timeline.latencyMs());
        }

        private void runOldest() {
            if (timeline.nowMs() < stalledUntilMs) {
                schedule(this::runOldest, stalledUntilMs - timeline.nowMs());
            } else {
                tasks.remove().run();
            }
        }

        void stall(long ms) {
            stalledUntilMs = timeline.nowMs() + ms;
        }
    }

    private final class SimulatedLoop implements Loop {
        private final DutyCycle cycle;
        private final CompletableFuture<Void> done = new CompletableFuture<>();
        private long dueMs = Units.INFINITE;
        private long blockedUntilMs;

        SimulatedLoop(DutyCycle cycle) {
            this.cycle = cycle;
        }

        @Override
        public void wake() {
            stepIn(0);
        }

        private void stepIn(long ms) {
            long atMs = Math.max(blockedUntilMs, timeline.nowMs() + ms) + timeline.latencyMs();
            if (atMs < dueMs) {
                dueMs = atMs;
                schedule(() -> step(atMs), atMs - timeline.nowMs());
            }
        }

        private void step(long atMs) {
            if (atMs != dueMs || done.isDone()) {
                return;
            }
            dueMs = Units.INFINITE;
            blockedMs = 0;
            long restMs = cycle.step();
            blockedUntilMs = timeline.nowMs() + blockedMs;
            if (restMs == DutyCycle.DONE) {
                done.complete(null);
            } else if (restMs != Units.INFINITE) {
                stepIn(restMs);
            }
        }

        @Override
        public CompletableFuture<Void> done() {
            return done;
        }
    }

    private final Timeline timeline;
    private final Consumer<StoreException> onStoreFailure;
    private boolean alive = true;
    private long frozenUntilMs;
    private long blockedMs;

    /** @param onStoreFailure hears of a failure that ends a thread, and so would end a real process */
    SimulatedProcess(Timeline timeline, Consumer<StoreException> onStoreFailure) {
        this.timeline = timeline;
        this.onStoreFailure = onStoreFailure;
    }

    boolean isAlive() {
        return alive;
    }

    boolean isRunning() {
        return alive && timeline.nowMs() >= frozenUntilMs;
    }

    void kill() {
        alive = false;
    }

    void freeze(long ms) {
        frozenUntilMs = timeline.nowMs() + ms;
    }

    /** The loop that is stepping has made a call that blocks, so its next step is that much later. */
    void block(long ms) {
        blockedMs += ms;
    }

    @Override
    public Loop start(String name, DutyCycle cycle) {
        Loop loop = new SimulatedLoop(cycle);
        loop.wake();
        return loop;
    }

    @Override
    public Pipe executor(String name) {
        return new Pipe();
    }

    @Override
    public void schedule(Runnable task, long delayMs) {
        timeline.after(delayMs, () -> {
            if (isRunning()) {
                try {
                    task.run();
                } catch (StoreException e) {
                    onStoreFailure.accept(e);
                }
            } else if (alive) {
                schedule(task, frozenUntilMs - timeline.nowMs() + timeline.latencyMs());
            }
        });
    }

    @Override
    public long nanoTime() {
        return TimeUnit.MILLISECONDS.toNanos(timeline.nowMs());
    }

    @Override
    public RandomGenerator random() {
        return timeline.random.split();
    }

    @Override
    public LongSupplier secrets() {
        RandomGenerator random = random();
        return () -> {
            long secret = random.nextLong();
            timeline.onSecret.accept(secret);
            return secret;
        };
    }
}
