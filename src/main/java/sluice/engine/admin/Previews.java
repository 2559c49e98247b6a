package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.EvictionPreview;
import sluice.queue.Losses;
import sluice.queue.Queue;
import sluice.queue.group.ExpiryPreview;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;

/** Says what a change would lose, and changes nothing. A change that would be refused is refused here too. */
public final class Previews {
    public record OfQueue(QueueSpec spec, Losses losses) {}

    public record OfGroup(GroupSpec spec, Losses losses) {}

    /** Does a slice of a long count at each call, and gives its result at the last. */
    private interface Slices<R> extends Function<ShardState, Optional<R>> {}

    private record QueueEdit(String name, JsonNode patch) implements ShardRequest<OfQueue> {
        @Override
        public CompletableFuture<OfQueue> handle(LocalShard shard) {
            return shard.ask(this::begin).thenCompose(slices -> finish(slices, shard));
        }

        private Slices<OfQueue> begin(ShardState first) {
            Queue queue = first.queues().get(name);
            QueueSpec spec = queue.spec().patched(patch, "");
            EvictionPreview preview = EvictionPreview.ofEdit(
                    queue, spec, first.queues().settings(), first.context().wallMs());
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
        return shards.sendToQueue(name, new QueueEdit(name, patch));
    }

    public CompletableFuture<OfGroup> groupEdit(String queue, String name, JsonNode patch) {
        GroupSpec.checkSharedLimit(patch, shards.catalog().limits().keySet(), "");
        return shards.sendToQueue(queue, new GroupEdit(queue, name, patch, sinks));
    }

    /** Of all queues together. */
    public CompletableFuture<Losses> settingsEdit(JsonNode update) {
        Catalog catalog = shards.catalog();
        MqSettings settings = catalog.settings().updated(update, "");
        settings.checkFits(catalog.queues().size());
        return shards.sendToAll(new SettingsEdit(settings))
                .thenApply(parts -> parts.stream().reduce(Losses.NONE, Losses::plus));
    }

    public CompletableFuture<Losses> purge(String name, boolean finishedOnly, long before) {
        return shards.sendToQueue(name, new Purge(name, finishedOnly, before));
    }

    public CompletableFuture<Losses> deletion(String name) {
        return shards.sendToQueue(name, new Deletion(name));
    }

    private static <R> CompletableFuture<R> finish(Slices<R> slices, LocalShard shard) {
        return shard.askSlice(slices)
                .thenCompose(result ->
                        result.map(CompletableFuture::completedFuture).orElseGet(() -> finish(slices, shard)));
    }
}
