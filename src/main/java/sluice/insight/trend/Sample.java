package sluice.insight.trend;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.Arrivals;
import sluice.queue.Queue;
import sluice.queue.QueueSnapshot;
import sluice.queue.Queues;
import sluice.queue.Subscriptions;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.group.GroupView;
import sluice.queue.group.LatencyBands;
import sluice.queue.group.SlowOrigins;
import sluice.queue.pacing.AutoWindow;
import sluice.queue.progress.ErrorCounts;
import sluice.record.ShardClock;

/**
 * Every queue at one moment.
 *
 * @param strays subscriptions that reach no group, or were lately refused
 */
public record Sample(long atMs, List<OfQueue> queues, List<Subscriptions.Waiting> strays, ShardClock.State clock) {
    public record OfQueue(QueueSnapshot snapshot, Arrivals.Evidence arrivals, List<OfGroup> groups) {}

    public record OfGroup(
            GroupSnapshot snapshot,
            List<LatencyBands.Band> bands,
            List<LatencyBands.Band> groupBands,
            List<ErrorCounts.Reason> errors,
            SlowOrigins.@Nullable Slowest slowest,
            AutoWindow.@Nullable Ceiling ceiling) {}

    /** Runs on the shard's thread, and reads only counters. */
    public static Sample of(Queues all, Collection<Queue> wanted, ShardClock clock, long windowMs) {
        List<Subscriptions.Waiting> strays = new ArrayList<>(all.subscriptions().waiting());
        strays.addAll(all.subscriptions().refusedSince(clock.nowMs() - windowMs));
        return new Sample(clock.wallMs(), wanted.stream().map(Sample::of).toList(), strays, clock.state());
    }

    /** The parts together, with the time and the clock of this one. */
    public Sample with(Collection<Sample> parts) {
        return new Sample(
                atMs,
                parts.stream()
                        .flatMap(part -> part.queues().stream())
                        .sorted(Comparator.comparing(
                                queue -> queue.snapshot().spec().name()))
                        .toList(),
                parts.stream().flatMap(part -> part.strays().stream()).toList(),
                clock);
    }

    private static OfQueue of(Queue queue) {
        QueueSnapshot snapshot = queue.snapshot();
        return new OfQueue(
                snapshot,
                queue.arrivals().evidence(),
                snapshot.groups().stream().map(group -> of(queue, group)).toList());
    }

    private static OfGroup of(Queue queue, GroupSnapshot group) {
        GroupView view = queue.groups().get(group.spec().name()).view();
        return new OfGroup(
                group,
                view.bands(),
                view.groupBands(),
                group.activity().failures() == 0 && group.retrying() == 0 && group.deadLetters() == 0
                        ? List.of()
                        : view.errors(),
                view.slowest(),
                view.ceiling());
    }
}
