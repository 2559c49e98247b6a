package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import sluice.engine.rpc.CatalogChange;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.queue.pacing.LimitUsage;
import sluice.queue.pacing.SharedLimits;
import sluice.queue.spec.RateLimit;
import sluice.setting.Json;
import sluice.setting.Problem;
import sluice.setting.Refusal;
import sluice.setting.Text;

/** Defines, reads and deletes shared rate limits. {@code actor} is for the audit log. */
public final class LimitAdmin {
    /** @param patch as the user wrote it */
    private record Define(String name, RateLimit limit, JsonNode patch, String actor) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().limits().define(name, limit);
            state.audit()
                    .add(
                            actor,
                            "set_rate_limit",
                            "",
                            "",
                            Json.merge(Json.object().put("name", name), patch));
            return null;
        }
    }

    private record Delete(String name, String actor) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().limits().delete(name);
            state.audit().add(actor, "delete_rate_limit", "", "", Json.object().put("name", name));
            return null;
        }
    }

    private record Look() implements StateRequest<List<LimitUsage>> {
        @Override
        public List<LimitUsage> run(ShardState state) {
            return state.queues().limits().usage();
        }
    }

    private final CatalogController controller;
    private final Shards shards;

    public LimitAdmin(CatalogController controller) {
        this.controller = controller;
        shards = controller.shards();
    }

    /** Creates a limit, or changes one by a JSON merge patch. */
    public CompletableFuture<Void> set(String name, JsonNode patch, String actor) {
        return controller.inTurn(catalog -> {
            Map<String, RateLimit> limits = catalog.limits();
            RateLimit limit = RateLimit.patchShared(limits.get(name), patch, "");
            if (!limits.containsKey(name)) {
                SharedLimits.checkNew(name, limits.size(), "name");
            }
            return shards.send(Shards.FIRST, new Define(name, limit, patch, actor));
        });
    }

    public CompletableFuture<Void> delete(String name, String actor) {
        return controller.inTurn(catalog -> {
            if (!catalog.limits().containsKey(name)) {
                throw SharedLimits.noSuchLimit(name, catalog.limits().keySet());
            }
            List<String> groups = catalog.groupsByLimit().get(name);
            if (groups != null) {
                throw Refusal.badRequest(
                        Problem.RATE_LIMIT_IN_USE.with(Text.quote(name), Text.cut(String.join(", ", groups), 300)));
            }
            return shards.send(Shards.FIRST, new Delete(name, actor));
        });
    }

    /** By name. */
    public CompletableFuture<List<LimitUsage>> usage() {
        return shards.send(Shards.FIRST, new Look());
    }
}
