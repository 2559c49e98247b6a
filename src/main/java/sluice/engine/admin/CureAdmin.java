package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import sluice.engine.rpc.Parts;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.group.AppliedCure;
import sluice.queue.group.Group;
import sluice.queue.spec.Cure;
import sluice.queue.spec.GroupSpec;
import sluice.setting.Json;

/** Applies the autopilot's steps at the first part of their queue, which the others follow. Each is committed together with its audit entry. */
public final class CureAdmin {
    public static final String ACTOR = "autopilot";

    /**
     * Gives whether it was done.
     *
     * @param settings the group's own, as the autopilot saw them. If a person has changed them since, nothing is done
     * @param withdraw whether to end the cure, and not to put it in force
     */
    public record Step(String queue, GroupSpec settings, AppliedCure cure, boolean withdraw)
            implements StateRequest<Boolean> {
        @Override
        public Boolean run(ShardState state) {
            boolean done = applyTo(state.queues().group(queue, settings.name()));
            if (done && state.queues().get(queue).layout().isPartitioned()) {
                state.queues().curesChanged();
            }
            if (done) {
                state.audit()
                        .add(
                                ACTOR,
                                withdraw ? "take_back_cure" : "apply_cure",
                                queue,
                                settings.name(),
                                cure.toJson().without("since"));
            }
            return done;
        }

        public boolean applyTo(Group group) {
            if (!group.spec().equals(settings)) {
                return false;
            }
            if (withdraw) {
                group.withdrawCures(cure.cure()::equals);
            } else if (cure.cure() == Cure.CONSUMERS) {
                group.takeBack(Set.copyOf(consumers()));
            } else if (!cure.cure().isOneOff()) {
                group.applyCure(cure);
            }
            return true;
        }

        private List<String> consumers() {
            return cure.change()
                    .path("consumers")
                    .valueStream()
                    .map(JsonNode::asText)
                    .toList();
        }

        /** The dead letters that a step of the kind {@link Cure#REDRIVE} is for. */
        public DeadLetterAdmin.Choice letters() {
            return new DeadLetterAdmin.Choice(
                    null,
                    null,
                    null,
                    Instant.parse(cure.change().path("died_since").asText()).toEpochMilli());
        }
    }

    /** @param more whether the audit entry is left to another part */
    private record TakeBack(
            String queue, String group, List<String> consumers, String actor, long earlier, boolean more)
            implements StateRequest<Long> {
        @Override
        public Long run(ShardState state) {
            long messages = earlier + state.queues().group(queue, group).takeBack(Set.copyOf(consumers));
            if (more) {
                return messages;
            }
            state.audit()
                    .add(
                            actor,
                            "take_back",
                            queue,
                            group,
                            Json.object()
                                    .put("messages", messages)
                                    .set("consumers", Json.MAPPER.valueToTree(consumers)));
            return messages;
        }
    }

    private final Shards shards;

    public CureAdmin(Shards shards) {
        this.shards = shards;
    }

    public CompletableFuture<Boolean> apply(Step step) {
        return shards.sendToQueue(step.queue(), step)
                .thenCompose(done ->
                        done ? finish(step).thenApply(finished -> true) : CompletableFuture.completedFuture(false));
    }

    private CompletableFuture<?> finish(Step step) {
        String group = step.settings().name();
        return switch (step.cure().cure()) {
            case REDRIVE -> new DeadLetterAdmin(shards).redrive(step.queue(), group, step.letters(), false, ACTOR);
            case CONSUMERS ->
                shards.partsOf(step.queue())
                        .others(new TakeBack(step.queue(), group, step.consumers(), ACTOR, 0, true));
            default -> CompletableFuture.completedFuture(null);
        };
    }

    /** Returns how many messages these consumers held. */
    public CompletableFuture<Long> takeBack(String queue, String group, List<String> consumers, String actor) {
        Parts parts = shards.partsOf(queue);
        return parts.inOrder(
                0L, (part, soFar, more) -> parts.send(part, new TakeBack(queue, group, consumers, actor, soFar, more)));
    }
}
