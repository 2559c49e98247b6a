package sluice.insight.trend;

import java.util.List;
import java.util.Map;
import sluice.auth.LoginStatus;
import sluice.auth.ServerTls;
import sluice.message.TopicFilter;
import sluice.queue.spec.QueueSpec;

/**
 * The state of the sources, the sinks, the listeners' certificates and the logins. Counts are since the server started.
 *
 * @param webhookRejected requests that the ingest webhook turned down, by cause
 * @param unmatched messages that a source brought and no queue's filter matched
 * @param unmatchedKept those of them that went to {@code sources.unmatched_queue}
 * @param logins by node id, which is empty in a single server
 */
public record Edges(
        List<Down> sourcesDown,
        List<Down> sinksDown,
        List<Down> sinksThrottled,
        Map<String, Long> webhookRejected,
        long unmatched,
        long unmatchedKept,
        List<String> unmatchedTopics,
        List<ServerTls.Validity> certificates,
        Map<String, LoginStatus> logins) {
    public static final Edges NONE = new Edges(List.of(), List.of(), List.of(), Map.of(), 0, 0, List.of());

    public Edges(
            List<Down> sourcesDown,
            List<Down> sinksDown,
            List<Down> sinksThrottled,
            Map<String, Long> webhookRejected,
            long unmatched,
            long unmatchedKept,
            List<String> unmatchedTopics) {
        this(
                sourcesDown,
                sinksDown,
                sinksThrottled,
                webhookRejected,
                unmatched,
                unmatchedKept,
                unmatchedTopics,
                List.of(),
                Map.of());
    }

    public Edges with(List<ServerTls.Validity> served, Map<String, LoginStatus> loginsByNode) {
        return new Edges(
                sourcesDown,
                sinksDown,
                sinksThrottled,
                webhookRejected,
                unmatched,
                unmatchedKept,
                unmatchedTopics,
                served,
                loginsByNode);
    }

    /**
     * @param error shown to users, so it must hold no secret
     * @param topics what a source brings; empty for a sink, and for the webhook, which may bring any
     */
    public record Down(String name, String error, long sinceMs, List<TopicFilter> topics) {
        public Down(String name, String error, long sinceMs) {
            this(name, error, sinceMs, List.of());
        }

        public boolean feeds(QueueSpec queue) {
            return topics.isEmpty() || queue.keepsUnmatched() || topics.stream().anyMatch(queue.filter()::overlaps);
        }
    }
}
