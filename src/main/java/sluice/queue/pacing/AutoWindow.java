package sluice.queue.pacing;

import org.jspecify.annotations.Nullable;

/**
 * Finds how many messages to keep unsettled: the knee, beyond which throughput stops rising, plus some spare work.
 *
 * <p>Latency alone cannot tell a queue in the consumer's buffer from a downstream that has become slow, so the knee is
 * found by experiment. Each trial holds one window, measures the mean latency, and takes throughput as window over
 * latency. Most trials hold the usual window; now and then one tries more or less, and a change that pays is kept and
 * pursued. A trial in which the window was not the limit teaches nothing.
 */
public final class AutoWindow {
    private enum Trial {
        FIRST,
        USUAL,
        MORE,
        LESS
    }

    /** A trial of a wider window that did not pay. The rates are messages a second. */
    public record Ceiling(int window, double rate, int triedWindow, double triedRate) {
        public Ceiling plus(Ceiling other) {
            return new Ceiling(
                    window + other.window,
                    rate + other.rate,
                    triedWindow + other.triedWindow,
                    triedRate + other.triedRate);
        }
    }

    private static final double SMALL_STEP = 1.25;
    private static final double BIG_STEP = 2;
    private static final double FAST_STEP = 8;

    /** More is kept if it brought this share of the gain that idle capacity would have given. */
    private static final double WORTHWHILE = 0.35;

    private static final double HARMLESS = 0.95;
    private static final int MAX_REST_TRIALS = 8;
    private static final int MIN_SAMPLES = 8;
    private static final int AMPLE_SAMPLES = 256;
    private static final long MIN_TRIAL_MS = 20;

    /** Spare work is withheld for a while if giving it cut throughput to this share, at a latency that is no noise. */
    private static final double COLLAPSE = 0.7;

    private static final long COLLAPSE_MIN_LATENCY_MS = 50;
    private static final long NO_SPARE_FOR_MS = 600_000;

    private final int unit;
    private final int max;
    private long spareMs;
    private long noSpareUntilMs;

    private double knee;
    private double usualPerMs;
    private double usualLatencyMs;
    private double fastestMs = Double.MAX_VALUE;
    private int rest;
    private int nextRest = 1;
    private boolean tryLessNext;
    private @Nullable Ceiling ceiling;

    private Trial trial = Trial.FIRST;
    private int window;
    private int usualWindow;
    private long sent;
    private long firstSteadySend;
    private long measuringSinceMs = -1;
    private int samples;
    private int successes;
    private double latencySumMs;
    private int fullRounds;

    /** @param unit the window is a multiple of this: a sink's batch, else 1 */
    public AutoWindow(int initial, int unit, int max) {
        this.unit = unit;
        this.max = max;
        window = Math.min(initial, max);
        knee = window;
    }

    public int window() {
        return window;
    }

    /** How many messages the consumer seems to work on at once. */
    public double knee() {
        return knee;
    }

    /** The widest trial that did not pay; null if one as wide has paid since, throughput has doubled, or the window is no longer the limit. */
    public @Nullable Ceiling ceiling() {
        return ceiling;
    }

    /** How much work to keep waiting in the consumer's buffer; none until this is called. */
    public void setSpareMs(long wantedMs, long nowMs) {
        spareMs = nowMs < noSpareUntilMs ? 0 : wantedMs;
    }

    /** Returns the delivery's number, to be given back when it is settled. */
    public long sent(long nowMs) {
        if (trial == Trial.FIRST && measuringSinceMs < 0) {
            measuringSinceMs = nowMs;
        }
        return sent++;
    }

    /** Told after each round of dispatch whether this window is what stopped it. */
    public void roundEnded(boolean full) {
        if (measuringSinceMs >= 0) {
            fullRounds += full ? 1 : -1;
        }
    }

    public void settled(long number, boolean success, long latencyMs, int unsettled, long nowMs) {
        if (success) {
            fastestMs = Math.min(fastestMs, (double) latencyMs);
        }
        if (measuringSinceMs < 0) {
            measuringSinceMs = number >= firstSteadySend ? nowMs : -1;
            return;
        }
        samples++;
        successes += success ? 1 : 0;
        latencySumMs += Math.max(0.5, (double) latencyMs);
        long elapsedMs = nowMs - measuringSinceMs;
        double meanMs = latencySumMs / samples;
        boolean enough = samples >= MIN_SAMPLES * unit && elapsedMs >= MIN_TRIAL_MS;
        if (trial == Trial.FIRST
                ? enough && elapsedMs >= 2 * fastestMs
                : enough && (elapsedMs >= meanMs || samples >= AMPLE_SAMPLES * unit)) {
            conclude(meanMs, elapsedMs, nowMs);
            measuringSinceMs = -1;
            firstSteadySend = sent + Math.max(0, window - unsettled);
            samples = 0;
            successes = 0;
            latencySumMs = 0;
            fullRounds = 0;
        }
    }

