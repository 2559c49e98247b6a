package sluice.engine.rpc;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.runtime.RetryingTask;
import sluice.engine.state.ShardState;
import sluice.queue.Queue;
import sluice.queue.Queues;
import sluice.queue.group.AppliedCure;
import sluice.queue.group.Group;
import sluice.queue.partition.Layout;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Refusal;
import sluice.setting.Text;

/**
 * Keeps one shard's parts of partitioned queues in line with their first parts. Every change of a queue or its groups
 * is one commit in the shard of its first part. The other shards then ask that one what their parts should be, and do so
 * again whenever they open, so a crash at any point is made good. Safe on any thread.
 *
 * <p>A queue is created or widened in three steps: the first part plans the shards, those make their parts, and the
 * first part raises the width. Only then do messages go to the new parts.
 */
public final class PartitionSync {
    /**
     * @param queues the first parts in one shard that have another part in the shard that asks
     * @param deleted those of the ids asked about whose queues have been deleted
     */
    private record Wanted(List<Catalog.Entry> queues, List<Integer> deleted) {}

    /** @param queueIds of the queues of which the shard that asks has parts now */
    private record ListParts(int shard, List<Integer> queueIds) implements StateRequest<Wanted> {
        @Override
        public Wanted run(ShardState state) {
            return new Wanted(
                    state.queues().all().stream()
                            .filter(queue -> queue.layout().isFirst()
                                    && queue.layout().shards().contains(shard))
                            .map(Catalog.OfShard::entry)
                            .toList(),
                    queueIds.stream().filter(state.queues()::wasDeleted).toList());
        }
    }

