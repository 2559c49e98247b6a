package sluice.http.api.insight;

import static sluice.http.rest.Schema.BOOLEAN;
import static sluice.http.rest.Schema.INTEGER;
import static sluice.http.rest.Schema.NUMBER;
import static sluice.http.rest.Schema.TEXT;
import static sluice.http.rest.Schema.TIME;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import sluice.http.rest.Paging;
import sluice.http.rest.Schema;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.queue.QueueSnapshot;
import sluice.queue.QueueTotals;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.spec.Cure;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Times;

/** Snapshots of queues and groups as JSON, each beside its schema. */
final class ProgressJson {
    static final Schema STATS = Schema.object()
            .field("queue", TEXT)
            .fields(INTEGER, "first_offset", "next_offset", "messages", "bytes")
            .field("retention_ms", INTEGER.about("The queue's own, or else mq.regular_queue_retention_period"))
            .field("in_rate", NUMBER.about("Messages enqueued a second, over doctor.window"))
            .field("last_write_at", TIME.orNull())
            .field(
                    "partitions",
                    Schema.object()
                            .field("shard", INTEGER)
                            .field("node", TEXT.orNull().about("Null on a single server"))
                            .fields(INTEGER, "messages", "bytes")
                            .list())
            .field(
                    "totals",
                    Schema.object()
                            .fields(
                                    INTEGER,
                                    "matched",
                                    "enqueued",
                                    "filtered",
                                    "filter_errors",
                                    "duplicates",
                                    "id_conflicts",
                                    "shed",
                                    "keyless",
                                    "refused",
                                    "clock_anomalies")
                            .field(
                                    "keyless_dropped",
                                    INTEGER.about("Present if release 0.1.0 dropped keyless messages")));

    static final Schema PROGRESS = Schema.object()
            .fields(TEXT, "queue", "group")
            .fields(INTEGER, "lag", "ready", "inflight", "retrying")
            .field("key_limited", INTEGER.about("Ready messages that key_rate_limit holds back"))
            .field("lag_by_priority", Schema.object().fields(INTEGER, "1", "2", "3", "4", "5"))
            .field("oldest_age_ms", INTEGER.about("Since the oldest unfinished message arrived; 0 if there is none"))
            .field("expires_in_ms", INTEGER.orNull().about("Until ttl, Message Expiry or retention takes that message"))
            .fields(NUMBER.about("Messages a second, over doctor.window"), "in_rate", "out_rate", "gap")
            .field("growing", BOOLEAN.about("Whether the backlog keeps growing"))
            .field("drain_eta_ms", INTEGER.orNull().about("Null unless the lag is falling"))
            .field("deadline_ms", INTEGER.orNull())
            .field(
                    "on_time",
                    NUMBER.orNull()
                            .about(
                                    "Of the messages that reached the deadline within doctor.window, the share that were done"))
            .field("cures", Schema.words(Cure.class).list().about("Those that the autopilot has in force"))
            .field(
                    "consumers_needed",
                    INTEGER.about(
                            "For arrivals and the deadline, with 30% headroom; it does not rise while more would not help"))
            .field("consumer_rate", NUMBER.orNull().about("What one consumer can do a second"))
            .field("service_ms", NUMBER.orNull().about("How long a message takes once started"))
            .fields(INTEGER, "consumers", "dead_letters")
            .field("consumers_gone", INTEGER.about("Pullers among the consumers that have stopped asking"))
            .fields(
                    INTEGER.about("The time that the figure covers"),
                    "in_rate_span_ms",
                    "out_rate_span_ms",
                    "on_time_span_ms")
            .field("breaker", Schema.words("closed", "open", "half_open", "off"))
            .fields(BOOLEAN, "paused", "undoable")
            .field("reset_id", INTEGER.orNull().about("The reset that an undo would take back"))
            .field(
                    "totals",
                    Schema.object()
                            .fields(
                                    INTEGER,
                                    "enqueued",
                                    "replayed",
                                    "acked",
                                    "ignored",
                                    "dead",
                                    "expired",
                                    "superseded",
                                    "skipped",
                                    "evicted"));

    static final Schema CONSUMER = Schema.object()
            .fields(TEXT, "consumer", "address")
            .field("type", Schema.words(ConsumerProfile.Type.class))
            .field("since", TIME)
            .fields(INTEGER, "window", "inflight", "settled", "failed")
            .field("rate", NUMBER.about("Outcomes a second"))
            .field("concurrency", NUMBER.about("How many messages it seems to work on at once"))
            .field("latency_ms", NUMBER.about("A moving average from delivery to outcome"))
            .field("oldest_delivery_age_ms", INTEGER.orNull())
            .fields(BOOLEAN, "stuck", "benched", "gone");

