package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Partial;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.AuditLog;
import sluice.engine.state.ShardState;

/** Reads the audit logs of all shards as one, and enters what changes nothing in a shard. */
public final class AuditAdmin {
    /** The newest entries below an id. A field that is null lets all through. */
    public record Query(
            long beforeId,
            int limit,
            @Nullable String actor,
            @Nullable String action,
            @Nullable String queue,
            @Nullable String group)
            implements StateRequest<List<AuditLog.Entry>> {
        @Override
        public List<AuditLog.Entry> run(ShardState state) {
            return state.audit().newestFirst().filter(this::wants).limit(limit).toList();
        }

        private boolean wants(AuditLog.Entry entry) {
            return entry.id() < beforeId
                    && (actor == null || actor.equals(entry.actor()))
                    && (action == null || action.equals(entry.action()))
                    && (queue == null || queue.equals(entry.queue()))
                    && (group == null || group.equals(entry.group()));
        }
    }

    private record Add(String actor, String action, JsonNode detail) implements StateRequest<Void> {
        @Override
        public Void run(ShardState state) {
            state.audit().add(actor, action, "", "", detail);
            return null;
        }
    }

    private final Shards shards;

    public AuditAdmin(Shards shards) {
        this.shards = shards;
    }

    /** The newest first. */
    public CompletableFuture<Partial<List<AuditLog.Entry>>> find(Query query) {
        return shards.gather(query)
                .thenApply(found -> found.map(parts -> parts.values().stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparingLong(AuditLog.Entry::id).reversed())
                        .limit(query.limit())
                        .toList()));
    }

    public CompletableFuture<?> add(String actor, String action, JsonNode detail) {
        return shards.send(Shards.FIRST, new Add(actor, action, detail));
    }
}
