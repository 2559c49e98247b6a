package sluice.insight;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import sluice.insight.alert.Alert;
import sluice.insight.alert.Alerts;
import sluice.insight.autopilot.Autopilot;
import sluice.insight.autopilot.Supervisor;
import sluice.insight.finding.Finding;
import sluice.insight.history.History;
import sluice.insight.history.Recorder;
import sluice.insight.rule.Doctor;
import sluice.insight.trend.QueueCase;
import sluice.insight.trend.QueueOutline;
import sluice.insight.trend.Sample;
import sluice.insight.trend.ServerCase;
import sluice.insight.trend.Surroundings;
import sluice.insight.trend.Trails;

/** Everything that follows from one sample after another: trails, alerts, incidents and history. It has no thread and no clock. */
public final class Watch {
    /**
     * @param alerts those that have just fired or resolved
     * @param decisions the autopilot's, each of which is to be carried out and then passed to {@link Supervisor#done} */
    public record Effects(List<Alert> alerts, List<History.Write> history, List<Autopilot.Decision> decisions) {}

    /** @param ids of the queue and its groups */
    private record Known(QueueOutline outline, int[] ids) {}

    private final Trails trails;
    private final Alerts alerts = new Alerts();
    private final Supervisor supervisor = new Supervisor();
    private final Recorder recorder = new Recorder();
    /** By name. The rules about the whole server need every queue, and a sample may hold only some. */
    private final Map<String, Known> known = new TreeMap<>();

    private InsightSettings settings;

    public Watch(InsightSettings settings) {
        this.settings = settings;
        trails = new Trails(settings.window());
    }

    public void configure(InsightSettings changed) {
        settings = changed;
        trails.setWindow(changed.window());
    }

    /** Takes up the alerts of an earlier run, before the first sample. */
    public void restore(List<Alert> stored) {
        alerts.restore(stored, settings.rules());
    }

    public Trails trails() {
        return trails;
    }

    public Supervisor supervisor() {
        return supervisor;
    }

    public List<Alert> alerts() {
        return alerts.list();
    }

    /**
     * Takes a sample, about once a step.
     *
     * @param skipped the queues that were passed over. What is known of them, and their alerts, stay as they are. So do
     *     those of a missing shard
     */
    public Effects observe(Sample sample, Surroundings surroundings, Set<String> skipped) {
        Set<String> unseen = new HashSet<>(skipped);
        surroundings.shards().missing().forEach(shard -> unseen.addAll(shard.queues()));
        trails.add(sample, surroundings);
        ServerCase sampled = trails.study(sample, surroundings);
        remember(sampled.queues(), unseen);
        List<Finding> findings = new ArrayList<>(Doctor.examineServer(
                sampled.withOutlines(known.values().stream().map(Known::outline).toList())));
        sampled.queues().forEach(queue -> findings.addAll(Doctor.examineQueue(queue, sampled)));
        findings.sort(Finding.ORDER);
        supervisor.retain(trails::knows, unseen, sample.atMs());
        return new Effects(
                alerts.update(settings.rules(), sampled, findings, unseen),
                recorder.due(sampled.groups().toList()),
                supervisor.observe(sampled, findings));
    }

    /** Keeps the new outlines, and forgets the queues and groups that have been deleted. */
    private void remember(List<QueueCase> sampled, Set<String> skipped) {
        Set<Integer> gone = new HashSet<>();
        for (Iterator<Known> each = known.values().iterator(); each.hasNext(); ) {
            Known queue = each.next();
            if (!skipped.contains(queue.outline().name())) {
                IntStream.of(queue.ids()).forEach(gone::add);
                each.remove();
            }
        }
        for (QueueCase queue : sampled) {
            int[] ids = IntStream.concat(
                            IntStream.of(queue.sample().snapshot().id()),
                            queue.groups().stream()
                                    .mapToInt(group -> group.group().id()))
                    .toArray();
            IntStream.of(ids).forEach(gone::remove);
            known.put(queue.name(), new Known(QueueOutline.of(queue), ids));
        }
        gone.forEach(trails::forget);
        gone.forEach(recorder::forget);
    }
}
