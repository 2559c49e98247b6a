package sluice.insight;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import sluice.queue.delivery.Delivery;
import sluice.queue.delivery.Outcome;
import sluice.simulation.SimulatedWorker;
import sluice.simulation.Simulation;

/** One group at work, drawn at random, and the knobs that incidents turn. */
final class Ward {
    enum Staff {
        SUBSCRIBERS,
        PULLERS,
        SINK
    }

    enum Pace {
        BRISK(1, 2, 100, 300),
        USUAL(3, 10, 60, 160),
        MODEST(8, 15, 12, 30),
        TRICKLE(60, 60, 2, 5);

        private final int leastWindowSeconds;
        private final int mostWindowSeconds;
        private final double leastCapacity;
        private final double mostCapacity;

        Pace(int leastWindowSeconds, int mostWindowSeconds, double leastCapacity, double mostCapacity) {
            this.leastWindowSeconds = leastWindowSeconds;
            this.mostWindowSeconds = mostWindowSeconds;
            this.leastCapacity = leastCapacity;
            this.mostCapacity = mostCapacity;
        }
    }

    enum Traffic {
        EVEN,
        RANDOM,
        CLUMPED
    }

    final Clinic clinic;
    final Staff staff;
    final long windowMs;
    final int workers;
    int threads;
    double serviceMs;
    int downstreamSlots = Integer.MAX_VALUE;
    /** What the downstream answers at once when its slots are taken; null if it makes calls wait. */
    SimulatedWorker.Result refusal;

    /** The power of the overload by which calls slow; above 1, throughput falls. */
    double crowding = 1;

    UnaryOperator<SimulatedWorker.Result> everyWorker = result -> result;
    /** What becomes of the first two workers' results. */
    UnaryOperator<SimulatedWorker.Result> oddWorkers = result -> result;

    String slowTopic;
    double slowTopicMs;
    int poisonEvery;
    Outcome poisonOutcome = Outcome.RETRY;

    /** The calls that the downstream turned away, or got during an outage. */
    long failedCalls;

    /** Draws the course of a scenario, which is thus the same whatever the server does. */
    private final SplittableRandom script;

    private final Pace pace;
    private final Traffic traffic;
    private final List<Puller> pullers = new ArrayList<>();
    private final int pullMax;
    private final boolean settlesTogether;
    private final boolean longTail;
    private final double spread;
    private double failureShare;
    private String error = "connection reset";
    private int calls;

    Ward(long seed, List<Staff> choices, int leastWorkers) {
        SplittableRandom random = new SplittableRandom(seed);
        script = new SplittableRandom(31 * seed + 7);
        staff = choices.get(random.nextInt(choices.size()));
        pace = Pace.values()[random.nextInt(Pace.values().length)];
        traffic = Traffic.values()[random.nextInt(Traffic.values().length)];
        windowMs = 1000L * random.nextInt(pace.leastWindowSeconds, pace.mostWindowSeconds + 1);
        clinic = new Clinic(
                random.nextLong(), windowMs + "ms", "", "rules.lag_growing.growing_for = " + windowMs / 2 + "ms");
        workers = random.nextInt(leastWorkers, 7);
        threads = staff == Staff.PULLERS ? 1 : random.nextInt(1, 6);
        serviceMs = Math.max(
                10,
                Math.min(windowMs / 25.0, 1000.0 * workers * threads / between(pace.leastCapacity, pace.mostCapacity)));
        pullMax = random.nextBoolean() ? 1 : random.nextInt(2, 6);
        settlesTogether = random.nextBoolean();
        longTail = random.nextInt(4) == 0;
        spread = between(0, 0.9);
        failureShare = random.nextBoolean() ? 0 : between(0, 0.01);
        clinic.randomArrivals = traffic == Traffic.RANDOM;
        clinic.clumpMs = traffic == Traffic.CLUMPED ? (long) (windowMs * between(0.03, 0.2)) : 0;
        clinic.rate = capacity() * between(leastWorkers > 1 ? 0.55 : 0.3, 0.75);
        clinic.work = delivery -> everyWorker.apply(work(delivery));
        if (random.nextInt(4) == 0) {
            clinic.sim.createGroup("name = audit");
            SimulatedWorker auditor =
                    new SimulatedWorker(clinic.sim, "auditor", 1000, delivery -> SimulatedWorker.Result.ack(10));
            auditor.consumer.subscribe("q@audit", 65_535);
        }
        if (staff == Staff.SINK) {
            clinic.attachSink("max_inflight = " + workers * threads);
        } else {
            hire(workers);
        }
    }

