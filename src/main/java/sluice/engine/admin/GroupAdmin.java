package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import sluice.queue.Groups;
import sluice.queue.group.GroupSnapshot;
import sluice.queue.order.TenantBacklogs;
import sluice.queue.progress.ErrorCounts;
import sluice.queue.progress.Resets;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.Position;
import sluice.queue.spec.ResetRequest;
import sluice.setting.Fields;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Text;

/** Creates, changes, resets and deletes groups. Settings are JSON as users write it; {@code actor} is for the audit log. */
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

    private record Delete(String queue, String name, String actor) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            long lag = state.queues().group(queue, name).progress().lag();
            state.queues().deleteGroup(queue, name);
            state.audit().add(actor, "delete_group", queue, name, Json.object().put("lag", lag));
            return null;
        }
    }

    private record Look(String queue, String name) implements StateRequest<GroupSnapshot> {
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

    /**
     * @param id by which an undo names the reset; 0 if it changed nothing
     * @param pin for a dry run, the fields that confine the request to the messages that were counted
     */
    public record ResetResult(
            long skipped, long replayed, long id, @Nullable JsonNode pin) {}

    private record Reset(String queue, String name, JsonNode json, String actor) implements StateRequest<ResetResult> {
        @Override
        public ResetResult run(ShardState state) {
            Groups groups = state.queues().get(queue).groups();
            ResetRequest request = ResetRequest.parse(
                    json, state.queues().zone(), state.context().wallMs());
            Resets.Reset reset = groups.reset(name, request);
            if (request.dryRun()) {
                ObjectNode pin = Json.object()
                        .put(
                                "before",
                                Math.min(
                                        request.before(),
                                        state.queues().get(queue).log().next()));
                if (request.to() instanceof Position.Time) {
                    pin.putObject("to").put("offset", groups.offsetOf(request.to()));
                }
                return new ResetResult(reset.skipped(), reset.replayed(), 0, pin);
            }
            ObjectNode result = Json.object().put("skipped", reset.skipped()).put("replayed", reset.replayed());
            state.audit().add(actor, "reset", queue, name, Json.merge(json, result));
            long id = reset.skipped() + reset.replayed() == 0
                    ? 0
                    : groups.get(name).resetId();
            return new ResetResult(reset.skipped(), reset.replayed(), id, null);
        }
    }

    private record Undo(String queue, String name, String actor, long resetId) implements StateRequest<Resets.Undo> {
        @Override
        public Resets.Undo run(ShardState state) {
            Resets.Undo undo = state.queues().group(queue, name).undo(resetId);
            ObjectNode result = Json.object().put("restored", undo.restored()).put("gone", undo.gone());
            state.audit().add(actor, "undo", queue, name, result);
            return undo;
        }
    }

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
        return controller.change(queue, new Delete(queue, name, actor));
    }

    public CompletableFuture<GroupSnapshot> snapshot(String queue, String name) {
        return shards.sendToQueue(queue, new Look(queue, name));
    }

    /** The most frequent first. */
    public CompletableFuture<List<ErrorCounts.Reason>> errors(String queue, String name) {
        return shards.sendToQueue(queue, new Errors(queue, name));
    }

    /** Counts in slices, between which the shard serves others. */
    public CompletableFuture<TenantBacklogs> tenants(String queue, String name) {
        CompletableFuture<TenantBacklogs> done = new CompletableFuture<>();
        count(new CountTenants(queue, name, 0), done);
        return done;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void count(CountTenants slice, CompletableFuture<TenantBacklogs> done) {
        shards.sendToQueue(slice.queue(), slice).whenComplete((step, failure) -> {
            if (failure != null) {
                done.completeExceptionally(failure);
            } else if (step.result() != null) {
                done.complete(step.result());
            } else {
                count(new CountTenants(slice.queue(), slice.name(), step.sinceMs()), done);
            }
        });
    }

    /** @param json {@code to}, {@code mode}, {@code statuses}, {@code before} and {@code dry_run} */
    public CompletableFuture<ResetResult> reset(String queue, String name, JsonNode json, String actor) {
        return shards.sendToQueue(queue, new Reset(queue, name, json, actor));
    }

    /** @param resetId the reset that is meant; 0 for whichever was the last */
    public CompletableFuture<Resets.Undo> undo(String queue, String name, long resetId, String actor) {
        return shards.sendToQueue(queue, new Undo(queue, name, actor, resetId));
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
