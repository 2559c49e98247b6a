package sluice.insight.trend;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.queue.group.GroupSnapshot;

/** The memory of every queue and group: takes samples in, and joins a fresh one with what came before. */
public final class Trails {
    private record Moment(long atMs, Surroundings surroundings) {}

    private final Map<Integer, Series<QueueCase.Counters>> queues = new HashMap<>();
    private final Map<Integer, Flow> flows = new HashMap<>();
    private final Map<Integer, GroupTrail> groups = new HashMap<>();
    private final Series<Moment> moments = new Series<>(Moment::atMs);
    private Window window;
    private long clockOffsetMs;

    public Trails(Window window) {
        this.window = window;
    }

    public Window window() {
        return window;
    }

    public void setWindow(Window changed) {
        window = changed;
    }

    /** Gives a group the baseline that it had before a restart. */
    public void restore(int groupId, Baseline baseline) {
        groups.put(groupId, new GroupTrail(baseline));
    }

    /** @param id of a queue or a group that has been deleted */
    public void forget(int id) {
        queues.remove(id);
        flows.remove(id);
        groups.remove(id);
    }

    /** Whether the group has been sampled, and has not been deleted since. */
    public boolean knows(int groupId) {
        return groups.containsKey(groupId);
    }

    public void add(Sample sample, Surroundings surroundings) {
        followClock(sample);
        long nowMs = sample.atMs();
        moments.add(new Moment(nowMs, surroundings), window.stepMs(), window.ms());
        for (Sample.OfQueue queue : sample.queues()) {
            add(
                    QueueCase.Counters.of(queue, nowMs),
                    queues.computeIfAbsent(queue.snapshot().id(), id -> new Series<>(QueueCase.Counters::atMs)));
            long offered = queue.snapshot().totals().matched();
            if (offered > 0) {
                flows.computeIfAbsent(queue.snapshot().id(), id -> new Flow(offered, nowMs))
                        .add(offered, nowMs, window);
            }
            for (Sample.OfGroup group : queue.groups()) {
                GroupTrail trail = trailOf(group.snapshot());
                groups.put(group.snapshot().id(), trail);
                trail.add(group, nowMs, window);
            }
        }
    }

    /** No rate can be measured across a jump of the clock, so the measuring begins again. */
    private void followClock(Sample sample) {
        if (sample.clock().offsetMs() != clockOffsetMs) {
            clockOffsetMs = sample.clock().offsetMs();
            moments.clear();
            queues.clear();
            flows.clear();
            groups.replaceAll((id, trail) -> new GroupTrail(trail.baseline()));
        }
    }

    private void add(QueueCase.Counters now, Series<QueueCase.Counters> series) {
        if (now.totals().matched() < series.firstOr(now).totals().matched()) {
            series.clear();
        }
        series.add(now, Math.max(window.stepMs(), window.ms() / 10), window.ms());
    }

    private GroupTrail trailOf(GroupSnapshot group) {
        GroupTrail trail = groups.get(group.id());
        return trail != null && trail.continuesIn(group)
                ? trail
                : new GroupTrail(trail == null ? null : trail.baseline());
    }

    public List<QueueCase> study(Sample sample) {
        followClock(sample);
        return sample.queues().stream()
                .map(queue -> study(queue, sample.atMs()))
                .toList();
    }

    public ServerCase study(Sample sample, Surroundings surroundings) {
        followClock(sample);
        Moment first = moments.firstOr(new Moment(sample.atMs(), surroundings));
        List<QueueCase> studied = study(sample);
        return new ServerCase(
                sample.atMs(),
                window,
                sample.atMs() - first.atMs(),
                first.surroundings(),
                surroundings,
                sample.strays(),
                studied,
                studied.stream().map(QueueOutline::of).toList(),
                sample.clock());
    }

    private QueueCase study(Sample.OfQueue queue, long nowMs) {
        QueueCase.Counters now = QueueCase.Counters.of(queue, nowMs);
        Series<QueueCase.Counters> series = queues.get(queue.snapshot().id());
        Flow flow = flows.get(queue.snapshot().id());
        return new QueueCase(
                nowMs,
                series == null ? now : series.firstOr(now),
                queue,
                queue.groups().stream()
                        .map(group -> trailOf(group.snapshot()).study(queue.snapshot(), group, nowMs, window))
                        .toList(),
                flow == null ? null : flow.stop(now.totals().matched(), nowMs, window));
    }
}
