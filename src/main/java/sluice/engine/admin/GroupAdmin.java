package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.CatalogLimit;
import sluice.engine.rpc.CatalogChange;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;

/** Creates, changes, reads and deletes groups. Settings are JSON as users write it; {@code actor} is for the audit log. */
public final class GroupAdmin {

    private record Create(String queue, JsonNode json, Set<String> sinks, String actor)
            implements CatalogChange<GroupSpec> {
        @Override
        public GroupSpec run(ShardState state) {
            GroupSpec spec = GroupSpec.parseNew(state.queues().get(queue).spec().name(), json, "");
            checkSink(spec, sinks, "");
            state.queues().createGroup(queue, spec);
            state.audit().add(actor, "create_group", queue, spec.name(), json);
            return spec;
        }
    }

    private record Update(String queue, String name, JsonNode patch, Set<String> sinks, String actor)
            implements CatalogChange<GroupSpec> {
        @Override
        public GroupSpec run(ShardState state) {
            GroupSpec before = state.queues().group(queue, name).spec();
            GroupSpec spec = patched(queue, before, patch, sinks);
            state.queues().updateGroup(queue, spec);
            // Setting a field to the value that it has already overrules the autopilot too.
            state.queues().group(queue, name).withdrawCures(cure -> cure.isTouchedBy(patch));
            String action = spec.paused() == before.paused() ? "edit_group" : spec.paused() ? "pause" : "resume";
            state.audit().add(actor, action, queue, name, patch);
            return spec;
        }

        @Override
        public boolean changesRouting() {
            return patch.has("share_name");
        }
    }

    /** @param elsewhere its lag in the other parts of the queue */
    private record Delete(String queue, String name, String actor, long elsewhere) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            long lag = elsewhere + state.queues().group(queue, name).progress().lag();
            state.queues().deleteGroup(queue, name);
            state.audit().add(actor, "delete_group", queue, name, Json.object().put("lag", lag));
            return null;
        }
    }

    record Look(String queue, String name) implements StateRequest<GroupSnapshot> {
        @Override
        public GroupSnapshot run(ShardState state) {
            return state.queues().group(queue, name).view().snapshot();
        }
    }

    private record Errors(String queue, String name) implements StateRequest<List<ErrorCounts.Reason>> {
        @Override
        public List<ErrorCounts.Reason> run(ShardState state) {
            return state.queues().group(queue, name).view().errors();
        }
    }

    /** @param sinceMs the shard time of the first such request; 0 in that one */
    private record CountTenants(String queue, String name, long sinceMs) implements StateRequest<Counting> {
        @Override
        public Counting run(ShardState state) {
            long fromMs = sinceMs == 0 ? state.context().nowMs() : sinceMs;
            return new Counting(fromMs, state.queues().group(queue, name).countTenants(fromMs));
        }
    }

    private record Counting(long sinceMs, @Nullable TenantBacklogs result) {}

    private final CatalogController controller;
    private final Shards shards;
    private final Set<String> sinks;

    public GroupAdmin(CatalogController controller, Set<String> sinks) {
        this.controller = controller;
        shards = controller.shards();
        this.sinks = sinks;
    }

    public CompletableFuture<GroupSpec> create(String queue, JsonNode json, String actor) {
        return controller.inTurn(catalog -> {
            CatalogLimit.OF_THIS_PROCESS.checkRoom(
                    catalog, catalog.shardsOf(queue).size());
            GroupSpec.checkSharedLimit(json, catalog.limits().keySet(), "");
            return controller.send(catalog.shardOf(queue), queue, new Create(queue, json, sinks, actor));
        });
    }

    public CompletableFuture<GroupSpec> update(String queue, String name, JsonNode patch, String actor) {
        Update update = new Update(queue, name, patch, sinks, actor);
        if (patch.at("/rate_limit/shared").isMissingNode()) {
            return controller.change(queue, update);
        }
        // The limit is looked up in the change's own turn, so that it cannot be deleted in between.
        return controller.inTurn(catalog -> {
            GroupSpec.checkSharedLimit(patch, catalog.limits().keySet(), "");
            return controller.send(catalog.shardOf(queue), queue, update);
        });
    }

    public CompletableFuture<Void> delete(String queue, String name, String actor) {
        return shards.partsOf(queue)
                .others(new Look(queue, name))
                .thenCompose(others -> controller.change(
                        queue,
                        new Delete(
                                queue,
                                name,
                                actor,
                                others.stream().mapToLong(GroupSnapshot::lag).sum())));
    }

    /** Of the parts that are there. */
    public CompletableFuture<GroupSnapshot> snapshot(String queue, String name) {
        return shards.partsOf(queue)
                .available(Shards.PATIENCE_MS, part -> new Look(queue, name))
                .thenApply(parts -> PartSums.group(List.copyOf(parts.values())));
    }

    /** The most frequent first. */
    public CompletableFuture<List<ErrorCounts.Reason>> errors(String queue, String name) {
        return shards.partsOf(queue)
                .available(Shards.PATIENCE_MS, part -> new Errors(queue, name))
                .thenApply(parts -> PartSums.errors(parts.values()));
    }

    /** Counts in slices, between which the shards serve others. */
    public CompletableFuture<TenantBacklogs> tenants(String queue, String name) {
        List<CompletableFuture<TenantBacklogs>> counts = new ArrayList<>();
        for (int shard : shards.catalog().shardsOf(queue)) {
            CompletableFuture<TenantBacklogs> done = new CompletableFuture<>();
            count(shard, new CountTenants(queue, name, 0), done);
            counts.add(done);
        }
        return Shards.all(counts).thenApply(PartSums::tenants);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void count(int shard, CountTenants slice, CompletableFuture<TenantBacklogs> done) {
        shards.send(shard, slice).whenComplete((step, failure) -> {
            if (failure != null) {
                done.completeExceptionally(failure);
            } else if (step.result() != null) {
                done.complete(step.result());
            } else {
                count(shard, new CountTenants(slice.queue(), slice.name(), step.sinceMs()), done);
            }
        });
    }

    static GroupSpec patched(String queue, GroupSpec before, JsonNode patch, Set<String> sinks) {
        GroupSpec spec = before.patched(queue, patch, "");
        if (!Objects.equals(spec.sink(), before.sink())) {
            checkSink(spec, sinks, "");
        }
        return spec;
    }

    public static void checkSink(GroupSpec spec, Set<String> sinks, String path) {
        if (spec.sink() != null && !sinks.contains(spec.sink())) {
            throw new Fields(Json.object(), path)
                    .bad("sink", Problem.NO_SINK.with(Text.quote(spec.sink())).suggesting(spec.sink(), sinks));
        }
    }
}
