package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.CatalogChange;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.Queue;
import sluice.queue.QueueSnapshot;
import sluice.queue.spec.Before;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Json;
import sluice.store.Store;

/** Creates, changes, reads and deletes queues. Settings are JSON as users write it; {@code actor} is for the audit log. */
public final class QueueAdmin {
    private record Update(String name, JsonNode patch, String actor) implements CatalogChange<QueueSpec> {
        @Override
        public QueueSpec run(ShardState state) {
            QueueSpec spec = state.queues().get(name).spec().patched(patch, "");
            state.queues().update(spec);
            state.queues()
                    .get(name)
                    .groups()
                    .all()
                    .forEach(group -> group.withdrawCures(cure -> cure.isTouchedBy(patch)));
            state.audit().add(actor, "edit_queue", name, "", patch);
            return spec;
        }

        @Override
        public boolean changesRouting() {
            return patch.has(QueueSpec.PARTITIONS);
        }
    }

    /** @param elsewhere the messages in its other parts */
    private record Delete(String name, String actor, long elsewhere) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            long messages = elsewhere + state.queues().get(name).log().messages();
            state.queues().delete(name);
            state.audit().add(actor, "delete_queue", name, "", Json.object().put("messages", messages));
            return null;
        }
    }

    /** Works in slices at one part, on the offsets below the limit. It gives the total, with what earlier parts have removed. */
    private record Purge(
            String name,
            boolean finishedOnly,
            String actor,
            @Nullable Long limit,
            long earlier,
            boolean more) implements ShardRequest<Long> {
        private record Step(long beforeOffset, long removed, boolean done, Store store) {}

        @Override
        public CompletableFuture<Long> handle(LocalShard shard) {
            return from(shard, Objects.requireNonNullElse(limit, Long.MAX_VALUE), earlier);
        }

        private CompletableFuture<Long> from(LocalShard shard, long beforeOffset, long removed) {
            return shard.askSlice(state -> step(state, beforeOffset, removed))
                    .thenCompose(step -> step.done()
                            ? step.store().freeDisk().thenApply(freed -> step.removed())
                            : from(shard, step.beforeOffset(), step.removed()));
        }

        private Step step(ShardState state, long beforeOffset, long removedSoFar) {
            Queue queue = state.queues().get(name);
            long before = Math.min(beforeOffset, queue.log().next());
            long held = queue.log().messages();
            boolean done = queue.purge(before, finishedOnly);
            long removed = removedSoFar + held - queue.log().messages();
            if (done && !more) {
                JsonNode detail =
                        Json.object().put("finished_only", finishedOnly).put("purged", removed);
                state.audit().add(actor, "purge", name, "", detail);
            }
            return new Step(before, removed, done, state.store());
        }
    }

    record Look(String name) implements StateRequest<QueueSnapshot> {
        @Override
        public QueueSnapshot run(ShardState state) {
            return state.queues().get(name).snapshot();
        }
    }

    private record Configure(MqSettings settings, JsonNode update, String actor) implements CatalogChange<MqSettings> {
        @Override
        public MqSettings run(ShardState state) {
            state.queues().configure(settings);
            if (state.context().shardId().shard() == Shards.FIRST) {
                state.audit().add(actor, "edit_settings", "", "", update);
            }
            return settings;
        }
    }

    private final CatalogController controller;
    private final Shards shards;

    public QueueAdmin(CatalogController controller) {
        this.controller = controller;
        shards = controller.shards();
    }

    public CompletableFuture<QueueSpec> create(JsonNode json, String actor) {
        return new QueueCreator(controller).create(json, actor);
    }

    /** Creates a queue that the server itself needs, unless there is one of that name. */
    public CompletableFuture<Void> ensure(QueueSpec spec) {
        return shards.send(Shards.FIRST, new QueueCreator.Ensure(spec));
    }

    public CompletableFuture<QueueSpec> update(String name, JsonNode patch, String actor) {
        return controller.change(name, new Update(name, patch, actor));
    }

    public CompletableFuture<Void> delete(String name, String actor) {
        return shards.partsOf(name)
                .others(new Look(name))
                .thenCompose(others -> controller.change(
                        name,
                        new Delete(
                                name,
                                actor,
                                others.stream()
                                        .mapToLong(QueueSnapshot::messages)
                                        .sum())));
    }

    /** Removes what the queue holds below an offset, or only what every group has finished. Gives how many, once the disk is free. */
    public CompletableFuture<Long> purge(String name, boolean finishedOnly, Before before, String actor) {
        Parts parts = shards.partsOf(name);
        return parts.inOrder(
                0L,
                (part, soFar, more) ->
                        parts.send(part, new Purge(name, finishedOnly, actor, before.of(part), soFar, more)));
    }

    public CompletableFuture<QueueSnapshot> snapshot(String name) {
        return shards.partsOf(name).all(part -> new Look(name)).thenApply(PartSums::queue);
    }

    /** Omitted keys stay, and a supplied one is replaced whole. */
    public CompletableFuture<MqSettings> configure(JsonNode update, String actor) {
        return controller.inTurn(shards.numbers(), catalog -> {
            MqSettings settings = catalog.settings().updated(update, "");
            settings.checkFits(catalog.queues().size());
            return shards.sendToAll(new Configure(settings, update, actor)).thenApply(done -> settings);
        });
    }
}
