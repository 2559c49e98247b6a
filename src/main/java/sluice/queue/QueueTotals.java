package sluice.queue;

/**
 * What became of every message that matched a queue. Keyless messages, id conflicts and clock anomalies are also
 * counted under what became of them.
 *
 * @param keylessDropped those of the keyless that release 0.1.0 did not store
 * @param filterErrors those of the filtered for which the expression failed
 */
public record QueueTotals(
        long enqueued,
        long duplicates,
        long shed,
        long keyless,
        long refused,
        long idConflicts,
        long clockAnomalies,
        long keylessDropped,
        long filtered,
        long filterErrors) {
    public long matched() {
        return enqueued + filtered + duplicates + shed + refused + keylessDropped;
    }
}
