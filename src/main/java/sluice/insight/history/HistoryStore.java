package sluice.insight.history;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import sluice.engine.Engine;
import sluice.engine.rpc.ShardNotice;
import sluice.engine.rpc.Shards;
import sluice.engine.rpc.StateRequest;
import sluice.engine.state.ShardState;
import sluice.insight.trend.Baseline;
import sluice.queue.progress.GroupKeys;

/** Reads and writes each group's history at the shard of its queue. */
public final class HistoryStore {
    private record Read(String queue, String group, long spanMs) implements StateRequest<List<Point>> {
        @Override
        public List<Point> run(ShardState state) {
            GroupKeys keys = new GroupKeys(
                    state.queues().get(queue).id(),
                    state.queues().group(queue, group).id());
            return History.read(
                    state.context().records(), keys, spanMs, state.context().wallMs());
        }
    }

    private record Write(List<History.Write> writes) implements ShardNotice {
        @Override
        public void run(ShardState state) {
            History.write(state.queues(), state.context().records(), writes);
        }
    }

    private record Baselines() implements StateRequest<Map<Integer, Baseline>> {
        @Override
        public Map<Integer, Baseline> run(ShardState state) {
            return History.baselines(
                    state.queues(), state.context().records(), state.context().wallMs());
        }
    }

    private final Engine engine;

    public HistoryStore(Engine engine) {
        this.engine = engine;
    }

    public CompletableFuture<List<Point>> read(String queue, String group, long spanMs) {
        return engine.shards().sendToQueue(queue, new Read(queue, group, spanMs));
    }

    public void write(List<History.Write> writes) {
        Shards shards = engine.shards();
        writes.stream()
                .collect(Collectors.groupingBy(write -> shards.ofId(write.groupId())))
                .forEach((shard, part) -> shards.tell(shard, new Write(part)));
    }

    /** For each shard that answers, by group id. */
    public CompletableFuture<Collection<Map<Integer, Baseline>>> baselines() {
        return engine.shards()
                .gather(new Baselines())
                .thenApply(found -> found.value().values());
    }
}
