package sluice.http.api.server;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import sluice.setting.Json;
import sluice.setting.Refusal;

/** What HTTP asks of the process as a whole. It is called on the event loop, so no method blocks. */
public interface Management {
    /** Applies the config file again, and enters that in the audit log under the actor's name. */
    CompletableFuture<JsonNode> reload(String actor);

    /** Whether what runs once in a cluster runs in this process now. */
    default boolean leads() {
        return true;
    }

    /** The same on every node of a cluster, and fit for a cookie's name. Null on a single server. */
    default @Nullable String clusterId() {
        return null;
    }

    /** Why a balancer should send this node no clients; null if it should. */
    default @Nullable String unreadiness() {
        return null;
    }

    /** Has a node hand its shards over, or take its share again. Completes once that node has been told. */
    default CompletableFuture<?> drain(String nodeId, boolean draining) {
        throw Refusal.badRequest("This is a single server, so no other node can take its shards.");
    }

    /** The nodes and the shards; a single server has neither. */
    default CompletableFuture<JsonNode> cluster() {
        ObjectNode alone = Json.object().put("enabled", false);
        alone.putArray("nodes");
        alone.putArray("shards");
        return CompletableFuture.completedFuture(alone);
    }
}
