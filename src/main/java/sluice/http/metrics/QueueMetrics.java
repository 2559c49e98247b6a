package sluice.http.metrics;

import static sluice.http.metrics.Exposition.byLabels;
import static sluice.http.metrics.Exposition.flag;
import static sluice.http.metrics.Exposition.labels;
import static sluice.http.metrics.Exposition.seconds;

import java.util.Map;
import sluice.insight.rule.backlog.Capacity;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.ServerCase;
import sluice.queue.QueueSnapshot;
import sluice.queue.QueueTotals;
import sluice.queue.log.Lane;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.Totals;

/** The series of queues and groups. */
final class QueueMetrics {

    private QueueMetrics() {}

    static void write(Exposition out, ServerCase server) {
        queues(
                out,
                byLabels(
                        server.queues().stream().map(queue -> queue.sample().snapshot()),
                        queue -> labels("queue", queue.spec().name())));
        Map<String, GroupCase> groups =
                byLabels(server.groups(), group -> labels("queue", group.queueName(), "group", group.name()));
        backlog(out, groups);
        ledger(out, groups);
        work(out, groups);
    }

    private static void queues(Exposition out, Map<String, QueueSnapshot> queues) {
        out.gauge("queue_messages", "Messages held, finished ones included.").addAll(queues, QueueSnapshot::messages);
        out.gauge("queue_bytes", "Their size.").addAll(queues, QueueSnapshot::bytes);
        out.gauge("queue_partitions", "The shards that it is spread over.")
                .addAll(queues, queue -> queue.spec().partitions());
        Exposition.Family matched =
                out.counter("queue_matched", "Messages that matched the filter, by what became of them.");
        queues.forEach((labels, queue) -> {
            QueueTotals totals = queue.totals();
            matched.add(labels + ",result=\"enqueued\"", totals.enqueued());
            matched.add(labels + ",result=\"duplicate\"", totals.duplicates());
            matched.add(labels + ",result=\"shed\"", totals.shed());
            matched.add(labels + ",result=\"filtered\"", totals.filtered());
            if (totals.keylessDropped() > 0) {
                matched.add(labels + ",result=\"keyless\"", totals.keylessDropped());
            }
            matched.add(labels + ",result=\"refused\"", totals.refused());
        });
        out.counter("queue_filter_errors", "Filtered messages for which the filter expression failed.")
                .addAll(queues, queue -> queue.totals().filterErrors());
        out.counter("queue_keyless", "Messages for which the key expression gave no key.")
                .addAll(queues, queue -> queue.totals().keyless());
        out.counter("queue_id_conflicts", "Messages that reused a dedupe id with a new payload.")
                .addAll(queues, queue -> queue.totals().idConflicts());
        out.counter("queue_clock_anomalies", "Messages whose event time was unusable.")
                .addAll(queues, queue -> queue.totals().clockAnomalies());
    }

    private static void backlog(Exposition out, Map<String, GroupCase> groups) {
        out.gauge("group_lag", "Unfinished messages: ready, in flight and retrying.")
                .addAll(groups, each -> each.group().lag());
        out.gauge("group_ready", "Messages that wait for a consumer.")
                .addAll(groups, each -> each.group().ready());
        out.gauge("group_inflight", "Messages that consumers hold.")
                .addAll(groups, each -> each.group().inflight());
        out.gauge("group_retrying", "Messages that wait for a retry.")
                .addAll(groups, each -> each.group().retrying());
        out.gauge("group_key_limited", "Ready messages that key_rate_limit holds back; absent without one.")
                .addAll(
                        groups,
                        each -> each.spec().keyRateLimit() == null
                                ? null
                                : each.group().ordering().keyLimited());
        out.gauge("group_tenants", "Tenants that have unfinished messages; absent without a tenant_expression.")
                .addAll(
                        groups,
                        each -> each.queue().spec().tenantExpression() == null
                                ? null
                                : each.group().ordering().tenants());
        Exposition.Family byPriority = out.gauge(
                "group_priority_lag", "Unfinished messages by priority; absent without a priority_expression.");
        groups.forEach((labels, each) -> {
            for (int priority = Lane.MOST_URGENT;
                    priority <= each.group().ordering().lagByPriority().size();
                    priority++) {
                byPriority.add(
                        labels + ",priority=\"" + priority + "\"", each.group().lag(priority));
            }
        });
        out.gauge("group_dead_letters", "Dead letters held.")
                .addAll(groups, each -> each.group().deadLetters());
        out.gauge("group_lag_growing", "1 while the backlog keeps growing.")
                .addAll(groups, each -> flag(each.growing()));
        out.gauge("group_oldest_age_seconds", "Since the oldest unfinished message arrived.")
                .addAll(groups, each -> seconds(each.oldestAgeMs()));
        out.gauge("group_drain_eta_seconds", "Until the lag is gone; absent unless it is falling.")
                .addAll(groups, each -> seconds(each.drainEtaMs()));
        out.gauge("group_expires_in_seconds", "Until the oldest waiting message expires or is evicted, if it will.")
                .addAll(groups, each -> seconds(each.expiresInMs()));
    }

