package sluice.queue;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.queue.log.StoredMessage;
import sluice.queue.spec.QueueSpec;

/** Evidence about who publishes to a queue and what is odd about it. Sampled, bounded and not stored. */
public final class Arrivals {
    /** An event this much older than its arrival is late. */
    public static final long LATE_MS = 60_000;

    /** What names are collected for. */
    public enum Trait {
        CLIENT,
        TOPIC,
        KEY,
        ID_CONFLICT,
        NO_ID,
        NO_KEY,
        FILTER_FAILED,
        OUT_OF_ORDER,
        WRONG_CLOCK,
        RETAINED
    }

    /**
     * Since the server started.
     *
     * @param withoutId messages with no id, on a queue that deduplicates
     * @param withoutKey messages for which the key expression gave nothing
     * @param outOfOrder messages older than their device's previous one, among the devices that are followed
     */
    public record Counts(long withoutId, long withoutKey, long outOfOrder, long late, long retained) {}

    /** @param lateByMs how late the last late event was */
    public record Evidence(
            Counts counts, Map<Trait, TopNames.Top> tops, long lateByMs, String keyProblem, String filterProblem) {
        public TopNames.Top top(Trait trait) {
            return tops.getOrDefault(trait, TopNames.Top.NONE);
        }
    }

    /** In each period this many are named one by one, and then one in about {@link #MEAN_GAP}. */
    private static final int NAMED_IN_FULL = 128;

    private static final int MEAN_GAP = 32;
    private static final int FOLLOWED_DEVICES = 256;

    private final Map<Trait, TopNames> tops = new EnumMap<>(Trait.class);
    private final int[] seen = new int[Trait.values().length];
    private int scramble = 1;
    /** For each followed device, its hash and the time or number of its last message. */
    private long @Nullable [] followed;

    private long withoutId;
    private long withoutKey;
    private long outOfOrder;
    private long late;
    private long retained;
    private long lateByMs;
    private String keyProblem = "";
    private String filterProblem = "";

    Arrivals() {}

    void note(Admission admission, QueueSpec spec) {
        StoredMessage stored = admission.stored();
        int weight = sample(Trait.CLIENT);
        if (weight > 0) {
            name(Trait.CLIENT, stored.message().sender().clientId(), weight);
            name(Trait.TOPIC, stored.message().topic(), weight);
            if (stored.key() != null) {
                name(Trait.KEY, stored.key(), weight);
            }
        }
        if (admission.filterFailed()) {
            blame(Trait.FILTER_FAILED, stored, spec);
            filterProblem = admission.problem();
        }
        if (admission.verdict() != Admission.Verdict.ENQUEUE && admission.verdict() != Admission.Verdict.DUPLICATE) {
            return;
        }
        if (admission.idConflict()) {
            blame(Trait.ID_CONFLICT, stored, spec);
        }
        if (admission.verdict() != Admission.Verdict.DUPLICATE) {
            noteLabels(admission, spec);
            noteTime(admission, spec);
        }
    }

    private void noteLabels(Admission admission, QueueSpec spec) {
        StoredMessage stored = admission.stored();
        if (spec.dedupe() != null && stored.dedupeId() == null) {
            withoutId += blame(Trait.NO_ID, stored, spec);
        }
        if (spec.keyExpression() != null && stored.key() == null) {
            withoutKey += blame(Trait.NO_KEY, stored, spec);
            keyProblem = admission.problem();
        }
        if (stored.message().retain()) {
            retained += blame(Trait.RETAINED, stored, spec);
        }
    }

