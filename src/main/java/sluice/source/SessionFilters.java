package sluice.source;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.record.Kind;
import sluice.setting.Json;

/**
 * The filters that a connection's session holds at the broker, stored in the first shard. MQTT cannot list them, and one that
 * was taken out of the config file would otherwise bring messages for ever.
 */
final class SessionFilters {
    /** Gives the filters of each of the client ids that has any. */
    private record Read(String source, List<String> clientIds) implements StateRequest<Map<String, List<String>>> {
        @Override
        public Map<String, List<String>> run(ShardState state) {
            Map<String, List<String>> found = new TreeMap<>();
            for (String clientId : clientIds) {
                byte[] stored = state.context().records().get(key(source, clientId));
                if (stored != null) {
                    found.put(
                            clientId,
                            Json.read(stored)
                                    .valueStream()
                                    .map(JsonNode::asText)
                                    .toList());
                }
            }
            return found;
        }
    }

    private record Write(String source, String clientId, List<String> filters) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            if (filters.isEmpty()) {
                state.context().records().delete(key(source, clientId));
            } else {
                state.context().records().put(key(source, clientId), Json.write(Json.MAPPER.valueToTree(filters)));
            }
        }
    }

    private final Shards shards;
    private final String source;
    private final String clientId;

    SessionFilters(Shards shards, String source, String clientId) {
        this.shards = shards;
        this.source = source;
        this.clientId = clientId;
    }

    private static byte[] key(String source, String clientId) {
        return Kind.DOCUMENT.key().putText("source/" + source + "/" + clientId).toBytes();
    }

    /** Those of the client ids whose sessions hold a filter. */
    static CompletableFuture<Set<String>> subscribedAmong(Shards shards, String source, List<String> clientIds) {
        return shards.send(Shards.FIRST, new Read(source, clientIds)).thenApply(Map::keySet);
    }

    CompletableFuture<List<String>> read() {
        return shards.send(Shards.FIRST, new Read(source, List.of(clientId)))
                .thenApply(found -> found.getOrDefault(clientId, List.of()));
    }

    void write(Collection<String> filters) {
        shards.tell(Shards.FIRST, new Write(source, clientId, List.copyOf(filters)));
    }
}
