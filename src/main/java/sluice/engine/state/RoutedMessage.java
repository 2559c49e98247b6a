package sluice.engine.state;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.engine.metadata.ShareTurn;
import sluice.message.Due;
import sluice.message.Message;
import sluice.session.ClientConnection;
import sluice.session.SubscriptionTable;
import sluice.session.stored.PublishProgress;
import sluice.session.stored.PublishProgress.Step;

/**
 * A message, and what one shard is to do with it.
 *
 * @param number tells it from the other messages that carry the same {@link OriginToken}
 * @param queueIds the queues whose parts in this shard are to take it
 * @param retain whether the shard is to keep it as its topic's retained message
 * @param deliver whether the shard's own subscribers are to get it
 * @param shares the shared subscriptions in which it is this shard's turn
 * @param due null unless the message is to be scheduled. The first shard stores it then, and any other only notes it
 */
public record RoutedMessage(
        int number,
        Message message,
        List<Integer> queueIds,
        boolean retain,
        boolean deliver,
        List<ShareTurn> shares,
        @Nullable Due due) {

    /** Whether it needs the shard's thread, whoever subscribes to it. */
    boolean changesState() {
        return !queueIds.isEmpty()
                || due != null
                || message.retain()
                || message.origin() != null
                || OutcomeTopic.covers(message.topic());
    }

    /** Whether this member of a shared subscription may get the message. */
    boolean isTurnOf(SubscriptionTable.Entry member) {
        ClientConnection link = member.subscriber().link();
        for (ShareTurn turn : shares) {
            if (turn.filter().equals(member.subscription().filter())) {
                return link == null ? turn.offlineToo() : link.mayReceive(message.topic());
            }
        }
        return false;
    }

    /** What is left to do for a repeat of the message. */
    public RoutedMessage without(PublishProgress done) {
        return done.equals(PublishProgress.NONE)
                ? this
                : new RoutedMessage(
                        number,
                        message,
                        done.queuesLeft(queueIds),
                        retain && !done.includes(Step.RETAINED),
                        deliver && !done.includes(Step.SUBSCRIBERS),
                        shares.stream()
                                .filter(turn -> !done.shares().contains(turn.filter()))
                                .toList(),
                        done.includes(Step.QUEUES) ? null : due);
    }

    /** For the part of a queue to which another part passes it on. */
    RoutedMessage onlyFor(int queueId) {
        return new RoutedMessage(number, message, List.of(queueId), false, false, List.of(), null);
    }

    /** The progress once this has been done too. */
    PublishProgress after(PublishProgress done, List<String> servedShares, @Nullable List<Integer> servedQueues) {
        Step last = deliver
                ? Step.SUBSCRIBERS
                : retain ? Step.RETAINED : queueIds.isEmpty() && due == null ? null : Step.QUEUES;
        return last == null && servedShares.isEmpty()
                ? done
                : done.and(PublishProgress.of(last, servedShares, servedQueues));
    }
}
