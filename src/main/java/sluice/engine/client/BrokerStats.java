package sluice.engine.client;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import sluice.schedule.ScheduleTotals;
import sluice.session.Drop;

/**
 * The broker's figures, apart from its queues. Totals are since each shard was opened in its process.
 *
 * @param sessions persistent ones, online or not
 * @param offlineMessages kept for sessions that are offline
 * @param unmatched messages that no queue, subscriber or retained store took
 * @param takeovers for each shard's 100 client ids most lately taken over from a live connection, how often
 * @param bypassingQueue up to 100 ordinary subscriptions with exactly a queue's filter
 * @param catchAll up to 100 ordinary subscriptions to {@code #}
 * @param schedule stored, so these totals outlast a restart. Only the first shard has any
 */
public record BrokerStats(
        int connections,
        int sessions,
        int offlineSessions,
        long offlineMessages,
        long subscriptions,
        long retained,
        long unmatched,
        Map<Drop, Long> drops,
        Map<String, Long> takeovers,
        List<Subscribed> bypassingQueue,
        List<Subscribed> catchAll,
        ScheduleTotals schedule,
        FloodStats floods) {

    /** @param queue the queue that it bypasses; empty in {@code catchAll} */
    public record Subscribed(String clientId, String filter, String queue) {}

    static final int MAX_EXAMPLES = 100;

    public static final BrokerStats NONE =
            new BrokerStats(0, 0, 0, 0, 0, 0, 0, Map.of(), Map.of(), List.of(), List.of());

    /** For a shard with no scheduled messages, floods or bans. */
    public BrokerStats(
            int connections,
            int sessions,
            int offlineSessions,
            long offlineMessages,
            long subscriptions,
            long retained,
            long unmatched,
            Map<Drop, Long> drops,
            Map<String, Long> takeovers,
            List<Subscribed> bypassingQueue,
            List<Subscribed> catchAll) {
        this(
                connections,
                sessions,
                offlineSessions,
                offlineMessages,
                subscriptions,
                retained,
                unmatched,
                drops,
                takeovers,
                bypassingQueue,
                catchAll,
                ScheduleTotals.NONE,
                FloodStats.NONE);
    }

    /** Only the totals, which never fall while the shard stays open. */
    public BrokerStats counters() {
        return new BrokerStats(
                0,
                0,
                0,
                0,
                0,
                0,
                unmatched,
                drops,
                Map.of(),
                List.of(),
                List.of(),
                ScheduleTotals.NONE,
                floods.counters());
    }

    public boolean hasCountedLessThan(BrokerStats other) {
        return unmatched < other.unmatched
                || floods.bannedConnects() < other.floods.bannedConnects()
                || other.drops.entrySet().stream()
                        .anyMatch(drop -> drops.getOrDefault(drop.getKey(), 0L) < drop.getValue());
    }

    /** Together with another shard's. */
    public BrokerStats plus(BrokerStats other) {
        return new BrokerStats(
                connections + other.connections,
                sessions + other.sessions,
                offlineSessions + other.offlineSessions,
                offlineMessages + other.offlineMessages,
                subscriptions + other.subscriptions,
                retained + other.retained,
                unmatched + other.unmatched,
                sum(drops, other.drops),
                sum(takeovers, other.takeovers),
                examples(bypassingQueue, other.bypassingQueue),
                examples(catchAll, other.catchAll),
                schedule.scheduled() > 0 ? schedule : other.schedule,
                floods.plus(other.floods));
    }

    static <K> Map<K, Long> sum(Map<K, Long> one, Map<K, Long> other) {
        Map<K, Long> sum = new LinkedHashMap<>(one);
        other.forEach((key, count) -> sum.merge(key, count, Long::sum));
        return sum;
    }

    private static List<Subscribed> examples(List<Subscribed> one, List<Subscribed> other) {
        return Stream.concat(one.stream(), other.stream()).limit(MAX_EXAMPLES).toList();
    }
}
