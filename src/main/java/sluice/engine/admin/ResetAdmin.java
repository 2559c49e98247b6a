package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.Queue;
import sluice.queue.group.Group;
import sluice.queue.progress.Resets;
import sluice.queue.spec.Before;
import sluice.queue.spec.Position;
import sluice.queue.spec.ResetRequest;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;
import sluice.setting.Times;

/** Resets a group, and takes that back, in every part of its queue. */
public final class ResetAdmin {
    /**
     * @param id by which an undo names the reset; 0 if it changed nothing
     * @param pin for a dry run, the fields that confine the request to the messages that were counted
     */
    public record Result(
            long skipped, long replayed, long id, @Nullable JsonNode pin) {}

    /**
     * @param nextId the least id that a reset of this part could have
     * @param to the place that was counted from, if the request named it by a time
     */
    private record Counted(
            long skipped,
            long replayed,
            long nextId,
            long before,
            @Nullable JsonNode to,
            boolean dryRun) {}

    private record Count(String queue, String name, JsonNode json) implements StateRequest<Counted> {
        @Override
        public Counted run(ShardState state) {
            Queue found = state.queues().get(queue);
            ResetRequest asked = parse(json, found, state);
            int part = found.layout().index();
            Resets.Reset reset = found.groups()
                    .reset(
                            name,
                            new ResetRequest(asked.to(), asked.mode(), asked.statuses(), asked.before(), true),
                            part);
            JsonNode to = null;
            if (asked.to() instanceof Position.Time time) {
                to = found.layout().isPartitioned()
                        ? TextNode.valueOf(Times.format(time.epochMs()))
                        : Json.object().put("offset", found.groups().offsetOf(time));
            }
            return new Counted(
                    reset.skipped(),
                    reset.replayed(),
                    found.groups().get(name).resets().nextId(state.context().nowMs()),
                    Math.min(asked.before().of(part), found.log().next()),
                    to,
                    asked.dryRun());
        }
    }

    /** @param soFar of the earlier parts, with the id that the reset has in all */
    private record Reset(String queue, String name, JsonNode json, String actor, Result soFar, boolean more)
            implements StateRequest<Result> {
        @Override
        public Result run(ShardState state) {
            Queue found = state.queues().get(queue);
            Resets.Reset reset = found.groups()
                    .reset(name, parse(json, found, state), found.layout().index());
            if (reset.skipped() + reset.replayed() > 0) {
                found.groups().get(name).resets().rename(soFar.id());
            }
            long skipped = soFar.skipped() + reset.skipped();
            long replayed = soFar.replayed() + reset.replayed();
            if (!more) {
                state.audit()
                        .add(
                                actor,
                                "reset",
                                queue,
                                name,
                                Json.merge(
                                        json,
                                        Json.object().put("skipped", skipped).put("replayed", replayed)));
            }
            return new Result(skipped, replayed, more || skipped + replayed > 0 ? soFar.id() : 0, null);
        }
    }

    private record Undo(String queue, String name, String actor, long resetId, Resets.Undo soFar, boolean more)
            implements StateRequest<Resets.Undo> {
        @Override
        public Resets.Undo run(ShardState state) {
            Group group = state.queues().group(queue, name);
            if (group.resets().id() > resetId) {
                throw Refusal.badRequest(Problem.RESET_REPLACED.with(Text.quote(name)));
            }
            Resets.Undo total = soFar;
            if (group.resets().undoable() && group.resets().id() == resetId) {
                total = PartSums.counters(List.of(soFar, group.undo()));
            } else {
                // The reset changed nothing here, and an earlier one must not become the last.
                group.resets().forget();
                group.awaitEarlierParts();
            }
            if (!more) {
                state.audit()
                        .add(
                                actor,
                                "undo",
                                queue,
                                name,
                                Json.object().put("restored", total.restored()).put("gone", total.gone()));
            }
            return total;
        }
    }

    private final Shards shards;

    public ResetAdmin(Shards shards) {
        this.shards = shards;
    }

    private static ResetRequest parse(JsonNode json, Queue queue, ShardState state) {
        return ResetRequest.parse(
                json,
                state.queues().zone(),
                state.context().wallMs(),
                queue.layout().width() > 1);
    }

    /** @param json {@code to}, {@code mode}, {@code statuses}, {@code before} and {@code dry_run} */
    public CompletableFuture<Result> reset(String queue, String name, JsonNode json, String actor) {
        Parts parts = shards.partsOf(queue);
        return parts.all(part -> new Count(queue, name, json)).thenCompose(counts -> {
            if (counts.get(0).dryRun()) {
                return CompletableFuture.completedFuture(preview(counts));
            }
            long id = counts.stream().mapToLong(Counted::nextId).max().orElseThrow();
            return parts.inOrder(
                    new Result(0, 0, id, null),
                    Problem.REPEAT_OR_UNDO.with(queue, name, id),
                    (part, soFar, more) -> parts.send(part, new Reset(queue, name, json, actor, soFar, more)));
        });
    }

    private static Result preview(List<Counted> counts) {
        ObjectNode pin = new Before(counts.stream().map(Counted::before).toList()).toJson();
        JsonNode to = counts.get(0).to();
        return new Result(
                counts.stream().mapToLong(Counted::skipped).sum(),
                counts.stream().mapToLong(Counted::replayed).sum(),
                0,
                to == null ? pin : pin.set("to", to));
    }

    /** @param resetId the reset that is meant; 0 for whichever was the last */
    public CompletableFuture<Resets.Undo> undo(String queue, String name, long resetId, String actor) {
        Parts parts = shards.partsOf(queue);
        return parts.all(part -> new GroupAdmin.Look(queue, name))
                .thenApply(PartSums::group)
                .thenCompose(group -> {
                    if (!group.undoable()) {
                        throw Refusal.badRequest(Problem.NOTHING_TO_UNDO.with(Text.quote(name)));
                    }
                    if (resetId != 0 && resetId != group.resetId()) {
                        throw Refusal.badRequest(Problem.RESET_REPLACED.with(Text.quote(name)));
                    }
                    return parts.inOrder(
                            new Resets.Undo(0, 0),
                            (part, soFar, more) ->
                                    parts.send(part, new Undo(queue, name, actor, group.resetId(), soFar, more)));
                });
    }
}
