package sluice.insight.trend;

import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import sluice.queue.group.Activity;
import sluice.queue.progress.Totals;

/** Successive readings of a group, at least one, and what happened from the first to the last. */
public record Stretch(List<Reading> readings) {
    /** Rates within this share of each other are the same rate. */
    private static final double STEADY = 0.15;

    public Reading first() {
        return readings.get(0);
    }

    public Reading last() {
        return readings.get(readings.size() - 1);
    }

    public long ms() {
        return last().atMs() - first().atMs();
    }

    public long total(ToLongFunction<Totals> counter) {
        return counter.applyAsLong(last().totals()) - counter.applyAsLong(first().totals());
    }

    public long count(ToLongFunction<Activity.Counts> counter) {
        return counter.applyAsLong(last().activity()) - counter.applyAsLong(first().activity());
    }

    public double perSecond(long count) {
        return ms() == 0 ? 0 : count * 1000.0 / ms();
    }

    public long arrivals() {
        return total(Totals::enqueued);
    }

    public long handled() {
        return last().handled() - first().handled();
    }

    public long answers() {
        return count(Activity.Counts::answers);
    }

    public double inRate() {
        return perSecond(arrivals());
    }

    public double outRate() {
        return perSecond(handled());
    }

    public double gap() {
        return perSecond(arrivals() - handled());
    }

    /** The mean from delivery to outcome, waiting in a consumer's buffer included; 0 without answers. */
    public double latencyMs() {
        return share(count(Activity.Counts::latencySumMs), answers());
    }

    /** The share of calls that asked for a retry or timed out. */
    public double failureShare() {
        return share(count(Activity.Counts::firstFailures) + count(Activity.Counts::repeatFailures), calls());
    }

    /** The same among first attempts, which tells of the downstream and not of a few bad messages. */
    public double firstFailureShare() {
        return share(count(Activity.Counts::firstFailures), calls() - count(Activity.Counts::retryAnswers));
    }

    /** Failures often come back sooner than successes, so while more and more is in flight, that counts too. */
    private long calls() {
        return Math.max(answers(), count(Activity.Counts::deliveries) - count(Activity.Counts::busies));
    }

    public double repeatFailureShare() {
        return share(count(Activity.Counts::repeatFailures), count(Activity.Counts::retryAnswers));
    }

    /** The share of the messages that reached the deadline which were done by then; null if none reached it. */
    public @Nullable Double onTime() {
        long due = count(Activity.Counts::due);
        return due == 0 ? null : 1 - share(count(Activity.Counts::late), due);
    }

    public static double share(long part, long whole) {
        return whole == 0 ? 0 : (double) part / whole;
    }

    public boolean pressed() {
        return ms() > 0 && readings.stream().filter(Reading::pressed).count() >= 0.8 * readings.size();
    }

    /** Messages a second for one consumer: measured if they were pressed, else a lower bound. 0 if unknown. */
    public double capacity() {
        double consumers =
                readings.stream().mapToInt(Reading::consumers).average().orElse(0);
        double measured = consumers == 0 ? 0 : perSecond(answers()) / consumers;
        return pressed() && measured > 0 ? measured : Math.max(measured, median(Reading::capacity));
    }

    /** The most that a consumer has shown, by its rate or by its latencies. */
    public double bestCapacity() {
        return Math.max(capacity(), median(Reading::capacity));
    }

    public double serviceMs() {
        return median(Reading::serviceMs);
    }

    /** 0 if buffers hid it throughout. */
    double seenServiceMs() {
        return median(reading -> reading.serviceSeen() ? reading.serviceMs() : 0);
    }

    private double median(ToDoubleFunction<Reading> figure) {
        double[] known = readings.stream()
                .mapToDouble(figure)
                .filter(value -> value > 0)
                .sorted()
                .toArray();
        return known.length == 0 ? 0 : known[known.length / 2];
    }

    Stretch part(int from, int to) {
        return new Stretch(readings.subList(from, to + 1));
    }

    Stretch from(int index) {
        return part(index, readings.size() - 1);
    }

    /** The shortest ending that lasts this long, or all of it. */
    public Stretch ending(long lengthMs) {
        int from = readings.size() - 1;
        while (from > 0 && last().atMs() - readings.get(from).atMs() < lengthMs) {
            from--;
        }
        return from(from);
    }

    /** The readings from this time on, and at least the last. */
    Stretch since(long timeMs) {
        return endingWhile(reading -> reading.atMs() >= timeMs);
    }

    /** The longest ending in which every reading but perhaps the last is like this. */
    public Stretch endingWhile(Predicate<Reading> holds) {
        int from = readings.size() - 1;
        while (from > 0 && holds.test(readings.get(from - 1))) {
            from--;
        }
        return from(from);
    }

    /** Extends an ending backwards for as long as the rates and the number of consumers were the same. */
    Stretch steadyFrom(Stretch ending) {
        int from = readings.size() - ending.readings.size();
        while (from > 0 && from(from).resembles(part(from - 1, from))) {
            from--;
        }
        // The step at the edge may hold the beginning of the change.
        return from(from == 0 ? 0 : Math.min(from + 1, readings.size() - ending.readings.size()));
    }

    private boolean resembles(Stretch step) {
        return step.first().consumers() == last().consumers()
                && near(step.arrivals(), inRate() * step.ms() / 1000)
                && near(step.handled(), outRate() * step.ms() / 1000);
    }

    private static boolean near(long count, double expected) {
        return Math.abs(count - expected) <= STEADY * expected + 3 * Math.sqrt(expected) + 1;
    }
}