    /** Answered once this shard's parts match the first parts in that one. */
    private record Follow(int first, boolean changesRouting) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            RetryingTask task = shard.partitions().following(first);
            task.request();
            return shard.shards().scheduler().within(PATIENCE_MS, task.done()).thenCompose(inTime -> {
                if (!inTime) {
                    throw new Refusal(
                            Refusal.Code.SERVICE_UNAVAILABLE,
                            "The change is made, but has yet to reach the partition in shard " + shard.number()
                                    + ". See: sluice doctor");
                }
                return shard.announcer().queuesAreKnown(changesRouting);
            });
        }
    }

    private record Widen(String queue, int queueId, int width) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            Queue found = state.queues().find(queue);
            if (found != null && found.id() == queueId && found.layout().width() < width) {
                state.queues()
                        .setLayout(
                                found,
                                found.layout()
                                        .widened(
                                                width,
                                                found.log().next(),
                                                state.context().wallMs()));
            }
            return null;
        }
    }

    private static final long PATIENCE_MS = 20_000;
    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    private final int shard;
    private final Shards shards;
    private final RetryingTask growing;

    /** By the shard of the first parts. */
    private final Map<Integer, RetryingTask> following = new HashMap<>();

    /** By shard, its catalog when it was last followed. */
    private final Map<Integer, Catalog.OfShard> followed = new HashMap<>();

    private boolean closed;

    public PartitionSync(int shard, Shards shards) {
        this.shard = shard;
        this.shards = shards;
        growing = new RetryingTask(
                () -> Shards.all(growingHere(shards.catalog())
                        .map(queue -> complete(queue, true, shards))
                        .toList()),
                shards.scheduler(),
                shards.background());
    }

    /**
     * Completes once the other parts have what this first part has, or have gone if it has.
     *
     * @param changesRouting if false, a part that is away is not waited for. It catches up when it is back
     */
    public static CompletableFuture<Void> complete(
            Catalog.@Nullable Entry queue, boolean changesRouting, Shards shards) {
        if (queue == null || !queue.layout().isPartitioned()) {
            return DONE;
        }
        List<Integer> all = queue.layout().shards();
        List<Integer> others = all.subList(1, all.size());
        Follow follow = new Follow(all.get(0), changesRouting);
        if (!changesRouting) {
            return shards.gather(others, Shards.PATIENCE_MS, follow).handle((answers, failure) -> null);
        }
        CompletableFuture<Void> followed = shards.sendTo(others, follow).thenApply(done -> null);
        return !queue.layout().isGrowing()
                ? followed
                : followed.thenCompose(made ->
                                shards.send(all.get(0), new Widen(queue.spec().name(), queue.id(), all.size())))
                        .thenCompose(widened -> shards.sendTo(others, follow))
                        .thenApply(done -> null);
    }

    /** As {@link #complete}, for every queue. */
    public static CompletableFuture<Void> completeAll(Shards shards) {
        return Shards.all(shards.catalog().partitioned().stream()
                        .map(queue -> complete(queue, true, shards))
                        .toList())
                .thenApply(done -> null);
    }

    /** This node's catalog may be behind, so it only says whom to ask. */
    @SuppressWarnings("ReferenceEquality") // each version of a shard's catalog is one object
    public synchronized void catalogChanged() {
        Catalog catalog = shards.catalog();
        Set<Integer> firsts = Stream.concat(
                        catalog.partitioned().stream(), catalog.byShard().get(shard).queues().stream())
                .map(queue -> queue.layout().shards())
                .filter(all -> all.indexOf(shard) > 0)
                .map(all -> all.get(0))
                .collect(Collectors.toCollection(TreeSet::new));
        for (int first : firsts) {
            Catalog.OfShard latest = catalog.byShard().get(first);
            if (followed.put(first, latest) != latest) {
                following(first).request();
            }
        }
        if (growingHere(catalog).findAny().isPresent()) {
            growing.request();
        }
    }

    private Stream<Catalog.Entry> growingHere(Catalog catalog) {
        return catalog.partitioned().stream()
                .filter(queue -> queue.layout().isGrowing() && queue.shards().get(0) == shard);
    }

    /** One run at a time, so that an older answer is never applied after a newer one. */
    private synchronized RetryingTask following(int first) {
        RetryingTask task = following.computeIfAbsent(
                first,
                unused -> new RetryingTask(
                        () -> {
                            LocalShard here = shards.get(shard);
                            return here.ask(state -> partsOf(first, state).stream()
                                            .map(part -> part.layout().queueId())
                                            .toList())
                                    .thenCompose(queueIds -> shards.send(first, new ListParts(shard, queueIds)))
                                    .thenCompose(wanted -> here.ask(state -> apply(wanted, first, state)))
                                    .thenAccept(refusal -> refusal.ifPresent(why -> {
                                        throw why;
                                    }));
                        },
                        shards.scheduler(),
                        shards.background()));
        if (closed) {
            task.close();
        }
        return task;
    }

    private static List<Queue> partsOf(int first, ShardState state) {
        return state.queues().all().stream()
                .filter(part -> part.layout().shards().get(0) == first)
                .toList();
    }

    /** A refusal, such as for a name that a deleted queue's part still has, holds up no other queue. */
    private Optional<Refusal> apply(Wanted wanted, int first, ShardState state) {
        Set<Integer> ids = wanted.queues().stream().map(Catalog.Entry::id).collect(Collectors.toSet());
        for (Queue part : partsOf(first, state)) {
            int queueId = part.layout().queueId();
            if (wanted.deleted().contains(queueId)
                    || (!ids.contains(queueId) && part.log().next() == 0)) {
                state.queues().delete(part.spec().name());
            } else if (!ids.contains(queueId)) {
                state.queues().recover(part.spec().name());
            }
        }
        Refusal refused = null;
        for (Catalog.Entry queue : wanted.queues()) {
            try {
                follow(queue, state.queues(), state.context().wallMs());
            } catch (Refusal refusal) {
                refused = refusal;
            }
        }
        return Optional.ofNullable(refused);
    }

    private void follow(Catalog.Entry first, Queues queues, long wallMs) {
        String name = first.spec().name();
        Queue part = queues.find(name);
        if (part == null) {
            part = queues.createPart(first.spec(), first.layout().forPartIn(shard, List.of(), 0, wallMs));
        } else if (part.layout().queueId() != first.id()) {
            throw new Refusal(
                    Refusal.Code.ALREADY_EXISTS,
                    "Shard " + shard + " still has an earlier queue " + Text.quote(name) + ".");
        }
        Layout layout = first.layout()
                .forPartIn(shard, part.layout().raises(), part.log().next(), wallMs);
        if (!layout.equals(part.layout())) {
            queues.setLayout(part, layout);
        }
        if (!first.spec().toJson().equals(part.spec().toJson())) {
            queues.update(first.spec());
        }
        for (Group group : List.copyOf(part.groups().all())) {
            if (first.group(group.spec().name()) == null) {
                queues.deleteGroup(name, group.spec().name());
            }
        }
        for (GroupSpec spec : first.groups()) {
            Group group = part.groups().find(spec.name());
            if (group == null) {
                queues.createGroup(name, spec);
            } else if (!group.spec().equals(spec)) {
                queues.updateGroup(name, spec);
            }
            List<AppliedCure> cures = first.cures().getOrDefault(spec.name(), List.of());
            if (!part.groups().get(spec.name()).cures().equals(cures)) {
                queues.group(name, spec.name())
                        .withdrawCures(cure -> cures.stream().noneMatch(applied -> applied.cure() == cure));
                cures.forEach(queues.group(name, spec.name())::applyCure);
            }
        }
    }

    public synchronized void close() {
        closed = true;
        growing.close();
        following.values().forEach(RetryingTask::close);
    }
}