    private void conclude(double meanMs, long elapsedMs, long nowMs) {
        if (fullRounds < 0) {
            ceiling = null;
            if (trial == Trial.MORE || trial == Trial.LESS) {
                holdUsual();
            }
            return;
        }
        double perMs = (double) window * successes / samples / meanMs;
        if (trial == Trial.USUAL && spareMs > 0 && collapsed(perMs, meanMs)) {
            // The consumer has the threads to start its spare work too, and that swamps its downstream.
            spareMs = 0;
            noSpareUntilMs = nowMs + NO_SPARE_FOR_MS;
            knee = Math.min(knee, usualWindow);
            holdUsual();
            return;
        }
        switch (trial) {
            case FIRST -> {
                usualWindow = window;
                usualLatencyMs = meanMs;
                usualPerMs = (double) successes / elapsedMs;
                knee = Math.max(unit, Math.min(window, BIG_STEP * usualPerMs * fastestMs));
                holdUsual();
            }
            case USUAL -> {
                adopt(perMs, meanMs);
                if (rest-- > 0) {
                    holdUsual();
                } else if (tryLessNext && knee > unit && knee > perMs * spareMs) {
                    tryLess();
                } else {
                    tryMore(nextRest == 1 ? BIG_STEP : SMALL_STEP);
                }
            }
            case MORE -> {
                boolean paid = window > usualWindow
                        && perMs > usualPerMs * (1 + WORTHWHILE * (window - usualWindow) / usualWindow);
                if (window > usualWindow && (ceiling == null || window >= ceiling.triedWindow())) {
                    ceiling = paid ? null : new Ceiling(usualWindow, 1000 * usualPerMs, window, 1000 * perMs);
                }
                if (paid) {
                    knee = Math.min(window, Math.max(knee, perMs * usualLatencyMs));
                    adopt(perMs, meanMs);
                    nextRest = 2;
                    tryMore(BIG_STEP);
                } else {
                    giveUp();
                }
            }
            case LESS -> {
                if (perMs >= usualPerMs * HARMLESS && window < knee) {
                    knee = window;
                    adopt(Math.max(perMs, usualPerMs), meanMs);
                    tryLess();
                } else {
                    giveUp();
                }
            }
        }
    }

    private boolean collapsed(double perMs, double meanMs) {
        return window > SMALL_STEP * usualWindow && perMs < COLLAPSE * usualPerMs && meanMs >= COLLAPSE_MIN_LATENCY_MS;
    }

    private void adopt(double perMs, double meanMs) {
        if (ceiling != null && 1000 * perMs > BIG_STEP * Math.max(ceiling.rate(), ceiling.triedRate())) {
            ceiling = null;
        }
        usualPerMs = perMs;
        usualLatencyMs = meanMs;
        usualWindow = window;
        // At its fastest a message takes this long, so at least this many are being worked on.
        knee = Math.max(knee, successes == 0 ? 0 : Math.min(window, perMs * fastestMs));
    }

    private void tryMore(double step) {
        trial = Trial.MORE;
        tryLessNext = true;
        resize(Math.max(window + unit, Math.max(window * step, knee + usualPerMs * spareMs)));
    }

    private void tryLess() {
        trial = Trial.LESS;
        tryLessNext = false;
        resize(Math.min(knee - unit, knee / SMALL_STEP));
    }

    private void giveUp() {
        rest = nextRest - 1;
        nextRest = Math.min(2 * nextRest, MAX_REST_TRIALS);
        holdUsual();
    }

    private void holdUsual() {
        trial = Trial.USUAL;
        resize(knee + (spareMs == 0 ? 0 : Math.max(1, usualPerMs * spareMs)));
    }

    private void resize(double wanted) {
        // Small steps let a collapse be noticed before it becomes timeouts.
        double bounded = Math.min(wanted, window * (usualLatencyMs < COLLAPSE_MIN_LATENCY_MS ? FAST_STEP : BIG_STEP));
        window = (int) Math.min(max, Math.max(1, Math.round(bounded / unit)) * unit);
    }
}
