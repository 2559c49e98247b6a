package sluice.schedule;

/**
 * The ledger of scheduled messages: {@code scheduled = published + cancelled + waiting}.
 *
 * @param overdue those of the waiting messages that were refused when they came due
 * @param overdueMs how long ago the first of them was due
 * @param refusedTopic the topic of the latest refused message; empty while none is overdue
 * @param refusal why that message was refused
 */
public record ScheduleTotals(
        long scheduled,
        long published,
        long cancelled,
        long waiting,
        long overdue,
        long overdueMs,
        String refusedTopic,
        String refusal) {
    public static final ScheduleTotals NONE = new ScheduleTotals(0, 0, 0, 0, 0, 0, "", "");
}
