package sluice.http.auth;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.record.Kind;
import sluice.setting.Json;

/**
 * The dashboard's sessions and links that have not ended. A single server keeps them in memory, and a cluster in its first
 * shard, where every node looks them up. Safe on any thread.
 */
final class Grants {
    /**
     * @param id the digest of its token
     * @param proof as {@link ApiKeys.Pinned#proofOf}
     */
    record Grant(String id, boolean link, String key, String proof, long endMs) {}

    /**
     * Gives the grant with an id, if there is one.
     *
     * @param ending whether that one is to end
     * @param added null for none
     */
    record Lookup(
            long nowMs,
            String id,
            boolean link,
            boolean ending,
            @Nullable Grant added) implements StateRequest<List<Grant>> {
        @Override
        public List<Grant> run(ShardState state) {
            byte[] key = Kind.DOCUMENT.key().putText("sign_ins").toBytes();
            byte[] stored = state.context().records().get(key);
            List<Grant> grants = stored == null
                    ? new ArrayList<>()
                    : new ArrayList<>(List.of(Json.MAPPER.convertValue(Json.read(stored), Grant[].class)));
            List<Grant> before = List.copyOf(grants);
            List<Grant> found = applyTo(grants);
            if (!grants.equals(before)) {
                state.context().records().put(key, Json.write(Json.MAPPER.valueToTree(grants)));
            }
            return found;
        }

        private List<Grant> applyTo(List<Grant> oldestFirst) {
            oldestFirst.removeIf(grant -> grant.endMs() <= nowMs);
            List<Grant> found = oldestFirst.stream()
                    .filter(grant -> grant.id().equals(id) && grant.link() == link)
                    .toList();
            if (ending) {
                oldestFirst.removeAll(found);
            }
            if (added != null) {
                List<Grant> ofKey = oldestFirst.stream()
                        .filter(grant -> grant.key().equals(added.key()) && grant.link() == link)
                        .toList();
                if (ofKey.size() >= SignIns.MAX_PER_KEY) {
                    oldestFirst.remove(ofKey.get(0));
                }
                oldestFirst.add(added);
            }
            return found;
        }
    }

    private final Shards shards;
    private final List<Grant> inMemory = new ArrayList<>();

    Grants(Shards shards) {
        this.shards = shards;
    }

    synchronized CompletableFuture<List<Grant>> run(Lookup lookup) {
        return shards.isClustered()
                ? shards.send(Shards.FIRST, lookup)
                : CompletableFuture.completedFuture(lookup.applyTo(inMemory));
    }
}
