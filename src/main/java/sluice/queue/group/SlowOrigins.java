package sluice.queue.group;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.StoredMessage;
import sluice.setting.Text;

/**
 * Finds the topic, sender or tenant whose messages take a group's consumers far longer than the rest. It times a sample of
 * the deliveries, follows a few names, and forgets older answers gradually.
 */
public final class SlowOrigins {
    public enum Trait {
        TENANT,
        TOPIC,
        SENDER
    }

    /**
     * @param share of the answers
     * @param extraMs how much longer they take than the others. Waiting in a buffer, which is the same for both, cancels out
     */
    public record Slowest(Trait trait, String name, double share, double extraMs) {}

    record Origin(String tenant, String topic, String sender) {
        String name(Trait trait) {
            return switch (trait) {
                case TENANT -> tenant;
                case TOPIC -> topic;
                case SENDER -> sender;
            };
        }
    }

    private static final List<Trait> TRAITS = List.of(Trait.values());
    private static final int SLOTS = 16;
    private static final int MAX_CHARS = 200;

    /** In each second this many deliveries are timed, and then one in as many. */
    private static final int SAMPLED = 64;

    /** What is left of an answer's weight after each later one. */
    private static final double DECAY = 1 - 1.0 / 256;

    private static final int MIN_ANSWERS = 8;

    /** Of the name itself. So few stand out only if they are slower by far more than the others vary. */
    private static final int MIN_OWN_ANSWERS = 4;

    /** An answer that takes this many times what a name's usually do begins its tally anew. */
    private static final double JUMP = 6;

    private static final int MIN_SLOW_MS = 20;

    /** Sums of one kind of time. Logarithms keep a few very long calls from deciding. */
    private static final class Times {
        double count;
        private double sumMs;
        private double logs;
        private double squaredLogs;

        void add(double weight, long ms, double log) {
            count = DECAY * count + weight;
            sumMs = DECAY * sumMs + weight * ms;
            logs = DECAY * logs + weight * log;
            squaredLogs = DECAY * squaredLogs + weight * log * log;
        }

        double meanMs() {
            return sumMs / Math.max(1, count);
        }

        double meanLog() {
            return logs / count;
        }

        private double variance() {
            return Math.max(0, squaredLogs / count - meanLog() * meanLog());
        }

        /** The logarithm of how many times longer these are than the others; 0 if that may be chance. */
        double clearlyAbove(Times others) {
            double spread = count < MIN_ANSWERS ? Math.max(variance(), others.variance()) : variance();
            double chance = 4 * Math.sqrt(spread / count + others.variance() / others.count);
            double above = meanLog() - others.meanLog();
            return above >= Math.max(Math.log(1.5), chance) ? above : 0;
        }
    }

    /** The two times that {@link #answered} is given. */
    private record Tally(Times took, Times own) {
        Tally() {
            this(new Times(), new Times());
        }

        void add(double weight, long tookMs, long ownMs, double logTook, double logOwn) {
            took.add(weight, tookMs, logTook);
            own.add(weight, ownMs, logOwn);
        }

        double count() {
            return took.count;
        }
    }

    /** A name's answers, and those of all others over the same time. */
    private record Slot(Trait trait, String name, Tally its, Tally others) {
        boolean covers(Origin origin) {
            return name.equals(origin.name(trait));
        }

        double weight() {
            return its.own().meanMs();
        }

        /** Its earlier, quick answers would otherwise hide for a long time that it has become slow. */
        boolean hasJumped(double logTook, double logOwn) {
            return its.count() >= MIN_ANSWERS
                    && Math.min(
                                    logTook - its.took().meanLog(),
                                    logOwn - its.own().meanLog())
                            >= Math.log(JUMP);
        }

        boolean standsOut() {
            if (its.count() < MIN_OWN_ANSWERS - 0.5
                    || others.count() < (its.count() < MIN_ANSWERS ? 1.5 : 1) * MIN_ANSWERS) {
                return false;
            }
            // Buffers hide a slow message in the whole time. Threads, and batches that are answered together, hide it
            // in its own.
            double clear =
                    Math.max(its.own().clearlyAbove(others.own()), its.took().clearlyAbove(others.took()));
            return clear > 0 && clear + its.took().meanLog() - others.took().meanLog() >= Math.log(3);
        }

        Slowest describe() {
            double extraMs = Math.max(
                    its.took().meanMs() - others.took().meanMs(),
                    its.own().meanMs() - others.own().meanMs());
            return new Slowest(trait, name, its.count() / (its.count() + others.count()), extraMs);
        }
    }

    private final List<Slot> slots = new ArrayList<>(0);
    private long second;
    private int sampledInSecond;

    SlowOrigins() {}

    /** Null for a delivery that is not to be timed. */
    @Nullable
    Origin sample(StoredMessage stored, long random, long nowMs) {
        if (nowMs / 1000 != second) {
            second = nowMs / 1000;
            sampledInSecond = 0;
        }
        if (sampledInSecond >= SAMPLED && random % SAMPLED != 0) {
            return null;
        }
        sampledInSecond++;
        return new Origin(
                Text.cut(stored.lane().tenant(), MAX_CHARS),
                Text.cut(stored.message().topic(), MAX_CHARS),
                Text.cut(stored.message().sender().clientId(), MAX_CHARS));
    }

    /**
     * @param tookMs since its delivery
     * @param ownMs the part of that since its consumer last answered an earlier delivery
     */
    void answered(Origin origin, long tookMs, long ownMs) {
        if (tookMs >= MIN_SLOW_MS) {
            TRAITS.forEach(trait -> follow(trait, origin, ownMs));
        }
        double logTook = Math.log1p((double) tookMs);
        double logOwn = Math.log1p((double) ownMs);
        if (ownMs >= MIN_SLOW_MS) {
            slots.replaceAll(slot -> slot.covers(origin) && slot.hasJumped(logTook, logOwn)
                    ? new Slot(slot.trait(), slot.name(), new Tally(), new Tally())
                    : slot);
        }
        for (Slot slot : slots) {
            int its = slot.covers(origin) ? 1 : 0;
            slot.its().add(its, tookMs, ownMs, logTook, logOwn);
            slot.others().add(1 - its, tookMs, ownMs, logTook, logOwn);
        }
    }

    /** A new name takes the place of the quickest, if it is clearly slower. */
    private void follow(Trait trait, Origin origin, long ownMs) {
        Slot quickest = null;
        for (Slot slot : slots) {
            if (slot.trait() == trait && slot.covers(origin)) {
                return;
            }
            boolean tried = slot.its().count() > 0;
            quickest = tried && (quickest == null || slot.weight() < quickest.weight()) ? slot : quickest;
        }
        if (slots.size() == SLOTS && quickest != null && ownMs > 1.5 * quickest.weight()) {
            slots.remove(quickest);
        }
        if (slots.size() < SLOTS && !origin.name(trait).isEmpty()) {
            slots.add(new Slot(trait, origin.name(trait), new Tally(), new Tally()));
        }
    }

    /** The name that costs the most time; null if none stands out. */
    @Nullable
    Slowest slowest() {
        return slots.stream()
                .filter(Slot::standsOut)
                .map(Slot::describe)
                .max(Comparator.comparingDouble(each -> each.share() * each.extraMs()))
                .orElse(null);
    }
}
