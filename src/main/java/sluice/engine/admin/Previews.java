package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.EvictionPreview;
import sluice.queue.Losses;
import sluice.queue.Queue;
import sluice.queue.group.ExpiryPreview;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.partition.Layout;
import sluice.queue.partition.Size;
import sluice.queue.spec.Before;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Json;
import sluice.setting.Units;

/** Says what a change would lose, and changes nothing. A change that would be refused is refused here too. */
public final class Previews {
    public record OfQueue(QueueSpec spec, Losses losses) {}

    public record OfGroup(GroupSpec spec, Losses losses) {}

    /** Does a slice of a long count at each call, and gives its result at the last. */
    private interface Slices<R> extends Function<ShardState, Optional<R>> {}

    /** @param limits for one of several parts, a patch with its share of the new limits */
    private record QueueEdit(
            String name, JsonNode patch, @Nullable JsonNode limits) implements ShardRequest<OfQueue> {
        @Override
        public CompletableFuture<OfQueue> handle(LocalShard shard) {
            return shard.ask(this::begin).thenCompose(slices -> finish(slices, shard));
        }

        private Slices<OfQueue> begin(ShardState first) {
            Queue queue = first.queues().get(name);
            QueueSpec spec = queue.spec().patched(patch, "");
            Layout.checkFits(spec.partitions(), first.context().shardId().shards(), "");
            EvictionPreview preview = EvictionPreview.ofEdit(
                    queue,
                    limits == null ? spec : spec.patched(limits, ""),
                    first.queues().settings(),
                    first.context().wallMs());
            return state -> Optional.ofNullable(preview.step(state.queues().get(name)))
                    .map(losses -> new OfQueue(spec, losses));
        }
    }

    private record GroupEdit(String queue, String name, JsonNode patch, Set<String> sinks)
            implements ShardRequest<OfGroup> {
        @Override
        public CompletableFuture<OfGroup> handle(LocalShard shard) {
            return shard.ask(this::begin).thenCompose(slices -> finish(slices, shard));
        }

        private Slices<OfGroup> begin(ShardState first) {
            GroupSpec before = first.queues().group(queue, name).spec();
            GroupSpec spec = GroupAdmin.patched(queue, before, patch, sinks);
            ExpiryPreview preview =
                    new ExpiryPreview(before, spec, first.context().clock());
            return state -> preview.step(state.queues().group(queue, name))
                    ? Optional.of(new OfGroup(spec, new Losses(0, preview.waiting(), preview.deadLetters())))
                    : Optional.empty();
        }
    }

    private record SettingsEdit(MqSettings settings) implements StateRequest<Losses> {
        @Override
        public Losses run(ShardState state) {
            return state.queues().all().stream()
                    .map(queue ->
                            Losses.ofRetention(queue, settings, state.context().wallMs()))
                    .reduce(Losses.NONE, Losses::plus);
        }
    }

    private record Purge(
            String name, boolean finishedOnly, @Nullable Long before) implements StateRequest<Losses> {
        @Override
        public Losses run(ShardState state) {
            return Losses.ofPurge(
                    state.queues().get(name), Objects.requireNonNullElse(before, Long.MAX_VALUE), finishedOnly);
        }
    }

    private record Deletion(String name) implements StateRequest<Losses> {
        @Override
        public Losses run(ShardState state) {
            return Losses.ofDeletion(state.queues().get(name));
        }
    }

    private final Shards shards;

    private final Set<String> sinks;

    public Previews(Shards shards, Set<String> sinks) {
        this.sinks = sinks;
        this.shards = shards;
    }

    public CompletableFuture<OfQueue> queueEdit(String name, JsonNode patch) {
        return sharesOfLimits(name, patch)
                .thenCompose(limits -> shards.partsOf(name)
                        .all(part -> new QueueEdit(name, patch, part < limits.size() ? limits.get(part) : null)))
                .thenApply(parts -> new OfQueue(
                        parts.get(0).spec(),
                        PartSums.counters(parts.stream().map(OfQueue::losses).toList())));
    }

    /** The parts divide a limit as they would once it is in force: those with the most unfinished messages lose some. */
    private CompletableFuture<List<JsonNode>> sharesOfLimits(String name, JsonNode patch) {
        Parts parts = shards.partsOf(name);
        if (parts.numbers().size() == 1) {
            return CompletableFuture.completedFuture(List.of());
        }
        return parts.all(part -> new QueueAdmin.Look(name)).thenApply(found -> {
            QueueSpec.Limits limits = found.get(0).spec().patched(patch, "").limits();
            List<Size> sizes = found.stream()
                    .map(part -> new Size(
                            part.messages(),
                            part.bytes(),
                            part.groups().stream()
                                    .mapToLong(GroupSnapshot::lag)
                                    .max()
                                    .orElse(part.messages())))
                    .toList();
            return Size.divide(limits, sizes).stream()
                    .<JsonNode>map(share -> Json.object()
                            .set(
                                    "limits",
                                    Json.object()
                                            .<ObjectNode>set("max_shard_message_count", asSetting(share.maxMessages()))
                                            .set("max_shard_message_bytes", asSetting(share.maxBytes()))))
                    .toList();
        });
    }

    private static JsonNode asSetting(long limit) {
        return limit == Units.INFINITE ? TextNode.valueOf("infinity") : LongNode.valueOf(Math.max(1, limit));
    }

    public CompletableFuture<OfGroup> groupEdit(String queue, String name, JsonNode patch) {
        GroupSpec.checkSharedLimit(patch, shards.catalog().limits().keySet(), "");
        return shards.partsOf(queue)
                .all(part -> new GroupEdit(queue, name, patch, sinks))
                .thenApply(parts -> new OfGroup(
                        parts.get(0).spec(),
                        PartSums.counters(parts.stream().map(OfGroup::losses).toList())));
    }

    /** Of all queues together. */
    public CompletableFuture<Losses> settingsEdit(JsonNode update) {
        Catalog catalog = shards.catalog();
        MqSettings settings = catalog.settings().updated(update, "");
        settings.checkFits(catalog.queues().size());
        return shards.sendToAll(new SettingsEdit(settings)).thenApply(PartSums::counters);
    }

    public CompletableFuture<Losses> purge(String name, boolean finishedOnly, Before before) {
        return shards.partsOf(name)
                .all(part -> new Purge(name, finishedOnly, before.of(part)))
                .thenApply(PartSums::counters);
    }

    public CompletableFuture<Losses> deletion(String name) {
        return shards.partsOf(name).all(part -> new Deletion(name)).thenApply(PartSums::counters);
    }

    private static <R> CompletableFuture<R> finish(Slices<R> slices, LocalShard shard) {
        return shard.askSlice(slices)
                .thenCompose(result ->
                        result.map(CompletableFuture::completedFuture).orElseGet(() -> finish(slices, shard)));
    }
}
