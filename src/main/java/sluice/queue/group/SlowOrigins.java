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

    /** Sums of answers. Logarithms keep a few very long calls from deciding. */
    private static final class Tally {
        double count;
        double tookMs;
        double ownMs;
        double logTook;
        double logOwn;
        double logOwnSquared;

        void add(double weight, long took, long own, double ofTook, double ofOwn) {
            count = DECAY * count + weight;
            tookMs = DECAY * tookMs + weight * took;
            ownMs = DECAY * ownMs + weight * own;
            logTook = DECAY * logTook + weight * ofTook;
            logOwn = DECAY * logOwn + weight * ofOwn;
            logOwnSquared = DECAY * logOwnSquared + weight * ofOwn * ofOwn;
        }

        /** Of {@code logOwn}. */
        double variance() {
            return Math.max(0, logOwnSquared / count - Math.pow(logOwn / count, 2));
        }
    }

    /** A name's answers, and those of all others over the same time. */
    private record Slot(Trait trait, String name, Tally its, Tally others) {
        boolean covers(Origin origin) {
            return name.equals(origin.name(trait));
        }

        double weight() {
            return its.ownMs / Math.max(1, its.count);
        }

        /** Its earlier, quick answers would otherwise hide for a long time that it has become slow. */
        boolean hasJumped(double logTook, double logOwn) {
            return its.count >= MIN_ANSWERS
                    && Math.min(logTook - its.logTook / its.count, logOwn - its.logOwn / its.count) >= Math.log(JUMP);
        }

        boolean standsOut() {
            if (its.count < MIN_OWN_ANSWERS - 0.5 || others.count < (its.count < MIN_ANSWERS ? 2 : 1) * MIN_ANSWERS) {
                return false;
            }
            // Buffers hide a slow message in the whole time, and threads hide it in its own, so both count.
            double own = its.logOwn / its.count - others.logOwn / others.count;
            double whole = its.logTook / its.count - others.logTook / others.count;
            double spread = its.count < MIN_ANSWERS ? Math.max(its.variance(), others.variance()) : its.variance();
            return own >= Math.max(Math.log(1.5), 4 * Math.sqrt(spread / its.count + others.variance() / others.count))
                    && own + whole >= Math.log(4);
        }

        Slowest describe() {
            double extraMs = Math.max(
                    its.tookMs / its.count - others.tookMs / others.count,
                    its.ownMs / its.count - others.ownMs / others.count);
            return new Slowest(trait, name, its.count / (its.count + others.count), extraMs);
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
            boolean tried = slot.its().count > 0;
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
