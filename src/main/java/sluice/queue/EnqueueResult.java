package sluice.queue;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.queue.delivery.MessageId;

/**
 * What the queues did with a message.
 *
 * @param id its id in the first queue that holds it; null if none does
 * @param matched false if the queues that it was routed to have been deleted since
 * @param duplicate whether a queue had it already, and so did not store it again
 * @param refusal why it was refused, in which case no queue took it; else null
 * @param tooLarge whether it is refused for its size, which waiting does not change
 * @param moved the queues in which it belongs to another part, to which the caller must pass it on
 */
public record EnqueueResult(
        @Nullable MessageId id,
        boolean matched,
        boolean duplicate,
        @Nullable String refusal,
        boolean tooLarge,
        List<Moved> moved) {
    /** @param shard that of the part that is to have the message */
    public record Moved(int queueId, int shard) {}
}
