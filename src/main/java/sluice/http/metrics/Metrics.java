package sluice.http.metrics;

import static sluice.http.metrics.Exposition.byLabels;
import static sluice.http.metrics.Exposition.flag;
import static sluice.http.metrics.Exposition.labels;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.OutputStream;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sluice.auth.Authenticator;
import sluice.auth.LoginStatus;
import sluice.auth.ServerTls;
import sluice.engine.client.BrokerStats;
import sluice.insight.Diagnosis;
import sluice.insight.alert.Alert;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Surroundings;
import sluice.memory.MemoryUsage;
import sluice.queue.pacing.LimitUsage;
import sluice.schedule.ScheduleTotals;
import sluice.session.Drop;
import sluice.setting.Fields;

/** The reply to a scrape. */
public final class Metrics {

    public static final String CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8";

    private final Exposition out;

    private Metrics(OutputStream sink) {
        out = new Exposition(sink);
    }

    /** Sources and sinks are the rows of their REST routes. */
    public static void write(
            Diagnosis diagnosis, List<Alert> alerts, List<JsonNode> sources, List<JsonNode> sinks, OutputStream to) {
        Metrics metrics = new Metrics(to);
        QueueMetrics.write(metrics.out, diagnosis.server());
        metrics.troubles(diagnosis, alerts);
        metrics.broker(diagnosis.server().now().broker());
        metrics.schedule(diagnosis.server().now().broker().schedule());
        metrics.disk(diagnosis.server().now().disk());
        metrics.cluster(
                diagnosis.server().now().shards(), diagnosis.server().now().cluster());
        metrics.sources(byLabels(
                sources.stream(),
                row -> labels(
                        "source",
                        row.path("name").asText(),
                        "type",
                        row.path("type").asText())));
        metrics.sinks(byLabels(
                sinks.stream(),
                row -> labels(
                        "sink",
                        row.path("name").asText(),
                        "type",
                        row.path("type").asText())));
        metrics.certificates(diagnosis.server().now().edges().certificates());
        metrics.logins(diagnosis.server().now().edges().logins());
        metrics.limits(diagnosis.server().now().limits());
        metrics.memory(diagnosis.server().now().memory());
        metrics.jvm();
        metrics.out.flush();
    }

    private void troubles(Diagnosis diagnosis, List<Alert> alerts) {
        out.gauge("finding", "1 for each finding that the doctor has now.")
                .addAll(
                        byLabels(
                                diagnosis.findings().stream(),
                                finding -> labels(
                                        "code", Fields.word(finding.code()),
                                        "severity", Fields.word(finding.severity()),
                                        "queue", Objects.toString(finding.queue(), ""),
                                        "group", Objects.toString(finding.group(), ""))),
                        finding -> 1);
        out.gauge("alert_firing", "1 for each of Sluice's own alerts that is firing.")
                .addAll(
                        byLabels(
                                alerts.stream().filter(Alert::firing),
                                alert -> labels(
                                        "rule", alert.rule(),
                                        "queue", Objects.toString(alert.queue(), ""),
                                        "group", Objects.toString(alert.group(), ""))),
                        alert -> 1);
    }

    private void broker(BrokerStats broker) {
        out.gauge("mqtt_connections", "Connected MQTT clients.").set(broker.connections());
        out.gauge("mqtt_sessions", "Persistent sessions, online or not.").set(broker.sessions());
        out.gauge("mqtt_offline_sessions", "Persistent sessions whose client is away.")
                .set(broker.offlineSessions());
        out.gauge("mqtt_offline_messages", "Messages kept for those sessions.").set(broker.offlineMessages());
        out.gauge("mqtt_subscriptions", "Subscriptions.").set(broker.subscriptions());
        out.gauge("mqtt_retained_messages", "Retained messages.").set(broker.retained());
        out.gauge("mqtt_bans", "Bans in force.").set(broker.floods().bans());
        out.counter("mqtt_banned_connections", "Connections that a ban refused.")
                .set(broker.floods().bannedConnects());
        out.counter("mqtt_unmatched", "Messages that no queue or subscriber took.")
                .set(broker.unmatched());
        out.counter("mqtt_dropped", "Messages that did not reach an ordinary subscriber.")
                .addAll(
                        byLabels(Stream.of(Drop.values()), drop -> labels("reason", Fields.word(drop))),
                        drop -> broker.drops().getOrDefault(drop, 0L));
    }

