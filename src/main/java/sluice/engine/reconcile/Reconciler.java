package sluice.engine.reconcile;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.CatalogLimit;
import sluice.engine.metadata.Placement;
import sluice.engine.rpc.CatalogChange;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.Shards;
import sluice.engine.state.ShardState;
import sluice.queue.Queues;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.record.Kind;
import sluice.setting.Json;

/** Brings the shards in line with the config file, which the first shard then keeps to compare the next one with. */
public final class Reconciler {
    /** @param file given to the first shard, which is the last to change, so that after a crash all is planned again */
    private record Apply(
            MqSettings settings,
            List<DeclaredChanges.Declared> queues,
            @Nullable JsonNode file) implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().configure(settings);
            queues.forEach(queue -> apply(queue, state.queues()));
            if (file != null && file.isObject()) {
                keep(file, state);
            }
            return null;
        }
    }

    private static final byte[] KEY = Kind.DOCUMENT.key().putText("file").toBytes();
    private static final String ACTOR = "config file";

    private Reconciler() {}

    /** The {@code mq} and {@code queues} blocks as they were last applied; empty if they never were. */
    public static JsonNode read(ShardState first) {
        byte[] stored = first.context().records().get(KEY);
        return stored == null ? Json.object() : Json.read(stored);
    }

    public static CompletableFuture<Void> apply(Declarations declarations, CatalogController controller) {
        return apply(last -> declarations, controller);
    }

    /** Once a file has been applied, this only gives that file's settings to any shard that lacks them. */
    public static CompletableFuture<Void> applyIfFirst(Declarations declarations, CatalogController controller) {
        return apply(declarations::unlessStored, controller);
    }

    /** @param choose gives the declarations to apply, from the file that was applied last */
    private static CompletableFuture<Void> apply(
            Function<JsonNode, Declarations> choose, CatalogController controller) {
        Shards shards = controller.shards();
        return controller.inTurn(catalog -> shards.get(Shards.FIRST)
                .ask(Reconciler::read)
                .thenComposeAsync(last -> apply(choose.apply(last), last, catalog, shards), shards.background()));
    }

    private static CompletableFuture<Void> apply(
            Declarations declarations, JsonNode last, Catalog catalog, Shards shards) {
        JsonNode file = declarations.file();
        DeclaredChanges changes = declarations.changesSince(last, file, catalog);
        CatalogLimit.OF_THIS_PROCESS.checkRoom(catalog, changes.added());
        MqSettings settings = changes.settings();
        Placement placement = new Placement(catalog);
        Map<Integer, List<DeclaredChanges.Declared>> byShard =
                changes.queues().stream().collect(Collectors.groupingBy(queue -> placement.shardFor(queue.spec())));
        // A shard that is new, or missed a change, gets the settings even if the file is as it was.
        List<CompletableFuture<Void>> others = IntStream.range(1, shards.count())
                .filter(shard -> byShard.containsKey(shard)
                        || !catalog.parts().get(shard).settings().written().equals(settings.written()))
                .<CompletableFuture<Void>>mapToObj(shard ->
                        shards.send(shard, new Apply(settings, byShard.getOrDefault(shard, List.of()), null)))
                .toList();

        return Shards.all(others)
                .thenCompose(done -> file.equals(last)
                        ? CompletableFuture.completedFuture(null)
                        : shards.send(
                                Shards.FIRST,
                                new Apply(settings, byShard.getOrDefault(Shards.FIRST, List.of()), file)));
    }

    private static void apply(DeclaredChanges.Declared queue, Queues live) {
        String name = queue.spec().name();
        if (live.find(name) == null) {
            live.create(queue.spec());
        } else {
            live.update(queue.spec());
        }
        for (GroupSpec group : queue.groups()) {
            if (live.get(name).groups().find(group.name()) == null) {
                live.createGroup(name, group);
            } else {
                live.updateGroup(name, group);
            }
        }
    }

    private static void keep(JsonNode file, ShardState state) {
        JsonNode last = read(state);
        state.context().records().put(KEY, Json.write(file));
        boolean edited =
                !last.path("mq").equals(file.path("mq")) || !last.path("queues").equals(file.path("queues"));
        if (last.isEmpty() ? !file.path("queues").isEmpty() : edited) {
            ObjectNode detail = Json.object();
            Json.diff(last.path("queues"), file.path("queues"))
                    .fieldNames()
                    .forEachRemaining(detail.putArray("queues")::add);
            state.audit().add(ACTOR, "apply_config", "", "", detail);
        }
    }
}
