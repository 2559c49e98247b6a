package sluice.engine.publish;

import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.engine.state.MessageRouter;
import sluice.engine.state.OriginToken;
import sluice.engine.state.PublishResult;
import sluice.engine.state.RoutedMessage;
import sluice.engine.state.SenderFence;
import sluice.engine.state.ShardState;

/**
 * The part of a batch that concerns one shard.
 *
 * @param token null unless the server itself may send the batch again
 * @param first nothing that the sender published earlier is still under way, so messages that need no disk can be
 *     delivered at once, without the shard's thread
 * @param stamp null unless the batch has a token or a QoS 2 message
 */
record PublishRequest(
        List<RoutedMessage> messages, @Nullable OriginToken token, boolean first, SenderFence.@Nullable Stamp stamp)
        implements ShardRequest<List<PublishResult>> {
    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // the inner future is the reply
    public CompletableFuture<List<PublishResult>> handle(LocalShard shard) {
        List<PublishResult> results = first && token == null && shard.runtime().isCurrent()
                ? shard.subscribers()
                        .deliverFromMemory(
                                messages, shard.environment().settings().clock().millis())
                : null;
        return results != null
                ? CompletableFuture.completedFuture(results)
                : shard.publishUnlessLate(stamp, state -> publish(state, shard)).thenCompose(finished -> finished);
    }

    /** Forwards leave from the shard's thread, so they keep the order in which their requests came. */
    private CompletableFuture<List<PublishResult>> publish(ShardState state, LocalShard shard) {
        List<MessageRouter.Forward> forwards = new ArrayList<>(0);
        List<PublishResult> results = state.router().publish(messages, token, forwards);
        if (forwards.isEmpty()) {
            return CompletableFuture.completedFuture(results);
        }
        CompletableFuture<Void> committed = new CompletableFuture<>();
        state.context().effects().afterCommit(() -> committed.complete(null));
        return committed
                .thenCompose(now -> Shards.all(forwards.stream()
                        .collect(Collectors.groupingBy(MessageRouter.Forward::shard, TreeMap::new, Collectors.toList()))
                        .values()
                        .stream()
                        .map(toOneShard -> forward(toOneShard, results, shard))
                        .toList()))
                .thenApply(answered -> results);
    }

    private CompletableFuture<Void> forward(
            List<MessageRouter.Forward> forwards, List<PublishResult> results, LocalShard from) {
        int to = forwards.get(0).shard();
        PublishRequest request = new PublishRequest(
                forwards.stream().map(MessageRouter.Forward::message).toList(),
                token,
                false,
                stamp == null ? null : from.stampFor(to));
        return from.shards().send(to, request).handle((answers, failure) -> {
            PublishResult failed = failure == null ? null : PublishBatch.failed(failure);
            synchronized (results) {
                for (int i = 0; i < forwards.size(); i++) {
                    int index = forwards.get(i).index();
                    results.set(index, results.get(index).and(failed != null ? failed : answers.get(i)));
                }
            }
            return null;
        });
    }
}
