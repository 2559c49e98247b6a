package sluice.engine.admin;

import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import sluice.engine.metadata.Ban;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.setting.Fields;
import sluice.setting.Json;

/** Adds, lists and lifts bans. A change completes once every node goes by it. {@code actor} is for the audit log. */
public final class BanAdmin {
    /** @param count how many match, on all pages */
    public record Page(List<Ban> bans, int count) {}

    private record Add(Ban ban, String actor) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            return change(shard, state -> {
                state.bans().add(ban);
                state.audit().add(actor, "ban", "", "", ban.toJson().without(List.of("by", "at")));
            });
        }
    }

    private record Remove(Ban.Target target, String actor) implements ShardRequest<Void> {
        @Override
        public CompletableFuture<Void> handle(LocalShard shard) {
            return change(shard, state -> {
                state.bans().remove(target);
                state.audit()
                        .add(
                                actor,
                                "unban",
                                "",
                                "",
                                Json.object()
                                        .put("as", Fields.word(target.as()))
                                        .put("who", target.who()));
            });
        }
    }

    private record ListPage(List<Ban.Target> only, String like, long skipped, int limit) implements StateRequest<Page> {
        @Override
        public Page run(ShardState state) {
            List<Ban> found = state.bans()
                    .inForce()
                    .filter(ban -> (only.isEmpty() || only.contains(ban.target()))
                            && ban.target().who().contains(like))
                    .sorted(Comparator.comparingLong(Ban::atMs)
                            .reversed()
                            .thenComparing(ban -> ban.target().who())
                            .thenComparing(ban -> ban.target().as()))
                    .toList();
            return new Page(found.stream().skip(skipped).limit(limit).toList(), found.size());
        }
    }

    private final Shards shards;

    public BanAdmin(Shards shards) {
        this.shards = shards;
    }

    private static CompletableFuture<Void> change(LocalShard shard, Consumer<ShardState> change) {
        return shard.runtime()
                .run(change)
                .thenCompose(stored -> shard.announcer().bansAreKnown());
    }

    public CompletableFuture<Void> add(Ban ban, String actor) {
        return shards.send(Shards.FIRST, new Add(ban, actor));
    }

    public CompletableFuture<Void> remove(Ban.Target target, String actor) {
        return shards.send(Shards.FIRST, new Remove(target, actor));
    }

    /**
     * The newest first.
     *
     * @param only empty for all
     * @param like a part of the name or address
     */
    public CompletableFuture<Page> list(List<Ban.Target> only, String like, long skipped, int limit) {
        return shards.send(Shards.FIRST, new ListPage(only, like, skipped, limit));
    }
}
