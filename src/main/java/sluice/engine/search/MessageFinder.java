package sluice.engine.search;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.ShardRequest;
import sluice.engine.rpc.Shards;
import sluice.queue.delivery.MessageId;
import sluice.queue.group.DeliveryState;
import sluice.queue.log.StoredMessage;

/** Finds messages through the indexes, or by a scan in slices, so that no search holds up publishers. */
public final class MessageFinder {

    /** @param standings by group */
    public record Found(MessageId id, StoredMessage message, Map<String, DeliveryState> standings) {}

    /**
     * @param next the offset that the next page starts from; null on the last
     * @param scanned how many messages were looked at
     * @param gone how many of those that an index named are no longer held
     */
    public record Listing(List<Found> messages, @Nullable Long next, long scanned, long gone) {

        private long bytes() {
            return messages.stream()
                    .mapToLong(found -> found.message().message().weight())
                    .sum();
        }

        private Listing then(Listing later) {
            return new Listing(
                    Stream.concat(messages.stream(), later.messages.stream()).toList(),
                    later.next,
                    scanned + later.scanned,
                    gone + later.gone);
        }
    }

    private record Search(String queue, MessageQuery query, long from, int limit) implements ShardRequest<Listing> {
        @Override
        public CompletableFuture<Listing> handle(LocalShard shard) {
            return shard.askSlice(state -> new SearchSlice(state.queues().get(queue), query).run(from, limit));
        }
    }

    private static final int SLICES_PER_PAGE = 100;
    private static final int BYTES_PER_PAGE = 2 << 20;

    private final Shards shards;

    public MessageFinder(Shards shards) {
        this.shards = shards;
    }

    /** In offset order. A page can be shorter than the limit, or empty, and still not be the last. */
    public CompletableFuture<Listing> find(String queue, MessageQuery query, long fromOffset, int limit) {
        return extend(queue, query, new Listing(List.of(), fromOffset, 0, 0), limit, SLICES_PER_PAGE);
    }

    private CompletableFuture<Listing> extend(
            String queue, MessageQuery query, Listing page, int limit, int slicesLeft) {
        Long from = page.next();
        int wanted = limit - page.messages().size();
        if (from == null || wanted == 0 || slicesLeft == 0 || page.bytes() >= BYTES_PER_PAGE) {
            return CompletableFuture.completedFuture(page);
        }
        return shards.sendToQueue(queue, new Search(queue, query, from, wanted))
                .thenCompose(slice -> extend(queue, query, page.then(slice), limit, slicesLeft - 1));
    }
}