    private void schedule(ScheduleTotals totals) {
        out.counter("scheduled", "Messages that were scheduled for later.").set(totals.scheduled());
        out.counter("scheduled_published", "Those that came due and were published.")
                .set(totals.published());
        out.counter("scheduled_cancelled", "Those that were cancelled.").set(totals.cancelled());
        out.gauge("scheduled_waiting", "Those that still wait.").set(totals.waiting());
        out.gauge("scheduled_overdue", "The waiting ones that were refused when they came due.")
                .set(totals.overdue());
        out.gauge("scheduled_overdue_seconds", "How long ago the first of those was due.")
                .set(totals.overdueMs() / 1000.0);
    }

    private void disk(Surroundings.Disk disk) {
        out.gauge("disk_free_bytes", "Free space on the data directory's disk, less the server's reserve.")
                .set(disk.freeBytes());
        out.gauge("disk_min_free_bytes", "The free space below which publishes are refused.")
                .set(disk.minFreeBytes());
        out.counter("commits", "Synced writes.").set(disk.commits().batches());
        out.counter("commit_bytes", "Bytes in synced writes.")
                .set(disk.commits().bytes());
        out.counter("commit_seconds", "Time spent in synced writes.")
                .set(disk.commits().nanos() / 1e9);
        out.gauge("commit_waiting_seconds", "How long the oldest write that is under way has taken so far.")
                .set(disk.waitingMs() / 1000.0);
    }

    private void cluster(Surroundings.ShardHealth shards, ClusterHealth cluster) {
        out.gauge("shard_up", "1 while the shard answers. The series of its queues are absent while it does not.")
                .addAll(
                        byLabels(
                                IntStream.range(0, shards.count()).boxed(), shard -> labels("shard", shard.toString())),
                        shard -> flag(shards.missing().stream().noneMatch(missing -> missing.shard() == shard)));
        out.gauge("node_up", "1 for each node of the cluster that answers, and 0 for one that is lost.")
                .addAll(
                        byLabels(
                                Stream.concat(cluster.nodes().stream(), cluster.lostNodes().stream()),
                                node -> labels("node", node)),
                        node -> flag(cluster.nodes().contains(node)));
        out.gauge("node_draining", "1 for each node that is being drained, or has been.")
                .addAll(
                        byLabels(cluster.nodes().stream(), node -> labels("node", node)),
                        node -> flag(cluster.draining().contains(node)));
        Map<String, ClusterHealth.Standby> standbys = byLabels(
                cluster.standbys().stream(),
                each -> labels("shard", String.valueOf(each.shard()), "node", each.node()));
        out.gauge("standby_warm", "1 while the standby can take over at once.")
                .addAll(standbys, each -> flag(each.warm()));
        out.gauge("standby_lag_entries", "Journal entries that the standby has yet to apply.")
                .addAll(standbys, ClusterHealth.Standby::lag);
    }

    private void certificates(List<ServerTls.Validity> served) {
        out.gauge("certificate_expiry_time_seconds", "When a listener's certificate expires, since the epoch.")
                .addAll(
                        byLabels(served.stream(), each -> labels("listener", each.listener())),
                        each -> each.untilMs() / 1000);
    }

    private void logins(Map<String, LoginStatus> byNode) {
        Map<String, Long> verdicts = new LinkedHashMap<>();
        Map<String, LoginStatus.OfBackend> backends = new LinkedHashMap<>();
        byNode.forEach((node, status) -> {
            for (Authenticator.Verdict verdict : Authenticator.Verdict.values()) {
                verdicts.put(
                        labels("node", node, "result", Fields.word(verdict)),
                        status.verdicts().getOrDefault(Fields.word(verdict), 0L));
            }
            status.backends()
                    .forEach(each ->
                            backends.put(labels("node", node, "authenticator", each.key(), "type", each.kind()), each));
        });
        out.counter("logins", "MQTT logins, by result.").addAll(verdicts, count -> count);
        out.gauge("authenticator_up", "0 while the authenticator's latest call has failed.")
                .addAll(backends, each -> flag(each.error() == null));
        out.gauge("authenticator_waiting", "Logins that wait for the authenticator.")
                .addAll(backends, LoginStatus.OfBackend::waiting);
        out.counter("authenticator_answered", "Logins that the authenticator allowed, denied or passed on.")
                .addAll(backends, LoginStatus.OfBackend::answered);
        out.counter("authenticator_unavailable", "Logins turned away because the authenticator gave no answer.")
                .addAll(backends, LoginStatus.OfBackend::unavailable);
    }

