package sluice.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import sluice.engine.Engine;
import sluice.engine.metadata.Catalog;
import sluice.engine.rpc.MetadataPublisher;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.PublishResult;
import sluice.engine.state.ShardState;
import sluice.message.Message;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Json;

/** The queue that keeps what no filter matches. It is created when it is missing, even after it was deleted. */
final class UnmatchedQueue {
    private record Keep(String name, List<Message> messages) implements StateRequest<List<PublishResult>> {
        @Override
        public List<PublishResult> run(ShardState state) {
            List<Integer> queueIds = List.of(state.queues().get(name).id());
            return messages.stream()
                    .map(message -> state.router().toQueues(message, queueIds))
                    .toList();
        }
    }

    /** A queue of this name is created only once a message needs it, since most servers never will. */
    static final String DEFAULT_NAME = "unmatched";

    private static final int MAX_MESSAGES = 1_000_000;
    private static final long MAX_BYTES = 256 << 20;

    private UnmatchedQueue() {}

    /** Its limits drop the oldest, because a refusal would hold up the source's other messages. */
    private static QueueSpec spec(String name) {
        ObjectNode json = Json.object().put("name", name).put("topic_filter", QueueSpec.UNMATCHED_FILTER);
        json.putObject("limits").put("max_shard_message_count", MAX_MESSAGES).put("max_shard_message_bytes", MAX_BYTES);
        return QueueSpec.parse(json, "");
    }

    /** Fails with a {@link Refusal} if it is missing and cannot be created. */
    static CompletableFuture<Void> ensure(Engine engine, String name) {
        return engine.catalog().find(name) != null
                ? CompletableFuture.completedFuture(null)
                : engine.queues()
                        .ensure(spec(name))
                        .thenCompose(created -> MetadataPublisher.refreshCatalog(engine.shards()));
    }

    /** Gives why each message was refused, or null. */
    static CompletableFuture<List<PublishResult>> keep(Engine engine, String configured, List<Message> messages) {
        // A user's own queue that happens to have the default name must not be given other topics.
        Catalog.Entry existing = engine.catalog().find(configured);
        boolean taken = configured.equals(DEFAULT_NAME)
                && existing != null
                && !existing.spec().keepsUnmatched();
        String name = taken ? "sluice-" + DEFAULT_NAME : configured;
        return ensure(engine, name).thenCompose(exists -> engine.shards().sendToQueue(name, new Keep(name, messages)));
    }
}
