package sluice.insight;

import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.admin.PartSums;
import sluice.engine.metadata.Catalog;
import sluice.insight.trend.Sample;
import sluice.queue.Arrivals;
import sluice.queue.QueueSnapshot;
import sluice.queue.TopNames;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.group.LatencyBands;
import sluice.queue.pacing.AutoWindow;

/**
 * Joins the samples of a queue's parts into one. A part whose shard is away counts as it was last seen, or the queue's
 * counters would fall and later leap. Safe on any thread.
 */
final class PartSamples {
    /** By the id of a partitioned queue, and then by the index of the part. */
    private final Map<Integer, SortedMap<Integer, Sample.OfQueue>> lastSeen = new HashMap<>();

    /** @param parts of the shards that have answered */
    synchronized Sample join(Sample parts, Catalog catalog) {
        Set<Integer> partitioned =
                catalog.partitioned().stream().map(Catalog.Entry::id).collect(Collectors.toSet());
        lastSeen.keySet().retainAll(partitioned);
        Map<String, Supplier<Sample.OfQueue>> byName = new TreeMap<>();
        for (Sample.OfQueue part : parts.queues()) {
            QueueSnapshot snapshot = part.snapshot();
            int index = snapshot.parts().get(0).index();
            if (partitioned.contains(snapshot.id())) {
                SortedMap<Integer, Sample.OfQueue> known =
                        lastSeen.computeIfAbsent(snapshot.id(), id -> new TreeMap<>());
                known.put(index, part);
                byName.put(snapshot.spec().name(), () -> join(List.copyOf(known.values())));
            } else if (index == 0) {
                byName.put(snapshot.spec().name(), () -> part);
            }
        }
        return new Sample(
                parts.atMs(),
                byName.values().stream().map(Supplier::get).toList(),
                partitioned.isEmpty()
                        ? parts.strays()
                        : parts.strays().stream().distinct().toList(),
                parts.clock());
    }

    private static Sample.OfQueue join(List<Sample.OfQueue> parts) {
        QueueSnapshot whole =
                PartSums.queue(parts.stream().map(Sample.OfQueue::snapshot).toList());
        return new Sample.OfQueue(
                whole,
                arrivals(parts.stream().map(Sample.OfQueue::arrivals).toList()),
                whole.groups().stream()
                        .map(group -> join(
                                group,
                                parts.stream()
                                        .flatMap(part -> part.groups().stream())
                                        .filter(each -> each.snapshot()
                                                .spec()
                                                .name()
                                                .equals(group.spec().name()))
                                        .toList()))
                        .toList());
    }

    private static Sample.OfGroup join(GroupSnapshot whole, List<Sample.OfGroup> parts) {
        return new Sample.OfGroup(
                whole,
                sum(parts.stream().map(Sample.OfGroup::bands).toList()),
                sum(parts.stream().map(Sample.OfGroup::groupBands).toList()),
                PartSums.errors(parts.stream().map(Sample.OfGroup::errors).toList()),
                parts.stream()
                        .flatMap(part -> Stream.ofNullable(part.slowest()))
                        .max(Comparator.comparingDouble(each -> each.share() * each.extraMs()))
                        .orElse(null),
                ceiling(parts));
    }

    /** The trial of one part among several may have failed by chance. */
    private static AutoWindow.@Nullable Ceiling ceiling(List<Sample.OfGroup> parts) {
        List<AutoWindow.Ceiling> found = parts.stream()
                .flatMap(part -> Stream.ofNullable(part.ceiling()))
                .toList();
        return 2 * found.size() > parts.size()
                ? found.stream().reduce(AutoWindow.Ceiling::plus).orElseThrow()
                : null;
    }

    private static List<LatencyBands.Band> sum(List<List<LatencyBands.Band>> parts) {
        return IntStream.range(0, parts.stream().mapToInt(List::size).max().orElse(0))
                .mapToObj(band -> PartSums.counters(parts.stream()
                        .flatMap(part -> part.stream().skip(band).limit(1))
                        .toList()))
                .toList();
    }

    private static Arrivals.Evidence arrivals(List<Arrivals.Evidence> parts) {
        Map<Arrivals.Trait, TopNames.Top> tops = new EnumMap<>(Arrivals.Trait.class);
        parts.forEach(part -> part.tops().forEach((trait, top) -> tops.merge(trait, top, TopNames.Top::plus)));
        return new Arrivals.Evidence(
                PartSums.counters(parts.stream().map(Arrivals.Evidence::counts).toList()),
                tops,
                parts.stream().mapToLong(Arrivals.Evidence::lateByMs).max().orElse(0),
                anyOf(parts.stream().map(Arrivals.Evidence::keyProblem)),
                anyOf(parts.stream().map(Arrivals.Evidence::filterProblem)));
    }

    private static String anyOf(Stream<String> problems) {
        return problems.filter(problem -> !problem.isEmpty()).findFirst().orElse("");
    }
}