    private void sources(Map<String, JsonNode> sources) {
        out.gauge("source_up", "1 while the source is taking messages.").addAll(sources, Metrics::isUp);
        out.counter("source_received", "Messages accepted from the source.")
                .addAll(sources, row -> row.path("received").asLong());
        out.counter("source_unmatched", "Those that no queue's filter matched.")
                .addAll(sources, row -> row.path("unmatched").asLong());
        split(
                out.counter("source_rejected", "Messages and requests that were not stored."),
                sources,
                "rejected",
                "reason");
    }

    private void sinks(Map<String, JsonNode> sinks) {
        out.gauge("sink_up", "1 while the sink's target takes messages.").addAll(sinks, Metrics::isUp);
        out.gauge("sink_throttled", "1 while the sink's target asks it to wait.")
                .addAll(sinks, row -> flag(row.path("state").asText().equals("throttled")));
        split(out.counter("sink_messages", "Messages given to the sink, by result."), sinks, "totals", "result");
    }

    private static int isUp(JsonNode row) {
        return flag(row.path("state").asText().equals("up"));
    }

    /** A series for each count of an object. */
    private static void split(Exposition.Family family, Map<String, JsonNode> rows, String field, String label) {
        rows.forEach((labels, row) -> row.path(field)
                .forEachEntry((word, count) -> family.add(labels + "," + labels(label, word), count.asLong())));
    }

    private void limits(List<LimitUsage> usage) {
        Map<String, LimitUsage> limits = byLabels(usage.stream(), limit -> labels("limit", limit.name()));
        out.gauge("rate_limit_per_second", "The rate of a shared limit.")
                .addAll(limits, each -> each.limit().rate());
        out.counter("rate_limit_used", "Deliveries under a shared limit.").addAll(limits, LimitUsage::used);
        out.gauge("rate_limit_waiting_groups", "Groups that wait for a shared limit.")
                .addAll(limits, LimitUsage::waiting);
    }

    private void memory(List<MemoryUsage> usage) {
        Map<String, MemoryUsage> pools = byLabels(usage.stream(), pool -> labels("use", Fields.word(pool.use())));
        out.gauge("memory_limit_bytes", "The part of the memory budget for each use.")
                .addAll(pools, MemoryUsage::limitBytes);
        out.gauge("memory_used_bytes", "How much of that is in use.").addAll(pools, MemoryUsage::usedBytes);
        out.counter("memory_wait_seconds", "Time during which work was waiting for that memory.")
                .addAll(pools, pool -> pool.waitedMs() / 1000.0);
        out.counter("memory_refused", "Requests, wills and messages turned away for lack of it.")
                .addAll(pools, MemoryUsage::refused);
        out.counter("memory_evicted", "Stalled clients that had to give it up.").addAll(pools, MemoryUsage::evicted);
    }

    private void jvm() {
        var heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage();
        out.gauge("jvm_heap_used_bytes", "Heap in use, garbage included.").set(heap.getUsed());
        out.gauge("jvm_heap_max_bytes", "The most heap that the JVM may use.").set(heap.getMax());
        out.gauge("jvm_threads", "Live threads.")
                .set(ManagementFactory.getThreadMXBean().getThreadCount());
        out.counter("jvm_gc_seconds", "Time spent collecting garbage.")
                .set(ManagementFactory.getGarbageCollectorMXBeans().stream()
                                .mapToLong(GarbageCollectorMXBean::getCollectionTime)
                                .sum()
                        / 1000.0);
        out.counter("process_cpu_seconds", "Processor time used.")
                .set(ProcessHandle.current()
                                .info()
                                .totalCpuDuration()
                                .orElse(Duration.ZERO)
                                .toMillis()
                        / 1000.0);
        out.gauge("process_start_time_seconds", "When the server started, since the epoch.")
                .set(ManagementFactory.getRuntimeMXBean().getStartTime() / 1000);
    }
}