    static final Schema TENANT = Schema.object()
            .field("tenant", TEXT.about("Empty for the messages that have none"))
            .fields(INTEGER, "lag", "oldest_age_ms");

    static final Schema ERROR = Schema.object()
            .field("reason", TEXT.about("The error with * for ids and numbers"))
            .fields(INTEGER, "count", "dead")
            .fields(TIME, "first_at", "last_at")
            .field("example", TEXT)
            .field("example_offset", INTEGER);

    private ProgressJson() {}

    static ObjectNode stats(QueueCase studied, List<String> owners) {
        QueueSnapshot queue = studied.sample().snapshot();
        ObjectNode out = Json.object()
                .put("queue", queue.spec().name())
                .put("first_offset", queue.firstOffset())
                .put("next_offset", queue.nextOffset())
                .put("messages", queue.messages())
                .put("bytes", queue.bytes())
                .put("retention_ms", queue.retentionMs())
                .put("in_rate", rounded(studied.inRate()))
                .put("last_write_at", queue.lastWriteMs() == 0 ? null : Times.format(queue.lastWriteMs()));
        ArrayNode parts = out.putArray("partitions");
        queue.parts()
                .forEach(part -> parts.addObject()
                        .put("shard", part.shard())
                        .put("node", part.shard() < owners.size() ? owners.get(part.shard()) : null)
                        .put("messages", part.messages())
                        .put("bytes", part.bytes()));
        QueueTotals totals = queue.totals();
        out.putObject("totals")
                .put("matched", totals.matched())
                .put("enqueued", totals.enqueued())
                .put("filtered", totals.filtered())
                .put("filter_errors", totals.filterErrors())
                .put("duplicates", totals.duplicates())
                .put("id_conflicts", totals.idConflicts())
                .put("shed", totals.shed())
                .put("keyless", totals.keyless())
                .put("refused", totals.refused())
                .put("clock_anomalies", totals.clockAnomalies());
        if (totals.keylessDropped() > 0) {
            out.withObjectProperty("totals").put("keyless_dropped", totals.keylessDropped());
        }
        return out;
    }

    static ObjectNode consumer(GroupCase.Member member, long nowMs) {
        GroupSnapshot.ConsumerView consumer = member.view();
        Long oldestMs = consumer.oldestDeliveryMs();
        return Json.object()
                .put("consumer", consumer.profile().name())
                .put("type", Fields.word(consumer.profile().type()))
                .put("address", consumer.profile().address())
                .put("since", Times.format(consumer.sinceMs()))
                .put("window", consumer.window())
                .put("rate", rounded(member.rate()))
                .put("concurrency", tenths(consumer.concurrency()))
                .put("inflight", consumer.unsettled())
                .put("oldest_delivery_age_ms", oldestMs == null ? null : Math.max(0, nowMs - oldestMs))
                .put("settled", consumer.settled())
                .put("failed", consumer.failed())
                .put("latency_ms", tenths(consumer.latencyMs()))
                .put("stuck", consumer.stuck())
                .put("benched", consumer.benched())
                .put("gone", member.gone());
    }

    static ObjectNode tenants(TenantBacklogs counted, long nowMs) {
        ObjectNode page = Paging.whole(counted.largest().stream()
                .map(each -> Json.object()
                        .put("tenant", each.tenant())
                        .put("lag", each.lag())
                        .put("oldest_age_ms", Math.max(0, nowMs - each.oldestArrivalMs()))));
        page.withObjectProperty("meta").put("count", counted.tenants());
        return page;
    }

    static double rounded(double number) {
        return Math.round(number * 1000) / 1000.0;
    }

    private static double tenths(double number) {
        return Math.round(number * 10) / 10.0;
    }

    static ObjectNode error(ErrorCounts.Reason reason) {
        return Json.object()
                .put("reason", reason.reason())
                .put("count", reason.count())
                .put("dead", reason.dead())
                .put("first_at", Times.format(reason.firstAtMs()))
                .put("last_at", Times.format(reason.lastAtMs()))
                .put("example", reason.example())
                .put("example_offset", reason.exampleOffset());
    }
}