    private static void ledger(Exposition out, Map<String, GroupCase> groups) {
        out.counter("group_enqueued", "Messages that the group was given to do.")
                .addAll(groups, each -> each.group().totals().enqueued());
        out.counter("group_replayed", "Finished messages made unfinished again.")
                .addAll(groups, each -> each.group().totals().replayed());
        Exposition.Family finished = out.counter("group_finished", "Finished messages, by status.");
        groups.forEach((labels, each) -> {
            Totals totals = each.group().totals();
            finished.add(labels + ",status=\"acked\"", totals.acked());
            finished.add(labels + ",status=\"ignored\"", totals.ignored());
            finished.add(labels + ",status=\"dead\"", totals.dead());
            finished.add(labels + ",status=\"expired\"", totals.expired());
            finished.add(labels + ",status=\"superseded\"", totals.superseded());
            finished.add(labels + ",status=\"skipped\"", totals.skipped());
            finished.add(labels + ",status=\"evicted\"", totals.evicted());
        });
    }

    private static void work(Exposition out, Map<String, GroupCase> groups) {
        out.gauge("group_consumers", "Consumers present.").addAll(groups, GroupCase::consumers);
        out.gauge(
                        "group_consumers_needed",
                        "Consumers that arrivals and the deadline take with 30% headroom; it does not rise while more would not help.")
                .addAll(groups, Capacity::consumersNeeded);
        out.gauge("group_service_seconds", "How long a message takes once started; absent until measured.")
                .addAll(groups, each -> each.serviceMs() == 0 ? null : seconds(each.serviceMs()));
        out.gauge("group_deadline_seconds", "The group's deadline; absent if it has none.")
                .addAll(groups, each -> seconds(each.spec().deadlineMs()));
        out.counter("group_due", "Messages that have reached the deadline; absent without one.")
                .addAll(
                        groups,
                        each -> each.spec().deadlineMs() == null
                                ? null
                                : each.group().activity().due());
        out.counter("group_late", "Those of them that were not acked or ignored by then.")
                .addAll(
                        groups,
                        each -> each.spec().deadlineMs() == null
                                ? null
                                : each.group().activity().late());
        out.gauge("group_autopilot_cures", "Cures that the autopilot has in force; absent while it is off.")
                .addAll(
                        groups,
                        each -> each.spec().autopilot() == null
                                ? null
                                : each.group().cures().size());
        out.gauge("group_paused", "1 while paused.")
                .addAll(groups, each -> flag(each.spec().paused()));
        out.gauge("group_breaker_open", "1 while the breaker is open or half open.")
                .addAll(
                        groups,
                        each -> flag(
                                each.group().breaker() != null && each.group().breaker() != Breaker.State.CLOSED));
        out.counter("group_deliveries", "Deliveries, repeats included.")
                .addAll(groups, each -> each.group().activity().deliveries());
        out.counter("group_answers", "Deliveries that ended in an outcome or a timeout.")
                .addAll(groups, each -> each.group().activity().answers());
        out.counter("group_answer_seconds", "The time from delivery to answer, summed over answers.")
                .addAll(groups, each -> seconds(each.group().activity().latencySumMs()));
        out.counter("group_failures", "Answers that were a retry, a reject or a timeout.")
                .addAll(groups, each -> each.group().activity().failures());
    }
}