    private void noteTime(Admission admission, QueueSpec spec) {
        StoredMessage stored = admission.stored();
        if (admission.clockAnomaly()) {
            blame(Trait.WRONG_CLOCK, stored, spec);
        } else if (spec.timeExpression() != null) {
            if (stored.receivedAtMs() - stored.eventTimeMs() > LATE_MS) {
                late += blame(Trait.WRONG_CLOCK, stored, spec);
                lateByMs = stored.receivedAtMs() - stored.eventTimeMs();
            }
            String source =
                    stored.key() != null ? stored.key() : stored.message().topic();
            follow(
                    31 * stored.message().sender().clientId().hashCode() + source.hashCode(),
                    stored.eventTimeMs(),
                    stored,
                    spec);
        } else if (stored.dedupeId() != null && !admission.idConflict()) {
            followNumber(stored.dedupeId(), stored, spec);
        }
    }

    /** Without event times, an id such as {@code meter-7:42} gives the order. */
    private void followNumber(String id, StoredMessage stored, QueueSpec spec) {
        int colon = id.lastIndexOf(':');
        if (colon < 0 || id.length() - colon > 18) {
            return;
        }
        long number = 0;
        for (int i = colon + 1; i < id.length(); i++) {
            char digit = id.charAt(i);
            if (digit < '0' || digit > '9') {
                return;
            }
            number = 10 * number + (digit - '0');
        }
        int device = 0;
        for (int i = 0; i < colon; i++) {
            device = 31 * device + id.charAt(i);
        }
        follow(device, number, stored, spec);
    }

    /** The first device to claim a slot keeps it for the period. */
    private void follow(int device, long position, StoredMessage stored, QueueSpec spec) {
        if (followed == null) {
            followed = new long[2 * FOLLOWED_DEVICES];
        }
        long mark = 1L << Integer.SIZE | Integer.toUnsignedLong(device);
        int at = 2 * (((device * 0x9E3779B9) >>> 16) % FOLLOWED_DEVICES);
        boolean same = Math.abs(followed[at]) == mark;
        if (same && position < followed[at + 1]) {
            outOfOrder += blame(Trait.OUT_OF_ORDER, stored, spec);
        }
        if (same || followed[at] <= 0) {
            followed[at] = mark;
            followed[at + 1] = position;
        }
    }

    private int blame(Trait trait, StoredMessage stored, QueueSpec spec) {
        int weight = sample(trait);
        if (weight > 0) {
            String id = stored.dedupeId();
            QueueSpec.Dedupe dedupe = spec.dedupe();
            int colon = id == null || dedupe == null || dedupe.idExpression() != null ? -1 : id.indexOf(':');
            name(
                    trait,
                    id != null && colon > 0
                            ? id.substring(0, id.lastIndexOf(':'))
                            : stored.message().sender().clientId(),
                    weight);
        }
        return 1;
    }

    /** How many messages this one stands for; 0 to pass it over. Uneven gaps keep clear of publishers that take turns. */
    @SuppressWarnings("EnumOrdinal") // An index into an array that lives only in memory.
    private int sample(Trait trait) {
        if (seen[trait.ordinal()] < NAMED_IN_FULL) {
            seen[trait.ordinal()]++;
            return 1;
        }
        scramble = scramble * 1_664_525 + 1_013_904_223;
        return (scramble >>> 24) % MEAN_GAP == 0 ? MEAN_GAP : 0;
    }

    private void name(Trait trait, String name, int weight) {
        tops.computeIfAbsent(trait, unused -> new TopNames()).add(name, weight);
    }

    /** Begins a period. Names are reported for this period and the one before. */
    public void age() {
        tops.values().forEach(TopNames::age);
        Arrays.fill(seen, 0);
        for (int at = 0; followed != null && at < followed.length; at += 2) {
            followed[at] = -Math.abs(followed[at]);
        }
    }

    public Evidence evidence() {
        Map<Trait, TopNames.Top> named = new EnumMap<>(Trait.class);
        tops.forEach((trait, names) -> named.put(trait, names.top()));
        return new Evidence(
                new Counts(withoutId, withoutKey, outOfOrder, late, retained),
                named,
                lateByMs,
                keyProblem,
                filterProblem);
    }
}
