package sluice.engine.reconcile;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import sluice.engine.metadata.Catalog;
import sluice.engine.metadata.CatalogLimit;
import sluice.engine.metadata.Placement;
import sluice.engine.rpc.CatalogChange;
import sluice.engine.rpc.CatalogController;
import sluice.engine.rpc.PartitionSync;
import sluice.engine.rpc.Shards;
import sluice.engine.runtime.RetryingTask;
import sluice.engine.runtime.Shard;
import sluice.engine.state.ShardState;
import sluice.queue.Queues;
import sluice.queue.spec.GroupSpec;
import sluice.queue.spec.MqSettings;
import sluice.queue.spec.RateLimit;
import sluice.record.Kind;
import sluice.setting.Json;
import sluice.setting.Refusal;

/**
 * Brings the shards in line with the config file, wholly or not at all. The file is checked, then stored in the first
 * shard as pending, and then applied. A change cannot be taken back, since a shorter retention deletes messages at once.
 * So a pending file is always finished: in the background, or else after the next start or failover. The first shard
 * keeps the applied file, to compare the next one with.
 */
public final class Reconciler {
    /** @param file given to the first shard, which is the last to change, so that after a crash all is planned again */
    private record Apply(
            MqSettings settings,
            List<DeclaredChanges.Declared> queues,
            @Nullable JsonNode file,
            Map<String, RateLimit> limits)
            implements CatalogChange<Void> {
        @Override
        public Void run(ShardState state) {
            state.queues().configure(settings);
            limits.forEach(state.queues().limits()::define);
            queues.forEach(queue -> apply(queue, state.queues()));
            if (file != null && file.isObject()) {
                keep(file, state);
            }
            return null;
        }
    }

    /**
     * A failure that came after the checks.
     *
     * @param stored true if the file is sure to be applied in full, and false if it will be either that or not at all
     */
    public record Interruption(Refusal cause, boolean stored) {}

    private enum Stage {
        CHECKING,
        STORING,
        STORED
    }

    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final byte[] KEY = Kind.DOCUMENT.key().putText("file").toBytes();
    private static final byte[] PENDING_KEY =
            Kind.DOCUMENT.key().putText("pending_file").toBytes();
    private static final String ACTOR = "config file";
    private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

    private final CatalogController controller;
    private final Shards shards;
    private volatile Stage stage = Stage.CHECKING;

    private Reconciler(CatalogController controller) {
        this.controller = controller;
        shards = controller.shards();
    }

    /** The file's blocks as they were last applied; empty if they never were. */
    public static JsonNode read(ShardState first) {
        return read(first, KEY);
    }

    private static JsonNode read(ShardState first, byte[] key) {
        byte[] stored = first.context().records().get(key);
        return stored == null ? Json.object() : Json.read(stored);
    }

    /** If it fails, nothing of these declarations has been applied. */
    public static CompletableFuture<Optional<Interruption>> apply(
            Declarations declarations, CatalogController controller) {
        return new Reconciler(controller).run(last -> declarations);
    }

    /** Once a file has been applied, this only gives that file's settings to any shard that lacks them. */
    public static CompletableFuture<Optional<Interruption>> applyIfFirst(
            Declarations declarations, CatalogController controller) {
        return new Reconciler(controller).run(declarations::unlessStored);
    }

    /** @param choose gives the declarations to apply, from the file that was applied last */
    private CompletableFuture<Optional<Interruption>> run(Function<JsonNode, Declarations> choose) {
        return finishPending()
                .thenCompose(finished -> controller.inTurn(shards.numbers(), catalog -> plan(choose, catalog)))
                .handle((applied, failure) -> failure == null ? Optional.empty() : Optional.of(interrupted(failure)));
    }

    private Interruption interrupted(Throwable failure) {
        if (stage == Stage.CHECKING || !(failure.getCause() instanceof Refusal refusal)) {
            throw new CompletionException(failure.getCause());
        }
        // Once the first shard has left this process, its next owner goes on.
        new RetryingTask(
                        () -> shards.find(Shards.FIRST) == null ? DONE : new Reconciler(controller).finishPending(),
                        shards.scheduler(),
                        shards.background())
                .request();
        return new Interruption(refusal, stage == Stage.STORED);
    }

