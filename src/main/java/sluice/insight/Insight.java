package sluice.insight;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.Engine;
import sluice.engine.admin.AuditAdmin;
import sluice.engine.admin.CureAdmin;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.Partial;
import sluice.insight.alert.Alert;
import sluice.insight.alert.AlertStore;
import sluice.insight.alert.Notifier;
import sluice.insight.autopilot.Autopilot;
import sluice.insight.history.History;
import sluice.insight.history.HistoryStore;
import sluice.insight.history.Point;
import sluice.insight.incident.Incident;
import sluice.insight.incident.IncidentStore;
import sluice.insight.incident.Report;
import sluice.insight.trend.ClusterHealth;
import sluice.insight.trend.Edges;
import sluice.insight.trend.GroupCase;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.ServerCase;
import sluice.insight.trend.Surroundings;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * Watches a running engine. Every answer joins fresh counters with what was sampled before. Futures complete off the
 * caller's thread, or fail with a {@link Refusal}.
 */
public final class Insight implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Insight.class);
    private static final long TICK_MS = 50;
    /** A new group is sampled at once, so that its rates count from its first moments; but not more often than this. */
    private static final long MIN_GAP_MS = 150;

    /** How many of a queue's latest audit entries are searched for an incident's timeline. */
    private static final int MAX_ACTIONS = 1000;

    private final Engine engine;
    private final ScheduledThreadPoolExecutor thread =
            new ScheduledThreadPoolExecutor(1, Insight::newThread, new ThreadPoolExecutor.DiscardPolicy());
    private final Sampler sampler;
    private final HistoryStore history;
    private final Supplier<ClusterHealth> cluster;
    private final Watch watch;
    private final AlertStore alertStore;
    private final IncidentStore incidentStore;
    private final Notifier notifier;
    private volatile InsightSettings settings;
    private volatile List<Alert> alerts = List.of();

    private boolean sampling = true;
    private long sampledAtNs;
    private @Nullable Catalog sampledCatalog;

    private Insight(InsightSettings settings, Engine engine, Supplier<Edges> edges, Supplier<ClusterHealth> cluster) {
        this.settings = settings;
        this.engine = engine;
        sampler = new Sampler(engine, edges, cluster, thread);
        this.cluster = cluster;
        history = new HistoryStore(engine);
        watch = new Watch(settings);
        alertStore = new AlertStore(engine.shard());
        incidentStore = new IncidentStore(engine.shard());
        notifier = new Notifier(engine.settings().monotonic(), () -> this.settings.webhook(), alertStore::posted);
    }

    /** The id of each shard's owner; empty on a single server. */
    public List<String> owners() {
        return cluster.get().owners();
    }

    /** Returns once the first sample is taken. The suppliers must not block. Close it before the engine. */
    @SuppressWarnings("FutureReturnValueIgnored") // A tick throws nothing, and closing cancels it.
    public static Insight start(
            InsightSettings settings, Engine engine, Supplier<Edges> edges, Supplier<ClusterHealth> cluster) {
        Insight insight = new Insight(settings, engine, edges, cluster);
        insight.alertStore
                .load()
                .thenAcceptAsync(insight::restore, insight.thread)
                .thenCompose(restored -> insight.incidentStore.load())
                .thenAcceptAsync(insight.watch.supervisor().incidents()::restore, insight.thread)
                .thenCompose(restored -> insight.history.baselines())
                .thenAcceptAsync(
                        shards -> shards.forEach(each -> each.forEach(insight.watch.trails()::restore)), insight.thread)
                .handleAsync((restored, failure) -> insight.sample(), insight.thread)
                .thenCompose(sampled -> sampled)
                .join();
        insight.thread.scheduleWithFixedDelay(insight::tick, TICK_MS, TICK_MS, TimeUnit.MILLISECONDS);
        return insight;
    }

    private void restore(AlertStore.Stored stored) {
        watch.restore(stored.listed());
        alerts = watch.alerts();
        stored.unposted().forEach(notifier::post);
    }

    private static Thread newThread(Runnable work) {
        Thread thread = new Thread(work, "sluice-insight");
        thread.setDaemon(true);
        return thread;
    }

    /** Alerts that are firing stay so if their rules remain. */
    public void reload(InsightSettings changed) {
        settings = changed;
        thread.execute(() -> watch.configure(changed));
    }

    public CompletableFuture<Partial<List<QueueCase>>> allQueues() {
        return sampler.take(null, settings.window()).thenApplyAsync(found -> found.map(watch.trails()::study), thread);
    }

    public CompletableFuture<QueueCase> queue(String queue) {
        return sampler.queue(queue, settings.window())
                .thenApplyAsync(sample -> watch.trails().study(sample).get(0), thread);
    }

    public CompletableFuture<GroupCase> group(String queue, String group) {
        return queue(queue).thenApply(found -> {
            List<GroupCase> groups = found.groups();
            return groups.stream()
                    .filter(each -> each.name().equals(group))
                    .findFirst()
                    .orElseThrow(() -> Refusal.notFound(Problem.NO_GROUP
                            .with(Text.quote(queue), Text.quote(group))
                            .suggesting(
                                    group, groups.stream().map(GroupCase::name).toList())));
        });
    }

    /** @param queue null for every queue */
    public CompletableFuture<Diagnosis> diagnose(@Nullable String queue) {
        CompletableFuture<ServerCase> evidence = sampler.everything(queue, settings.window())
                .thenApplyAsync(taken -> watch.trails().study(taken.sample(), taken.surroundings()), thread);
        // Examining thousands of groups would hold up the answers about single ones.
        return queue == null
                ? evidence.thenApplyAsync(server -> new Diagnosis(server, null))
                : evidence.thenApply(server -> new Diagnosis(server, queue));
    }

    /** The oldest point first. A span beyond {@link History#MAX_SPAN_MS} gives all that there is. */
    public CompletableFuture<List<Point>> history(String queue, String group, long spanMs) {
        return history.read(queue, group, spanMs);
    }

    /** Those firing, then those lately resolved; in each, the newest first. */
    public List<Alert> alerts() {
        return alerts;
    }

    /** Reads the incidents on the thread that changes them. They are listed open first, and then the newest first. */
    public <T> CompletableFuture<T> incidents(Function<List<Incident>, T> reading) {
        return CompletableFuture.supplyAsync(
                () -> reading.apply(watch.supervisor().incidents().list()), thread);
    }

    public CompletableFuture<ObjectNode> report(String id) {
        return incidents(all -> all.stream()
                        .filter(each -> each.id().equals(id))
                        .findAny()
                        .orElseThrow(() -> Refusal.notFound(Problem.NO_INCIDENT.with(Text.quote(id))))
                        .toJson())
                .thenCompose(incident -> engine.audit()
                        .find(new AuditAdmin.Query(
                                Long.MAX_VALUE,
                                MAX_ACTIONS,
                                null,
                                null,
                                incident.path("queue").asText(),
                                null))
                        .thenApply(audit -> Report.of(
                                incident, audit.value(), settings.window().ms())));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The sample handles its own failure.
    private void tick() {
        long sinceMs = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - sampledAtNs);
        boolean changed = !engine.catalog().equals(sampledCatalog);
        if (!sampling && sinceMs >= (changed ? MIN_GAP_MS : settings.window().stepMs() - TICK_MS / 2)) {
            sample();
        }
    }

    private CompletableFuture<Void> sample() {
        sampling = true;
        sampledAtNs = System.nanoTime();
        sampledCatalog = engine.catalog();
        return sampler.step(settings.window())
                .thenAcceptAsync(this::observe, thread)
                .handleAsync(
                        (done, failure) -> {
                            sampling = false;
                            // A shard that refuses has logged why.
                            if (failure != null && !(failure.getCause() instanceof Refusal)) {
                                LOG.error("insight_failed A sample could not be taken.", failure);
                            }
                            return null;
                        },
                        thread);
    }

    private void observe(Sampler.Step step) {
        Sampler.Taken taken = step.taken();
        Watch.Effects effects = watch.observe(taken.sample(), taken.surroundings(), step.skipped());
        alerts = watch.alerts();
        if (!effects.alerts().isEmpty()) {
            alertStore.save(effects.alerts(), alerts);
            effects.alerts().forEach(notifier::tell);
        }
        effects.decisions().forEach(this::carryOut);
        saveIncidents();
        // The last of the disk is for consumers' progress.
        Surroundings.Disk disk = taken.surroundings().disk();
        if (!effects.history().isEmpty() && disk.freeBytes() >= disk.minFreeBytes() / 2) {
            history.write(effects.history());
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A step that fails is decided again from the next sample.
    private void carryOut(Autopilot.Decision decision) {
        CureAdmin.Step request = decision.request();
        (request == null ? CompletableFuture.completedFuture(true) : new CureAdmin(engine.shards()).apply(request))
                .exceptionally(failure -> false)
                .thenAcceptAsync(
                        done -> {
                            Alert notice = watch.supervisor().done(decision, done);
                            saveIncidents();
                            if (notice != null) {
                                alertStore.save(List.of(notice), alerts);
                                notifier.tell(notice);
                            }
                        },
                        thread);
    }

    private void saveIncidents() {
        incidentStore.save(watch.supervisor()
                .incidents()
                .writes(engine.settings().monotonic().millis(), settings.window()));
    }

    @Override
    public void close() {
        thread.shutdownNow();
        notifier.close();
    }
}
