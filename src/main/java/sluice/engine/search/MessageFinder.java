package sluice.engine.search;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.engine.rpc.LocalShard;
import sluice.engine.rpc.Parts;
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
     * @param next the place that the next page starts from; null on the last
     * @param scanned how many messages were looked at
     * @param gone how many of those that an index named are no longer held
     */
    public record Listing(List<Found> messages, @Nullable Long next, long scanned, long gone) {

        private long bytes() {
            return messages.stream()
                    .mapToLong(found -> found.message().message().weight())
                    .sum();
        }

        private Listing then(Listing later, @Nullable Long next) {
            return new Listing(
                    Stream.concat(messages.stream(), later.messages.stream()).toList(),
                    next,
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

    /** One part after another, each in offset order. A page can be shorter than the limit, or empty, and still not be the last. */
    public CompletableFuture<Listing> find(String queue, MessageQuery query, long from, int limit) {
        return extend(shards.partsOf(queue), queue, query, new Listing(List.of(), from, 0, 0), limit, SLICES_PER_PAGE);
    }

    /** As {@link #find}, within the part that a message's id names. */
    public CompletableFuture<Listing> findInPartOf(
            MessageId id, String queue, MessageQuery query, long fromOffset, int limit) {
        return extend(
                new Parts(shards, List.of(shards.ofId(id.queueId()))),
                queue,
                query,
                new Listing(List.of(), fromOffset, 0, 0),
                limit,
                SLICES_PER_PAGE);
    }

    private CompletableFuture<Listing> extend(
            Parts parts, String queue, MessageQuery query, Listing page, int limit, int slicesLeft) {
        Long from = page.next();
        int wanted = limit - page.messages().size();
        if (from == null || wanted == 0 || slicesLeft == 0 || page.bytes() >= BYTES_PER_PAGE) {
            return CompletableFuture.completedFuture(page);
        }
        return parts.send(parts.partAt(from), new Search(queue, query, parts.offsetAt(from), wanted))
                .thenCompose(slice -> extend(
                        parts, queue, query, page.then(slice, parts.after(from, slice.next())), limit, slicesLeft - 1));
    }
}
