package sluice.engine.admin;

import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import sluice.queue.QueueSnapshot;
import sluice.queue.delivery.ConsumerProfile;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.log.Lane;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.pacing.Breaker;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.spec.GroupSpec;

/** Adds up what the parts of a queue report. Settings and ids are those of the first in each list. */
public final class PartSums {
    /** Every part sees the loss of a consumer. */
    private static final Set<String> SEEN_BY_ALL = Set.of("crashes");

    private PartSums() {}

    /** Adds up records whose components are all {@code long}s, so that a new counter needs no line here. */
    public static <R extends Record> R counters(List<R> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        @SuppressWarnings("unchecked") // a record's class is final
        Class<R> type = (Class<R>) parts.get(0).getClass();
        RecordComponent[] components = type.getRecordComponents();
        try {
            Object[] sums = new Object[components.length];
            for (int i = 0; i < sums.length; i++) {
                long sum = 0;
                for (R part : parts) {
                    long value = (Long) components[i].getAccessor().invoke(part);
                    sum = SEEN_BY_ALL.contains(components[i].getName()) ? Math.max(sum, value) : sum + value;
                }
                sums[i] = sum;
            }
            return type.getConstructor(
                            Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new))
                    .newInstance(sums);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException(type + " is not a public record of counters.", e);
        }
    }

    public static QueueSnapshot queue(List<QueueSnapshot> parts) {
        QueueSnapshot first = parts.get(0);
        return parts.size() == 1
                ? first
                : new QueueSnapshot(
                        first.id(),
                        first.spec(),
                        sum(parts, QueueSnapshot::firstOffset),
                        sum(parts, QueueSnapshot::nextOffset),
                        sum(parts, QueueSnapshot::messages),
                        sum(parts, QueueSnapshot::bytes),
                        first.retentionMs(),
                        max(parts, QueueSnapshot::lastWriteMs),
                        counters(parts.stream().map(QueueSnapshot::totals).toList()),
                        first.groups().stream()
                                .map(group -> group(parts.stream()
                                        .flatMap(part -> part.groups().stream())
                                        .filter(each -> each.spec()
                                                .name()
                                                .equals(group.spec().name()))
                                        .toList()))
                                .toList(),
                        parts.stream().flatMap(part -> part.parts().stream()).toList());
    }

    public static GroupSnapshot group(List<GroupSnapshot> parts) {
        GroupSnapshot first = parts.get(0);
        if (parts.size() == 1) {
            return first;
        }
        GroupSnapshot oldest = Collections.min(
                parts,
                Comparator.comparing(GroupSnapshot::oldestArrivalMs, Comparator.nullsLast(Comparator.naturalOrder())));
        int setLimit = first.spec().maxInflight() == GroupSpec.AUTO
                ? GroupSpec.MAX_INFLIGHT
                : first.spec().maxInflight();
        return new GroupSnapshot(
                first.id(),
                first.spec(),
                sum(parts, GroupSnapshot::ready),
                sum(parts, GroupSnapshot::inflight),
                sum(parts, GroupSnapshot::retrying),
                ordering(parts),
                oldest.oldestArrivalMs(),
                oldest.oldestStaleAtMs(),
                oldest.oldestExpiresAtMs(),
                oldest.oldestKey(),
                counters(parts.stream().map(GroupSnapshot::totals).toList()),
                sum(parts, GroupSnapshot::deadLetters),
                parts.stream()
                        .filter(part -> part.deadLetters() > 0)
                        .mapToLong(GroupSnapshot::oldestDeadLetterMs)
                        .min()
                        .orElse(first.oldestDeadLetterMs()),
                (int) Math.min(setLimit, sum(parts, GroupSnapshot::inflightLimit)),
                Stream.of(Breaker.State.OPEN, Breaker.State.HALF_OPEN)
                        .filter(state -> parts.stream().anyMatch(part -> part.breaker() == state))
                        .findFirst()
                        .orElse(first.breaker()),
                parts.stream().anyMatch(GroupSnapshot::undoable),
                consumers(parts),
                counters(parts.stream().map(GroupSnapshot::activity).toList()),
                first.ownSpec(),
                first.cures(),
                max(parts, GroupSnapshot::resetId));
    }

    private static GroupSnapshot.Ordering ordering(List<GroupSnapshot> parts) {
        List<GroupSnapshot.Ordering> all =
                parts.stream().map(GroupSnapshot::ordering).toList();
        List<GroupSnapshot.Ordering> ranked =
                all.stream().filter(each -> !each.lagByPriority().isEmpty()).toList();
        List<Integer> ranks = IntStream.range(
                        0, ranked.isEmpty() ? 0 : ranked.get(0).lagByPriority().size())
                .boxed()
                .toList();
        TenantBacklogs tenants = tenants(all.stream()
                .map(each -> new TenantBacklogs(
                        each.tenants(),
                        each.countedLag(),
                        Stream.ofNullable(each.largestTenant()).toList()))
                .toList());
        return new GroupSnapshot.Ordering(
                ranks.stream()
                        .map(rank -> sum(parts, part -> part.lag(Lane.MOST_URGENT + rank)))
                        .toList(),
                ranks.stream()
                        .map(rank -> max(ranked, each -> each.outrankedMs().get(rank)))
                        .toList(),
                tenants.tenants(),
                tenants.lag(),
                tenants.largest().isEmpty() ? null : tenants.largest().get(0),
                sum(all, GroupSnapshot.Ordering::keyLimited));
    }

    /** Two subscriptions of one connection have the same profile, so the second in each part is matched with the second. */
    private static List<GroupSnapshot.ConsumerView> consumers(List<GroupSnapshot> parts) {
        Map<List<?>, List<GroupSnapshot.ConsumerView>> same = new LinkedHashMap<>();
        for (GroupSnapshot part : parts) {
            Map<String, Integer> seen = new HashMap<>();
            for (GroupSnapshot.ConsumerView view : part.consumers()) {
                String who = view.profile().type() + " " + view.profile().name();
                same.computeIfAbsent(List.of(who, seen.merge(who, 1, Integer::sum)), unused -> new ArrayList<>())
                        .add(view);
            }
        }
        return same.values().stream()
                .map(views -> consumer(views, parts.get(0).spec()))
                .toList();
    }

    private static GroupSnapshot.ConsumerView consumer(List<GroupSnapshot.ConsumerView> parts, GroupSpec group) {
        ConsumerProfile profile = parts.get(0).profile();
        long window = Math.min(profile.window(), sum(parts, GroupSnapshot.ConsumerView::window));
        if (profile.type().isMqtt() && group.prefetch() != GroupSpec.AUTO) {
            window = Math.min(window, group.prefetch());
        }
        if (group.maxInflight() != GroupSpec.AUTO) {
            window = Math.min(window, group.maxInflight());
        }
        long settled = sum(parts, GroupSnapshot.ConsumerView::settled);
        return new GroupSnapshot.ConsumerView(
                profile,
                max(parts, GroupSnapshot.ConsumerView::sinceMs),
                (int) window,
                Math.min(
                        (double) window,
                        parts.stream()
                                .mapToDouble(GroupSnapshot.ConsumerView::concurrency)
                                .sum()),
                (int) sum(parts, GroupSnapshot.ConsumerView::unsettled),
                parts.stream()
                        .map(GroupSnapshot.ConsumerView::oldestDeliveryMs)
                        .filter(Objects::nonNull)
                        .min(Long::compare)
                        .orElse(null),
                max(parts, GroupSnapshot.ConsumerView::lastHeardMs),
                settled,
                sum(parts, GroupSnapshot.ConsumerView::failed),
                parts.stream()
                                .mapToDouble(part -> part.latencyMs() * part.settled())
                                .sum()
                        / Math.max(1, settled),
                parts.stream().anyMatch(GroupSnapshot.ConsumerView::stuck),
                parts.stream().anyMatch(GroupSnapshot.ConsumerView::benched),
                parts.stream().anyMatch(GroupSnapshot.ConsumerView::pulling));
    }

    /** The most frequent first. */
    public static List<ErrorCounts.Reason> errors(Collection<List<ErrorCounts.Reason>> parts) {
        Map<String, ErrorCounts.Reason> byReason = new TreeMap<>();
        parts.stream()
                .flatMap(List::stream)
                .forEach(reason -> byReason.merge(reason.reason(), reason, (one, other) -> {
                    ErrorCounts.Reason latest = one.lastAtMs() >= other.lastAtMs() ? one : other;
                    return new ErrorCounts.Reason(
                            one.reason(),
                            one.count() + other.count(),
                            one.dead() + other.dead(),
                            Math.min(one.firstAtMs(), other.firstAtMs()),
                            latest.lastAtMs(),
                            latest.example(),
                            latest.exampleOffset());
                }));
        return byReason.values().stream()
                .sorted(Comparator.comparingLong(ErrorCounts.Reason::count).reversed())
                .toList();
    }

    /** Each part names only its largest tenants, so beyond those the figures are the least that they can be. */
    public static TenantBacklogs tenants(List<TenantBacklogs> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        Map<String, TenantBacklogs.Backlog> byName = new TreeMap<>();
        parts.stream()
                .flatMap(part -> part.largest().stream())
                .forEach(backlog -> byName.merge(
                        backlog.tenant(),
                        backlog,
                        (one, other) -> new TenantBacklogs.Backlog(
                                one.tenant(),
                                one.lag() + other.lag(),
                                Math.min(one.oldestArrivalMs(), other.oldestArrivalMs()))));
        return new TenantBacklogs(
                Math.max(byName.size(), max(parts, TenantBacklogs::tenants)),
                sum(parts, TenantBacklogs::lag),
                byName.values().stream()
                        .sorted(Comparator.comparingLong(TenantBacklogs.Backlog::lag)
                                .reversed())
                        .limit(TenantBacklogs.MAX_LISTED)
                        .toList());
    }

    private static <T> long sum(List<T> parts, ToLongFunction<T> figure) {
        return parts.stream().mapToLong(figure).sum();
    }

    private static <T> long max(List<T> parts, ToLongFunction<T> figure) {
        return parts.stream().mapToLong(figure).max().orElse(0);
    }
}
