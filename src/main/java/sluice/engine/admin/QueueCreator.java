package sluice.engine.admin;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.CatalogLimit;
import sluice.engine.metadata.Placement;
import sluice.engine.rpc.CatalogChange;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.state.ShardState;
import sluice.message.TopicFilter;
import sluice.queue.spec.QueueSpec;
import sluice.setting.Json;
import sluice.setting.Refusal;

/** The three ways in which a queue comes to be outside the config file: by hand, by a subscription, and by need. */
public final class QueueCreator {
    /** @param actor null if the server makes it by itself, which the audit log leaves out */
    private record Create(QueueSpec spec, @Nullable String actor, JsonNode written)
            implements CatalogChange<QueueSpec> {
        @Override
        public QueueSpec run(ShardState state) {
            state.queues().create(spec);
            if (actor != null) {
                state.audit().add(actor, "create_queue", spec.name(), "", written);
            }
            return spec;
        }
    }

    /** If the settings do not allow it, the subscription waits. */
    public record AutoCreate(String name, TopicFilter filter) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard first) {
            CatalogController controller = first.controller();
            return first.clients()
                    .opened()
                    .thenCompose(opened ->
                            controller.inTurn(catalog -> new QueueCreator(controller).autoCreate(this, catalog)));
        }
    }

    /** For a queue that the server needs, which any node may find missing. */
    record Ensure(QueueSpec spec) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard first) {
            return first.clients().opened().thenCompose(opened -> new QueueCreator(first.controller()).ensure(spec));
        }
    }

    private final CatalogController controller;
    private final Shards shards;

    QueueCreator(CatalogController controller) {
        this.controller = controller;
        shards = controller.shards();
    }

    CompletableFuture<QueueSpec> create(JsonNode json, String actor) {
        return controller.inTurn(catalog -> create(new Create(QueueSpec.parseNew(json, ""), actor, json), catalog));
    }

    /** The server needs the queue to store what it was given, so {@code mq.max_queue_count} does not apply. */
    CompletableFuture<Void> ensure(QueueSpec spec) {
        return controller.inTurn(catalog -> {
            if (catalog.find(spec.name()) != null) {
                return CompletableFuture.completedFuture(null);
            }
            catalog.settings().checkRoomBeside(0);
            return shards.send(new Placement(catalog).shardFor(spec), new Create(spec, null, Json.object()))
                    .thenApply(created -> null);
        });
    }

    private CompletableFuture<Void> autoCreate(AutoCreate wanted, Catalog catalog) {
        ObjectNode template = catalog.settings().autoCreate();
        if (template == null || catalog.find(wanted.name()) != null) {
            return CompletableFuture.completedFuture(null);
        }
        try {
            QueueSpec spec = QueueSpec.parse(
                    template.deepCopy()
                            .put("name", wanted.name())
                            .put("topic_filter", wanted.filter().toString()),
                    "");
            return create(new Create(spec, null, Json.object()), catalog)
                    .handle((created, failure) -> failure == null ? null : refused(wanted, failure));
        } catch (Refusal refusal) {
            return CompletableFuture.completedFuture(refused(wanted, refusal));
        }
    }

    /** An outage is the subscriber's to hear of, so that it tries again. */
    private Void refused(AutoCreate wanted, Throwable failure) {
        Throwable cause = failure instanceof CompletionException ? failure.getCause() : failure;
        if (!(cause instanceof Refusal refusal)
                || (refusal.code() == Refusal.Code.SERVICE_UNAVAILABLE
                        && shards.catalog().settings().enabled())) {
            throw new CompletionException(cause);
        }
        controller.log().warn("mq_auto_create_failed", () -> "queue=" + wanted.name() + " " + refusal.getMessage());
        return null;
    }

    private CompletableFuture<QueueSpec> create(Create create, Catalog catalog) {
        if (catalog.find(create.spec().name()) == null) {
            catalog.settings().checkRoomBeside(catalog.queues().size());
            CatalogLimit.OF_THIS_PROCESS.checkRoom(
                    catalog, 2L * create.spec().partitions()); // each part and its first group
        }
        return controller.send(
                new Placement(catalog).shardFor(create.spec()), create.spec().name(), create);
    }
}