    private CompletableFuture<Void> finishPending() {
        return controller.inTurn(
                shards.numbers(),
                catalog -> first().ask(state -> read(state, PENDING_KEY))
                        .thenCompose(pending -> pending.isEmpty()
                                ? DONE
                                : new Reconciler(controller)
                                        .plan(last -> Declarations.fromJson(pending), catalog)
                                        .exceptionallyCompose(this::dropUnlessPassing)));
    }

    /** A live change made since can conflict with the pending file, which must not then block every later one. */
    private CompletableFuture<Void> dropUnlessPassing(Throwable failure) {
        if (!(failure.getCause() instanceof Refusal refusal)
                || refusal.code() == Refusal.Code.SERVICE_UNAVAILABLE
                || refusal.code() == Refusal.Code.TOO_MANY_REQUESTS) {
            return CompletableFuture.failedFuture(failure);
        }
        LOG.error("reload_abandoned The rest of an interrupted reload is refused: {}", refusal.getMessage());
        return first().run(state -> state.context().records().delete(PENDING_KEY));
    }

    private Shard first() {
        return shards.get(Shards.FIRST).runtime();
    }

    private CompletableFuture<Void> plan(Function<JsonNode, Declarations> choose, Catalog catalog) {
        return first().ask(Reconciler::read)
                .thenComposeAsync(last -> apply(choose.apply(last), last, catalog), shards.background())
                .thenCompose(applied -> PartitionSync.completeAll(shards));
    }

    private CompletableFuture<Void> apply(Declarations declarations, JsonNode last, Catalog catalog) {
        JsonNode file = declarations.file();
        DeclaredChanges changes = declarations.changesSince(last, file, catalog);
        CatalogLimit.OF_THIS_PROCESS.checkRoom(catalog, changes.added());
        changes.checkPartitions(shards.count());
        MqSettings settings = changes.settings();
        Placement placement = new Placement(catalog);
        Map<Integer, List<DeclaredChanges.Declared>> byShard =
                changes.queues().stream().collect(Collectors.groupingBy(queue -> placement.shardFor(queue.spec())));
        // A shard that is new, or missed a change, gets the settings even if the file is as it was.
        // In a cluster every shard is asked, since an interrupted attempt may have made a queue that not every node
        // knows yet.
        int from = shards.isClustered() && file.equals(last) ? Shards.FIRST : Shards.FIRST + 1;
        Supplier<CompletableFuture<List<Void>>> applyToOthers = () -> Shards.all(IntStream.range(from, shards.count())
                .filter(shard -> shards.isClustered()
                        || byShard.containsKey(shard)
                        || !catalog.byShard().get(shard).settings().written().equals(settings.written()))
                .<CompletableFuture<Void>>mapToObj(shard ->
                        shards.send(shard, new Apply(settings, byShard.getOrDefault(shard, List.of()), null, Map.of())))
                .toList());
        if (file.equals(last)) {
            return applyToOthers.get().thenApply(applied -> null);
        }
        return store(declarations)
                .thenCompose(stored -> applyToOthers.get())
                .thenCompose(applied -> shards.send(
                        Shards.FIRST,
                        new Apply(settings, byShard.getOrDefault(Shards.FIRST, List.of()), file, changes.limits())));
    }

    /** A lone shard takes the whole file in one commit, and so needs no pending copy. */
    private CompletableFuture<Void> store(Declarations declarations) {
        stage = Stage.STORING;
        if (shards.count() == 1) {
            return DONE;
        }
        byte[] pending = Json.write(declarations.toJson());
        return first().run(state -> state.context().records().put(PENDING_KEY, pending))
                .thenRun(() -> stage = Stage.STORED);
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
        state.context().records().delete(PENDING_KEY);
        boolean edited = Stream.of("mq", "queues", "rate_limits")
                .anyMatch(block -> !last.path(block).equals(file.path(block)));
        if (last.isEmpty() ? !file.path("queues").isEmpty() || file.has("rate_limits") : edited) {
            ObjectNode detail = Json.object();
            Json.diff(last.path("queues"), file.path("queues"))
                    .fieldNames()
                    .forEachRemaining(detail.putArray("queues")::add);
            Json.diff(last.path("rate_limits"), file.path("rate_limits"))
                    .fieldNames()
                    .forEachRemaining(
                            name -> detail.withArrayProperty("rate_limits").add(name));
            state.audit().add(ACTOR, "apply_config", "", "", detail);
        }
    }
}