    private SimulatedWorker.Result work(Delivery delivery) {
        boolean turnedAway = refusal != null && calls >= downstreamSlots;
        failedCalls += turnedAway || failureShare >= 0.5 ? 1 : 0;
        if (turnedAway) {
            return refusal;
        }
        double meanMs = (delivery.stored().message().topic().equals(slowTopic) ? slowTopicMs : serviceMs)
                * Math.pow(Math.max(1, (double) ++calls / downstreamSlots), crowding);
        long tookMs = longTail
                ? clinic.about(meanMs * (0.4 + 0.6 * clinic.sim.random.nextExponential()), 0)
                : clinic.about(meanMs, spread);
        clinic.sim.after(tookMs, () -> calls--);
        if (poisonEvery > 0 && Clinic.number(delivery) % poisonEvery == 0) {
            return new SimulatedWorker.Result(tookMs, poisonOutcome, "cannot parse field " + Clinic.number(delivery));
        }
        return clinic.sim.random.nextDouble() < failureShare
                ? new SimulatedWorker.Result(tookMs, Outcome.RETRY, error)
                : SimulatedWorker.Result.ack(tookMs);
    }

    void hire(int count) {
        for (int i = 0; i < count; i++) {
            Function<Delivery, SimulatedWorker.Result> work = clinic.workers.size() + pullers.size() < 2
                    ? delivery -> oddWorkers.apply(clinic.work.apply(delivery))
                    : clinic.work;
            if (staff == Staff.SUBSCRIBERS) {
                clinic.hire(threads, work);
            } else {
                pullers.add(new Puller(
                        clinic.sim, "puller-" + clinic.sim.random.nextInt(1_000_000), pullMax, settlesTogether, work));
            }
        }
    }

    /** The same capacity from more threads that each take longer. */
    void rehire(int moreThreads) {
        lose(workers);
        serviceMs = serviceMs * moreThreads / threads;
        threads = moreThreads;
        hire(workers);
    }

    void hang(int count) {
        clinic.workers.subList(0, count).forEach(worker -> worker.consumer.handling(delivery -> {}));
    }

    void slowOddWorkers(int factor) {
        oddWorkers = result -> new SimulatedWorker.Result(factor * result.tookMs(), result.outcome(), result.reason());
    }

    void edit(String groupSettings) {
        clinic.sim.editGroup(groupSettings);
    }

    /** A window of health, a window of trouble, and half a window since the cure. */
    void spell(Runnable trouble, Runnable cure) {
        run(1);
        trouble.run();
        run(1);
        cure.run();
        run(0.5);
    }

    void drainAfter(Consumer<Ward> past) {
        past.accept(this);
        for (int i = 0;
                i < 30
                        && clinic.study().group().ready()
                                        + clinic.study().group().retrying()
                                > 0;
                i++) {
            run(0.5);
        }
    }

    void run(double windows) {
        clinic.run((long) (windows * Math.max(2000, windowMs)) / 10 * 10);
    }

    void lose(int count) {
        if (staff == Staff.SUBSCRIBERS) {
            clinic.kill(count);
            return;
        }
        for (int i = 0; i < count; i++) {
            pullers.remove(0).stop();
        }
    }

    /** Leaves too few for the arrivals. */
    void loseMost() {
        lose(workers - Math.max(1, (int) (workers * load() / 1.5)));
    }

    void fail(double share, String reason) {
        failureShare = share;
        error = reason;
    }

    void overload(double least, double most) {
        clinic.rate = capacity() * between(least, most);
    }

    void slowDown(double least, double most) {
        serviceMs *= between(least, most) / load();
    }

    void limitRate(double perSecond) {
        edit("rate_limit.rate = " + perSecond);
    }

    /** Every message has a key of its own, but for this share. */
    void shareKey(double share) {
        clinic.messages = number -> Simulation.message(
                "app", "t/1", Long.toString(number), clinic.sim.random.nextDouble() < share ? "hot" : "k" + number);
    }

    void after(double windows, Runnable action) {
        clinic.sim.after((long) (windows * unitMs()) / 10 * 10, action);
    }

    double between(double low, double high) {
        return script.nextDouble(low, high);
    }

    double capacity() {
        return 1000 * workers * threads / serviceMs;
    }

    /** The doctor's window, or the least time in which a trend can show. */
    long unitMs() {
        return Math.max(2000, windowMs);
    }

    double load() {
        return clinic.rate / capacity();
    }

    @Override
    public String toString() {
        return "%s %dx%d%s, %s %s, window %d ms"
                .formatted(
                        staff,
                        workers,
                        threads,
                        staff == Staff.PULLERS ? " of " + pullMax + (settlesTogether ? " together" : "") : "",
                        pace,
                        traffic,
                        windowMs);
    }
}
