package sluice.cluster.simulation;

import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;

/** The clock, the random numbers and the pending events of one run. Everything happens on the caller's thread. */
final class Timeline {
    private record Event(long atMs, long number, Runnable task) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return atMs != other.atMs ? Long.compare(atMs, other.atMs) : Long.compare(number, other.number);
        }
    }

    final SplittableRandom random;
    final InstantSource clock = () -> Instant.ofEpochMilli(1_800_000_000_000L + nowMs());

    /** The faults and what clients saw, in order. */
    final List<String> trace = new ArrayList<>();

    /** A delivery's receipt holds a secret, which is drawn at the moment when the message is handed out. */
    LongConsumer onSecret = secret -> {};

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long nowMs;
    private long scheduled;

    Timeline(long seed) {
        random = new SplittableRandom(seed);
    }

    long nowMs() {
        return nowMs;
    }

    long events() {
        return scheduled;
    }

    void note(String what) {
        trace.add(nowMs + " " + what);
    }

    void after(long delayMs, Runnable task) {
        events.add(new Event(nowMs + delayMs, scheduled++, task));
    }

    /** Runs a task again and again, with pauses of up to that long. */
    void repeat(int maxPauseMs, Runnable task) {
        after(1 + random.nextInt(maxPauseMs), () -> {
            task.run();
            repeat(maxPauseMs, task);
        });
    }

    /** How long a thread or a packet is held up: mostly a moment, and now and then long enough to be overtaken. */
    long latencyMs() {
        return random.nextInt(chance(0.03) ? 60 : 4);
    }

    boolean chance(double probability) {
        return random.nextDouble() < probability;
    }

    <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void runFor(long ms) {
        long untilMs = nowMs + ms;
        while (!events.isEmpty() && events.element().atMs() <= untilMs) {
            Event next = events.remove();
            nowMs = next.atMs();
            next.task().run();
        }
        nowMs = untilMs;
    }

    /** Returns whether the condition came true in time. */
    boolean runUntil(long mostMs, BooleanSupplier condition) {
        for (long untilMs = nowMs + mostMs; nowMs < untilMs; runFor(250)) {
            if (condition.getAsBoolean()) {
                return true;
            }
        }
        return false;
    }
}
